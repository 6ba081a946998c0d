/* The items of FROM other than joins. */
#include "core/plan/planner.h"

static bool list_columns(struct gvds_planner *planner, const struct gvds_relation *relation,
                         struct gvds_exprs *columns)
{
    for (size_t i = 0; i < relation->table->columns.count; i++) {
        struct gvds_expr *column = gvds_expr_column(planner->arena, relation, i);
        if (!column || !GVDS_APPEND(planner->arena, *columns, column))
            return false;
    }
    return true;
}

/* Rewrites an expression over the relation's columns as one over what `query` puts in them. */
static struct gvds_expr *substitute(struct gvds_arena *arena, struct gvds_expr *expr,
                                    const struct gvds_relation *relation,
                                    const struct gvds_query *query)
{
    if (expr->op == GVDS_OP_COLUMN && expr->relation == relation)
        return query->outputs.items[expr->index];
    if (!expr->args.count)
        return expr;
    struct gvds_expr *copy = gvds_expr_clone(arena, expr);
    if (!copy)
        return NULL;
    GVDS_EACH(arg, copy->args)
        if (!(*arg = substitute(arena, *arg, relation, query)))
            return NULL;
    return copy;
}

/* Moves into the query each filter that means the same there, and leaves the others in `kept`. */
static bool sink_filters(struct gvds_planner *planner, const struct gvds_relation *relation,
                         struct gvds_query *query, struct gvds_exprs filters,
                         struct gvds_exprs *kept)
{
    struct gvds_arena *arena = planner->arena;
    query->filters.capacity = query->filters.count;
    query->having.capacity = query->having.count;
    GVDS_EACH(filter, filters) {
        struct gvds_expr *inner = substitute(arena, *filter, relation, query);
        struct gvds_reach reach;
        if (!inner || !gvds_reach_expr(planner, inner, &reach))
            return false;
        bool stays = query->limit || query->offset || reach.is_volatile || reach.has_subquery;
        bool is_on_groups = query->is_grouped &&
                            (!query->groups.count || gvds_expr_has_op(inner, GVDS_OP_AGGREGATE));
        struct gvds_exprs *list = stays ? kept : is_on_groups ? &query->having : &query->filters;
        if (!GVDS_APPEND(arena, *list, stays ? *filter : inner))
            return false;
    }
    return true;
}

/* Plans one query as the relation, with only the needed columns where that is allowed. */
static struct gvds_node *plan_as(struct gvds_planner *planner, const struct gvds_relation *relation,
                                 struct gvds_query query, struct gvds_exprs filters,
                                 struct gvds_exprs needs)
{
    struct gvds_exprs kept = {0}, wanted = {0}, columns = {0}, outputs = {0};
    if (!sink_filters(planner, relation, &query, filters, &kept) ||
        !(query.distinct ? list_columns(planner, relation, &wanted)
                         : GVDS_EXTEND(planner->arena, wanted, needs)) ||
        !gvds_needs_add_all(planner, relation, kept, &wanted))
        return NULL;
    GVDS_EACH(need, wanted)
        if ((*need)->op == GVDS_OP_COLUMN &&
            !(GVDS_APPEND(planner->arena, columns, *need) &&
              GVDS_APPEND(planner->arena, outputs, query.outputs.items[(*need)->index])))
            return NULL;
    query.outputs = outputs;
    query.lock = query.lock ? query.lock : planner->lock;
    struct gvds_node *node = gvds_plan_query(planner, &query);
    if (node)
        node->columns = columns;
    return gvds_node_filter(planner, node, kept);
}

static struct gvds_node *combine(struct gvds_planner *planner, const struct gvds_relation *set,
                                 struct gvds_node *left, struct gvds_node *right)
{
    bool is_union = set->set == GVDS_SET_UNION;
    struct gvds_node *node =
        is_union && left->kind == GVDS_NODE_APPEND
            ? left
            : gvds_node_over(planner, is_union ? GVDS_NODE_APPEND : GVDS_NODE_SET, left);
    if (!gvds_node_add_input(planner, node, right))
        return NULL;
    node->set = set->set;
    node->all = set->all;
    node->rows += is_union ? right->rows : 0;
    return node;
}

static struct gvds_node *plan_set(struct gvds_planner *planner, struct gvds_relation *set,
                                  struct gvds_exprs filters, struct gvds_exprs needs)
{
    struct gvds_exprs columns = {0};
    bool only_appends = set->set == GVDS_SET_UNION && set->all;
    if (!only_appends && !list_columns(planner, set, &columns))
        return NULL;
    GVDS_EACH(need, needs)
        if ((*need)->op == GVDS_OP_COLUMN && !gvds_exprs_include(planner->arena, &columns, *need))
            return NULL;
    struct gvds_node *node = NULL;
    GVDS_EACH(branch, set->branches) {
        struct gvds_node *rows =
            gvds_node_project(planner, plan_as(planner, set, **branch, filters, columns), columns);
        node = node && rows ? combine(planner, set, node, rows) : rows;
        if (!node)
            return NULL;
    }
    return set->set == GVDS_SET_UNION && !set->all ? gvds_node_distinct(planner, node) : node;
}

struct gvds_node *gvds_plan_relation(struct gvds_planner *planner, struct gvds_relation *relation,
                                     struct gvds_exprs filters, struct gvds_exprs needs)
{
    struct gvds_source *source = relation->source;
    struct gvds_exprs columns = {0};
    /* An inner join is taken apart first, as what links its tables may be among the filters. */
    bool is_whole = relation->kind == GVDS_RELATION_SET ||
                    (relation->kind == GVDS_RELATION_JOIN && relation->join != GVDS_JOIN_INNER);
    if (is_whole &&
        !gvds_fragment_accepted(planner, &(struct gvds_query){.from = relation}, &source))
        return NULL;
    if (source)
        return gvds_fragment_read(planner, source, relation, filters, needs);
    switch (relation->kind) {
    case GVDS_RELATION_DERIVED:
        return plan_as(planner, relation, *relation->query, filters, needs);
    case GVDS_RELATION_SET:
        return plan_set(planner, relation, filters, needs);
    case GVDS_RELATION_JOIN:
        return gvds_plan_join(planner, relation, filters, needs);
    default:
        if (!list_columns(planner, relation, &columns) || !columns.count)
            return NULL;
        return gvds_node_filter(planner,
                                gvds_node_values(planner, columns,
                                                 relation->values.count / columns.count,
                                                 relation->values),
                                filters);
    }
}
