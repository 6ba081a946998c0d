/*
 * The method table of a backend: the module backends/<scheme>.so exports one, as `gvds_backend`.
 *
 * A backend defines three types of its own. A *site* is one configured source, shared by every
 * thread. A *link* is one connection to it, used by one thread at a time, and runs one request at a
 * time. A *program* is a request in the source's language; it serves any link of its site.
 *
 * The core puts the source's name before each error, so messages need not, and they must never
 * hold a password. Every wait must end soon after gvds_call_is_over.
 */
#pragma once

#include "base/batch.h"
#include "base/call.h"
#include "base/request.h"
#include "base/settings.h"

#define GVDS_BACKEND_ABI 1
#define GVDS_BACKEND_EXPORT __attribute__((visibility("default")))

struct gvds_site;
struct gvds_link;

enum gvds_capability {
    GVDS_CAN_OPEN_FILES = 1 << 0,    /* the URL is a path, not an address */
    GVDS_CAN_ROLL_BACK_DDL = 1 << 1, /* CREATE and DROP take part in transactions */
    GVDS_CAN_LOOK_UP_KEYS = 1 << 2,  /* takes `key IN (?, ...)` with thousands of keys */
    GVDS_CAN_HAVE_FOREIGN_KEYS = 1 << 3,
    GVDS_CAN_STORE_ATOMICALLY = 1 << 4,   /* `store` makes every change or none */
    GVDS_CAN_REPEAT_INDEX_NAMES = 1 << 5, /* so DROP INDEX must be given the table */
};

/* "Exact" is what PostgreSQL would give, with the C collation and in UTC: rows, and errors too. */
enum gvds_push {
    GVDS_PUSH_NEVER,    /* zero, so the default is safe */
    GVDS_PUSH_SUPERSET, /* keeps every row that it should, and perhaps more: recheck */
    GVDS_PUSH_EXACT,
};

/*
 * The answer to an offer, zeroed by the core. Each part is judged alone, as if those before it were
 * exact; the core pushes nothing above a part that is not. Scanning any columns of one table must
 * be exact. Only filters may be supersets. Parts that the query lacks are ignored.
 */
struct gvds_reply {
    enum gvds_push from;     /* all of it: joins, their conditions, nested queries */
    enum gvds_push *filters; /* one for each filter of the query or the write */
    enum gvds_push groups;   /* the groups, and every aggregate that the query uses */
    enum gvds_push outputs;  /* having, outputs and distinct; or all else in a write */
    enum gvds_push order;
    enum gvds_push limit; /* and offset */
    /* Estimates for `from` with the accepted filters; 0 leaves them to the core. */
    double rows, time_ms;
};

/* What every backend's own program starts with. */
struct gvds_program {
    const char *text; /* what the source is sent, for EXPLAIN */
    uint64_t id;      /* set by the core; never reused, so a link can key prepared state by it */
};

/* What a site learns of its server when it first connects. Other processes may be given it. */
struct gvds_server_facts {
    /*
     * Names the database, alike under every address, login and host. Two databases may share a
     * name, which only makes the writes to each drop the cached results of both.
     */
    char identity[160];
    /* Why it has no sound change token, for a user to read; "" if it has one. */
    char why_no_token[160];
    uint64_t traits; /* only the backend reads this: whatever `offer` and `compile` need */
};

/*
 * A change token: while it stays the same, a request gives the same rows. It is a hash of whatever
 * the source offers, and is read before the rows are.
 */
struct gvds_change_token {
    uint64_t words[2]; /* zeros if none could be had, or if it does not vouch for these rows */
};

/* Why a request failed, beyond its SQLSTATE. The core zeroes it before `start`. */
struct gvds_outcome {
    int64_t changed_rows; /* matched by a write, summed over the rows of parameters */
    /* The metadata is out of date: the core reads it again, and replans if no row was seen. */
    bool is_stale;
    /*
     * These parameters cannot be sent exactly (say, NaN to MySQL), and nothing was done. The core
     * runs the statement again with nothing pushed down, or reports the error if it cannot.
     */
    bool is_declined;
    bool is_unsent; /* the link was found lost before the request could have reached the source */

