#include "base/os/seats.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"

bool gvds_seats_open(gvds_seats *seats, const char *path, struct gvds_diag *diag)
{
    *seats = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return *seats >= 0 || gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "cannot open %s: %s", path,
                                    gvds_file_error());
}

void gvds_seats_close(gvds_seats seats)
{
    close(seats);
}

static bool set_lock(gvds_seats seats, size_t seat, short type)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)seat, .l_len = 1};
    return fcntl(seats, F_SETLK, &lock) == 0;
}

bool gvds_seat_take(gvds_seats seats, size_t seat)
{
    return set_lock(seats, seat, F_WRLCK);
}

void gvds_seat_leave(gvds_seats seats, size_t seat)
{
    set_lock(seats, seat, F_UNLCK);
}

bool gvds_seats_are_shared(gvds_seats seats)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(seats, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}
