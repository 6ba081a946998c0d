/* What one process sees: rows, stamps, invalidation, eviction and notes. */
#include <math.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "tests/cache/store/support.h"

static uint64_t draws;

static uint64_t draw(uint64_t bound)
{
    return gvds_scramble(++draws) % bound;
}

static struct gvds_value any_value(size_t column)
{
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    const struct gvds_value values[] = {
        gvds_integer(GVDS_INT32, (int64_t)draw(300) - 150),
        gvds_integer(GVDS_TIMESTAMP, draw(2) ? INT64_MIN : INT64_MAX),
        gvds_real(GVDS_FLOAT64, draw(2) ? -0.0 : NAN),
        gvds_decimal((int64_t)draw(UINT64_MAX), (int)draw(65)),
        gvds_bytes(GVDS_TEXT, letters, draw(sizeof letters)),
        (struct gvds_value){.bytes = letters, .size = 10, .kind = GVDS_DECIMAL, .is_wide = true},
        gvds_bool(true),
        gvds_string(NULL),
    };
    size_t count = GVDS_COUNT(values);
    if (column >= 2 * count)
        return values[draw(count)];
    return column >= count && draw(3) == 0 ? GVDS_NULL : values[column % count];
}

static void assert_same_value(const struct gvds_value *a, const struct gvds_value *b)
{
    assert_true(a->kind == b->kind && a->size == b->size && a->scale == b->scale &&
                a->is_wide == b->is_wide);
    assert_true(gvds_has_bytes(a) ? memcmp(a->bytes, b->bytes, a->size) == 0
                                  : a->integer == b->integer);
}

static void assert_round_trip(const struct gvds_batch *rows)
{
    struct gvds_batch got = {0};
    struct gvds_hit found;
    struct gvds_fill *fill = gvds_fill_begin(cache, key_of(1), just(on(0)), rows->width,
                                             &(bool){true}, &(struct gvds_call){0});
    assert_true(gvds_fill_add(fill, rows));
    gvds_fill_store(fill, NULL, 0, 0);
    assert_true(gvds_cache_find(cache, key_of(1), &found));
    size_t count = 0;
    do {
        assert_true(gvds_hit_next(cache, &found, &got));
        assert_true(got.width == rows->width && count + got.count <= rows->count);
        for (size_t i = 0; rows->values && i < got.count * got.width; i++)
            assert_same_value(&got.values[i], &rows->values[count * got.width + i]);
        count += got.count;
    } while (got.count);
    assert_int_equal(count, rows->count);
    gvds_hit_release(cache, &found, false);
    gvds_batch_free(&got);
}

static void rows_come_back_as_they_went_in(void **state)
{
    static const size_t shapes[][2] = {{18, 0}, {18, 1}, {18, 9000}, {0, 10000}, {5000, 3}};
    for (size_t s = 0; s < GVDS_COUNT(shapes); s++) {
        struct gvds_batch rows = {.width = shapes[s][0]};
        while (rows.count < shapes[s][1]) {
            struct gvds_value *row = gvds_batch_add(&rows);
            for (size_t i = 0; i < rows.width; i++)
                row[i] = any_value(i);
        }
        assert_round_trip(&rows);
        gvds_batch_free(&rows);
    }
    assert_int_equal(gvds_cache_stats(cache).entries, 1);
}

static void a_value_may_be_larger_than_any_block(void **state)
{
    size_t size = 3 * GVDS_HEAP_STEP + 5;
    char *bytes = gvds_arena_bytes(&arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)draw(256);
    struct gvds_value value = gvds_bytes(GVDS_BINARY, bytes, size);
    assert_round_trip(&(struct gvds_batch){.width = 1, .count = 1, .values = &value});
}

static void an_update_drops_only_what_it_may_change(void **state)
{
    put(1, on(1 << INFO), 0);
    put(2, where(on(1 << ID | 1 << NAME), ID, 1), 0);
    put(3, where(on(1 << ID | 1 << NAME), ID, 2), 0);
    put(4, where(on(1 << ID | 1 << NAME), NAME, 'x'), 0);
    put(5, on(0), 0);
    write_to(where(on(1 << NAME), ID, 2));
    assert_true(has(1) && has(2) && !has(3) && !has(4) && has(5));
    write_to(where(whole(SERVER, TABLE), ID, 3));
    assert_true(!has(1) && has(2) && !has(5));
    assert_int_equal(gvds_cache_stats(cache).invalidations, 4);
}

