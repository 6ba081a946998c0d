/* Comparisons of values and of rows, with each other, with lists and with subqueries. */
#include "core/bind/binder.h"

void gvds_param_describe(struct gvds_expr *expr, struct gvds_type column)
{
    if (expr->op == GVDS_OP_PARAM && expr->type.kind == column.kind)
        expr->type = column;
}

struct gvds_expr *gvds_bind_compare(struct gvds_binder *b, enum gvds_op op, struct gvds_expr *left,
                                    struct gvds_expr *right)
{
    struct gvds_expr *args[] = {left, right};
    struct gvds_expr *comparison = gvds_type_operator(&b->typing, op, 2, args);
    for (size_t i = 0; comparison && i < 2; i++)
        if (args[i]->op == GVDS_OP_COLUMN)
            gvds_param_describe(args[1 - i], args[i]->type);
    return comparison;
}

static struct gvds_expr *join_all(struct gvds_binder *b, enum gvds_op op, size_t count,
                                  struct gvds_expr **args)
{
    return count == 1 ? args[0] : gvds_type_operator(&b->typing, op, count, args);
}

static struct gvds_expr *join_two(struct gvds_binder *b, enum gvds_op op, struct gvds_expr *left,
                                  struct gvds_expr *right)
{
    return join_all(b, op, 2, (struct gvds_expr *[]){left, right});
}

/* The values of a row, or else the one value. The result holds each `uses` times. */
static bool bind_row(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_node *const *node,
                     size_t uses, struct gvds_exprs *row)
{
    struct gvds_node *const *parts = (*node)->kind == GVDS_NODE_ROW ? (*node)->args.items : node;
    row->count = parts == node ? 1 : (*node)->args.count;
    if (!(row->items = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, row->count)))
        return false;
    for (size_t i = 0; i < row->count; i++)
        if (!(row->items[i] = gvds_bind_shared(b, scope, parts[i], uses)))
            return false;
    return true;
}

/* The first pair that is not equal decides. */
static struct gvds_expr *order_rows(struct gvds_binder *b, enum gvds_op op, struct gvds_exprs left,
                                    struct gvds_exprs right)
{
    enum gvds_op strict = op == GVDS_OP_LT || op == GVDS_OP_LE ? GVDS_OP_LT : GVDS_OP_GT;
    if (!gvds_bind_limit(b, b->depth + 2 * left.count, GVDS_MAX_NESTING, "levels of nesting"))
        return NULL;
    size_t i = left.count - 1;
    struct gvds_expr *rest = gvds_bind_compare(b, op, left.items[i], right.items[i]);
    while (rest && i--) {
        struct gvds_expr *equal = gvds_bind_compare(b, GVDS_OP_EQ, left.items[i], right.items[i]);
        struct gvds_expr *decided =
            equal ? gvds_bind_compare(b, strict, left.items[i], right.items[i]) : NULL;
        rest = join_two(b, GVDS_OP_OR, decided, join_two(b, GVDS_OP_AND, equal, rest));
    }
    return rest;
}

static bool is_ordering(enum gvds_op op)
{
    return op >= GVDS_OP_LT && op <= GVDS_OP_GE;
}

static struct gvds_expr *compare_rows(struct gvds_binder *b, enum gvds_op op,
                                      struct gvds_exprs left, struct gvds_exprs right)
{
    if (left.count != right.count)
        return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                                   "a row of %zu is compared with a row of %zu", left.count,
                                   right.count));
    if (is_ordering(op))
        return order_rows(b, op, left, right);
    struct gvds_expr **pairs = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, left.count);
    for (size_t i = 0; pairs && i < left.count; i++)
        if (!(pairs[i] = gvds_bind_compare(b, op, left.items[i], right.items[i])))
            return NULL;
    return pairs ? join_all(b, op == GVDS_OP_NE ? GVDS_OP_OR : GVDS_OP_AND, left.count, pairs)
                 : NULL;
}

static struct gvds_expr *new_subquery(struct gvds_binder *b, enum gvds_op op, struct gvds_type type,
                                      struct gvds_query *query, struct gvds_expr *tested)
{
    struct gvds_expr *expr = gvds_expr_new(b->arena, op, type, op == GVDS_OP_ANY, &tested);
    if (expr) {
        expr->query = query;
        expr->comparison = GVDS_OP_EQ;
    }
    return expr;
}

