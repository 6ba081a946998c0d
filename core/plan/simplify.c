/*
 * Whatever depends on no row is worked out here rather than at a source: a constant now, and
 * anything else once for each execution. Backends then see only plain values, so they can use an
 * index for `day > current_date - ?`, and our meaning holds whatever theirs is.
 *
 * Expressions may be shared, so they are copied to be changed. Queries are changed in place.
 */
#include "base/expr/function.h"
#include "core/plan/planner.h"

struct simplifier {
    struct gvds_planner *planner;
    bool computes, computes_subqueries;
};

static bool simplify_query(struct simplifier *simplifier, struct gvds_query *query);

static bool is_not_constant(const struct gvds_expr *expr, void *context)
{
    (void)context;
    return expr->op == GVDS_OP_PARAM || gvds_op_is_subquery(expr->op) ||
           (expr->op == GVDS_OP_FUNCTION &&
            gvds_function_volatility(expr->function) != GVDS_IMMUTABLE);
}

static bool depends_on_row(const struct gvds_expr *expr, void *context)
{
    (void)context;
    return expr->op == GVDS_OP_COLUMN || expr->op == GVDS_OP_AGGREGATE ||
           expr->op == GVDS_OP_REMOTE || gvds_op_is_subquery(expr->op) ||
           (expr->op == GVDS_OP_FUNCTION &&
            gvds_function_volatility(expr->function) == GVDS_VOLATILE);
}

static struct gvds_expr *compute(struct gvds_planner *planner, struct gvds_computed wanted)
{
    struct gvds_plan *plan = planner->plan;
    GVDS_EACH(computed, plan->computed)
        if (computed->is_row_count == wanted.is_row_count &&
            gvds_expr_equal(computed->expr, wanted.expr)) {
            computed->is_guarded &= wanted.is_guarded;
            return gvds_expr_param(planner->arena, wanted.expr->type, computed->param);
        }
    wanted.param = plan->param_count++;
    return GVDS_APPEND(planner->arena, plan->computed, wanted)
               ? gvds_expr_param(planner->arena, wanted.expr->type, wanted.param)
               : NULL;
}

static struct gvds_expr *fold(struct gvds_planner *planner, struct gvds_expr *expr, bool is_guarded)
{
    struct gvds_diag ignored = {0};
    struct gvds_eval eval = {.arena = planner->arena,
                             .diag = is_guarded ? &ignored : &planner->call->diag};
    struct gvds_value value;
    bool ok = gvds_eval(&eval, expr, &value);
    gvds_diag_clear(&ignored);
    return ok ? gvds_expr_const(planner->arena, expr->type, value) : is_guarded ? expr : NULL;
}

static struct gvds_expr *simplify(struct simplifier *simplifier, struct gvds_expr *expr,
                                  bool is_guarded);

static bool simplify_at(struct simplifier *simplifier, struct gvds_expr **expr, bool is_guarded)
{
    return !*expr || (*expr = simplify(simplifier, *expr, is_guarded));
}

static bool simplify_order(struct simplifier *simplifier, struct gvds_sort_keys *order)
{
    order->items = gvds_arena_copy(simplifier->planner->arena, order->items,
                                   order->count * sizeof *order->items);
    order->capacity = order->count;
    GVDS_EACH(key, *order)
        if (!simplify_at(simplifier, &key->expr, false))
            return false;
    return order->items;
}

static struct gvds_expr *simplify_subquery(struct simplifier *simplifier, struct gvds_expr *expr)
{
    struct gvds_reach reach;
    if (!simplify_query(simplifier, expr->query))
        return NULL;
    if (!simplifier->computes_subqueries || expr->op == GVDS_OP_ANY)
        return expr;
    if (!gvds_reach_expr(simplifier->planner, expr, &reach))
        return NULL;
    return reach.free.count ? expr
                            : compute(simplifier->planner,
                                      (struct gvds_computed){.expr = expr, .is_guarded = true});
}

