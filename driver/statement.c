/* A statement's life, and describing it. */
#include "driver/statement.h"

#include <stdlib.h>

struct gvds_stmt *gvds_stmt_new(struct gvds_dbc *dbc)
{
    struct gvds_stmt *stmt = calloc(1, sizeof *stmt);
    if (!stmt)
        return NULL;
    gvds_handle_init(&stmt->handle, SQL_HANDLE_STMT, dbc, &dbc->statements);
    gvds_desc_init(&stmt->own_ard, GVDS_DESC_APPLICATION, stmt);
    gvds_desc_init(&stmt->own_apd, GVDS_DESC_APPLICATION, stmt);
    gvds_desc_init(&stmt->ird, GVDS_DESC_IRD, stmt);
    gvds_desc_init(&stmt->ipd, GVDS_DESC_IPD, stmt);
    stmt->ard = &stmt->own_ard;
    stmt->apd = &stmt->own_apd;
    stmt->query_timeout = dbc->query_timeout;
    stmt->max_rows = dbc->max_rows;
    stmt->metadata_id = dbc->metadata_id;
    stmt->rowset_size = 1;
    stmt->retrieves_data = SQL_RD_ON;
    stmt->row_count = -1;
    return stmt;
}

void gvds_stmt_close(struct gvds_stmt *stmt)
{
    gvds_rows_close(stmt);
    stmt->sets_waiting = 0;
    atomic_store_explicit(&stmt->supply.is_awaited, false, memory_order_relaxed);
}

void gvds_stmt_reset(struct gvds_stmt *stmt)
{
    gvds_stmt_close(stmt);
    if (stmt->prepared)
        gvds_statement_free(stmt->prepared);
    if (stmt->twin)
        gvds_statement_free(stmt->twin);
    stmt->prepared = stmt->twin = NULL;
    gvds_buffer_clear(&stmt->text);
    stmt->description = NULL;
    stmt->columns = (struct gvds_result_columns){0};
    stmt->row_count = -1;
}

void gvds_stmt_free(struct gvds_stmt *stmt)
{
    gvds_stmt_reset(stmt);
    gvds_desc_release(&stmt->own_ard);
    gvds_desc_release(&stmt->own_apd);
    gvds_desc_release(&stmt->ird);
    gvds_desc_release(&stmt->ipd);
    gvds_batch_free(&stmt->sets);
    gvds_batch_free(&stmt->rows.passed);
    gvds_buffer_free(&stmt->supply.bytes);
    gvds_buffer_free(&stmt->cursor_name);
    gvds_buffer_free(&stmt->text);
    gvds_arena_free(&stmt->arena);
    gvds_handle_release(&stmt->handle);
    free(stmt);
}

static bool free_part(struct gvds_stmt *stmt, SQLUSMALLINT option)
{
    switch (option) {
    case SQL_CLOSE:
        gvds_stmt_close(stmt);
        return true;
    case SQL_UNBIND:
        return gvds_desc_resize(stmt->ard, 0);
    case SQL_RESET_PARAMS:
        return gvds_desc_resize(stmt->apd, 0) && gvds_desc_resize(&stmt->ipd, 0);
    default:
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_OPTION, "unknown option %u", option);
    }
}

SQLRETURN gvds_stmt_free_part(struct gvds_handle *handle, SQLUSMALLINT option)
{
    if (option == SQL_DROP)
        return gvds_handle_free(SQL_HANDLE_STMT, handle);
    if (!gvds_handle_is(handle, SQL_HANDLE_STMT))
        return SQL_INVALID_HANDLE;
    gvds_handle_enter(handle);
    return gvds_handle_leave(handle, free_part((struct gvds_stmt *)handle, option));
}

bool gvds_stmt_close_cursor(struct gvds_stmt *stmt)
{
    bool was_open = stmt->rows.is_open;
    gvds_stmt_close(stmt);
    return was_open || GVDS_REFUSE(stmt, GVDS_STATE_CURSOR, "no cursor is open");
}

bool gvds_stmt_prepare(struct gvds_stmt *stmt, struct gvds_input sql)
{
    gvds_stmt_reset(stmt);
    const char *text;
    size_t size;
    if (!gvds_input_read(&stmt->handle, sql, &text, &size))
        return false;
    if (!text)
        return GVDS_REFUSE(stmt, GVDS_STATE_NULL_POINTER, "the statement's text is missing");
    stmt->prepared =
        gvds_statement_prepare(stmt->handle.dbc->session, text, size, &stmt->handle.call);
    if (stmt->prepared && gvds_statement_param_count(stmt->prepared))
        gvds_buffer_add(&stmt->text, text, size);
    return stmt->prepared && !stmt->text.failed;
}

