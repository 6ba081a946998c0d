#include "driver/connection.h"

#include <stdlib.h>

#include "driver/statement.h"
#include "odbcinst/keys.h"

struct gvds_dbc *gvds_dbc_new(const struct gvds_env *env)
{
    struct gvds_dbc *dbc = calloc(1, sizeof *dbc);
    if (!dbc)
        return NULL;
    gvds_mutex_init(&dbc->lock);
    gvds_handle_init(&dbc->handle, SQL_HANDLE_DBC, dbc, NULL);
    dbc->is_odbc2 = env->odbc_version == SQL_OV_ODBC2;
    dbc->autocommit = SQL_AUTOCOMMIT_ON;
    dbc->isolation = SQL_TXN_READ_COMMITTED;
    return dbc;
}

bool gvds_dbc_check_connected(struct gvds_dbc *dbc)
{
    return dbc->session || GVDS_REFUSE(dbc, GVDS_STATE_NOT_CONNECTED, "the connection is not open");
}

static const SQLUINTEGER isolation_levels[] = {
    [GVDS_READ_COMMITTED] = SQL_TXN_READ_COMMITTED,
    [GVDS_REPEATABLE_READ] = SQL_TXN_REPEATABLE_READ,
    [GVDS_SERIALIZABLE] = SQL_TXN_SERIALIZABLE,
};

static enum gvds_isolation isolation_of(SQLUINTEGER level)
{
    enum gvds_isolation isolation = GVDS_SERIALIZABLE;
    while (isolation != GVDS_READ_COMMITTED && isolation_levels[isolation] != level)
        isolation--;
    return isolation;
}

/* Connecting */

static bool apply_early_attributes(struct gvds_dbc *dbc)
{
    struct gvds_session *session = dbc->session;
    struct gvds_call *call = &dbc->handle.call;
    return gvds_session_set_isolation(session, isolation_of(dbc->isolation), call) &&
           (!dbc->access_mode || gvds_session_set_read_only(session, true, call)) &&
           (!dbc->catalog || gvds_session_set_default_source(session, dbc->catalog, call)) &&
           gvds_session_set_autocommit(session, dbc->autocommit, call);
}

/* Completes `dsn` from the DSN that it names, and opens the session. */
static bool open_session(struct gvds_dbc *dbc, struct gvds_dsn *dsn)
{
    struct gvds_call *call = &dbc->handle.call;
    if (dbc->session)
        return GVDS_REFUSE(dbc, GVDS_STATE_CONNECTED, "the connection is already open");
    const char *name = gvds_dsn_find(dsn, "DSN");
    if ((name && !gvds_dsn_load(dsn, name, &call->diag)) || !gvds_dsn_check(dsn, &call->diag))
        return false;
    struct gvds_options options;
    if (!gvds_dsn_options(dsn, &options))
        return false;
    options.connect_timeout_ms = (int64_t)dbc->login_timeout * 1000;
    gvds_handle_limit_time(&dbc->handle, dbc->login_timeout);
    dbc->dsn = gvds_arena_string(&dbc->arena, name ? name : "");
    dbc->session = dbc->dsn ? gvds_session_open(&options, call) : NULL;
    if (dbc->session && !apply_early_attributes(dbc)) {
        gvds_session_close(dbc->session);
        dbc->session = NULL;
    }
    return dbc->session;
}

static bool add_argument(struct gvds_dbc *dbc, struct gvds_dsn *dsn, const char *key,
                         struct gvds_input input)
{
    const char *value;
    return gvds_input_read(&dbc->handle, input, &value, NULL) &&
           (!value || gvds_dsn_add(dsn, key, value));
}

