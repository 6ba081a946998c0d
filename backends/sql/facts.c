/* What can be known of an expression without its values. */
#include "backends/sql/writer.h"

enum {
    /* The nodes that one question may visit: derived tables can double them at each level. */
    MAX_VISITS = 2000,
    /* A subquery is written twice only this near the top, or the text would grow likewise. */
    MAX_REPEATED_NESTING = 2,
};

static bool keeps_values(const struct gvds_expr *cast, bool across_kinds)
{
    enum gvds_kind from = cast->args.items[0]->type.kind, to = cast->type.kind;
    if (cast->type.length)
        return false;
    if (from == to || (from == GVDS_FLOAT32 && to == GVDS_FLOAT64) ||
        (gvds_kind_is_timestamp(from) && gvds_kind_is_timestamp(to)))
        return true;
    if (gvds_kind_is_integer(from) && gvds_kind_is_integer(to))
        return from < to;
    return across_kinds && ((gvds_kind_is_integer(from) && to == GVDS_DECIMAL) ||
                            ((from == GVDS_INT16 || from == GVDS_INT32) && to == GVDS_FLOAT64) ||
                            (from == GVDS_DATE && gvds_kind_is_timestamp(to)));
}

const struct gvds_expr *gvds_sql_uncast(const struct gvds_expr *expr, bool across_kinds)
{
    while (expr->op == GVDS_OP_CAST && keeps_values(expr, across_kinds))
        expr = expr->args.items[0];
    return expr;
}

bool gvds_sql_only_widens(const struct gvds_expr *cast)
{
    return keeps_values(cast, false);
}

bool gvds_sql_is_unbounded(const struct gvds_expr *expr)
{
    return !expr->type.length;
}

static bool is_subquery(const struct gvds_expr *expr, void *unused)
{
    (void)unused;
    return gvds_op_is_subquery(expr->op);
}

bool gvds_sql_is_repeatable(const struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    return !gvds_expr_has_op(expr, GVDS_OP_REMOTE) &&
           (writer->query_depth <= MAX_REPEATED_NESTING || !gvds_expr_any(expr, is_subquery, NULL));
}

bool gvds_sql_is_indexed(const struct gvds_expr *column)
{
    GVDS_EACH(index, column->relation->table->indexes)
        GVDS_EACH(member, index->columns)
            if (*member == column->index)
                return true;
    return false;
}

bool gvds_sql_contains(const struct gvds_relation *from, const struct gvds_relation *relation)
{
    return from == relation ||
           (from && from->kind == GVDS_RELATION_JOIN &&
            (gvds_sql_contains(from->left, relation) || gvds_sql_contains(from->right, relation)));
}

static bool is_column_of(const struct gvds_expr *expr, void *from)
{
    return expr->op == GVDS_OP_COLUMN && gvds_sql_contains(from, expr->relation);
}

bool gvds_sql_reads(const struct gvds_expr *expr, const struct gvds_relation *from)
{
    return gvds_expr_any(expr, is_column_of, (void *)from);
}

/* Whether every row of `from` has a row of `relation`. */
static bool is_always_joined(const struct gvds_relation *from, const struct gvds_relation *relation)
{
    if (!from || from->kind != GVDS_RELATION_JOIN)
        return from == relation;
    return (from->join != GVDS_JOIN_FULL && is_always_joined(from->left, relation)) ||
           (from->join == GVDS_JOIN_INNER && is_always_joined(from->right, relation));
}

static bool drops_nulls(const struct gvds_expr *filter, const struct gvds_expr *expr)
{
    if (filter->op == GVDS_OP_NOT && filter->args.items[0]->op == GVDS_OP_IS_NULL)
        filter = filter->args.items[0];
    else if (!gvds_op_is_comparison(filter->op) && filter->op != GVDS_OP_IN)
        return false;
    return gvds_expr_equal(gvds_sql_uncast(filter->args.items[0], true), expr) ||
           (gvds_op_is_comparison(filter->op) && gvds_expr_equal(filter->args.items[1], expr));
}

bool gvds_sql_is_never_null(const struct gvds_query *query, const struct gvds_expr *expr)
{
    if (expr->op == GVDS_OP_AGGREGATE)
        return strcmp(gvds_sql_rule_name(expr), "count") == 0;
    GVDS_EACH(filter, query->filters)
        if (drops_nulls(*filter, expr))
            return true;
    return gvds_sql_is_stored(expr) && gvds_column_of(expr)->flags & GVDS_COLUMN_NOT_NULL &&
           !(gvds_sql_traits(expr) & GVDS_SQL_ZERO_DATES) &&
           is_always_joined(query->from, expr->relation);
}

/* The `nth` expression whose values this one passes on unchanged, or NULL after the last. */
static const struct gvds_expr *alternative(const struct gvds_expr *expr, size_t nth)
{
    const struct gvds_exprs *args = &expr->args;
    if (expr->op == GVDS_OP_COALESCE)
        return nth < args->count ? args->items[nth] : NULL;
    if (expr->op == GVDS_OP_CASE && 2 * nth + 1 < args->count)
        return args->items[2 * nth + 1];
    if (expr->op == GVDS_OP_CASE)
        return 2 * nth < args->count ? args->items[2 * nth] : NULL;
    if (expr->op == GVDS_OP_SCALAR)
        return nth ? NULL : expr->query->outputs.items[0];
    if (expr->op != GVDS_OP_COLUMN)
        return NULL;
    const struct gvds_relation *relation = expr->relation;
    if (relation->kind == GVDS_RELATION_DERIVED)
        return nth ? NULL : relation->query->outputs.items[expr->index];
    if (nth < relation->branches.count)
        return relation->branches.items[nth]->outputs.items[expr->index];
    size_t position = nth * relation->table->columns.count + expr->index;
    return position < relation->values.count ? relation->values.items[position] : NULL;
}

