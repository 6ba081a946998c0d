/*
 * The dialects of MySQL and MariaDB. In their exact forms, text has the binary collation without
 * padding, character(n) has no trailing spaces, integers are signed, and zero dates are NULL.
 */
#include "backends/sql/writer.h"
#include "base/expr/cast.h"

enum {
    MAX_KEY_CHARS = 760, /* InnoDB indexes 3072 bytes */
    MAX_CHAR_LENGTH = 255,
    MAX_VARCHAR_LENGTH = 4096, /* all of a row's VARCHARs share 65535 bytes */
    MAX_UTF8_BYTES = 4,
};

static bool cuts(const struct gvds_expr *cast)
{
    return cast->coercion == GVDS_EXPLICIT;
}

/* Past its precision MySQL gives the nearest value that fits, where PostgreSQL fails. */
static bool always_fits(const struct gvds_expr *cast)
{
    static const int whole_digits[] = {[GVDS_INT16] = 5, [GVDS_INT32] = 10, [GVDS_INT64] = 19};
    struct gvds_type from = cast->args.items[0]->type, to = cast->type;
    int needed = gvds_kind_is_integer(from.kind)
                     ? whole_digits[from.kind]
                     : from.length - from.scale + (from.scale > to.scale);
    return (gvds_kind_is_integer(from.kind) || from.length) && to.length - to.scale >= needed &&
           to.length <= GVDS_SQL_MYSQL_DIGITS && to.scale >= 0 && to.scale <= GVDS_SQL_MYSQL_SCALE;
}

static bool keeps_all_digits(const struct gvds_expr *expr)
{
    return gvds_sql_scale_of(expr).digits <= GVDS_SQL_MYSQL_SCALE;
}

static bool has_fixed_scale(const struct gvds_expr *expr)
{
    return gvds_sql_scale_of(expr).is_fixed;
}

static bool can_repeat_first(const struct gvds_expr *expr)
{
    const struct gvds_expr *first = expr->args.items[0];
    return first->op == GVDS_OP_COLUMN || (first->op == GVDS_OP_AGGREGATE && !first->filter &&
                                           (!first->args.count || can_repeat_first(first)));
}

/*
 * MySQL computes in 64 bits. Moving a result to each end of them and back makes it fail, as it
 * must, just when it is outside its own type.
 */
#define CHECKED(sql, room) "(" sql " + " room " - " room " - " room " + " room ")"
#define AS_INT16(sql) CHECKED(sql, "9223372036854743040")
#define AS_INT32(sql) CHECKED(sql, "9223372034707292160")

