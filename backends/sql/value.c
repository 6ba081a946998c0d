/* Expressions, in their exact forms. */
#include "backends/sql/writer.h"

void gvds_sql_put_alias(struct gvds_sql_writer *writer, const struct gvds_relation *relation)
{
    /* The target of a write goes by its own name, which no alias may hide. */
    const char *taken = writer->target ? writer->target->table->name : "";
    gvds_buffer_format(&writer->out, "%c%u", (taken[0] | ' ') == 't' ? 'r' : 't', relation->id);
}

/* The query whose FROM has the column; NULL for the target of a write. */
static const struct gvds_sql_scope *scope_of(const struct gvds_sql_writer *writer,
                                             const struct gvds_expr *column, bool *is_hidden)
{
    const struct gvds_sql_scope *scope = writer->scope;
    for (; scope && !gvds_sql_contains(scope->query->from, column->relation); scope = scope->outer)
        *is_hidden |= scope->hides_outer;
    return scope;
}

bool gvds_sql_may_be_bare(const struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    if (!gvds_sql_is_stored(expr))
        return false;
    bool is_hidden = false;
    const struct gvds_sql_scope *scope = scope_of(writer, expr, &is_hidden);
    return !scope || !scope->after_groups;
}

void gvds_sql_put_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool is_hidden = false;
    scope_of(writer, expr, &is_hidden);
    if (is_hidden)
        gvds_sql_refuse(writer, "a column of an outer query here");
    if (expr->relation != writer->target) {
        gvds_sql_put_alias(writer, expr->relation);
        gvds_sql_put(writer, ".");
    } else if (!writer->is_definition) {
        gvds_sql_put_name(writer, expr->relation->table->name);
        gvds_sql_put(writer, ".");
    }
    if (gvds_sql_is_stored(expr))
        gvds_sql_put_name(writer, gvds_column_of(expr)->name);
    else
        gvds_buffer_format(&writer->out, "c%zu", expr->index);
}

static void put_exact_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    size_t start = writer->out.size;
    gvds_sql_put_column(writer, expr);
    if (!gvds_sql_is_stored(expr))
        return;
    size_t bare_size = writer->out.size - start;
    writer->out.size = start;
    if (gvds_sql_traits(expr) & GVDS_SQL_OPAQUE)
        gvds_sql_refuse(writer, "an expression over a column of this type");
    writer->dialect->write_column(writer, expr);

    /* A subquery sees the groups of an outer query only if they are bare columns. */
    bool is_hidden = false;
    const struct gvds_sql_scope *scope = scope_of(writer, expr, &is_hidden);
    if (scope && scope != writer->scope && scope->after_groups &&
        writer->out.size - start != bare_size)
        gvds_sql_refuse(writer, "a subquery that reads this group");
}

void gvds_sql_put_nullness(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    unsigned changes_nulls = GVDS_SQL_ZERO_DATES | GVDS_SQL_AS_JSON | GVDS_SQL_AS_TEXT;
    if (gvds_sql_may_be_bare(writer, expr) && !(gvds_sql_traits(expr) & changes_nulls))
        gvds_sql_put_column(writer, expr);
    else
        gvds_sql_put_value(writer, expr);
}

void gvds_sql_put_key(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                      enum gvds_sql_use use)
{
    const char *template = writer->dialect->key(writer, expr, use);
    if (template)
        gvds_sql_put_wrapped(writer, template, expr);
    else
        gvds_sql_refuse(writer, "comparing or sorting values of this type and length");
}

void gvds_sql_put_remote_call(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                              void (*put_argument)(struct gvds_sql_writer *,
                                                   const struct gvds_expr *))
{
    gvds_sql_put(writer, expr->name);
    gvds_sql_put(writer, "(");
    GVDS_EACH(arg, expr->args) {
        gvds_sql_put(writer, arg == expr->args.items ? "" : ", ");
        /* The source's own function takes the source's own types. */
        if (gvds_sql_may_be_bare(writer, *arg))
            gvds_sql_put_column(writer, *arg);
        else
            put_argument(writer, *arg);
    }
    gvds_sql_put(writer, ")");
}

