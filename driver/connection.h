/* A connection handle: one session of the core, and the attributes that shape it. */
#pragma once

#include "core/session/gvds.h"
#include "driver/text.h"

struct gvds_dbc {
    struct gvds_handle handle;
    gvds_mutex lock;
    struct gvds_session *session; /* NULL until connected */
    struct gvds_handle *statements, *descriptors;
    bool is_odbc2;
    uint64_t binding_changes; /* to any descriptor, so that a statement knows to look again */
    unsigned cursors_named;

    struct gvds_arena arena; /* for the strings below */
    const char *dsn;
    const char *catalog; /* asked for before connecting */
    const char *browsed; /* what SQLBrowseConnect has been told so far */
    SQLUINTEGER autocommit, access_mode, isolation, metadata_id;
    SQLUINTEGER login_timeout, connection_timeout, packet_size;
    SQLUINTEGER query_timeout, max_rows; /* what new statements start with */
    SQLPOINTER window;
};

struct gvds_dbc *gvds_dbc_new(const struct gvds_env *env);
bool gvds_dbc_check_connected(struct gvds_dbc *dbc);

bool gvds_dbc_connect(struct gvds_dbc *dbc, struct gvds_input name, struct gvds_input user,
                      struct gvds_input password);
bool gvds_dbc_driver_connect(struct gvds_dbc *dbc, struct gvds_input string,
                             struct gvds_output completed);
bool gvds_dbc_browse_connect(struct gvds_dbc *dbc, struct gvds_input string,
                             struct gvds_output answer);
bool gvds_dbc_disconnect(struct gvds_dbc *dbc);
SQLRETURN gvds_dbc_end_transaction(SQLSMALLINT type, struct gvds_handle *handle,
                                   SQLSMALLINT completion);
bool gvds_dbc_native_sql(struct gvds_dbc *dbc, struct gvds_input sql, struct gvds_output native);

/* A number comes in place of `value.text`. */
bool gvds_dbc_set(struct gvds_dbc *dbc, SQLINTEGER attribute, struct gvds_input value);
bool gvds_dbc_get(struct gvds_dbc *dbc, SQLINTEGER attribute, struct gvds_output value);

/* info.c */
bool gvds_dbc_get_info(struct gvds_dbc *dbc, SQLUSMALLINT type, struct gvds_output value);