static void table_zero_is_the_whole_server(void **state)
{
    put(1, whole(SERVER, 0), 0);
    put(2, where(on(0), ID, 1), 0);
    put(3, whole(SERVER + 1, TABLE), 0);
    write_to((struct gvds_footprint){.server = SERVER, .table = TABLE + 1});
    assert_true(!has(1) && has(2) && has(3));
    write_to(where((struct gvds_footprint){.server = SERVER}, ID, 2));
    assert_true(!has(2) && has(3));
    assert_int_equal(gvds_cache_clear(cache, SERVER + 1, TABLE + 1), 0);
    assert_int_equal(gvds_cache_clear(cache, SERVER + 1, TABLE), 1);
}

static struct gvds_footprint any_footprint(void)
{
    struct gvds_footprint footprint = on(draw(20) ? (unsigned)draw(32) << 1 : UINT32_MAX - 1);
    footprint.server += draw(2);
    footprint.table = draw(100) ? TABLE + draw(2) : 0;
    footprint.has_all_columns = draw(6) == 0;
    for (uint64_t column = 1; column <= 3; column++) {
        struct gvds_column_ranges bounds = {column, draw(10) ? 1 : (uint32_t)draw(3), {0}};
        for (uint64_t low = draw(30), left = draw(40) ? 1 + draw(3) : 0; left--; low += draw(20)) {
            struct gvds_range point = {low, low, 1 + draw(2)}, range = {low, low + draw(6), 0};
            assert_true(GVDS_APPEND(&arena, bounds.ranges, draw(2) ? point : range));
        }
        if (draw(4))
            assert_true(GVDS_APPEND(&arena, footprint.region, bounds));
    }
    return footprint;
}

static void the_index_agrees_with_comparing_every_entry(void **state)
{
    enum {
        KEYS = 400
    };
    struct gvds_footprint reads[KEYS][2];
    for (int round = 0; round < 600; round++) {
        for (size_t key = 0; key < KEYS; key++)
            if (!has(key)) {
                reads[key][0] = any_footprint();
                reads[key][1] = draw(4) ? reads[key][0] : any_footprint();
                finish(gvds_fill_begin(cache, key_of(key),
                                       (struct gvds_footprints){reads[key], 2, 2}, 1,
                                       &(bool){false}, &(struct gvds_call){0}),
                       0, 0);
            }
        struct gvds_footprint write = any_footprint();
        write_to(write);
        for (size_t key = 0; key < KEYS; key++)
            assert_int_equal(!has(key), gvds_footprints_meet(&write, &reads[key][0]) ||
                                            gvds_footprints_meet(&write, &reads[key][1]));
    }
    write_to(whole(SERVER, 0));
    write_to(whole(SERVER + 1, 0));
    assert_int_equal(cache->segment->contents.servers, 0);
    assert_int_equal(cache->segment->contents.used_bytes, cache->segment->contents.retired_bytes);
    assert_nothing_leaked();
}

/* All the entries share a tenant, and their ids tie, as texts with a long common prefix do. */
static struct gvds_footprint customer(uint64_t number)
{
    return within(where(on(1 << NAME), INFO, 1), ID, (struct gvds_range){5, 5, number + 1});
}

static void keyed_writes_cost_less_than_the_stores_they_undo(void **state)
{
    use_cache(64, INT32_MAX);
    int64_t start_us = gvds_clock_us();
    for (uint64_t key = 0; key < 50000; key++)
        put(key, customer(key), 0);
    int64_t stored_us = gvds_clock_us();
    for (uint64_t key = 0; key < 1000; key++)
        write_to(customer(key * 50));
    assert_true(gvds_clock_us() - stored_us < stored_us - start_us);
    assert_int_equal(gvds_cache_stats(cache).entries, 49000);
}

static void footprints_that_do_not_fit_are_widened(void **state)
{
    struct gvds_footprints many = {0};
    struct gvds_intent intent = {0};
    for (uint64_t server = 1; server <= 1000; server++)
        assert_true(GVDS_APPEND(&arena, many, whole(server, TABLE)));
    finish(gvds_fill_begin(cache, key_of(1), many, 1, &(bool){false}, &(struct gvds_call){0}), 1,
           0);
    assert_true(has(1));
    write_to(whole(1000, TABLE));
    assert_false(has(1));

    for (size_t i = 0; i < many.count; i++)
        many.items[i] = where(on(1 << NAME), ID, 2 * i);
    put(2, where(on(1 << NAME), ID, 1), 0);
    gvds_intent_begin(cache, &intent, many);
    assert_null(begin(3, where(on(1 << NAME), ID, 1998)));
    put(4, whole(SERVER, TABLE + 1), 0);
    gvds_intent_end(cache, &intent, false);
    assert_true(has(2) && has(4));
}

