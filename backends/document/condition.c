/* Binding conditions to values, and finding the keys that they name. */
#include "backends/document/condition.h"

#include <stdlib.h>

#include "base/expr/cast.h"
#include "base/expr/compare.h"

bool gvds_condition_add(struct gvds_condition *whole, const struct gvds_condition *part,
                        bool *decided, struct gvds_arena *arena)
{
    if (part->test == whole->test) {
        GVDS_EACH(inner, part->parts)
            if (!GVDS_APPEND(arena, whole->parts, *inner))
                return false;
        return true;
    }
    *decided = gvds_condition_is_always(part) || gvds_condition_is_never(part);
    if (*decided)
        *whole = *part;
    return *decided || GVDS_APPEND(arena, whole->parts, *part);
}

bool gvds_pattern_split(const struct gvds_value *pattern, const struct gvds_value *escape,
                        struct gvds_value *prefix, enum gvds_pattern_rest *rest,
                        struct gvds_arena *arena)
{
    char *bytes = gvds_arena_bytes(arena, pattern->size);
    if (!bytes)
        return false;
    const char *at = pattern->bytes, *end = at + pattern->size;
    size_t size = 0;
    for (; at < end; at++) {
        bool is_escape = escape->size && *at == *escape->bytes;
        if (is_escape ? at + 1 == end : *at == '%' || *at == '_')
            break;
        at += is_escape;
        bytes[size++] = *at;
    }
    *prefix = gvds_bytes(GVDS_TEXT, bytes, size);
    *rest = at == end ? GVDS_PATTERN_ENDS : GVDS_PATTERN_ANYTHING;
    for (; at < end; at++)
        if (*at != '%' || (escape->size && *escape->bytes == '%'))
            *rest = GVDS_PATTERN_OTHER;
    return true;
}

/* Where a given value stands among those of a narrower kind. */
enum place {
    PLACE_BELOW_ALL,
    PLACE_JUST_BELOW, /* between the narrowed value and the one before it */
    PLACE_AT,
    PLACE_JUST_ABOVE,
    PLACE_ABOVE_ALL,
};

static bool narrow(struct gvds_value *value, enum gvds_kind kind, enum place *place,
                   struct gvds_arena *arena)
{
    *place = PLACE_AT;
    if (value->kind == kind)
        return true;
    struct gvds_diag diag = {0};
    struct gvds_value given = *value, widened = gvds_integer(GVDS_INT32, 0);
    bool fits = true;
    if (kind == GVDS_FLOAT32) /* a cast would refuse what rounds to zero or infinity */
        *value = gvds_real(kind, (float)given.real);
    else
        fits = gvds_cast(value, gvds_type_of(kind), GVDS_EXPLICIT, arena, &diag);
    if (fits)
        widened = *value;
    bool ok = (fits || diag.errors) &&
              gvds_cast(&widened, gvds_type_of(given.kind), GVDS_EXPLICIT, arena, &diag);
    gvds_diag_clear(&diag);
    if (!ok)
        return false;
    int order = gvds_value_compare(&given, &widened);
    if (order < 0)
        *place = fits ? PLACE_JUST_BELOW : PLACE_BELOW_ALL;
    else if (order > 0)
        *place = fits ? PLACE_JUST_ABOVE : PLACE_ABOVE_ALL;
    return true;
}

static int compare_values(const void *a, const void *b)
{
    return gvds_value_compare(a, b);
}

static void sort_distinct(struct gvds_values *values)
{
    if (values->count < 2)
        return;
    qsort(values->items, values->count, sizeof *values->items, compare_values);
    size_t kept = 1;
    for (size_t i = 1; i < values->count; i++)
        if (!gvds_value_equal(&values->items[kept - 1], &values->items[i]))
            values->items[kept++] = values->items[i];
    values->count = kept;
}

static bool settle(struct gvds_condition *bound, bool holds)
{
    *bound = (struct gvds_condition){.test = holds ? GVDS_TEST_AND : GVDS_TEST_OR};
    return true;
}

static bool bind_list(struct gvds_exprs givens, const struct gvds_value *params,
                      struct gvds_condition *bound, struct gvds_arena *arena)
{
    GVDS_EACH(given, givens) {
        struct gvds_value value = *gvds_expr_given(*given, params);
        enum place place;
        if (gvds_is_null(&value)) {
            if (bound->test == GVDS_TEST_NOT_IN)
                return settle(bound, false);
        } else if (!narrow(&value, bound->kind, &place, arena) ||
                   (place == PLACE_AT && !GVDS_APPEND(arena, bound->values, value))) {
            return false;
        }
    }
    sort_distinct(&bound->values);
    if (!bound->values.count && bound->test == GVDS_TEST_IN)
        return settle(bound, false);
    if (!bound->values.count)
        bound->test = GVDS_TEST_NOT_NULL;
    return true;
}