/* Makes the query: SELECT row <op> (its columns) FROM (select). */
static struct gvds_query *compare_row_inside(struct gvds_binder *b, struct gvds_scope *scope,
                                             const struct gvds_node *node,
                                             const struct gvds_select *select)
{
    struct gvds_exprs left;
    struct gvds_selection selection;
    size_t aggregates = scope->aggregates;
    if (!bind_row(b, scope, node->args.items, 1 + is_ordering(node->op), &left) ||
        !gvds_bind_select(b, scope, select, &selection))
        return NULL;
    if (scope->aggregates != aggregates)
        return no_result(
            gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED,
                      "comparing a row of aggregates with a subquery is not supported"));
    if (!gvds_selection_wrap(b, &selection))
        return NULL;
    struct gvds_exprs *outputs = &selection.query->outputs;
    outputs->items[0] = compare_rows(b, node->op, left, *outputs);
    outputs->count = 1;
    return outputs->items[0] ? selection.query : NULL;
}

static struct gvds_expr *bind_row_any(struct gvds_binder *b, struct gvds_scope *scope,
                                      const struct gvds_node *node, bool is_filter)
{
    struct gvds_type boolean = gvds_type_of(GVDS_BOOL);
    struct gvds_query *query = compare_row_inside(b, scope, node, node->select);
    struct gvds_expr *truth = query ? gvds_expr_const(b->arena, boolean, gvds_bool(true)) : NULL;
    if (!truth)
        return NULL;
    if (!is_filter)
        return new_subquery(b, GVDS_OP_ANY, boolean, query, truth);
    if (!gvds_expr_conjuncts(b->arena, query->outputs.items[0], &query->filters))
        return NULL;
    query->outputs.items[0] = truth;
    return new_subquery(b, GVDS_OP_EXISTS, boolean, query, NULL);
}

static struct gvds_expr *bind_row_null(struct gvds_binder *b, struct gvds_exprs row,
                                       bool is_negated)
{
    GVDS_EACH(part, row)
        *part = gvds_type_operator(&b->typing, GVDS_OP_IS_NULL, 1, part);
    /* IS NOT NULL holds if no part is NULL. */
    return join_all(b, is_negated ? GVDS_OP_OR : GVDS_OP_AND, row.count, row.items);
}

static struct gvds_expr *bind_row_test(struct gvds_binder *b, struct gvds_scope *scope,
                                       const struct gvds_node *node)
{
    size_t count = node->args.count - 1, uses = 1 + is_ordering(node->op);
    struct gvds_exprs left, right;
    if (count == 1 && node->args.items[1]->kind == GVDS_NODE_SCALAR &&
        gvds_op_is_comparison(node->op)) {
        struct gvds_query *query = compare_row_inside(b, scope, node, node->args.items[1]->select);
        return query ? new_subquery(b, GVDS_OP_SCALAR, gvds_type_of(GVDS_BOOL), query, NULL) : NULL;
    }
    if (!bind_row(b, scope, node->args.items, count > 1 ? count : uses, &left))
        return NULL;
    if (node->op == GVDS_OP_IS_NULL)
        return bind_row_null(b, left, node->is_negated);
    struct gvds_expr **matches = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, count);
    for (size_t i = 0; matches && i < count; i++)
        if (!bind_row(b, scope, &node->args.items[i + 1], uses, &right) ||
            !(matches[i] =
                  compare_rows(b, node->op == GVDS_OP_IN ? GVDS_OP_EQ : node->op, left, right)))
            return NULL;
    return matches ? join_all(b, GVDS_OP_OR, count, matches) : NULL;
}

