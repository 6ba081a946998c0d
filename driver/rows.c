/*
 * Where a cursor's rows come from. A forward-only cursor reads the core's batches in place. A
 * static one copies them all to a spool when it opens, so that later writes do not show in it.
 */
#include "base/spool.h"
#include "driver/statement.h"

/* A statement that runs again seldom changes its columns. */
static bool targets_still_fit(const struct gvds_stmt *stmt)
{
    if (stmt->targets_width != stmt->columns.count)
        return false;
    GVDS_EACH(target, stmt->targets)
        if (target->kind != stmt->columns.items[target->column].type.kind)
            return false;
    return true;
}

static void start(struct gvds_stmt *stmt)
{
    struct gvds_rows *rows = &stmt->rows;
    rows->is_open = true;
    rows->is_scrollable = stmt->cursor_type == SQL_CURSOR_STATIC;
    rows->is_complete = rows->is_broken = false;
    rows->total = rows->first = rows->end = 0;
    rows->start = -1;
    rows->stride = rows->count = rows->position = 0;
    if (!targets_still_fit(stmt))
        stmt->targets_made_at = 0;
}

static void take(struct gvds_stmt *stmt, const struct gvds_batch *batch)
{
    struct gvds_rows *rows = &stmt->rows;
    size_t allowed = stmt->max_rows > rows->total ? stmt->max_rows - rows->total : 0;
    bool is_last = stmt->max_rows && batch->count >= allowed;
    rows->batch = batch;
    rows->first = rows->total;
    rows->end = rows->total += is_last ? allowed : batch->count;
    rows->is_complete = is_last || !batch->count;
}

static bool pull(struct gvds_stmt *stmt)
{
    gvds_handle_limit_time(&stmt->handle, stmt->query_timeout);
    const struct gvds_batch *batch = gvds_statement_fetch(stmt->prepared, &stmt->handle.call);
    if (batch) {
        take(stmt, batch);
    } else {
        stmt->rows.is_broken = true;
        stmt->rows.first = stmt->rows.end;
    }
    return batch;
}

static bool spool_all(struct gvds_stmt *stmt)
{
    struct gvds_rows *rows = &stmt->rows;
    rows->spool = gvds_spool_new(stmt->columns.count);
    while (rows->spool && pull(stmt)) {
        struct gvds_batch taken = *rows->batch;
        taken.count = rows->end - rows->first;
        if (taken.count && !gvds_spool_add(rows->spool, &taken, &stmt->handle.call.diag))
            return false;
        if (rows->is_complete) {
            gvds_statement_close_cursor(stmt->prepared);
            rows->first = rows->end = 0;
            stmt->row_count = (SQLLEN)rows->total;
            return true;
        }
    }
    return false;
}

bool gvds_rows_open(struct gvds_stmt *stmt)
{
    start(stmt);
    /* The first rows are read now, so that a query's usual errors come from its execution. */
    if (stmt->rows.is_scrollable ? spool_all(stmt) : pull(stmt))
        return true;
    gvds_rows_close(stmt);
    return false;
}

void gvds_rows_open_listing(struct gvds_stmt *stmt)
{
    start(stmt);
    take(stmt, &stmt->rows.own);
    stmt->rows.is_complete = true;
    stmt->row_count = (SQLLEN)stmt->rows.total;
}

void gvds_rows_close(struct gvds_stmt *stmt)
{
    struct gvds_rows *rows = &stmt->rows;
    if (rows->is_open && stmt->prepared)
        gvds_statement_close_cursor(stmt->prepared);
    rows->is_open = false;
    if (rows->spool)
        gvds_spool_free(rows->spool);
    rows->spool = NULL;
    if (rows->own.values)
        gvds_batch_free(&rows->own);
    if (stmt->reading.whole.bytes || stmt->reading.whole.failed)
        gvds_buffer_free(&stmt->reading.whole);
}

/* Before the batch goes, copies those of its rows that SQLSetPos may return to. */
static bool keep_rowset(struct gvds_rows *rows)
{
    size_t number = (size_t)rows->start;
    if (number >= rows->first)
        gvds_batch_reset(&rows->passed, rows->batch->width);
    else
        number = rows->first;
    for (; number < rows->end; number++)
        if (!gvds_batch_add_copy(&rows->passed, gvds_batch_row(rows->batch, number - rows->first)))
            return false;
    return true;
}

static bool read_page(struct gvds_stmt *stmt, size_t number)
{
    struct gvds_rows *rows = &stmt->rows;
    bool ok =
        gvds_spool_read(rows->spool, number, &rows->own, &rows->first, &stmt->handle.call.diag);
    rows->batch = &rows->own;
    rows->end = rows->first + (ok ? rows->own.count : 0);
    return ok;
}

bool gvds_rows_load(struct gvds_stmt *stmt, size_t number, const struct gvds_value **row)
{
    struct gvds_rows *rows = &stmt->rows;
    *row = NULL;
    if (rows->is_broken)
        return GVDS_REFUSE(stmt, GVDS_STATE_CURSOR, "the result failed part-way; run it again");
    if (rows->spool && number < rows->total && !read_page(stmt, number))
        return false;
    if (number >= rows->total && !rows->is_complete) {
        rows->is_broken = !keep_rowset(rows);
        if (rows->is_broken || !pull(stmt))
            return false;
    }
    if (number < rows->first)
        *row = gvds_batch_row(&rows->passed, number - (size_t)rows->start);
    else if (number < rows->end)
        *row = gvds_batch_row(rows->batch, number - rows->first);
    return true;
}
