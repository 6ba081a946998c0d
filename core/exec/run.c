#include <stdlib.h>

#include "base/expr/cast.h"
#include "base/os/clock.h"
#include "core/exec/operator.h"

static bool build(struct gvds_run *run)
{
    const struct gvds_plan *plan = run->plan;
    run->scans = GVDS_NEW_ARRAY(&run->arena, struct gvds_scan_log, plan->scans.count);
    if (!run->scans)
        return false;
    if (plan->root && !(run->root = gvds_operator_new(run, plan->root)))
        return false;
    GVDS_EACH(step, plan->steps) {
        struct gvds_operator *root = step->root ? gvds_operator_new(run, step->root) : NULL;
        if ((step->root && !root) || !GVDS_APPEND(&run->arena, run->step_roots, root))
            return false;
    }
    GVDS_EACH(subplan, plan->subplans) {
        struct gvds_subquery *subquery = gvds_subquery_new(run, *subplan);
        if (!subquery || !GVDS_APPEND(&run->arena, run->subqueries, subquery))
            return false;
    }
    return true;
}

struct gvds_run *gvds_run_new(struct gvds_plan *plan, struct gvds_overlay *overlay,
                              size_t memory_bytes)
{
    struct gvds_run *run = malloc(sizeof *run);
    if (!run)
        return NULL;
    *run = (struct gvds_run){.plan = plan, .overlay = overlay, .memory_bytes = memory_bytes};
    plan->references++;
    if (build(run))
        return run;
    gvds_run_free(run);
    return NULL;
}

void gvds_run_stop(struct gvds_run *run)
{
    if (run->root)
        gvds_operator_reset(run->root, GVDS_RESET_ALL);
    GVDS_EACH(root, run->step_roots)
        if (*root)
            gvds_operator_reset(*root, GVDS_RESET_ALL);
    GVDS_EACH(subquery, run->subqueries)
        gvds_subquery_reset(*subquery);
}

void gvds_run_free(struct gvds_run *run)
{
    if (!run)
        return;
    gvds_run_stop(run);
    if (run->root)
        gvds_operator_free(run->root);
    GVDS_EACH(root, run->step_roots)
        if (*root)
            gvds_operator_free(*root);
    GVDS_EACH(subquery, run->subqueries)
        gvds_operator_free(gvds_subquery_root(*subquery));
    gvds_batch_free(&run->params);
    gvds_batch_free(&run->written);
    gvds_plan_release(run->plan);
    gvds_arena_free(&run->arena);
    free(run);
}

void gvds_run_begin(struct gvds_run *run, struct gvds_call *call, int64_t start_us)
{
    memset(run->scans, 0, run->plan->scans.count * sizeof *run->scans);
    run->call = call;
    run->start_us = start_us;
    run->now_us = 0;
    run->is_stale = run->is_declined = false;
}

void gvds_run_heed(struct gvds_run *run, const struct gvds_outcome *outcome)
{
    run->is_stale |= outcome->is_stale;
    run->is_declined |= outcome->is_declined;
}

struct gvds_eval gvds_run_eval(struct gvds_run *run, struct gvds_arena *arena)
{
    if (!run->now_us)
        run->now_us = gvds_wall_clock_us();
    return (struct gvds_eval){
        .params = run->params.values,
        .now_us = run->now_us,
        .arena = arena,
        .diag = &run->call->diag,
        .subquery = gvds_subquery_eval,
        .context = run,
    };
}

static bool check_row_count(struct gvds_run *run, const struct gvds_value *count)
{
    return gvds_is_null(count) || count->integer >= 0 ||
           gvds_fail(&run->call->diag, GVDS_STATE_BAD_ARGUMENT,
                     "LIMIT and OFFSET must not be negative");
}

bool gvds_run_row_count(struct gvds_run *run, const struct gvds_expr *expr, int64_t absent,
                        int64_t *count)
{
    struct gvds_eval eval = gvds_run_eval(run, &run->params.arena);
    struct gvds_value value = GVDS_NULL;
    if (expr && !gvds_eval(&eval, expr, &value))
        return false;
    *count = gvds_is_null(&value) ? absent : value.integer;
    return check_row_count(run, &value);
}

bool gvds_run_compute_params(struct gvds_run *run)
{
    if (!run->plan->computed.count)
        return true;

    struct gvds_eval eval = gvds_run_eval(run, &run->params.arena);
    GVDS_EACH(computed, run->plan->computed) {
        struct gvds_value *value = &run->params.values[computed->param];
        if (!gvds_eval(&eval, computed->expr, value)) {
            bool is_about_data = gvds_diag_is(eval.diag, "21") || gvds_diag_is(eval.diag, "22");
            run->is_declined |= computed->is_guarded && is_about_data;
            return false;
        }
        if (computed->is_row_count && !check_row_count(run, value))
            return false;
    }
    return true;
}

bool gvds_run_take_params(struct gvds_run *run, const struct gvds_value *given, bool is_kept)
{
    const struct gvds_plan *plan = run->plan;
    const struct gvds_types types = plan->bound->params;
    struct gvds_diag *diag = &run->call->diag;
    gvds_batch_reset(&run->params, plan->param_count);
    struct gvds_value *params = gvds_batch_add(&run->params);
    if (!params)
        return false;
    for (size_t i = 0; i < types.count; i++) {
        params[i] = given[i];
        if (!gvds_is_null(&params[i]) && params[i].kind != types.items[i].kind &&
            !gvds_cast(&params[i], gvds_type_of(types.items[i].kind), GVDS_ASSIGNMENT,
                       &run->params.arena, diag)) {
            gvds_diag_prefix(diag, 0, "parameter %zu: ", i + 1);
            return false;
        }
        if (is_kept && !gvds_value_keep(&params[i], &run->params.arena))
            return false;
    }
    memset(params + types.count, 0, (plan->param_count - types.count) * sizeof *params);
    return true;
}

/* In the order of reading, so that of two scans on one link the earlier gets it. */
static bool start_scans(struct gvds_operator *op)
{
    const struct gvds_node *node = op->node;
    if (node->kind == GVDS_NODE_SCAN)
        return gvds_scan_start_early(op);
    for (size_t i = 0; i < node->inputs.count; i++) {
        bool is_backwards = node->kind == GVDS_NODE_JOIN || node->kind == GVDS_NODE_SET;
        if (!start_scans(op->inputs[is_backwards ? node->inputs.count - 1 - i : i]))
            return false;
    }
    return true;
}

bool gvds_run_start(struct gvds_run *run)
{
    return start_scans(run->root);
}

const struct gvds_batch *gvds_run_next(struct gvds_run *run, struct gvds_call *call)
{
    run->call = call;
    return gvds_operator_next(run->root);
}
