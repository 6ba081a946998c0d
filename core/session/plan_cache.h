/* A session's recent statements, by their text, so that a repeat is neither parsed nor planned. */
#pragma once

#include "core/plan/plan.h"

enum {
    GVDS_CACHED_SHAPES = 256,
    GVDS_PLANS_PER_SHAPE = 8,
};

/* One statement text, shared by the cache and by the statements that were prepared from it. */
struct gvds_shape {
    struct gvds_arena arena;
    size_t references;
    const char *text;
    size_t size;
    uint64_t hash, last_use;
    const struct gvds_syntax *syntax;
    size_t param_count;
    struct gvds_pins pins;
    /* Newest first, for different kinds of parameters and modes. */
    struct gvds_plan *plans[GVDS_PLANS_PER_SHAPE];
    int64_t executions, hits, plans_made, rows, time_us;
};

/* All zeros is empty. Each text has a few neighbouring slots, and evicts the oldest of them. */
struct gvds_plan_cache {
    struct gvds_shape *slots[GVDS_CACHED_SHAPES];
    uint64_t clock;
};

/* A reference to the text's shape, parsed now if need be. */
struct gvds_shape *gvds_shape_get(struct gvds_plan_cache *cache, const char *text, size_t size,
                                  struct gvds_diag *diag);
void gvds_shape_release(struct gvds_shape *shape);
/* Takes over the reference. */
void gvds_shape_add_plan(struct gvds_shape *shape, struct gvds_plan *plan);
void gvds_shape_drop_plans(struct gvds_shape *shape);

/* The next statement with this text locates its tables anew. */
void gvds_plan_cache_forget(struct gvds_plan_cache *cache, const struct gvds_shape *shape);
void gvds_plan_cache_clear(struct gvds_plan_cache *cache);
