/* A fill gathers its rows in private, so a result that proves too large has evicted nothing. */
#include <limits.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "cache/flat.h"
#include "cache/guards.h"
#include "cache/index.h"
#include "cache/keys.h"
#include "cache/members.h"
#include "cache/rows.h"
#include "cache/store.h"

enum {
    CLAIM_MS = 5000, /* the longest that a claim holds others up */
    MAX_READ_WORDS = 512,
};

/* A guard's `claim` is these flags, and a count of the claims that it has had. */
enum {
    CLAIMED = 1,
    AWAITED = 2,
    CLAIM_STEP = 4,
};

struct gvds_fill {
    struct gvds_cache *cache;
    struct gvds_guard *guard;
    unsigned generation; /* in a forked child, the guard is still the parent's */
    uint64_t era;
    struct gvds_digest key;
    size_t width, word_count;
    struct gvds_buffer payload;
    uint64_t words[];
};

struct claim {
    struct gvds_guard *guard;
    gvds_member owner;
    uint32_t word;
    int64_t until_ms;
};

static bool find_claim(struct gvds_cache *cache, struct gvds_digest key, struct claim *claim)
{
    struct gvds_guards *fills = &cache->segment->fills;
    for (struct gvds_guard *guard = fills->items; guard < fills->items + fills->count; guard++) {
        if (!gvds_digests_equal(guard->key, key) || guard->is_spoiled)
            continue;
        *claim = (struct claim){guard, guard->owner, guard->claim, guard->until_ms};
        if (!claim->owner || !(claim->word & CLAIMED) || gvds_clock_ms() >= claim->until_ms)
            continue;
        if (gvds_member_is_alive(cache, claim->owner))
            return true;
        gvds_guard_release(guard);
    }
    return false;
}

static void await_claim(struct gvds_cache *cache, struct claim claim, const struct gvds_call *call)
{
    _Atomic uint32_t *word = &claim.guard->claim;
    uint32_t awaited = claim.word | AWAITED;
    atomic_compare_exchange_strong(word, &claim.word, awaited);
    while (*word == awaited && !gvds_call_is_over(call) && gvds_clock_ms() < claim.until_ms &&
           gvds_member_is_alive(cache, claim.owner))
        gvds_shared_wait(word, awaited, GVDS_WAIT_SLICE_MS);
}

/* Another fill may have ended between the caller's look and now. */
static bool is_stored(struct gvds_cache *cache, struct gvds_digest key)
{
    const struct gvds_cached *entry = gvds_keys_find(cache, key);
    return entry && (!entry->expires_ms || gvds_clock_ms() < entry->expires_ms);
}

static struct gvds_fill *new_fill(struct gvds_cache *cache, struct gvds_digest key,
                                  struct gvds_footprints reads, size_t width)
{
    uint64_t words[MAX_READ_WORDS];
    size_t word_count = gvds_flat_write(words, MAX_READ_WORDS, reads);
    struct gvds_fill *fill = malloc(sizeof *fill + word_count * sizeof *words);
    if (!fill)
        return NULL;
    *fill = (struct gvds_fill){cache, .generation = gvds_process_generation(), .key = key,
                               .width = width, .word_count = word_count};
    memcpy(fill->words, words, word_count * sizeof *words);
    return fill;
}

static void take_guard(struct gvds_fill *fill, struct gvds_footprints reads)
{
    struct gvds_segment *segment = fill->cache->segment;
    struct gvds_guard *guard = fill->guard = gvds_guard_take(fill->cache, &segment->fills, reads);
    if (!guard)
        return;
    fill->era = segment->settled_era;
    guard->key = fill->key;
    atomic_store_explicit(&guard->until_ms, gvds_clock_ms() + CLAIM_MS, memory_order_relaxed);
    atomic_store_explicit(&guard->claim, (guard->claim / CLAIM_STEP + 1) * CLAIM_STEP | CLAIMED,
                          memory_order_release);
}

struct gvds_fill *gvds_fill_begin(struct gvds_cache *cache, struct gvds_digest key,
                                  struct gvds_footprints reads, size_t width, bool *has_waited,
                                  struct gvds_call *call)
{
    struct gvds_fill *fill = new_fill(cache, key, reads, width);
    struct claim claim;
    bool is_claimed = false, should_look_again = false;
    if (fill && gvds_store_lock(cache)) {
        if (gvds_guards_admit(cache, reads)) {
            is_claimed = !*has_waited && find_claim(cache, key, &claim);
            should_look_again = is_claimed || (!*has_waited && is_stored(cache, key));
            if (!should_look_again)
                take_guard(fill, reads);
        }
        gvds_store_unlock(cache);
    }
    if (is_claimed)
        await_claim(cache, claim, call);
    if (should_look_again)
        *has_waited = true;
    else
        cache->segment->misses++;
    if (fill && fill->guard)
        return fill;
    free(fill);
    return NULL;
}

static bool is_ours(const struct gvds_fill *fill)
{
    return fill->generation == gvds_process_generation();
}

void gvds_fill_warm_up(struct gvds_fill *fill)
{
    if (!gvds_store_lock(fill->cache))
        return;
    gvds_index_visit(fill->cache, fill->words, fill->word_count);
    gvds_store_unlock(fill->cache);
}

void gvds_fill_unclaim(struct gvds_fill *fill)
{
    _Atomic uint32_t *word = &fill->guard->claim;
    if (is_ours(fill) && atomic_fetch_and(word, ~(uint32_t)(CLAIMED | AWAITED)) & AWAITED)
        gvds_shared_wake(word, INT_MAX);
}

static bool is_still_good(struct gvds_cache *cache, const void *context)
{
    const struct gvds_fill *fill = context;
    return is_ours(fill) && !fill->payload.failed && !fill->guard->is_spoiled &&
           fill->era == cache->segment->era;
}

bool gvds_fill_add(struct gvds_fill *fill, const struct gvds_batch *rows)
{
    if (is_still_good(fill->cache, fill) && rows->width == fill->width &&
        gvds_rows_pack(&fill->payload, rows, gvds_store_max_payload(fill->cache)))
        return true;
    gvds_buffer_free(&fill->payload);
    fill->payload.failed = true;
    gvds_fill_unclaim(fill);
    return false;
}

void gvds_fill_store(struct gvds_fill *fill, const struct gvds_stamp *stamps, size_t stamp_count,
                     int64_t expires_ms)
{
    struct gvds_draft draft = {
        .head = {.key = fill->key,
                 .width = (uint32_t)fill->width,
                 .expires_ms = expires_ms,
                 .payload_bytes = fill->payload.size,
                 .word_count = (uint16_t)fill->word_count,
                 .stamp_count = (uint8_t)stamp_count},
        .stamps = stamps,
        .words = fill->words,
        .payload = fill->payload.bytes,
        .is_still_good = is_still_good,
        .context = fill,
    };
    if (stamp_count <= GVDS_MAX_STAMPS && is_still_good(fill->cache, fill))
        gvds_store_put(fill->cache, &draft);
    gvds_fill_abandon(fill);
}

void gvds_fill_abandon(struct gvds_fill *fill)
{
    gvds_fill_unclaim(fill);
    if (is_ours(fill))
        gvds_guard_release(fill->guard);
    gvds_buffer_free(&fill->payload);
    free(fill);
}
