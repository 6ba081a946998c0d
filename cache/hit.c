#include "base/os/thread.h"
#include "cache/payload.h"
#include "cache/rows.h"
#include "cache/store.h"

struct __attribute__((may_alias)) reading {
    struct gvds_cached *entry;
    struct gvds_cache_pin *pin;
    struct gvds_payload payload;
    unsigned generation; /* in a forked child, the pin is still the parent's */
};
_Static_assert(sizeof(struct reading) <= sizeof((struct gvds_hit *)0)->private_state, "fits");

/* NULL unless this process holds the hit. */
static struct reading *reading_of(struct gvds_hit *hit)
{
    struct reading *reading = (struct reading *)hit->private_state;
    return reading->entry && reading->generation == gvds_process_generation() ? reading : NULL;
}

static struct gvds_renewal *renewal_of(const struct gvds_cache *cache, struct gvds_digest token)
{
    return &cache->segment->renewals[token.words[0] % GVDS_RENEWALS];
}

static uint64_t proof_of(struct gvds_digest token, int64_t asked_ms)
{
    return gvds_scramble(token.words[0] + (uint64_t)asked_ms) ^ token.words[1];
}

/* 0 if it never was, or if another token has taken its place. */
static int64_t renewed_ms(const struct gvds_cache *cache, struct gvds_digest token)
{
    const struct gvds_renewal *renewal = renewal_of(cache, token);
    int64_t asked_ms = renewal->asked_ms;
    return renewal->proof == proof_of(token, asked_ms) ? asked_ms : 0;
}

static bool is_token(struct gvds_digest token)
{
    return token.words[0] || token.words[1];
}

void gvds_cache_renew(struct gvds_cache *cache, struct gvds_digest token, int64_t asked_ms)
{
    struct gvds_renewal *renewal = renewal_of(cache, token);
    if (!is_token(token) || asked_ms <= renewed_ms(cache, token))
        return;
    renewal->asked_ms = asked_ms;
    renewal->proof = proof_of(token, asked_ms);
}

bool gvds_cache_find(struct gvds_cache *cache, struct gvds_digest key, struct gvds_hit *hit)
{
    /* Before the look-up: trust that returns after it would cover an entry dropped in between. */
    int64_t trusted_ms = cache->peers ? gvds_peers_trusted_since_ms(cache->peers) : 0;
    struct gvds_cache_pin *pin;
    struct gvds_cached *entry = gvds_store_find(cache, key, false, &pin);
    if (!entry)
        return false;
    *(struct reading *)hit->private_state =
        (struct reading){entry, pin, gvds_payload_of(entry), gvds_process_generation()};
    hit->stamp_count = entry->stamp_count;
    for (size_t i = 0; i < hit->stamp_count; i++) {
        struct gvds_stamp stamp = gvds_cached_stamps(entry)[i];
        int64_t later_ms = is_token(stamp.token) ? renewed_ms(cache, stamp.token) : 0;
        if (later_ms > stamp.known_ms)
            stamp.known_ms = later_ms;
        if (stamp.known_ms < trusted_ms)
            stamp.known_ms = 0;
        hit->stamps[i] = stamp;
    }
    return true;
}

void gvds_hit_accept(struct gvds_cache *cache, struct gvds_hit *hit)
{
    struct reading *reading = reading_of(hit);
    if (!reading)
        return;
    atomic_store_explicit(&reading->pin->hits, reading->pin->hits + 1, memory_order_relaxed);
    gvds_queue_item_touch(&reading->entry->item, gvds_store_period(cache->segment));
}

bool gvds_hit_next(struct gvds_cache *cache, struct gvds_hit *hit, struct gvds_batch *rows)
{
    struct reading *reading = reading_of(hit);
    if (!reading)
        return false;
    gvds_batch_reset(rows, reading->entry->width);
    if (!reading->payload.left)
        return true;
    struct gvds_payload ahead = reading->payload;
    gvds_group_size size;
    if (!gvds_payload_read(cache, &ahead, &size, sizeof size))
        return false;
    const char *group = gvds_payload_view(cache, &reading->payload, size, &rows->arena);
    return group && gvds_rows_unpack(group, size, rows);
}

void gvds_hit_release(struct gvds_cache *cache, struct gvds_hit *hit, bool is_outdated)
{
    struct reading *reading = reading_of(hit);
    if (!reading)
        return;
    if (is_outdated && gvds_store_lock(cache)) {
        if (reading->entry->is_listed) {
            gvds_store_drop(cache, reading->entry);
            cache->segment->invalidations++;
        }
        gvds_store_unlock(cache);
    }
    gvds_pin_release(reading->pin);
    reading->entry = NULL;
}
