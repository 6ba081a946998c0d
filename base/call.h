/* One call into the library: where its errors go, and when it must stop. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/diag.h"
#include "base/os/socket.h"

/* All zeros is a call with no deadline. */
struct gvds_call {
    struct gvds_diag diag;
    int64_t deadline_ms;            /* on gvds_clock_ms; 0 for none */
    atomic_bool cancelled;          /* the one field that another thread may set */
    const struct gvds_call *parent; /* of work done on another call's behalf: ends with it */
};

/* The longest that any wait goes without looking at `cancelled`. */
enum {
    GVDS_WAIT_SLICE_MS = 50
};

/* Whether the call was cancelled or is past its deadline. Posts nothing. */
bool gvds_call_is_over(const struct gvds_call *call);
/* Fails with HY008 or HYT00 if the call is over. */
bool gvds_call_check(struct gvds_call *call);
/* Waits for any of `events` and returns those that are ready, or 0 as gvds_call_check fails. */
unsigned gvds_call_wait(struct gvds_call *call, gvds_socket socket, unsigned events);
