#include "base/expr/eval.h"
#include "core/plan/planner.h"

enum {
    SHORTEST_HASHED_LIST = 32
};

struct localizer {
    struct gvds_planner *planner;
    struct gvds_node *node; /* or NULL */
    struct gvds_exprs columns;
};

static struct gvds_expr *localize(struct localizer *localizer, struct gvds_expr *expr);

static struct gvds_expr *outer_param(struct localizer *localizer, const struct gvds_expr *column)
{
    struct gvds_planner *planner = localizer->planner;
    size_t index;
    if (!gvds_exprs_find(planner->scope.outer, column, &index)) {
        gvds_fail(&planner->call->diag, GVDS_STATE_SYNTAX,
                  "column \"%s\" must be grouped, or be used in an aggregate that is known here or "
                  "whose source can run the whole query",
                  gvds_column_of(column)->name);
        return NULL;
    }
    if (localizer->node)
        localizer->node->is_correlated = true;
    return gvds_expr_param(planner->arena, column->type, planner->scope.first_param + index);
}

/* Gives `expr` a subplan whose parameters are the `outer` expressions, worked out over our row. */
static struct gvds_subplan *begin_subplan(struct localizer *localizer, struct gvds_expr *expr,
                                          struct gvds_exprs outer)
{
    struct gvds_planner *planner = localizer->planner;
    struct gvds_plan *plan = planner->plan;
    GVDS_EACH(item, outer) {
        struct gvds_expr *local = localize(localizer, *item);
        if (!local || !GVDS_APPEND(planner->arena, expr->args, local))
            return NULL;
    }
    struct gvds_subplan subplan = {.index = plan->subplans.count,
                                   .first_param = plan->param_count,
                                   .param_count = outer.count};
    plan->param_count += outer.count;
    expr->query = NULL;
    expr->subplan = gvds_arena_copy(planner->arena, &subplan, sizeof subplan);
    return expr->subplan && GVDS_APPEND(planner->arena, plan->subplans, expr->subplan)
               ? expr->subplan
               : NULL;
}

static bool plan_subquery(struct localizer *localizer, struct gvds_expr *expr)
{
    struct gvds_planner *planner = localizer->planner;
    struct gvds_query query = *expr->query;
    if (expr->op == GVDS_OP_EXISTS && !query.limit && !query.offset) {
        query.outputs.count = query.order.count = 0;
        query.distinct = false;
        query.limit =
            gvds_expr_const(planner->arena, gvds_type_of(GVDS_INT64), gvds_integer(GVDS_INT64, 1));
    }
    struct gvds_reach reach;
    struct gvds_subplan *subplan = gvds_reach_query(planner, &query, &reach)
                                       ? begin_subplan(localizer, expr, reach.free)
                                       : NULL;
    if (!subplan)
        return false;
    struct gvds_outer_scope enclosing = planner->scope;
    planner->scope = (struct gvds_outer_scope){reach.free, subplan->first_param};
    subplan->root = gvds_plan_query(planner, &query);
    planner->scope = enclosing;
    return subplan->root;
}

/* An unknown function that no scan could carry costs a round trip for each row. */
static struct gvds_expr *call_at_source(struct localizer *localizer, struct gvds_expr *call)
{
    struct gvds_planner *planner = localizer->planner;
    struct gvds_expr *expr = gvds_expr_new(planner->arena, GVDS_OP_SCALAR, call->type, 0, NULL);
    struct gvds_expr *sent = gvds_expr_clone(planner->arena, call);
    struct gvds_exprs outer = {0}, outputs = {0};
    GVDS_EACH(arg, call->args)
        if ((*arg)->op != GVDS_OP_CONST && !GVDS_APPEND(planner->arena, outer, *arg))
            return NULL;
    struct gvds_subplan *subplan = expr && sent ? begin_subplan(localizer, expr, outer) : NULL;
    if (!subplan || !GVDS_APPEND(planner->arena, outputs, sent))
        return NULL;
    size_t param = subplan->first_param;
    GVDS_EACH(arg, sent->args)
        if ((*arg)->op != GVDS_OP_CONST &&
            !(*arg = gvds_expr_param(planner->arena, (*arg)->type, param++)))
            return NULL;
    subplan->is_volatile = true;
    subplan->root =
        gvds_fragment_scan(planner, call->source, &(struct gvds_query){.outputs = outputs});
    if (!subplan->root)
        return NULL;
    subplan->root->replays = false;
    return expr;
}

