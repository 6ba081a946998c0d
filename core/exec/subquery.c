/* Subqueries that run here. One with no parameters runs once, when it is first needed. */
#include "base/expr/compare.h"
#include "core/exec/operator.h"
#include "core/exec/row_table.h"

struct gvds_subquery {
    const struct gvds_subplan *plan;
    struct gvds_operator *root;
    bool is_loaded;
    size_t row_count;
    struct gvds_row_table values; /* the distinct values of its first column */
};

struct gvds_subquery *gvds_subquery_new(struct gvds_run *run, const struct gvds_subplan *subplan)
{
    struct gvds_subquery subquery = {subplan, gvds_operator_new(run, subplan->root),
                                     .values = {.rows.width = 1, .key_width = 1}};
    return subquery.root ? gvds_arena_copy(&run->arena, &subquery, sizeof subquery) : NULL;
}

struct gvds_operator *gvds_subquery_root(const struct gvds_subquery *subquery)
{
    return subquery->root;
}

void gvds_subquery_reset(struct gvds_subquery *subquery)
{
    gvds_operator_reset(subquery->root, GVDS_RESET_ALL);
    gvds_row_table_free(&subquery->values);
    subquery->is_loaded = false;
}

static bool load(struct gvds_subquery *subquery, enum gvds_op op)
{
    size_t enough = op == GVDS_OP_EXISTS ? 1 : op == GVDS_OP_SCALAR ? 2 : SIZE_MAX, index;
    const struct gvds_batch *rows = NULL;
    bool is_new;
    gvds_row_table_free(&subquery->values);
    subquery->row_count = 0;
    while (subquery->row_count < enough && (rows = gvds_operator_next(subquery->root)) &&
           rows->count) {
        subquery->row_count += rows->count;
        for (size_t i = 0; op != GVDS_OP_EXISTS && i < rows->count && i < enough; i++)
            if (!gvds_row_table_include(&subquery->values, gvds_batch_row(rows, i), &index,
                                        &is_new))
                return false;
    }
    bool repeats = subquery->plan->param_count || subquery->plan->is_volatile;
    gvds_operator_reset(subquery->root, repeats ? GVDS_RESET_REWIND : GVDS_RESET_ALL);
    subquery->is_loaded = !repeats;
    return rows;
}

static bool has_value(const struct gvds_subquery *subquery, const struct gvds_value *value)
{
    return gvds_row_table_find(&subquery->values, value, gvds_row_hash(value, 1), GVDS_NO_ROW) !=
           GVDS_NO_ROW;
}

static struct gvds_value compare_with_any(const struct gvds_subquery *subquery,
                                          enum gvds_op comparison, const struct gvds_value *tested)
{
    const struct gvds_batch *values = &subquery->values.rows;
    if (gvds_is_null(tested))
        return values->count ? GVDS_NULL : gvds_bool(false);
    bool is_found = comparison == GVDS_OP_EQ && has_value(subquery, tested);
    for (size_t i = 0; comparison != GVDS_OP_EQ && !is_found && i < values->count; i++)
        is_found =
            !gvds_is_null(&values->values[i]) &&
            gvds_comparison_holds(comparison, gvds_value_compare(tested, &values->values[i]));
    return is_found || !has_value(subquery, &GVDS_NULL) ? gvds_bool(is_found) : GVDS_NULL;
}

bool gvds_subquery_eval(struct gvds_eval *eval, const struct gvds_expr *expr,
                        struct gvds_value *out)
{
    struct gvds_run *run = eval->context;
    const struct gvds_subplan *plan = expr->subplan;
    struct gvds_subquery *subquery = run->subqueries.items[plan->index];
    size_t first_outer = expr->args.count - plan->param_count;
    for (size_t i = 0; i < plan->param_count; i++)
        if (!gvds_eval(eval, expr->args.items[first_outer + i],
                       &run->params.values[plan->first_param + i]))
            return false;
    if (!subquery->is_loaded && !load(subquery, expr->op))
        return false;
    if (expr->op == GVDS_OP_EXISTS) {
        *out = gvds_bool(subquery->row_count);
        return true;
    }
    if (expr->op == GVDS_OP_ANY) {
        struct gvds_value tested;
        if (!gvds_eval(eval, expr->args.items[0], &tested))
            return false;
        *out = compare_with_any(subquery, expr->comparison, &tested);
        return true;
    }
    if (subquery->row_count > 1)
        return gvds_fail(eval->diag, GVDS_STATE_CARDINALITY,
                         "a subquery that is used as a value returned more than one row");
    *out = subquery->row_count ? subquery->values.rows.values[0] : GVDS_NULL;
    return gvds_value_keep(out, eval->arena);
}
