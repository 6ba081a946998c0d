/* Bytes to and from the server, in the clear or through TLS. hiredis 0.14 has no TLS of its own. */
#pragma once

#include <openssl/types.h>

#include "base/call.h"
#include "base/settings.h"

/* All zeros is a closed stream. An open one must not move. */
struct redis_stream {
    bool is_open;
    gvds_socket socket;
    SSL *tls;                     /* or NULL */
    const struct gvds_call *call; /* the one that OpenSSL is working for */
};

bool redis_stream_open(struct redis_stream *stream, const struct gvds_settings *settings,
                       struct gvds_call *call);
void redis_stream_close(struct redis_stream *stream);
/* For a stream that is owed nothing: whether the server has hung up. */
bool redis_stream_was_closed(const struct redis_stream *stream);

/* Both fail, posting nothing, if the server is gone or the call is over. */
bool redis_stream_send(struct redis_stream *stream, const char *bytes, size_t size,
                       const struct gvds_call *call);
size_t redis_stream_receive(struct redis_stream *stream, char *bytes, size_t size,
                            const struct gvds_call *call);
