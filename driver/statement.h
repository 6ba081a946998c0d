/* A statement handle. Its work is split by file, as the headings below show. */
#pragma once

#include "base/buffer.h"
#include "driver/connection.h"
#include "driver/convert.h"

/* The rows of the open result, counted from 0, and where the cursor stands in them. */
struct gvds_rows {
    bool is_open, is_scrollable;
    bool is_complete; /* the core has no more */
    bool is_broken;   /* the core failed part-way */
    size_t total;     /* so far */

    const struct gvds_batch *batch; /* the rows at hand */
    size_t first, end;              /* their numbers */
    struct gvds_spool *spool;       /* all the rows of a static cursor */
    struct gvds_batch own;          /* a page of the spool, or the rows of a catalog function */
    struct gvds_batch passed;       /* rows of this rowset from batches that are gone */

    int64_t start;   /* of the rowset; -1 before the first row, `total` after the last */
    size_t stride;   /* the size that was asked for */
    size_t count;    /* the size that it has */
    size_t position; /* within it */
};

/* A bound column, made ready for the fetch loop. */
struct gvds_target {
    size_t column;
    enum gvds_kind kind;
    gvds_writer *write;
    bool is_plain; /* it has a buffer, and one place for both its indicator and its length */
    struct gvds_shape shape;
    char *data;
    SQLLEN *indicator, *length;
    struct gvds_strides strides;
};

/* How far SQLGetData has got. */
struct gvds_reading_point {
    size_t column; /* from 1; 0 for none */
    SQLSMALLINT code;
    bool is_done;
    const char *rest;
    size_t rest_size;
    struct gvds_buffer whole; /* a long value, converted once */
};

/* Data at execution. It is all gathered before any is converted. */
struct gvds_supply {
    atomic_bool is_awaited; /* SQLCancel clears this, without the lock */
    size_t cell;            /* set * parameters + parameter, of the value being put */
    bool is_putting, has_piece, is_null;
    size_t start;             /* of that value in `bytes` */
    struct gvds_buffer bytes; /* each value is a SQLLEN length, then its bytes */
};

/* A bound parameter, made ready for the loop over sets. */
struct gvds_parameter {
    struct gvds_shape shape;
    SQLSMALLINT sql_code;
    enum gvds_kind kind;
    const struct gvds_binding *binding;
    struct gvds_strides strides;
};

struct gvds_stmt {
    struct gvds_handle handle;
    struct gvds_desc *ard, *apd;
    struct gvds_desc own_ard, own_apd, ird, ipd;
    SQLULEN query_timeout, max_rows, cursor_type, rowset_size;
    SQLULEN no_scan, retrieves_data, metadata_id, keyset_size;
    struct gvds_buffer cursor_name;

    struct gvds_statement *prepared;
    struct gvds_buffer text;                    /* of a statement that has parameters */
    struct gvds_statement *twin;                /* never runs; see gvds_stmt_describe_parameter */
    const struct gvds_description *description; /* NULL until it is needed */
    struct gvds_result_columns columns;
    SQLLEN row_count;

    struct gvds_arena arena; /* for the two lists below */
    struct GVDS_LIST(struct gvds_target) targets;
    size_t targets_width;     /* of the result that they were made for */
    uint64_t targets_made_at; /* the connection's `binding_changes` then; 0 if they are stale */
    struct GVDS_LIST(struct gvds_parameter) parameters;

    struct gvds_batch sets;
    size_t sets_waiting; /* the last ones, which SQLMoreResults will run */
    struct gvds_supply supply;
    struct gvds_rows rows;
    struct gvds_reading_point reading;
};

/* statement.c */
struct gvds_stmt *gvds_stmt_new(struct gvds_dbc *dbc);
void gvds_stmt_free(struct gvds_stmt *stmt);
SQLRETURN gvds_stmt_free_part(struct gvds_handle *handle, SQLUSMALLINT option);
/* Discards the open result and those that wait behind it. */
void gvds_stmt_close(struct gvds_stmt *stmt);
/* Also discards what was prepared. */
void gvds_stmt_reset(struct gvds_stmt *stmt);
bool gvds_stmt_close_cursor(struct gvds_stmt *stmt);
bool gvds_stmt_prepare(struct gvds_stmt *stmt, struct gvds_input sql);
bool gvds_stmt_check_prepared(struct gvds_stmt *stmt);
/* Makes `columns` valid. Diagnostics go to `caller`, which may be a descriptor. */
bool gvds_stmt_describe(struct gvds_stmt *stmt, struct gvds_handle *caller);
bool gvds_stmt_check_column(struct gvds_stmt *stmt, SQLUSMALLINT number);
bool gvds_stmt_count_columns(struct gvds_stmt *stmt, SQLSMALLINT *count);
bool gvds_stmt_describe_column(struct gvds_stmt *stmt, SQLUSMALLINT number, struct gvds_output name,
                               SQLSMALLINT *type, SQLULEN *size, SQLSMALLINT *digits,
                               SQLSMALLINT *nullable);
