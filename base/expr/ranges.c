/* Regions share their lists, so a list is changed only by the function that has just made it. */
#include "base/expr/ranges.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/expr/positions.h"

struct narrowing {
    const struct gvds_relation *relation;
    const struct gvds_value *params;
    gvds_column_test *is_trusted;
    struct gvds_arena *arena;
};

uint64_t gvds_column_id(const char *name, size_t size)
{
    return XXH3_64bits(name, size);
}

/* Lists of ranges */

static bool ranges_meet(const struct gvds_range *a, const struct gvds_range *b)
{
    return a->low <= b->high && b->low <= a->high &&
           (!a->point || !b->point || a->point == b->point);
}

static void absorb(struct gvds_range *into, const struct gvds_range *later)
{
    if (into->point != later->point || into->high != later->high)
        into->point = 0;
    if (into->high < later->high)
        into->high = later->high;
}

static int by_low(const void *left, const void *right)
{
    const struct gvds_range *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
}

/* Sorts, joins ranges that meet, and then joins neighbours until few enough are left. */
static void tidy(struct gvds_column_ranges *column)
{
    struct gvds_range *ranges = column->ranges.items;
    size_t count = 1;
    if (column->ranges.count < 2)
        return;
    qsort(ranges, column->ranges.count, sizeof *ranges, by_low);
    for (size_t i = 1; i < column->ranges.count; i++) {
        if (ranges_meet(&ranges[count - 1], &ranges[i]))
            absorb(&ranges[count - 1], &ranges[i]);
        else
            ranges[count++] = ranges[i];
    }
    for (size_t i = 1, kept = 1; count > GVDS_MAX_RANGES && i < count; i++) {
        if (i * GVDS_MAX_RANGES / count < kept)
            absorb(&ranges[kept - 1], &ranges[i]);
        else
            ranges[kept++] = ranges[i];
    }
    column->ranges.count = count < GVDS_MAX_RANGES ? count : GVDS_MAX_RANGES;
    column->ranges.capacity = column->ranges.count;
}

static bool families_agree(uint32_t a, uint32_t b)
{
    return a == b || a == GVDS_FAMILY_NULL || b == GVDS_FAMILY_NULL;
}

static bool intersect(struct gvds_column_ranges *column, const struct gvds_column_ranges *other,
                      struct gvds_arena *arena)
{
    if (!families_agree(column->family, other->family))
        return true;
    struct gvds_column_ranges both = {.column = column->column,
                                      .family = column->family | other->family};
    GVDS_EACH(a, column->ranges) {
        GVDS_EACH(b, other->ranges) {
            struct gvds_range common = {a->low > b->low ? a->low : b->low,
                                        a->high < b->high ? a->high : b->high, a->point | b->point};
            if (ranges_meet(a, b) && !GVDS_APPEND(arena, both.ranges, common))
                return false;
        }
    }
    tidy(&both);
    *column = both;
    return true;
}

static bool columns_may_overlap(const struct gvds_column_ranges *a,
                                const struct gvds_column_ranges *b)
{
    if (!families_agree(a->family, b->family))
        return true;
    for (size_t i = 0; i < a->ranges.count; i++) {
        const struct gvds_range *range = &a->ranges.items[i];
        for (size_t j = 0; j < b->ranges.count && b->ranges.items[j].low <= range->high; j++)
            if (ranges_meet(range, &b->ranges.items[j]))
                return true;
    }
    return false;
}

/* Regions */

static struct gvds_column_ranges *find(struct gvds_region region, uint64_t id)
{
    GVDS_EACH(column, region) {
        if (column->column == id)
            return column;
    }
    return NULL;
}

static bool holds_no_row(struct gvds_region region)
{
    GVDS_EACH(column, region) {
        if (!column->ranges.count)
            return true;
    }
    return false;
}

static bool restrict_column(struct gvds_region *region, const struct gvds_column_ranges *column,
                            struct gvds_arena *arena)
{
    struct gvds_column_ranges *known = find(*region, column->column);
    if (known)
        return intersect(known, column, arena);
    return region->count >= GVDS_MAX_REGION_COLUMNS || GVDS_APPEND(arena, *region, *column);
}

/* Restricts one column to what any of the branches allows, if they all say something of it. */
static bool restrict_to_union(struct gvds_region *region, const struct gvds_region *branches,
                              size_t count, struct gvds_arena *arena, uint64_t id)
{
    struct gvds_column_ranges any = {.column = id};
    for (size_t i = 0; i < count; i++) {
        const struct gvds_column_ranges *column = find(branches[i], id);
        if (!column || !families_agree(any.family, column->family))
            return true;
        any.family |= column->family;
        if (!GVDS_EXTEND(arena, any.ranges, column->ranges))
            return false;
    }
    tidy(&any);
    return restrict_column(region, &any, arena);
}

