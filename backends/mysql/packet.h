/* The packets of MySQL's protocol, once a session is logged in. */
#pragma once

#include <endian.h>

#include "backends/wire/stream.h"

enum {
    GVDS_MYSQL_HEADER_BYTES = 4,
    GVDS_MYSQL_FULL_PACKET = 0xFFFFFF, /* one of this size goes on in the next */
};

/* What is left of a packet that was received. Reading past the end sets `is_short`. */
struct gvds_mysql_packet {
    const char *at, *end;
    bool is_short;
};

static inline const char *gvds_mysql_take(struct gvds_mysql_packet *packet, size_t size)
{
    if (size > (size_t)(packet->end - packet->at)) {
        packet->is_short = true;
        return NULL;
    }
    packet->at += size;
    return packet->at - size;
}

static inline uint64_t gvds_mysql_load(const char *bytes, size_t size)
{
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)(unsigned char)bytes[i] << 8 * i;
    return bits;
}

static inline uint64_t gvds_mysql_take_integer(struct gvds_mysql_packet *packet, size_t size)
{
    const char *bytes = gvds_mysql_take(packet, size);
    return bytes ? gvds_mysql_load(bytes, size) : 0;
}

/* A length-encoded integer. */
static inline uint64_t gvds_mysql_take_length(struct gvds_mysql_packet *packet)
{
    uint64_t first = gvds_mysql_take_integer(packet, 1);
    if (first < 0xFC)
        return first;
    return gvds_mysql_take_integer(packet, first == 0xFC ? 2 : first == 0xFD ? 3 : 8);
}

/* Bytes that follow their length. */
static inline struct gvds_mysql_packet gvds_mysql_take_run(struct gvds_mysql_packet *packet)
{
    const char *bytes = gvds_mysql_take(packet, gvds_mysql_take_length(packet));
    return (struct gvds_mysql_packet){.at = bytes ? bytes : packet->at, .end = packet->at};
}

static inline size_t gvds_mysql_left(struct gvds_mysql_packet packet)
{
    return (size_t)(packet.end - packet.at);
}

/* Waits for the next packet, which is never empty, and is valid until the one after. */
bool gvds_mysql_receive(struct gvds_stream *stream, struct gvds_mysql_packet *packet,
                        struct gvds_call *call);

static inline void gvds_mysql_put_integer(struct gvds_buffer *out, uint64_t integer, size_t size)
{
    gvds_buffer_add(out, &(uint64_t){htole64(integer)}, size);
}

void gvds_mysql_put_run(struct gvds_buffer *out, const char *bytes, size_t size);
/* Returns a place for gvds_mysql_end, which makes packets of what was added since. */
size_t gvds_mysql_begin(struct gvds_buffer *out, unsigned command);
void gvds_mysql_end(struct gvds_buffer *out, size_t place);
/* A whole command that carries only text. */
void gvds_mysql_put_text(struct gvds_buffer *out, unsigned command, const char *text);
