/*
 * A file that no one sees until it is whole. Where the file system allows, it has no name until then, and so vanishes
 * by itself if the process is killed. The functions that return an int give an errno value.
 */
#ifndef CULI_UTIL_DRAFT_H
#define CULI_UTIL_DRAFT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* While a draft has a name of its own, that is its stem, a dot, and this many more characters. */
enum { CULI_DRAFT_MARK = 6 };

typedef struct culi_draft {
    const char *stem;
    mode_t mode;
    int folder, file;
    char name[NAME_MAX + 1]; /* empty while it has none */
} culi_draft;

/* Starts one of `bytes` in `folder`. `stem` must outlive it. Close it even if this fails. */
int culi_draft_open(culi_draft *draft, const char *folder, const char *stem, mode_t mode, uint64_t bytes);

/* Puts it in the place of the file `name` of its folder; if `exclusive`, only where there is none. */
int culi_draft_publish(culi_draft *draft, const char *name, bool exclusive);

/* Discards it, unless it was published. */
void culi_draft_close(culi_draft *draft);

/* Writes all the bytes at `offset` of any file. Threads may do so at once. */
int culi_write_at(int file, uint64_t offset, const char *data, size_t bytes);

#endif
