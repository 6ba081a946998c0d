/* SQLite's dialect, for statements that run in this process. See sqlite.h. */
#include "backends/sql/sqlite.h"

#include "backends/sql/sqlite_stored.h"
#include "base/expr/cast.h"

enum {
    MAX_SEARCHED_CALLS = 64,
    MAX_RANGES = 200, /* in the hint for one IN */
};

/* What SQLite does exactly by itself. All else goes to our evaluator. */
static const struct gvds_sql_rule rules[] = {
    {"cast", NULL, "$1", gvds_sql_only_widens},
    {"||", "x:xx", "($1 || $2)", NULL},
    {"coalesce", NULL, "coalesce($*)", NULL},
    {"count", NULL, "count($a$b*)", NULL},
    {"min max", NULL, "$f($o1)", NULL},
    {"sum", "l:I", "sum($a$1)", NULL},
    {0},
};

/* Writes the function's name, a bracket, and the number of the call. */
static void open_call(struct gvds_sql_writer *writer, const char *function,
                      const struct gvds_expr *expr)
{
    struct gvds_sql_program *program = writer->program;
    size_t count = program->calls.count, number = 0;
    /* SQLite computes an aggregate once if it is spelt the same each time. */
    while (number < count && number < MAX_SEARCHED_CALLS &&
           !gvds_expr_equal(program->calls.items[number], expr))
        number++;
    if (number == count || number == MAX_SEARCHED_CALLS) {
        const struct gvds_expr *kept = gvds_arena_copy(writer->arena, expr, sizeof *expr);
        writer->out.failed |= !kept || !GVDS_APPEND(writer->arena, program->calls, kept);
        number = count;
    }
    gvds_buffer_format(&writer->out, "%s(%zu, ", function, number);
}

static void write_literal(struct gvds_buffer *out, const struct gvds_value *value)
{
    struct gvds_value integer = gvds_integer(GVDS_INT64, value->integer);
    if (value->kind == GVDS_BINARY)
        gvds_sql_add_hex(out, "X'", value, "'");
    else if (value->kind >= GVDS_TEXT || value->kind == GVDS_DECIMAL)
        gvds_sql_quote_value(out, value);
    else
        gvds_sql_add_number(out, gvds_kind_is_float(value->kind) ? value : &integer);
}

static void write_given(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    enum gvds_kind kind = expr->op == GVDS_OP_CONST ? expr->value.kind : GVDS_UNKNOWN;
    bool has_few_calls = writer->program->calls.count < MAX_SEARCHED_CALLS;
    if (gvds_kind_is_float(kind) || (kind >= GVDS_DATE && kind < GVDS_TEXT && has_few_calls)) {
        /* SQLite may misread the last digit of a float, and people cannot read a date's number. */
        open_call(writer, GVDS_SQLITE_EVAL, expr);
        gvds_sql_quote_value(&writer->out, &expr->value);
        gvds_sql_put(writer, ")");
    } else {
        gvds_sql_put_given(writer, expr, expr->op == GVDS_OP_CONST ? GVDS_SQL_NO_NUL : 0);
    }
}

static bool is_left_alone(const struct gvds_sql_writer *writer, const struct gvds_expr *column)
{
    unsigned traits = gvds_sql_traits(column);
    return traits & GVDS_SQL_ENFORCED ||
           (writer->source_collation && column->type.kind == GVDS_TEXT &&
            !(traits & GVDS_SQL_LOOSE));
}

static void write_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool is_read = !is_left_alone(writer, expr);
    if (is_read)
        open_call(writer, GVDS_SQLITE_READ, expr);
    gvds_sql_put_column(writer, expr);
    gvds_sql_put(writer, is_read ? ")" : "");
}

/* Whether a value of the kind is stored in its exact form. */
static bool is_plain(enum gvds_kind kind)
{
    return kind == GVDS_BOOL || gvds_kind_is_integer(kind) || gvds_kind_is_float(kind) ||
           kind == GVDS_TEXT || kind == GVDS_BINARY || kind == GVDS_UUID;
}

static bool is_plain_column(const struct gvds_expr *column)
{
    return is_plain(column->type.kind) && !(gvds_sql_traits(column) & GVDS_SQL_LOOSE);
}

