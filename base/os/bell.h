/* Lets a background thread sleep until a socket is ready or another thread rings. */
#pragma once

#include "base/diag.h"
#include "base/os/socket.h"

typedef int gvds_bell;

enum {
    GVDS_MAX_WATCHES = 2
};

struct gvds_watch {
    gvds_socket socket;
    unsigned events; /* with none, the socket is not looked at */
};

bool gvds_bell_open(gvds_bell *bell, struct gvds_diag *diag);
void gvds_bell_close(gvds_bell bell);
/* Ends the current wait, or else the next. */
void gvds_bell_ring(gvds_bell bell);
void gvds_bell_wait(gvds_bell bell, const struct gvds_watch *watches, size_t count, int timeout_ms);
