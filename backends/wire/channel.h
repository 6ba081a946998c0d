/* A logged-in connection, plain or encrypted, that a client library has made and will close. */
#pragma once

#include <openssl/types.h>

#include "base/os/transfer.h"

/* Must stay where it is until the library has closed the connection. */
struct gvds_channel {
    gvds_socket socket;
    SSL *tls; /* or NULL */
    bool may_wait;
};

bool gvds_channel_adopt(struct gvds_channel *channel, gvds_socket socket, SSL *tls);
/* As gvds_transfer_send. After 0, the next call must offer at least the same bytes again. */
ptrdiff_t gvds_channel_send(struct gvds_channel *channel, const char *bytes, size_t size);
/* As gvds_transfer_receive. */
ptrdiff_t gvds_channel_receive(struct gvds_channel *channel, char *bytes, size_t size,
                               bool may_wait);
