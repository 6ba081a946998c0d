/* Finding a dialect's rule for an expression, and filling in its template. */
#include "backends/sql/writer.h"
#include "base/expr/cast.h"
#include "base/expr/function.h"

enum {
    MAX_ARGUMENTS = 100 /* PostgreSQL's limit, and within SQLite's */
};

static const char *const operator_names[GVDS_OP_ANY + 1] = {
    [GVDS_OP_LIKE] = "like",  [GVDS_OP_ILIKE] = "ilike",       [GVDS_OP_ADD] = "+",
    [GVDS_OP_SUBTRACT] = "-", [GVDS_OP_MULTIPLY] = "*",        [GVDS_OP_DIVIDE] = "/",
    [GVDS_OP_MODULO] = "%",   [GVDS_OP_NEGATE] = "negate",     [GVDS_OP_CONCAT] = "||",
    [GVDS_OP_CAST] = "cast",  [GVDS_OP_COALESCE] = "coalesce",
};

/* The letters of a signature that each kind answers to. */
static const char *const kind_letters[GVDS_KIND_COUNT] = {
    [GVDS_UNKNOWN] = ".",   [GVDS_BOOL] = ".b",      [GVDS_INT16] = ".sIN",
    [GVDS_INT32] = ".iIN",  [GVDS_INT64] = ".lIN",   [GVDS_DECIMAL] = ".nN",
    [GVDS_FLOAT32] = ".rN", [GVDS_FLOAT64] = ".dN",  [GVDS_DATE] = ".D",
    [GVDS_TIME] = ".t",     [GVDS_TIMESTAMP] = ".T", [GVDS_TIMESTAMPTZ] = ".T",
    [GVDS_TEXT] = ".x",     [GVDS_CHAR] = ".c",      [GVDS_BINARY] = ".B",
    [GVDS_UUID] = ".",      [GVDS_JSON] = ".j",      [GVDS_INTERVAL] = ".",
};

const char *gvds_sql_rule_name(const struct gvds_expr *expr)
{
    if (expr->op == GVDS_OP_FUNCTION)
        return gvds_function_name(expr->function);
    if (expr->op == GVDS_OP_AGGREGATE)
        return gvds_aggregate_name(expr->aggregate);
    return operator_names[expr->op] ? operator_names[expr->op] : "expression";
}

static bool starts_with_constant(const struct gvds_expr *expr, const char *text, size_t size)
{
    const struct gvds_expr *first = expr->args.count ? expr->args.items[0] : NULL;
    return first && first->op == GVDS_OP_CONST && first->value.kind == GVDS_TEXT &&
           first->value.size == size && memcmp(first->value.bytes, text, size) == 0;
}

static bool has_name(const char *names, const char *name, const struct gvds_expr *expr)
{
    size_t size = strlen(name);
    while (*names) {
        size_t word = strcspn(names, " ");
        if (word >= size && memcmp(names, name, size) == 0 &&
            (word == size ||
             (names[size] == ':' && starts_with_constant(expr, names + size + 1, word - size - 1))))
            return true;
        names += word + (names[word] == ' ');
    }
    return false;
}

static bool has_signature(const char *signature, const struct gvds_expr *expr)
{
    if (!strchr(kind_letters[expr->type.kind], signature[0]))
        return false;
    const char *letter = signature + 2;
    GVDS_EACH(arg, expr->args) {
        if (!*letter || !strchr(kind_letters[(*arg)->type.kind], *letter))
            return false;
        if (letter[1] != '*')
            letter++;
    }
    return !*letter || letter[1] == '*';
}

static const struct gvds_sql_rule *find_rule(const struct gvds_sql_dialect *dialect,
                                             const struct gvds_expr *expr)
{
    const char *name = gvds_sql_rule_name(expr);
    for (const struct gvds_sql_rule *rule = dialect->rules; rule->names; rule++)
        if ((!rule->signature || has_signature(rule->signature, expr)) &&
            has_name(rule->names, name, expr) && (!rule->applies || rule->applies(expr)))
            return rule;
    return NULL;
}

static void put_factor(struct gvds_sql_writer *writer, const struct gvds_expr *factor)
{
    if (factor->op != GVDS_OP_PARAM) {
        gvds_sql_put_value(writer, factor);
        return;
    }
    gvds_sql_put(writer, "CAST(");
    gvds_sql_put_given(writer, factor, GVDS_SQL_FACTOR);
    gvds_buffer_format(&writer->out, " AS DECIMAL(38,%d))", GVDS_SQL_FACTOR_SCALE);
}