bool gvds_stmt_check_prepared(struct gvds_stmt *stmt)
{
    return stmt->prepared || GVDS_REFUSE(stmt, GVDS_STATE_SEQUENCE, "nothing is prepared");
}

bool gvds_stmt_describe(struct gvds_stmt *stmt, struct gvds_handle *caller)
{
    if (stmt->description || stmt->rows.is_open)
        return true;
    if (!stmt->prepared)
        return gvds_fail(&caller->call.diag,
                         caller == &stmt->handle ? GVDS_STATE_SEQUENCE : GVDS_STATE_NOT_PREPARED,
                         "nothing is prepared");
    gvds_handle_limit_time(caller, stmt->query_timeout);
    stmt->description = gvds_statement_describe(stmt->prepared, &caller->call);
    if (stmt->description)
        stmt->columns = stmt->description->columns;
    return stmt->description;
}

bool gvds_stmt_check_column(struct gvds_stmt *stmt, SQLUSMALLINT number)
{
    if (!stmt->columns.count)
        return GVDS_REFUSE(stmt, GVDS_STATE_NOT_A_QUERY, "the statement returns no rows");
    return (number && number <= stmt->columns.count) ||
           GVDS_REFUSE(stmt, GVDS_STATE_BAD_INDEX, "there is no column %u; the result has %zu",
                       number, stmt->columns.count);
}

bool gvds_stmt_count_columns(struct gvds_stmt *stmt, SQLSMALLINT *count)
{
    if (!gvds_stmt_describe(stmt, &stmt->handle))
        return false;
    GVDS_PUT(count, (SQLSMALLINT)stmt->columns.count);
    return true;
}

static void put_type(const struct gvds_dbc *dbc, struct gvds_type type, SQLSMALLINT *code,
                     SQLULEN *size, SQLSMALLINT *digits)
{
    struct gvds_facts facts = gvds_type_facts(type, dbc);
    GVDS_PUT(code, gvds_code_for_application(facts.code, dbc));
    GVDS_PUT(size, (SQLULEN)facts.size);
    GVDS_PUT(digits, facts.digits < 0 ? 0 : facts.digits);
}

bool gvds_stmt_describe_column(struct gvds_stmt *stmt, SQLUSMALLINT number, struct gvds_output name,
                               SQLSMALLINT *type, SQLULEN *size, SQLSMALLINT *digits,
                               SQLSMALLINT *nullable)
{
    if (!gvds_stmt_describe(stmt, &stmt->handle) || !gvds_stmt_check_column(stmt, number))
        return false;
    const struct gvds_result_column *column = &stmt->columns.items[number - 1];
    put_type(stmt->handle.dbc, column->type, type, size, digits);
    GVDS_PUT(nullable, column->flags & GVDS_COLUMN_NOT_NULL ? SQL_NO_NULLS : SQL_NULLABLE);
    return gvds_output_string(&stmt->handle, name, column->name);
}

bool gvds_stmt_count_parameters(struct gvds_stmt *stmt, SQLSMALLINT *count)
{
    GVDS_PUT(count, stmt->prepared ? (SQLSMALLINT)gvds_statement_param_count(stmt->prepared) : 0);
    return stmt->rows.is_open || gvds_stmt_check_prepared(stmt);
}

/*
 * Once a statement has run, its parameters have the types of the values that it was given. The
 * application wants those of their places, so a twin of the statement is described.
 */
bool gvds_stmt_describe_parameter(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT *type,
                                  SQLULEN *size, SQLSMALLINT *digits, SQLSMALLINT *nullable)
{
    struct gvds_dbc *dbc = stmt->handle.dbc;
    struct gvds_call *call = &stmt->handle.call;
    if (!gvds_stmt_check_prepared(stmt))
        return false;
    if (!number || number > gvds_statement_param_count(stmt->prepared))
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_INDEX, "there is no parameter %u", number);
    gvds_handle_limit_time(&stmt->handle, stmt->query_timeout);
    if (!stmt->twin)
        stmt->twin = gvds_statement_prepare(dbc->session, stmt->text.bytes, stmt->text.size, call);
    const struct gvds_description *description =
        stmt->twin ? gvds_statement_describe(stmt->twin, call) : NULL;
    if (!description)
        return false;
    struct gvds_type place = description->params.items[number - 1];
    put_type(dbc, place, type, size, digits);
    /* pyodbc would give every value a buffer of a nominal size, and refuse a longer one. */
    SQLSMALLINT code = gvds_type_facts(place, dbc).code;
    if (code == SQL_WLONGVARCHAR || code == SQL_LONGVARBINARY)
        GVDS_PUT(size, 0);
    GVDS_PUT(nullable, SQL_NULLABLE);
    return true;
}

bool gvds_stmt_count_rows(struct gvds_stmt *stmt, SQLLEN *count)
{
    GVDS_PUT(count, stmt->row_count);
    return true;
}
