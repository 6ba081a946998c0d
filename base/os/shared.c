#include "base/os/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/os/file.h"

#define SHARED_ROOT "/dev/shm"

enum {
    OPEN_FLAGS = O_RDWR | O_CLOEXEC | O_NOFOLLOW
};

size_t gvds_shared_system_bytes(void)
{
    struct statvfs store;
    if (statvfs(SHARED_ROOT, &store) != 0 || !store.f_blocks)
        return SIZE_MAX;
    return store.f_blocks * store.f_frsize;
}

static bool fail(struct gvds_diag *diag, const char *action, const char *path)
{
    return gvds_fail(diag, GVDS_STATE_GENERAL, "cannot %s %s: %s", action, path, gvds_file_error());
}

static bool check_private(const struct stat *status, mode_t type, const char *path,
                          struct gvds_diag *diag)
{
    if ((status->st_mode & S_IFMT) != type)
        return gvds_fail(diag, GVDS_STATE_GENERAL, "%s is the wrong kind of file", path);
    if (status->st_uid != geteuid())
        return gvds_fail(diag, GVDS_STATE_GENERAL, "%s belongs to another user", path);
    if (status->st_mode & (S_IRWXG | S_IRWXO))
        return gvds_fail(diag, GVDS_STATE_GENERAL, "%s is open to other users", path);
    return true;
}

static bool make_folder(const char *path, struct gvds_diag *diag)
{
    struct stat status;
    if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return fail(diag, "make", path);
    return check_private(&status, S_IFDIR, path, diag);
}

static bool allocate(int file, size_t offset, size_t size)
{
    do
        errno = posix_fallocate(file, (off_t)offset, (off_t)size);
    while (errno == EINTR);
    return !errno;
}

/* Going past the process's limit on file sizes would raise SIGXFSZ. */
static bool may_reach(size_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static bool prepare(int file, const char *path, const struct gvds_shared_plan *plan,
                    struct gvds_diag *diag)
{
    if (!may_reach(plan->size) || ftruncate(file, (off_t)plan->size) != 0 ||
        !allocate(file, 0, plan->reserved_bytes))
        return fail(diag, "reserve memory for", path);
    char *bytes = mmap(NULL, plan->reserved_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return fail(diag, "map", path);
    bool ok = plan->prepare(bytes, plan->context, diag);
    munmap(bytes, plan->reserved_bytes);
    return ok;
}

/* The region gets its name only when it is whole. Of several makers, the first wins. */
static bool make(const char *path, const struct gvds_shared_plan *plan, struct gvds_diag *diag)
{
    char draft[GVDS_SHARED_PATH_BYTES + sizeof ".XXXXXX"];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return fail(diag, "make", path);
    bool ok = prepare(file, path, plan, diag) &&
              (link(draft, path) == 0 || errno == EEXIST || fail(diag, "make", path));
    unlink(draft);
    close(file);
    return ok;
}

static bool map(struct gvds_shared *shared, struct gvds_diag *diag)
{
    struct stat status;
    if (fstat(shared->file, &status) != 0)
        return fail(diag, "examine", shared->path);
    if (!check_private(&status, S_IFREG, shared->path, diag))
        return false;
    shared->size = (size_t)status.st_size;
    shared->device = status.st_dev;
    shared->inode = status.st_ino;
    shared->bytes = mmap(NULL, shared->size, PROT_READ | PROT_WRITE, MAP_SHARED, shared->file, 0);
    if (shared->bytes == MAP_FAILED)
        return fail(diag, "map", shared->path);
    /* The host's core dump should not hold what other programs have read. */
    madvise(shared->bytes, shared->size, MADV_DONTDUMP);
    return true;
}

bool gvds_shared_open(struct gvds_shared *shared, const char *name,
                      const struct gvds_shared_plan *plan, struct gvds_diag *diag)
{
    char *path = shared->path;
    int folder_size = snprintf(path, sizeof shared->path, SHARED_ROOT "/gvds-%u", geteuid());
    if (!make_folder(path, diag))
        return false;
    snprintf(path + folder_size, sizeof shared->path - (size_t)folder_size, "/%s", name);
    shared->file = open(path, OPEN_FLAGS);
    if (shared->file < 0 && errno == ENOENT) {
        if (!make(path, plan, diag))
            return false;
        shared->file = open(path, OPEN_FLAGS);
    }
    if (shared->file < 0)
        return fail(diag, "open", path);
    if (map(shared, diag))
        return true;
    close(shared->file);
    return false;
}

/* A host that turns into a daemon closes our descriptor, and may use its number again. */
static bool is_open_as(const struct gvds_shared *shared, int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_dev == shared->device &&
           status.st_ino == shared->inode;
}

void gvds_shared_close(struct gvds_shared *shared)
{
    munmap(shared->bytes, shared->size);
    if (is_open_as(shared, shared->file))
        close(shared->file);
}

bool gvds_shared_is_current(const struct gvds_shared *shared)
{
    struct stat status;
    return is_open_as(shared, shared->file) && lstat(shared->path, &status) == 0 &&
           status.st_dev == shared->device && status.st_ino == shared->inode;
}

bool gvds_shared_reserve(const struct gvds_shared *shared, size_t offset, size_t size)
{
    return may_reach(offset + size) && is_open_as(shared, shared->file) &&
           allocate(shared->file, offset, size);
}

static struct flock seat_lock(unsigned number)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
}

/*
 * A seat is a lock on one byte. The lock belongs to an open file that only a mapping keeps open, so
 * no close() by the host can drop it, and no child inherits it.
 */
void *gvds_shared_take_seat(const struct gvds_shared *shared, unsigned first, unsigned end,
                            unsigned *number)
{
    int file = open(shared->path, OPEN_FLAGS);
    if (file < 0)
        return NULL;
    void *seat = MAP_FAILED;
    for (*number = is_open_as(shared, file) ? first : end; *number < end; ++*number) {
        struct flock lock = seat_lock(*number);
        if (fcntl(file, F_OFD_SETLK, &lock) == 0) {
            seat = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0);
            break;
        }
    }
    close(file);
    if (seat == MAP_FAILED)
        return NULL;
    madvise(seat, 1, MADV_DONTFORK);
    return seat;
}

void gvds_shared_leave_seat(void *seat)
{
    munmap(seat, 1);
}

bool gvds_shared_seat_is_taken(const struct gvds_shared *shared, unsigned number)
{
    return gvds_shared_any_seat_is_taken(shared, number, number + 1);
}

bool gvds_shared_any_seat_is_taken(const struct gvds_shared *shared, unsigned first, unsigned end)
{
    struct flock lock = seat_lock(first);
    lock.l_len = end - first;
    return !is_open_as(shared, shared->file) || fcntl(shared->file, F_OFD_GETLK, &lock) != 0 ||
           lock.l_type != F_UNLCK;
}

void gvds_shared_wait(_Atomic uint32_t *word, uint32_t expected, int timeout_ms)
{
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout, NULL, 0);
}

void gvds_shared_wake(_Atomic uint32_t *word, int most_waiters)
{
    syscall(SYS_futex, word, FUTEX_WAKE, most_waiters, NULL, NULL, 0);
}
