/*
 * The API that the ODBC driver and the `gvds` command are built on. All text is UTF-8.
 *
 * One thread at a time may use a session and its statements; another may set `call->cancelled`.
 * A function that fails leaves at least one error in `call->diag`, and any may leave warnings.
 */
#pragma once

#include "base/backend.h"
#include "base/name.h"
#include "base/options.h"
#include "cache/cache.h"

struct gvds_session;
struct gvds_statement;

/* Reads the configuration. Sources are reached only when a statement needs them. */
struct gvds_session *gvds_session_open(const struct gvds_options *options, struct gvds_call *call);
/* Rolls back what is pending. Free the statements first. */
void gvds_session_close(struct gvds_session *session);

/* On at first. Turning it on commits. */
bool gvds_session_set_autocommit(struct gvds_session *session, bool on, struct gvds_call *call);
bool gvds_session_set_isolation(struct gvds_session *session, enum gvds_isolation isolation,
                                struct gvds_call *call);
/* Cannot lift the `read_only` of the options. */
bool gvds_session_set_read_only(struct gvds_session *session, bool on, struct gvds_call *call);
bool gvds_session_set_default_source(struct gvds_session *session, const char *name,
                                     struct gvds_call *call);
/* Commits or rolls back. Open cursors and prepared statements survive both. */
bool gvds_session_end_transaction(struct gvds_session *session, bool commit,
                                  struct gvds_call *call);

struct gvds_session_state {
    bool read_only;
    bool has_writes; /* that a rollback would undo */
    bool is_aborted; /* only a rollback can end the transaction */
    enum gvds_isolation isolation;
    const char *default_source; /* or NULL */
    const char *user;           /* of the default source, or NULL */
    int64_t long_text_chars;    /* the size to describe for text and binary with no bound */
};
struct gvds_session_state gvds_session_state(const struct gvds_session *session);

/* Statements */

struct gvds_result_column {
    const char *name;
    struct gvds_type type;
    unsigned flags; /* enum gvds_column_flags; NOT_NULL only if no outer join can undo it */
    const char *source, *schema, *table, *column; /* where it is stored, or all NULL */
};
struct gvds_result_columns GVDS_LIST(struct gvds_result_column);

enum gvds_verb {
    GVDS_VERB_REQUEST, /* see `request` */
    GVDS_VERB_BEGIN,
    GVDS_VERB_COMMIT,
    GVDS_VERB_ROLLBACK,
};

/* Valid until the statement is next described, executed or freed. */
struct gvds_description {
    enum gvds_verb verb;
    enum gvds_request_kind request;     /* SELECT for EXPLAIN */
    struct gvds_result_columns columns; /* none unless the statement returns rows */
    struct gvds_types params;           /* never UNKNOWN */
};

/*
 * The size of the first statement in `text`, with its semicolon. Returns 0 if there are only
 * spaces, comments and semicolons. `is_complete` tells whether a semicolon ended it.
 */
size_t gvds_statement_split(const char *text, size_t size, bool *is_complete);

/* Checks the syntax of one statement, without I/O. A repeated text is not parsed again. */
struct gvds_statement *gvds_statement_prepare(struct gvds_session *session, const char *text,
                                              size_t size, struct gvds_call *call);
void gvds_statement_free(struct gvds_statement *statement);
/* Each `?` counts, and so does each use of a `:name`, in order. */
size_t gvds_statement_param_count(const struct gvds_statement *statement);
/* Describes the last execution or, before the first, binds the statement without running it. */
const struct gvds_description *gvds_statement_describe(struct gvds_statement *statement,
                                                       struct gvds_call *call);
/*
 * Runs the statement, closing its cursor first. `params` has a row for each set of parameters,
 * and may be NULL if there are none; it is not used after the call. Text takes the type that its
 * place asks for, as a quoted literal does; other values keep their own, and those of one column
 * share a kind. A write takes effect for every set, or for none. A query takes one set.
 */
bool gvds_statement_execute(struct gvds_statement *statement, const struct gvds_batch *params,
                            struct gvds_call *call);
/* By the last execution; -1 if it was not INSERT, UPDATE, DELETE or CREATE TABLE ... AS. */
int64_t gvds_statement_changed_rows(const struct gvds_statement *statement);
/*
 * The next rows, with a count of 0 at the end, or NULL on failure. They stay valid until the next
 * call on this statement, whatever other statements do.
 */
const struct gvds_batch *gvds_statement_fetch(struct gvds_statement *statement,
                                              struct gvds_call *call);
void gvds_statement_close_cursor(struct gvds_statement *statement);

/* Browsing. Sources are numbered from 0; the last is `gvds`, with the status tables. */

struct gvds_source_info {
    const char *name;
    const char *scheme;
    const char *address; /* host:port, or a path; never a login */
    bool is_default, is_system, has_foreign_keys;
};
size_t gvds_source_count(const struct gvds_session *session);
struct gvds_source_info gvds_source_info(const struct gvds_session *session, size_t number);

/* Connects if needed, then times one round trip. */
bool gvds_source_ping(struct gvds_session *session, size_t number, const char **version,
                      double *latency_ms, struct gvds_arena *arena, struct gvds_call *call);
/* Asks the source now, and appends copies. */
bool gvds_source_list(struct gvds_session *session, size_t number, struct gvds_entries *entries,
                      struct gvds_arena *arena, struct gvds_call *call);
/* Asks the source now. tables[i] is a copy for entries[i], or NULL if that is gone. */
bool gvds_source_describe(struct gvds_session *session, size_t number,
                          const struct gvds_entry *entries, size_t count,
                          struct gvds_table **tables, struct gvds_arena *arena,
                          struct gvds_call *call);

struct gvds_table_name {
    struct gvds_name source, schema, table;
    bool is_address; /* `source` was written as 'host:port' */
};
/* Finds a table as a statement would, and gives a copy. 42S02 if there is none. */
struct gvds_table *gvds_table_locate(struct gvds_session *session,
                                     const struct gvds_table_name *name, size_t *source,
                                     struct gvds_arena *arena, struct gvds_call *call);

/* The cache. Both fail if the session could not have one. */

bool gvds_session_cache_stats(struct gvds_session *session, struct gvds_cache_stats *stats,
                              struct gvds_call *call);
/* Drops the results that read the table, or with NULL everything. */
bool gvds_session_cache_clear(struct gvds_session *session, const struct gvds_table_name *table,
                              size_t *dropped, struct gvds_call *call);
/* Whether and how a source is cached, and which setting would cache it. List its tables first. */
const char *gvds_source_cache_advice(struct gvds_session *session, size_t number,
                                     struct gvds_arena *arena);
