/* Conditions: exact, and still able to use an index. */
#include "backends/sql/writer.h"

enum {
    /* Longer chains of AND or OR are bracketed in halves, as sources bound a tree's height. */
    MAX_CHAIN = 48,
    /* A hint repeats its list, and a source takes only so many markers. */
    MAX_HINTED_LIST = 16000,
};

static const struct {
    const char *symbol;
    enum gvds_op mirror;
} comparisons[] = {
    [GVDS_OP_EQ] = {" = ", GVDS_OP_EQ},
    [GVDS_OP_NE] = {" <> ", GVDS_OP_NE},
    [GVDS_OP_LT] = {" < ", GVDS_OP_GT},
    [GVDS_OP_LE] = {" <= ", GVDS_OP_GE},
    [GVDS_OP_GT] = {" > ", GVDS_OP_LT},
    [GVDS_OP_GE] = {" >= ", GVDS_OP_LE},
    [GVDS_OP_NOT_DISTINCT] = {NULL, GVDS_OP_NOT_DISTINCT},
};

const char *gvds_sql_comparison_symbol(enum gvds_op op)
{
    return comparisons[op].symbol;
}

/* Casts that only widen would hide a column from its index. */
static const struct gvds_expr *operand_of(const struct gvds_sql_writer *writer,
                                          const struct gvds_expr *expr)
{
    const struct gvds_expr *inner =
        gvds_sql_uncast(expr, gvds_sql_has(writer, GVDS_SQL_COMPARES_ACROSS_KINDS));
    return gvds_sql_may_be_bare(writer, inner) ? inner : expr;
}

void gvds_sql_put_comparand(struct gvds_sql_writer *writer, const struct gvds_expr *other,
                            const struct gvds_expr *column)
{
    enum gvds_kind kind = other->type.kind;
    bool needs_no_type = kind == GVDS_TEXT || gvds_kind_is_integer(kind);
    /* MySQL, whose markers have no numbers, types them too by what they are beside. */
    bool takes_type = other->op == GVDS_OP_CONST
                          ? column->op == GVDS_OP_COLUMN
                          : other->op == GVDS_OP_PARAM && !writer->dialect->marker;
    if (needs_no_type && takes_type)
        gvds_sql_put_given(writer, other, 0);
    else if (kind == GVDS_JSON)
        gvds_sql_put_key(writer, other, GVDS_SQL_FOR_EQUALITY);
    else
        gvds_sql_put_value(writer, other);
}

void gvds_sql_put_comparands(struct gvds_sql_writer *writer, enum gvds_op op,
                             struct gvds_exprs others, const struct gvds_expr *column,
                             void (*put)(struct gvds_sql_writer *, const struct gvds_expr *other,
                                         const struct gvds_expr *column))
{
    if (op == GVDS_OP_IN)
        gvds_sql_put(writer, " IN (");
    else if (op == GVDS_OP_NOT_DISTINCT)
        gvds_sql_put(writer, writer->dialect->not_distinct);
    else
        gvds_sql_put(writer, comparisons[op].symbol);
    GVDS_EACH(other, others) {
        gvds_sql_put(writer, other == others.items ? "" : ", ");
        put(writer, *other, column);
    }
    if (op == GVDS_OP_IN)
        gvds_sql_put(writer, ")");
}

static bool is_direct(const struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, struct gvds_exprs others, bool is_filter)
{
    if (!gvds_sql_may_be_bare(writer, column) || gvds_sql_traits(column) & GVDS_SQL_OPAQUE)
        return false;
    GVDS_EACH(other, others)
        if (!writer->dialect->is_direct(writer, op, column, operand_of(writer, *other), is_filter))
            return false;
    return true;
}