bool gvds_stmt_count_parameters(struct gvds_stmt *stmt, SQLSMALLINT *count);
bool gvds_stmt_describe_parameter(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT *type,
                                  SQLULEN *size, SQLSMALLINT *digits, SQLSMALLINT *nullable);
bool gvds_stmt_count_rows(struct gvds_stmt *stmt, SQLLEN *count);

/* attributes.c */
bool gvds_stmt_set(struct gvds_stmt *stmt, SQLINTEGER attribute, SQLPOINTER value);
bool gvds_stmt_get(struct gvds_stmt *stmt, SQLINTEGER attribute, struct gvds_output value);
bool gvds_stmt_set_cursor_name(struct gvds_stmt *stmt, struct gvds_input name);
bool gvds_stmt_get_cursor_name(struct gvds_stmt *stmt, struct gvds_output name);

/* parameters.c */
/* Fills `parameters` from the descriptors. */
bool gvds_parameters_ready(struct gvds_stmt *stmt);
size_t gvds_parameters_set_count(const struct gvds_stmt *stmt);
/* Moves `supply.cell` on to a value that comes at execution. False if there is none. */
bool gvds_parameters_seek_awaited(struct gvds_stmt *stmt);
/* The address by which the application knows that value. */
SQLPOINTER gvds_parameters_token(const struct gvds_stmt *stmt);
void gvds_parameters_start_value(struct gvds_stmt *stmt);
bool gvds_parameters_end_value(struct gvds_stmt *stmt);
bool gvds_stmt_put_data(struct gvds_stmt *stmt, const void *data, SQLLEN length);
/*
 * Fills `sets`. With a status array, a bad set is marked and left out, and each of the others is
 * marked SQL_PARAM_DIAG_UNAVAILABLE until it has run. With none, a bad set fails the call.
 */
bool gvds_parameters_convert(struct gvds_stmt *stmt);

/* execute.c */
bool gvds_stmt_execute(struct gvds_stmt *stmt);
bool gvds_stmt_param_data(struct gvds_stmt *stmt, SQLPOINTER *token);
bool gvds_stmt_more_results(struct gvds_stmt *stmt);

/* rows.c */
/* On the result of the execution that has just succeeded. */
bool gvds_rows_open(struct gvds_stmt *stmt);
/* On `rows.own`. */
void gvds_rows_open_listing(struct gvds_stmt *stmt);
void gvds_rows_close(struct gvds_stmt *stmt);
bool gvds_rows_load(struct gvds_stmt *stmt, size_t number, const struct gvds_value **row);

/* Gives NULL past the last row. A forward-only cursor goes back no further than its rowset. */
static inline bool gvds_rows_get(struct gvds_stmt *stmt, size_t number,
                                 const struct gvds_value **row)
{
    const struct gvds_rows *rows = &stmt->rows;
    if (number < rows->first || number >= rows->end)
        return gvds_rows_load(stmt, number, row);
    *row = gvds_batch_row(rows->batch, number - rows->first);
    return true;
}

/* fetch.c */
bool gvds_stmt_fetch(struct gvds_stmt *stmt, SQLSMALLINT direction, SQLLEN offset);
bool gvds_stmt_extended_fetch(struct gvds_stmt *stmt, SQLUSMALLINT direction, SQLLEN offset,
                              SQLULEN *count, SQLUSMALLINT *statuses);
bool gvds_stmt_set_position(struct gvds_stmt *stmt, SQLSETPOSIROW row, SQLUSMALLINT operation,
                            SQLUSMALLINT lock);
bool gvds_stmt_check_on_row(struct gvds_stmt *stmt);
/* The shape of a buffer for a column, counted from 0. */
struct gvds_shape gvds_stmt_column_shape(struct gvds_stmt *stmt, size_t column,
                                         const struct gvds_binding *binding);

/* get_data.c */
bool gvds_stmt_get_data(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT c_type,
                        SQLPOINTER data, SQLLEN capacity, SQLLEN *indicator);