    /* Set by the core, for a SELECT outside a transaction whose result it may cache. */
    bool is_for_cache;
    bool wants_token; /* only if the server has one and every table is TOKENED */
    struct gvds_change_token
        token;          /* if wanted, by the time it is `done`, and in no extra round trip */
    int64_t expires_ms; /* when, on gvds_clock_ms, a row that was read will expire; 0 for never */
};

enum gvds_link_state {
    GVDS_LINK_READY,
    GVDS_LINK_ABORTED, /* the source ended or doomed the transaction: only a rollback may follow */
    GVDS_LINK_LOST,
};

enum gvds_isolation {
    GVDS_READ_COMMITTED,
    GVDS_REPEATABLE_READ,
    GVDS_SERIALIZABLE,
};

enum gvds_transaction_step {
    GVDS_STEP_COMMIT, /* 08007 if the link is lost with the outcome unknown */
    GVDS_STEP_ROLLBACK,
    GVDS_STEP_MARK, /* one savepoint, round a statement that takes several requests */
    GVDS_STEP_UNDO_TO_MARK,
    GVDS_STEP_RELEASE_MARK,
};

struct gvds_transaction_methods {
    /* Sends nothing: the transaction opens with the next request, in the same round trip. */
    void (*begin)(struct gvds_link *link, enum gvds_isolation isolation);
    bool (*step)(struct gvds_link *link, enum gvds_transaction_step step, struct gvds_call *call);
};

enum gvds_change_result {
    GVDS_CHANGE_NOT_MADE,
    GVDS_CHANGE_MADE,
    GVDS_CHANGE_CONFLICT, /* the key exists, for an insert; or the record is no longer `before` */
    GVDS_CHANGE_UNKNOWN,  /* the link was lost */
};

struct gvds_change {
    const struct gvds_table *table;
    struct gvds_value key;
    struct gvds_value before; /* the record as it was read; NULL for an insert */
    struct gvds_value after;  /* from `edit`; NULL for a delete */
    enum gvds_change_result result;
    bool is_stale; /* set by `store` if the record changes what one of the table's names means */
};

/*
 * How a source without transactions is written. Its tables have an internal binary column, the
 * *record*: everything stored under one key, and its version, in the backend's own form. The core
 * keeps edited records until the commit, and reads the session's own writes from them.
 */
struct gvds_record_methods {
    /*
     * Without I/O, assigns `values` to `columns` of `record`, or of a new one if it is NULL, and
     * leaves the result in `record` and its key in `key`. Makes up a key where the source would.
     * Keeps what is not assigned. The key may change: the core then deletes and inserts.
     */
    bool (*edit)(const struct gvds_table *table, struct gvds_indexes columns,
                 const struct gvds_value *values, struct gvds_value *record, struct gvds_value *key,
                 struct gvds_arena *arena, struct gvds_diag *diag);
    /* Without I/O, gives what a scan would give for one column of the record. */
    bool (*read)(struct gvds_site *site, const struct gvds_table *table,
                 const struct gvds_value *record, size_t column, struct gvds_value *value,
                 struct gvds_arena *arena, struct gvds_diag *diag);
    /*
     * Without I/O, appends a column, typed by its value, for at least each field of the record that
     * the table lacks or has as PENDING or UNTYPED. Only for open tables.
     */
    bool (*discover)(const struct gvds_table *table, const struct gvds_value *record,
                     struct gvds_columns *found, struct gvds_arena *arena);
    /*
     * Applies changes to distinct keys in bulk, each only if it does not conflict, and sets every
     * result. A conflict is not a failure. What was made is visible to the next request.
     */
    bool (*store)(struct gvds_link *link, struct gvds_change *changes, size_t count,
                  struct gvds_call *call);
};

struct gvds_backend {
    unsigned abi;
    unsigned capabilities;
    int default_port;

    /* Checks the settings, which outlive the site. No I/O. */
    struct gvds_site *(*open)(const struct gvds_settings *settings, struct gvds_diag *diag);
    void (*close)(struct gvds_site *site);

