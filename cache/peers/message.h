/* What hosts tell each other, and its sealed form. docs/cache-hosts.md has the layout. */
#pragma once

#include "cache/footprint.h"
#include "cache/peers/key.h"

enum {
    GVDS_PACKET_BYTES = 1232, /* the most that crosses any IPv6 network in one piece */
    GVDS_BODY_WORDS = 144,
    GVDS_MAX_HEARTBEAT_MS = 3600000,
};

enum gvds_message_kind {
    GVDS_MESSAGE_WRITES,    /* the body is footprints */
    GVDS_MESSAGE_HEARTBEAT, /* the sender's challenge, then those that it has heard */
    GVDS_MESSAGE_GOODBYE,   /* the host's last process is leaving, with no write under way */
    GVDS_MESSAGE_KINDS,
};

struct gvds_message {
    uint64_t kind;
    uint64_t host;    /* drawn at random for each segment; never 0 */
    uint64_t number;  /* from 1, over all of the host's messages */
    uint64_t sent_us; /* on the sender's wall clock */
    uint64_t heartbeat_ms;
    uint64_t body[GVDS_BODY_WORDS];
    size_t count; /* of `body` */
};

/* False if the message is too full. A write too large for any message stands for its table. */
bool gvds_message_add_write(struct gvds_message *message, const struct gvds_footprint *write);
/* False if the body is malformed or memory runs out. */
bool gvds_message_writes(const struct gvds_message *message, struct gvds_footprints *writes,
                         struct gvds_arena *arena);

/* Returns the packet's size, or 0 if no nonce could be had. */
size_t gvds_message_seal(const struct gvds_message *message, const struct gvds_peer_key *key,
                         uint8_t packet[GVDS_PACKET_BYTES]);
/* False unless the packet was sealed with this key and has a sound header. */
bool gvds_message_unseal(struct gvds_message *message, const struct gvds_peer_key *key,
                         const uint8_t *packet, size_t size);
