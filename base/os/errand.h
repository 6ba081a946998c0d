/* Library calls that block and cannot be interrupted, such as resolving a name or logging in. */
#pragma once

#include "base/call.h"

/* `call` is the errand's own. It is cancelled when the caller stops waiting. */
typedef void gvds_errand_work(void *data, struct gvds_call *call);

/*
 * Runs `work` in a thread that takes no signals, and waits for it. On failure (the call is over, or
 * no thread could be had) `data` is the caller's no longer: it goes to `discard` once the work
 * ends. So it must borrow nothing.
 */
bool gvds_errand_run(gvds_errand_work *work, void (*discard)(void *data), void *data,
                     struct gvds_call *call);
