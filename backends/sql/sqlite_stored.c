/*
 * SQLite's dialect for what a file keeps: tables, defaults, checks and views. Other programs must
 * be able to run it, so it has none of our functions, and it trusts the declared types. Decimals
 * are SQLite's numbers, rounded to their scale at each step, and dates are ISO text.
 */
#include "backends/sql/sqlite_stored.h"

#include "backends/sql/sqlite.h"
#include "base/expr/cast.h"
#include "base/expr/decimal.h"

enum {
    REAL_DIGITS = 15,    /* that survive in a double */
    INTEGER_DIGITS = 18, /* that always fit in 64 bits */
};

static bool has_small_scale(const struct gvds_expr *expr)
{
    return gvds_sql_scale_of(expr).digits < REAL_DIGITS;
}

static const struct gvds_sql_rule rules[] = {
    {"+ - *", "I:II", "($1 $f $2)", NULL},
    {"+ - *", "d:dd", "($1 $f $2)", NULL},
    {"+ - *", "n:nn", "round($1 $f $2, $s)", has_small_scale},
    {"/ %", "I:II", "($1 $f $p2)", NULL},
    {"/", "d:dd", "($1 / $p2)", NULL},
    {"negate", "N:N", "(- $1)", NULL},
    {"||", "x:xx", "($1 || $2)", NULL},
    {"coalesce", NULL, "coalesce($*)", NULL},

    {"cast", NULL, "$1", gvds_sql_only_widens},
    {"cast", "n:I", "$1", NULL},
    {"cast", "n:n", "round($1, $s)", has_small_scale},
    {"cast", "d:N", "CAST($1 AS REAL)", NULL},
    {"cast", "x:I", "CAST($1 AS TEXT)", gvds_sql_is_unbounded},
    {"cast", "x:D", "$1", gvds_sql_is_unbounded},
    {"cast", "x:c", "rtrim($1)", gvds_sql_is_unbounded},
    {"cast", "D:T", "date($1)", NULL},
    {"cast", "T:D", "datetime($1)", NULL},

    {"count", NULL, "count($a$b*)", NULL},
    {"min max", NULL, "$f($o1)", NULL},
    {"bool_and every", NULL, "min($1)", NULL},
    {"bool_or", NULL, "max($1)", NULL},
    {"sum", "N:I", "sum($a$1)", NULL},
    {"sum avg", "d:d", "$f($a$1)", NULL},
    {"sum", "n:n", "round(sum($a$1), $s)", has_small_scale},

    {"nullif", NULL, "nullif($o1, $2)", NULL},
    {"abs", NULL, "abs($1)", NULL},
    {"round", "n:n", "round($1, $s)", has_small_scale},
    {"round", "n:ni", "round($1, $s)", has_small_scale},
    {"length", "i:x", "length($1)", NULL},
    {"upper lower ltrim rtrim replace", "x:x*", "$f($*)", NULL},
    {"btrim", "x:x*", "trim($*)", NULL},
    {"strpos", "i:xx", "instr($*)", NULL},
    {"substring substr", "x:xi", "substr($1, $p2)", NULL},
    {"substring substr", "x:xii", "substr($1, $p2, $z3)", NULL},
    {"left", "x:xi", "substr($1, 1, $z2)", NULL},
    {"extract:year", "n:x.", "CAST(strftime('%Y', $2) AS INTEGER)", NULL},
    {"extract:month", "n:x.", "CAST(strftime('%m', $2) AS INTEGER)", NULL},
    {"extract:day", "n:x.", "CAST(strftime('%d', $2) AS INTEGER)", NULL},

    {"now localtimestamp", NULL, "strftime('%Y-%m-%d %H:%M:%f', 'now')", NULL},
    {"current_date", NULL, "date('now')", NULL},
    {"localtime", NULL, "strftime('%H:%M:%f', 'now')", NULL},
    {0},
};