static bool is_long_list_of_params(const struct gvds_expr *expr)
{
    size_t params = 0;
    for (size_t i = 1; expr->op == GVDS_OP_IN && i < expr->args.count; i++) {
        if (!gvds_expr_is_given(expr->args.items[i]))
            return false;
        params += expr->args.items[i]->op == GVDS_OP_PARAM;
    }
    return params >= SHORTEST_HASHED_LIST;
}

/* Parameters cannot be sorted ahead like constants, so they become a subquery, which is hashed. */
static struct gvds_expr *hash_list(struct localizer *localizer, const struct gvds_expr *in)
{
    struct gvds_planner *planner = localizer->planner;
    struct gvds_exprs list = {in->args.items + 1, in->args.count - 1, 0};
    struct gvds_expr *tested = localize(localizer, in->args.items[0]);
    struct gvds_expr *expr = gvds_expr_new(planner->arena, GVDS_OP_ANY, in->type, 1, &tested);
    struct gvds_subplan *subplan =
        expr ? begin_subplan(localizer, expr, (struct gvds_exprs){0}) : NULL;
    if (!subplan)
        return NULL;
    expr->comparison = GVDS_OP_EQ;
    subplan->root =
        gvds_node_values(planner, (struct gvds_exprs){list.items, 1, 0}, list.count, list);
    return subplan->root ? expr : NULL;
}

static bool localize_aggregate(struct localizer *localizer, struct gvds_expr *call)
{
    struct gvds_sort_keys order = {0};
    GVDS_EACH(item, call->order) {
        struct gvds_sort_key key = *item;
        key.expr = localize(localizer, key.expr);
        if (!key.expr || !GVDS_APPEND(localizer->planner->arena, order, key))
            return false;
    }
    call->order = order;
    return !call->filter || (call->filter = localize(localizer, call->filter));
}

static struct gvds_expr *localize(struct localizer *localizer, struct gvds_expr *expr)
{
    struct gvds_arena *arena = localizer->planner->arena;
    size_t index;
    if (gvds_expr_is_given(expr))
        return expr;
    if (gvds_exprs_find(localizer->columns, expr, &index))
        return gvds_expr_slot(arena, expr->type, index);
    if (expr->op == GVDS_OP_COLUMN)
        return outer_param(localizer, expr);
    if (expr->op == GVDS_OP_REMOTE)
        return call_at_source(localizer, expr);
    if (is_long_list_of_params(expr))
        return hash_list(localizer, expr);
    struct gvds_expr *local = gvds_expr_clone(arena, expr);
    if (!local)
        return NULL;
    GVDS_EACH(arg, local->args)
        if (!(*arg = localize(localizer, *arg)))
            return NULL;
    bool ok = gvds_op_is_subquery(local->op)   ? plan_subquery(localizer, local)
              : local->op == GVDS_OP_AGGREGATE ? localize_aggregate(localizer, local)
                                               : gvds_eval_tune(local, arena);
    return ok ? local : NULL;
}

struct gvds_expr *gvds_localize(struct gvds_planner *planner, struct gvds_node *node,
                                struct gvds_exprs columns, struct gvds_expr *expr)
{
    return expr ? localize(&(struct localizer){planner, node, columns}, expr) : NULL;
}

bool gvds_localize_all(struct gvds_planner *planner, struct gvds_node *node,
                       struct gvds_exprs columns, struct gvds_exprs exprs, struct gvds_exprs *local)
{
    GVDS_EACH(item, exprs) {
        struct gvds_expr *expr = gvds_localize(planner, node, columns, *item);
        if (!expr || !GVDS_APPEND(planner->arena, *local, expr))
            return false;
    }
    return true;
}
