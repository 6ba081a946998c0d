/* A pinned entry is not freed. Pinning takes no lock, and writes only to the pin's own line. */
#pragma once

#include "cache/segment.h"

/* NULL if all are in use. The entry may be gone already: the caller checks afterwards. */
struct gvds_cache_pin *gvds_pin_take(struct gvds_cache *cache, gvds_ref entry);

static inline void gvds_pin_release(struct gvds_cache_pin *pin)
{
    atomic_store_explicit(&pin->word, pin->word >> 32 << 32, memory_order_release);
}

/* Frees the pins of processes that have ended. */
void gvds_pins_free_dead(struct gvds_cache *cache);

/* Under the lock: notes what is pinned now, and returns the `count` for gvds_pins_hold. */
size_t gvds_pins_survey(struct gvds_segment *segment);
bool gvds_pins_hold(const struct gvds_segment *segment, size_t count, const void *entry);
