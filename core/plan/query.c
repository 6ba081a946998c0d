/* One SELECT: as much of it as its source accepts, from the bottom up, and the rest here. */
#include "base/expr/function.h"
#include "base/expr/typing.h"
#include "core/plan/planner.h"

static bool is_never_true(struct gvds_exprs conditions)
{
    GVDS_EACH(condition, conditions)
        if ((*condition)->op == GVDS_OP_CONST && !gvds_is_true(&(*condition)->value))
            return true;
    return false;
}

/* Everything that is worked out after grouping or, without it, after filtering. */
static bool list_upper(struct gvds_arena *arena, const struct gvds_query *query,
                       struct gvds_exprs *upper)
{
    bool ok =
        GVDS_EXTEND(arena, *upper, query->outputs) && GVDS_EXTEND(arena, *upper, query->having);
    GVDS_EACH(key, query->order)
        ok = ok && GVDS_APPEND(arena, *upper, key->expr);
    return ok;
}

static bool list_aggregates(struct gvds_arena *arena, struct gvds_exprs exprs,
                            struct gvds_exprs *aggregates)
{
    GVDS_EACH(expr, exprs)
        if ((*expr)->op == GVDS_OP_AGGREGATE ? !gvds_exprs_include(arena, aggregates, *expr)
                                             : !list_aggregates(arena, (*expr)->args, aggregates))
            return false;
    return true;
}

/*
 * Filters that read an outer query join its row to ours. A subquery's tables are thus read once and
 * hashed, rather than asked again for each outer row.
 */
static struct gvds_node *plan_from(struct gvds_planner *planner, const struct gvds_query *query,
                                   struct gvds_exprs needs)
{
    const struct gvds_exprs none = {0};
    if (is_never_true(query->filters))
        return gvds_node_values(planner, needs, 0, none);
    if (!query->from)
        return gvds_node_filter(planner, gvds_node_values(planner, none, 1, none), query->filters);
    struct gvds_exprs own = {0}, correlated = {0};
    GVDS_EACH(filter, query->filters) {
        struct gvds_reach reach;
        struct gvds_exprs *list = &own;
        if (!gvds_reach_expr(planner, *filter, &reach))
            return NULL;
        GVDS_EACH(column, reach.free)
            list = gvds_relation_has(query->from, (*column)->relation) ? list : &correlated;
        if (!GVDS_APPEND(planner->arena, *list, *filter))
            return NULL;
    }
    if (!gvds_needs_add_all(planner, query->from, correlated, &needs))
        return NULL;
    enum gvds_lock enclosing = planner->lock;
    planner->lock = query->lock;
    struct gvds_node *node = gvds_plan_relation(planner, query->from, own, needs);
    planner->lock = enclosing;
    return correlated.count
               ? gvds_node_join(planner, gvds_node_values(planner, none, 1, none), node, correlated)
               : node;
}

/* Sets `node` to a scan if the fragment is accepted. */
static bool try_fragment(struct gvds_planner *planner, const struct gvds_query *fragment,
                         struct gvds_node **node)
{
    struct gvds_source *source = NULL;
    if (!is_never_true(fragment->filters) && !gvds_fragment_accepted(planner, fragment, &source))
        return false;
    *node = source ? gvds_fragment_scan(planner, source, fragment) : NULL;
    return !source || *node;
}

static struct gvds_expr *call_like(struct gvds_typing *typing, const char *name,
                                   const struct gvds_expr *model)
{
    struct gvds_expr *call = gvds_type_call(typing, name, 1, model->args.items);
    if (call) {
        call->distinct = model->distinct;
        call->filter = model->filter;
    }
    return call;
}

/* Adds to `parts` what a source must send for the output, and returns the output made of those. */
static struct gvds_expr *split_average(struct gvds_planner *planner, struct gvds_expr *output,
                                       struct gvds_exprs *parts)
{
    struct gvds_typing typing = {planner->arena, &planner->call->diag};
    if (output->op != GVDS_OP_AGGREGATE || output->type.kind != GVDS_DECIMAL ||
        strcmp(gvds_aggregate_name(output->aggregate), "avg") != 0)
        return gvds_exprs_include(planner->arena, parts, output) ? output : NULL;
    struct gvds_expr *operands[] = {call_like(&typing, "sum", output),
                                    call_like(&typing, "count", output)};
    for (size_t i = 0; i < GVDS_COUNT(operands); i++) {
        if (!gvds_exprs_include(planner->arena, parts, operands[i]))
            return NULL;
        operands[i] =
            gvds_type_cast(&typing, operands[i], gvds_type_of(GVDS_DECIMAL), GVDS_IMPLICIT);
    }
    return gvds_type_operator(&typing, GVDS_OP_DIVIDE, 2, operands);
}

