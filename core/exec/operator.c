#include "core/exec/operator.h"

#include "base/os/clock.h"

static const struct gvds_operator_class *const classes[] = {
    [GVDS_NODE_SCAN] = &gvds_scan_class,
    [GVDS_NODE_OVERLAY] = &gvds_overlay_class,
    [GVDS_NODE_VALUES] = &gvds_values_class,
    [GVDS_NODE_FILTER] = &gvds_filter_class,
    [GVDS_NODE_PROJECT] = &gvds_project_class,
    [GVDS_NODE_JOIN] = &gvds_join_class,
    [GVDS_NODE_AGGREGATE] = &gvds_aggregate_class,
    [GVDS_NODE_SORT] = &gvds_sort_class,
    [GVDS_NODE_LIMIT] = &gvds_limit_class,
    [GVDS_NODE_APPEND] = &gvds_append_class,
    [GVDS_NODE_SET] = &gvds_set_class,
};

struct gvds_operator *gvds_operator_new(struct gvds_run *run, const struct gvds_node *node)
{
    const struct gvds_operator_class *class = classes[node->kind];
    struct gvds_operator *op = gvds_arena_alloc(&run->arena, class->size);
    struct gvds_operator **inputs =
        GVDS_NEW_ARRAY(&run->arena, struct gvds_operator *, node->inputs.count);
    if (!op || !inputs)
        return NULL;
    *op = (struct gvds_operator){class, node, run, .inputs = inputs};
    for (size_t i = 0; i < node->inputs.count; i++)
        if (!(inputs[i] = gvds_operator_new(run, node->inputs.items[i])))
            return NULL;
    run->hungry_operators += class->is_hungry;
    return !class->init || class->init(op) ? op : NULL;
}

const struct gvds_batch *gvds_operator_next(struct gvds_operator *op)
{
    if (!gvds_call_check(op->run->call))
        return NULL;
    int64_t start_us = op->run->is_timed ? gvds_clock_us() : 0;
    gvds_batch_reset(&op->out, op->node->columns.count);
    const struct gvds_batch *rows = op->class->next(op);
    if (op->run->is_timed && rows) {
        op->time_us += gvds_clock_us() - start_us;
        op->rows += (int64_t)rows->count;
    }
    return rows;
}

void gvds_operator_reset(struct gvds_operator *op, enum gvds_reset reset)
{
    if (op->class->reset)
        op->class->reset(op, reset);
    for (size_t i = 0; i < op->node->inputs.count; i++)
        gvds_operator_reset(op->inputs[i], reset);
}

void gvds_operator_free(struct gvds_operator *op)
{
    gvds_batch_free(&op->out);
    for (size_t i = 0; i < op->node->inputs.count; i++)
        gvds_operator_free(op->inputs[i]);
}

size_t gvds_operator_memory(const struct gvds_operator *op)
{
    return op->run->memory_bytes / op->run->hungry_operators;
}

bool gvds_eval_all(struct gvds_eval *eval, struct gvds_exprs exprs, struct gvds_value *values)
{
    for (size_t i = 0; i < exprs.count; i++) {
        const struct gvds_expr *expr = exprs.items[i];
        if (expr->op == GVDS_OP_SLOT)
            values[i] = eval->row[expr->index];
        else if (!gvds_eval(eval, expr, &values[i]))
            return false;
    }
    return true;
}

bool gvds_eval_conditions(struct gvds_eval *eval, struct gvds_exprs conditions, bool *holds)
{
    *holds = true;
    for (size_t i = 0; *holds && i < conditions.count; i++) {
        struct gvds_value value;
        if (!gvds_eval(eval, conditions.items[i], &value))
            return false;
        *holds = gvds_is_true(&value);
    }
    return true;
}