struct gvds_expr *gvds_bind_test(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_node *node)
{
    if (node->args.items[0]->kind == GVDS_NODE_ROW)
        return bind_row_test(b, scope, node);
    struct gvds_expr **args = gvds_bind_args(b, scope, node);
    if (!args)
        return NULL;
    if (node->op != GVDS_OP_IN && node->op != GVDS_OP_IS_NULL)
        return gvds_bind_compare(b, node->op, args[0], args[1]);
    struct gvds_expr *test = gvds_type_operator(&b->typing, node->op, node->args.count, args);
    for (size_t i = 1; args[0]->op == GVDS_OP_COLUMN && i < node->args.count; i++)
        gvds_param_describe(args[i], args[0]->type);
    return test;
}

static struct gvds_expr *within(struct gvds_binder *b, struct gvds_exprs tested,
                                struct gvds_exprs low, struct gvds_exprs high)
{
    struct gvds_expr *above = compare_rows(b, GVDS_OP_GE, tested, low);
    return above ? join_two(b, GVDS_OP_AND, above, compare_rows(b, GVDS_OP_LE, tested, high))
                 : NULL;
}

struct gvds_expr *gvds_bind_between(struct gvds_binder *b, struct gvds_scope *scope,
                                    const struct gvds_node *node)
{
    struct gvds_node *const *parts = node->args.items;
    struct gvds_exprs tested, low, high;
    size_t uses = (node->is_symmetric ? 2 : 1) * (parts[0]->kind == GVDS_NODE_ROW ? 2 : 1);
    if (!bind_row(b, scope, &parts[0], 2 * uses, &tested) ||
        !bind_row(b, scope, &parts[1], uses, &low) || !bind_row(b, scope, &parts[2], uses, &high))
        return NULL;
    struct gvds_expr *ascending = within(b, tested, low, high);
    return ascending && node->is_symmetric
               ? join_two(b, GVDS_OP_OR, ascending, within(b, tested, high, low))
               : ascending;
}

static bool bind_one_column(struct gvds_binder *b, struct gvds_scope *scope,
                            const struct gvds_select *select, struct gvds_selection *selection,
                            struct gvds_result_columns *columns)
{
    return gvds_bind_select(b, scope, select, selection) &&
           gvds_selection_describe(b, selection, columns) &&
           (columns->count == 1 ||
            gvds_fail(b->diag, GVDS_STATE_SYNTAX, "the subquery must return one column, not %zu",
                      columns->count));
}

static struct gvds_expr *bind_any(struct gvds_binder *b, struct gvds_scope *scope,
                                  const struct gvds_node *node)
{
    struct gvds_selection selection;
    struct gvds_result_columns columns = {0};
    struct gvds_expr *tested = gvds_bind_expr(b, scope, node->args.items[0]);
    if (!tested || !bind_one_column(b, scope, node->select, &selection, &columns))
        return NULL;
    /* A comparison with a stand-in for the output shows which casts are needed. */
    struct gvds_expr *trial =
        gvds_bind_compare(b, node->op, tested, gvds_expr_slot(b->arena, columns.items[0].type, 0));
    if (!trial ||
        !gvds_selection_convert(b, &selection, &trial->args.items[1]->type, GVDS_IMPLICIT))
        return NULL;
    struct gvds_expr *any =
        new_subquery(b, GVDS_OP_ANY, trial->type, selection.query, trial->args.items[0]);
    if (any)
        any->comparison = node->op;
    return any;
}

struct gvds_expr *gvds_bind_subquery(struct gvds_binder *b, struct gvds_scope *scope,
                                     const struct gvds_node *node, bool is_filter)
{
    struct gvds_selection selection;
    struct gvds_result_columns columns = {0};
    if (node->kind == GVDS_NODE_ANY)
        return node->args.items[0]->kind == GVDS_NODE_ROW ? bind_row_any(b, scope, node, is_filter)
                                                          : bind_any(b, scope, node);
    if (node->kind == GVDS_NODE_EXISTS)
        return gvds_bind_select(b, scope, node->select, &selection) &&
                       gvds_selection_describe(b, &selection, &columns)
                   ? new_subquery(b, GVDS_OP_EXISTS, gvds_type_of(GVDS_BOOL), selection.query, NULL)
                   : NULL;
    if (!bind_one_column(b, scope, node->select, &selection, &columns))
        return NULL;
    b->label = columns.items[0].name;
    return new_subquery(b, GVDS_OP_SCALAR, columns.items[0].type, selection.query, NULL);
}