bool gvds_dbc_connect(struct gvds_dbc *dbc, struct gvds_input name, struct gvds_input user,
                      struct gvds_input password)
{
    struct gvds_dsn dsn = {0};
    bool ok = add_argument(dbc, &dsn, "DSN", name) && gvds_dsn_add(&dsn, "DSN", "Default") &&
              add_argument(dbc, &dsn, gvds_dsn_keys[GVDS_DSN_UID].name, user) &&
              add_argument(dbc, &dsn, gvds_dsn_keys[GVDS_DSN_PWD].name, password) &&
              open_session(dbc, &dsn);
    gvds_arena_free(&dsn.arena);
    return ok;
}

static bool names_sources(const struct gvds_dsn *dsn)
{
    GVDS_EACH(pair, dsn->pairs)
        if (gvds_dsn_source_name(pair->key))
            return true;
    return gvds_dsn_find(dsn, "DSN") || gvds_dsn_value(dsn, GVDS_DSN_CONFIG);
}

/* The driver never prompts, so a string that connects is complete as it stands. */
static bool connect_by_string(struct gvds_dbc *dbc, struct gvds_input string, bool may_ask,
                              struct gvds_output answer)
{
    struct gvds_handle *handle = &dbc->handle;
    const char *text;
    if (!gvds_input_read(handle, string, &text, NULL))
        return false;
    text = text ? text : "";
    if (dbc->browsed && !(text = gvds_arena_format(&handle->scratch, "%s;%s", dbc->browsed, text)))
        return false;
    dbc->browsed = NULL;
    struct gvds_dsn dsn = {0};
    bool ok = gvds_dsn_parse(&dsn, text, &handle->call.diag);
    if (ok && may_ask && !names_sources(&dsn)) {
        dbc->browsed = gvds_arena_string(&dbc->arena, text);
        text = "Config:Configuration file=?;*DefaultSource:Default source=?;*UID:User=?;"
               "*PWD:Password=?";
        ok = dbc->browsed && gvds_handle_answer(handle, SQL_NEED_DATA);
    } else {
        ok = ok && open_session(dbc, &dsn);
    }
    gvds_arena_free(&dsn.arena);
    if (ok && !gvds_output_copy(answer, text))
        GVDS_WARN(dbc, GVDS_STATE_TRUNCATED, "the connection string was cut to fit its buffer");
    return ok;
}

bool gvds_dbc_driver_connect(struct gvds_dbc *dbc, struct gvds_input string,
                             struct gvds_output completed)
{
    return connect_by_string(dbc, string, false, completed);
}

bool gvds_dbc_browse_connect(struct gvds_dbc *dbc, struct gvds_input string,
                             struct gvds_output answer)
{
    return connect_by_string(dbc, string, true, answer);
}

bool gvds_dbc_disconnect(struct gvds_dbc *dbc)
{
    if (!dbc->browsed && !gvds_dbc_check_connected(dbc))
        return false;
    if (dbc->session && !dbc->autocommit && gvds_session_state(dbc->session).has_writes)
        return GVDS_REFUSE(dbc, GVDS_STATE_TRANSACTION, "commit or roll back before disconnecting");
    while (dbc->statements)
        gvds_stmt_free((struct gvds_stmt *)dbc->statements);
    while (dbc->descriptors)
        gvds_desc_free((struct gvds_desc *)dbc->descriptors);
    if (dbc->session)
        gvds_session_close(dbc->session);
    dbc->session = NULL;
    dbc->dsn = dbc->catalog = dbc->browsed = NULL;
    gvds_arena_free(&dbc->arena);
    return true;
}

static bool end_transaction(struct gvds_dbc *dbc, SQLSMALLINT completion)
{
    if (completion != SQL_COMMIT && completion != SQL_ROLLBACK)
        return GVDS_REFUSE(dbc, "HY012", "unknown completion type %d", completion);
    gvds_handle_limit_time(&dbc->handle, dbc->connection_timeout);
    return gvds_dbc_check_connected(dbc) &&
           gvds_session_end_transaction(dbc->session, completion == SQL_COMMIT, &dbc->handle.call);
}