static void a_result_read_during_a_write_is_not_stored(void **state)
{
    struct gvds_intent intent = {0};
    struct gvds_footprint row = where(on(1 << NAME), ID, 1), other = where(on(1 << NAME), ID, 2);
    struct gvds_fill *before = begin(1, row), *beside = begin(2, other);
    gvds_intent_begin(cache, &intent, just(row));
    assert_null(begin(3, row));
    gvds_intent_end(cache, &intent, false);
    finish(before, 1, 0);
    finish(beside, 2, 0);
    put(4, row, 0);
    assert_true(!has(1) && has(2) && has(4));

    before = begin(5, row);
    gvds_cache_invalidate(cache, just(row));
    finish(before, 5, 0);
    assert_true(!has(4) && !has(5));
}

static void a_write_in_doubt_is_guarded_a_while(void **state)
{
    struct gvds_intent intent = {0};
    gvds_intent_begin(cache, &intent, just(on(1 << NAME)));
    gvds_intent_end(cache, &intent, true);
    assert_null(begin(1, on(1 << NAME)));
    outlast_doubts();
    put(1, on(1 << NAME), 0);
    assert_true(has(1));
}

static void more_writes_than_guards_hide_the_cache(void **state)
{
    static struct gvds_intent intents[GVDS_GUARDS + 1];
    put(1, on(1 << INFO), 0);
    for (size_t i = 0; i <= GVDS_GUARDS; i++)
        gvds_intent_begin(cache, &intents[i], just(where(on(1 << NAME), ID, i)));
    for (size_t i = 0; i < GVDS_GUARDS; i++)
        gvds_intent_end(cache, &intents[i], false);
    assert_null(begin(2, where(on(1 << NAME), ID, GVDS_GUARDS)));
    gvds_intent_end(cache, &intents[GVDS_GUARDS], false);
    put(2, on(1 << NAME), 0);
    assert_true(!has(1) && has(2));
}

static void stamps_are_renewed_by_their_token(void **state)
{
    struct gvds_stamp stamps[] = {
        {{{1, 2}}, 10}, {{{1, 3}}, 10}, {{{0}}, 10}, {{{1, 2}}, INT64_MAX}};
    struct gvds_hit found;
    gvds_fill_store(begin(1, on(0)), stamps, 4, 0);
    gvds_cache_renew(cache, stamps[0].token, 30);
    gvds_cache_renew(cache, stamps[0].token, 20);
    gvds_cache_renew(cache, stamps[2].token, 30);
    assert_true(gvds_cache_find(cache, key_of(1), &found));
    stamps[0].known_ms = 30;
    assert_int_equal(found.stamp_count, 4);
    assert_memory_equal(found.stamps, stamps, sizeof stamps);
    gvds_hit_release(cache, &found, true);
    assert_false(has(1));
}

static void entries_expire(void **state)
{
    gvds_fill_store(begin(1, on(0)), NULL, 0, gvds_clock_ms());
    gvds_fill_store(begin(2, on(0)), NULL, 0, gvds_clock_ms() + 60000);
    assert_true(!has(1) && has(2));
}

static void a_hit_outlives_its_entry(void **state)
{
    struct gvds_hit found;
    put(1, on(1 << NAME), 600000);
    assert_true(gvds_cache_find(cache, key_of(1), &found));
    write_to(on(1 << NAME));
    for (uint64_t key = 2; key < 200; key++) {
        put(key, on(0), 100000);
        if (key == 100)
            gvds_cache_clear(cache, 0, 0);
    }
    assert_int_equal(version_of(&found), 1);
    put(1, on(0), 0);
    gvds_hit_release(cache, &found, true);
    assert_true(has(1));
    assert_nothing_leaked();
}

static void a_scan_does_not_evict_what_is_in_use(void **state)
{
    for (uint64_t key = 0; key < 30000; key++) {
        put(key, on(0), 400);
        for (uint64_t hot = 0; key % 1000 == 999 && hot < 100; hot++)
            assert_true(hit(hot));
    }
    struct gvds_cache_stats stats = gvds_cache_stats(cache);
    assert_true(!has(100) && has(29999));
    assert_true(stats.hits == 3000 && stats.misses == 30000 && stats.stores == 30000);
    assert_int_equal(stats.entries + stats.evictions, 30000);
    assert_in_range(stats.bytes, stats.capacity_bytes * 9 / 10, stats.capacity_bytes);
    assert_in_range(stats.queue_bytes[0] * 100 / stats.queue_bytes[1], 148, 152);
    assert_in_range(stats.queue_bytes[1] * 100 / stats.queue_bytes[2], 148, 152);
}