/* Conditions */

static const struct gvds_expr *without_casts(const struct gvds_expr *expr)
{
    while (expr->op == GVDS_OP_CAST &&
           gvds_cast_keeps_position(expr->args.items[0]->type.kind, expr->type))
        expr = expr->args.items[0];
    return expr;
}

static const struct gvds_expr *as_column(const struct narrowing *n, const struct gvds_expr *expr)
{
    expr = without_casts(expr);
    bool is_ours = expr->op == GVDS_OP_COLUMN && expr->relation == n->relation;
    return is_ours && n->is_trusted(expr) ? expr : NULL;
}

/* The value, if it is known and can be placed among those of the column. */
static const struct gvds_value *as_value(const struct narrowing *n, const struct gvds_expr *expr,
                                         const struct gvds_expr *column)
{
    expr = without_casts(expr);
    if (expr->op != GVDS_OP_CONST && (expr->op != GVDS_OP_PARAM || !n->params))
        return NULL;
    const struct gvds_value *value = gvds_expr_given(expr, n->params);
    bool is_akin = gvds_family_of(value->kind) == gvds_family_of(column->type.kind);
    return is_akin || gvds_is_null(value) ? value : NULL;
}

static bool allow(const struct narrowing *n, struct gvds_region *region,
                  const struct gvds_expr *column, const struct gvds_range *ranges, size_t count)
{
    const char *name = gvds_column_of(column)->name;
    struct gvds_column_ranges allowed = {
        gvds_column_id(name, strlen(name)),
        gvds_family_of(column->type.kind),
        {count ? gvds_arena_copy(n->arena, ranges, count * sizeof *ranges) : NULL, count, count}};
    if (count && !allowed.ranges.items)
        return false;
    tidy(&allowed);
    return restrict_column(region, &allowed, n->arena);
}

static bool narrow_comparison(const struct narrowing *n, struct gvds_region *region,
                              const struct gvds_expr *expr, bool truth)
{
    bool is_reversed = !as_column(n, expr->args.items[0]);
    const struct gvds_expr *column = as_column(n, expr->args.items[is_reversed]);
    const struct gvds_value *value =
        column ? as_value(n, expr->args.items[!is_reversed], column) : NULL;
    if (!value)
        return true;
    bool null_is_value = expr->op == GVDS_OP_NOT_DISTINCT;
    if (gvds_is_null(value))
        return allow(n, region, column, truth ? &GVDS_RANGE_NULL : &GVDS_RANGE_NOT_NULL,
                     null_is_value);

    enum gvds_op op = null_is_value ? GVDS_OP_EQ : expr->op;
    struct gvds_range own = gvds_range_of(value, n->arena), ranges[4];
    bool is_exact = gvds_position_is_exact(column->type.kind, value);
    size_t count = 0;
    if (null_is_value && !truth)
        ranges[count++] = GVDS_RANGE_NULL;
    if (gvds_comparison_holds(op, is_reversed ? 1 : -1) == truth)
        ranges[count++] = (struct gvds_range){1, own.high - is_exact, 0};
    if (gvds_comparison_holds(op, 0) == truth)
        ranges[count++] = own;
    if (gvds_comparison_holds(op, is_reversed ? -1 : 1) == truth)
        ranges[count++] = (struct gvds_range){own.low + is_exact, UINT64_MAX, 0};
    return allow(n, region, column, ranges, count);
}

static bool narrow_in(const struct narrowing *n, struct gvds_region *region,
                      const struct gvds_expr *column, struct gvds_exprs args)
{
    struct gvds_range *ranges = GVDS_NEW_ARRAY(n->arena, struct gvds_range, args.count);
    size_t count = 0;
    if (!ranges)
        return false;
    for (size_t i = 1; i < args.count; i++) {
        const struct gvds_value *value = as_value(n, args.items[i], column);
        if (!value)
            ranges[count++] = GVDS_RANGE_NOT_NULL;
        else if (!gvds_is_null(value))
            ranges[count++] = gvds_range_of(value, n->arena);
    }
    return allow(n, region, column, ranges, count);
}

static bool narrow_like(const struct narrowing *n, struct gvds_region *region,
                        const struct gvds_expr *column, struct gvds_exprs args)
{
    const struct gvds_value *pattern = as_value(n, args.items[1], column);
    const struct gvds_value *escape = as_value(n, args.items[2], column);
    if (!pattern || !escape)
        return true;
    size_t size = 0;
    while (size < pattern->size && pattern->bytes[size] != '%' && pattern->bytes[size] != '_' &&
           !(escape->size && pattern->bytes[size] == *escape->bytes))
        size++;
    /* Spaces may match the padding of character(n), which has no part in its position. */
    while (size && pattern->bytes[size - 1] == ' ')
        size--;
    struct gvds_range range = gvds_range_of_prefix(pattern->bytes, size);
    return allow(n, region, column, &range, 1);
}