static struct gvds_expr *simplify(struct simplifier *simplifier, struct gvds_expr *expr,
                                  bool is_guarded)
{
    struct gvds_planner *planner = simplifier->planner;
    if (gvds_expr_is_given(expr) || expr->op == GVDS_OP_COLUMN)
        return expr;
    if (!gvds_expr_any(expr, depends_on_row, NULL)) {
        if (!gvds_expr_any(expr, is_not_constant, NULL))
            return fold(planner, expr, is_guarded);
        return simplifier->computes
                   ? compute(planner,
                             (struct gvds_computed){.expr = expr, .is_guarded = is_guarded})
                   : expr;
    }
    struct gvds_expr *copy = gvds_expr_clone(planner->arena, expr);
    if (!copy)
        return NULL;
    bool guards = expr->op == GVDS_OP_CASE || expr->op == GVDS_OP_COALESCE;
    GVDS_EACH(arg, copy->args)
        if (!simplify_at(simplifier, arg, is_guarded || (guards && arg > copy->args.items)))
            return NULL;
    if (copy->op == GVDS_OP_AGGREGATE && !(simplify_at(simplifier, &copy->filter, is_guarded) &&
                                           simplify_order(simplifier, &copy->order)))
        return NULL;
    return gvds_op_is_subquery(copy->op) ? simplify_subquery(simplifier, copy) : copy;
}

/* An item may be NULL, for DEFAULT. */
static bool simplify_list(struct simplifier *simplifier, struct gvds_exprs *exprs)
{
    struct gvds_exprs simplified = {0};
    GVDS_EACH(item, *exprs) {
        struct gvds_expr *expr = *item;
        if (!simplify_at(simplifier, &expr, false) ||
            !GVDS_APPEND(simplifier->planner->arena, simplified, expr))
            return false;
    }
    *exprs = simplified;
    return true;
}

static bool simplify_conditions(struct simplifier *simplifier, struct gvds_exprs *conditions)
{
    if (!simplify_list(simplifier, conditions))
        return false;
    size_t kept = 0;
    GVDS_EACH(condition, *conditions)
        if ((*condition)->op != GVDS_OP_CONST || !gvds_is_true(&(*condition)->value))
            conditions->items[kept++] = *condition;
    conditions->count = kept;
    return true;
}

/* A fragment's row counts are never NULL or negative. `absent` is what NULL stands for. */
static bool simplify_row_count(struct simplifier *simplifier, struct gvds_expr **count,
                               int64_t absent)
{
    struct gvds_planner *planner = simplifier->planner;
    if (!simplify_at(simplifier, count, false))
        return false;
    if (!*count || !gvds_expr_is_given(*count))
        return true;
    if ((*count)->op == GVDS_OP_CONST && !gvds_is_null(&(*count)->value) &&
        (*count)->value.integer >= 0)
        return true;
    struct gvds_type type = gvds_type_of(GVDS_INT64);
    struct gvds_expr *args[] = {
        *count, gvds_expr_const(planner->arena, type, gvds_integer(type.kind, absent))};
    struct gvds_expr *known = gvds_expr_new(planner->arena, GVDS_OP_COALESCE, type, 2, args);
    *count = known ? compute(planner, (struct gvds_computed){.expr = known, .is_row_count = true})
                   : NULL;
    return *count;
}

static bool simplify_relation(struct simplifier *simplifier, struct gvds_relation *relation)
{
    if (!relation)
        return true;
    GVDS_EACH(branch, relation->branches)
        if (!simplify_query(simplifier, *branch))
            return false;
    return simplify_query(simplifier, relation->query) &&
           simplify_list(simplifier, &relation->values) &&
           simplify_relation(simplifier, relation->left) &&
           simplify_relation(simplifier, relation->right) &&
           simplify_conditions(simplifier, &relation->conditions);
}

static bool simplify_query(struct simplifier *simplifier, struct gvds_query *query)
{
    if (!query)
        return true;
    simplifier->planner->plan->locks_rows |= query->lock != GVDS_LOCK_NONE;
    return simplify_relation(simplifier, query->from) &&
           simplify_conditions(simplifier, &query->filters) &&
           simplify_list(simplifier, &query->groups) &&
           simplify_conditions(simplifier, &query->having) &&
           simplify_list(simplifier, &query->outputs) &&
           simplify_order(simplifier, &query->order) &&
           simplify_row_count(simplifier, &query->limit, INT64_MAX) &&
           simplify_row_count(simplifier, &query->offset, 0);
}

bool gvds_simplify(struct gvds_planner *planner, struct gvds_request *request, bool subqueries_too)
{
    bool computes = !gvds_planner_is(planner, GVDS_PLAN_NO_PUSHDOWN);
    struct simplifier simplifier = {planner, computes, computes && subqueries_too};
    return simplify_query(&simplifier, request->query) &&
           simplify_list(&simplifier, &request->write.values) &&
           simplify_conditions(&simplifier, &request->write.filters);
}
