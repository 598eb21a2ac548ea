#include "files.h"

#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <culaunch/file.h>

enum { STREAM_LIMIT_MIB = 64 };

int write_all(int file, const void *data, size_t bytes) {
    for (const char *next = data; bytes;) {
        ssize_t written = write(file, next, bytes);
        if (written >= 0) {
            next += written;
            bytes -= (size_t)written;
        } else if (errno == EAGAIN) { /* a pipe that our parent left non-blocking */
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

bool is_stream(const char *path) {
    struct stat status;
    return !strcmp(path, "-") || (!stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

cul_status read_stream(const char *path, text *content, cul_error *err) {
    bool is_standard = !strcmp(path, "-");
    FILE *stream = is_standard ? stdin : fopen(path, "rbe");
    const char *name = is_standard ? "standard input" : path;
    char block[1 << 14];
    text_add_bytes(content, "", 0);
    while (stream && !feof(stream) && !ferror(stream) && content->length <= (size_t)STREAM_LIMIT_MIB << 20)
        text_add_bytes(content, block, fread(block, 1, sizeof block, stream));
    cul_status status = CUL_OK;
    if (!stream || ferror(stream))
        status = error_set(err, CUL_RULE_FILE_READ, "cannot read %s: %s", name, strerror(errno));
    else if (!feof(stream))
        status = error_set(err, CUL_RULE_INPUT_LIMIT, "%s is longer than the limit of %d MiB", name, STREAM_LIMIT_MIB);
    if (stream && !is_standard)
        fclose(stream);
    return status;
}

bool is_same_file(const char *left, const char *right) {
    struct stat one, other;
    return !stat(left, &one) && !stat(right, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

char *folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return must(slash ? strndup(path, slash == path ? 1 : (size_t)(slash - path)) : strdup("."));
}

/* A device or a pipe is written to, never replaced. */
static cul_status write_through(const char *path, const void *data, size_t bytes) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    int failure = file < 0 ? errno : write_all(file, data, bytes);
    if (file >= 0 && close(file) && !failure)
        failure = errno;
    return failure ? output_fail(CUL_RULE_FILE_WRITE, "cannot write %s: %s", path, strerror(failure)) : CUL_OK;
}

cul_status write_file(const char *path, const void *data, size_t bytes, bool replace) {
    struct stat status;
    bool exists = !stat(path, &status);
    if (exists && !S_ISREG(status.st_mode))
        return write_through(path, data, bytes);
    if (exists && !replace)
        return output_fail(CUL_RULE_FILE_WRITE, "%s exists; choose another name, or give --force to replace it", path);
    cul_error err;
    const cul_file_desc *file =
        CUL_DESC(cul_file_desc, .path = path, .data = data, .bytes = bytes, .exclusive = !replace);
    return cul_file_write(file, &err) ? output_error(&err, NULL) : CUL_OK;
}

/* With a slash at its end; empty if there is no such folder. */
static text real_folder_of(const char *path) {
    char *folder = folder_of(path), *real = realpath(folder, NULL);
    text result = {0};
    if (real)
        text_add(&result, "%s%s", real, strcmp(real, "/") != 0 ? "/" : "");
    free(real);
    free(folder);
    return result;
}

void add_relative_path(text *to, const char *path, const char *from) {
    text here = real_folder_of(from), there = real_folder_of(path);
    if (path[0] == '/' || !here.data || !there.data) {
        text_add(to, "%s", path);
    } else {
        size_t common = 0;
        for (size_t i = 0; here.data[i] && here.data[i] == there.data[i]; i++)
            common = here.data[i] == '/' ? i + 1 : common;
        for (size_t i = common; here.data[i]; i++)
            text_add(to, "%s", here.data[i] == '/' ? "../" : "");
        const char *slash = strrchr(path, '/');
        text_add(to, "%s%s", there.data + common, slash ? slash + 1 : path);
    }
    text_free(&here);
    text_free(&there);
}
