/*
 * The hit rate of the cache's queues against plain LRU, on one trace: Zipf-distributed reads of
 * results of one size, interrupted by scans of results that are never read again.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cache/queues.h"

enum {
    KEYS = 100000,
    READS = 2000000, /* the first quarter warms the caches, and is not counted */
    READS_BETWEEN_SCANS = 50000,
    SCAN_KEYS = 20000,
    ALL_KEYS = KEYS + READS / READS_BETWEEN_SCANS * SCAN_KEYS,
};

struct workload {
    double skew;
    size_t capacity, accesses_per_period;
    bool has_scans;
    bool moves; /* other keys become the popular ones after every quarter */
};

struct caches {
    struct gvds_queues queues;
    size_t queued_count, recent_count;
    gvds_ref least_recent;
    struct result {
        struct gvds_queue_item item; /* has no bytes while it is not cached */
        struct gvds_ring recent;     /* likewise no `next` */
    } results[ALL_KEYS];
};

static bool read_queues(struct caches *caches, struct result *result, size_t capacity,
                        uint32_t period)
{
    if (result->item.bytes) {
        gvds_queue_item_touch(&result->item, period);
        return true;
    }
    gvds_queues_advance(&caches->queues, period);
    if (caches->queued_count == capacity) {
        struct gvds_queue_item *victim = gvds_queues_victim(&caches->queues);
        gvds_queues_remove(&caches->queues, victim);
        victim->bytes = 0;
    } else {
        caches->queued_count++;
    }
    result->item.bytes = 1;
    gvds_queues_add(&caches->queues, &result->item, capacity);
    return false;
}

static bool read_lru(struct caches *caches, struct result *result, size_t capacity)
{
    bool is_hit = result->recent.next;
    if (is_hit || caches->recent_count == capacity) {
        struct gvds_ring *leaver = is_hit ? &result->recent : gvds_at(caches, caches->least_recent);
        gvds_ring_remove(caches, &caches->least_recent, leaver);
        leaver->next = 0;
    } else {
        caches->recent_count++;
    }
    gvds_ring_append(caches, &caches->least_recent, &result->recent);
    return is_hit;
}

/* `weights` is cumulative. */
static size_t draw_rank(const double *weights, uint64_t draw)
{
    double target = ldexp((double)gvds_scramble(draw), -64) * weights[KEYS - 1];
    size_t low = 0;
    for (size_t high = KEYS - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (weights[middle] < target)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void run(const struct workload *load, struct caches *caches)
{
    static double weights[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        weights[i] = (i ? weights[i - 1] : 0) + pow((double)i + 1, -load->skew);
    size_t accesses = 0, scanned = KEYS, queue_hits = 0, lru_hits = 0;
    for (size_t read = 0; read < READS; read++) {
        size_t quarter = read / (READS / 4);
        for (size_t i = 0; load->has_scans && read % READS_BETWEEN_SCANS == 0 && i < SCAN_KEYS;
             i++) {
            struct result *result = &caches->results[scanned++];
            read_queues(caches, result, load->capacity, accesses++ / load->accesses_per_period);
            read_lru(caches, result, load->capacity);
        }
        size_t key = (draw_rank(weights, read + 1) + (load->moves ? quarter * KEYS / 4 : 0)) % KEYS;
        struct result *result = &caches->results[key];
        uint32_t period = accesses++ / load->accesses_per_period;
        queue_hits += read_queues(caches, result, load->capacity, period) && quarter;
        lru_hits += read_lru(caches, result, load->capacity) && quarter;
    }
    printf("| %.2f | %zu | %zu | %s | %s | %.1f%% | %.1f%% |\n", load->skew, load->capacity,
           load->accesses_per_period, load->has_scans ? "yes" : "no", load->moves ? "yes" : "no",
           100.0 * (double)queue_hits / (READS * 0.75), 100.0 * (double)lru_hits / (READS * 0.75));
}

int main(void)
{
    static const struct workload loads[] = {
        {0.99, 10000, 10000, true, false},  {0.99, 2000, 10000, true, false},
        {0.70, 10000, 10000, true, false},  {0.99, 10000, 10000, false, false},
        {0.99, 10000, 10000, true, true},   {0.99, 10000, 1000, true, false},
        {0.99, 10000, 100000, true, false}, {0.99, 10000, 100000, true, true},
    };
    puts("| Skew | Capacity | Accesses a period | Scans | Popular keys move | Queues | LRU |\n"
         "|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < GVDS_COUNT(loads); i++) {
        struct caches *caches = calloc(1, sizeof *caches);
        if (!caches)
            return 1;
        run(&loads[i], caches);
        free(caches);
    }
    return 0;
}
