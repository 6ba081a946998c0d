#include "base/expr/expr.h"

#include "base/query.h"

struct gvds_expr *gvds_expr_new(struct gvds_arena *arena, enum gvds_op op, struct gvds_type type,
                                size_t count, struct gvds_expr *const *args)
{
    for (size_t i = 0; i < count; i++)
        if (!args[i])
            return NULL;
    struct gvds_expr *expr = GVDS_NEW(arena, struct gvds_expr);
    if (!expr)
        return NULL;
    expr->op = op;
    expr->type = type;
    expr->args.count = expr->args.capacity = count;
    expr->args.items = gvds_arena_copy(arena, args, count * sizeof *args);
    return expr->args.items ? expr : NULL;
}

struct gvds_expr *gvds_expr_const(struct gvds_arena *arena, struct gvds_type type,
                                  struct gvds_value value)
{
    struct gvds_expr *expr = gvds_expr_new(arena, GVDS_OP_CONST, type, 0, NULL);
    if (expr)
        expr->value = value;
    return expr;
}

static struct gvds_expr *indexed(struct gvds_arena *arena, enum gvds_op op, struct gvds_type type,
                                 size_t index)
{
    struct gvds_expr *expr = gvds_expr_new(arena, op, type, 0, NULL);
    if (expr)
        expr->index = index;
    return expr;
}

struct gvds_expr *gvds_expr_param(struct gvds_arena *arena, struct gvds_type type, size_t index)
{
    return indexed(arena, GVDS_OP_PARAM, type, index);
}

struct gvds_expr *gvds_expr_slot(struct gvds_arena *arena, struct gvds_type type, size_t index)
{
    return indexed(arena, GVDS_OP_SLOT, type, index);
}

struct gvds_expr *gvds_expr_column(struct gvds_arena *arena, const struct gvds_relation *relation,
                                   size_t index)
{
    struct gvds_expr *expr =
        indexed(arena, GVDS_OP_COLUMN, relation->table->columns.items[index].type, index);
    if (expr)
        expr->relation = relation;
    return expr;
}

struct gvds_expr *gvds_expr_clone(struct gvds_arena *arena, const struct gvds_expr *expr)
{
    struct gvds_expr *clone = gvds_arena_copy(arena, expr, sizeof *expr);
    if (!clone)
        return NULL;
    clone->args = (struct gvds_exprs){0};
    return GVDS_EXTEND(arena, clone->args, expr->args) ? clone : NULL;
}

static bool same_constant(const struct gvds_value *a, const struct gvds_value *b)
{
    if (a->kind != b->kind || a->is_wide != b->is_wide)
        return false;
    if (gvds_has_bytes(a))
        return a->size == b->size && (!a->size || memcmp(a->bytes, b->bytes, a->size) == 0);
    return gvds_is_null(a) || (a->integer == b->integer && a->scale == b->scale);
}

static bool same_aggregate(const struct gvds_expr *a, const struct gvds_expr *b)
{
    bool same =
        a->aggregate == b->aggregate && a->distinct == b->distinct &&
        a->order.count == b->order.count &&
        (a->filter && b->filter ? gvds_expr_equal(a->filter, b->filter) : a->filter == b->filter);
    for (size_t i = 0; same && i < a->order.count; i++) {
        const struct gvds_sort_key *left = &a->order.items[i], *right = &b->order.items[i];
        same = left->descending == right->descending && left->nulls_first == right->nulls_first &&
               gvds_expr_equal(left->expr, right->expr);
    }
    return same;
}

static bool same_node(const struct gvds_expr *a, const struct gvds_expr *b)
{
    switch (a->op) {
    case GVDS_OP_CONST:
        return same_constant(&a->value, &b->value);
    case GVDS_OP_PARAM:
    case GVDS_OP_SLOT:
    case GVDS_OP_COLUMN:
        return a->index == b->index && a->relation == b->relation;
    case GVDS_OP_CAST:
        return a->type.length == b->type.length && a->type.scale == b->type.scale &&
               (!a->type.length || a->coercion == b->coercion);
    case GVDS_OP_FUNCTION:
        return a->function == b->function;
    case GVDS_OP_AGGREGATE:
        return same_aggregate(a, b);
    case GVDS_OP_REMOTE:
        return a->source == b->source && strcmp(a->name, b->name) == 0;
    default:
        return !gvds_op_is_subquery(a->op) ||
               (a->query == b->query && a->comparison == b->comparison);
    }
}

bool gvds_expr_equal(const struct gvds_expr *a, const struct gvds_expr *b)
{
    if (a == b)
        return true;
    bool same = a->op == b->op && a->type.kind == b->type.kind && a->args.count == b->args.count &&
                same_node(a, b);
    for (size_t i = 0; same && i < a->args.count; i++)
        same = gvds_expr_equal(a->args.items[i], b->args.items[i]);
    return same;
}

bool gvds_expr_conjuncts(struct gvds_arena *arena, struct gvds_expr *expr, struct gvds_exprs *out)
{
    if (expr->op != GVDS_OP_AND)
        return GVDS_APPEND(arena, *out, expr);
    GVDS_EACH(arg, expr->args)
        if (!gvds_expr_conjuncts(arena, *arg, out))
            return false;
    return true;
}

static bool any_listed(struct gvds_exprs exprs, gvds_expr_test *test, void *context)
{
    GVDS_EACH(expr, exprs)
        if (gvds_expr_any(*expr, test, context))
            return true;
    return false;
}

static bool any_sort_key(struct gvds_sort_keys keys, gvds_expr_test *test, void *context)
{
    GVDS_EACH(key, keys)
        if (gvds_expr_any(key->expr, test, context))
            return true;
    return false;
}

bool gvds_expr_any(const struct gvds_expr *expr, gvds_expr_test *test, void *context)
{
    if (!expr)
        return false;
    if (test(expr, context) || any_listed(expr->args, test, context))
        return true;
    if (expr->op == GVDS_OP_AGGREGATE)
        return gvds_expr_any(expr->filter, test, context) ||
               any_sort_key(expr->order, test, context);
    return gvds_op_is_subquery(expr->op) && gvds_query_any(expr->query, test, context);
}

bool gvds_relation_any(const struct gvds_relation *relation, gvds_expr_test *test, void *context)
{
    if (!relation)
        return false;
    GVDS_EACH(branch, relation->branches)
        if (gvds_query_any(*branch, test, context))
            return true;
    return gvds_query_any(relation->query, test, context) ||
           any_listed(relation->values, test, context) ||
           gvds_relation_any(relation->left, test, context) ||
           gvds_relation_any(relation->right, test, context) ||
           any_listed(relation->conditions, test, context);
}

bool gvds_query_any(const struct gvds_query *query, gvds_expr_test *test, void *context)
{
    return query &&
           (gvds_relation_any(query->from, test, context) ||
            any_listed(query->filters, test, context) || any_listed(query->groups, test, context) ||
            any_listed(query->having, test, context) || any_listed(query->outputs, test, context) ||
            any_sort_key(query->order, test, context) ||
            gvds_expr_any(query->limit, test, context) ||
            gvds_expr_any(query->offset, test, context));
}

static bool has_op(const struct gvds_expr *expr, void *op)
{
    return expr->op == *(enum gvds_op *)op;
}

bool gvds_expr_has_op(const struct gvds_expr *expr, enum gvds_op op)
{
    return gvds_expr_any(expr, has_op, &op);
}