static void write_literal(struct gvds_buffer *out, const struct gvds_value *value)
{
    struct gvds_value plain = *value;
    if (plain.kind == GVDS_TIMESTAMPTZ)
        plain.kind = GVDS_TIMESTAMP;
    if (plain.kind == GVDS_BINARY)
        gvds_sql_add_hex(out, "X'", &plain, "'");
    else if (plain.kind <= GVDS_FLOAT64)
        gvds_sql_add_number(out, &plain);
    else
        gvds_sql_quote_value(out, &plain);
}

static void write_given(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    gvds_sql_put_given(writer, expr, GVDS_SQL_NO_NUL | GVDS_SQL_MYSQL_RANGE);
}

static bool is_kept_as_text(struct gvds_type type)
{
    return type.kind == GVDS_DECIMAL &&
           (!type.length || type.length > (type.scale ? REAL_DIGITS : INTEGER_DIGITS));
}

static void write_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    gvds_sql_put(writer, is_kept_as_text(expr->type) ? "CAST(" : "");
    gvds_sql_put_column(writer, expr);
    gvds_sql_put(writer, is_kept_as_text(expr->type) ? " AS NUMERIC)" : "");
}

static void write_remote(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    gvds_sql_put_remote_call(writer, expr, gvds_sql_put_value);
}

/* LIKE ignores case in SQLite, and GLOB does not. */
static void write_like(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    const struct gvds_expr *pattern = expr->args.items[1], *escape = expr->args.items[2];
    if (pattern->op != GVDS_OP_CONST || escape->op != GVDS_OP_CONST ||
        pattern->value.kind != GVDS_TEXT || escape->value.kind != GVDS_TEXT ||
        escape->value.size > 1) {
        gvds_sql_refuse(writer, "LIKE with a pattern that is not a constant");
        return;
    }
    gvds_sql_put_wrapped(writer, "$1 GLOB '", expr->args.items[0]);
    for (size_t i = 0; i < pattern->value.size; i++) {
        char c = pattern->value.bytes[i];
        bool is_escaped = escape->value.size && c == escape->value.bytes[0];
        if (is_escaped)
            c = ++i < pattern->value.size ? pattern->value.bytes[i] : '\0';
        if (!c)
            gvds_sql_refuse(writer, "a pattern that ends with its escape");
        else if (!is_escaped && (c == '%' || c == '_'))
            gvds_buffer_add_char(&writer->out, c == '%' ? '*' : '?');
        else if (strchr("*?[", c))
            gvds_buffer_format(&writer->out, "[%c]", c);
        else
            gvds_buffer_format(&writer->out, "%c%s", c, c == '\'' ? "'" : "");
    }
    gvds_sql_put(writer, "'");
}

static void write_stored(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                         const struct gvds_expr *column)
{
    if (value->op == GVDS_OP_CONST && value->value.kind == GVDS_DECIMAL &&
        is_kept_as_text(column->type))
        gvds_sql_quote_value(&writer->out, &value->value);
    else
        gvds_sql_put_value(writer, value);
}

static const char *key(const struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                       enum gvds_sql_use use)
{
    (void)use;
    enum gvds_kind kind = expr->type.kind;
    if (kind == GVDS_JSON || kind == GVDS_INTERVAL)
        return NULL;
    if (kind == GVDS_CHAR)
        return "$1 COLLATE RTRIM";
    bool is_binary = !gvds_sql_is_stored(expr) || expr->relation == writer->target ||
                     gvds_sql_traits(expr) & GVDS_SQL_BYTE_EQUAL;
    return kind != GVDS_TEXT || is_binary || writer->source_collation ? "$1" : "$1 COLLATE BINARY";
}

static bool is_direct(const struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, const struct gvds_expr *other, bool is_filter)
{
    (void)writer, (void)op, (void)other, (void)is_filter;
    return gvds_kind_is_integer(column->type.kind);
}

