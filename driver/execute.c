/* Running a prepared statement over its sets of parameters. */
#include "driver/statement.h"

/* Runs `count` of the converted sets as one request, and opens the cursor if it has rows. */
static bool run(struct gvds_stmt *stmt, size_t first, size_t count)
{
    struct gvds_batch sets = {
        .width = stmt->sets.width, .count = count, .values = gvds_batch_row(&stmt->sets, first)};
    stmt->description = NULL;
    stmt->columns = (struct gvds_result_columns){0};
    stmt->row_count = -1;
    gvds_handle_limit_time(&stmt->handle, stmt->query_timeout);
    if (!gvds_statement_execute(stmt->prepared, sets.width ? &sets : NULL, &stmt->handle.call) ||
        !gvds_stmt_describe(stmt, &stmt->handle))
        return false;
    stmt->row_count = gvds_statement_changed_rows(stmt->prepared);
    return !stmt->columns.count || gvds_rows_open(stmt);
}

/* Gives a status to each set that has none yet. */
static void mark_the_rest(struct gvds_stmt *stmt, SQLUSMALLINT status)
{
    SQLUSMALLINT *statuses = stmt->ipd.statuses;
    for (size_t set = 0; statuses && set < gvds_parameters_set_count(stmt); set++)
        if (statuses[set] == SQL_PARAM_DIAG_UNAVAILABLE)
            statuses[set] = status;
}

/* Whether the last error was the fault of some set's values, and the others can still run. */
static bool may_go_on(const struct gvds_stmt *stmt)
{
    const struct gvds_diag *diag = &stmt->handle.call.diag;
    return (gvds_diag_is(diag, "22") || gvds_diag_is(diag, "23")) &&
           !gvds_session_state(stmt->handle.dbc->session).is_aborted;
}

/* Finds out which sets of a failed write were at fault. Succeeds if any set does. */
static bool run_one_by_one(struct gvds_stmt *stmt)
{
    struct gvds_handle *handle = &stmt->handle;
    SQLUSMALLINT *statuses = stmt->ipd.statuses;
    SQLLEN changed = 0;
    bool any_ran = false, goes_on = true;
    for (size_t set = 0, row = 0; goes_on && row < stmt->sets.count; set++) {
        if (statuses[set] != SQL_PARAM_DIAG_UNAVAILABLE)
            continue;
        size_t errors = handle->call.diag.errors;
        bool ran = run(stmt, row++, 1);
        statuses[set] = ran ? SQL_PARAM_SUCCESS : SQL_PARAM_ERROR;
        changed += ran && stmt->row_count > 0 ? stmt->row_count : 0;
        any_ran |= ran;
        goes_on = ran || (handle->call.diag.errors > errors && may_go_on(stmt));
        if (goes_on && errors >= GVDS_MAX_DIAGNOSTICS)
            gvds_diag_withdraw(&handle->call.diag, errors);
        gvds_handle_place(handle, (SQLLEN)set + 1, SQL_COLUMN_NUMBER_UNKNOWN);
        if (!goes_on)
            GVDS_PUT(stmt->ipd.processed, set + 1);
    }
    mark_the_rest(stmt, SQL_PARAM_UNUSED);
    stmt->row_count = changed;
    return any_ran && goes_on;
}

/* A statement that cannot be described is left for its execution to report on. */
static bool is_query(struct gvds_stmt *stmt)
{
    size_t errors = stmt->handle.call.diag.errors;
    if (gvds_stmt_describe(stmt, &stmt->handle))
        return stmt->columns.count;
    gvds_diag_withdraw(&stmt->handle.call.diag, errors);
    return false;
}

/* Sets that wait for SQLMoreResults must not borrow from the application. */
static bool keep_sets(struct gvds_batch *sets)
{
    for (size_t i = 0; i < sets->count * sets->width; i++)
        if (!gvds_value_keep(&sets->values[i], &sets->arena))
            return false;
    return true;
}

static bool changed_nothing(const struct gvds_stmt *stmt)
{
    enum gvds_request_kind kind = stmt->description->request;
    return !stmt->row_count && (kind == GVDS_REQUEST_UPDATE || kind == GVDS_REQUEST_DELETE);
}

static bool run_sets(struct gvds_stmt *stmt)
{
    struct gvds_diag *diag = &stmt->handle.call.diag;
    if (!gvds_parameters_convert(stmt))
        return false;
    size_t count = stmt->sets.count, errors = diag->errors;
    if (!count) {
        stmt->row_count = 0;
        return !errors;
    }
    size_t at_once = count > 1 && is_query(stmt) ? 1 : count;
    if ((at_once == count || keep_sets(&stmt->sets)) && run(stmt, 0, at_once)) {
        mark_the_rest(stmt, SQL_PARAM_SUCCESS);
        stmt->sets_waiting = count - at_once;
        if (changed_nothing(stmt) && !diag->count && !stmt->handle.dbc->is_odbc2)
            return gvds_handle_answer(&stmt->handle, SQL_NO_DATA);
        return true;
    }
    if (at_once > 1 && stmt->ipd.statuses && diag->errors > errors && may_go_on(stmt)) {
        gvds_diag_withdraw(diag, errors);
        return run_one_by_one(stmt);
    }
    if (count == 1)
        mark_the_rest(stmt, SQL_PARAM_ERROR);
    gvds_handle_place(&stmt->handle,
                      gvds_parameters_set_count(stmt) == 1 ? 1 : SQL_ROW_NUMBER_UNKNOWN,
                      SQL_COLUMN_NUMBER_UNKNOWN);
    return false;
}

bool gvds_stmt_execute(struct gvds_stmt *stmt)
{
    struct gvds_supply *supply = &stmt->supply;
    gvds_stmt_close(stmt);
    if (!gvds_stmt_check_prepared(stmt) || !gvds_parameters_ready(stmt))
        return false;
    supply->cell = 0;
    supply->is_putting = false;
    gvds_buffer_clear(&supply->bytes);
    if (!gvds_parameters_seek_awaited(stmt))
        return run_sets(stmt);
    supply->is_awaited = true;
    return gvds_handle_answer(&stmt->handle, SQL_NEED_DATA);
}

bool gvds_stmt_param_data(struct gvds_stmt *stmt, SQLPOINTER *token)
{
    struct gvds_supply *supply = &stmt->supply;
    if (!supply->is_awaited)
        return GVDS_REFUSE(stmt, GVDS_STATE_SEQUENCE, "the statement is not waiting for data");
    /* The descriptors are read again, since another statement may share and change them. */
    bool ok =
        gvds_parameters_ready(stmt) && (!supply->is_putting || gvds_parameters_end_value(stmt));
    if (ok && gvds_parameters_seek_awaited(stmt)) {
        gvds_parameters_start_value(stmt);
        GVDS_PUT(token, gvds_parameters_token(stmt));
        return gvds_handle_answer(&stmt->handle, SQL_NEED_DATA);
    }
    supply->is_awaited = false;
    ok = ok && run_sets(stmt);
    gvds_buffer_free(&supply->bytes);
    return ok;
}

bool gvds_stmt_more_results(struct gvds_stmt *stmt)
{
    gvds_rows_close(stmt);
    if (!stmt->sets_waiting)
        return gvds_handle_answer(&stmt->handle, SQL_NO_DATA);
    return run(stmt, stmt->sets.count - stmt->sets_waiting--, 1);
}
