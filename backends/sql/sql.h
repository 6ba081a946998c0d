/*
 * The one SQL writer: decides what a SQL source can do exactly, and writes it in its dialect.
 *
 * The text assumes a session in UTF-8 and UTC. On MySQL and MariaDB it also assumes that
 * collation_connection is binary without padding (utf8mb4_0900_bin, utf8mb4_nopad_bin), that
 * max_sort_length is GVDS_SQL_SORT_BYTES, and that sql_mode is GVDS_SQL_MYSQL_MODE. MariaDB's
 * subquery_cache must be off: it takes 'a' and 'A' in an outer row for the same value.
 */
#pragma once

#include "base/backend.h"
#include "base/buffer.h"

#define GVDS_SQL_MYSQL_MODE                                                                        \
    "STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"

enum {
    GVDS_SQL_SORT_BYTES = 4096
};

extern const struct gvds_sql_dialect gvds_sql_postgresql, gvds_sql_mysql, gvds_sql_mariadb,
    gvds_sql_sqlite;

struct gvds_sql_target {
    const struct gvds_sql_dialect *dialect;
    bool source_collation; /* from the settings */
};

/* What a backend's metadata, and its probes, say of a column in `traits`. */
enum gvds_sql_trait {
    /* Text is equal only if its bytes are: the collation is deterministic and does not pad. */
    GVDS_SQL_BYTE_EQUAL = 1 << 0,
    /* Text also sorts by its UTF-8 bytes. */
    GVDS_SQL_BYTE_ORDER = 1 << 1,
    /* Stored in something other than full UTF-8. On MySQL, `collation` must be set. */
    GVDS_SQL_OTHER_CHARSET = 1 << 2,
    GVDS_SQL_UNSIGNED = 1 << 3,
    /* May hold a date whose month or day is zero, which reads as NULL. */
    GVDS_SQL_ZERO_DATES = 1 << 4,
    /*
     * Another type (an enum, inet, tid) whose kind is text, or (an array, a record) JSON. The
     * writer converts both ways. On PostgreSQL, `native_type` must be what format_type gives.
     */
    GVDS_SQL_AS_TEXT = 1 << 5,
    GVDS_SQL_AS_JSON = 1 << 6,
    /* PostgreSQL's json, as opposed to jsonb. */
    GVDS_SQL_PLAIN_JSON = 1 << 7,
    /* Only the backend can convert it (BIT, geometry): it is read and assigned, and no more. */
    GVDS_SQL_OPAQUE = 1 << 8,
    /* SQLite: can hold nothing but values of its kind, as a rowid does. */
    GVDS_SQL_ENFORCED = 1 << 9,
    /* SQLite: values of any storage class are converted to its kind as they are read. */
    GVDS_SQL_LOOSE = 1 << 10,
    /* This bit and those above it are the backend's own. */
    GVDS_SQL_FIRST_PRIVATE_TRAIT = 1 << 16,
};

/* One value to bind. */
struct gvds_sql_param {
    size_t index; /* into the row of parameters */
    enum gvds_kind kind;
    unsigned limits; /* for gvds_sql_accepts */
};

/* Where a marker stands in the text. */
struct gvds_sql_marker {
    size_t offset, size;
    size_t param; /* into `params` */
};

/* A backend's program is this, or starts with it. */
struct gvds_sql_program {
    struct gvds_program base; /* one statement, without a semicolon */
    const struct gvds_sql_dialect *dialect;
    const struct gvds_request *request;
    /*
     * In the order of binding: $1 or ?1 is the first, and MySQL has one for each `?`. PostgreSQL's
     * markers are cast to their kind's type (json for JSON), so they may be sent with that type.
     */
    struct GVDS_LIST(struct gvds_sql_param) params;
    struct GVDS_LIST(struct gvds_sql_marker) markers;
    /*
     * The type of each output. With none, the text selects one column, to be ignored. PostgreSQL
     * sends the kind's own type, but any of text, varchar and bpchar for text, and json or jsonb.
     * The others may send any type that holds the value, such as a decimal for a bigint.
     */
    struct gvds_types outputs;
    /* The text is the user's own, untouched. Output i is column picks[i] of its result. */
    bool is_native;
    struct gvds_indexes picks;
    /* INSERT ... VALUES (...): where the bracketed row starts, which ends the text. Otherwise 0. */
    size_t row_offset;
    /* On PostgreSQL, if that row is just `params`: the table and its columns, as COPY names them.
     */
    const char *copy_target;
    /* With it, a query of no rows that fails if one of those columns has changed type. */
    const char *copy_check;
    /* SQLite: what the calls of backends/sql/sqlite.h compute, by their numbers. */
    struct GVDS_LIST(const struct gvds_expr *) calls;
    /* SQLite: outputs that are columns of tables come as they are stored. */
    bool shows_stored;
};

/* A backend's `offer`. */
void gvds_sql_offer(struct gvds_sql_target target, const struct gvds_request *request,
                    struct gvds_reply *reply);
/*
 * Fills a zeroed program. MySQL has no IF [NOT] EXISTS for an index, so there the backend must
 * forgive that error when the definition is `if_needed`.
 */
bool gvds_sql_write(struct gvds_sql_target target, const struct gvds_request *request,
                    struct gvds_sql_program *program, struct gvds_arena *arena,
                    struct gvds_diag *diag);
/* For `probe`: a SELECT without markers whose columns have the types of the query's outputs. */
const char *gvds_sql_write_probe(struct gvds_sql_target target, const struct gvds_query *query,
                                 struct gvds_arena *arena, struct gvds_diag *diag);

/*
 * Whether the source can be sent every row of these parameters exactly. If not, posts an error,
 * and `start` must fail with `is_declined`.
 */
bool gvds_sql_accepts(const struct gvds_sql_program *program, const struct gvds_batch *params,
                      struct gvds_diag *diag);
/* Appends the INSERT with its row `count` times over. Each row binds `params` anew, in turn. */
void gvds_sql_repeat(struct gvds_buffer *out, const struct gvds_sql_program *program, size_t count);

/* Whether native text is a plain SELECT, which can stand inside another. */
bool gvds_sql_is_select(const char *text);

void gvds_sql_write_name(struct gvds_buffer *out, const struct gvds_sql_dialect *dialect,
                         const char *name);
/* A literal that means the same whatever the server makes of backslashes. */
void gvds_sql_write_literal(struct gvds_buffer *out, const struct gvds_sql_dialect *dialect,
                            const struct gvds_value *value);

/* Whether the expression is a column of a table, or of native text. */
static inline bool gvds_sql_is_stored(const struct gvds_expr *expr)
{
    return expr->op == GVDS_OP_COLUMN && expr->relation->kind <= GVDS_RELATION_NATIVE;
}
