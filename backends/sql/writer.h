/*
 * The inside of the SQL writer.
 *
 * Deciding and rendering are one piece of code: a part of a request is exact if writing it meets
 * no refusal. An offer writes each part and throws the text away.
 *
 * Every value is written in an *exact form*, on which the source's operators mean what
 * PostgreSQL's do. A column's exact form may hide it from its index, so a filter can also get a
 * *hint*: a condition on the bare column that keeps at least the same rows.
 */
#pragma once

#include "backends/sql/sql.h"

struct gvds_sql_writer;

/*
 * How one operator, cast, function or aggregate is written. The first rule that matches is used.
 *
 * A signature is the kind of the result, a colon, and the kinds of the arguments:
 *     b boolean   s smallint   i integer   l bigint   I any integer   n numeric   r real
 *     d double    N any number   D date   t time   T either timestamp   x text   c character
 *     B bytea     j json   . anything   * more of the same
 *
 * In a template, `$1` is the first argument and `$*` all of them. A letter after the `$` asks for
 * more: `$o1` ordered by bytes, `$b1` only tested for NULL, `$p1` given and positive, `$z1` given
 * and not negative, `$m1` a factor. `$t` is the result's type, `$l` its length, `$s` its
 * scale, `$f` the rule's name, and `$a` an aggregate's DISTINCT.
 */
struct gvds_sql_rule {
    const char *names;     /* separated by spaces; "extract:year" matches a constant argument */
    const char *signature; /* NULL for any */
    const char *template;  /* NULL to refuse */
    bool (*applies)(const struct gvds_expr *expr); /* NULL for always */
};

/* What a value is compared for. */
enum gvds_sql_use {
    GVDS_SQL_FOR_EQUALITY,
    GVDS_SQL_FOR_ORDER, /* <, min, and what else a collation would change */
    GVDS_SQL_FOR_SORT,
    GVDS_SQL_FOR_GROUP,
    GVDS_SQL_FOR_DISTINCT,
};

/* What a given value must be for the source to treat it exactly. */
enum gvds_sql_limit {
    GVDS_SQL_NO_NUL = 1 << 0,
    GVDS_SQL_MYSQL_RANGE = 1 << 1, /* finite, and within MySQL's years and digits */
    GVDS_SQL_FACTOR = 1 << 2,      /* a decimal that fits DECIMAL(38, GVDS_SQL_FACTOR_SCALE) */
    GVDS_SQL_POSITIVE = 1 << 3,
    GVDS_SQL_NOT_NEGATIVE = 1 << 4,
    GVDS_SQL_ESCAPE_SHIFT = 8, /* the byte from this bit is an escape that must not end a pattern */
};

enum {
    GVDS_SQL_MYSQL_DIGITS = 65,
    GVDS_SQL_MYSQL_SCALE = 30,
    GVDS_SQL_FACTOR_SCALE = 10,
    /* The most that one level takes of a parser's stack. */
    GVDS_SQL_EXPR_DEPTH = 5,
    GVDS_SQL_QUERY_DEPTH = 12,
};

enum gvds_sql_feature {
    GVDS_SQL_HAS_SCHEMAS = 1 << 0,
    GVDS_SQL_HAS_NULLS_ORDER = 1 << 1, /* NULLS FIRST and NULLS LAST */
    GVDS_SQL_HAS_NULLS_HIGH = 1 << 2,  /* without them, NULL sorts last */
    GVDS_SQL_HAS_FULL_JOIN = 1 << 3,
    GVDS_SQL_HAS_FILTER = 1 << 4,
    /* VALUES in FROM, ANY, INTERSECT ALL, ordered aggregates, any expression after LIMIT. */
    GVDS_SQL_HAS_FULL_QUERIES = 1 << 5,
    GVDS_SQL_HAS_DEFAULT_VALUE = 1 << 6, /* DEFAULT in place of a value */
    GVDS_SQL_HAS_CASCADE = 1 << 7,
    GVDS_SQL_HAS_REPLACE_VIEW = 1 << 8,
    GVDS_SQL_HAS_TABLE_INDEXES = 1 << 9, /* an index is named within its table */
    /* A column refuses or rounds a value as an assignment cast would. */
    GVDS_SQL_HAS_CHECKED_COLUMNS = 1 << 10,
    /* A subquery of a write sees the target as it was before. */
    GVDS_SQL_HAS_STABLE_TARGET = 1 << 11,
    /* Each assignment of an UPDATE sees those before it. */
    GVDS_SQL_ASSIGNS_IN_TURN = 1 << 12,
    /* HAVING cannot see the columns inside a group expression. */
    GVDS_SQL_HIDES_GROUPS = 1 << 13,
    /* A derived table cannot see outer queries; or, GROUP BY and ORDER BY cannot. */
    GVDS_SQL_ISOLATES_DERIVED = 1 << 14,
    GVDS_SQL_ISOLATES_KEYS = 1 << 15,
    /* A comparison needs no cast from an integer to a decimal, or from a date to a timestamp. */
    GVDS_SQL_COMPARES_ACROSS_KINDS = 1 << 16,
};

