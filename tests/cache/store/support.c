#include "tests/cache/store/support.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "cache/pins.h"

enum {
    TEXT_BYTES = 40
};

struct gvds_cache *cache;
struct gvds_cache_settings settings;
struct gvds_arena arena;

static void remove_cache(void)
{
    if (cache) {
        unlink(cache->shared.path);
        gvds_cache_close(cache);
    }
    cache = NULL;
}

void use_cache(int64_t size_mb, int64_t period_ms)
{
    static char name[64];
    remove_cache();
    snprintf(name, sizeof name, "test-%d-%lld", getpid(), (long long)gvds_clock_us());
    settings = (struct gvds_cache_settings){name, size_mb, period_ms, {0}};
    cache = gvds_cache_open(&settings, &(struct gvds_diag){0});
    assert_non_null(cache);
}

int set_up(void **state)
{
    (void)state;
    use_cache(4, INT32_MAX);
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    remove_cache();
    gvds_arena_free(&arena);
    return 0;
}

struct gvds_digest key_of(uint64_t number)
{
    return gvds_cache_digest(cache, &number, sizeof number);
}

struct gvds_footprint on(unsigned columns)
{
    struct gvds_footprint footprint = {.server = SERVER, .table = TABLE};
    for (unsigned i = 0; i < 32; i++)
        if (columns >> i & 1)
            assert_true(GVDS_APPEND(&arena, footprint.columns, i));
    return footprint;
}

struct gvds_footprint whole(uint64_t server, uint64_t table)
{
    return (struct gvds_footprint){server, table, .has_all_columns = true};
}

struct gvds_footprint within(struct gvds_footprint footprint, uint64_t column,
                             struct gvds_range range)
{
    struct gvds_column_ranges bounds = {
        column, 1, {gvds_arena_copy(&arena, &range, sizeof range), 1, 1}};
    assert_true(GVDS_APPEND(&arena, footprint.region, bounds));
    return footprint;
}

struct gvds_footprint where(struct gvds_footprint footprint, uint64_t column, uint64_t value)
{
    return within(footprint, column, (struct gvds_range){value, value, value + 1});
}

struct gvds_footprints just(struct gvds_footprint footprint)
{
    return (struct gvds_footprints){gvds_arena_copy(&arena, &footprint, sizeof footprint), 1, 1};
}

struct gvds_fill *begin(uint64_t key, struct gvds_footprint read)
{
    return gvds_fill_begin(cache, key_of(key), (struct gvds_footprints){&read, 1, 1}, 1,
                           &(bool){true}, &(struct gvds_call){0});
}

/* The first row is the version, and the second how many texts follow. */
void finish(struct gvds_fill *fill, int64_t version, size_t bytes)
{
    struct gvds_batch rows = {.width = 1};
    char text[TEXT_BYTES];
    if (!fill)
        return;
    memset(text, 'a' + (int)(version % 26), sizeof text);
    *gvds_batch_add(&rows) = gvds_integer(GVDS_INT64, version);
    *gvds_batch_add(&rows) = gvds_integer(GVDS_INT64, (int64_t)(bytes / sizeof text));
    for (size_t i = 0; i < bytes / sizeof text; i++)
        *gvds_batch_add(&rows) = gvds_bytes(GVDS_TEXT, text, sizeof text);
    gvds_fill_add(fill, &rows);
    gvds_fill_store(fill, &(struct gvds_stamp){.known_ms = 1}, 1, 0);
    gvds_batch_free(&rows);
}

void put(uint64_t key, struct gvds_footprint read, size_t bytes)
{
    finish(begin(key, read), (int64_t)key, bytes);
}

int64_t version_of(struct gvds_hit *hit)
{
    struct gvds_batch rows = {0};
    char text[TEXT_BYTES];
    bool ok = gvds_hit_next(cache, hit, &rows) && rows.count >= 2;
    int64_t version = ok ? rows.values[0].integer : 0, left = ok ? rows.values[1].integer : 0;
    memset(text, 'a' + (int)(version % 26), sizeof text);
    for (size_t i = 2; ok && rows.count; i = 0) {
        for (; ok && i < rows.count; i++, left--)
            ok = rows.values[i].size == sizeof text &&
                 memcmp(rows.values[i].bytes, text, sizeof text) == 0;
        ok = ok && gvds_hit_next(cache, hit, &rows);
    }
    gvds_batch_free(&rows);
    return ok && !left ? version : -1;
}

static bool look(uint64_t key, bool is_access)
{
    struct gvds_hit found;
    if (!gvds_cache_find(cache, key_of(key), &found))
        return false;
    if (is_access)
        gvds_hit_accept(cache, &found);
    gvds_hit_release(cache, &found, false);
    return true;
}

bool has(uint64_t key)
{
    return look(key, false);
}

bool hit(uint64_t key)
{
    return look(key, true);
}

void write_to(struct gvds_footprint write)
{
    struct gvds_intent intent = {0};
    gvds_intent_begin(cache, &intent, (struct gvds_footprints){&write, 1, 1});
    gvds_intent_end(cache, &intent, false);
}

pid_t start_child(void (*work)(void))
{
    int ends[2];
    char done = 0;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        work();
        if (write(ends[1], &done, 1) == 1)
            pause();
        _exit(1);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &done, 1), 1);
    close(ends[0]);
    return child;
}

void kill_child(pid_t child)
{
    int status;
    assert_true(child > 0);
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

bool child_succeeds(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

void outlast_doubts(void)
{
    struct gvds_segment *segment = cache->segment;
    segment->blind_until_ms = 0;
    for (size_t i = 0; i < segment->intents.count; i++)
        if (segment->intents.items[i].until_ms)
            segment->intents.items[i].until_ms = 1;
}

void assert_nothing_leaked(void)
{
    const struct gvds_contents *contents = &cache->segment->contents;
    gvds_pins_free_dead(cache);
    gvds_cache_clear(cache, 0, 0);
    assert_int_equal(contents->used_bytes, 0);
    for (size_t order = 0; order < GVDS_MAX_ORDER; order++)
        assert_int_equal(contents->free_blocks[order], 0);
}
