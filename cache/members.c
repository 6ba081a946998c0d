#include "cache/members.h"

#include "base/os/clock.h"

#define HAS_WAITERS (UINT32_C(1) << 31)

enum {
    SPINS = 200,
    SLICE_MS = 5,      /* between looks at whether the holder lives */
    PATIENCE_MS = 500, /* with one turn of one holder */
};

gvds_member gvds_member_join(struct gvds_cache *cache)
{
    gvds_process_lock();
    if (!gvds_member_has_joined(cache)) {
        unsigned number;
        cache->member = 0;
        cache->seat = gvds_shared_take_seat(&cache->shared, 1, GVDS_SEATS, &number);
        if (cache->seat) {
            struct gvds_seat *seat = &cache->segment->seats[number];
            cache->member = ((seat->member / GVDS_SEATS + 1) * GVDS_SEATS + number) & ~HAS_WAITERS;
            seat->member = cache->member;
        }
        cache->generation = gvds_process_generation() + 1;
    }
    gvds_process_unlock();
    return cache->member;
}

void gvds_member_leave(struct gvds_cache *cache)
{
    if (gvds_member_has_joined(cache) && cache->seat)
        gvds_shared_leave_seat(cache->seat);
}

bool gvds_member_is_alive(struct gvds_cache *cache, gvds_member member)
{
    return member == gvds_member_self(cache) ||
           (gvds_member_seat(cache, member)->member == member &&
            gvds_shared_seat_is_taken(&cache->shared, member % GVDS_SEATS));
}

static bool replace(struct gvds_segment *segment, uint32_t old, uint32_t new)
{
    return atomic_compare_exchange_strong(&segment->lock, &old, new);
}

/* Once a turn is known to be stuck, nobody else waits for it. */
static enum gvds_lock_outcome wait_for_lock(struct gvds_cache *cache, gvds_member self)
{
    struct gvds_segment *segment = cache->segment;
    uint32_t turn = segment->lock_turn;
    for (int64_t since_ms = gvds_clock_ms();;) {
        uint32_t word = segment->lock;
        if (!word && replace(segment, 0, self | HAS_WAITERS))
            return GVDS_LOCK_TAKEN;
        if (!word || !replace(segment, word, word | HAS_WAITERS))
            continue;
        word |= HAS_WAITERS;
        if (turn != segment->lock_turn) {
            turn = segment->lock_turn;
            since_ms = gvds_clock_ms();
        }
        int64_t waited_ms = gvds_clock_ms() - since_ms;
        bool is_stuck = waited_ms >= PATIENCE_MS || segment->stuck_turn == turn + 1;
        if ((is_stuck || waited_ms >= SLICE_MS) &&
            !gvds_member_is_alive(cache, word & ~HAS_WAITERS)) {
            if (replace(segment, word, self | HAS_WAITERS))
                return GVDS_LOCK_INHERITED;
        } else if (is_stuck) {
            segment->stuck_turn = turn + 1;
            return GVDS_LOCK_REFUSED;
        } else {
            gvds_shared_wait(&segment->lock, word, SLICE_MS);
        }
    }
}

static void count_turn(struct gvds_segment *segment)
{
    atomic_store_explicit(&segment->lock_turn, segment->lock_turn + 1, memory_order_relaxed);
}

enum gvds_lock_outcome gvds_member_lock(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    gvds_member self = gvds_member_self(cache);
    if (!self)
        return GVDS_LOCK_REFUSED;
    for (int spin = 0; spin < SPINS; spin++)
        if (!segment->lock && replace(segment, 0, self))
            return GVDS_LOCK_TAKEN;
    enum gvds_lock_outcome outcome = wait_for_lock(cache, self);
    if (outcome == GVDS_LOCK_INHERITED)
        count_turn(segment);
    return outcome;
}

void gvds_member_unlock(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    count_turn(segment);
    if (atomic_exchange(&segment->lock, 0) & HAS_WAITERS)
        gvds_shared_wake(&segment->lock, 1);
}
