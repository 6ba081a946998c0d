#include "backends/mysql/packet.h"

#include "base/limits.h"

enum {
    HEADER = GVDS_MYSQL_HEADER_BYTES,
    FULL = GVDS_MYSQL_FULL_PACKET,
};

/* Reads a run of full packets and the one that ends it, and closes the gaps between them. */
static bool receive_long(struct gvds_stream *stream, struct gvds_mysql_packet *packet,
                         struct gvds_call *call)
{
    size_t spent = 0, total = 0, size = FULL;
    char *bytes = NULL;
    while (size == FULL) {
        if (total > GVDS_MAX_VALUE_BYTES)
            return gvds_stream_lose(stream, "a row is larger than 1 GB");
        bytes = gvds_stream_peek(stream, spent + HEADER, call);
        if (!bytes)
            return false;
        size = gvds_mysql_load(bytes + spent, 3);
        bytes = gvds_stream_peek(stream, spent + HEADER + size, call);
        if (!bytes)
            return false;
        memmove(bytes + total, bytes + spent + HEADER, size);
        spent += HEADER + size;
        total += size;
    }
    stream->taken += spent;
    *packet = (struct gvds_mysql_packet){.at = bytes, .end = bytes + total};
    return true;
}

bool gvds_mysql_receive(struct gvds_stream *stream, struct gvds_mysql_packet *packet,
                        struct gvds_call *call)
{
    const char *bytes = gvds_stream_peek(stream, HEADER, call);
    if (!bytes)
        return false;
    size_t size = gvds_mysql_load(bytes, 3);
    if (size == FULL)
        return receive_long(stream, packet, call);
    if (!size)
        return gvds_stream_reject(stream);
    bytes = gvds_stream_peek(stream, HEADER + size, call);
    if (!bytes)
        return false;
    stream->taken += HEADER + size;
    *packet = (struct gvds_mysql_packet){.at = bytes + HEADER, .end = bytes + HEADER + size};
    return true;
}

static void store(char *bytes, uint64_t bits, size_t size)
{
    for (size_t i = 0; i < size; i++, bits >>= 8)
        bytes[i] = (char)bits;
}

void gvds_mysql_put_run(struct gvds_buffer *out, const char *bytes, size_t size)
{
    if (size < 0xFB) {
        gvds_mysql_put_integer(out, size, 1);
    } else {
        gvds_mysql_put_integer(out, 0xFE, 1);
        gvds_mysql_put_integer(out, size, 8);
    }
    gvds_buffer_add(out, bytes, size);
}

size_t gvds_mysql_begin(struct gvds_buffer *out, unsigned command)
{
    gvds_buffer_add(out, (char[HEADER + 1]){[HEADER] = (char)command}, HEADER + 1);
    return out->size - 1;
}

void gvds_mysql_end(struct gvds_buffer *out, size_t place)
{
    size_t total = out->size - place, full_count = total / FULL;
    if (!gvds_buffer_reserve(out, full_count * HEADER))
        return;
    out->size += full_count * HEADER;
    for (size_t i = full_count + 1; i--;) {
        size_t size = i == full_count ? total % FULL : FULL;
        char *piece = out->bytes + place + i * (FULL + HEADER);
        if (i)
            memmove(piece, piece - i * HEADER, size);
        store(piece - HEADER, size | i << 24, HEADER);
    }
}

void gvds_mysql_put_text(struct gvds_buffer *out, unsigned command, const char *text)
{
    size_t place = gvds_mysql_begin(out, command);
    gvds_buffer_add_string(out, text);
    gvds_mysql_end(out, place);
}