SQLRETURN gvds_dbc_end_transaction(SQLSMALLINT type, struct gvds_handle *handle,
                                   SQLSMALLINT completion)
{
    if (!gvds_handle_is(handle, type))
        return SQL_INVALID_HANDLE;
    gvds_handle_enter(handle);
    /* The driver manager turns a call on an environment into one on each of its connections. */
    return gvds_handle_leave(handle, type == SQL_HANDLE_DBC
                                         ? end_transaction(handle->dbc, completion)
                                         : gvds_fail(&handle->call.diag, GVDS_STATE_BAD_OPTION,
                                                     "a transaction is ended on its connection"));
}

/* Escape clauses are part of the dialect, so nothing needs translating. */
bool gvds_dbc_native_sql(struct gvds_dbc *dbc, struct gvds_input sql, struct gvds_output native)
{
    const char *text;
    return gvds_input_read(&dbc->handle, sql, &text, NULL) &&
           gvds_output_string(&dbc->handle, native, text);
}

/* Attributes */

/* Those that are a number and need only be remembered, or NULL. */
static SQLUINTEGER *plain_attribute(struct gvds_dbc *dbc, SQLINTEGER attribute)
{
    switch (attribute) {
    case SQL_ATTR_LOGIN_TIMEOUT:
        return &dbc->login_timeout;
    case SQL_ATTR_CONNECTION_TIMEOUT:
        return &dbc->connection_timeout;
    case SQL_ATTR_PACKET_SIZE:
        return &dbc->packet_size;
    case SQL_ATTR_METADATA_ID:
        return &dbc->metadata_id;
    case SQL_ATTR_QUERY_TIMEOUT:
        return &dbc->query_timeout;
    case SQL_ATTR_MAX_ROWS:
        return &dbc->max_rows;
    default:
        return NULL;
    }
}

static bool refuse_attribute(struct gvds_dbc *dbc, SQLINTEGER attribute)
{
    bool is_known = attribute == SQL_ATTR_TRANSLATE_LIB || attribute == SQL_ATTR_TRANSLATE_OPTION ||
                    attribute == SQL_ATTR_ENLIST_IN_DTC || attribute == SQL_ATTR_RESET_CONNECTION ||
                    (attribute >= 0 && attribute <= SQL_ATTR_USE_BOOKMARKS);
    return GVDS_REFUSE(dbc, is_known ? GVDS_STATE_NOT_IMPLEMENTED : GVDS_STATE_BAD_OPTION,
                       "connection attribute %d is not supported", (int)attribute);
}

static bool set_catalog(struct gvds_dbc *dbc, struct gvds_input value)
{
    const char *name;
    if (!gvds_input_read(&dbc->handle, value, &name, NULL))
        return false;
    if (!name)
        return GVDS_REFUSE(dbc, GVDS_STATE_NULL_POINTER, "the catalog's name is missing");
    if (dbc->session)
        return gvds_session_set_default_source(dbc->session, name, &dbc->handle.call);
    dbc->catalog = gvds_arena_string(&dbc->arena, name);
    return dbc->catalog;
}

static bool set_isolation(struct gvds_dbc *dbc, SQLUINTEGER level)
{
    enum gvds_isolation isolation = isolation_of(level);
    if (level == SQL_TXN_READ_UNCOMMITTED)
        GVDS_WARN(dbc, GVDS_STATE_OPTION_CHANGED, "the isolation level is READ COMMITTED");
    else if (isolation_levels[isolation] != level)
        return GVDS_REFUSE(dbc, GVDS_STATE_BAD_VALUE, "unknown isolation level");
    if (dbc->session && gvds_session_state(dbc->session).has_writes)
        return GVDS_REFUSE(dbc, GVDS_STATE_NOT_NOW, "a transaction is open");
    if (dbc->session && !gvds_session_set_isolation(dbc->session, isolation, &dbc->handle.call))
        return false;
    dbc->isolation = isolation_levels[isolation];
    return true;
}

