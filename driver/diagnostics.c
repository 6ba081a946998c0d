#include "driver/diagnostics.h"

#include "driver/statement.h"

static const struct function {
    SQLINTEGER code;
    const char *name;
} functions[] = {
    [GVDS_REQUEST_SELECT] = {SQL_DIAG_SELECT_CURSOR, "SELECT CURSOR"},
    [GVDS_REQUEST_INSERT] = {SQL_DIAG_INSERT, "INSERT"},
    [GVDS_REQUEST_UPDATE] = {SQL_DIAG_UPDATE_WHERE, "UPDATE WHERE"},
    [GVDS_REQUEST_DELETE] = {SQL_DIAG_DELETE_WHERE, "DELETE WHERE"},
    [GVDS_REQUEST_CREATE_TABLE] = {SQL_DIAG_CREATE_TABLE, "CREATE TABLE"},
    [GVDS_REQUEST_CREATE_INDEX] = {SQL_DIAG_CREATE_INDEX, "CREATE INDEX"},
    [GVDS_REQUEST_CREATE_VIEW] = {SQL_DIAG_CREATE_VIEW, "CREATE VIEW"},
    [GVDS_REQUEST_DROP_TABLE] = {SQL_DIAG_DROP_TABLE, "DROP TABLE"},
    [GVDS_REQUEST_DROP_INDEX] = {SQL_DIAG_DROP_INDEX, "DROP INDEX"},
    [GVDS_REQUEST_DROP_VIEW] = {SQL_DIAG_DROP_VIEW, "DROP VIEW"},
};

static SQLRETURN give_text(struct gvds_output output, const char *text)
{
    if (output.capacity < 0)
        return SQL_ERROR;
    return gvds_output_copy(output, text ? text : "") ? SQL_SUCCESS : SQL_SUCCESS_WITH_INFO;
}

static SQLRETURN give_number(struct gvds_output output, int64_t number, size_t size)
{
    gvds_output_number(output, number, size);
    return SQL_SUCCESS;
}

/* ODBC asks that a message start with the name of the component that made it. */
static SQLRETURN give_message(struct gvds_output output, const struct gvds_record *record)
{
    struct gvds_arena arena = {0};
    const char *message = gvds_arena_format(&arena, "[GvdsSQL]%s", record->message);
    SQLRETURN returned = give_text(output, message ? message : record->message);
    gvds_arena_free(&arena);
    return returned;
}

static const char *origin(const char *state, bool of_subclass)
{
    static const char odbc_states[] = "HY095 HY097 HY098 HY099 HY100 HY101 HY105 HY107 HY109 "
                                      "HY110 HY111 HYT00 HYT01";
    bool is_odbc = strncmp(state, "IM", 2) == 0 ||
                   (of_subclass && (state[2] == 'S' || strstr(odbc_states, state)));
    return is_odbc ? "ODBC 3.0" : "ISO 9075";
}

static struct gvds_place place_of(const struct gvds_handle *handle, size_t index)
{
    size_t errors = handle->call.diag.errors;
    const struct gvds_places *places =
        index < errors ? &handle->error_places : &handle->warning_places;
    index -= index < errors ? 0 : errors;
    return index < places->count ? places->items[index]
                                 : (struct gvds_place){SQL_NO_ROW_NUMBER, SQL_NO_COLUMN_NUMBER};
}

