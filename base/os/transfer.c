#include "base/os/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/call.h"
#include "base/os/clock.h"

enum {
    SPIN_US = 100,
    MAX_SPIN_BACK_OFF = 10,
};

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

/*
 * A server on this host answers in less time than it takes to fall asleep and be woken, so a wait
 * begins by looking for a moment, yielding the processor to whoever wants it. Each time that proves
 * too short, twice as many waits skip it, so a distant or slow server costs next to nothing.
 */
static void spin_until_readable(gvds_socket socket)
{
    static _Thread_local unsigned failures, waits_to_skip;
    if (waits_to_skip) {
        waits_to_skip--;
        return;
    }
    for (int64_t end_us = gvds_clock_us() + SPIN_US; gvds_clock_us() < end_us; sched_yield())
        if (gvds_socket_poll(socket, GVDS_READABLE, 0)) {
            failures = 0;
            return;
        }
    failures += failures < MAX_SPIN_BACK_OFF;
    waits_to_skip = (1U << failures) - 2;
}

ptrdiff_t gvds_transfer_receive(gvds_socket socket, char *bytes, size_t size, bool may_wait)
{
    if (may_wait)
        spin_until_readable(socket);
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
