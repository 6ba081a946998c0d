#include <stdlib.h>

#include "base/expr/compare.h"
#include "driver/catalog.h"

void gvds_listing_start(struct gvds_stmt *stmt, const struct gvds_result_column *columns,
                        size_t count)
{
    gvds_stmt_reset(stmt);
    stmt->columns =
        (struct gvds_result_columns){(struct gvds_result_column *)columns, count, count};
    gvds_batch_reset(&stmt->rows.own, count);
    gvds_handle_limit_time(&stmt->handle, stmt->query_timeout);
}

bool gvds_listing_add(struct gvds_stmt *stmt, const struct gvds_value *row)
{
    struct gvds_batch *batch = &stmt->rows.own;
    if (!gvds_batch_add_copy(batch, row))
        return false;
    struct gvds_value *copy = gvds_batch_row(batch, batch->count - 1);
    for (size_t i = 0; i < batch->width; i++)
        if (copy[i].kind == GVDS_INT64)
            copy[i].kind = stmt->columns.items[i].type.kind;
    return true;
}

struct sorted_row {
    const struct gvds_value *values;
    const uint8_t *order;
};

/* NULL comes first, and rows that tie stay in the order in which they were added. */
static int compare_rows(const void *left, const void *right)
{
    const struct sorted_row *a = left, *b = right;
    for (const uint8_t *column = a->order; *column; column++) {
        const struct gvds_value *x = &a->values[*column - 1], *y = &b->values[*column - 1];
        int order = gvds_value_compare(x, y);
        if (order)
            return gvds_is_null(x) || gvds_is_null(y) ? -order : order;
    }
    return (a->values > b->values) - (a->values < b->values);
}

bool gvds_listing_finish(struct gvds_stmt *stmt, const uint8_t *order)
{
    struct gvds_batch *batch = &stmt->rows.own;
    struct gvds_arena *scratch = &stmt->handle.scratch;
    size_t row_bytes = batch->width * sizeof *batch->values;
    struct gvds_value *copy = gvds_arena_copy(scratch, batch->values, batch->count * row_bytes);
    struct sorted_row *rows = GVDS_NEW_ARRAY(scratch, struct sorted_row, batch->count);
    if (!copy || !rows)
        return false;
    for (size_t i = 0; i < batch->count; i++)
        rows[i] = (struct sorted_row){copy + i * batch->width, order};
    qsort(rows, batch->count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < batch->count; i++)
        memcpy(gvds_batch_row(batch, i), rows[i].values, row_bytes);
    gvds_rows_open_listing(stmt);
    return true;
}

#define GRANT_COLUMNS                                                                              \
    GVDS_TEXT_COLUMN("GRANTOR", 0), GVDS_TEXT_COLUMN("GRANTEE", GVDS_COLUMN_NOT_NULL),             \
        GVDS_TEXT_COLUMN("PRIVILEGE", GVDS_COLUMN_NOT_NULL), GVDS_TEXT_COLUMN("IS_GRANTABLE", 0)

static const struct gvds_result_column table_privileges[] = {
    GVDS_TABLE_COLUMNS("TABLE"),
    GRANT_COLUMNS,
};

static const struct gvds_result_column column_privileges[] = {
    GVDS_TABLE_COLUMNS("TABLE"),
    GVDS_TEXT_COLUMN("COLUMN_NAME", GVDS_COLUMN_NOT_NULL),
    GRANT_COLUMNS,
};

static const struct gvds_result_column procedures[] = {
    GVDS_TABLE_COLUMNS("PROCEDURE"),         GVDS_INT_COLUMN("NUM_INPUT_PARAMS", 0),
    GVDS_INT_COLUMN("NUM_OUTPUT_PARAMS", 0), GVDS_INT_COLUMN("NUM_RESULT_SETS", 0),
    GVDS_TEXT_COLUMN("REMARKS", 0),          GVDS_SHORT_COLUMN("PROCEDURE_TYPE", 0),
};

static const struct gvds_result_column procedure_columns[] = {
    GVDS_TABLE_COLUMNS("PROCEDURE"),
    GVDS_TEXT_COLUMN("COLUMN_NAME", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("COLUMN_TYPE", GVDS_COLUMN_NOT_NULL),
    GVDS_TYPE_COLUMNS,
    GVDS_DETAIL_COLUMNS,
};

bool gvds_list_nothing(struct gvds_stmt *stmt, SQLUSMALLINT function)
{
    if (function == SQL_API_SQLTABLEPRIVILEGES)
        gvds_listing_start(stmt, table_privileges, GVDS_COUNT(table_privileges));
    else if (function == SQL_API_SQLCOLUMNPRIVILEGES)
        gvds_listing_start(stmt, column_privileges, GVDS_COUNT(column_privileges));
    else if (function == SQL_API_SQLPROCEDURES)
        gvds_listing_start(stmt, procedures, GVDS_COUNT(procedures));
    else
        gvds_listing_start(stmt, procedure_columns, GVDS_COUNT(procedure_columns));
    gvds_rows_open_listing(stmt);
    return true;
}