static bool bind_comparison(struct gvds_value value, struct gvds_condition *bound,
                            struct gvds_arena *arena)
{
    enum place place;
    if (!narrow(&value, bound->kind, &place, arena))
        return false;
    bool wants_less = bound->op == GVDS_OP_LT || bound->op == GVDS_OP_LE;
    if (place == PLACE_BELOW_ALL || place == PLACE_ABOVE_ALL) {
        bound->test = GVDS_TEST_NOT_NULL;
        return wants_less == (place == PLACE_ABOVE_ALL) || settle(bound, false);
    }
    if (place == PLACE_JUST_BELOW)
        bound->op = wants_less ? GVDS_OP_LT : GVDS_OP_GE;
    else if (place == PLACE_JUST_ABOVE)
        bound->op = wants_less ? GVDS_OP_LE : GVDS_OP_GT;
    return GVDS_APPEND(arena, bound->values, value);
}

static bool bind_prefix(const struct gvds_value *pattern, const struct gvds_value *escape,
                        struct gvds_condition *bound, struct gvds_arena *arena)
{
    struct gvds_value prefix;
    enum gvds_pattern_rest rest;
    if (!gvds_pattern_split(pattern, escape, &prefix, &rest, arena))
        return false;
    if (rest == GVDS_PATTERN_ENDS)
        bound->test = GVDS_TEST_IN;
    return GVDS_APPEND(arena, bound->values, prefix);
}

static bool bind_parts(const struct gvds_condition *condition, const struct gvds_value *params,
                       struct gvds_condition *bound, struct gvds_arena *arena)
{
    bool decided = false;
    for (size_t i = 0; i < condition->parts.count && !decided; i++) {
        struct gvds_condition part;
        if (!gvds_condition_bind(&condition->parts.items[i], params, &part, arena) ||
            !gvds_condition_add(bound, &part, &decided, arena))
            return false;
    }
    if (bound->parts.count == 1)
        *bound = bound->parts.items[0];
    return true;
}

bool gvds_condition_bind(const struct gvds_condition *condition, const struct gvds_value *params,
                         struct gvds_condition *bound, struct gvds_arena *arena)
{
    enum gvds_test test = condition->test;
    *bound = (struct gvds_condition){
        .test = test, .column = condition->column, .kind = condition->kind, .op = condition->op};
    if (test == GVDS_TEST_AND || test == GVDS_TEST_OR)
        return bind_parts(condition, params, bound, arena);
    if (test == GVDS_TEST_IN || test == GVDS_TEST_NOT_IN)
        return bind_list(condition->givens, params, bound, arena);
    if (!condition->givens.count)
        return true;
    const struct gvds_value *value = gvds_expr_given(condition->givens.items[0], params);
    if (gvds_is_null(value))
        return settle(bound, false);
    if (test == GVDS_TEST_GIVEN)
        return settle(bound, gvds_is_true(value) == (condition->op == GVDS_OP_EQ));
    if (test == GVDS_TEST_COMPARE)
        return bind_comparison(*value, bound, arena);
    return bind_prefix(value, &condition->givens.items[1]->value, bound, arena);
}

bool gvds_condition_has_keys(const struct gvds_condition *condition, size_t column)
{
    if (condition->test != GVDS_TEST_AND && condition->test != GVDS_TEST_OR)
        return condition->test == GVDS_TEST_IN && condition->column == column;
    bool needs_all = condition->test == GVDS_TEST_OR;
    GVDS_EACH(part, condition->parts)
        if (gvds_condition_has_keys(part, column) != needs_all)
            return !needs_all;
    return needs_all;
}

/* Keeps those of `keys` that are among `others`. */
static void intersect(struct gvds_values *keys, struct gvds_values others)
{
    size_t kept = 0;
    GVDS_EACH(key, *keys)
        if (others.count && bsearch(key, others.items, others.count, sizeof *key, compare_values))
            keys->items[kept++] = *key;
    keys->count = kept;
}

bool gvds_condition_keys(const struct gvds_condition *bound, size_t column,
                         struct gvds_values *keys, struct gvds_arena *arena)
{
    *keys = bound->values;
    bool is_first = true;
    GVDS_EACH(part, bound->parts) {
        struct gvds_values more;
        if (!gvds_condition_has_keys(part, column))
            continue;
        if (!gvds_condition_keys(part, column, &more, arena))
            return false;
        if (bound->test == GVDS_TEST_AND && !is_first) {
            intersect(keys, more);
            continue;
        }
        is_first = false;
        GVDS_EACH(key, more)
            if (!GVDS_APPEND(arena, *keys, *key))
                return false;
    }
    if (bound->test == GVDS_TEST_OR)
        sort_distinct(keys);
    return true;
}
