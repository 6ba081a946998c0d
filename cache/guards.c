#include "cache/guards.h"

#include "base/os/clock.h"
#include "cache/flat.h"
#include "cache/members.h"
#include "cache/store.h"

/* The doubt over a dead writer is counted from when its death is noticed. */
static bool intent_holds(struct gvds_cache *cache, struct gvds_guard *intent)
{
    gvds_member owner = intent->owner;
    if (owner && !intent->until_ms && !gvds_member_is_alive(cache, owner))
        intent->until_ms = gvds_clock_ms() + GVDS_DOUBT_MS;
    int64_t until_ms = intent->until_ms;
    if (until_ms && gvds_clock_ms() >= until_ms)
        gvds_guard_release(intent);
    return intent->owner;
}

static void free_abandoned(struct gvds_cache *cache, struct gvds_guards *guards)
{
    for (struct gvds_guard *guard = guards->items; guard < guards->items + guards->count; guard++) {
        gvds_member owner = guard->owner;
        if (guards == &cache->segment->intents)
            intent_holds(cache, guard);
        else if (owner && !gvds_member_is_alive(cache, owner))
            gvds_guard_release(guard);
    }
}

static size_t first_free(const struct gvds_guards *guards)
{
    size_t i = 0;
    while (i < guards->count && guards->items[i].owner)
        i++;
    return i;
}

struct gvds_guard *gvds_guard_take(struct gvds_cache *cache, struct gvds_guards *guards,
                                   struct gvds_footprints footprints)
{
    while (guards->count && !guards->items[guards->count - 1].owner)
        guards->count--;
    size_t i = first_free(guards);
    if (i == GVDS_GUARDS) {
        free_abandoned(cache, guards);
        i = first_free(guards);
    }
    if (i == GVDS_GUARDS)
        return NULL;
    struct gvds_guard *guard = &guards->items[i];
    guards->count += i == guards->count;
    guard->word_count = (uint32_t)gvds_flat_write(guard->words, GVDS_GUARD_WORDS, footprints);
    atomic_store_explicit(&guard->is_spoiled, false, memory_order_relaxed);
    atomic_store_explicit(&guard->until_ms, 0, memory_order_relaxed);
    atomic_store_explicit(&guard->owner, gvds_member_self(cache), memory_order_release);
    return guard;
}

static void extend_blindness(struct gvds_segment *segment)
{
    segment->blind_until_ms = gvds_clock_ms() + GVDS_DOUBT_MS;
}

/* A count holds its member too, so that a seat's next holder is not taken for the writer. */
static bool is_writing_blind(struct gvds_cache *cache, struct gvds_seat *seat)
{
    uint64_t writes = seat->blind_writes;
    gvds_member writer = (gvds_member)(writes >> 32);
    if ((uint32_t)writes && writer && !gvds_member_is_alive(cache, writer)) {
        extend_blindness(cache->segment);
        atomic_compare_exchange_strong(&seat->blind_writes, &writes, 0);
    }
    return (uint32_t)writes;
}

static bool settle(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    uint64_t era = segment->era;
    if (era == segment->settled_era)
        return true;
    if (gvds_clock_ms() < segment->blind_until_ms)
        return false;
    for (size_t i = 0; i < GVDS_SEATS; i++)
        if (is_writing_blind(cache, &segment->seats[i]))
            return false;
    if (gvds_clock_ms() < segment->blind_until_ms)
        return false;
    gvds_store_wipe(cache);
    segment->settled_era = era;
    return true;
}

bool gvds_guards_admit(struct gvds_cache *cache, struct gvds_footprints reads)
{
    struct gvds_guards *intents = &cache->segment->intents;
    for (size_t i = 0; i < intents->count; i++) {
        struct gvds_guard *intent = &intents->items[i];
        if (intent->owner && gvds_flat_meets(intent->words, intent->word_count, reads) &&
            intent_holds(cache, intent))
            return false;
    }
    return settle(cache);
}

void gvds_guards_spoil(struct gvds_segment *segment, struct gvds_footprints writes)
{
    for (size_t i = 0; i < segment->fills.count; i++) {
        struct gvds_guard *fill = &segment->fills.items[i];
        if (fill->owner && !fill->is_spoiled &&
            gvds_flat_meets(fill->words, fill->word_count, writes))
            fill->is_spoiled = true;
    }
}

void gvds_blind_write_begin(struct gvds_cache *cache)
{
    uint64_t self = gvds_member_self(cache);
    _Atomic uint64_t *writes = &gvds_member_seat(cache, (gvds_member)self)->blind_writes;
    uint64_t old = *writes;
    do {
        if (old >> 32 != self && (uint32_t)old)
            extend_blindness(cache->segment);
    } while (
        !atomic_compare_exchange_weak(writes, &old, (old >> 32 == self ? old : self << 32) + 1));
    cache->segment->era++;
}

void gvds_blind_write_end(struct gvds_cache *cache, bool in_doubt)
{
    if (in_doubt)
        extend_blindness(cache->segment);
    gvds_member_seat(cache, gvds_member_self(cache))->blind_writes--;
}
