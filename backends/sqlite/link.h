/* The SQLite backend: its site, link and program, and what its files ask of each other. */
#pragma once

#include <sqlite3.h>

#include "backends/sql/prepared.h"
#include "backends/sql/sql.h"
#include "base/os/thread.h"

enum {
    /* The column turns text that looks like a number into one. */
    GVDS_SQLITE_NUMERIC_AFFINITY = GVDS_SQL_FIRST_PRIVATE_TRAIT,
    /* Its declared type says too little, or is too often untrue, so rows are read to type it. */
    GVDS_SQLITE_SAMPLED = GVDS_SQL_FIRST_PRIVATE_TRAIT << 1,
};

/* A column that was found to hold more than its declared type. */
struct gvds_sqlite_widening {
    const char *table; /* or native text */
    struct gvds_column column;
};

struct gvds_site {
    const struct gvds_settings *settings;
    int64_t busy_timeout_ms;
    char memory_uri[64];
    sqlite3 *memory; /* keeps a database that has no file alive between links */
    gvds_mutex lock; /* for what follows */
    struct gvds_arena arena;
    struct GVDS_LIST(struct gvds_sqlite_widening) widenings;
};

/* One of the program's `calls`, ready to run. */
struct gvds_sqlite_call {
    const struct gvds_expr *expr;
    const struct gvds_expr *over_slots; /* the same, with argument i read from slot i */
};

struct gvds_sqlite_program {
    struct gvds_sql_program sql;
    struct gvds_sqlite_call *calls;
    const char *before; /* a statement to run first, in the same transaction; or NULL */
};

enum gvds_sqlite_transaction {
    GVDS_SQLITE_AUTOCOMMIT,
    GVDS_SQLITE_PENDING, /* begun by the core, but not yet in SQLite */
    GVDS_SQLITE_OPEN,
};

struct gvds_link {
    struct gvds_site *site;
    sqlite3 *db;
    bool lacks_file;  /* `db` is an empty stand-in */
    uint64_t opening; /* random, and drawn again whenever `db` is opened */
    struct gvds_sql_prepared prepared;
    enum gvds_sqlite_transaction transaction;
    enum gvds_isolation isolation;

    /* The request in progress. */
    const struct gvds_sqlite_program *program;
    sqlite3_stmt *statement; /* NULL once it has no more rows */
    struct gvds_outcome *outcome;
    struct gvds_call *call; /* NULL outside a method, and for what must not be interrupted */
    int64_t busy_since_ms;
    bool has_waited_too_long;

    /* What our SQL functions use, and leave behind when they fail. */
    struct gvds_arena scratch;
    struct gvds_diag diag;
    const struct gvds_expr *misfit; /* a column */
};

/* A value as SQLite holds it. */
struct gvds_sqlite_cell {
    int storage; /* SQLITE_INTEGER and so on */
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
    size_t size;
};

/* file.c */
/* Starts a method: follows the file if it has appeared or been replaced. */
bool gvds_sqlite_enter(struct gvds_link *link, struct gvds_call *call);
/* Ends a method, returning `succeeded`. */
bool gvds_sqlite_leave(struct gvds_link *link, bool succeeded);
bool gvds_sqlite_open(struct gvds_link *link, bool creates);
void gvds_sqlite_close(struct gvds_link *link);
bool gvds_sqlite_execute(struct gvds_link *link, const char *text);
/* NULL after an error. */
sqlite3_stmt *gvds_sqlite_prepare(struct gvds_link *link, const char *text);

/* errors.c: posts why the last call into SQLite failed. */
bool gvds_sqlite_fail(struct gvds_link *link);

/* cells.c. Results borrow from their inputs or from the arena. */
struct gvds_sqlite_cell gvds_sqlite_cell_of(sqlite3_value *value);
/* False if what is stored does not fit the type. */
bool gvds_sqlite_read(struct gvds_sqlite_cell cell, struct gvds_type type, unsigned traits,
                      struct gvds_value *value, struct gvds_arena *arena);
/* Fails if the column would not give the same value back. */
bool gvds_sqlite_store(const struct gvds_value *value, const struct gvds_column *column,
                       struct gvds_sqlite_cell *cell, struct gvds_arena *arena,
                       struct gvds_diag *diag);
/* To and from the exact forms of backends/sql/sqlite.h. */
bool gvds_sqlite_to_exact(const struct gvds_value *value, struct gvds_sqlite_cell *cell,
                          struct gvds_arena *arena);
bool gvds_sqlite_from_exact(struct gvds_sqlite_cell cell, enum gvds_kind kind,
                            struct gvds_value *value, struct gvds_arena *arena,
                            struct gvds_diag *diag);

/* functions.c */
bool gvds_sqlite_register(struct gvds_link *link);
/* bounds.c: GVDS_SQLITE_FLOOR and GVDS_SQLITE_CEILING, of a value or of a pattern and its escape.
 */
bool gvds_sqlite_bound(const struct gvds_value *values, bool is_floor,
                       struct gvds_sqlite_cell *bound, struct gvds_arena *arena);

/* types.c */
/* Sets the column's type and traits from its `native_type`. */
void gvds_sqlite_declare(struct gvds_column *column);
/* Types the SAMPLED columns from the first rows of a statement that selects all the columns. */
bool gvds_sqlite_sample(struct gvds_link *link, sqlite3_stmt *statement,
                        struct gvds_columns columns);
/* Applies the widenings of a table, or of native text. */
void gvds_sqlite_recall(struct gvds_site *site, const char *table, struct gvds_columns columns);
void gvds_sqlite_forget(struct gvds_site *site, const char *table);
/* Posts the error for a misfit in this column, and remembers a type that holds all its values. */
bool gvds_sqlite_fail_misfit(struct gvds_link *link, const struct gvds_expr *column);

/* steady.c: sets the cache's flags in the tables that are not NULL, and in their columns. */
bool gvds_sqlite_judge(struct gvds_link *link, struct gvds_table **tables, size_t count);

/* token.c */
bool gvds_sqlite_read_token(struct gvds_link *link, struct gvds_change_token *token);
void gvds_sqlite_facts(struct gvds_link *link, struct gvds_server_facts *facts);
bool gvds_sqlite_check(struct gvds_link *link, const struct gvds_program *program,
                       struct gvds_change_token *token, struct gvds_call *call);

/* metadata.c and request.c: methods of base/backend.h. */
bool gvds_sqlite_list(struct gvds_link *link, struct gvds_entries *entries,
                      struct gvds_arena *arena, struct gvds_call *call);
bool gvds_sqlite_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                          struct gvds_table **tables, struct gvds_arena *arena,
                          struct gvds_call *call);
bool gvds_sqlite_probe(struct gvds_link *link, const char *native_text,
                       const struct gvds_query *query, struct gvds_columns *columns,
                       struct gvds_arena *arena, struct gvds_call *call);
struct gvds_program *gvds_sqlite_compile(struct gvds_site *site, const struct gvds_request *request,
                                         struct gvds_arena *arena, struct gvds_diag *diag);
bool gvds_sqlite_start(struct gvds_link *link, const struct gvds_program *program,
                       const struct gvds_batch *params, struct gvds_outcome *outcome,
                       struct gvds_call *call);
bool gvds_sqlite_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                      struct gvds_call *call);
void gvds_sqlite_cancel(struct gvds_link *link);
extern const struct gvds_transaction_methods gvds_sqlite_transactions;

static inline struct gvds_sql_target gvds_sqlite_target(const struct gvds_site *site)
{
    return (struct gvds_sql_target){&gvds_sql_sqlite, site->settings->source_collation};
}