/* Division is by a given positive number only, as dividing by zero gives NULL. */
static const struct gvds_sql_rule rules[] = {
    {"+ - *", "s:II", AS_INT16("($1 $f $2)"), NULL},
    {"+ - *", "i:II", AS_INT32("($1 $f $2)"), NULL},
    {"+ - *", "l:II", "($1 $f $2)", NULL},
    {"+ - *", "d:dd", "($1 $f $2)", NULL},
    {"+ -", "n:nn", "($1 $f $2)", NULL},
    {"*", "n:nn", "($m1 * $m2)", keeps_all_digits},
    {"/", "I:II", "($1 DIV $p2)", NULL},
    {"/", "d:dd", "($1 / $p2)", NULL},
    {"%", "I:II", "($1 % $p2)", NULL},
    {"negate", "s:s", AS_INT16("(0 - $1)"), NULL},
    {"negate", "i:i", AS_INT32("(0 - $1)"), NULL},
    {"negate", "l:l", "(0 - $1)", NULL},
    {"negate", "n:n", "(- $1)", NULL},
    {"-", "i:DD", "DATEDIFF($1, $2)", NULL},
    {"||", "x:xx", "CONCAT($1, $2)", NULL},
    {"coalesce", NULL, "COALESCE($*)", NULL},

    {"cast", "d:N", "CAST($1 AS DOUBLE)", NULL},
    {"cast", NULL, "$1", gvds_sql_only_widens},
    {"cast", "s:I", AS_INT16("$1"), NULL},
    {"cast", "i:I", AS_INT32("$1"), NULL},
    {"cast", "s:N", AS_INT16("(ROUND($1) DIV 1)"), NULL},
    {"cast", "i:N", AS_INT32("(ROUND($1) DIV 1)"), NULL},
    {"cast", "l:n", "(ROUND($1) DIV 1)", NULL},
    {"cast", "i:b", "$1", NULL},
    {"cast", "b:i", "($1 <> 0)", NULL},
    {"cast", "n:I", "CAST($1 AS DECIMAL(19))", gvds_sql_is_unbounded},
    {"cast", "n:I", "CAST($1 AS DECIMAL(65,$s))", always_fits},
    {"cast", "n:n", "CAST($1 AS DECIMAL(65,$s))", always_fits},
    {"cast", "x:c", "$1", gvds_sql_is_unbounded},
    {"cast", "x:x", "LEFT($1, $l)", cuts},
    {"cast", "x:I", "CAST($1 AS CHAR)", gvds_sql_is_unbounded},
    {"cast", "x:D", "CAST($1 AS CHAR)", gvds_sql_is_unbounded},
    {"cast", "T:D", "CAST($1 AS DATETIME(6))", NULL},
    {"cast", "D:T", "CAST($1 AS DATE)", NULL},

    {"count", NULL, "COUNT($a$b*)", NULL},
    {"min max", ".:c", NULL, NULL},
    {"min max", NULL, "$f($o1)", NULL},
    {"bool_and every", NULL, "MIN($1)", NULL},
    {"bool_or", NULL, "MAX($1)", NULL},
    {"sum", "l:I", "CAST(SUM($a$1) AS SIGNED)", NULL},
    {"sum", "n:N", "SUM($a$1)", NULL},
    {"sum avg", "d:d", "$f($a$1)", NULL},

    {"nullif", "I:II", "NULLIF($1, $2)", can_repeat_first},
    {"nullif", "x:xx", "NULLIF($1, $2)", can_repeat_first},
    {"abs", "s:s", AS_INT16("ABS($1)"), NULL},
    {"abs", "i:i", AS_INT32("ABS($1)"), NULL},
    {"abs", "N:N", "ABS($1)", NULL},
    {"floor ceil", "d:d", "CAST($f($1) AS DOUBLE)", NULL},
    {"floor ceil round", "n:n", "CAST($f($1) AS DECIMAL(65))", NULL},
    {"round", "n:ni", "CAST($1 AS DECIMAL(65,$s))", has_fixed_scale},
    {"length", "i:x", "CHAR_LENGTH($1)", NULL},
    {"length octet_length", "i:B", "LENGTH($1)", NULL},
    {"octet_length", "i:x", "LENGTH($1)", NULL},
    {"substring substr", "x:xi", "SUBSTRING($1, $p2)", NULL},
    {"substring substr", "x:xii", "SUBSTRING($1, $p2, $z3)", NULL},
    {"left right", "x:xi", "$f($1, $z2)", NULL},
    {"btrim", "x:x", "TRIM($1)", NULL},
    {"ltrim rtrim reverse", "x:x", "$f($1)", NULL},
    {"replace", "x:xxx", "REPLACE($*)", NULL},
    {"extract:year", "n:x.", "CAST(YEAR($2) AS DECIMAL(19))", NULL},
    {"extract:quarter", "n:x.", "CAST(QUARTER($2) AS DECIMAL(19))", NULL},
    {"extract:month", "n:x.", "CAST(MONTH($2) AS DECIMAL(19))", NULL},
    {"extract:day", "n:x.", "CAST(DAYOFMONTH($2) AS DECIMAL(19))", NULL},
    {"extract:hour", "n:xT", "CAST(HOUR($2) AS DECIMAL(19))", NULL},
    {"extract:minute", "n:xT", "CAST(MINUTE($2) AS DECIMAL(19))", NULL},
    {"date_trunc:day", "T:xT", "CAST(DATE($2) AS DATETIME(6))", NULL},
    {"date_trunc:month", "T:xT", "CAST(DATE_FORMAT($2, '%Y-%m-01') AS DATETIME(6))", NULL},
    {"date_trunc:year", "T:xT", "CAST(DATE_FORMAT($2, '%Y-01-01') AS DATETIME(6))", NULL},

    {"now localtimestamp", NULL, "UTC_TIMESTAMP(6)", NULL},
    {"current_date", NULL, "UTC_DATE()", NULL},
    {"localtime", NULL, "UTC_TIME(6)", NULL},
    {"random", NULL, "RAND()", NULL},
    {0},
};

