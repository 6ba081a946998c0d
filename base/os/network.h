/* Sockets of our own, for a protocol whose client library cannot wait as we must. */
#pragma once

#include "base/call.h"

/*
 * Connects to a host and port, or to a local socket if `host` is an absolute path. Fails with
 * 08001, or as gvds_call_check does.
 */
bool gvds_network_connect(const char *host, int port, gvds_socket *connected,
                          struct gvds_call *call);
void gvds_network_close(gvds_socket socket);

/*
 * Each moves at least one byte and returns how many, or returns 0 if the peer is gone or the call
 * is over. Neither posts a record or raises a signal.
 */
size_t gvds_network_send(gvds_socket socket, const char *bytes, size_t size,
                         const struct gvds_call *call);
size_t gvds_network_receive(gvds_socket socket, char *bytes, size_t size,
                            const struct gvds_call *call);