static bool set_switch(struct gvds_dbc *dbc, SQLUINTEGER *field, SQLUINTEGER value,
                       bool (*apply)(struct gvds_session *, bool, struct gvds_call *))
{
    if (value > 1)
        return GVDS_REFUSE(dbc, GVDS_STATE_BAD_VALUE, "the attribute must be 0 or 1");
    gvds_handle_limit_time(&dbc->handle, dbc->connection_timeout);
    if (dbc->session && !apply(dbc->session, value, &dbc->handle.call))
        return false;
    *field = value;
    return true;
}

bool gvds_dbc_set(struct gvds_dbc *dbc, SQLINTEGER attribute, struct gvds_input value)
{
    SQLUINTEGER number = (SQLUINTEGER)(uintptr_t)value.text;
    SQLUINTEGER *plain = plain_attribute(dbc, attribute);
    if (plain) {
        *plain = number;
        return true;
    }
    switch (attribute) {
    case SQL_ATTR_AUTOCOMMIT:
        return set_switch(dbc, &dbc->autocommit, number, gvds_session_set_autocommit);
    case SQL_ATTR_ACCESS_MODE:
        return set_switch(dbc, &dbc->access_mode, number, gvds_session_set_read_only);
    case SQL_ATTR_TXN_ISOLATION:
        return set_isolation(dbc, number);
    case SQL_ATTR_CURRENT_CATALOG:
        return set_catalog(dbc, value);
    case SQL_ATTR_QUIET_MODE:
        dbc->window = (SQLPOINTER)value.text;
        return true;
    case SQL_ATTR_ASYNC_ENABLE:
    case SQL_ATTR_ASYNC_DBC_FUNCTIONS_ENABLE:
        return !number || GVDS_REFUSE(dbc, GVDS_STATE_NOT_IMPLEMENTED, "calls are synchronous");
    default:
        /* Refusing SQL_ATTR_ANSI_APP tells the manager that all applications are served alike. */
        return refuse_attribute(dbc, attribute);
    }
}

bool gvds_dbc_get(struct gvds_dbc *dbc, SQLINTEGER attribute, struct gvds_output value)
{
    struct gvds_session_state state = {.read_only = dbc->access_mode,
                                       .isolation = isolation_of(dbc->isolation),
                                       .default_source = dbc->catalog};
    if (dbc->session)
        state = gvds_session_state(dbc->session);
    const SQLUINTEGER *plain = plain_attribute(dbc, attribute);
    if (plain)
        return gvds_output_number(value, *plain, sizeof *plain);
    switch (attribute) {
    case SQL_ATTR_AUTOCOMMIT:
        return gvds_output_number(value, dbc->autocommit, sizeof(SQLUINTEGER));
    case SQL_ATTR_ACCESS_MODE:
        return gvds_output_number(value, state.read_only, sizeof(SQLUINTEGER));
    case SQL_ATTR_TXN_ISOLATION:
        return gvds_output_number(value, isolation_levels[state.isolation], sizeof(SQLUINTEGER));
    case SQL_ATTR_CONNECTION_DEAD: /* a session reconnects to its sources by itself */
        return gvds_output_number(value, !dbc->session, sizeof(SQLUINTEGER));
    case SQL_ATTR_AUTO_IPD:
    case SQL_ATTR_ASYNC_ENABLE:
    case SQL_ATTR_ASYNC_DBC_FUNCTIONS_ENABLE:
        return gvds_output_number(value, SQL_FALSE, sizeof(SQLUINTEGER));
    case SQL_ATTR_QUIET_MODE:
        return gvds_output_number(value, (intptr_t)dbc->window, sizeof dbc->window);
    case SQL_ATTR_CURRENT_CATALOG:
        return gvds_output_string(&dbc->handle, value, state.default_source);
    default:
        return refuse_attribute(dbc, attribute);
    }
}
