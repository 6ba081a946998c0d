/* What the tests of the store share: a private segment, footprints in brief, and children. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/types.h>

#include "cache/segment.h"

enum {
    SERVER = 7,
    TABLE = 11,
    ID = 1, /* columns */
    INFO,
    NAME,
};

extern struct gvds_cache *cache;
extern struct gvds_cache_settings settings;
extern struct gvds_arena arena;

/* Replaces the test's segment with a new one. */
void use_cache(int64_t size_mb, int64_t period_ms);
int set_up(void **state);
int tear_down(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

struct gvds_digest key_of(uint64_t number);
/* Of TABLE. Bit i of `columns` is column i. */
struct gvds_footprint on(unsigned columns);
struct gvds_footprint whole(uint64_t server, uint64_t table);
struct gvds_footprint within(struct gvds_footprint footprint, uint64_t column,
                             struct gvds_range range);
struct gvds_footprint where(struct gvds_footprint footprint, uint64_t column, uint64_t value);
struct gvds_footprints just(struct gvds_footprint footprint);

/* A fill of one column that waits for nobody, or NULL. */
struct gvds_fill *begin(uint64_t key, struct gvds_footprint read);
/* Stores about `bytes` of rows that are made from `version`. Takes NULL too. */
void finish(struct gvds_fill *fill, int64_t version, size_t bytes);
void put(uint64_t key, struct gvds_footprint read, size_t bytes);
/* Reads the rest of a hit, and gives the version of its rows, or -1 if they are not whole. */
int64_t version_of(struct gvds_hit *hit);
bool has(uint64_t key);
/* Counts as an access. */
bool hit(uint64_t key);
void write_to(struct gvds_footprint write);

/* Runs `work` in a child, which then waits to be killed. Returns when the work is done. */
pid_t start_child(void (*work)(void));
void kill_child(pid_t child);
/* Whether the child ended by returning 0. */
bool child_succeeds(pid_t child);
/* Moves the end of every doubt into the past. */
void outlast_doubts(void);
/* After a full clear no block may be in use. */
void assert_nothing_leaked(void);
