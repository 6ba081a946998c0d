#include "base/expr/function.h"
#include "core/plan/planner.h"

struct walk {
    struct gvds_planner *planner;
    struct gvds_reach *reach;
};

bool gvds_exprs_find(struct gvds_exprs exprs, const struct gvds_expr *wanted, size_t *index)
{
    for (*index = 0; *index < exprs.count; ++*index)
        if (gvds_expr_equal(exprs.items[*index], wanted))
            return true;
    return false;
}

bool gvds_exprs_include(struct gvds_arena *arena, struct gvds_exprs *exprs, struct gvds_expr *expr)
{
    size_t index;
    return expr && (gvds_exprs_find(*exprs, expr, &index) || GVDS_APPEND(arena, *exprs, expr));
}

bool gvds_relation_has(const struct gvds_relation *relation, const struct gvds_relation *part)
{
    return relation && (relation == part || gvds_relation_has(relation->left, part) ||
                        gvds_relation_has(relation->right, part));
}

bool gvds_relation_is_pending(struct gvds_planner *planner, const struct gvds_relation *relation)
{
    if (relation->kind != GVDS_RELATION_TABLE)
        return false;
    GVDS_EACH(use, planner->plan->uses)
        if (use->is_pending && use->source == relation->source &&
            strcmp(use->known->table->name, relation->table->name) == 0 &&
            strcmp(use->known->table->schema, relation->table->schema) == 0)
            return true;
    return false;
}

static void meet_source(struct gvds_reach *reach, struct gvds_source *source)
{
    reach->is_local |= reach->source && reach->source != source;
    reach->source = source;
}

static void meet_relation(struct walk *walk, const struct gvds_relation *relation)
{
    if (!relation)
        return;
    if (relation->kind != GVDS_RELATION_JOIN)
        walk->planner->stamps[relation->id] = walk->planner->walk;
    if (relation->source)
        meet_source(walk->reach, relation->source);
    walk->reach->is_local |= gvds_relation_is_pending(walk->planner, relation);
    if (relation->query)
        meet_relation(walk, relation->query->from);
    GVDS_EACH(branch, relation->branches)
        meet_relation(walk, (*branch)->from);
    meet_relation(walk, relation->left);
    meet_relation(walk, relation->right);
}

/* True, which ends the walk, only if memory runs out. */
static bool meet_expr(const struct gvds_expr *expr, void *context)
{
    struct walk *walk = context;
    struct gvds_planner *planner = walk->planner;
    if (expr->op == GVDS_OP_COLUMN && planner->stamps[expr->relation->id] != planner->walk)
        return !gvds_exprs_include(planner->arena, &walk->reach->free, (struct gvds_expr *)expr);
    if (expr->op == GVDS_OP_REMOTE)
        meet_source(walk->reach, expr->source);
    if (expr->op == GVDS_OP_REMOTE ||
        (expr->op == GVDS_OP_FUNCTION && gvds_function_volatility(expr->function) == GVDS_VOLATILE))
        walk->reach->is_volatile = true;
    if (gvds_op_is_subquery(expr->op)) {
        walk->reach->has_subquery = true;
        meet_relation(walk, expr->query->from);
    }
    return false;
}

static struct walk begin_walk(struct gvds_planner *planner, struct gvds_reach *reach)
{
    planner->walk++;
    *reach = (struct gvds_reach){0};
    return (struct walk){planner, reach};
}

bool gvds_reach_expr(struct gvds_planner *planner, const struct gvds_expr *expr,
                     struct gvds_reach *reach)
{
    struct walk walk = begin_walk(planner, reach);
    return !gvds_expr_any(expr, meet_expr, &walk);
}

bool gvds_reach_query(struct gvds_planner *planner, const struct gvds_query *query,
                      struct gvds_reach *reach)
{
    struct walk walk = begin_walk(planner, reach);
    meet_relation(&walk, query->from);
    return !gvds_query_any(query, meet_expr, &walk);
}

static bool add_remote_calls(struct gvds_planner *planner, const struct gvds_relation *relation,
                             struct gvds_expr *expr, struct gvds_exprs *needs)
{
    struct gvds_reach reach;
    if (expr->op == GVDS_OP_REMOTE && !gvds_expr_has_op(expr, GVDS_OP_AGGREGATE)) {
        if (!gvds_reach_expr(planner, expr, &reach))
            return false;
        bool is_inside = true;
        GVDS_EACH(column, reach.free)
            is_inside = is_inside && gvds_relation_has(relation, (*column)->relation);
        if (is_inside && reach.free.count)
            return gvds_exprs_include(planner->arena, needs, expr);
    }
    /* A call under a guard, such as CASE, may fail on the rows that the guard keeps from it. */
    if (expr->op == GVDS_OP_CASE || expr->op == GVDS_OP_COALESCE)
        return true;
    GVDS_EACH(arg, expr->args)
        if (!add_remote_calls(planner, relation, *arg, needs))
            return false;
    return true;
}

bool gvds_needs_add(struct gvds_planner *planner, const struct gvds_relation *relation,
                    struct gvds_expr *expr, struct gvds_exprs *needs)
{
    struct gvds_reach reach;
    if (!expr || !gvds_reach_expr(planner, expr, &reach))
        return false;
    GVDS_EACH(column, reach.free)
        if (gvds_relation_has(relation, (*column)->relation) &&
            !gvds_exprs_include(planner->arena, needs, *column))
            return false;
    return !reach.is_volatile || add_remote_calls(planner, relation, expr, needs);
}

bool gvds_needs_add_all(struct gvds_planner *planner, const struct gvds_relation *relation,
                        struct gvds_exprs exprs, struct gvds_exprs *needs)
{
    GVDS_EACH(expr, exprs)
        if (!gvds_needs_add(planner, relation, *expr, needs))
            return false;
    return true;
}
