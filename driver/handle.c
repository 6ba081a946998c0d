#include "driver/handle.h"

#include <stdlib.h>

#include "base/os/clock.h"
#include "driver/statement.h"

void gvds_handle_forget_call(struct gvds_handle *handle)
{
    gvds_diag_clear(&handle->call.diag);
    gvds_arena_reset(&handle->scratch);
    handle->error_places = handle->warning_places = (struct gvds_places){0};
}

void gvds_handle_limit_time(struct gvds_handle *handle, SQLULEN seconds)
{
    if (seconds && seconds <= UINT32_MAX && !handle->call.deadline_ms)
        handle->call.deadline_ms = gvds_clock_ms() + (int64_t)seconds * 1000;
}

void gvds_handle_place(struct gvds_handle *handle, SQLLEN row, SQLINTEGER column)
{
    const struct gvds_diag *diag = &handle->call.diag;
    struct gvds_place place = {row, column};
    bool ok = true;
    while (ok && handle->error_places.count < diag->errors)
        ok = GVDS_APPEND(&handle->scratch, handle->error_places, place);
    while (ok && handle->warning_places.count < diag->count - diag->errors)
        ok = GVDS_APPEND(&handle->scratch, handle->warning_places, place);
}

void gvds_handle_init(struct gvds_handle *handle, SQLSMALLINT type, struct gvds_dbc *dbc,
                      struct gvds_handle **list)
{
    handle->type = type;
    handle->dbc = dbc;
    handle->lock = &dbc->lock;
    if (!list)
        return;
    handle->link = list;
    handle->next = *list;
    if (*list)
        (*list)->link = &handle->next;
    *list = handle;
}

void gvds_handle_release(struct gvds_handle *handle)
{
    if (handle->link)
        *handle->link = handle->next;
    if (handle->next)
        handle->next->link = handle->link;
    handle->type = 0;
    gvds_diag_clear(&handle->call.diag);
    gvds_arena_free(&handle->scratch);
}

static struct gvds_env *new_env(void)
{
    struct gvds_env *env = calloc(1, sizeof *env);
    if (!env)
        return NULL;
    gvds_mutex_init(&env->lock);
    env->handle.type = SQL_HANDLE_ENV;
    env->handle.lock = &env->lock;
    env->odbc_version = SQL_OV_ODBC3;
    return env;
}

SQLRETURN gvds_handle_alloc(SQLSMALLINT type, struct gvds_handle *parent, SQLHANDLE *made)
{
    if (type == SQL_HANDLE_ENV)
        return made && (*made = new_env()) ? SQL_SUCCESS : SQL_ERROR;
    if (!gvds_handle_is(parent, type == SQL_HANDLE_DBC ? SQL_HANDLE_ENV : SQL_HANDLE_DBC))
        return SQL_INVALID_HANDLE;
    gvds_handle_enter(parent);
    void *handle = NULL;
    if (!made)
        gvds_fail(&parent->call.diag, GVDS_STATE_NULL_POINTER,
                  "there is nowhere to put the handle");
    else if (type == SQL_HANDLE_DBC)
        handle = gvds_dbc_new((struct gvds_env *)parent);
    else if (type != SQL_HANDLE_STMT && type != SQL_HANDLE_DESC)
        gvds_fail(&parent->call.diag, GVDS_STATE_BAD_OPTION, "unknown handle type %d", type);
    else if (gvds_dbc_check_connected(parent->dbc))
        handle = type == SQL_HANDLE_STMT ? (void *)gvds_stmt_new(parent->dbc)
                                         : (void *)gvds_desc_new(parent->dbc);
    if (made)
        *made = handle;
    return gvds_handle_leave(parent, handle);
}

static bool may_free(struct gvds_handle *handle)
{
    if (handle->type == SQL_HANDLE_DBC && handle->dbc->session)
        return gvds_fail(&handle->call.diag, GVDS_STATE_SEQUENCE, "the connection is still open");
    if (handle->type == SQL_HANDLE_DESC && ((struct gvds_desc *)handle)->owner)
        return gvds_fail(&handle->call.diag, GVDS_STATE_IMPLICIT_DESCRIPTOR,
                         "the descriptor belongs to its statement");
    return true;
}

SQLRETURN gvds_handle_free(SQLSMALLINT type, struct gvds_handle *handle)
{
    if (!gvds_handle_is(handle, type))
        return SQL_INVALID_HANDLE;
    gvds_handle_enter(handle);
    if (!may_free(handle))
        return gvds_handle_leave(handle, false);
    gvds_mutex *lock = handle->lock;
    if (type == SQL_HANDLE_STMT)
        gvds_stmt_free((struct gvds_stmt *)handle);
    else if (type == SQL_HANDLE_DESC)
        gvds_desc_free((struct gvds_desc *)handle);
    gvds_mutex_unlock(lock);
    if (type == SQL_HANDLE_ENV || type == SQL_HANDLE_DBC) {
        gvds_mutex_free(lock);
        if (handle->dbc)
            gvds_arena_free(&handle->dbc->arena);
        gvds_handle_release(handle);
        free(handle);
    }
    return SQL_SUCCESS;
}

SQLRETURN gvds_handle_cancel(SQLSMALLINT type, struct gvds_handle *handle)
{
    if (!gvds_handle_is(handle, type))
        return SQL_INVALID_HANDLE;
    handle->call.cancelled = true;
    if (type == SQL_HANDLE_STMT)
        ((struct gvds_stmt *)handle)->supply.is_awaited = false;
    return SQL_SUCCESS;
}

bool gvds_env_set(struct gvds_env *env, SQLINTEGER attribute, SQLPOINTER value)
{
    SQLINTEGER number = (SQLINTEGER)(intptr_t)value;
    switch (attribute) {
    case SQL_ATTR_ODBC_VERSION:
        if (number != SQL_OV_ODBC2 && number != SQL_OV_ODBC3 && number != SQL_OV_ODBC3_80)
            return GVDS_REFUSE(env, GVDS_STATE_BAD_VALUE, "unknown ODBC version %d", (int)number);
        env->odbc_version = number;
        return true;
    case SQL_ATTR_OUTPUT_NTS:
        return number || GVDS_REFUSE(env, GVDS_STATE_NOT_IMPLEMENTED, "strings always end in NUL");
    case SQL_ATTR_CONNECTION_POOLING:
    case SQL_ATTR_CP_MATCH:
        return true; /* the driver manager does the pooling */
    default:
        return GVDS_REFUSE(env, GVDS_STATE_BAD_OPTION, "unknown attribute %d", (int)attribute);
    }
}

bool gvds_env_get(struct gvds_env *env, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER *length)
{
    if (attribute != SQL_ATTR_ODBC_VERSION && attribute != SQL_ATTR_OUTPUT_NTS)
        return GVDS_REFUSE(env, GVDS_STATE_BAD_OPTION, "unknown attribute %d", (int)attribute);
    GVDS_PUT((SQLINTEGER *)value, attribute == SQL_ATTR_OUTPUT_NTS ? SQL_TRUE : env->odbc_version);
    GVDS_PUT(length, sizeof(SQLINTEGER));
    return true;
}
