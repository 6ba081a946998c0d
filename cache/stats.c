#include "cache/heap.h"
#include "cache/store.h"

/* If the lock cannot be had, its holder is stopped, and the figures are nearly right without it. */
struct gvds_cache_stats gvds_cache_stats(struct gvds_cache *cache)
{
    const struct gvds_segment *segment = cache->segment;
    bool is_locked = gvds_store_lock(cache);
    struct gvds_cache_stats stats = {
        .misses = segment->misses,
        .stores = segment->stores,
        .invalidations = segment->invalidations,
        .evictions = segment->evictions,
        .entries = segment->contents.result_count,
        .capacity_bytes = (int64_t)gvds_heap_capacity(cache),
    };
    for (size_t i = 0; i < GVDS_CACHE_QUEUES; i++) {
        stats.queue_bytes[i] = (int64_t)segment->contents.queues.levels[i].counted_bytes;
        stats.bytes += stats.queue_bytes[i];
    }
    if (is_locked)
        gvds_store_unlock(cache);
    for (size_t i = 0; i < segment->pin_count; i++)
        stats.hits += segment->pins[i].hits;
    if (cache->peers)
        gvds_peers_stats(cache->peers, &stats);
    return stats;
}
