/*
 * Sorting. Rows that outgrow the memory limit are written out as sorted runs, and merged. Under a
 * LIMIT only the top rows are kept, and a row that cannot be among them is dropped at once.
 */
#include <stdlib.h>

#include "base/spool.h"
#include "core/exec/operator.h"
#include "core/exec/order.h"

enum {
    FEWEST_ROWS_TO_TRIM = 1024
};

/* Rows `position` to `end` of the spool. Each run starts a page. */
struct run {
    size_t position, end;
    struct gvds_batch page;
    size_t row; /* in the page */
};

struct sort {
    struct gvds_operator op;
    bool is_loaded;
    size_t wanted;
    struct gvds_batch rows;
    bool is_trimmed; /* row `wanted` - 1 is the last that can still matter */
    const struct gvds_value **order;
    size_t position;
    struct gvds_spool *spool;
    struct gvds_arena arena;
    struct GVDS_LIST(struct run) runs;
};

static bool put_in_order(struct sort *sort)
{
    free(sort->order);
    sort->order = gvds_rows_in_order(sort->op.node->order, &sort->rows);
    return sort->order;
}

static bool trim(struct sort *sort)
{
    struct gvds_batch top = {.width = sort->rows.width};
    bool ok = put_in_order(sort);
    for (size_t i = 0; ok && i < sort->wanted; i++)
        ok = gvds_batch_add_copy(&top, sort->order[i]);
    gvds_batch_free(&sort->rows);
    sort->rows = top;
    sort->is_trimmed = ok && sort->wanted;
    return ok;
}

static bool write_run(struct sort *sort)
{
    struct gvds_diag *diag = gvds_operator_diag(&sort->op);
    if (!sort->spool && !(sort->spool = gvds_spool_new(sort->rows.width)))
        return false;
    struct run run = {.position = gvds_spool_count(sort->spool)};
    bool ok = put_in_order(sort);
    for (size_t i = 0; ok && i < sort->rows.count; i++)
        ok = gvds_spool_add_row(sort->spool, sort->order[i], diag);
    run.end = gvds_spool_count(sort->spool);
    gvds_batch_free(&sort->rows);
    sort->is_trimmed = false;
    return ok && gvds_spool_end_page(sort->spool, diag) &&
           GVDS_APPEND(&sort->arena, sort->runs, run);
}

static bool take(struct sort *sort, const struct gvds_batch *input)
{
    const struct gvds_sort_keys keys = sort->op.node->order;
    for (size_t i = 0; i < input->count; i++) {
        const struct gvds_value *row = gvds_batch_row(input, i);
        bool is_needless =
            sort->is_trimmed &&
            gvds_row_compare(keys, row, gvds_batch_row(&sort->rows, sort->wanted - 1)) >= 0;
        if (!is_needless && !gvds_batch_add_copy(&sort->rows, row))
            return false;
    }
    if (sort->rows.count >= FEWEST_ROWS_TO_TRIM && sort->rows.count / 2 >= sort->wanted)
        return trim(sort);
    size_t bytes = gvds_batch_bytes(&sort->rows) + 2 * sort->rows.count * sizeof *sort->order;
    return bytes < gvds_operator_memory(&sort->op) || write_run(sort);
}

static bool load(struct sort *sort)
{
    struct gvds_operator *op = &sort->op;
    int64_t limit, offset;
    if (!gvds_run_row_count(op->run, op->node->limit, INT64_MAX, &limit) ||
        !gvds_run_row_count(op->run, op->node->offset, 0, &offset))
        return false;
    sort->wanted = (size_t)limit + (size_t)offset;
    sort->rows.width = op->out.width;
    const struct gvds_batch *input;
    while ((input = gvds_operator_next(op->inputs[0])) && input->count)
        if (!take(sort, input))
            return false;
    sort->is_loaded = true;
    return input && (sort->spool ? write_run(sort) : put_in_order(sort));
}

/* Sets `least` to the run whose next row comes first, or to NULL if all have ended. */
static bool find_least(struct sort *sort, struct run **least)
{
    *least = NULL;
    GVDS_EACH(run, sort->runs) {
        if (run->row == run->page.count && run->position < run->end) {
            run->row = 0;
            if (!gvds_spool_next(sort->spool, &run->position, &run->page,
                                 gvds_operator_diag(&sort->op)))
                return false;
        }
        if (run->row < run->page.count &&
            (!*least || gvds_row_compare(sort->op.node->order, gvds_batch_row(&run->page, run->row),
                                         gvds_batch_row(&(*least)->page, (*least)->row)) < 0))
            *least = run;
    }
    return true;
}

static const struct gvds_batch *next(struct gvds_operator *op)
{
    struct sort *sort = (struct sort *)op;
    if (!sort->is_loaded && !load(sort))
        return NULL;
    while (sort->spool && !gvds_batch_is_full(&op->out)) {
        struct run *least;
        if (!find_least(sort, &least))
            return NULL;
        if (!least)
            break;
        if (!gvds_batch_add_copy(&op->out, gvds_batch_row(&least->page, least->row++)))
            return NULL;
    }
    while (sort->position < sort->rows.count && !gvds_batch_is_full(&op->out))
        if (!gvds_batch_add_borrowed(&op->out, sort->order[sort->position++]))
            return NULL;
    return &op->out;
}

static void reset(struct gvds_operator *op, enum gvds_reset reset)
{
    struct sort *sort = (struct sort *)op;
    (void)reset;
    GVDS_EACH(run, sort->runs)
        gvds_batch_free(&run->page);
    gvds_batch_free(&sort->rows);
    gvds_spool_free(sort->spool);
    gvds_arena_free(&sort->arena);
    free(sort->order);
    *sort = (struct sort){.op = *op};
}

const struct gvds_operator_class gvds_sort_class = {sizeof(struct sort), true, .next = next,
                                                    .reset = reset};