static void put_case(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    struct gvds_expr *const *args = expr->args.items;
    size_t last = expr->args.count - 1;
    gvds_sql_put(writer, last ? "CASE" : "CASE WHEN 1 = 0 THEN NULL");
    for (size_t i = 0; i < last; i += 2) {
        gvds_sql_put(writer, " WHEN ");
        gvds_sql_put_condition(writer, args[i], false);
        gvds_sql_put(writer, " THEN ");
        gvds_sql_put_value(writer, args[i + 1]);
    }
    gvds_sql_put(writer, " ELSE ");
    gvds_sql_put_value(writer, args[last]);
    gvds_sql_put(writer, " END");
}

static void put_aggregate(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    if (!writer->scope || (expr->order.count && !gvds_sql_has(writer, GVDS_SQL_HAS_FULL_QUERIES))) {
        gvds_sql_refuse(writer, "an aggregate with ORDER BY");
        return;
    }
    struct gvds_sql_scope outside = *writer->scope;
    writer->scope->after_groups = writer->scope->in_having = false;
    gvds_sql_put_by_rule(writer, expr);
    if (expr->filter && gvds_sql_has(writer, GVDS_SQL_HAS_FILTER)) {
        gvds_sql_put(writer, " FILTER (WHERE ");
        gvds_sql_put_condition(writer, expr->filter, false);
        gvds_sql_put(writer, ")");
    }
    *writer->scope = outside;
}

bool gvds_sql_is_hidden_group(const struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    if (!writer->scope || !writer->scope->in_having || gvds_expr_is_given(expr) ||
        !gvds_sql_has(writer, GVDS_SQL_HIDES_GROUPS))
        return false;
    GVDS_EACH(group, writer->scope->query->groups)
        if (gvds_expr_equal(*group, expr))
            return true;
    return false;
}

/* Every row of a group has the same value, so an aggregate can fetch it. */
static void put_hidden_group(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    writer->scope->in_having = false;
    gvds_sql_put_wrapped(writer, "MIN($1)", expr);
    writer->scope->in_having = true;
}

static void put_node(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    if (gvds_sql_is_hidden_group(writer, expr)) {
        put_hidden_group(writer, expr);
    } else if (gvds_expr_is_given(expr)) {
        writer->dialect->write_given(writer, expr);
    } else if (expr->op == GVDS_OP_COLUMN) {
        put_exact_column(writer, expr);
    } else if (expr->op >= GVDS_OP_AND && expr->op <= GVDS_OP_LIKE) {
        gvds_sql_put(writer, "(");
        gvds_sql_put_condition(writer, expr, false);
        gvds_sql_put(writer, ")");
    } else if (gvds_op_is_subquery(expr->op)) {
        gvds_sql_put_subquery(writer, expr);
    } else if (expr->op == GVDS_OP_REMOTE) {
        writer->dialect->write_remote(writer, expr);
    } else if (expr->op == GVDS_OP_AGGREGATE) {
        put_aggregate(writer, expr);
    } else if ((expr->op == GVDS_OP_CASE || expr->op == GVDS_OP_COALESCE) &&
               (expr->type.kind == GVDS_JSON || expr->type.kind == GVDS_CHAR)) {
        /* The source would bring the choices to one type, and so change their text. */
        gvds_sql_refuse(writer, "a choice between values of this type");
    } else if (expr->op == GVDS_OP_CASE) {
        put_case(writer, expr);
    } else if (expr->op == GVDS_OP_COALESCE && expr->args.count == 1) {
        gvds_sql_put_value(writer, expr->args.items[0]);
    } else {
        gvds_sql_put_by_rule(writer, expr);
    }
}

void gvds_sql_put_value(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    writer->depth += GVDS_SQL_EXPR_DEPTH;
    if (writer->depth > writer->dialect->max_depth)
        gvds_sql_refuse(writer, "so deep an expression");
    if (!writer->refusal)
        put_node(writer, expr);
    writer->depth -= GVDS_SQL_EXPR_DEPTH;
}