static bool is_named(const struct gvds_expr *expr, const char *name)
{
    return strcmp(gvds_sql_rule_name(expr), name) == 0;
}

static int scale_of_constant(const struct gvds_value *value)
{
    if (!value->is_wide)
        return value->scale;
    const char *point = memchr(value->bytes, '.', value->size);
    return point ? (int)(value->bytes + value->size - point - 1) : 0;
}

static struct gvds_sql_scale scale_of(const struct gvds_expr *expr, size_t *visits);

static struct gvds_sql_scale scale_of_alternatives(const struct gvds_expr *expr, size_t *visits)
{
    struct gvds_sql_scale all = {.digits = -1, .is_fixed = true};
    const struct gvds_expr *each;
    for (size_t i = 0; (each = alternative(expr, i)); i++) {
        if (each->op == GVDS_OP_CONST && gvds_is_null(&each->value))
            continue;
        struct gvds_sql_scale one = scale_of(each, visits);
        all.is_fixed &= one.is_fixed && (all.digits < 0 || all.digits == one.digits);
        all.digits = one.digits > all.digits ? one.digits : all.digits;
    }
    all.digits = all.digits < 0 ? 0 : all.digits;
    return all;
}

static struct gvds_sql_scale scale_of_arithmetic(const struct gvds_expr *expr, size_t *visits)
{
    struct gvds_sql_scale all = {.is_fixed = expr->op != GVDS_OP_DIVIDE};
    GVDS_EACH(arg, expr->args) {
        struct gvds_sql_scale one = scale_of(*arg, visits);
        all.is_fixed &= one.is_fixed;
        if (expr->op == GVDS_OP_MULTIPLY)
            all.digits += (*arg)->op == GVDS_OP_PARAM ? GVDS_SQL_FACTOR_SCALE : one.digits;
        else if (one.digits > all.digits)
            all.digits = one.digits;
    }
    return all;
}

static struct gvds_sql_scale scale_of(const struct gvds_expr *expr, size_t *visits)
{
    static const struct gvds_sql_scale unknown = {GVDS_SQL_MYSQL_SCALE, false}, whole = {0, true};
    if (expr->type.kind != GVDS_DECIMAL)
        return gvds_kind_is_integer(expr->type.kind) ? whole : unknown;
    if (++*visits > MAX_VISITS || expr->op == GVDS_OP_PARAM)
        return unknown;
    if (expr->op == GVDS_OP_CONST)
        return (struct gvds_sql_scale){scale_of_constant(&expr->value), true};
    if (alternative(expr, 0))
        return scale_of_alternatives(expr, visits);
    if (expr->type.length || expr->op == GVDS_OP_REMOTE)
        return (struct gvds_sql_scale){expr->type.scale, true};
    if (expr->op >= GVDS_OP_ADD && expr->op <= GVDS_OP_NEGATE)
        return scale_of_arithmetic(expr, visits);
    if (expr->op == GVDS_OP_CAST || is_named(expr, "sum") || is_named(expr, "min") ||
        is_named(expr, "max") || is_named(expr, "abs"))
        return scale_of(expr->args.items[0], visits);
    if (is_named(expr, "round") && expr->args.count == 2) {
        const struct gvds_expr *digits = expr->args.items[1];
        bool is_known = digits->op == GVDS_OP_CONST && digits->value.integer >= 0 &&
                        digits->value.integer <= GVDS_SQL_MYSQL_SCALE;
        return is_known ? (struct gvds_sql_scale){(int)digits->value.integer, true} : unknown;
    }
    /* The rules extract only whole fields. */
    bool is_whole = is_named(expr, "round") || is_named(expr, "floor") || is_named(expr, "ceil") ||
                    is_named(expr, "ceiling") || is_named(expr, "extract");
    return is_whole ? whole : unknown;
}

struct gvds_sql_scale gvds_sql_scale_of(const struct gvds_expr *expr)
{
    size_t visits = 0;
    return scale_of(expr, &visits);
}

static size_t length_of(const struct gvds_expr *expr, size_t *visits)
{
    enum {
        MOST_IN_A_SCALAR = 96
    };
    if (expr->type.kind < GVDS_TEXT || expr->type.kind == GVDS_UUID)
        return MOST_IN_A_SCALAR;
    if (++*visits > MAX_VISITS || expr->op == GVDS_OP_PARAM)
        return SIZE_MAX;
    if (expr->op == GVDS_OP_CONST)
        return expr->value.size;
    if (expr->type.length)
        return (size_t)expr->type.length;
    if (expr->op == GVDS_OP_CONCAT) {
        size_t a = length_of(expr->args.items[0], visits);
        size_t b = length_of(expr->args.items[1], visits);
        return a > SIZE_MAX - b ? SIZE_MAX : a + b;
    }
    if (expr->op == GVDS_OP_CAST || is_named(expr, "min") || is_named(expr, "max") ||
        is_named(expr, "substring") || is_named(expr, "substr") || is_named(expr, "left") ||
        is_named(expr, "right") || is_named(expr, "btrim"))
        return length_of(expr->args.items[0], visits);
    size_t most = alternative(expr, 0) ? 0 : SIZE_MAX;
    const struct gvds_expr *each;
    for (size_t i = 0; (each = alternative(expr, i)); i++) {
        size_t length = length_of(each, visits);
        most = length > most ? length : most;
    }
    return most;
}

size_t gvds_sql_length_of(const struct gvds_expr *expr)
{
    size_t visits = 0;
    return length_of(expr, &visits);
}
