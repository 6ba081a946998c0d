/*
 * Threads that each read and update single rows, with no pause. Reads follow Zipf's law; updates
 * are spread evenly. Prints the count and the total seconds of the reads, then of the updates.
 *
 * An update stores the row's version, negated, so that a stale read is caught. One thread makes all
 * the updates of a row, which keeps its versions in order.
 */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "bench/odbc_client.h"

enum {
    THREADS = 32,
    MAX_KEYS = 1 << 20,
};

static const double zipf_exponent = 0.99; /* as in YCSB */

struct tally {
    int64_t count;
    double seconds;
};

struct worker {
    pthread_t thread;
    int64_t number;
    unsigned short random[3];
    struct client *reader, *writer;
    struct tally reads, updates;
};

static int64_t key_count;
static double update_share, start_s, end_s;
static double weights[MAX_KEYS];           /* of the keys up to each one */
static _Atomic int32_t versions[MAX_KEYS]; /* that have been committed */

static int64_t skewed_key(struct worker *worker)
{
    double weight = erand48(worker->random) * weights[key_count - 1];
    int64_t low = 0, high = key_count - 1;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (weights[middle] < weight)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void read_row(struct worker *worker)
{
    int64_t key = skewed_key(worker);
    int32_t committed = versions[key];
    int32_t quantity = read_quantity(worker->reader, key);
    if (committed && -quantity < committed)
        die("a read missed an update that had returned");
}

static void update_row(struct worker *worker)
{
    int64_t own_keys = (key_count - worker->number + THREADS - 1) / THREADS;
    int64_t key = worker->number + THREADS * (nrand48(worker->random) % own_keys);
    if (write_quantity(worker->writer, key, -(versions[key] + 1)) != 1)
        die("an update did not change one row");
    versions[key]++;
}

static void *work(void *state)
{
    struct worker *worker = state;
    for (double began_s; (began_s = now_s()) < end_s;) {
        bool updates = erand48(worker->random) < update_share;
        (updates ? update_row : read_row)(worker);
        struct tally *tally = updates ? &worker->updates : &worker->reads;
        if (began_s >= start_s)
            *tally = (struct tally){tally->count + 1, tally->seconds + now_s() - began_s};
    }
    return NULL;
}

static void add_tally(struct tally *total, struct tally part)
{
    total->count += part.count;
    total->seconds += part.seconds;
}

void run_mixed(int argc, char **argv)
{
    static struct worker workers[THREADS];
    if (argc != 7 || (key_count = strtoll(argv[0], NULL, 10)) < THREADS || key_count > MAX_KEYS)
        die("Usage: odbc_client mixed KEYS WARM_UP_S SECONDS UPDATE_PERCENT CONNECTION_STRING "
            "SELECT UPDATE");
    update_share = strtod(argv[3], NULL) / 100;
    for (int64_t key = 0; key < key_count; key++)
        weights[key] = (key ? weights[key - 1] : 0) + pow((double)key + 1, -zipf_exponent);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.number = i, .random = {0x330e, i, i * 2027}};
        workers[i].reader = open_client(argv[4], "select", argv[5], "");
        workers[i].writer = open_beside(workers[i].reader, "update", argv[6]);
    }
    start_s = now_s() + strtod(argv[1], NULL);
    end_s = start_s + strtod(argv[2], NULL);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            die("cannot start a thread");

    struct tally reads = {0}, updates = {0};
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++) {
        add_tally(&reads, workers[i].reads);
        add_tally(&updates, workers[i].updates);
        close_client(workers[i].writer);
        close_client(workers[i].reader);
    }
    printf("%" PRId64 " %.9f %" PRId64 " %.9f\n", reads.count, reads.seconds, updates.count,
           updates.seconds);
}
