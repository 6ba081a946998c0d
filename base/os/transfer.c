#include "base/os/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/call.h"

bool gvds_transfer_adopt(gvds_socket socket)
{
    struct timeval slice = {.tv_usec = GVDS_WAIT_SLICE_MS * 1000};
    return fcntl(socket, F_SETFL, 0) == 0 && fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 &&
           setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice) == 0 &&
           setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &slice, sizeof slice) == 0;
}

static ptrdiff_t outcome_of(ssize_t moved)
{
    if (moved > 0)
        return moved;
    return moved < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : GVDS_TRANSFER_ENDED;
}

ptrdiff_t gvds_transfer_send(gvds_socket socket, const char *bytes, size_t size)
{
    return outcome_of(send(socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT));
}

ptrdiff_t gvds_transfer_receive(gvds_socket socket, char *bytes, size_t size, bool may_wait)
{
    return outcome_of(recv(socket, bytes, size, may_wait ? 0 : MSG_DONTWAIT));
}

void gvds_transfer_end(gvds_socket socket)
{
    shutdown(socket, SHUT_RDWR);
}

void gvds_transfer_keep_sigpipe(void (*initialise)(void))
{
    struct sigaction hosts;
    sigaction(SIGPIPE, NULL, &hosts);
    initialise();
    sigaction(SIGPIPE, &hosts, NULL);
}
