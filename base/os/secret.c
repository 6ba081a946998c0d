#include "base/os/secret.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"

bool gvds_secret_create(const char *what, const char *path, const char *bytes, size_t size,
                        struct gvds_diag *diag)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool ok = file >= 0 && gvds_scratch_write(file, 0, bytes, size) && fsync(file) == 0;
    if (!ok)
        gvds_fail(diag, GVDS_STATE_GENERAL, "cannot create the %s %s: %s", what, path,
                  gvds_file_error());
    if (file < 0)
        return false;
    close(file);
    if (!ok)
        unlink(path);
    return ok;
}

bool gvds_secret_read(const char *what, const char *path, char *bytes, size_t *size,
                      struct gvds_diag *diag)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const char *problem = NULL;
    struct stat status;
    ssize_t got = 0;
    if (file < 0 || fstat(file, &status) != 0 || (got = pread(file, bytes, *size, 0)) < 0)
        problem = gvds_file_error();
    else if (status.st_mode & (S_IRWXG | S_IRWXO))
        problem = "other users have access to it; run chmod 600 on it";
    if (file >= 0)
        close(file);
    *size = problem ? 0 : (size_t)got;
    return !problem || gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "cannot use the %s %s: %s", what,
                                 path, problem);
}
