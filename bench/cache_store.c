/* What the cache's own operations cost, with no driver round them. Uses a segment of its own. */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cache/segment.h"

enum {
    POINTS = 100000,
    HITS = 2000000,
    ROWS = 1000000,
    WIDTH = 5,
};

static struct gvds_cache *cache;
static struct gvds_batch rows;

/* This process's processor time, which other load on the machine changes little. */
static double lap_ns(void)
{
    static clock_t last;
    clock_t before = last;
    last = clock();
    return (double)(last - before) * 1e9 / CLOCKS_PER_SEC;
}

static void report(const char *work, size_t count)
{
    printf("| %s | %.1f ns |\n", work, lap_ns() / (double)count);
    fflush(stdout);
}

static struct gvds_digest key_of(uint64_t number)
{
    const uint64_t words[] = {1, 2, 3, number}; /* a statement's digest, and a parameter */
    return gvds_cache_digest(cache, words, sizeof words);
}

static struct gvds_footprints row_of(uint64_t table, uint64_t id)
{
    static uint64_t columns[] = {1, 2};
    static struct gvds_range range;
    static struct gvds_column_ranges bounds = {1, 1, {&range, 1, 1}};
    static struct gvds_footprint footprint = {1, 0, false, {columns, 2, 2}, {&bounds, 1, 1}};
    range = (struct gvds_range){id, id, id + 1};
    footprint.table = table;
    return (struct gvds_footprints){&footprint, 1, 1};
}

static bool add_row(int64_t id)
{
    const struct gvds_value row[WIDTH] = {
        gvds_integer(GVDS_INT32, id), gvds_integer(GVDS_TIMESTAMP, id * 1000003),
        gvds_real(GVDS_FLOAT64, (double)id / 3), gvds_decimal(id % 99991, 2),
        gvds_bytes(GVDS_TEXT, "some twenty letters or more", 12 + id % 16)};
    return gvds_batch_add_borrowed(&rows, row);
}

static bool store(uint64_t id, int64_t row_count)
{
    struct gvds_fill *fill = gvds_fill_begin(cache, key_of(id), row_of(1, id), WIDTH,
                                             &(bool){false}, &(struct gvds_call){0});
    bool ok = fill;
    for (int64_t row = 0; ok && row < row_count;) {
        gvds_batch_reset(&rows, WIDTH);
        while (ok && row < row_count && !gvds_batch_is_full(&rows))
            ok = add_row(row++);
        ok = ok && gvds_fill_add(fill, &rows);
    }
    if (fill)
        gvds_fill_store(fill, &(struct gvds_stamp){{{1, 2}}, 1}, 1, 0);
    return ok;
}

static size_t fetch(uint64_t id)
{
    struct gvds_hit hit;
    size_t count = 0;
    if (!gvds_cache_find(cache, key_of(id), &hit))
        return 0;
    gvds_hit_accept(cache, &hit);
    while (gvds_hit_next(cache, &hit, &rows) && rows.count)
        count += rows.count;
    gvds_hit_release(cache, &hit, false);
    return count;
}

static bool time_hits(const char *work, uint64_t key_count)
{
    size_t count = 0;
    lap_ns();
    for (uint64_t i = 0; i < HITS; i++)
        count += fetch(i * 7919 % key_count);
    report(work, HITS);
    return count == HITS;
}

static bool time_two_processes(void)
{
    int status;
    pid_t child = fork();
    bool ok = time_hits("Point hit on 100 keys, in each of two processes at once", 100);
    if (!child)
        _exit(!ok);
    return ok && waitpid(child, &status, 0) == child && !status;
}

static void time_writes(const char *work, uint64_t table)
{
    lap_ns();
    for (uint64_t i = 0; i < POINTS / 10; i++) {
        struct gvds_intent intent = {0};
        gvds_intent_begin(cache, &intent, row_of(table, i * 7919 % POINTS));
        gvds_intent_end(cache, &intent, false);
    }
    report(work, POINTS / 10);
}

static bool run(void)
{
    bool ok = true;
    for (uint64_t id = 0; id < POINTS; id++)
        ok = ok && store(id, 1);
    report("Filling a point result", POINTS);
    ok = ok && time_hits("Point hit on 100 keys", 100) && time_two_processes() &&
         time_hits("Point hit on 100,000 keys", POINTS);
    time_writes("Intent on a table with nothing cached", 2);
    time_writes("Intent that drops one of 100,000 results", 1);
    int64_t bytes = gvds_cache_stats(cache).bytes;
    ok = ok && store(POINTS, ROWS);
    report("Making and filling a million rows, per value", ROWS * WIDTH);
    ok = ok && fetch(POINTS) == ROWS;
    report("Reading them, per value", ROWS * WIDTH);
    printf("| Their size, per row | %lld bytes |\n",
           (long long)(gvds_cache_stats(cache).bytes - bytes) / ROWS);
    return ok;
}

int main(void)
{
    char name[32];
    struct gvds_diag diag = {0};
    snprintf(name, sizeof name, "bench-%d", getpid());
    puts("| Work | Cost |\n|---|---|");
    lap_ns();
    cache = gvds_cache_open(&(struct gvds_cache_settings){name, 256, 10000, {0}}, &diag);
    if (!cache) {
        fprintf(stderr, "%s\n", diag.count ? diag.records->message : "out of memory");
        return 1;
    }
    report("Making a 256 MB segment", 1);
    bool ok = run();
    if (!ok)
        fputs("a result was not cached, so these figures are void\n", stderr);
    unlink(cache->shared.path);
    gvds_cache_close(cache);
    gvds_batch_free(&rows);
    return !ok;
}
