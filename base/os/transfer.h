/* Moving bytes on a socket that a client library has connected. Nothing here raises a signal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/os/socket.h"

enum {
    GVDS_TRANSFER_ENDED = -1 /* the peer is gone */
};

/* Readies the socket for the calls below, and keeps it from programs that the host runs. */
bool gvds_transfer_adopt(gvds_socket socket);
/* Never waits. Returns the number of bytes moved, which may be 0, or GVDS_TRANSFER_ENDED. */
ptrdiff_t gvds_transfer_send(gvds_socket socket, const char *bytes, size_t size);
/* The same, but may wait up to GVDS_WAIT_SLICE_MS. */
ptrdiff_t gvds_transfer_receive(gvds_socket socket, char *bytes, size_t size, bool may_wait);
/* Ends the connection, and leaves the socket for its library to close. */
void gvds_transfer_end(gvds_socket socket);

/* Calls a library's initialiser, and undoes what that does to the host's handling of SIGPIPE. */
void gvds_transfer_keep_sigpipe(void (*initialise)(void));
