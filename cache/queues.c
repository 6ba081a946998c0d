#include "cache/queues.h"

/* `accesses` holds the period of the latest access, TOUCHED, and the 16 bits up to that period. */
enum {
    NEWEST_BIT = 1 << (GVDS_PERIODS - 1),
    ALL_BITS = (1 << GVDS_PERIODS) - 1,
    TOUCHED = 1 << GVDS_PERIODS, /* since the item was filed */
    PERIOD_SHIFT = 32,
};

/* Bounds on the work of one call, since the lock is held. */
enum {
    REVIEWS_PER_ADVANCE = 64,
    REVIEWS_PER_CHOICE = 1024,
    ALL_RINGS = GVDS_CACHE_QUEUES * GVDS_RANKS,
};

/* Each queue is 1.5 times the size of the next. */
static const unsigned shares[GVDS_CACHE_QUEUES] = {9, 6, 4}, all_shares = 19;

/* Negative when another thread has seen a later clock. */
static int32_t periods_since(uint64_t accesses, uint32_t period)
{
    return (int32_t)(period - (uint32_t)(accesses >> PERIOD_SHIFT));
}

static unsigned bits_at(uint64_t accesses, uint32_t period)
{
    int32_t age = periods_since(accesses, period);
    return age >= GVDS_PERIODS ? 0 : (unsigned)(accesses & ALL_BITS) >> (age > 0 ? age : 0);
}

/* Writes only what is new, so a much-read item's line stays in every processor's cache. */
void gvds_queue_item_touch(struct gvds_queue_item *item, uint32_t period)
{
    uint64_t old = atomic_load_explicit(&item->accesses, memory_order_relaxed);
    uint64_t touched = old | TOUCHED;
    if (periods_since(old, period) > 0)
        touched = (uint64_t)period << PERIOD_SHIFT | TOUCHED | NEWEST_BIT | bits_at(old, period);
    if (touched != old)
        atomic_store_explicit(&item->accesses, touched, memory_order_relaxed);
}

static unsigned score_of(unsigned bits)
{
    static const uint8_t ones[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return ones[bits & 15] + 2U * ones[bits >> 4 & 15] + 4U * ones[bits >> 8 & 15] +
           8U * ones[bits >> 12];
}

unsigned gvds_queue_item_score(const struct gvds_queue_item *item, uint32_t period)
{
    return score_of(bits_at(item->accesses, period));
}

static unsigned rank_of(unsigned bits)
{
    return bits ? score_of(bits) * GVDS_PERIODS + (31U - (unsigned)__builtin_clz(bits)) : 0;
}

/* GVDS_RANKS if the queue is empty. */
static unsigned least_rank(const struct gvds_queue *queue)
{
    for (unsigned i = 0; i < GVDS_COUNT(queue->used_ranks); i++)
        if (queue->used_ranks[i])
            return i * 64 + (unsigned)__builtin_ctzll(queue->used_ranks[i]);
    return GVDS_RANKS;
}

static void file(struct gvds_queues *queues, struct gvds_queue_item *item, unsigned level)
{
    struct gvds_queue *queue = &queues->levels[level];
    item->queue = (uint8_t)level;
    item->filed_period = queues->period;
    gvds_ring_append(queues, &queue->rings[item->rank], &item->ring);
    queue->used_ranks[item->rank / 64] |= UINT64_C(1) << item->rank % 64;
    queue->bytes += item->bytes;
    queue->counted_bytes += item->is_uncounted ? 0 : item->bytes;
}

void gvds_queues_remove(struct gvds_queues *queues, struct gvds_queue_item *item)
{
    struct gvds_queue *queue = &queues->levels[item->queue];
    gvds_ring_remove(queues, &queue->rings[item->rank], &item->ring);
    if (!queue->rings[item->rank])
        queue->used_ranks[item->rank / 64] &= ~(UINT64_C(1) << item->rank % 64);
    queue->bytes -= item->bytes;
    queue->counted_bytes -= item->is_uncounted ? 0 : item->bytes;
}

/* Files the item under its present rank, above every queue whose minimum it now beats. */
static void review(struct gvds_queues *queues, struct gvds_queue_item *item)
{
    uint64_t accesses = atomic_fetch_and(&item->accesses, ~(uint64_t)TOUCHED);
    unsigned level = item->queue;
    gvds_queues_remove(queues, item);
    item->rank = (uint16_t)rank_of(bits_at(accesses, queues->period));
    while (level && item->rank + (accesses & TOUCHED ? 1U : 0U) >
                        least_rank(&queues->levels[level - 1]) % GVDS_RANKS)
        level--;
    file(queues, item, level);
}

void gvds_queues_advance(struct gvds_queues *queues, uint32_t period)
{
    if (period != queues->period)
        queues->rings_to_review = ALL_RINGS;
    queues->period = period;
    for (unsigned reviews = 0; queues->rings_to_review && reviews < REVIEWS_PER_ADVANCE;) {
        unsigned ring = queues->next_ring;
        gvds_ref first = queues->levels[ring / GVDS_RANKS].rings[ring % GVDS_RANKS];
        struct gvds_queue_item *item = gvds_at(queues, first);
        if (first && item->filed_period != period) {
            review(queues, item);
            reviews++;
        } else {
            queues->next_ring = (ring + 1) % ALL_RINGS;
            queues->rings_to_review--;
        }
    }
}

/* NULL if the queue is empty, which the reviews may bring about. */
static struct gvds_queue_item *least_item(struct gvds_queues *queues, unsigned level)
{
    const struct gvds_queue *queue = &queues->levels[level];
    for (unsigned reviews = 0;; reviews++) {
        unsigned rank = least_rank(queue);
        if (rank == GVDS_RANKS)
            return NULL;
        struct gvds_queue_item *item = gvds_at(queues, queue->rings[rank]);
        if (!(item->accesses & TOUCHED) || reviews == REVIEWS_PER_CHOICE)
            return item;
        review(queues, item);
    }
}

static void rebalance(struct gvds_queues *queues, uint64_t capacity)
{
    for (unsigned level = 0; level + 1 < GVDS_CACHE_QUEUES; level++)
        while (queues->levels[level].bytes > capacity * shares[level] / all_shares) {
            struct gvds_queue_item *item = least_item(queues, level);
            if (!item)
                break;
            gvds_queues_remove(queues, item);
            item->rank = (uint16_t)rank_of(bits_at(item->accesses, queues->period));
            file(queues, item, level + 1);
        }
}

void gvds_queues_add(struct gvds_queues *queues, struct gvds_queue_item *item, uint64_t capacity)
{
    item->accesses = (uint64_t)queues->period << PERIOD_SHIFT | NEWEST_BIT;
    item->rank = (uint16_t)rank_of(NEWEST_BIT);
    file(queues, item, 0);
    rebalance(queues, capacity);
}

struct gvds_queue_item *gvds_queues_victim(struct gvds_queues *queues)
{
    struct gvds_queue_item *item = NULL;
    for (unsigned level = GVDS_CACHE_QUEUES; !item && level--;)
        item = least_item(queues, level);
    return item;
}