struct gvds_sql_dialect {
    const char *name;
    unsigned features;
    unsigned limits; /* on every given value */
    size_t max_depth, max_tables, max_outputs, max_params;
    char quote;
    char marker; /* before a parameter's number; 0 for a bare `?` at each use */
    const struct gvds_sql_rule *rules; /* ended by one with no names */
    const char *not_distinct;          /* the operator */
    const char *no_limit;              /* for LIMIT before an OFFSET; NULL if it can be left out */
    const char *locks[GVDS_LOCK_UPDATE + 1];
    const char *default_row;    /* follows INSERT INTO t */
    const char *one_row;        /* an aggregate that fails on a second row, if subqueries do not */
    const char *table_options;  /* end CREATE TABLE */
    const char *text_collation; /* MySQL's that compares bytes and does not pad */
    /* For views, checks and defaults, which other programs must be able to run. NULL for itself. */
    const struct gvds_sql_dialect *for_definitions;

    void (*write_literal)(struct gvds_buffer *out, const struct gvds_value *value);
    /* Exact forms: of a CONST or PARAM, of a table's column, and of a REMOTE (perhaps untyped). */
    void (*write_given)(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
    void (*write_column)(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
    void (*write_remote)(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
    /* Optional: writes what no rule matches. */
    void (*write_other)(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
    void (*write_like)(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
    /* Writes `value` as `column` stores it. */
    void (*write_stored)(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                         const struct gvds_expr *column);
    /* The template that makes an exact form compare as it should, or NULL if none does. */
    const char *(*key)(const struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                       enum gvds_sql_use use);
    /* Whether `column op other` is exact with the bare column. `other` is NULL for a sort. */
    bool (*is_direct)(const struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, const struct gvds_expr *other,
                      bool is_filter);
    /* Optional: writes a hint for `column op others` and then " AND ", or writes nothing. */
    void (*write_hint)(struct gvds_sql_writer *writer, enum gvds_op op,
                       const struct gvds_expr *column, struct gvds_exprs others);
    /* Optional: whether the expression can be an output, and not only be compared. */
    bool (*can_show)(const struct gvds_expr *expr);
    /* Optional: whether a join on equality with this operand avoids comparing every pair. */
    bool (*can_seek)(const struct gvds_expr *operand);
    /* The type of a column of a new table, with what must follow it. */
    void (*write_column_type)(struct gvds_sql_writer *writer, const struct gvds_table *table,
                              size_t index);
    /* Optional: one of `count` keys of a new index. */
    void (*write_index_key)(struct gvds_sql_writer *writer, const struct gvds_column *column,
                            size_t count, bool unique);
    /* Optional: follows the name of a new view. */
    void (*write_view_note)(struct gvds_sql_writer *writer, const struct gvds_query *query);
};

/* A query that is being written. */
struct gvds_sql_scope {
    const struct gvds_query *query;
    struct gvds_sql_scope *outer;
    bool hides_outer;
    /* Group expressions must be written as GROUP BY has them, so no column may be bare. */
    bool after_groups;
    bool in_having;
};

struct gvds_sql_writer {
    const struct gvds_sql_dialect *dialect;
    bool source_collation;
    struct gvds_buffer out;
    struct gvds_sql_program *program;
    struct gvds_arena *arena;
    const char *refusal;       /* the first thing that could not be written */
    struct gvds_indexes slots; /* by the index of a parameter: its number, or 0 */
    struct gvds_sql_scope *scope;
    const struct gvds_relation *target; /* of a write, or the subject of a new table */
    size_t depth, query_depth, tables;
    bool is_definition, is_probe;
};

static inline bool gvds_sql_has(const struct gvds_sql_writer *writer, enum gvds_sql_feature feature)
{
    return writer->dialect->features & feature;
}

static inline void gvds_sql_put(struct gvds_sql_writer *writer, const char *text)
{
    gvds_buffer_add_string(&writer->out, text);
}

static inline void gvds_sql_refuse(struct gvds_sql_writer *writer, const char *what)
{
    if (!writer->refusal)
        writer->refusal = what;
}

static inline unsigned gvds_sql_traits(const struct gvds_expr *expr)
{
    return gvds_sql_is_stored(expr) ? gvds_column_of(expr)->traits : 0;
}

/* text.c */
void gvds_sql_put_name(struct gvds_sql_writer *writer, const char *name);
void gvds_sql_put_table(struct gvds_sql_writer *writer, const char *schema, const char *name);
/* Bracketed. */
void gvds_sql_put_columns(struct gvds_sql_writer *writer, const struct gvds_table *table,
                          struct gvds_indexes columns);
void gvds_sql_quote(struct gvds_buffer *out, char quote, const char *text, size_t size);
/* The value's text, between single quotes. */
void gvds_sql_quote_value(struct gvds_buffer *out, const struct gvds_value *value);
void gvds_sql_add_hex(struct gvds_buffer *out, const char *before, const struct gvds_value *value,
                      const char *after);
/* A finite number, bracketed if it is negative. A float gets an exponent. */
void gvds_sql_add_number(struct gvds_buffer *out, const struct gvds_value *value);

/* params.c: a literal or a marker, with no type. Refuses what is not given, or is past `limits`. */
void gvds_sql_put_given(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                        unsigned limits);

/* value.c. An exact form can stand beside any operator without brackets. */
void gvds_sql_put_value(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
void gvds_sql_put_key(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                      enum gvds_sql_use use);
/* The bare column. */
void gvds_sql_put_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
void gvds_sql_put_alias(struct gvds_sql_writer *writer, const struct gvds_relation *relation);
/* Something that is NULL exactly when the expression is. */
void gvds_sql_put_nullness(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
void gvds_sql_put_remote_call(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                              void (*put_argument)(struct gvds_sql_writer *,
                                                   const struct gvds_expr *));
/* Whether the expression is a table's column that may be written bare here. */
bool gvds_sql_may_be_bare(const struct gvds_sql_writer *writer, const struct gvds_expr *expr);
/* Whether the expression must be written by gvds_sql_put_value, as one of the groups. */
bool gvds_sql_is_hidden_group(const struct gvds_sql_writer *writer, const struct gvds_expr *expr);

/* rules.c */
const char *gvds_sql_rule_name(const struct gvds_expr *expr);
void gvds_sql_put_by_rule(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
/* A template whose one argument is `expr`. */
void gvds_sql_put_wrapped(struct gvds_sql_writer *writer, const char *template,
                          const struct gvds_expr *expr);

/* condition.c. In a filter, NULL and false are the same. */
void gvds_sql_put_condition(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                            bool is_filter);
/* Writes `keyword` and the filters, if there are any. */
void gvds_sql_put_filters(struct gvds_sql_writer *writer, const char *keyword,
                          struct gvds_exprs filters);
/* Writes ` op other` or ` IN (others)`. */
void gvds_sql_put_comparands(struct gvds_sql_writer *writer, enum gvds_op op,
                             struct gvds_exprs others, const struct gvds_expr *column,
                             void (*put)(struct gvds_sql_writer *, const struct gvds_expr *other,
                                         const struct gvds_expr *column));
/* A value beside an operand that gives it a type. */
void gvds_sql_put_comparand(struct gvds_sql_writer *writer, const struct gvds_expr *other,
                            const struct gvds_expr *column);
const char *gvds_sql_comparison_symbol(enum gvds_op op);

/* query.c */
enum gvds_sql_place {
    GVDS_SQL_AT_TOP,
    GVDS_SQL_IN_VIEW,
    GVDS_SQL_IN_INSERT, /* its outputs go to the request's columns */
    GVDS_SQL_IN_EXPRESSION,
    GVDS_SQL_IN_FROM,
    GVDS_SQL_IN_SET,
};
void gvds_sql_put_query(struct gvds_sql_writer *writer, const struct gvds_query *query,
                        enum gvds_sql_place place);
void gvds_sql_put_subquery(struct gvds_sql_writer *writer, const struct gvds_expr *expr);
void gvds_sql_put_sort_keys(struct gvds_sql_writer *writer, struct gvds_sort_keys keys);
void gvds_sql_judge_query(struct gvds_sql_writer *writer, const struct gvds_query *query,
                          enum gvds_sql_place place, struct gvds_reply *reply);
/* Whether all since the last verdict could be written. Forgets it. */
enum gvds_push gvds_sql_verdict(struct gvds_sql_writer *writer);

/* from.c */
void gvds_sql_put_from(struct gvds_sql_writer *writer, const struct gvds_relation *relation);

/* change.c */
void gvds_sql_put_change(struct gvds_sql_writer *writer, const struct gvds_request *request);
/* `value`, for the column at `position` among those that the request assigns. */
void gvds_sql_put_assigned(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                           size_t position);

/* definition.c */
void gvds_sql_put_definition(struct gvds_sql_writer *writer, const struct gvds_request *request);

/* facts.c: what can be known of an expression without its values. */
/* The expression under any casts that keep every value, and the order, as they are. */
const struct gvds_expr *gvds_sql_uncast(const struct gvds_expr *expr, bool across_kinds);
bool gvds_sql_only_widens(const struct gvds_expr *cast);
/* Whether its type has no length. */
bool gvds_sql_is_unbounded(const struct gvds_expr *expr);
/* Whether writing it twice is harmless. */
bool gvds_sql_is_repeatable(const struct gvds_sql_writer *writer, const struct gvds_expr *expr);
bool gvds_sql_is_indexed(const struct gvds_expr *column);
bool gvds_sql_is_never_null(const struct gvds_query *query, const struct gvds_expr *expr);
bool gvds_sql_reads(const struct gvds_expr *expr, const struct gvds_relation *from);
bool gvds_sql_contains(const struct gvds_relation *from, const struct gvds_relation *relation);
/* The most digits after the point of a number, and whether PostgreSQL always shows that many. */
struct gvds_sql_scale {
    int digits;
    bool is_fixed;
};
struct gvds_sql_scale gvds_sql_scale_of(const struct gvds_expr *expr);
/* The most characters of a text, or bytes of a binary value; SIZE_MAX if it has no bound. */
size_t gvds_sql_length_of(const struct gvds_expr *expr);
