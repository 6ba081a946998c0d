/*
 * A process of one host, for test_peers.py: one command a line, and one line in answer.
 * Arguments: the cache's name, key file, group, interface, relay and heartbeat; "" for none.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "cache/cache.h"

static struct gvds_cache *cache;
static struct gvds_arena arena;
static struct gvds_intent intent;

/* The arguments of a command: `count` rows from `id` on, in each of `tables` from `table` on. */
struct rows {
    uint64_t table;
    int64_t id;
    size_t count, tables;
};

static struct gvds_footprints footprints_of(struct rows rows)
{
    struct gvds_footprints all = {0};
    struct gvds_footprint one = {.server = 1, .table = rows.table, .has_all_columns = true};
    struct gvds_value *ids = GVDS_NEW_ARRAY(&arena, struct gvds_value, rows.count);
    for (size_t i = 0; ids && i < rows.count; i++)
        ids[i] = gvds_integer(GVDS_INT64, rows.id + (int64_t)i);
    if (!ids || !gvds_region_assign(&one.region, "id", ids, rows.count, 1, &arena))
        abort();
    for (; all.count < rows.tables; one.table++)
        if (!GVDS_APPEND(&arena, all, one))
            abort();
    return all;
}

static struct gvds_digest key_of(struct rows rows)
{
    return gvds_cache_digest(cache, &rows, sizeof rows);
}

static void fill(struct rows rows)
{
    struct gvds_call call = {0};
    struct gvds_stamp stamp = {.known_ms = gvds_clock_ms()};
    bool has_waited = true;
    struct gvds_fill *begun =
        gvds_fill_begin(cache, key_of(rows), footprints_of(rows), 1, &has_waited, &call);
    if (begun)
        gvds_fill_store(begun, &stamp, 1, 0);
}

static void look(struct rows rows)
{
    struct gvds_hit hit;
    bool is_found = gvds_cache_find(cache, key_of(rows), &hit);
    printf("%s", !is_found ? "gone" : hit.stamps[0].known_ms ? "trusted" : "unverified");
    if (is_found)
        gvds_hit_release(cache, &hit, false);
}

static void print_stats(void)
{
    struct gvds_cache_stats stats = gvds_cache_stats(cache);
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, stats.peers,
           stats.messages_sent, stats.messages_received, stats.messages_rejected, stats.gaps);
}

static void obey(const char *command, struct rows rows)
{
    bool is_write = !strcmp(command, "write") || !strcmp(command, "write_and_vanish");
    if (is_write || !strcmp(command, "begin"))
        gvds_intent_begin(cache, &intent, footprints_of(rows));
    if (is_write || !strcmp(command, "end") || !strcmp(command, "end_in_doubt"))
        gvds_intent_end(cache, &intent, !strcmp(command, "end_in_doubt"));
    if (!strcmp(command, "fill"))
        fill(rows);
    else if (!strcmp(command, "look"))
        look(rows);
    else if (!strcmp(command, "stats"))
        print_stats();
    else if (!strcmp(command, "exit"))
        exit(0);
    else if (!strcmp(command, "write_and_vanish") || (!strcmp(command, "daemonize") && fork()))
        _exit(0);
}

static int report(bool succeeded, struct gvds_diag *diag)
{
    printf("%s", succeeded ? "ok" : "failed");
    for (size_t i = 0; i < diag->count; i++)
        printf(" %s %s", diag->records[i].state, diag->records[i].message);
    puts("");
    gvds_diag_clear(diag);
    return !succeeded;
}

static const char *optional(const char *argument)
{
    return *argument ? argument : NULL;
}

static int64_t next_number(int64_t otherwise)
{
    const char *word = strtok(NULL, " \n");
    return word ? strtoll(word, NULL, 10) : otherwise;
}

int main(int argc, char **argv)
{
    struct gvds_diag diag = {0};
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 2)
        return report(gvds_cache_keygen(argv[1], &diag), &diag);
    if (argc != 7)
        return 2;
    struct gvds_cache_settings settings = {
        .name = argv[1],
        .size_mb = 4,
        .period_ms = 1000,
        .peers = {argv[2], optional(argv[3]), optional(argv[4]), .port = 7168, .ttl = 1,
                  .relay_url = optional(argv[5]), .heartbeat_ms = strtoll(argv[6], NULL, 10)},
    };
    cache = gvds_cache_open(&settings, &diag);
    if (report(cache, &diag))
        return 1;
    for (char line[128]; fgets(line, sizeof line, stdin); puts("")) {
        const char *command = strtok(line, " \n");
        struct rows rows = {.table = next_number(1)};
        rows.id = next_number(1);
        rows.count = next_number(1);
        rows.tables = next_number(1);
        obey(command, rows);
    }
    gvds_cache_close(cache);
    gvds_arena_free(&arena);
    return 0;
}
