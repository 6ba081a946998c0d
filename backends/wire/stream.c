#include "backends/wire/stream.h"

#include <stdio.h>

#include "base/os/clock.h"

enum {
    RECEIVE_BYTES = 64 << 10,
    KEPT_BYTES = 1 << 20, /* a larger buffer is freed between exchanges */
    /* An interrupt that lands between two commands of a pipeline stops neither. */
    INTERRUPT_EVERY_MS = 250,
    /* How long an interrupted server may be silent, and how long it may go on talking. */
    SILENCE_MS = 1500,
    WIND_DOWN_MS = 30000,
    TIDYING_MS = 10000,
};

static const char connection_closed[] = "the connection was closed";

void gvds_stream_push(struct gvds_stream *stream)
{
    if (stream->out.failed)
        gvds_stream_lose(stream, "out of memory");
    while (!stream->is_lost && stream->sent < stream->out.size) {
        ptrdiff_t moved = gvds_channel_send(&stream->channel, stream->out.bytes + stream->sent,
                                            stream->out.size - stream->sent);
        if (!moved)
            return;
        if (moved == GVDS_TRANSFER_ENDED)
            break; /* receiving finds the end too, after the server's last words */
        stream->sent += (size_t)moved;
    }
    stream->sent = stream->out.size = 0;
}

/* Returns whether anything came. `size` is how much the caller wants side by side. */
static bool receive(struct gvds_stream *stream, size_t size, bool may_wait)
{
    struct gvds_buffer *in = &stream->in;
    if (stream->taken) {
        in->size -= stream->taken;
        memmove(in->bytes, in->bytes + stream->taken, in->size);
        stream->taken = 0;
    }
    char *room = gvds_buffer_reserve(in, (size > RECEIVE_BYTES ? size : RECEIVE_BYTES) - in->size);
    if (!room)
        return gvds_stream_lose(stream, "out of memory");
    ptrdiff_t moved =
        gvds_channel_receive(&stream->channel, room, in->capacity - in->size, may_wait);
    if (moved == GVDS_TRANSFER_ENDED)
        return gvds_stream_lose(stream, connection_closed);
    in->size += (size_t)moved;
    return moved;
}

static void hurry_server(struct gvds_stream *stream)
{
    int64_t now = gvds_clock_ms();
    if (!stream->is_interrupted) {
        stream->is_interrupted = true;
        stream->first_interrupt_ms = stream->last_heard_ms = now;
    } else if (!stream->interrupt || now >= stream->last_heard_ms + SILENCE_MS ||
               now >= stream->first_interrupt_ms + WIND_DOWN_MS) {
        gvds_stream_lose(stream, "the server did not answer in time");
        return;
    } else if (now < stream->last_interrupt_ms + INTERRUPT_EVERY_MS) {
        return;
    }
    struct gvds_call call = {.deadline_ms = stream->last_heard_ms + SILENCE_MS};
    if (stream->interrupt)
        stream->interrupt(stream->link, &call);
    gvds_diag_clear(&call.diag);
    stream->last_interrupt_ms = gvds_clock_ms();
}

bool gvds_stream_fill(struct gvds_stream *stream, size_t size, struct gvds_call *call)
{
    while (stream->in.size - stream->taken < size) {
        gvds_stream_push(stream);
        if (!stream->is_lost && gvds_call_is_over(call))
            hurry_server(stream);
        if (stream->is_lost)
            return false;
        bool is_sending = stream->out.size;
        bool progressed = receive(stream, size, !is_sending);
        if (!progressed && is_sending)
            progressed = gvds_socket_poll(stream->channel.socket, GVDS_READABLE | GVDS_WRITABLE,
                                          GVDS_WAIT_SLICE_MS);
        if (progressed && stream->is_interrupted)
            stream->last_heard_ms = gvds_clock_ms();
    }
    return true;
}

bool gvds_stream_has_news(struct gvds_stream *stream)
{
    return stream->is_lost || stream->taken < stream->in.size || receive(stream, 1, false) ||
           stream->is_lost;
}

void gvds_stream_rest(struct gvds_stream *stream)
{
    stream->is_interrupted = false;
    if (stream->out.capacity > KEPT_BYTES && !stream->out.size)
        gvds_buffer_free(&stream->out);
    if (stream->in.capacity > KEPT_BYTES && stream->taken == stream->in.size) {
        gvds_buffer_free(&stream->in);
        stream->taken = 0;
    }
}

struct gvds_call gvds_stream_tidying_call(void)
{
    return (struct gvds_call){.deadline_ms = gvds_clock_ms() + TIDYING_MS};
}

bool gvds_stream_lose(struct gvds_stream *stream, const char *reason)
{
    if (!stream->is_lost) {
        stream->is_lost = true;
        snprintf(stream->loss, sizeof stream->loss, "%s", reason);
        gvds_transfer_end(stream->channel.socket);
    }
    stream->taken = stream->in.size;
    return false;
}

bool gvds_stream_reject(struct gvds_stream *stream)
{
    return gvds_stream_lose(stream, "the server's reply was malformed");
}

bool gvds_stream_fail(const struct gvds_stream *stream, const char *doubt, struct gvds_call *call)
{
    if (doubt)
        return gvds_fail(&call->diag, doubt,
                         "the link was lost (%s), so the changes may or may not have been made",
                         stream->loss);
    if (stream->is_interrupted && !gvds_call_check(call))
        return false;
    return gvds_fail(&call->diag, GVDS_STATE_LINK_LOST, "the link was lost: %s", stream->loss);
}

void gvds_stream_free(struct gvds_stream *stream)
{
    gvds_buffer_free(&stream->out);
    gvds_buffer_free(&stream->in);
}
