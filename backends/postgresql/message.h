/* The messages of PostgreSQL's protocol, version 3, once a session is logged in. */
#pragma once

#include "backends/wire/stream.h"

/* Those of the server's that matter here. The others are skipped. */
enum gvds_pg_reply {
    GVDS_PG_COMMAND_COMPLETE = 'C',
    GVDS_PG_DATA_ROW = 'D',
    GVDS_PG_ERROR = 'E',
    GVDS_PG_ROW_DESCRIPTION = 'T',
    GVDS_PG_READY = 'Z',
};

/* What is left of a message that was received. Reading past the end sets `is_short`. */
struct gvds_pg_message {
    const char *at, *end;
    char type;
    bool is_short;
};

static inline const char *gvds_pg_take(struct gvds_pg_message *message, size_t size)
{
    if (size > (size_t)(message->end - message->at)) {
        message->is_short = true;
        return NULL;
    }
    message->at += size;
    return message->at - size;
}

/* A signed integer of 1, 2, 4 or 8 bytes. */
static inline int64_t gvds_pg_take_integer(struct gvds_pg_message *message, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)gvds_pg_take(message, size);
    if (!bytes)
        return 0;
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[i];
    size_t spare_bits = 64 - 8 * size;
    return (int64_t)(bits << spare_bits) >> spare_bits;
}

const char *gvds_pg_take_string(struct gvds_pg_message *message);

/* Waits for the next message, which is valid until the one after. False if the link is lost. */
static inline bool gvds_pg_receive(struct gvds_stream *stream, struct gvds_pg_message *message,
                                   struct gvds_call *call)
{
    const char *bytes = gvds_stream_peek(stream, 5, call);
    if (!bytes)
        return false;
    int64_t size = gvds_pg_take_integer(&(struct gvds_pg_message){.at = bytes + 1, bytes + 5}, 4);
    if (size < 4)
        return gvds_stream_reject(stream), false;
    bytes = gvds_stream_peek(stream, (size_t)size + 1, call);
    if (!bytes)
        return false;
    stream->taken += (size_t)size + 1;
    *message = (struct gvds_pg_message){.at = bytes + 5, bytes + 1 + size, bytes[0], false};
    return true;
}

void gvds_pg_put_integer(struct gvds_buffer *out, int64_t integer, size_t size);
void gvds_pg_put_string(struct gvds_buffer *out, const char *string);
/* Returns a place for gvds_pg_end, which fills in the size of what was added since. */
size_t gvds_pg_begin(struct gvds_buffer *out, char type);
void gvds_pg_end(struct gvds_buffer *out, size_t place);

/* Each adds the message of its name. The statement "" lasts until the next of that name. */
void gvds_pg_put_parse(struct gvds_buffer *out, const char *text);
void gvds_pg_put_describe(struct gvds_buffer *out, const char *statement);
void gvds_pg_put_execute(struct gvds_buffer *out);
void gvds_pg_put_close(struct gvds_buffer *out, const char *statement);
/* Ends a request. Until it, the server skips whatever follows an error, and commits nothing. */
void gvds_pg_put_sync(struct gvds_buffer *out);
/* Parse, Bind and Execute, for a command without parameters. */
void gvds_pg_put_command(struct gvds_buffer *out, const char *text);
