/*
 * The order of eviction: queues of items that are ranked by their accesses in the last 16 periods.
 *
 * Only gvds_queue_item_touch may be called without the lock. It moves nothing, so an item is filed
 * under the rank that it last had, and is filed again before that rank can cost it its place.
 */
#pragma once

#include <stdatomic.h>

#include "cache/cache.h"
#include "cache/ref.h"

enum {
    GVDS_PERIODS = 16,
    GVDS_MAX_SCORE = 60,
    GVDS_RANKS = (GVDS_MAX_SCORE + 1) * GVDS_PERIODS, /* by score, then by the latest access */
};

struct gvds_queue_item {
    struct gvds_ring ring;
    _Atomic uint64_t accesses;
    uint64_t bytes;
    uint32_t filed_period;
    uint16_t rank;
    uint8_t queue;
    bool is_uncounted; /* is left out of `counted_bytes` */
};

struct gvds_queue {
    uint64_t bytes, counted_bytes;
    uint64_t used_ranks[(GVDS_RANKS + 63) / 64];
    gvds_ref rings[GVDS_RANKS]; /* the longest filed first */
};

/* All zeros is empty. Items lie after it, and are known by their offsets from it. */
struct gvds_queues {
    _Alignas(GVDS_REF_BYTES) struct gvds_queue levels[GVDS_CACHE_QUEUES];
    uint32_t period, next_ring, rings_to_review;
};

void gvds_queue_item_touch(struct gvds_queue_item *item, uint32_t period);
unsigned gvds_queue_item_score(const struct gvds_queue_item *item, uint32_t period);

/* Tells the time, and ranks some of the items whose scores have aged. */
void gvds_queues_advance(struct gvds_queues *queues, uint32_t period);
/* Adds an item that was accessed just now, and rebalances queues that share `capacity` bytes. */
void gvds_queues_add(struct gvds_queues *queues, struct gvds_queue_item *item, uint64_t capacity);
void gvds_queues_remove(struct gvds_queues *queues, struct gvds_queue_item *item);
/* The item to evict next, or NULL if there is none. */
struct gvds_queue_item *gvds_queues_victim(struct gvds_queues *queues);