/* What CAST calls each kind whose literals or markers do not say enough. */
static const char *const cast_types[GVDS_KIND_COUNT] = {
    [GVDS_BOOL] = "SIGNED",
    [GVDS_INT16] = "SIGNED",
    [GVDS_INT32] = "SIGNED",
    [GVDS_INT64] = "SIGNED",
    [GVDS_DECIMAL] = "DECIMAL(65,30)",
    [GVDS_FLOAT32] = "DOUBLE",
    [GVDS_FLOAT64] = "DOUBLE",
    [GVDS_DATE] = "DATE",
    [GVDS_TIME] = "TIME(6)",
    [GVDS_TIMESTAMP] = "DATETIME(6)",
    [GVDS_TIMESTAMPTZ] = "DATETIME(6)",
    [GVDS_BINARY] = "BINARY",
};

static bool needs_hex(const struct gvds_value *text)
{
    return text->size &&
           (memchr(text->bytes, '\\', text->size) || memchr(text->bytes, 0, text->size));
}

static void write_literal(struct gvds_buffer *out, const struct gvds_value *value)
{
    struct gvds_value plain = *value;
    if (plain.kind == GVDS_TIMESTAMPTZ)
        plain.kind = GVDS_TIMESTAMP;
    if (plain.kind <= GVDS_FLOAT64) {
        gvds_sql_add_number(out, &plain);
    } else if (plain.kind <= GVDS_TIMESTAMP) {
        gvds_buffer_add_string(out, plain.kind == GVDS_DATE   ? "DATE "
                                    : plain.kind == GVDS_TIME ? "TIME "
                                                              : "TIMESTAMP ");
        gvds_sql_quote_value(out, &plain);
    } else if (plain.kind == GVDS_BINARY) {
        gvds_sql_add_hex(out, "_binary X'", &plain, "'");
    } else if (plain.kind != GVDS_INTERVAL && needs_hex(&plain)) {
        gvds_sql_add_hex(out, "CAST(X'", &plain, "' AS CHAR)");
    } else {
        gvds_sql_quote_value(out, &plain);
    }
}

static void write_given(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    enum gvds_kind kind = expr->type.kind;
    bool is_param = expr->op == GVDS_OP_PARAM;
    /* A whole decimal would pass for an integer, and overflow as one. */
    bool is_whole = !is_param && kind == GVDS_DECIMAL && !gvds_sql_scale_of(expr).digits;
    const char *type = is_whole                                 ? "DECIMAL(65)"
                       : is_param || gvds_is_null(&expr->value) ? cast_types[kind]
                                                                : NULL;
    if (kind == GVDS_INTERVAL)
        gvds_sql_refuse(writer, "an interval");
    gvds_sql_put(writer, type ? "CAST(" : kind == GVDS_CHAR ? "RTRIM(" : "");
    gvds_sql_put_given(writer, expr, 0);
    if (type)
        gvds_buffer_format(&writer->out, " AS %s", type);
    gvds_sql_put(writer, type || kind == GVDS_CHAR ? ")" : "");
}

static bool is_collated(enum gvds_kind kind)
{
    return gvds_kind_is_text(kind) || kind == GVDS_UUID;
}

static bool is_recollated(const struct gvds_sql_writer *writer, const struct gvds_expr *column)
{
    unsigned traits = gvds_sql_traits(column);
    bool is_new = writer->is_definition && column->relation == writer->target;
    return is_collated(column->type.kind) && !is_new &&
           (traits & GVDS_SQL_AS_TEXT ||
            !(traits & GVDS_SQL_BYTE_ORDER || writer->source_collation));
}

static bool is_utf8mb4(const struct gvds_expr *column)
{
    const char *collation = gvds_column_of(column)->collation;
    return collation && strncmp(collation, "utf8mb4_", strlen("utf8mb4_")) == 0 &&
           !(gvds_sql_traits(column) & (GVDS_SQL_OTHER_CHARSET | GVDS_SQL_AS_TEXT));
}

static void put_between(struct gvds_sql_writer *writer, const char *before,
                        const struct gvds_expr *column, const char *after)
{
    gvds_sql_put(writer, before);
    gvds_sql_put_column(writer, column);
    gvds_sql_put(writer, after);
}