static void an_entry_may_take_half_of_a_full_cache(void **state)
{
    struct gvds_hit found;
    for (uint64_t key = 0; key < 20000; key++) {
        put(key, on(0), draw(600));
        hit(draw(key + 1));
    }
    int64_t entries = gvds_cache_stats(cache).entries;
    put(20000, on(0), 2200000);
    assert_true(!has(20000) && gvds_cache_stats(cache).entries == entries);
    put(20001, on(0), 2000000);
    assert_true(gvds_cache_find(cache, key_of(20001), &found));
    assert_int_equal(version_of(&found), 20001);
    gvds_hit_release(cache, &found, false);
    assert_nothing_leaked();
}

static void victims_go_by_score_and_then_by_recency(void **state)
{
    /* Bit i is an access in period i, and the items are in the order in which they must go. */
    static const struct {
        unsigned periods, score;
    } histories[] = {{0x0001, 1},  {0x0003, 2},  {0x0010, 2},  {0x0100, 4}, {0x0f00, 16},
                     {0x3000, 16}, {0x9000, 16}, {0xf000, 32}, {0xffff, 60}};
    struct {
        struct gvds_queues queues;
        struct gvds_queue_item items[GVDS_COUNT(histories)];
    } *world = calloc(1, sizeof *world);
    for (uint32_t period = 0; period < GVDS_PERIODS; period++) {
        gvds_queues_advance(&world->queues, period);
        for (size_t i = GVDS_COUNT(histories); i--;) {
            struct gvds_queue_item *item = &world->items[i];
            if (histories[i].periods >> period & 1 && item->bytes++ == 0)
                gvds_queues_add(&world->queues, item, 1000);
            else if (histories[i].periods >> period & 1)
                gvds_queue_item_touch(item, period);
            item->bytes = item->bytes > 0;
        }
    }
    for (size_t i = 0; i < GVDS_COUNT(histories); i++) {
        assert_int_equal(gvds_queue_item_score(&world->items[i], 15), histories[i].score);
        assert_ptr_equal(gvds_queues_victim(&world->queues), &world->items[i]);
        gvds_queues_remove(&world->queues, &world->items[i]);
    }
    assert_null(gvds_queues_victim(&world->queues));
    free(world);
}

static void an_item_that_beats_the_queue_above_moves_up(void **state)
{
    struct {
        struct gvds_queues queues;
        struct gvds_queue_item items[19];
    } *world = calloc(1, sizeof *world);
    for (size_t i = 0; i < 19; i++) {
        world->items[i].bytes = 1;
        gvds_queues_add(&world->queues, &world->items[i], 19);
        assert_int_equal(world->items[i].queue, 0);
    }
    assert_int_equal(world->items[0].queue, 2);
    gvds_queue_item_touch(&world->items[0], 1);
    gvds_queues_advance(&world->queues, 1);
    assert_int_equal(world->items[0].queue, 0);
    assert_ptr_equal(gvds_queues_victim(&world->queues), &world->items[1]);
    free(world);
}

static const char *note(uint64_t key)
{
    size_t size;
    int64_t expires_ms;
    return gvds_cache_get_note(cache, key_of(key), &size, &expires_ms, &arena);
}

static void notes_belong_to_an_epoch(void **state)
{
    uint64_t epoch = gvds_cache_epoch(cache);
    gvds_cache_put_note(cache, key_of(1), "first", 5, INT64_MAX, epoch);
    gvds_cache_put_note(cache, key_of(2), "late", 4, gvds_clock_ms(), epoch);
    write_to(whole(SERVER, 0));
    assert_string_equal(note(1), "first");
    assert_true(!note(2) && !has(1));
    struct gvds_cache_stats stats = gvds_cache_stats(cache);
    assert_true(!stats.entries && !stats.bytes && !stats.stores && !stats.hits);
    gvds_cache_invalidate(cache, just(whole(SERVER, 0)));
    gvds_cache_put_note(cache, key_of(3), "old", 3, INT64_MAX, epoch);
    assert_true(!note(1) && !note(3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rows_come_back_as_they_went_in),
        TEST(a_value_may_be_larger_than_any_block),
        TEST(an_update_drops_only_what_it_may_change),
        TEST(table_zero_is_the_whole_server),
        TEST(the_index_agrees_with_comparing_every_entry),
        TEST(keyed_writes_cost_less_than_the_stores_they_undo),
        TEST(footprints_that_do_not_fit_are_widened),
        TEST(a_result_read_during_a_write_is_not_stored),
        TEST(a_write_in_doubt_is_guarded_a_while),
        TEST(more_writes_than_guards_hide_the_cache),
        TEST(stamps_are_renewed_by_their_token),
        TEST(entries_expire),
        TEST(a_hit_outlives_its_entry),
        TEST(a_scan_does_not_evict_what_is_in_use),
        TEST(an_entry_may_take_half_of_a_full_cache),
        TEST(victims_go_by_score_and_then_by_recency),
        TEST(an_item_that_beats_the_queue_above_moves_up),
        TEST(notes_belong_to_an_epoch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
