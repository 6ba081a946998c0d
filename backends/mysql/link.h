/* A MySQL or MariaDB source and a connection to it. Connector/C logs in and hangs up. */
#pragma once

#include <mysql.h>

#include "backends/sql/prepared.h"
#include "backends/wire/catalog.h"
#include "backends/wire/stream.h"
#include "base/os/thread.h"

struct gvds_site {
    const struct gvds_settings *settings;
    atomic_bool is_mariadb; /* known from the first link on */
    gvds_mutex mutex;       /* for the rest */
    struct gvds_arena arena;
    /* Columns that were seen to hold more than their usual kind can: see gvds_mysql_widen. */
    struct GVDS_LIST(struct gvds_mysql_widened) widened;
};

/* In the `traits` of a table. */
enum {
    GVDS_MYSQL_CANNOT_ROLL_BACK = 1 << 0
};

/* One column of a result, as the server sends it. */
struct gvds_mysql_field {
    enum enum_field_types wire;
    struct gvds_type type; /* that its values have before any conversion */
    bool is_unsigned;
    bool is_stored; /* it names a column of a table */
};

struct gvds_mysql_statement {
    uint32_t id;
    size_t field_count;
    struct gvds_mysql_field *fields;
};

/* The request in progress. */
struct gvds_mysql_request {
    const struct gvds_wire_program *program;
    const struct gvds_batch *params;
    struct gvds_outcome *outcome;
    struct gvds_mysql_statement *statement;
    const char *doubt; /* for gvds_stream_fail */
    enum {
        GVDS_MYSQL_FINISHED,
        GVDS_MYSQL_BULK,      /* nothing is sent yet */
        GVDS_MYSQL_PREPARING, /* and executing too */
        GVDS_MYSQL_EXECUTING,
        GVDS_MYSQL_FETCHING,
    } stage;
};

struct gvds_link {
    struct gvds_stream stream;
    MYSQL *connection;
    struct gvds_site *site;
    /* About the server. */
    bool is_mariadb, has_bulk_protocol, may_skip_fields, has_extended_fields;
    size_t most_packet_bytes;
    const char *server_identity;
    struct gvds_arena arena;
    /* What the core asked for, and what the server has been told. */
    struct gvds_mysql_mode {
        bool in_transaction;
        enum gvds_isolation isolation;
    } wanted, told;
    bool is_aborted;
    /* From the server's latest replies. */
    unsigned status, warnings, error;
    size_t owed_replies; /* to commands that go ahead of the request */
    uint32_t last_statement_id;
    struct gvds_sql_prepared prepared;
    struct gvds_mysql_request request;
};

static inline const struct gvds_sql_dialect *gvds_mysql_dialect(bool is_mariadb)
{
    return is_mariadb ? &gvds_sql_mariadb : &gvds_sql_mysql;
}

/* login.c */
struct gvds_site *gvds_mysql_open(const struct gvds_settings *settings, struct gvds_diag *diag);
void gvds_mysql_close(struct gvds_site *site);
struct gvds_link *gvds_mysql_connect(struct gvds_site *site, struct gvds_call *call);
void gvds_mysql_disconnect(struct gvds_link *link);

/* metadata.c */
bool gvds_mysql_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                     struct gvds_call *call);
bool gvds_mysql_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                         struct gvds_table **tables, struct gvds_arena *arena,
                         struct gvds_call *call);
/* From now on, describes a TINYINT(1) as a smallint, or a TIME as an interval. */
void gvds_mysql_widen(struct gvds_site *site, const struct gvds_wire_field *field);

/* request.c */
bool gvds_mysql_start(struct gvds_link *link, const struct gvds_program *base,
                      const struct gvds_batch *params, struct gvds_outcome *outcome,
                      struct gvds_call *call);
bool gvds_mysql_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                     struct gvds_call *call);
void gvds_mysql_cancel(struct gvds_link *link);
bool gvds_mysql_probe(struct gvds_link *link, const char *native_text,
                      const struct gvds_query *query, struct gvds_columns *columns,
                      struct gvds_arena *arena, struct gvds_call *call);

/* bulk.c: runs the request for all its rows of parameters, or for none. */
bool gvds_mysql_run_bulk(struct gvds_link *link, struct gvds_call *call);
