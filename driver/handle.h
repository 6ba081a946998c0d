/*
 * What every ODBC handle starts with, and the one way in and out of a call.
 *
 * Behind the entry points, functions return bool as in the rest of the library. gvds_handle_leave
 * works out the return code from that and from the diagnostics.
 */
#pragma once

#include <sqlext.h>

#include "base/call.h"
#include "base/list.h"
#include "base/os/thread.h"
#include "driver/states.h"

/* The row (or set of parameters) and the column (or parameter) that a record is about. */
struct gvds_place {
    SQLLEN row;
    SQLINTEGER column;
};
struct gvds_places GVDS_LIST(struct gvds_place);

struct gvds_handle {
    SQLSMALLINT type;     /* SQL_HANDLE_ENV, and so on */
    SQLRETURN returned;   /* by the last call */
    gvds_mutex *lock;     /* a connection shares one with its statements and descriptors */
    struct gvds_dbc *dbc; /* NULL in an environment */
    struct gvds_handle *next, **link; /* among the connection's statements or descriptors */
    struct gvds_call call;
    struct gvds_arena scratch; /* lasts until the next call */
    struct gvds_places error_places, warning_places;
};

struct gvds_env {
    struct gvds_handle handle;
    gvds_mutex lock;
    SQLINTEGER odbc_version;
};

/* Past this many records in one call, faults in single values show only in the status arrays. */
enum {
    GVDS_MAX_DIAGNOSTICS = 1000
};

void gvds_handle_forget_call(struct gvds_handle *handle);

static inline bool gvds_handle_is(const struct gvds_handle *handle, SQLSMALLINT type)
{
    return handle && handle->type == type;
}

static inline void gvds_handle_enter(struct gvds_handle *handle)
{
    /* Before the lock, so that a call can be cancelled while it waits for its turn. */
    atomic_store_explicit(&handle->call.cancelled, false, memory_order_relaxed);
    gvds_mutex_lock(handle->lock);
    handle->returned = SQL_SUCCESS;
    handle->call.deadline_ms = 0;
    if (handle->call.diag.records || gvds_arena_is_used(&handle->scratch))
        gvds_handle_forget_call(handle);
}

static inline SQLRETURN gvds_handle_leave(struct gvds_handle *handle, bool succeeded)
{
    if (!succeeded) {
        gvds_diag_settle(&handle->call.diag, false);
        handle->returned = SQL_ERROR;
    } else if (handle->call.diag.count && handle->returned == SQL_SUCCESS) {
        handle->returned = SQL_SUCCESS_WITH_INFO;
    }
    SQLRETURN returned = handle->returned;
    gvds_mutex_unlock(handle->lock);
    return returned;
}

/* Succeeds with SQL_NO_DATA or SQL_NEED_DATA. */
static inline bool gvds_handle_answer(struct gvds_handle *handle, SQLRETURN code)
{
    handle->returned = code;
    return true;
}

#define GVDS_REFUSE(object, ...) gvds_fail(&(object)->handle.call.diag, __VA_ARGS__)
#define GVDS_WARN(object, ...) gvds_warn(&(object)->handle.call.diag, __VA_ARGS__)

/* Starts the call's clock, unless it is running. 0 means no timeout. */
void gvds_handle_limit_time(struct gvds_handle *handle, SQLULEN seconds);
/* Says where the records that were posted since the last such call arose. */
void gvds_handle_place(struct gvds_handle *handle, SQLLEN row, SQLINTEGER column);

/* Makes `handle` part of a connection, and puts it in `list` unless that is NULL. */
void gvds_handle_init(struct gvds_handle *handle, SQLSMALLINT type, struct gvds_dbc *dbc,
                      struct gvds_handle **list);
void gvds_handle_release(struct gvds_handle *handle);

SQLRETURN gvds_handle_alloc(SQLSMALLINT type, struct gvds_handle *parent, SQLHANDLE *made);
SQLRETURN gvds_handle_free(SQLSMALLINT type, struct gvds_handle *handle);
/* Never waits for the lock. */
SQLRETURN gvds_handle_cancel(SQLSMALLINT type, struct gvds_handle *handle);

bool gvds_env_set(struct gvds_env *env, SQLINTEGER attribute, SQLPOINTER value);
bool gvds_env_get(struct gvds_env *env, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER *length);
