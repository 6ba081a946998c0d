/*
 * A table as its writer sees it: the stored rows that have no pending write, then the pending ones.
 * Those are copied at the start, so that an open cursor is not moved by later writes or the commit.
 */
#include "core/exec/operator.h"

struct overlay_scan {
    struct gvds_operator op;
    bool is_loaded, has_read_stored;
    struct gvds_row_table pending; /* a key, then its record or NULL */
    size_t position;
};

static const struct gvds_table *table_of(const struct gvds_operator *op)
{
    return op->node->columns.items[0]->relation->table;
}

static bool load(struct overlay_scan *scan)
{
    struct gvds_operator *op = &scan->op;
    const struct gvds_pending_table *table =
        gvds_overlay_find(op->run->overlay, op->node->source, table_of(op));
    scan->pending = (struct gvds_row_table){.rows.width = 2, .key_width = 1};
    scan->is_loaded = true;
    for (size_t i = 0; table && i < table->keys.rows.count; i++) {
        const struct gvds_value row[] = {table->keys.rows.values[i], table->rows.items[i].after};
        if (table->rows.items[i].is_live &&
            !gvds_row_table_add(&scan->pending, row, gvds_row_hash(row, 1)))
            return false;
    }
    return true;
}

static bool add_stored(struct overlay_scan *scan)
{
    const struct gvds_batch *stored = gvds_operator_next(scan->op.inputs[0]);
    if (!stored)
        return false;
    scan->has_read_stored = !stored->count;
    for (size_t i = 0; i < stored->count; i++) {
        const struct gvds_value *row = gvds_batch_row(stored, i);
        if (gvds_row_table_find(&scan->pending, row, gvds_row_hash(row, 1), GVDS_NO_ROW) ==
                GVDS_NO_ROW &&
            !gvds_batch_add_borrowed(&scan->op.out, row))
            return false;
    }
    return true;
}

static bool add_pending(struct gvds_operator *op, const struct gvds_value *record)
{
    struct gvds_source *source = op->node->source;
    struct gvds_diag *diag = gvds_operator_diag(op);
    const struct gvds_table *table = table_of(op);
    struct gvds_value *row = gvds_batch_add(&op->out);
    size_t first_error = diag->errors;
    for (size_t i = 0; row && i < op->out.width; i++) {
        size_t column = op->node->columns.items[i]->index;
        row[i] = *record;
        if (column != table->identity.items[1] &&
            !gvds_source_backend(source)->records->read(source->endpoint->site, table, record,
                                                        column, &row[i], &op->out.arena, diag)) {
            op->run->is_stale = true; /* a misfit, after which the backend describes a wider type */
            gvds_metadata_expire(&source->endpoint->metadata);
            return gvds_source_blame(source, diag, first_error);
        }
    }
    return row;
}

static const struct gvds_batch *next(struct gvds_operator *op)
{
    struct overlay_scan *scan = (struct overlay_scan *)op;
    if (!scan->is_loaded && !load(scan))
        return NULL;
    while (!scan->has_read_stored && !op->out.count)
        if (!add_stored(scan))
            return NULL;
    while (scan->has_read_stored && scan->position < scan->pending.rows.count &&
           !gvds_batch_is_full(&op->out)) {
        const struct gvds_value *record = gvds_batch_row(&scan->pending.rows, scan->position++) + 1;
        if (!gvds_is_null(record) && !add_pending(op, record))
            return NULL;
    }
    return &op->out;
}

static void reset(struct gvds_operator *op, enum gvds_reset reset)
{
    struct overlay_scan *scan = (struct overlay_scan *)op;
    (void)reset;
    gvds_row_table_free(&scan->pending);
    *scan = (struct overlay_scan){.op = *op};
}

const struct gvds_operator_class gvds_overlay_class = {sizeof(struct overlay_scan), .next = next,
                                                       .reset = reset};
