#include "driver/descriptor.h"

#include <stdlib.h>

#include "base/limits.h"
#include "driver/statement.h"

void gvds_desc_init(struct gvds_desc *desc, enum gvds_desc_role role, struct gvds_stmt *owner)
{
    gvds_handle_init(&desc->handle, SQL_HANDLE_DESC, owner->handle.dbc, NULL);
    desc->role = role;
    desc->owner = owner;
    desc->array_size = 1;
}

void gvds_desc_release(struct gvds_desc *desc)
{
    gvds_handle_release(&desc->handle);
    gvds_arena_free(&desc->arena);
}

struct gvds_desc *gvds_desc_new(struct gvds_dbc *dbc)
{
    struct gvds_desc *desc = calloc(1, sizeof *desc);
    if (!desc)
        return NULL;
    gvds_handle_init(&desc->handle, SQL_HANDLE_DESC, dbc, &dbc->descriptors);
    desc->role = GVDS_DESC_APPLICATION;
    desc->array_size = 1;
    return desc;
}

void gvds_desc_free(struct gvds_desc *desc)
{
    struct gvds_dbc *dbc = desc->handle.dbc;
    for (struct gvds_handle *handle = dbc->statements; handle; handle = handle->next) {
        struct gvds_stmt *stmt = (struct gvds_stmt *)handle;
        if (stmt->ard == desc)
            stmt->ard = &stmt->own_ard;
        if (stmt->apd == desc)
            stmt->apd = &stmt->own_apd;
    }
    dbc->binding_changes++;
    gvds_desc_release(desc);
    free(desc);
}

struct gvds_binding gvds_desc_blank(const struct gvds_desc *desc)
{
    SQLSMALLINT code = desc->role == GVDS_DESC_APPLICATION ? SQL_C_DEFAULT : SQL_UNKNOWN_TYPE;
    return (struct gvds_binding){
        .type = code, .concise_type = code, .parameter_type = SQL_PARAM_INPUT};
}

bool gvds_desc_resize(struct gvds_desc *desc, size_t count)
{
    desc->handle.dbc->binding_changes++;
    while (desc->records.count < count)
        if (!GVDS_APPEND(&desc->arena, desc->records, gvds_desc_blank(desc)))
            return false;
    desc->records.count = count;
    return true;
}

struct gvds_binding *gvds_desc_change(struct gvds_desc *desc, size_t number)
{
    size_t count = number > desc->records.count ? number : desc->records.count;
    return gvds_desc_resize(desc, count) ? &desc->records.items[number - 1] : NULL;
}

void gvds_binding_set_type(struct gvds_binding *binding, SQLSMALLINT code)
{
    code = gvds_code_from_application(code);
    binding->concise_type = code;
    binding->type = gvds_code_verbose(code);
    binding->interval_code = gvds_code_subcode(code);
    binding->precision = binding->scale = 0;
    binding->has_scale = false;
    if (code == SQL_NUMERIC || code == SQL_DECIMAL)
        binding->precision = GVDS_NUMERIC_DIGITS;
    else if (code == SQL_TYPE_TIMESTAMP || gvds_code_is_interval(code))
        binding->precision = GVDS_FRACTION_DIGITS;
    else if (gvds_sql_type(code).kind == GVDS_TEXT)
        binding->length = 1;
    binding->interval_precision = gvds_code_is_interval(code) ? GVDS_LEADING_DIGITS : 0;
}

static bool bind_buffer(struct gvds_stmt *stmt, struct gvds_desc *desc, SQLUSMALLINT number,
                        SQLSMALLINT c_type, SQLPOINTER data, SQLLEN capacity, SQLLEN *indicator)
{
    if (!number || number > GVDS_MAX_PARAMS)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_INDEX, "number %u cannot be bound", number);
    if (c_type != SQL_C_DEFAULT && !gvds_c_type(gvds_code_from_application(c_type)).family)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_C_TYPE, "unknown C type %d", c_type);
    struct gvds_binding *binding = gvds_desc_change(desc, number);
    if (!binding)
        return false;
    gvds_binding_set_type(binding, c_type);
    binding->data = data;
    binding->octet_length = capacity;
    binding->indicator = binding->octet_length_ptr = indicator;
    return true;
}

bool gvds_stmt_bind_column(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT c_type,
                           SQLPOINTER data, SQLLEN capacity, SQLLEN *indicator)
{
    struct gvds_desc *ard = stmt->ard;
    if (capacity < 0)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_LENGTH, "the length of the buffer is negative");
    if (data || indicator)
        return bind_buffer(stmt, ard, number, c_type, data, capacity, indicator);
    size_t count = ard->records.count;
    if (!number || number > count)
        return true;
    struct gvds_binding *records = ard->records.items;
    records[number - 1] = gvds_desc_blank(ard);
    while (count && !records[count - 1].data && !records[count - 1].indicator)
        count--;
    return gvds_desc_resize(ard, count);
}

bool gvds_stmt_bind_parameter(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT direction,
                              SQLSMALLINT c_type, SQLSMALLINT sql_type, SQLULEN size,
                              SQLSMALLINT digits, SQLPOINTER data, SQLLEN capacity,
                              SQLLEN *indicator)
{
    /* The driver manager turns SQLSetParam into an input and output parameter. */
    if (direction != SQL_PARAM_INPUT && direction != SQL_PARAM_INPUT_OUTPUT)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_PARAMETER_TYPE, "parameters are for input only");
    enum gvds_kind kind = gvds_sql_type(gvds_code_from_application(sql_type)).kind;
    if (!kind)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_SQL_TYPE, "unknown SQL type %d", sql_type);
    if (!bind_buffer(stmt, stmt->apd, number, c_type, data, capacity, indicator))
        return false;
    struct gvds_binding *declared = gvds_desc_change(&stmt->ipd, number);
    if (!declared)
        return false;
    gvds_binding_set_type(declared, sql_type);
    declared->parameter_type = direction;
    declared->length = size;
    if (gvds_kind_is_number(kind)) {
        declared->precision = (SQLSMALLINT)size;
        declared->scale = digits;
    } else if (declared->interval_code) {
        declared->precision = digits;
    }
    return true;
}