static void write_stored(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                         const struct gvds_expr *column)
{
    bool converts = !is_plain_column(column);
    if (converts)
        open_call(writer, GVDS_SQLITE_STORE, column);
    gvds_sql_put_value(writer, value);
    gvds_sql_put(writer, converts ? ")" : "");
}

static void put_remote_argument(struct gvds_sql_writer *writer, const struct gvds_expr *arg)
{
    write_stored(writer, arg, arg);
}

static void write_remote(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool is_typed = expr->type.kind != GVDS_UNKNOWN;
    writer->depth += GVDS_SQL_EXPR_DEPTH;
    if (is_typed)
        open_call(writer, GVDS_SQLITE_READ, expr);
    gvds_sql_put_remote_call(writer, expr, put_remote_argument);
    gvds_sql_put(writer, is_typed ? ")" : "");
    writer->depth -= GVDS_SQL_EXPR_DEPTH;
}

static void write_other(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool is_aggregate = expr->op == GVDS_OP_AGGREGATE;
    if (is_aggregate && expr->distinct)
        gvds_sql_refuse(writer, "this aggregate with DISTINCT"); /* which takes one argument */
    const char *label = gvds_sql_rule_name(expr);
    open_call(writer, is_aggregate ? GVDS_SQLITE_AGGREGATE : GVDS_SQLITE_EVAL, expr);
    gvds_sql_quote(&writer->out, '\'', label, strlen(label));
    GVDS_EACH(arg, expr->args) {
        gvds_sql_put(writer, ", ");
        if (gvds_sql_is_stored(*arg))
            gvds_sql_put_column(writer, *arg);
        else
            gvds_sql_put_value(writer, *arg);
    }
    gvds_sql_put(writer, ")");
}

static const char *key(const struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                       enum gvds_sql_use use)
{
    /* The `+` keeps SQLite from making an index, whose Bloom filter would ignore the collation. */
    static const char *const templates[GVDS_KIND_COUNT] = {
        [GVDS_DECIMAL] = "+$1 COLLATE " GVDS_SQLITE_NUMERIC_ORDER,
        [GVDS_CHAR] = "+$1 COLLATE " GVDS_SQLITE_CHAR_ORDER,
        [GVDS_JSON] = "+$1 COLLATE " GVDS_SQLITE_JSON_ORDER,
        [GVDS_INTERVAL] = "+$1 COLLATE " GVDS_SQLITE_INTERVAL_ORDER,
    };
    bool is_ordered = use == GVDS_SQL_FOR_ORDER || use == GVDS_SQL_FOR_SORT;
    if (expr->type.kind == GVDS_TEXT && is_ordered && !writer->source_collation &&
        !(gvds_sql_traits(expr) & GVDS_SQL_BYTE_ORDER))
        return "$1 COLLATE " GVDS_SQLITE_TEXT_ORDER;
    return templates[expr->type.kind] ? templates[expr->type.kind] : "$1";
}

static bool is_direct(const struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, const struct gvds_expr *other, bool is_filter)
{
    unsigned traits = gvds_sql_traits(column);
    bool is_text = column->type.kind == GVDS_TEXT || column->type.kind == GVDS_UUID;
    if (is_left_alone(writer, column))
        return true;
    if (!is_plain_column(column))
        return false;
    /* A misfit sorts somewhere, which hides no row; and the index saves the sort. */
    if (!other)
        return gvds_sql_is_indexed(column) && (!is_text || traits & GVDS_SQL_BYTE_ORDER);
    /* A misfit equals no value of the column's kind. */
    return is_filter && (op == GVDS_OP_EQ || op == GVDS_OP_IN) &&
           (!is_text || traits & GVDS_SQL_BYTE_EQUAL);
}

/* Whether the stored values that equal a value of this kind lie between bounds that we can give. */
static bool has_bounds(const struct gvds_expr *column)
{
    enum gvds_kind kind = column->type.kind;
    return gvds_sql_is_indexed(column) && !(gvds_sql_traits(column) & GVDS_SQL_LOOSE) &&
           (gvds_kind_is_number(kind) || kind == GVDS_DATE || gvds_kind_is_timestamp(kind));
}

