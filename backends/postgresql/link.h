/* A PostgreSQL source and a connection to it. libpq logs in, cancels and hangs up. */
#pragma once

#include <libpq-fe.h>

#include "backends/sql/prepared.h"
#include "backends/wire/catalog.h"
#include "backends/wire/stream.h"

struct gvds_site {
    const struct gvds_settings *settings;
};

/* In the `traits` of a table. */
enum {
    GVDS_PG_COPIES = 1 << 0,    /* COPY does to it what INSERT does: no rule, no row security */
    GVDS_PG_HAS_CTID = 1 << 1,  /* its rows are stored here */
    GVDS_PG_IS_PARENT = 1 << 2, /* tables inherit from it, which its keys do not cover */
};

/* In the `traits` of a column: INSERT refuses a value for it, but COPY would not. */
enum {
    GVDS_PG_ALWAYS_IDENTITY = GVDS_SQL_FIRST_PRIVATE_TRAIT
};

/* How ReadyForQuery describes the session. */
enum gvds_pg_status {
    GVDS_PG_IDLE = 'I',
    GVDS_PG_IN_TRANSACTION = 'T',
    GVDS_PG_FAILED = 'E',
};

/* The exchange in progress. */
struct gvds_pg_exchange {
    const struct gvds_wire_program *program; /* NULL for a step of a transaction */
    struct gvds_outcome *outcome;
    const char *doubt; /* for gvds_stream_fail */
    const char *began; /* the BEGIN that went with it, if any */
    bool is_guarded;   /* by a savepoint */
    bool is_unproven;  /* its statement is new, and has not yet run to the end */
    bool awaits_token; /* its first row is that of gvds_pg_stamp */
    bool has_failed;
};

struct gvds_link {
    struct gvds_stream stream;
    PGconn *connection;
    struct gvds_site *site;
    struct gvds_server_facts facts;
    bool sees_system_identifier;
    char server_run[96]; /* differs after a restart or a crash */
    enum gvds_pg_status status;
    const char *begin; /* to go with the next request, or NULL */
    bool has_mark;
    struct gvds_sql_prepared prepared; /* each is its name */
    uint64_t prepared_total;
    struct gvds_pg_exchange exchange;
};

/* login.c */
struct gvds_site *gvds_pg_open(const struct gvds_settings *settings, struct gvds_diag *diag);
struct gvds_link *gvds_pg_connect(struct gvds_site *site, struct gvds_call *call);
void gvds_pg_disconnect(struct gvds_link *link);

/* metadata.c */
bool gvds_pg_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                  struct gvds_call *call);
bool gvds_pg_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                      struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call);

/* request.c */
bool gvds_pg_start(struct gvds_link *link, const struct gvds_program *base,
                   const struct gvds_batch *params, struct gvds_outcome *outcome,
                   struct gvds_call *call);
bool gvds_pg_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                  struct gvds_call *call);
void gvds_pg_cancel(struct gvds_link *link);
bool gvds_pg_probe(struct gvds_link *link, const char *native_text, const struct gvds_query *query,
                   struct gvds_columns *columns, struct gvds_arena *arena, struct gvds_call *call);
extern const struct gvds_transaction_methods gvds_pg_transactions;