static bool narrow(const struct narrowing *n, struct gvds_region *region,
                   const struct gvds_expr *expr, bool truth);

static bool narrow_by_all(const struct narrowing *n, struct gvds_region *region,
                          struct gvds_exprs conditions, bool truth)
{
    GVDS_EACH(condition, conditions) {
        if (!narrow(n, region, *condition, truth))
            return false;
    }
    return true;
}

static bool narrow_by_any(const struct narrowing *n, struct gvds_region *region,
                          struct gvds_exprs conditions, bool truth)
{
    struct gvds_region *branches = GVDS_NEW_ARRAY(n->arena, struct gvds_region, conditions.count);
    size_t count = 0;
    if (!branches)
        return false;
    GVDS_EACH(condition, conditions) {
        branches[count] = (struct gvds_region){0};
        if (!narrow(n, &branches[count], *condition, truth))
            return false;
        if (!branches[count].count)
            return true;
        count += !holds_no_row(branches[count]);
    }
    GVDS_EACH(column, branches[0]) {
        if (!restrict_to_union(region, branches, count, n->arena, column->column))
            return false;
    }
    return true;
}

/* Narrows to the rows for which `expr` is `truth`. Where it is NULL, it is neither. */
static bool narrow(const struct narrowing *n, struct gvds_region *region,
                   const struct gvds_expr *expr, bool truth)
{
    const struct gvds_expr *column;
    switch (expr->op) {
    case GVDS_OP_NOT:
        return narrow(n, region, expr->args.items[0], !truth);
    case GVDS_OP_AND:
    case GVDS_OP_OR:
        return ((expr->op == GVDS_OP_AND) == truth ? narrow_by_all
                                                   : narrow_by_any)(n, region, expr->args, truth);
    case GVDS_OP_EQ ... GVDS_OP_NOT_DISTINCT:
        return narrow_comparison(n, region, expr, truth);
    case GVDS_OP_COLUMN: {
        struct gvds_value value = gvds_bool(truth);
        struct gvds_range range = gvds_range_of(&value, n->arena);
        return !as_column(n, expr) || allow(n, region, expr, &range, 1);
    }
    case GVDS_OP_IS_NULL ... GVDS_OP_ILIKE:
        if (!(column = as_column(n, expr->args.items[0])))
            return true;
        if (!truth || expr->op == GVDS_OP_ILIKE)
            return allow(n, region, column, &GVDS_RANGE_NOT_NULL, 1);
        if (expr->op == GVDS_OP_IS_NULL)
            return allow(n, region, column, &GVDS_RANGE_NULL, 1);
        return (expr->op == GVDS_OP_IN ? narrow_in : narrow_like)(n, region, column, expr->args);
    default:
        return true;
    }
}

bool gvds_region_narrow(struct gvds_region *region, const struct gvds_relation *relation,
                        struct gvds_exprs conditions, const struct gvds_value *params,
                        gvds_column_test *is_trusted, struct gvds_arena *arena)
{
    struct narrowing n = {relation, params, is_trusted, arena};
    struct gvds_region own = {0};
    if (!GVDS_EXTEND(arena, own, *region) || !narrow_by_all(&n, &own, conditions, true))
        return false;
    *region = own;
    return true;
}

bool gvds_region_assign(struct gvds_region *region, const char *column,
                        const struct gvds_value *values, size_t count, size_t stride,
                        struct gvds_arena *arena)
{
    struct gvds_column_ranges assigned = {.column = gvds_column_id(column, strlen(column))};
    struct gvds_region own = {0};
    GVDS_EACH(other, *region) {
        if (other->column != assigned.column && !GVDS_APPEND(arena, own, *other))
            return false;
    }
    *region = own;
    if (!values || own.count >= GVDS_MAX_REGION_COLUMNS)
        return true;
    for (size_t i = 0; i < count; i++) {
        const struct gvds_value *value = &values[i * stride];
        if (!families_agree(assigned.family, gvds_family_of(value->kind)))
            return true;
        assigned.family |= gvds_family_of(value->kind);
        if (!GVDS_APPEND(arena, assigned.ranges, gvds_range_of(value, arena)))
            return false;
    }
    tidy(&assigned);
    return GVDS_APPEND(arena, *region, assigned);
}

bool gvds_regions_may_overlap(struct gvds_region a, struct gvds_region b)
{
    GVDS_EACH(column, a) {
        const struct gvds_column_ranges *other = find(b, column->column);
        if (other && !columns_may_overlap(column, other))
            return false;
    }
    return !holds_no_row(a) && !holds_no_row(b);
}
