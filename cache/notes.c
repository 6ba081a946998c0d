#include "cache/payload.h"
#include "cache/store.h"

uint64_t gvds_cache_epoch(const struct gvds_cache *cache)
{
    return cache->segment->epoch;
}

void gvds_cache_new_epoch(struct gvds_cache *cache)
{
    cache->segment->epoch++;
}

const char *gvds_cache_get_note(struct gvds_cache *cache, struct gvds_digest key, size_t *size,
                                int64_t *expires_ms, struct gvds_arena *arena)
{
    struct gvds_cache_pin *pin;
    struct gvds_cached *entry = gvds_store_find(cache, key, true, &pin);
    if (!entry)
        return NULL;
    struct gvds_payload payload = gvds_payload_of(entry);
    char *copy = NULL;
    *size = entry->payload_bytes;
    *expires_ms = entry->expires_ms;
    if (entry->epoch == gvds_cache_epoch(cache) && *size <= gvds_store_max_payload(cache))
        copy = gvds_arena_alloc(arena, *size + 1);
    if (copy && gvds_payload_read(cache, &payload, copy, *size))
        gvds_queue_item_touch(&entry->item, gvds_store_period(cache->segment));
    else
        copy = NULL;
    gvds_pin_release(pin);
    return copy;
}

static bool is_current(struct gvds_cache *cache, const void *epoch)
{
    return *(const uint64_t *)epoch == gvds_cache_epoch(cache);
}

void gvds_cache_put_note(struct gvds_cache *cache, struct gvds_digest key, const char *bytes,
                         size_t size, int64_t expires_ms, uint64_t epoch)
{
    struct gvds_draft draft = {
        .head = {.key = key,
                 .expires_ms = expires_ms,
                 .payload_bytes = size,
                 .epoch = epoch,
                 .is_note = true},
        .payload = bytes,
        .is_still_good = is_current,
        .context = &epoch,
    };
    gvds_store_put(cache, &draft);
}
