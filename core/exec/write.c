/* Running the steps of a write, with as many rows in each request as can go together. */
#include "base/spool.h"
#include "core/exec/exchange.h"
#include "core/exec/operator.h"

enum {
    BULK_BYTES = 8 << 20
};

struct writer {
    struct gvds_run *run;
    const struct gvds_write_step *step;
    struct gvds_operator *root;
    struct gvds_batch rows; /* waiting to be sent */
    gvds_write_listener *listener;
    void *context;
    int64_t *changed_rows;
};

/* Whether what one set of parameters writes may change what the next one reads. */
static bool reads_tables(const struct gvds_plan *plan, const struct gvds_write_step *step)
{
    return step->root || plan->subplans.count;
}

bool gvds_write_is_atomic(const struct gvds_plan *plan, size_t set_count)
{
    const struct gvds_write_step *step = plan->steps.items;
    return plan->steps.count == 1 && !step->root && (set_count == 1 || !reads_tables(plan, step));
}

static bool send(struct writer *writer, const struct gvds_batch *rows)
{
    struct gvds_run *run = writer->run;
    const struct gvds_bound *bound = run->plan->bound;
    if (!rows->count)
        return true;
    if (!writer->listener(writer->context, run, writer->step, rows))
        return false;
    if (!writer->step->program) {
        *writer->changed_rows += (int64_t)rows->count;
        return gvds_overlay_write(run->overlay, bound->source, bound->request.kind,
                                  bound->request.write.target->table, writer->step->columns, rows,
                                  &run->call->diag);
    }
    struct gvds_exchange exchange = {bound->source, writer->step->program, .params = rows};
    bool ok = gvds_exchange_run(&exchange, run->call);
    *writer->changed_rows += exchange.outcome.changed_rows;
    gvds_run_heed(run, &exchange.outcome);
    return ok;
}

static bool flush(struct writer *writer)
{
    bool ok = send(writer, &writer->rows);
    gvds_batch_reset(&writer->rows, writer->rows.width);
    return ok;
}

static bool add_rows(struct writer *writer, const struct gvds_batch *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (!gvds_batch_add_copy(&writer->rows, gvds_batch_row(rows, i)))
            return false;
    size_t bytes = writer->rows.count * (writer->rows.width + 1) * sizeof *rows->values +
                   writer->rows.arena.held_bytes;
    return bytes < BULK_BYTES || flush(writer);
}

static bool reads_written_source(const struct gvds_plan *plan)
{
    size_t uses = 0;
    GVDS_EACH(use, plan->uses)
        uses += use->source == plan->bound->source;
    return uses > 1 || plan->bound->request.kind != GVDS_REQUEST_INSERT;
}

/* A statement must not see its own writes, so one that could reads everything first. */
static bool add_read_rows(struct writer *writer)
{
    struct gvds_diag *diag = &writer->run->call->diag;
    bool must_wait = reads_written_source(writer->run->plan);
    struct gvds_spool *spool = must_wait ? gvds_spool_new(writer->rows.width) : NULL;
    const struct gvds_batch *rows = NULL;
    bool ok = spool || !must_wait;
    while (ok && (rows = gvds_operator_next(writer->root)) && rows->count)
        ok = spool ? gvds_spool_add(spool, rows, diag) : add_rows(writer, rows);
    ok = ok && rows;
    struct gvds_batch page = {0};
    for (size_t position = 0; ok && spool && position < gvds_spool_count(spool);)
        ok = gvds_spool_next(spool, &position, &page, diag) && add_rows(writer, &page);
    gvds_batch_free(&page);
    gvds_spool_free(spool);
    return ok;
}

/* What the run's parameters hold goes with the next set, so those bytes are copied. */
static bool add_values(struct writer *writer)
{
    struct gvds_batch *rows = &writer->rows;
    struct gvds_eval eval = gvds_run_eval(writer->run, &rows->arena);
    bool borrows_from_run = writer->run->params.arena.held_bytes;
    for (size_t r = 0; r < writer->step->row_count; r++) {
        struct gvds_exprs values = {
            rows->width ? writer->step->values.items + r * rows->width : NULL, rows->width, 0};
        struct gvds_value *row = gvds_batch_add(rows);
        if (!row || !gvds_eval_all(&eval, values, row))
            return false;
        for (size_t i = 0; borrows_from_run && i < rows->width; i++)
            if (!gvds_value_keep(&row[i], &rows->arena))
                return false;
    }
    return true;
}

static bool write_set(struct writer *writer, const struct gvds_value *set, bool is_last)
{
    struct gvds_run *run = writer->run;
    const struct gvds_write_step *step = writer->step;
    if (!gvds_run_take_params(run, set, false) || !gvds_run_compute_params(run))
        return false;
    if (gvds_step_is_pushed(step) && is_last && !writer->rows.count)
        return send(writer, &run->params);
    bool ok = gvds_step_is_pushed(step) ? gvds_batch_add_copy(&writer->rows, run->params.values)
              : step->root              ? add_read_rows(writer)
                                        : add_values(writer);
    if (reads_tables(run->plan, step))
        gvds_run_stop(run);
    return ok && (!(is_last || reads_tables(run->plan, step)) || flush(writer));
}

/* Whether the value is its parameter, once that has the column's kind and fits its bounds. */
static bool is_unchanged(const struct gvds_expr *expr, const struct gvds_value *value)
{
    return gvds_is_null(value) ||
           (value->kind == expr->type.kind &&
            (expr->op == GVDS_OP_PARAM ||
             (value->kind == GVDS_TEXT && value->size <= (size_t)expr->type.length)));
}

/* The commonest bulk load, INSERT ... VALUES (?, ?, ...), can go as the application gave it. */
static bool are_rows_already(const struct gvds_write_step *step, const struct gvds_batch *sets)
{
    if (step->row_count != 1 || step->values.count != sets->width)
        return false;
    for (size_t i = 0; i < sets->width; i++) {
        const struct gvds_expr *expr = step->values.items[i];
        const struct gvds_expr *param = expr->op == GVDS_OP_CAST ? expr->args.items[0] : expr;
        if (param->op != GVDS_OP_PARAM || param->index != i || param->type.kind != expr->type.kind)
            return false;
        for (size_t set = 0; set < sets->count; set++)
            if (!is_unchanged(expr, gvds_batch_row(sets, set) + i))
                return false;
    }
    return true;
}

static bool write_sets(struct writer *writer, const struct gvds_batch *sets)
{
    if (are_rows_already(writer->step, sets))
        return send(writer, sets);
    for (size_t set = 0; set < sets->count; set++)
        if (!write_set(writer, sets->width ? gvds_batch_row(sets, set) : NULL,
                       set + 1 == sets->count))
            return false;
    return true;
}

bool gvds_run_write(struct gvds_run *run, const struct gvds_batch *sets,
                    gvds_write_listener *listener, void *context, int64_t *changed_rows)
{
    const struct gvds_plan *plan = run->plan;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->steps.count; i++) {
        const struct gvds_write_step *step = &plan->steps.items[i];
        struct writer writer = {
            run, step, run->step_roots.items[i], run->written, listener, context, changed_rows};
        gvds_batch_reset(&writer.rows, gvds_step_is_pushed(step) ? plan->param_count
                                       : step->root              ? step->root->columns.count
                                                                 : step->columns.count);
        ok = write_sets(&writer, sets);
        if (gvds_batch_bytes(&writer.rows) > GVDS_BATCH_BYTES)
            gvds_batch_free(&writer.rows);
        run->written = writer.rows;
    }
    gvds_run_stop(run);
    return ok;
}
