#include "util/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100, MARKS = 1 << 4 * CULI_DRAFT_MARK };

/* By linking it if it is open already, else by creating it. */
static int give_name(culi_draft *draft) {
    static atomic_uint serial;
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", draft->file);
    int failure = EEXIST;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && failure == EEXIST; attempt++) {
        unsigned mark = (unsigned)getpid() * 1021 + atomic_fetch_add(&serial, 1);
        snprintf(draft->name, sizeof draft->name, "%s.%0*x", draft->stem, CULI_DRAFT_MARK, mark % MARKS);
        int result = draft->file >= 0 ? linkat(AT_FDCWD, handle, draft->folder, draft->name, AT_SYMLINK_FOLLOW)
                                      : (draft->file = openat(draft->folder, draft->name,
                                                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, draft->mode));
        failure = result < 0 ? errno : 0;
    }
    if (failure)
        draft->name[0] = '\0';
    return failure;
}

int culi_draft_open(culi_draft *draft, const char *folder, const char *stem, mode_t mode, uint64_t bytes) {
    *draft =
        (culi_draft){.stem = stem, .mode = mode, .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC), .file = -1};
    if (draft->folder < 0)
        return errno;
    /* Writing past the limit would raise SIGXFSZ, which ends the process. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && bytes > limit.rlim_cur)
        return EFBIG;
    /* Naming an unnamed file takes /proc. */
    if (access("/proc/self/fd", X_OK) == 0)
        draft->file = openat(draft->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    return draft->file >= 0 ? 0 : give_name(draft);
}

static int rename_exclusively(int folder, const char *from, const char *to) {
    if (!renameat2(folder, from, folder, to, RENAME_NOREPLACE))
        return 0;
    if (errno == EEXIST || linkat(folder, from, folder, to, 0)) /* some file systems have only this older way */
        return -1;
    unlinkat(folder, from, 0);
    return 0;
}

int culi_draft_publish(culi_draft *draft, const char *name, bool exclusive) {
    int failure = draft->name[0] ? 0 : give_name(draft);
    if (!failure && (exclusive ? rename_exclusively(draft->folder, draft->name, name)
                               : renameat(draft->folder, draft->name, draft->folder, name)))
        failure = errno;
    if (!failure)
        draft->name[0] = '\0';
    return failure;
}

void culi_draft_close(culi_draft *draft) {
    if (draft->name[0])
        unlinkat(draft->folder, draft->name, 0);
    if (draft->file >= 0)
        close(draft->file);
    if (draft->folder >= 0)
        close(draft->folder);
}

int culi_write_at(int file, uint64_t offset, const char *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(file, data + done, bytes - done, (off_t)(offset + done));
        if (written == 0 || (written < 0 && errno != EINTR))
            return written ? errno : ENOSPC;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}