static SQLRETURN record_field(const struct gvds_handle *handle, SQLSMALLINT number, SQLSMALLINT id,
                              struct gvds_output value)
{
    if (number < 1)
        return SQL_ERROR;
    if ((size_t)number > handle->call.diag.count)
        return SQL_NO_DATA;
    const struct gvds_record *record = &handle->call.diag.records[number - 1];
    switch (id) {
    case SQL_DIAG_SQLSTATE:
        return give_text(value, record->state);
    case SQL_DIAG_NATIVE:
        return give_number(value, record->native, sizeof(SQLINTEGER));
    case SQL_DIAG_MESSAGE_TEXT:
        return give_message(value, record);
    case SQL_DIAG_CLASS_ORIGIN:
    case SQL_DIAG_SUBCLASS_ORIGIN:
        return give_text(value, origin(record->state, id == SQL_DIAG_SUBCLASS_ORIGIN));
    case SQL_DIAG_CONNECTION_NAME:
    case SQL_DIAG_SERVER_NAME:
        return give_text(value, handle->dbc ? handle->dbc->dsn : NULL);
    case SQL_DIAG_ROW_NUMBER:
        return give_number(value, place_of(handle, (size_t)number - 1).row, sizeof(SQLLEN));
    case SQL_DIAG_COLUMN_NUMBER:
        return give_number(value, place_of(handle, (size_t)number - 1).column, sizeof(SQLINTEGER));
    default:
        return SQL_ERROR;
    }
}

static SQLRETURN statement_field(const struct gvds_stmt *stmt, SQLSMALLINT id,
                                 struct gvds_output value)
{
    struct function function = {SQL_DIAG_UNKNOWN_STATEMENT, ""};
    if (stmt->description && stmt->description->verb == GVDS_VERB_REQUEST &&
        stmt->description->request < GVDS_COUNT(functions))
        function = functions[stmt->description->request];
    if (id == SQL_DIAG_DYNAMIC_FUNCTION)
        return give_text(value, function.name);
    if (id == SQL_DIAG_DYNAMIC_FUNCTION_CODE)
        return give_number(value, function.code, sizeof function.code);
    bool is_counted = id == SQL_DIAG_ROW_COUNT || stmt->rows.is_open;
    return give_number(value, is_counted ? stmt->row_count : 0, sizeof(SQLLEN));
}

static SQLRETURN any_field(const struct gvds_handle *handle, SQLSMALLINT number, SQLSMALLINT id,
                           struct gvds_output value)
{
    switch (id) {
    case SQL_DIAG_NUMBER:
        return give_number(value, (int64_t)handle->call.diag.count, sizeof(SQLINTEGER));
    case SQL_DIAG_RETURNCODE:
        return give_number(value, handle->returned, sizeof handle->returned);
    case SQL_DIAG_ROW_COUNT:
    case SQL_DIAG_CURSOR_ROW_COUNT:
    case SQL_DIAG_DYNAMIC_FUNCTION:
    case SQL_DIAG_DYNAMIC_FUNCTION_CODE:
        return handle->type == SQL_HANDLE_STMT
                   ? statement_field((const struct gvds_stmt *)handle, id, value)
                   : SQL_ERROR;
    default:
        return record_field(handle, number, id, value);
    }
}

SQLRETURN gvds_diagnostics_get_field(SQLSMALLINT type, struct gvds_handle *handle,
                                     SQLSMALLINT number, SQLSMALLINT id, struct gvds_output value)
{
    if (!gvds_handle_is(handle, type))
        return SQL_INVALID_HANDLE;
    gvds_mutex_lock(handle->lock);
    SQLRETURN returned = any_field(handle, number, id, value);
    gvds_mutex_unlock(handle->lock);
    return returned;
}

SQLRETURN gvds_diagnostics_get_record(SQLSMALLINT type, struct gvds_handle *handle,
                                      SQLSMALLINT number, void *state, SQLINTEGER *native,
                                      struct gvds_output message)
{
    if (!gvds_handle_is(handle, type))
        return SQL_INVALID_HANDLE;
    gvds_mutex_lock(handle->lock);
    struct gvds_output state_output = {
        .buffer = state, .capacity = SQL_SQLSTATE_SIZE + 1, .is_wide = message.is_wide};
    record_field(handle, number, SQL_DIAG_SQLSTATE, state_output);
    record_field(handle, number, SQL_DIAG_NATIVE, (struct gvds_output){.buffer = native});
    SQLRETURN returned = record_field(handle, number, SQL_DIAG_MESSAGE_TEXT, message);
    gvds_mutex_unlock(handle->lock);
    return returned;
}
