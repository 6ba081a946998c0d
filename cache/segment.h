/*
 * What lies in the segment, and one process's view of it. Private to cache/.
 *
 * The segment is a struct gvds_segment, the buckets of the key table, and then the heap. Fields
 * that are not atomic are constant or need the lock. Any change here needs a new version.
 */
#pragma once

#include "base/os/shared.h"
#include "cache/peers.h"
#include "cache/queues.h"
#include "cache/tree.h"

enum {
    GVDS_LAYOUT_VERSION = 1,
    GVDS_LINE_BYTES = 64,
    GVDS_SEATS = 4096,
    GVDS_PINS = 4096,
    GVDS_GUARDS = 512, /* for fills, and as many for intents */
    GVDS_GUARD_WORDS = 122,
    GVDS_RENEWALS = 4096,
    GVDS_MIN_ORDER = 7, /* blocks have 2^order bytes */
    GVDS_MAX_ORDER = 18,
    GVDS_HEAP_STEP = 1 << GVDS_MAX_ORDER,
};

/* A seat's number and how often it has been taken, in 31 bits. 0 is no process. */
typedef uint32_t gvds_member;

struct gvds_seat {
    _Atomic gvds_member member;
    _Atomic uint64_t blind_writes; /* their member, then their count */
};

/* Keeps one entry from being freed. A process keeps it between hits, and so keeps its line. */
struct gvds_cache_pin {
    _Alignas(GVDS_LINE_BYTES) _Atomic uint64_t word; /* the member, then the entry or 0 */
    _Atomic int64_t hits;
};

/* A fill or an intent in progress. */
struct gvds_guard {
    _Alignas(GVDS_LINE_BYTES) _Atomic gvds_member owner; /* 0 while it is free */
    _Atomic uint32_t claim;
    _Atomic int64_t until_ms; /* the end of a fill's claim, or of an intent's doubt */
    struct gvds_digest key;
    atomic_bool is_spoiled;
    uint32_t word_count;
    uint64_t words[GVDS_GUARD_WORDS];
};

struct gvds_guards {
    uint32_t count; /* none is in use from here on */
    struct gvds_guard items[GVDS_GUARDS];
};

/* `proof` ties the time to its token, so a pair that is half written vouches for nothing. */
struct gvds_renewal {
    _Atomic int64_t asked_ms;
    _Atomic uint64_t proof;
};

struct gvds_block {
    uint8_t order;
    uint8_t use;   /* enum gvds_block_use */
    uint16_t mark; /* of the last wipe that spared it */
    gvds_ref next; /* of the same entry */
};

enum gvds_block_use {
    GVDS_BLOCK_FREE,
    GVDS_BLOCK_PLAIN,
    GVDS_BLOCK_ENTRY, /* its chain of blocks is whole */
};

/* Its stamps, flat reads, twigs and payload follow. The payload goes on in the next blocks. */
struct gvds_cached {
    struct gvds_block block;
    struct gvds_digest key;
    _Atomic gvds_ref next_in_bucket;
    uint32_t width;
    int64_t expires_ms;
    uint64_t payload_bytes;
    uint64_t epoch; /* of a note */
    uint16_t word_count, twig_count;
    uint8_t stamp_count;
    bool is_note;
    bool is_listed; /* in the table, the index and the queues; otherwise it is retired */
    bool is_doomed;
    gvds_ref next_doomed;
    struct gvds_queue_item item; /* lends its ring to the retired */
};

/* What a wipe starts afresh. */
struct gvds_contents {
    gvds_ref free_blocks[GVDS_MAX_ORDER + 1];
    gvds_ref servers; /* the root of the index */
    gvds_ref retired; /* entries that are dropped or unfinished, and may be pinned */
    uint64_t used_bytes, retired_bytes, retired_count;
    int64_t result_count;
    struct gvds_queues queues;
};

/* Constant. */
struct gvds_geometry {
    uint64_t magic, heap_bytes;
    int64_t period_ms;
    unsigned char key[16];
    uint64_t checksum;
};

struct gvds_segment {
    struct gvds_geometry geometry;

    /* Read by every hit, and seldom written. */
    _Alignas(GVDS_LINE_BYTES) _Atomic uint64_t epoch;
    _Atomic uint64_t era, settled_era; /* differ from a blind write until the wipe after it */
    _Atomic uint64_t reserved_bytes;   /* of the heap */
    _Atomic uint32_t pin_count;        /* none from here on was ever used */

    _Alignas(GVDS_LINE_BYTES) _Atomic uint32_t lock;
    _Atomic uint32_t lock_turn, stuck_turn;
    _Atomic int64_t blind_until_ms;
    _Atomic int64_t misses;
    int64_t stores, invalidations, evictions;
    int64_t cramped_until_ms; /* the system refused more memory, and is not asked until then */
    int64_t next_pin_check_ms;
    uint16_t wipe_mark;
    struct gvds_contents contents;

    struct gvds_seat seats[GVDS_SEATS];
    struct gvds_cache_pin pins[GVDS_PINS];
    gvds_ref pinned[GVDS_PINS]; /* the lock holder's sorted copy */
    struct gvds_guards fills, intents;
    struct gvds_renewal renewals[GVDS_RENEWALS];
    _Alignas(GVDS_LINE_BYTES) char peer_area[GVDS_PEER_AREA_BYTES];
    _Atomic uint64_t buckets[]; /* a count of changes, then the first entry */
};

struct gvds_cache {
    struct gvds_segment *segment;
    char *heap;
    uint64_t bucket_mask;
    struct gvds_peers *peers;
    /* This process, unless it has forked since `generation`: see gvds_member_self. */
    _Atomic unsigned generation;
    gvds_member member;
    void *seat;

    struct gvds_shared shared;
    char *identity; /* of the settings that it was opened with */
    size_t open_count;
    struct gvds_cache *next;
};

static inline struct gvds_stamp *gvds_cached_stamps(const struct gvds_cached *entry)
{
    return (struct gvds_stamp *)(entry + 1);
}

static inline uint64_t *gvds_cached_words(const struct gvds_cached *entry)
{
    return (uint64_t *)(gvds_cached_stamps(entry) + entry->stamp_count);
}

static inline struct gvds_twig *gvds_cached_twigs(const struct gvds_cached *entry)
{
    return (struct gvds_twig *)(gvds_cached_words(entry) + entry->word_count);
}

/* Of all that precedes the payload. */
static inline size_t gvds_cached_head_bytes(const struct gvds_cached *entry)
{
    return sizeof *entry + entry->stamp_count * sizeof(struct gvds_stamp) +
           entry->word_count * sizeof(uint64_t) + entry->twig_count * sizeof(struct gvds_twig);
}

static inline size_t gvds_block_bytes(const struct gvds_block *block)
{
    return (size_t)1 << block->order;
}

static inline bool gvds_digests_equal(struct gvds_digest a, struct gvds_digest b)
{
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

/* A process may be killed between any two stores, so recovery relies on the order of some. */
static inline void gvds_keep_order(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}
