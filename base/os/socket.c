#include "base/os/socket.h"

#include <errno.h>
#include <poll.h>

unsigned gvds_socket_poll(gvds_socket socket, unsigned events, int timeout_ms)
{
    struct pollfd watched = {
        .fd = socket,
        .events = (events & GVDS_READABLE ? POLLIN : 0) | (events & GVDS_WRITABLE ? POLLOUT : 0),
    };
    if (socket < 0)
        return events;
    if (poll(&watched, 1, timeout_ms) < 0)
        return errno == EINTR ? 0 : events;
    if (watched.revents & (POLLERR | POLLHUP | POLLNVAL))
        return events;
    return (watched.revents & POLLIN ? GVDS_READABLE : 0) |
           (watched.revents & POLLOUT ? GVDS_WRITABLE : 0);
}
