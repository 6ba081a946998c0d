/*
 * The bytes between a link and its server, buffered both ways.
 *
 * The client libraries log in. After that the backends frame their own messages: libpq streams
 * rows only by allocating a result for each, and Connector/C cannot pipeline commands.
 *
 * An *exchange* is a request and all its replies. Sending goes on while replies are awaited, so no
 * pipeline can deadlock. When the call is over, a wait asks the server to stop and then goes on, so
 * the caller learns what became of the request, and the link is kept.
 */
#pragma once

#include "backends/wire/channel.h"
#include "base/backend.h"
#include "base/buffer.h"

/* Asks the server, by another connection, to stop what the link is running. */
typedef void gvds_stream_interrupt(struct gvds_link *link, struct gvds_call *call);

struct gvds_stream {
    struct gvds_channel channel;
    struct gvds_buffer out; /* the backend appends here, also between exchanges */
    struct gvds_buffer in;
    size_t sent, taken; /* how much of each is spent */
    gvds_stream_interrupt *interrupt;
    struct gvds_link *link;
    bool is_interrupted; /* in this exchange */
    int64_t first_interrupt_ms, last_interrupt_ms, last_heard_ms;
    bool is_lost;
    char loss[256]; /* why */
};

/* Sends what the socket takes without waiting. */
void gvds_stream_push(struct gvds_stream *stream);
bool gvds_stream_fill(struct gvds_stream *stream, size_t size, struct gvds_call *call);

/* The next `size` bytes, valid until the next call, or NULL if the link is lost. Posts nothing. */
static inline char *gvds_stream_peek(struct gvds_stream *stream, size_t size,
                                     struct gvds_call *call)
{
    if (stream->in.size - stream->taken < size && !gvds_stream_fill(stream, size, call))
        return NULL;
    return stream->in.bytes + stream->taken;
}

/* Without waiting: whether an idle server has said anything, or hung up. */
bool gvds_stream_has_news(struct gvds_stream *stream);
/* Ends an exchange. */
void gvds_stream_rest(struct gvds_stream *stream);
/* A call for tidying up after one that may be over. The caller clears its records. */
struct gvds_call gvds_stream_tidying_call(void);

/* Gives up on the link, unless that has been done. Returns false. */
bool gvds_stream_lose(struct gvds_stream *stream, const char *reason);
/* The same, for a reply that breaks the protocol. */
bool gvds_stream_reject(struct gvds_stream *stream);
/* Posts the loss: as `doubt` (40003, 08007) if the server may have committed, else NULL. */
bool gvds_stream_fail(const struct gvds_stream *stream, const char *doubt, struct gvds_call *call);
void gvds_stream_free(struct gvds_stream *stream);
