/* The segment among processes that fork, stop, die and run short of memory. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "cache/members.h"
#include "cache/store.h"
#include "tests/cache/store/support.h"

/* Closes the test's cache, so that the next open maps it anew, and returns its path. */
static const char *close_cache(void)
{
    const char *path = gvds_arena_string(&arena, cache->shared.path);
    gvds_cache_close(cache);
    cache = NULL;
    return path;
}

static void assert_refused(const struct gvds_cache_settings *asked, const char *reason)
{
    struct gvds_diag diag = {0};
    assert_null(gvds_cache_open(asked, &diag));
    assert_true(diag.errors == 1 && strstr(diag.records->message, reason));
    gvds_diag_clear(&diag);
}

static void a_segment_outlasts_its_users_and_keeps_its_size(void **state)
{
    struct stat status;
    put(1, on(0), 0);
    assert_ptr_equal(gvds_cache_open(&settings, NULL), cache);
    gvds_cache_close(cache);
    assert_int_equal(stat(close_cache(), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    settings.size_mb = 8;
    cache = gvds_cache_open(&settings, NULL);
    assert_true(has(1));
    assert_int_equal(gvds_cache_stats(cache).capacity_bytes, 4 << 20);
}

static void bad_names_are_refused(void **state)
{
    const char *names[] = {"", "a/b", "..", "a b", gvds_arena_format(&arena, "%065d", 0)};
    for (size_t i = 0; i < GVDS_COUNT(names); i++)
        assert_refused(&(struct gvds_cache_settings){names[i], 1, 1, {0}}, "name");
}

static void a_foreign_or_damaged_segment_is_refused(void **state)
{
    const char *path = close_cache();
    int file = open(path, O_RDWR);
    assert_int_equal(fchmod(file, 0640), 0);
    assert_refused(&settings, "open to other users");
    assert_int_equal(fchmod(file, 0600), 0);
    if (fchown(file, geteuid() + 1, (gid_t)-1) == 0) {
        assert_refused(&settings, "another user");
        assert_int_equal(fchown(file, geteuid(), (gid_t)-1), 0);
    }
    for (off_t at = 0; at < (off_t)sizeof(struct gvds_geometry); at++) {
        char byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(char){(char)~byte}, 1, at), 1);
        assert_refused(&settings, "damaged");
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    for (off_t size = 4 << 20; size; size /= 64) {
        assert_int_equal(ftruncate(file, size), 0);
        assert_refused(&settings, "damaged");
    }
    close(file);
    unlink(path);
}

static void damaged_rows_are_never_read_out_of_bounds(void **state)
{
    struct gvds_cache_pin *pin;
    struct gvds_hit found;
    put(1, on(0), 100);
    struct gvds_cached *entry = gvds_store_find(cache, key_of(1), false, &pin);
    char *payload = (char *)entry + gvds_cached_head_bytes(entry);
    size_t noticed = 0;
    for (size_t i = 0; i < entry->payload_bytes; i++) {
        payload[i] = (char)~payload[i];
        assert_true(gvds_cache_find(cache, key_of(1), &found));
        struct gvds_batch rows = {0};
        noticed += !gvds_hit_next(cache, &found, &rows);
        for (const struct gvds_value *value = rows.values; value < rows.values + rows.count;
             value++)
            assert_true(!gvds_has_bytes(value) ||
                        value->bytes + value->size <= payload + entry->payload_bytes);
        gvds_batch_free(&rows);
        gvds_hit_release(cache, &found, false);
        payload[i] = (char)~payload[i];
    }
    assert_true(noticed >= 8);
    gvds_pin_release(pin);
}

static void a_clear_mends_a_damaged_heap(void **state)
{
    for (uint64_t key = 0; key < 1000; key++)
        put(key, on(0), key);
    memset(cache->heap, 0xff, cache->segment->reserved_bytes);
    for (uint64_t key = 0; key < 1000; key++)
        assert_false(has(key));
    assert_nothing_leaked();
    put(1, on(0), 1000000);
    assert_true(has(1));
}

static void first_opens_at_once_agree(void **state)
{
    pid_t children[8];
    unlink(close_cache());
    for (size_t i = 0; i < GVDS_COUNT(children); i++)
        if (!(children[i] = fork())) {
            cache = gvds_cache_open(&settings, NULL);
            put(i, on(0), 0);
            _exit(0);
        }
    cache = gvds_cache_open(&settings, NULL);
    for (size_t i = 0; i < GVDS_COUNT(children); i++)
        assert_true(child_succeeds(children[i]) && has(i));
}

/* In a mount namespace of its own, whose /dev/shm another file fills. */
static bool survives_a_full_store(void)
{
    struct gvds_diag diag = {0};
    int other = open("/dev/shm/other", O_CREAT | O_RDWR, 0600);
    settings.size_mb = 256;
    if (posix_fallocate(other, 0, 15 << 20) != 0 || gvds_cache_open(&settings, &diag) ||
        !strstr(diag.records->message, "No space") || ftruncate(other, 12 << 20) != 0)
        return false;
    cache = gvds_cache_open(&settings, &diag);
    for (uint64_t key = 0; key < 2000; key++)
        put(key, on(0), 10000);
    return has(1999) && gvds_cache_stats(cache).capacity_bytes < 4 << 20;
}

static void a_full_store_is_an_error_or_a_smaller_cache(void **state)
{
    int ends[2];
    char is_mounted = 0;
    unlink(close_cache());
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        is_mounted = (char)(unshare(CLONE_NEWNS) == 0 &&
                            mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                            mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=16m") == 0);
        _exit(write(ends[1], &is_mounted, 1) != 1 || (is_mounted && !survives_a_full_store()));
    }
    assert_true(child_succeeds(child) && read(ends[0], &is_mounted, 1) == 1);
    close(ends[0]);
    close(ends[1]);
    if (!is_mounted)
        skip(); /* mounting needs root */
}

static void hold_lock(void)
{
    gvds_store_lock(cache);
    memset(&cache->segment->contents, 0x55, sizeof cache->segment->contents);
}

static void death_with_the_lock_wipes_all_but_open_hits(void **state)
{
    struct gvds_hit found;
    put(1, on(0), 500000);
    assert_true(gvds_cache_find(cache, key_of(1), &found));
    struct gvds_fill *fill = begin(2, on(0));
    kill_child(start_child(hold_lock));
    finish(fill, 2, 0);
    assert_true(!has(1) && !has(2));
    for (uint64_t key = 3; key < 100; key++)
        put(key, on(0), 100000);
    assert_true(has(99) && version_of(&found) == 1);
    gvds_hit_release(cache, &found, true);
    assert_nothing_leaked();
}

static void a_stopped_lock_holder_blocks_nobody_for_long(void **state)
{
    put(1, on(1 << NAME), 0);
    pid_t child = start_child(hold_lock);
    assert_true(has(1));
    int64_t start_ms = gvds_clock_ms();
    for (int i = 0; i < 100; i++) {
        write_to(on(1 << NAME));
        assert_true(!has(1) && !begin(1, on(1 << NAME)));
    }
    assert_true(gvds_clock_ms() - start_ms < 5000);
    kill_child(child);
    put(2, on(1 << NAME), 0);
    assert_true(!has(1) && has(2));
}

static void hold_intent(void)
{
    gvds_intent_begin(cache, &(struct gvds_intent){0}, just(on(1 << NAME)));
}

static void take_seat(void)
{
    gvds_member_self(cache);
}

static void assert_guarded_past_the_death_of(pid_t writer)
{
    outlast_doubts();
    assert_null(begin(1, on(1 << NAME)));
    kill_child(writer);
    pid_t successor = start_child(take_seat);
    assert_null(begin(1, on(1 << NAME)));
    assert_null(begin(1, on(1 << NAME)));
    outlast_doubts();
    put(1, on(1 << NAME), 0);
    assert_true(has(1));
    kill_child(successor);
}

static void death_in_an_intent_leaves_doubt(void **state)
{
    assert_guarded_past_the_death_of(start_child(hold_intent));
}

static void death_in_a_blind_write_leaves_doubt(void **state)
{
    assert_true(gvds_store_lock(cache));
    pid_t writer = start_child(hold_intent);
    gvds_store_unlock(cache);
    assert_guarded_past_the_death_of(writer);
}

static int lifeline[2];

static void hold_intent_and_fork(void)
{
    char byte;
    hold_intent();
    close(lifeline[1]);
    if (!fork())
        _exit((int)read(lifeline[0], &byte, 1));
}

static void a_living_child_does_not_hide_its_parents_death(void **state)
{
    assert_int_equal(pipe(lifeline), 0);
    assert_guarded_past_the_death_of(start_child(hold_intent_and_fork));
    close(lifeline[0]);
    close(lifeline[1]);
}

static void hold_hit(void)
{
    struct gvds_hit found;
    gvds_cache_find(cache, key_of(1), &found);
}

static void death_with_a_hit_frees_its_memory(void **state)
{
    put(1, on(0), 2000000);
    pid_t reader = start_child(hold_hit);
    gvds_cache_clear(cache, SERVER, 0);
    kill_child(reader);
    put(2, on(0), 1800000);
    put(3, on(0), 1800000);
    assert_true(has(2) && has(3));
}

static void a_child_cannot_end_what_it_inherited(void **state)
{
    struct gvds_hit found;
    struct gvds_intent intent = {0};
    put(1, on(0), 1000);
    assert_true(gvds_cache_find(cache, key_of(1), &found));
    struct gvds_fill *fill = begin(2, on(0));
    gvds_intent_begin(cache, &intent, just(on(1 << NAME)));
    pid_t child = fork();
    if (!child) {
        bool is_refused = version_of(&found) == -1;
        gvds_hit_release(cache, &found, true);
        finish(fill, 2, 0);
        gvds_intent_end(cache, &intent, false);
        bool hits = has(1);
        gvds_cache_close(cache);
        _exit(!is_refused || !hits);
    }
    assert_true(child_succeeds(child) && has(1) && !has(2) && !begin(3, on(1 << NAME)));
    gvds_intent_end(cache, &intent, false);
    finish(fill, 2, 0);
    assert_true(has(2));
    gvds_cache_clear(cache, 0, 0);
    put(4, on(0), 1000);
    assert_int_equal(version_of(&found), 1);
    gvds_hit_release(cache, &found, false);
}

/* Returns whether it had to fetch. */
static bool read_through(struct gvds_call *call, int fetch_ms)
{
    bool has_waited = false;
    struct gvds_fill *fill = NULL;
    while (!fill && !has(1))
        fill = gvds_fill_begin(cache, key_of(1), just(on(0)), 1, &has_waited, call);
    gvds_sleep_ms(fetch_ms);
    finish(fill, 1, 0);
    return fill;
}

static void identical_misses_fetch_once(void **state)
{
    pid_t children[8];
    int fetches = 0;
    for (size_t i = 0; i < GVDS_COUNT(children); i++)
        if (!(children[i] = fork()))
            _exit(!read_through(&(struct gvds_call){0}, 100));
    for (size_t i = 0; i < GVDS_COUNT(children); i++)
        fetches += child_succeeds(children[i]);
    assert_int_equal(fetches, 1);
    assert_int_equal(gvds_cache_stats(cache).misses, 1);
}

static struct gvds_fill *held_fill;

static void hold_claim(void)
{
    held_fill = begin(1, on(0));
}

static void hold_fill(void)
{
    hold_claim();
    gvds_fill_unclaim(held_fill);
}

static bool has_to_wait(int64_t timeout_ms)
{
    bool has_waited = false;
    struct gvds_call call = {.deadline_ms = timeout_ms ? gvds_clock_ms() + timeout_ms : 0};
    struct gvds_fill *fill = gvds_fill_begin(cache, key_of(1), just(on(0)), 1, &has_waited, &call);
    assert_true(!fill == has_waited);
    if (fill)
        gvds_fill_abandon(fill);
    return has_waited;
}

static void a_claim_ends_with_its_holder_or_its_time(void **state)
{
    pid_t holder = start_child(hold_claim);
    assert_true(has_to_wait(20));
    kill_child(holder);
    assert_false(has_to_wait(0));

    holder = start_child(hold_fill);
    assert_false(has_to_wait(0));
    kill_child(holder);

    holder = start_child(hold_claim);
    assert_true(has_to_wait(0));
    assert_false(has_to_wait(0));
    kill_child(holder);
}

enum {
    STRESS_KEYS = 300,
    STRESS_WORKERS = 4,
};

/* The source: a row's version rises inside an intent, and `committed` follows once that ends. */
static struct {
    _Atomic int64_t versions[STRESS_KEYS], committed[STRESS_KEYS];
    _Atomic int64_t hits, faults;
} * source;

static void stress_read(uint64_t key, struct gvds_footprint row, uint64_t chance)
{
    struct gvds_hit found;
    int64_t least = source->committed[key];
    if (gvds_cache_find(cache, key_of(key), &found)) {
        gvds_hit_accept(cache, &found);
        source->faults += version_of(&found) < least;
        source->hits++;
        gvds_hit_release(cache, &found, chance % 50 == 0);
        return;
    }
    struct gvds_fill *fill = begin(key, row);
    int64_t version = source->versions[key];
    if (chance % 64 == 0)
        sched_yield();
    finish(fill, version, chance % (key % 20 ? 3000 : 300000));
}

static void *stress(void *rows)
{
    for (uint64_t step = (uint64_t)gettid() << 32;; step++) {
        uint64_t chance = gvds_scramble(step), key = (chance >> 40) % STRESS_KEYS;
        struct gvds_footprint *row = (struct gvds_footprint *)rows + key;
        struct gvds_intent intent = {0};
        if (chance >> 61) {
            stress_read(key, *row, chance);
            continue;
        }
        gvds_intent_begin(cache, &intent, (struct gvds_footprints){row, 1, 1});
        int64_t version = ++source->versions[key];
        gvds_intent_end(cache, &intent, false);
        source->committed[key] = version;
        if (chance % 2000 == 0)
            gvds_cache_clear(cache, 0, 0);
    }
    return NULL;
}

static void start_stress(void)
{
    static struct gvds_footprint rows[STRESS_KEYS];
    gvds_thread thread;
    for (uint64_t key = 0; key < STRESS_KEYS; key++)
        rows[key] = where(on(1 << NAME | 16U << key % 5), ID, key);
    for (int i = 0; i < 2; i++)
        gvds_thread_start(&thread, stress, rows);
}

static void killed_workers_leave_nothing_stale_torn_or_leaked(void **state)
{
    pid_t workers[STRESS_WORKERS];
    const char *seconds = getenv("GVDS_STRESS_SECONDS");
    int64_t end_ms = gvds_clock_ms() + (seconds ? strtol(seconds, NULL, 10) : 3) * 1000;
    use_cache(1, 5);
    source = mmap(NULL, sizeof *source, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < STRESS_WORKERS; i++)
        workers[i] = start_child(start_stress);
    for (size_t round = 0; round < 20 || gvds_clock_ms() < end_ms; round++) {
        gvds_sleep_ms(5);
        kill_child(workers[round % STRESS_WORKERS]);
        workers[round % STRESS_WORKERS] = start_child(start_stress);
        if (gvds_store_lock(cache)) {
            outlast_doubts();
            gvds_store_unlock(cache);
        }
    }
    for (size_t i = 0; i < STRESS_WORKERS; i++)
        kill_child(workers[i]);
    print_message("%lld hits, %d wipes\n", (long long)source->hits, cache->segment->wipe_mark);
    assert_int_equal(source->faults, 0);
    assert_true(source->hits > 1000 && gvds_cache_stats(cache).evictions > 0);
    assert_nothing_leaked();
    munmap(source, sizeof *source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_segment_outlasts_its_users_and_keeps_its_size),
        TEST(bad_names_are_refused),
        TEST(a_foreign_or_damaged_segment_is_refused),
        TEST(damaged_rows_are_never_read_out_of_bounds),
        TEST(a_clear_mends_a_damaged_heap),
        TEST(first_opens_at_once_agree),
        TEST(a_full_store_is_an_error_or_a_smaller_cache),
        TEST(death_with_the_lock_wipes_all_but_open_hits),
        TEST(a_stopped_lock_holder_blocks_nobody_for_long),
        TEST(death_in_an_intent_leaves_doubt),
        TEST(death_in_a_blind_write_leaves_doubt),
        TEST(a_living_child_does_not_hide_its_parents_death),
        TEST(death_with_a_hit_frees_its_memory),
        TEST(a_child_cannot_end_what_it_inherited),
        TEST(identical_misses_fetch_once),
        TEST(a_claim_ends_with_its_holder_or_its_time),
        TEST(killed_workers_leave_nothing_stale_torn_or_leaked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
