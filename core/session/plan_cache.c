#include "core/session/plan_cache.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/limits.h"

enum {
    NEIGHBOURS = 8,
    LONGEST_CACHED_BYTES = 32 << 10,
};

static struct gvds_shape **slot_of(struct gvds_plan_cache *cache, uint64_t hash, size_t neighbour)
{
    return &cache->slots[(hash + neighbour) % GVDS_CACHED_SHAPES];
}

static struct gvds_shape *parse(const char *text, size_t size, struct gvds_diag *diag)
{
    if (size > GVDS_MAX_STATEMENT_BYTES) {
        gvds_fail(diag, GVDS_STATE_PAST_LIMIT, "the statement is longer than %d MB",
                  GVDS_MAX_STATEMENT_BYTES >> 20);
        return NULL;
    }
    struct gvds_shape *shape = calloc(1, sizeof *shape);
    if (!shape)
        return NULL;
    shape->references = 1;
    shape->size = size;
    shape->text = gvds_arena_text(&shape->arena, text, size);
    shape->syntax = shape->text ? gvds_parse(shape->text, size, &shape->arena, diag) : NULL;
    if (!shape->syntax) {
        gvds_shape_release(shape);
        return NULL;
    }
    shape->param_count = gvds_syntax_param_count(shape->syntax);
    return shape;
}

struct gvds_shape *gvds_shape_get(struct gvds_plan_cache *cache, const char *text, size_t size,
                                  struct gvds_diag *diag)
{
    if (size > LONGEST_CACHED_BYTES)
        return parse(text, size, diag);
    uint64_t hash = XXH3_64bits(text, size);
    struct gvds_shape **oldest = slot_of(cache, hash, 0);
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        struct gvds_shape **slot = slot_of(cache, hash, i), *shape = *slot;
        if (shape && shape->hash == hash && shape->size == size &&
            memcmp(shape->text, text, size) == 0) {
            shape->last_use = ++cache->clock;
            shape->references++;
            return shape;
        }
        if (*oldest && (!shape || shape->last_use < (*oldest)->last_use))
            oldest = slot;
    }
    struct gvds_shape *shape = parse(text, size, diag);
    if (!shape)
        return NULL;
    gvds_shape_release(*oldest);
    *oldest = shape;
    shape->hash = hash;
    shape->last_use = ++cache->clock;
    shape->references++;
    return shape;
}

void gvds_shape_drop_plans(struct gvds_shape *shape)
{
    for (size_t i = 0; i < GVDS_PLANS_PER_SHAPE; i++) {
        gvds_plan_release(shape->plans[i]);
        shape->plans[i] = NULL;
    }
}

void gvds_shape_release(struct gvds_shape *shape)
{
    if (!shape || --shape->references)
        return;
    gvds_shape_drop_plans(shape);
    gvds_arena_free(&shape->arena);
    free(shape);
}

void gvds_shape_add_plan(struct gvds_shape *shape, struct gvds_plan *plan)
{
    gvds_plan_release(shape->plans[GVDS_PLANS_PER_SHAPE - 1]);
    memmove(shape->plans + 1, shape->plans, sizeof shape->plans - sizeof *shape->plans);
    shape->plans[0] = plan;
    shape->plans_made++;
}

static void empty_slot(struct gvds_shape **slot)
{
    gvds_shape_release(*slot);
    *slot = NULL;
}

void gvds_plan_cache_forget(struct gvds_plan_cache *cache, const struct gvds_shape *shape)
{
    for (size_t i = 0; i < NEIGHBOURS; i++)
        if (*slot_of(cache, shape->hash, i) == shape)
            empty_slot(slot_of(cache, shape->hash, i));
}

void gvds_plan_cache_clear(struct gvds_plan_cache *cache)
{
    for (size_t i = 0; i < GVDS_CACHED_SHAPES; i++)
        empty_slot(&cache->slots[i]);
}
