/* The life of an entry: made retired and pinned, then listed, retired again, and at last freed. */
#pragma once

#include "cache/pins.h"

/* False if the lock cannot be had soon. Wipes the cache if its last holder died. */
bool gvds_store_lock(struct gvds_cache *cache);
void gvds_store_unlock(struct gvds_cache *cache);

/* Without the lock. Pins the entry with this key, unless it has expired or there is none. */
struct gvds_cached *gvds_store_find(struct gvds_cache *cache, struct gvds_digest key, bool is_note,
                                    struct gvds_cache_pin **pin);
uint32_t gvds_store_period(const struct gvds_segment *segment);

/* What an entry is made from. */
struct gvds_draft {
    struct gvds_cached head; /* from `key` to `is_note`, but for `twig_count` */
    const struct gvds_stamp *stamps;
    const uint64_t *words;
    const char *payload;
    bool (*is_still_good)(struct gvds_cache *cache, const void *context); /* asked under the lock */
    const void *context;
};
/* Takes the lock itself, and lets it go while it copies a large payload. */
void gvds_store_put(struct gvds_cache *cache, struct gvds_draft *draft);
size_t gvds_store_max_payload(const struct gvds_cache *cache);

/* These need the lock. */

void gvds_store_drop(struct gvds_cache *cache, struct gvds_cached *entry);
/* Drops the results that the write meets, and returns how many. */
size_t gvds_store_invalidate(struct gvds_cache *cache, const struct gvds_footprint *write);
/* Drops everything and spoils every fill, trusting nothing that a dying process may have left. */
void gvds_store_wipe(struct gvds_cache *cache);
