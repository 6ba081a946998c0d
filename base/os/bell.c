#include "base/os/bell.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/os/file.h"

bool gvds_bell_open(gvds_bell *bell, struct gvds_diag *diag)
{
    *bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return *bell >= 0 || gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                                   "cannot make an event descriptor: %s", gvds_file_error());
}

void gvds_bell_close(gvds_bell bell)
{
    close(bell);
}

void gvds_bell_ring(gvds_bell bell)
{
    eventfd_write(bell, 1);
}

void gvds_bell_wait(gvds_bell bell, const struct gvds_watch *watches, size_t count, int timeout_ms)
{
    struct pollfd polled[1 + GVDS_MAX_WATCHES] = {{.fd = bell, .events = POLLIN}};
    for (size_t i = 0; i < count; i++) {
        unsigned events = watches[i].events;
        polled[1 + i] = (struct pollfd){
            .fd = events ? watches[i].socket : -1,
            .events =
                (events & GVDS_READABLE ? POLLIN : 0) | (events & GVDS_WRITABLE ? POLLOUT : 0),
        };
    }
    eventfd_t rings;
    if (poll(polled, 1 + count, timeout_ms < 0 ? 0 : timeout_ms) > 0 && polled[0].revents)
        eventfd_read(bell, &rings);
}