static void put_hint(struct gvds_sql_writer *writer, enum gvds_op op, const struct gvds_expr *expr,
                     struct gvds_exprs others)
{
    const struct gvds_expr *column = gvds_sql_uncast(expr, true);
    if (!writer->dialect->write_hint || !gvds_sql_may_be_bare(writer, column) || op == GVDS_OP_NE ||
        op == GVDS_OP_NOT_DISTINCT || others.count > MAX_HINTED_LIST)
        return;
    GVDS_EACH(other, others)
        if (!gvds_sql_is_repeatable(writer, *other) || gvds_sql_reads(*other, column->relation))
            return;
    writer->dialect->write_hint(writer, op, column, others);
}

static enum gvds_sql_use use_of(enum gvds_op op)
{
    return op >= GVDS_OP_LT && op <= GVDS_OP_GE ? GVDS_SQL_FOR_ORDER : GVDS_SQL_FOR_EQUALITY;
}

static void put_left(struct gvds_sql_writer *writer, enum gvds_op op, const struct gvds_expr *left,
                     bool is_bare)
{
    if (is_bare)
        gvds_sql_put_column(writer, left);
    else
        gvds_sql_put_key(writer, left, use_of(op));
}

static void put_bare(struct gvds_sql_writer *writer, const struct gvds_expr *other,
                     const struct gvds_expr *column)
{
    (void)column;
    gvds_sql_put_column(writer, other);
}

/* Then one hint serves the indexes of both. */
static bool share_collation(const struct gvds_expr *a, const struct gvds_expr *b)
{
    if (!gvds_sql_is_stored(a) || !gvds_sql_is_stored(b))
        return false;
    const struct gvds_column *left = gvds_column_of(a), *right = gvds_column_of(b);
    return left->collation && right->collation && left->traits == right->traits &&
           strcmp(left->collation, right->collation) == 0;
}

static void put_comparison(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                           bool is_filter)
{
    /* The left operand decides the collation, so a column goes there. */
    bool swaps = gvds_expr_is_given(expr->args.items[0]);
    enum gvds_op op = swaps ? comparisons[expr->op].mirror : expr->op;
    enum gvds_op mirror = comparisons[op].mirror;
    struct gvds_expr *left = (struct gvds_expr *)operand_of(writer, expr->args.items[swaps]);
    struct gvds_expr *right = (struct gvds_expr *)operand_of(writer, expr->args.items[!swaps]);
    struct gvds_exprs lefts = {&left, 1, 1}, rights = {&right, 1, 1};
    bool is_left_bare = is_direct(writer, op, left, rights, is_filter);
    bool is_right_bare = is_direct(writer, mirror, right, lefts, is_filter);
    if (is_filter && !is_left_bare)
        put_hint(writer, op, left, rights);
    if (is_filter && !is_right_bare && !share_collation(left, right))
        put_hint(writer, mirror, right, lefts);
    put_left(writer, op, left, is_left_bare);
    gvds_sql_put_comparands(writer, op, rights, left,
                            is_right_bare ? put_bare : gvds_sql_put_comparand);
}

static void put_in(struct gvds_sql_writer *writer, const struct gvds_expr *expr, bool is_filter)
{
    const struct gvds_expr *left = operand_of(writer, expr->args.items[0]);
    struct gvds_exprs list = {expr->args.items + 1, expr->args.count - 1, 0};
    if (!list.count) {
        gvds_sql_put(writer, "1 = 0");
        return;
    }
    bool is_bare = is_direct(writer, GVDS_OP_IN, left, list, is_filter);
    if (is_filter && !is_bare)
        put_hint(writer, GVDS_OP_IN, left, list);
    put_left(writer, GVDS_OP_IN, left, is_bare);
    gvds_sql_put_comparands(writer, GVDS_OP_IN, list, left, gvds_sql_put_comparand);
}

