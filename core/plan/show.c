#include "core/plan/show.h"

#include "base/expr/cast.h"
#include "base/expr/function.h"
#include "core/plan/node.h"

enum {
    LONGEST_LIST = 20
};

/* What goes before, between and after the arguments. */
static const struct form {
    const char *before, *between, *after;
} forms[] = {
    [GVDS_OP_AND] = {"(", " AND ", ")"},
    [GVDS_OP_OR] = {"(", " OR ", ")"},
    [GVDS_OP_NOT] = {"NOT (", "", ")"},
    [GVDS_OP_EQ] = {"", " = ", ""},
    [GVDS_OP_NE] = {"", " <> ", ""},
    [GVDS_OP_LT] = {"", " < ", ""},
    [GVDS_OP_LE] = {"", " <= ", ""},
    [GVDS_OP_GT] = {"", " > ", ""},
    [GVDS_OP_GE] = {"", " >= ", ""},
    [GVDS_OP_NOT_DISTINCT] = {"", " IS NOT DISTINCT FROM ", ""},
    [GVDS_OP_IS_NULL] = {"", "", " IS NULL"},
    [GVDS_OP_IN] = {"in(", ", ", ")"},
    [GVDS_OP_LIKE] = {"like(", ", ", ")"},
    [GVDS_OP_ILIKE] = {"ilike(", ", ", ")"},
    [GVDS_OP_ADD] = {"(", " + ", ")"},
    [GVDS_OP_SUBTRACT] = {"(", " - ", ")"},
    [GVDS_OP_MULTIPLY] = {"(", " * ", ")"},
    [GVDS_OP_DIVIDE] = {"(", " / ", ")"},
    [GVDS_OP_MODULO] = {"(", " % ", ")"},
    [GVDS_OP_NEGATE] = {"-", "", ""},
    [GVDS_OP_CONCAT] = {"(", " || ", ")"},
    [GVDS_OP_CAST] = {"", "", "::"},
    [GVDS_OP_CASE] = {"case(", ", ", ")"},
    [GVDS_OP_COALESCE] = {"coalesce(", ", ", ")"},
    [GVDS_OP_FUNCTION] = {"(", ", ", ")"},
    [GVDS_OP_AGGREGATE] = {"(", ", ", ")"},
    [GVDS_OP_REMOTE] = {"(", ", ", ")"},
    [GVDS_OP_SCALAR] = {"subquery(", ", ", ")"},
    [GVDS_OP_EXISTS] = {"exists(", ", ", ")"},
    [GVDS_OP_ANY] = {"any(", ", ", ")"},
};

static void show_constant(struct gvds_buffer *out, const struct gvds_value *value)
{
    const char *quote = value->kind > GVDS_FLOAT64 ? "'" : "";
    gvds_buffer_add_string(out, gvds_is_null(value) ? "NULL" : quote);
    if (!gvds_is_null(value))
        gvds_value_write(out, value);
    gvds_buffer_add_string(out, quote);
}

static void show_call(struct gvds_buffer *out, const struct gvds_expr *expr,
                      struct gvds_exprs columns)
{
    const struct form *form = &forms[expr->op];
    const char *name = expr->op == GVDS_OP_FUNCTION    ? gvds_function_name(expr->function)
                       : expr->op == GVDS_OP_AGGREGATE ? gvds_aggregate_name(expr->aggregate)
                       : expr->op == GVDS_OP_REMOTE    ? expr->name
                                                       : "";
    gvds_buffer_format(out, "%s%s", name, form->before);
    if (expr->op == GVDS_OP_AGGREGATE)
        gvds_buffer_add_string(out, expr->distinct ? "DISTINCT " : expr->args.count ? "" : "*");
    gvds_show_list(out, expr->args, form->between, columns);
    gvds_buffer_add_string(out, form->after);
    if (expr->op == GVDS_OP_CAST)
        gvds_type_write(out, expr->type);
    if (gvds_op_is_subquery(expr->op) && expr->subplan)
        gvds_buffer_format(out, " #%zu", expr->subplan->index + 1);
}

void gvds_show_expr(struct gvds_buffer *out, const struct gvds_expr *expr,
                    struct gvds_exprs columns)
{
    if (expr->op == GVDS_OP_CONST)
        show_constant(out, &expr->value);
    else if (expr->op == GVDS_OP_PARAM)
        gvds_buffer_format(out, "$%zu", expr->index + 1);
    else if (expr->op == GVDS_OP_COLUMN)
        gvds_buffer_format(out, "%s%s%s", expr->relation->alias ? expr->relation->alias : "",
                           expr->relation->alias ? "." : "", gvds_column_of(expr)->name);
    else if (expr->op == GVDS_OP_SLOT)
        gvds_show_expr(out, columns.items[expr->index], columns);
    else
        show_call(out, expr, columns);
}

void gvds_show_list(struct gvds_buffer *out, struct gvds_exprs exprs, const char *separator,
                    struct gvds_exprs columns)
{
    for (size_t i = 0; i < exprs.count && i < LONGEST_LIST; i++) {
        gvds_buffer_add_string(out, i ? separator : "");
        gvds_show_expr(out, exprs.items[i], columns);
    }
    if (exprs.count > LONGEST_LIST)
        gvds_buffer_format(out, "%s... %zu more", separator, exprs.count - LONGEST_LIST);
}