/* Few sources divide decimals as we do, but most can sum and count. */
static bool try_grouped_fragment(struct gvds_planner *planner, struct gvds_query fragment,
                                 struct gvds_node **node)
{
    struct gvds_exprs outputs = fragment.outputs, rebuilt = {0};
    if (!try_fragment(planner, &fragment, node))
        return false;
    if (*node)
        return true;
    fragment.outputs = (struct gvds_exprs){0};
    GVDS_EACH(output, outputs) {
        struct gvds_expr *expr = split_average(planner, *output, &fragment.outputs);
        if (!expr || !GVDS_APPEND(planner->arena, rebuilt, expr))
            return false;
    }
    if (!try_fragment(planner, &fragment, node) ||
        (*node && !(*node = gvds_node_project(planner, *node, rebuilt))))
        return false;
    if (*node)
        (*node)->columns = outputs;
    return true;
}

/* The rows that `having` and the outputs read. Takes from `rest` whatever else the source does. */
static struct gvds_node *plan_rows(struct gvds_planner *planner, struct gvds_query *rest)
{
    struct gvds_arena *arena = planner->arena;
    struct gvds_exprs upper = {0}, aggregates = {0}, needs = {0};
    if (!list_upper(arena, rest, &upper) || !list_aggregates(arena, upper, &aggregates) ||
        !gvds_needs_add_all(planner, rest->from, rest->groups, &needs) ||
        !gvds_needs_add_all(planner, rest->from, rest->is_grouped ? aggregates : upper, &needs))
        return NULL;

    struct gvds_query lower = *rest;
    struct gvds_node *node = NULL;
    lower.outputs = rest->is_grouped ? (struct gvds_exprs){0} : needs;
    if (rest->is_grouped && !(GVDS_EXTEND(arena, lower.outputs, rest->groups) &&
                              GVDS_EXTEND(arena, lower.outputs, aggregates)))
        return NULL;
    bool has_tail = rest->order.count || rest->limit || rest->offset;
    if (has_tail && !rest->having.count && !rest->distinct && !try_fragment(planner, &lower, &node))
        return NULL;
    if (node) {
        rest->order.count = 0;
        rest->limit = rest->offset = NULL;
        return node;
    }
    if (!rest->is_grouped)
        return plan_from(planner, rest, needs);
    lower = (struct gvds_query){rest->from, rest->filters, true, rest->groups,
                                .outputs = lower.outputs};
    if (!try_grouped_fragment(planner, lower, &node))
        return NULL;
    return node ? node
                : gvds_node_aggregate(planner, plan_from(planner, rest, needs), rest->groups,
                                      aggregates);
}

static bool localize_row_counts(struct gvds_planner *planner, struct gvds_node *node,
                                const struct gvds_query *query)
{
    const struct gvds_exprs none = {0};
    return node &&
           (!query->limit || (node->limit = gvds_localize(planner, node, none, query->limit))) &&
           (!query->offset || (node->offset = gvds_localize(planner, node, none, query->offset)));
}

static struct gvds_node *add_limit(struct gvds_planner *planner, struct gvds_node *input,
                                   const struct gvds_query *query)
{
    if (!query->limit && !query->offset)
        return input;
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_LIMIT, input);
    return localize_row_counts(planner, node, query) ? node : NULL;
}

static struct gvds_node *add_sort(struct gvds_planner *planner, struct gvds_node *input,
                                  const struct gvds_query *query, struct gvds_exprs columns)
{
    if (!query->order.count)
        return input;
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_SORT, input);
    if (!node)
        return NULL;
    GVDS_EACH(item, query->order) {
        struct gvds_sort_key key = *item;
        size_t place;
        gvds_exprs_find(columns, key.expr, &place);
        key.expr = gvds_expr_slot(planner->arena, key.expr->type, place);
        if (!key.expr || !GVDS_APPEND(planner->arena, node->order, key))
            return NULL;
    }
    bool has_top = query->limit && gvds_expr_is_given(query->limit) &&
                   (!query->offset || gvds_expr_is_given(query->offset));
    return !has_top || localize_row_counts(planner, node, query) ? node : NULL;
}

static struct gvds_node *finish_here(struct gvds_planner *planner, struct gvds_node *node,
                                     const struct gvds_query *query)
{
    struct gvds_exprs columns = {0};
    struct gvds_indexes shown = {0};
    bool ok = GVDS_EXTEND(planner->arena, columns, query->outputs);
    for (size_t place = 0; place < query->outputs.count; place++)
        ok = ok && GVDS_APPEND(planner->arena, shown, place);
    GVDS_EACH(key, query->order)
        ok = ok && gvds_exprs_include(planner->arena, &columns, key->expr);
    if (!ok)
        return NULL;
    node = gvds_node_project(planner, gvds_node_filter(planner, node, query->having), columns);
    if (query->distinct)
        node = gvds_node_distinct(planner, node);
    node = add_limit(planner, add_sort(planner, node, query, columns), query);
    return gvds_node_pick(planner, node, shown);
}

struct gvds_node *gvds_plan_query(struct gvds_planner *planner, const struct gvds_query *query)
{
    struct gvds_node *node;
    if (!try_fragment(planner, query, &node))
        return NULL;
    if (node)
        return node;
    struct gvds_query rest = *query;
    node = plan_rows(planner, &rest);
    return finish_here(planner, node, &rest);
}
