#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 16384
};

const char *gvds_file_error(void)
{
    return strerrordesc_np(errno);
}

const char *gvds_path_resolve(struct gvds_arena *arena, const char *folder, const char *path)
{
    char current[PATH_MAX];
    if (path[0] == '/')
        return gvds_arena_string(arena, path);
    if (!folder)
        folder = getcwd(current, sizeof current) ? current : ".";
    return gvds_arena_format(arena, "%s/%s", folder, path);
}

bool gvds_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *gvds_path_folder(struct gvds_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return gvds_arena_text(arena, path, slash ? (size_t)(slash - path) : 0);
}

bool gvds_file_read_all(const char *path, size_t max_bytes, struct gvds_buffer *contents)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    int error = 0;
    for (ssize_t size = 1; size && !error;) {
        char *room = gvds_buffer_reserve(contents, READ_BYTES);
        size = room ? read(file, room, READ_BYTES) : -1;
        if (size < 0)
            error = errno == EINTR ? 0 : errno;
        else if ((contents->size += (size_t)size) > max_bytes)
            error = EFBIG;
    }
    close(file);
    errno = error;
    return !error;
}

bool gvds_scratch_open(gvds_scratch *file)
{
    const char *folder = secure_getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gvds-XXXXXX", folder && *folder ? folder : P_tmpdir);
    *file = mkostemp(path, O_CLOEXEC);
    if (*file >= 0)
        unlink(path);
    return *file >= 0;
}

bool gvds_scratch_write(gvds_scratch file, uint64_t offset, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool gvds_scratch_read(gvds_scratch file, uint64_t offset, char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

void gvds_scratch_close(gvds_scratch file)
{
    close(file);
}
