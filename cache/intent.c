#include "base/os/clock.h"
#include "base/os/thread.h"
#include "cache/guards.h"
#include "cache/store.h"

struct __attribute__((may_alias)) intent {
    struct gvds_footprint *writes;
    size_t write_count;
    uint64_t announcement;
    unsigned generation; /* of the process that began it, plus 1 */
    gvds_ref guard;      /* 0 for a blind write */
};
_Static_assert(sizeof(struct intent) <= sizeof(struct gvds_intent), "fits its private state");

static size_t apply(struct gvds_cache *cache, struct gvds_footprints writes)
{
    size_t count = 0;
    gvds_guards_spoil(cache->segment, writes);
    GVDS_EACH(write, writes)
        count += gvds_store_invalidate(cache, write);
    return count;
}

void gvds_intent_begin(struct gvds_cache *cache, struct gvds_intent *intent,
                       struct gvds_footprints writes)
{
    struct intent *state = (struct intent *)intent;
    *state = (struct intent){writes.items, writes.count,
                             cache->peers ? gvds_peers_announce(cache->peers) : 0,
                             gvds_process_generation() + 1, 0};
    if (gvds_store_lock(cache)) {
        struct gvds_guard *guard = gvds_guard_take(cache, &cache->segment->intents, writes);
        state->guard = guard ? gvds_ref_of(cache->segment, guard) : 0;
        apply(cache, writes);
        gvds_store_unlock(cache);
    }
    if (!state->guard)
        gvds_blind_write_begin(cache);
}

void gvds_intent_end(struct gvds_cache *cache, struct gvds_intent *intent, bool in_doubt)
{
    struct intent state = *(struct intent *)intent;
    struct gvds_guard *guard = gvds_at(cache->segment, state.guard);
    *intent = (struct gvds_intent){0};
    if (state.generation != gvds_process_generation() + 1)
        return;
    if (!state.guard)
        gvds_blind_write_end(cache, in_doubt);
    else if (in_doubt)
        guard->until_ms = gvds_clock_ms() + GVDS_DOUBT_MS;
    else
        gvds_guard_release(guard);
    if (cache->peers && in_doubt)
        gvds_peers_doubt(cache->peers);
    if (cache->peers)
        gvds_peers_publish(cache->peers, state.announcement,
                           (struct gvds_footprints){state.writes, state.write_count, 0});
}

/* For writes that are over. Without the lock, a new era hides everything. */
static size_t apply_at_once(struct gvds_cache *cache, struct gvds_footprints writes)
{
    if (!gvds_store_lock(cache)) {
        cache->segment->era++;
        return 0;
    }
    size_t count = apply(cache, writes);
    gvds_store_unlock(cache);
    return count;
}

void gvds_cache_invalidate(struct gvds_cache *cache, struct gvds_footprints writes)
{
    GVDS_EACH(write, writes)
        if (!write->table)
            gvds_cache_new_epoch(cache);
    apply_at_once(cache, writes);
}

size_t gvds_cache_clear(struct gvds_cache *cache, uint64_t server, uint64_t table)
{
    struct gvds_segment *segment = cache->segment;
    struct gvds_footprint write = {server, table, .has_all_columns = true};
    if (server || table)
        return apply_at_once(cache, (struct gvds_footprints){&write, 1, 0});
    gvds_cache_new_epoch(cache);
    if (!gvds_store_lock(cache)) {
        segment->era++;
        return 0;
    }
    int64_t count = segment->contents.result_count;
    segment->invalidations += count;
    gvds_store_wipe(cache);
    gvds_store_unlock(cache);
    return (size_t)count;
}