static void write_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    unsigned traits = gvds_sql_traits(expr);
    if (is_recollated(writer, expr)) {
        bool converts = !is_utf8mb4(expr);
        put_between(writer, converts ? "(CONVERT(" : "(", expr, converts ? " USING utf8mb4)" : "");
        gvds_buffer_format(&writer->out, " COLLATE %s)", writer->dialect->text_collation);
    } else if (traits & GVDS_SQL_ZERO_DATES) {
        put_between(writer, "IF(MONTH(", expr, ")");
        put_between(writer, " AND DAYOFMONTH(", expr, ")");
        put_between(writer, ", ", expr, ", NULL)");
    } else if (expr->type.kind == GVDS_BOOL) {
        put_between(writer, "(", expr, " <> 0)");
    } else if (traits & GVDS_SQL_UNSIGNED && gvds_kind_is_integer(expr->type.kind)) {
        put_between(writer, "CAST(", expr, " AS SIGNED)");
    } else if (traits & GVDS_SQL_UNSIGNED && expr->type.kind == GVDS_DECIMAL) {
        put_between(writer, "CAST(", expr, " AS DECIMAL");
        gvds_buffer_format(&writer->out, "(%d,%d))", expr->type.length, expr->type.scale);
    } else {
        gvds_sql_put_column(writer, expr);
    }
}

static void write_remote(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool is_text = is_collated(expr->type.kind), is_integer = gvds_kind_is_integer(expr->type.kind);
    gvds_sql_put(writer, is_text ? "(CONVERT(" : is_integer ? "CAST(" : "");
    gvds_sql_put_remote_call(writer, expr, gvds_sql_put_value);
    if (is_text)
        gvds_buffer_format(&writer->out, " USING utf8mb4) COLLATE %s)",
                           writer->dialect->text_collation);
    gvds_sql_put(writer, is_integer ? " AS SIGNED)" : "");
}

static const char *key(const struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                       enum gvds_sql_use use)
{
    if (expr->type.kind == GVDS_JSON)
        return NULL;
    /* A sort, and so a grouping, looks only at the start of a long value. */
    bool is_long = gvds_sql_length_of(expr) > GVDS_SQL_SORT_BYTES / MAX_UTF8_BYTES - 1;
    if (!is_long || writer->source_collation || use == GVDS_SQL_FOR_EQUALITY ||
        use == GVDS_SQL_FOR_ORDER)
        return "$1";
    if (use == GVDS_SQL_FOR_GROUP && gvds_sql_is_repeatable(writer, expr))
        return "$1, SHA2($1, 256)";
    return use == GVDS_SQL_FOR_DISTINCT && !writer->scope->query->groups.count ? "$1" : NULL;
}

static bool is_direct(const struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, const struct gvds_expr *other, bool is_filter)
{
    (void)op, (void)other, (void)is_filter;
    return !is_recollated(writer, column) && !(gvds_sql_traits(column) & GVDS_SQL_ZERO_DATES) &&
           column->type.kind != GVDS_BOOL && column->type.kind != GVDS_JSON;
}

