/*
 * A reader walks a chain that may change under it, even into freed memory. It believes what it
 * found only if the bucket's count of changes is the same after it has pinned the entry.
 */
#include "cache/keys.h"

#include "cache/payload.h"

enum {
    MOST_STEPS = 256,
    MOST_TRIES = 8,
};

static _Atomic uint64_t *bucket_of(const struct gvds_cache *cache, struct gvds_digest key)
{
    return &cache->segment->buckets[key.words[0] & cache->bucket_mask];
}

static void change(_Atomic uint64_t *bucket, gvds_ref first)
{
    *bucket = ((*bucket >> 32) + 1) << 32 | first;
}

static struct gvds_cached *walk(const struct gvds_cache *cache, gvds_ref ref,
                                struct gvds_digest key)
{
    for (int step = 0; step < MOST_STEPS; step++) {
        struct gvds_cached *entry = (struct gvds_cached *)gvds_block_at(cache, ref);
        if (!entry || gvds_digests_equal(entry->key, key))
            return entry;
        ref = entry->next_in_bucket;
    }
    return NULL;
}

struct gvds_cached *gvds_keys_find(const struct gvds_cache *cache, struct gvds_digest key)
{
    return walk(cache, (gvds_ref)*bucket_of(cache, key), key);
}

struct gvds_cached *gvds_keys_pin(struct gvds_cache *cache, struct gvds_digest key,
                                  struct gvds_cache_pin **pin)
{
    _Atomic uint64_t *bucket = bucket_of(cache, key);
    for (int try = 0; try < MOST_TRIES; try++) {
        uint64_t before = *bucket;
        struct gvds_cached *entry = walk(cache, (gvds_ref)before, key);
        *pin = entry ? gvds_pin_take(cache, gvds_ref_of(cache->segment, entry)) : NULL;
        if (*bucket == before)
            return *pin ? entry : NULL;
        if (*pin)
            gvds_pin_release(*pin);
    }
    return NULL;
}

void gvds_keys_add(struct gvds_cache *cache, struct gvds_cached *entry)
{
    _Atomic uint64_t *bucket = bucket_of(cache, entry->key);
    atomic_store_explicit(&entry->next_in_bucket, (gvds_ref)*bucket, memory_order_relaxed);
    change(bucket, gvds_ref_of(cache->segment, entry));
}

void gvds_keys_remove(struct gvds_cache *cache, struct gvds_cached *entry)
{
    _Atomic uint64_t *bucket = bucket_of(cache, entry->key);
    _Atomic gvds_ref first = (gvds_ref)*bucket, *link = &first;
    while (*link != gvds_ref_of(cache->segment, entry))
        link = &((struct gvds_cached *)gvds_at(cache->segment, *link))->next_in_bucket;
    atomic_store_explicit(link, entry->next_in_bucket, memory_order_release);
    change(bucket, first);
}

void gvds_keys_clear(struct gvds_cache *cache)
{
    for (size_t i = 0; i <= cache->bucket_mask; i++)
        if ((gvds_ref)cache->segment->buckets[i])
            change(&cache->segment->buckets[i], 0);
}