    /* Logs in (08001, 28000) and pins the session's settings. The call has a deadline. */
    struct gvds_link *(*connect)(struct gvds_site *site, struct gvds_call *call);
    void (*disconnect)(struct gvds_link *link);
    /* No I/O. */
    enum gvds_link_state (*state)(struct gvds_link *link);
    /* Asks the server, in one round trip, for its product and version: "MariaDB 10.11.6". */
    const char *(*version)(struct gvds_link *link, struct gvds_arena *arena,
                           struct gvds_call *call);

    /* Appends every table and view that the login can see. */
    bool (*list)(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                 struct gvds_call *call);
    /* Sets tables[i] for entries[i], or leaves it NULL if it is gone, in few round trips. */
    bool (*describe)(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                     struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call);
    /*
     * Finds columns without running anything: those of the native text if `query` is NULL, or else
     * the outputs of a query whose GVDS_OP_REMOTE calls have no type yet. NULL if unsupported.
     */
    bool (*probe)(struct gvds_link *link, const char *native_text, const struct gvds_query *query,
                  struct gvds_columns *columns, struct gvds_arena *arena, struct gvds_call *call);

    /*
     * Judges a SELECT, a write or a CREATE VIEW, all of whose tables are this site's. No I/O; a
     * link has been made before. Whatever does not depend on a row comes as CONST or PARAM.
     * Grouped fragments are how the core asks for partial aggregates.
     */
    void (*offer)(struct gvds_site *site, const struct gvds_request *request,
                  struct gvds_reply *reply);
    /*
     * Translates a request made of accepted parts, or any definition (0A000 if it cannot). A
     * source with transactions must also accept an INSERT whose values are parameters 0 to n - 1,
     * and a write by identity. The program lives in `arena`, as does the request. No I/O.
     */
    struct gvds_program *(*compile)(struct gvds_site *site, const struct gvds_request *request,
                                    struct gvds_arena *arena, struct gvds_diag *diag);

    /*
     * Sends the program, without waiting if the library allows. Each parameter is NULL or has its
     * PARAM's kind, and the program may use only some. A SELECT has one row of parameters. A write
     * may have many, and then runs for each, in bulk: all or, if it fails, none. (A source without
     * transactions is given one.) `params` stays valid through the first `next`, and `outcome`
     * until the request ends. A warm request costs one round trip.
     */
    bool (*start)(struct gvds_link *link, const struct gvds_program *program,
                  const struct gvds_batch *params, struct gvds_outcome *outcome,
                  struct gvds_call *call);
    /*
     * Waits, and adds rows to the empty batch, with their bytes in its arena, until it is full or
     * the request is `done`. Each value is NULL or has its output's kind. Sets `done` with the last
     * rows where that is known. Once it is done or has failed, the link is free.
     */
    bool (*next)(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                 struct gvds_call *call);
    /* Ends a started request soon, keeping an open transaction. Otherwise it may lose the link. */
    void (*cancel)(struct gvds_link *link);

    /* A writable source has exactly one of these. */
    const struct gvds_transaction_methods *transactions;
    const struct gvds_record_methods *records;

    /* For the cache. With `facts` NULL, nothing of the source is cached. */
    /* Once `list` has succeeded on the link. No I/O. */
    void (*facts)(struct gvds_link *link, struct gvds_server_facts *facts);
    /* Lets `offer` and `compile` work before any link has been made. NULL if they do anyway. */
    void (*adopt)(struct gvds_site *site, const struct gvds_server_facts *facts);
    /*
     * The token that a SELECT's `start` would give now, in one small round trip, outside any
     * transaction. NULL if no server of this kind has a sound one.
     */
    bool (*check)(struct gvds_link *link, const struct gvds_program *program,
                  struct gvds_change_token *token, struct gvds_call *call);
    /*
     * The environment variables from which its library completes a login, ending with NULL; or
     * NULL. Processes in which they differ share no results.
     */
    const char *const *login_variables;
};