static bool has_plain_collation(const struct gvds_expr *column)
{
    const char *name = gvds_column_of(column)->collation;
    return name && strchr(name, '_') &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* Writes `other` so that the column's own collation, and so its index, decides. */
static void put_hinted(struct gvds_sql_writer *writer, const struct gvds_expr *other,
                       const struct gvds_expr *column)
{
    const char *collation = gvds_column_of(column)->collation;
    bool is_bare = gvds_sql_may_be_bare(writer, other);
    if (!is_collated(column->type.kind)) {
        if (is_bare)
            gvds_sql_put_column(writer, other);
        else
            gvds_sql_put_value(writer, other);
    } else if (is_bare && !(gvds_sql_traits(other) & GVDS_SQL_AS_TEXT) &&
               gvds_column_of(other)->collation &&
               strcmp(gvds_column_of(other)->collation, collation) == 0) {
        gvds_sql_put_column(writer, other);
    } else if (is_utf8mb4(column) && other->type.kind != GVDS_CHAR &&
               (other->op == GVDS_OP_PARAM ||
                (other->op == GVDS_OP_CONST && !needs_hex(&other->value)))) {
        gvds_sql_put_given(writer, other, 0);
    } else {
        /* Without CONCAT, MySQL refuses a parameter that the character set cannot hold. */
        gvds_sql_put_wrapped(writer, "CONVERT(CONCAT($1) USING ", other);
        gvds_buffer_format(&writer->out, "%.*s) COLLATE %s", (int)strcspn(collation, "_"),
                           collation, collation);
    }
}

static bool is_default_escape(const struct gvds_expr *escape)
{
    return escape->op == GVDS_OP_CONST && escape->value.size == 1 && escape->value.bytes[0] == '\\';
}

/*
 * The range that the server reads from an index for `LIKE 'prefix%'` leaves out some characters
 * that may follow the prefix, emoji among them. These ranges, of characters in hex, put them back.
 */
static const struct like_range {
    const char *collation; /* how its name starts */
    const char *from, *to; /* `to` is repeated to the column's length; NULL if nothing is missed */
    bool pads;             /* then `from` is repeated too, to come before the bare prefix */
    bool is_enough;        /* without the LIKE */
} like_ranges[] = {
    {"utf8mb4_general_", NULL, NULL, false, false},
    {"utf8mb3_general_", NULL, NULL, false, false},
    {"utf8mb3_unicode_", NULL, NULL, false, false},
    {"utf8mb4_unicode_", "efbfbf", "f48fbfbf", false, false},
    {"utf8mb4_0900_a", "f48fbfbf", "efbfbd", false, false},
    {"utf8mb4_uca1400_a", "f48fbfbf", "efbfbd", false, false},
    {"utf8mb4_nopad_bin", "", "f48fbfbf", false, true},
    {"utf8mb4_bin", "00", "f48fbfbf", true, true},
};

static void put_like_bound(struct gvds_sql_writer *writer, const struct gvds_expr *column,
                           const struct gvds_expr *pattern, const char *hex, bool repeats)
{
    size_t length = gvds_sql_length_of(column);
    size_t count = length < MAX_KEY_CHARS ? length : MAX_KEY_CHARS;
    /* MySQL ignores a bound that is longer than the column. */
    gvds_sql_put(writer, "LEFT(CONCAT(SUBSTRING_INDEX(SUBSTRING_INDEX(SUBSTRING_INDEX(");
    gvds_sql_put_given(writer, pattern, 0);
    gvds_buffer_format(&writer->out,
                       ", '%%', 1), '_', 1), CAST(X'5c' AS CHAR), 1),"
                       " REPEAT(CAST(X'%s' AS CHAR), %zu)), %zu) COLLATE %s",
                       hex, repeats ? count : 1, length < INT32_MAX ? length : INT32_MAX,
                       gvds_column_of(column)->collation);
}

static void put_like_hint(struct gvds_sql_writer *writer, const struct gvds_expr *column,
                          const struct gvds_expr *pattern)
{
    const char *collation = gvds_column_of(column)->collation;
    const struct like_range *range = like_ranges, *end = like_ranges + GVDS_COUNT(like_ranges);
    while (range < end && strncmp(collation, range->collation, strlen(range->collation)) != 0)
        range++;
    if (range == end)
        return;
    gvds_sql_put(writer, "(");
    if (!range->is_enough) {
        put_between(writer, "", column, " LIKE ");
        put_hinted(writer, pattern, column);
    }
    if (range->to) {
        put_between(writer, range->is_enough ? "" : " OR ", column, " BETWEEN ");
        put_like_bound(writer, column, pattern, range->from, range->pads);
        gvds_sql_put(writer, " AND ");
        put_like_bound(writer, column, pattern, range->to, true);
    }
    gvds_sql_put(writer, ") AND ");
}

static void write_hint(struct gvds_sql_writer *writer, enum gvds_op op,
                       const struct gvds_expr *column, struct gvds_exprs others)
{
    bool is_text = is_collated(column->type.kind) && has_plain_collation(column);
    if (op == GVDS_OP_LIKE) {
        if (is_text && !writer->source_collation && gvds_sql_is_indexed(column) &&
            !(gvds_sql_traits(column) & GVDS_SQL_AS_TEXT) && is_default_escape(others.items[1]))
            put_like_hint(writer, column, others.items[0]);
    } else if (is_text ? is_recollated(writer, column) && (op == GVDS_OP_EQ || op == GVDS_OP_IN)
                       : gvds_sql_traits(column) & GVDS_SQL_ZERO_DATES) {
        gvds_sql_put_column(writer, column);
        gvds_sql_put_comparands(writer, op, others, column, put_hinted);
        gvds_sql_put(writer, " AND ");
    }
}

static void write_like(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    const struct gvds_expr *text = expr->args.items[0], *pattern = expr->args.items[1];
    const struct gvds_expr *escape = expr->args.items[2];
    bool is_known = escape->op == GVDS_OP_CONST && !gvds_is_null(&escape->value);
    if (text->type.kind != GVDS_TEXT || !is_known || escape->value.size > 1 ||
        (escape->value.size && strchr("%_", escape->value.bytes[0]))) {
        gvds_sql_refuse(writer, "this form of LIKE");
        return;
    }
    /* CONCAT keeps MariaDB from its own range over a binary index: see like_ranges. */
    bool hides = writer->dialect == &gvds_sql_mariadb && !writer->source_collation;
    gvds_sql_put_wrapped(writer, hides ? "CONCAT($1) LIKE " : "$1 LIKE ", text);
    if (!escape->value.size) {
        gvds_sql_put_wrapped(writer, "REPLACE($1, '!', '!!') ESCAPE '!'", pattern);
        return;
    }
    gvds_sql_put_given(writer, pattern,
                       (unsigned)(unsigned char)escape->value.bytes[0] << GVDS_SQL_ESCAPE_SHIFT);
    if (!is_default_escape(escape))
        gvds_sql_put_wrapped(writer, " ESCAPE $1", escape);
}

static void write_stored(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                         const struct gvds_expr *column)
{
    (void)column;
    if (gvds_expr_is_given(value) && value->type.kind != GVDS_CHAR)
        gvds_sql_put_given(writer, value, 0);
    else
        gvds_sql_put_value(writer, value);
}

static bool can_show(const struct gvds_expr *expr)
{
    if (expr->type.kind == GVDS_CHAR)
        return expr->type.length; /* by which the backend pads it */
    return expr->type.kind != GVDS_DECIMAL || has_fixed_scale(expr);
}

static bool has_column(struct gvds_indexes columns, size_t index)
{
    GVDS_EACH(column, columns)
        if (*column == index)
            return true;
    return false;
}

/* How many columns the widest key with this one has; 0 if it is in none. */
static size_t key_width(const struct gvds_table *table, size_t index)
{
    size_t width = 0;
    GVDS_EACH(each, table->indexes)
        if (has_column(each->columns, index) && each->columns.count > width)
            width = each->columns.count;
    GVDS_EACH(each, table->foreign_keys)
        if (has_column(each->columns, index) && each->columns.count > width)
            width = each->columns.count;
    return width;
}

static void write_string_type(struct gvds_sql_writer *writer, const struct gvds_table *table,
                              size_t index)
{
    struct gvds_type type = table->columns.items[index].type;
    size_t width = key_width(table, index), length = (size_t)type.length;
    if (width && (!length || length > MAX_KEY_CHARS))
        length = MAX_KEY_CHARS / width;
    const char *name = type.kind == GVDS_BINARY                              ? "VARBINARY"
                       : type.kind == GVDS_CHAR && length <= MAX_CHAR_LENGTH ? "CHAR"
                                                                             : "VARCHAR";
    if (length && length <= MAX_VARCHAR_LENGTH)
        gvds_buffer_format(&writer->out, "%s(%zu)", name, length);
    else
        gvds_sql_put(writer, type.kind == GVDS_BINARY ? "LONGBLOB" : "LONGTEXT");
}

static void write_column_type(struct gvds_sql_writer *writer, const struct gvds_table *table,
                              size_t index)
{
    /* A comment tells the backend what the type alone does not. */
    static const char *const names[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = "TINYINT(1)",
        [GVDS_INT16] = "SMALLINT",
        [GVDS_INT32] = "INT",
        [GVDS_INT64] = "BIGINT",
        [GVDS_DECIMAL] = "DECIMAL(65,30)",
        [GVDS_FLOAT32] = "FLOAT",
        [GVDS_FLOAT64] = "DOUBLE",
        [GVDS_DATE] = "DATE",
        [GVDS_TIME] = "TIME(6)",
        [GVDS_TIMESTAMP] = "DATETIME(6)",
        [GVDS_TIMESTAMPTZ] = "DATETIME(6) COMMENT 'timestamptz'",
        [GVDS_UUID] = "CHAR(36) COMMENT 'uuid'",
        [GVDS_JSON] = "JSON COMMENT 'json'",
    };
    const struct gvds_column *column = &table->columns.items[index];
    struct gvds_type type = column->type;
    if (type.kind == GVDS_INTERVAL)
        gvds_sql_refuse(writer, "a column of intervals");
    else if (type.kind == GVDS_DECIMAL && type.length)
        gvds_buffer_format(&writer->out, "DECIMAL(%d,%d)", type.length, type.scale);
    else if (names[type.kind])
        gvds_sql_put(writer, names[type.kind]);
    else
        write_string_type(writer, table, index);
    if (column->flags & GVDS_COLUMN_AUTO)
        gvds_sql_put(writer,
                     key_width(table, index) ? " AUTO_INCREMENT" : " AUTO_INCREMENT UNIQUE");
}

static bool is_too_long_for_index(const struct gvds_column *column, size_t count)
{
    const char *type = column->native_type ? column->native_type : "";
    return column->type.kind >= GVDS_TEXT && column->type.kind <= GVDS_BINARY &&
           !(column->traits & GVDS_SQL_AS_TEXT) &&
           (strstr(type, "text") || strstr(type, "blob") ||
            (size_t)column->type.length > MAX_KEY_CHARS / count);
}

/* MariaDB hashes a long unique key by itself. */
static void write_mariadb_index_key(struct gvds_sql_writer *writer,
                                    const struct gvds_column *column, size_t count, bool unique)
{
    size_t prefix = MAX_KEY_CHARS / count;
    gvds_sql_put_name(writer, column->name);
    if (!unique && is_too_long_for_index(column, count))
        gvds_buffer_format(&writer->out, "(%zu)", prefix < 255 ? prefix : 255);
}

static void write_mysql_index_key(struct gvds_sql_writer *writer, const struct gvds_column *column,
                                  size_t count, bool unique)
{
    bool is_hashed = unique && is_too_long_for_index(column, count);
    gvds_sql_put(writer, is_hashed ? "(UNHEX(SHA2(" : "");
    write_mariadb_index_key(writer, column, count, unique);
    gvds_sql_put(writer, is_hashed ? ", 256)))" : "");
}

#define MYSQL_FAMILY                                                                               \
    .features = GVDS_SQL_HAS_SCHEMAS | GVDS_SQL_HAS_DEFAULT_VALUE | GVDS_SQL_HAS_REPLACE_VIEW |    \
                GVDS_SQL_HAS_TABLE_INDEXES | GVDS_SQL_HAS_CHECKED_COLUMNS |                        \
                GVDS_SQL_ASSIGNS_IN_TURN | GVDS_SQL_HIDES_GROUPS | GVDS_SQL_ISOLATES_DERIVED |     \
                GVDS_SQL_ISOLATES_KEYS | GVDS_SQL_COMPARES_ACROSS_KINDS,                           \
    .limits = GVDS_SQL_MYSQL_RANGE, .max_depth = 400, .max_tables = 61, .max_outputs = 4096,       \
    .max_params = 65535, .quote = '`', .rules = rules, .not_distinct = " <=> ",                    \
    .no_limit = "9223372036854775807",                                                             \
    .locks = {[GVDS_LOCK_SHARE] = " LOCK IN SHARE MODE", [GVDS_LOCK_UPDATE] = " FOR UPDATE"},      \
    .default_row = " () VALUES ()",                                                                \
    .table_options = " ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=", .write_literal = write_literal,    \
    .write_given = write_given, .write_column = write_column, .write_remote = write_remote,        \
    .write_like = write_like, .write_stored = write_stored, .key = key, .is_direct = is_direct,    \
    .write_hint = write_hint, .can_show = can_show, .write_column_type = write_column_type

const struct gvds_sql_dialect gvds_sql_mysql = {
    .name = "MySQL",
    .text_collation = "utf8mb4_0900_bin",
    .write_index_key = write_mysql_index_key,
    MYSQL_FAMILY,
};

const struct gvds_sql_dialect gvds_sql_mariadb = {
    .name = "MariaDB",
    .text_collation = "utf8mb4_nopad_bin",
    .write_index_key = write_mariadb_index_key,
    MYSQL_FAMILY,
};