static void put_argument(struct gvds_sql_writer *writer, const struct gvds_expr *arg, char mode)
{
    switch (mode) {
    case 'o':
        gvds_sql_put_key(writer, arg, GVDS_SQL_FOR_ORDER);
        break;
    case 'b':
        gvds_sql_put_nullness(writer, arg);
        break;
    case 'p':
        gvds_sql_put_given(writer, arg, GVDS_SQL_POSITIVE);
        break;
    case 'z':
        gvds_sql_put_given(writer, arg, GVDS_SQL_NOT_NEGATIVE);
        break;
    case 'm':
        put_factor(writer, arg);
        break;
    default:
        gvds_sql_put_value(writer, arg);
    }
}

/* Where there is no FILTER, the rows that it drops become NULL, which aggregates ignore. */
static void put_aggregated(struct gvds_sql_writer *writer, const struct gvds_expr *call,
                           size_t index, char mode)
{
    bool hides_rows = call->filter && !gvds_sql_has(writer, GVDS_SQL_HAS_FILTER);
    if (hides_rows) {
        gvds_sql_put(writer, "CASE WHEN ");
        gvds_sql_put_condition(writer, call->filter, false);
        gvds_sql_put(writer, " THEN ");
    }
    if (!call->args.count)
        gvds_sql_put(writer, hides_rows ? "1" : "*");
    else if (call->distinct && mode != 'o')
        gvds_sql_put_key(writer, call->args.items[index], GVDS_SQL_FOR_DISTINCT);
    else
        put_argument(writer, call->args.items[index], mode);
    if (hides_rows)
        gvds_sql_put(writer, " END");
    if (call->order.count && call->distinct)
        gvds_sql_refuse(writer, "an aggregate with DISTINCT and ORDER BY");
    if (index + 1 == call->args.count)
        gvds_sql_put_sort_keys(writer, call->order);
}

static void put_arguments(struct gvds_sql_writer *writer, const struct gvds_expr *expr, char mode,
                          char which)
{
    size_t first = which == '*' ? 0 : (size_t)(which - '1');
    size_t end = which == '*' ? expr->args.count : first + 1;
    if (expr->op == GVDS_OP_AGGREGATE && !end)
        end = 1; /* count(*) */
    for (size_t i = first; i < end; i++) {
        gvds_sql_put(writer, i == first ? "" : ", ");
        if (expr->op == GVDS_OP_AGGREGATE)
            put_aggregated(writer, expr, i, mode);
        else
            put_argument(writer, expr->args.items[i], mode);
    }
}

/* Returns what follows the placeholder, whose `$` is behind `at`. */
static const char *put_placeholder(struct gvds_sql_writer *writer, const char *at,
                                   const struct gvds_expr *expr)
{
    switch (*at) {
    case 't':
        /* A bare `character` would mean character(1). */
        if (expr->type.kind == GVDS_CHAR && !expr->type.length)
            gvds_sql_put(writer, "bpchar");
        else
            gvds_type_write(&writer->out, expr->type);
        return at + 1;
    case 's':
        gvds_buffer_format(&writer->out, "%d", gvds_sql_scale_of(expr).digits);
        return at + 1;
    case 'l':
        gvds_buffer_format(&writer->out, "%d", expr->type.length);
        return at + 1;
    case 'f':
        gvds_sql_put(writer, gvds_sql_rule_name(expr));
        return at + 1;
    case 'a':
        gvds_sql_put(writer, expr->distinct ? "DISTINCT " : "");
        return at + 1;
    default: {
        char mode = *at >= 'a' ? *at++ : '\0';
        put_arguments(writer, expr, mode, *at);
        return at + 1;
    }
    }
}

static void put_template(struct gvds_sql_writer *writer, const char *template,
                         const struct gvds_expr *expr)
{
    for (const char *dollar; (dollar = strchr(template, '$'));) {
        gvds_buffer_add(&writer->out, template, (size_t)(dollar - template));
        template = put_placeholder(writer, dollar + 1, expr);
    }
    gvds_sql_put(writer, template);
}

void gvds_sql_put_wrapped(struct gvds_sql_writer *writer, const char *template,
                          const struct gvds_expr *expr)
{
    struct gvds_expr *argument = (struct gvds_expr *)expr;
    struct gvds_expr wrapper = {.op = GVDS_OP_CAST, .type = expr->type, .args = {&argument, 1, 1}};
    put_template(writer, template, &wrapper);
}

void gvds_sql_put_by_rule(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    /* The source's clock and dice are not ours, except in what it keeps and runs by itself. */
    bool varies = expr->op == GVDS_OP_FUNCTION && !writer->is_definition &&
                  gvds_function_volatility(expr->function) != GVDS_IMMUTABLE;
    bool may_be_written = !varies && expr->args.count <= MAX_ARGUMENTS;
    const struct gvds_sql_rule *rule = find_rule(writer->dialect, expr);
    if (may_be_written && rule && rule->template)
        put_template(writer, rule->template, expr);
    else if (may_be_written && writer->dialect->write_other)
        writer->dialect->write_other(writer, expr);
    else
        gvds_sql_refuse(writer, gvds_sql_rule_name(expr));
}
