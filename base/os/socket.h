/* Sockets that client libraries own. */
#pragma once

typedef int gvds_socket;

enum {
    GVDS_READABLE = 1,
    GVDS_WRITABLE = 2,
};

/* Those of `events` that are ready; all of them if the socket has failed; 0 on timeout. */
unsigned gvds_socket_poll(gvds_socket socket, unsigned events, int timeout_ms);
