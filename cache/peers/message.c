#include "cache/peers/message.h"

#include <sodium.h>

#include "base/os/random.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    HEADER_BYTES = offsetof(struct gvds_message, body),
    NONCE_BYTES = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
    SEAL_BYTES = NONCE_BYTES + crypto_aead_xchacha20poly1305_ietf_ABYTES,
    PLAIN_BYTES = offsetof(struct gvds_message, count),
};
_Static_assert(SEAL_BYTES + PLAIN_BYTES == GVDS_PACKET_BYTES, "a full message fills a packet");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are sent as they lie in memory");

/* Counts on past the end, so that the caller checks once. */
static void put(struct gvds_message *message, uint64_t word)
{
    if (message->count < GVDS_BODY_WORDS)
        message->body[message->count] = word;
    message->count++;
}

static bool put_write(struct gvds_message *message, const struct gvds_footprint *write)
{
    put(message, write->server);
    put(message, write->table);
    put(message, write->has_all_columns);
    put(message, write->columns.count);
    GVDS_EACH(column, write->columns)
        put(message, *column);
    put(message, write->region.count);
    GVDS_EACH(column, write->region) {
        put(message, column->column);
        put(message, column->family);
        put(message, column->ranges.count);
        GVDS_EACH(range, column->ranges) {
            put(message, range->low);
            put(message, range->high);
            put(message, range->point);
        }
    }
    return message->count <= GVDS_BODY_WORDS;
}

bool gvds_message_add_write(struct gvds_message *message, const struct gvds_footprint *write)
{
    size_t before = message->count;
    if (put_write(message, write))
        return true;
    bool fits_alone = message->count - before <= GVDS_BODY_WORDS;
    struct gvds_footprint table = {
        .server = write->server, .table = write->table, .has_all_columns = true};
    message->count = before;
    if (!fits_alone && put_write(message, &table))
        return true;
    message->count = before;
    return false;
}

struct reader {
    const uint64_t *at, *end;
    struct gvds_arena *arena;
    bool failed; /* sticky */
};

static uint64_t take(struct reader *reader, uint64_t least, uint64_t most)
{
    reader->failed |= reader->at == reader->end || *reader->at < least || *reader->at > most;
    return reader->failed ? 0 : *reader->at++;
}

static void take_ranges(struct reader *reader, struct gvds_region *region)
{
    struct gvds_column_ranges column = {.column = take(reader, 0, UINT64_MAX)};
    struct gvds_range range = {0};
    column.family = (uint32_t)take(reader, 0, UINT32_MAX);
    for (size_t left = take(reader, 0, GVDS_MAX_RANGES); left; left--) {
        range.low = take(reader, range.low, UINT64_MAX);
        range.high = take(reader, range.low, UINT64_MAX);
        range.point = take(reader, 0, UINT64_MAX);
        reader->failed |= !GVDS_APPEND(reader->arena, column.ranges, range);
    }
    reader->failed |= !GVDS_APPEND(reader->arena, *region, column);
}

static void take_write(struct reader *reader, struct gvds_footprints *writes)
{
    struct gvds_footprint write = {.server = take(reader, 1, UINT64_MAX)};
    write.table = take(reader, 0, UINT64_MAX);
    write.has_all_columns = take(reader, 0, 1);
    uint64_t column = 0;
    for (size_t left = take(reader, 0, GVDS_BODY_WORDS); left; left--) {
        column = take(reader, column, UINT64_MAX);
        reader->failed |= !GVDS_APPEND(reader->arena, write.columns, column);
    }
    for (size_t left = take(reader, 0, GVDS_MAX_REGION_COLUMNS); left; left--)
        take_ranges(reader, &write.region);
    reader->failed |= !GVDS_APPEND(reader->arena, *writes, write);
}

bool gvds_message_writes(const struct gvds_message *message, struct gvds_footprints *writes,
                         struct gvds_arena *arena)
{
    struct reader reader = {message->body, message->body + message->count, arena, false};
    while (!reader.failed && reader.at < reader.end)
        take_write(&reader, writes);
    return !reader.failed;
}

size_t gvds_message_seal(const struct gvds_message *message, const struct gvds_peer_key *key,
                         uint8_t packet[GVDS_PACKET_BYTES])
{
    size_t size = HEADER_BYTES + message->count * WORD_BYTES;
    struct gvds_diag ignored = {0};
    bool has_nonce = gvds_random_bytes(packet, NONCE_BYTES, &ignored);
    gvds_diag_clear(&ignored);
    if (!has_nonce)
        return 0;
    crypto_aead_xchacha20poly1305_ietf_encrypt(packet + NONCE_BYTES, NULL, (const uint8_t *)message,
                                               size, NULL, 0, NULL, packet, key->cipher);
    return SEAL_BYTES + size;
}

bool gvds_message_unseal(struct gvds_message *message, const struct gvds_peer_key *key,
                         const uint8_t *packet, size_t size)
{
    if (size < SEAL_BYTES + HEADER_BYTES || size > GVDS_PACKET_BYTES || size % WORD_BYTES ||
        crypto_aead_xchacha20poly1305_ietf_decrypt((uint8_t *)message, NULL, NULL,
                                                   packet + NONCE_BYTES, size - NONCE_BYTES, NULL,
                                                   0, packet, key->cipher) != 0)
        return false;
    message->count = (size - SEAL_BYTES - HEADER_BYTES) / WORD_BYTES;
    return message->kind < GVDS_MESSAGE_KINDS && message->host && message->number &&
           message->heartbeat_ms && message->heartbeat_ms <= GVDS_MAX_HEARTBEAT_MS;
}