static void put_chain(struct gvds_sql_writer *writer, enum gvds_op op,
                      struct gvds_expr *const *terms, size_t count, bool is_filter)
{
    const char *separator = op == GVDS_OP_AND ? " AND " : " OR ";
    if (count > MAX_CHAIN) {
        writer->depth += GVDS_SQL_EXPR_DEPTH;
        gvds_sql_put(writer, "(");
        put_chain(writer, op, terms, count / 2, is_filter);
        gvds_buffer_format(&writer->out, ")%s(", separator);
        put_chain(writer, op, terms + count / 2, count - count / 2, is_filter);
        gvds_sql_put(writer, ")");
        writer->depth -= GVDS_SQL_EXPR_DEPTH;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool is_nested = terms[i]->op == GVDS_OP_AND || terms[i]->op == GVDS_OP_OR;
        writer->depth += is_nested ? GVDS_SQL_EXPR_DEPTH : 0;
        gvds_sql_put(writer, i ? separator : "");
        gvds_sql_put(writer, is_nested ? "(" : "");
        gvds_sql_put_condition(writer, terms[i], is_filter);
        gvds_sql_put(writer, is_nested ? ")" : "");
        writer->depth -= is_nested ? GVDS_SQL_EXPR_DEPTH : 0;
    }
}

static void put_not(struct gvds_sql_writer *writer, const struct gvds_expr *negated)
{
    if (negated->op == GVDS_OP_IS_NULL && !gvds_sql_is_hidden_group(writer, negated) &&
        !(writer->scope && writer->scope->after_groups))
        gvds_sql_put_wrapped(writer, "$b1 IS NOT NULL", negated->args.items[0]);
    else
        gvds_sql_put_wrapped(writer, "NOT $1", negated);
}

/* `column IN (SELECT ...)` as a filter can use the column's index. */
static void put_any(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    const struct gvds_expr *left = operand_of(writer, expr->args.items[0]);
    struct gvds_exprs outputs = expr->query->outputs;
    if (expr->comparison != GVDS_OP_EQ || expr->query->limit || expr->query->offset ||
        gvds_kind_is_text(left->type.kind) || !is_direct(writer, GVDS_OP_IN, left, outputs, true)) {
        gvds_sql_put_value(writer, expr);
        return;
    }
    gvds_sql_put_column(writer, left);
    gvds_sql_put(writer, " IN (");
    gvds_sql_put_query(writer, expr->query, GVDS_SQL_IN_EXPRESSION);
    gvds_sql_put(writer, ")");
}

void gvds_sql_put_condition(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                            bool is_filter)
{
    if (writer->depth > writer->dialect->max_depth)
        gvds_sql_refuse(writer, "so deep a condition");
    if (writer->refusal)
        return;
    enum gvds_op op = gvds_sql_is_hidden_group(writer, expr) ? GVDS_OP_COLUMN : expr->op;
    if (op == GVDS_OP_AND || op == GVDS_OP_OR) {
        put_chain(writer, op, expr->args.items, expr->args.count, is_filter);
    } else if (op == GVDS_OP_NOT) {
        put_not(writer, expr->args.items[0]);
    } else if (op == GVDS_OP_IS_NULL) {
        gvds_sql_put_wrapped(writer, "$b1 IS NULL", expr->args.items[0]);
    } else if (op == GVDS_OP_IN) {
        put_in(writer, expr, is_filter);
    } else if (op == GVDS_OP_LIKE) {
        if (is_filter)
            put_hint(writer, op, expr->args.items[0],
                     (struct gvds_exprs){expr->args.items + 1, 2, 0});
        writer->dialect->write_like(writer, expr);
    } else if (gvds_op_is_comparison(op) || op == GVDS_OP_NOT_DISTINCT) {
        put_comparison(writer, expr, is_filter);
    } else if (op == GVDS_OP_ANY && is_filter) {
        put_any(writer, expr);
    } else {
        gvds_sql_put_value(writer, expr);
    }
}

void gvds_sql_put_filters(struct gvds_sql_writer *writer, const char *keyword,
                          struct gvds_exprs filters)
{
    if (!filters.count)
        return;
    gvds_sql_put(writer, keyword);
    put_chain(writer, GVDS_OP_AND, filters.items, filters.count, true);
}
