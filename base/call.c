#include "base/call.h"

#include "base/os/clock.h"

bool gvds_call_is_over(const struct gvds_call *call)
{
    return call->cancelled || (call->deadline_ms && gvds_clock_ms() >= call->deadline_ms) ||
           (call->parent && gvds_call_is_over(call->parent));
}

static bool is_cancelled(const struct gvds_call *call)
{
    return call && (call->cancelled || is_cancelled(call->parent));
}

bool gvds_call_check(struct gvds_call *call)
{
    if (!gvds_call_is_over(call))
        return true;
    if (is_cancelled(call))
        return gvds_fail(&call->diag, GVDS_STATE_CANCELLED, "the statement was cancelled");
    return gvds_fail(&call->diag, GVDS_STATE_TIMEOUT, "the timeout expired");
}

unsigned gvds_call_wait(struct gvds_call *call, gvds_socket socket, unsigned events)
{
    unsigned ready = 0;
    while (!ready && gvds_call_check(call))
        ready = gvds_socket_poll(socket, events, GVDS_WAIT_SLICE_MS);
    return ready;
}