static void put_bound(struct gvds_sql_writer *writer, const struct gvds_expr *column, bool is_floor,
                      struct gvds_exprs arguments)
{
    gvds_sql_put_column(writer, column);
    gvds_sql_put(writer, is_floor ? " >= " : " <= ");
    open_call(writer, is_floor ? GVDS_SQLITE_FLOOR : GVDS_SQLITE_CEILING, arguments.items[0]);
    writer->depth += GVDS_SQL_EXPR_DEPTH;
    GVDS_EACH(argument, arguments)
        gvds_sql_put_wrapped(writer, argument == arguments.items ? "$1" : ", $1", *argument);
    writer->depth -= GVDS_SQL_EXPR_DEPTH;
    gvds_sql_put(writer, ")");
}

static void put_range(struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, struct gvds_exprs arguments)
{
    bool has_floor = op != GVDS_OP_LT && op != GVDS_OP_LE;
    bool has_ceiling = op != GVDS_OP_GT && op != GVDS_OP_GE;
    if (has_floor)
        put_bound(writer, column, true, arguments);
    gvds_sql_put(writer, has_floor && has_ceiling ? " AND " : "");
    if (has_ceiling)
        put_bound(writer, column, false, arguments);
}

/* A misfit that a hint drops goes unreported, so a range is hinted only for the sake of an index.
 */
static void write_hint(struct gvds_sql_writer *writer, enum gvds_op op,
                       const struct gvds_expr *column, struct gvds_exprs others)
{
    bool is_equality = op == GVDS_OP_EQ || op == GVDS_OP_IN;
    bool is_ordered =
        gvds_sql_is_indexed(column) &&
        (column->type.kind != GVDS_TEXT || gvds_sql_traits(column) & GVDS_SQL_BYTE_ORDER);
    if (op == GVDS_OP_LIKE) {
        if (column->type.kind != GVDS_TEXT || !is_plain_column(column) || !is_ordered)
            return;
        put_range(writer, op, column, others);
    } else if (is_plain_column(column) && is_plain(others.items[0]->type.kind)) {
        if (!is_equality && !is_ordered)
            return;
        gvds_sql_put_column(writer, column);
        gvds_sql_put_comparands(writer, op, others, column, gvds_sql_put_comparand);
    } else if (has_bounds(column) && others.count <= MAX_RANGES) {
        GVDS_EACH(other, others) {
            gvds_sql_put(writer, other == others.items ? "(" : " OR ");
            put_range(writer, op, column, (struct gvds_exprs){other, 1, 1});
        }
        gvds_sql_put(writer, ")");
    } else {
        return;
    }
    gvds_sql_put(writer, " AND ");
}

/* SQLite joins by loops, over an index that it has or makes on a bare column. */
static bool can_seek(const struct gvds_expr *operand)
{
    const struct gvds_expr *column = gvds_sql_uncast(operand, true);
    if (gvds_sql_is_stored(column))
        return has_bounds(column) || (is_plain_column(column) && is_plain(operand->type.kind));
    /* A derived table is made whole, and can be indexed, only if it is not merged into the query.
     */
    if (operand->op != GVDS_OP_COLUMN || !is_plain(operand->type.kind))
        return false;
    const struct gvds_query *query = operand->relation->query;
    return query ? query->is_grouped || query->distinct || query->limit
                 : operand->relation->kind == GVDS_RELATION_VALUES || !operand->relation->all;
}

const struct gvds_sql_dialect gvds_sql_sqlite = {
    GVDS_SQLITE_SYNTAX,
    .rules = rules,
    .one_row = GVDS_SQLITE_ONLY "(c0)",
    .for_definitions = &gvds_sql_sqlite_stored,
    .write_literal = write_literal,
    .write_given = write_given,
    .write_column = write_column,
    .write_remote = write_remote,
    .write_other = write_other,
    .write_like = write_other,
    .write_stored = write_stored,
    .key = key,
    .is_direct = is_direct,
    .write_hint = write_hint,
    .can_seek = can_seek,
};