/* Each name gives the affinity that keeps the kind's values as they are written. */
static void put_type(struct gvds_sql_writer *writer, struct gvds_type type)
{
    static const char *const names[GVDS_KIND_COUNT] = {
        [GVDS_UNKNOWN] = "TEXT",       [GVDS_BOOL] = "BOOLEAN",
        [GVDS_INT16] = "SMALLINT",     [GVDS_INT32] = "INT4",
        [GVDS_INT64] = "BIGINT",       [GVDS_DECIMAL] = "NUMERIC",
        [GVDS_FLOAT32] = "FLOAT4",     [GVDS_FLOAT64] = "DOUBLE",
        [GVDS_DATE] = "DATE",          [GVDS_TIME] = "TIME",
        [GVDS_TIMESTAMP] = "DATETIME", [GVDS_TIMESTAMPTZ] = "TIMESTAMPTZ",
        [GVDS_TEXT] = "TEXT",          [GVDS_CHAR] = "BPCHAR",
        [GVDS_BINARY] = "BLOB",        [GVDS_UUID] = "UUID",
        [GVDS_JSON] = "JSON_TEXT",     [GVDS_INTERVAL] = "INTERVAL",
    };
    if (type.kind == GVDS_TEXT && type.length)
        gvds_sql_put(writer, "VARCHAR");
    else
        gvds_sql_put(writer, is_kept_as_text(type) ? "DECIMAL_TEXT" : names[type.kind]);
    if (type.length && type.kind == GVDS_DECIMAL)
        gvds_buffer_format(&writer->out, "(%d,%d)", type.length, type.scale);
    else if (type.length && gvds_kind_is_text(type.kind))
        gvds_buffer_format(&writer->out, "(%d)", type.length);
}

static void write_column_type(struct gvds_sql_writer *writer, const struct gvds_table *table,
                              size_t index)
{
    const struct gvds_column *column = &table->columns.items[index];
    const struct gvds_index *primary = gvds_table_primary_key(table);
    if (column->flags & GVDS_COLUMN_AUTO) {
        if (!primary || primary->columns.count != 1 || primary->columns.items[0] != index)
            gvds_sql_refuse(writer, "a numbered column that is not the whole primary key");
        gvds_sql_put(writer, "INTEGER PRIMARY KEY AUTOINCREMENT");
        return;
    }
    put_type(writer, column->type);
    if (gvds_kind_is_text(column->type.kind) && column->type.length) {
        gvds_sql_put(writer, " CHECK (length(");
        gvds_sql_put_name(writer, column->name);
        gvds_buffer_format(&writer->out, ") <= %d)", column->type.length);
    }
}

/* SQLite keeps no type for a view's expressions, but it does keep a comment. */
static void write_view_note(struct gvds_sql_writer *writer, const struct gvds_query *query)
{
    gvds_sql_put(writer, GVDS_SQLITE_VIEW_NOTE);
    GVDS_EACH(output, query->outputs) {
        struct gvds_type type = (*output)->type;
        struct gvds_sql_scale scale = gvds_sql_scale_of(*output);
        if (type.kind == GVDS_DECIMAL && !type.length && scale.is_fixed)
            type = (struct gvds_type){GVDS_DECIMAL, GVDS_DECIMAL_DIGITS, scale.digits};
        if (!gvds_sql_is_stored(*output))
            put_type(writer, type);
        gvds_sql_put(writer, ";");
    }
    gvds_sql_put(writer, " */");
}

const struct gvds_sql_dialect gvds_sql_sqlite_stored = {
    GVDS_SQLITE_SYNTAX,
    .rules = rules,
    .write_literal = write_literal,
    .write_given = write_given,
    .write_column = write_column,
    .write_remote = write_remote,
    .write_like = write_like,
    .write_stored = write_stored,
    .key = key,
    .is_direct = is_direct,
    .write_column_type = write_column_type,
    .write_view_note = write_view_note,
};
