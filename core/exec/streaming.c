/* The operators that hold no rows: VALUES, filter, project, limit and append. */
#include "core/exec/operator.h"

/* An operator whose only state is how far it has come. */
struct counting {
    struct gvds_operator op;
    size_t position;
};

static void reset_position(struct gvds_operator *op, enum gvds_reset reset)
{
    (void)reset;
    ((struct counting *)op)->position = 0;
}

static const struct gvds_batch *next_values(struct gvds_operator *op)
{
    size_t *row = &((struct counting *)op)->position, width = op->out.width;
    struct gvds_eval eval = gvds_run_eval(op->run, &op->out.arena);
    for (; *row < op->node->row_count && !gvds_batch_is_full(&op->out); ++*row) {
        struct gvds_exprs exprs = {width ? op->node->exprs.items + *row * width : NULL, width, 0};
        struct gvds_value *values = gvds_batch_add(&op->out);
        if (!values || !gvds_eval_all(&eval, exprs, values))
            return NULL;
    }
    return &op->out;
}

static const struct gvds_batch *next_filtered(struct gvds_operator *op)
{
    struct gvds_eval eval = gvds_run_eval(op->run, &op->out.arena);
    while (!op->out.count) {
        const struct gvds_batch *input = gvds_operator_next(op->inputs[0]);
        if (!input || !input->count)
            return input;
        for (size_t row = 0; row < input->count; row++) {
            bool holds;
            eval.row = gvds_batch_row(input, row);
            if (!gvds_eval_conditions(&eval, op->node->exprs, &holds) ||
                (holds && !gvds_batch_add_borrowed(&op->out, eval.row)))
                return NULL;
        }
        gvds_arena_reset(eval.arena);
    }
    return &op->out;
}

static const struct gvds_batch *next_projected(struct gvds_operator *op)
{
    const struct gvds_batch *input = gvds_operator_next(op->inputs[0]);
    if (!input)
        return NULL;
    struct gvds_eval eval = gvds_run_eval(op->run, &op->out.arena);
    for (size_t row = 0; row < input->count; row++) {
        struct gvds_value *values = gvds_batch_add(&op->out);
        eval.row = gvds_batch_row(input, row);
        if (!values || !gvds_eval_all(&eval, op->node->exprs, values))
            return NULL;
    }
    return &op->out;
}

static const struct gvds_batch *next_limited(struct gvds_operator *op)
{
    size_t *seen = &((struct counting *)op)->position;
    int64_t limit, offset;
    if (!gvds_run_row_count(op->run, op->node->limit, INT64_MAX, &limit) ||
        !gvds_run_row_count(op->run, op->node->offset, 0, &offset))
        return NULL;
    size_t end = limit ? (size_t)offset + (size_t)limit : 0;
    while (!op->out.count && *seen < end) {
        const struct gvds_batch *input = gvds_operator_next(op->inputs[0]);
        if (!input || !input->count)
            return input;
        for (size_t row = 0; row < input->count && *seen < end; row++)
            if (++*seen > (size_t)offset &&
                !gvds_batch_add_borrowed(&op->out, gvds_batch_row(input, row)))
                return NULL;
    }
    /* The last rows are copied, so that the sources can be stopped before they are read. */
    for (size_t i = 0; *seen >= end && i < op->out.count * op->out.width; i++)
        if (!gvds_value_keep(&op->out.values[i], &op->out.arena))
            return NULL;
    if (*seen >= end)
        gvds_operator_reset(op->inputs[0], GVDS_RESET_REWIND);
    return &op->out;
}

static const struct gvds_batch *next_appended(struct gvds_operator *op)
{
    size_t *current = &((struct counting *)op)->position;
    for (; *current < op->node->inputs.count; ++*current) {
        const struct gvds_batch *input = gvds_operator_next(op->inputs[*current]);
        if (!input || input->count)
            return input;
    }
    return &op->out;
}

const struct gvds_operator_class
    gvds_values_class = {sizeof(struct counting), .next = next_values, .reset = reset_position},
    gvds_filter_class = {sizeof(struct gvds_operator), .next = next_filtered},
    gvds_project_class = {sizeof(struct gvds_operator), .next = next_projected},
    gvds_limit_class = {sizeof(struct counting), .next = next_limited, .reset = reset_position},
    gvds_append_class = {sizeof(struct counting), .next = next_appended, .reset = reset_position};
