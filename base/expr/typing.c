/* Casts and common types, and the operators that are not chosen from a table. */
#include "base/expr/typing.h"

#include "base/expr/functions/library.h"
#include "base/query.h"

/* The length of a parameter is only a description. */
static struct gvds_type true_type(const struct gvds_expr *expr)
{
    return expr->op == GVDS_OP_PARAM ? gvds_type_of(expr->type.kind) : expr->type;
}

static bool already_fits(struct gvds_type from, struct gvds_type to)
{
    if (from.kind != to.kind || !to.length)
        return from.kind == to.kind;
    return from.length && from.scale == to.scale &&
           (to.kind == GVDS_CHAR ? from.length == to.length : from.length <= to.length);
}

struct gvds_expr *gvds_type_cast(struct gvds_typing *typing, struct gvds_expr *expr,
                                 struct gvds_type type, enum gvds_coercion coercion)
{
    if (!expr || type.kind == GVDS_UNKNOWN)
        return expr;
    if (expr->op == GVDS_OP_PARAM && expr->type.kind == GVDS_UNKNOWN)
        expr->type = type;
    if (coercion == GVDS_IMPLICIT)
        type = gvds_type_of(type.kind);
    bool keeps_length = coercion != GVDS_EXPLICIT || expr->type.length == type.length;
    if (already_fits(true_type(expr), type) && (keeps_length || !type.length))
        return expr;
    if (!gvds_can_cast(expr->type.kind, type.kind, coercion)) {
        gvds_fail(typing->diag, GVDS_STATE_SYNTAX,
                  coercion == GVDS_EXPLICIT ? "cannot cast type %s to %s"
                                            : "an expression of type %s is used where %s is needed",
                  gvds_kind_name(expr->type.kind), gvds_kind_name(type.kind));
        return NULL;
    }
    if (expr->op == GVDS_OP_CONST) {
        struct gvds_value value = expr->value;
        return gvds_cast(&value, type, coercion, typing->arena, typing->diag)
                   ? gvds_expr_const(typing->arena, type, value)
                   : NULL;
    }
    struct gvds_expr *cast = gvds_expr_new(typing->arena, GVDS_OP_CAST, type, 1, &expr);
    if (cast)
        cast->coercion = coercion;
    return cast;
}

struct gvds_expr *gvds_type_settle(struct gvds_typing *typing, struct gvds_expr *expr)
{
    if (!expr || expr->type.kind != GVDS_UNKNOWN)
        return expr;
    return gvds_type_cast(typing, expr, gvds_type_of(GVDS_TEXT), GVDS_IMPLICIT);
}

/* A document's field may have a type that its user does not expect, so a column is named. */
static bool fail_unmatched(struct gvds_typing *typing, enum gvds_kind common,
                           struct gvds_expr *const *exprs, size_t misfit)
{
    const struct gvds_expr *named = exprs[exprs[0]->op == GVDS_OP_COLUMN ? 0 : misfit];
    const char *first = gvds_kind_name(common);
    const char *second = gvds_kind_name(true_type(exprs[misfit]).kind);
    if (named->op != GVDS_OP_COLUMN)
        return gvds_fail(typing->diag, GVDS_STATE_SYNTAX, "types %s and %s cannot be matched",
                         first, second);
    return gvds_fail(typing->diag, GVDS_STATE_SYNTAX,
                     "types %s and %s cannot be matched: column \"%s\" is of type %s", first,
                     second, gvds_column_of(named)->name, gvds_kind_name(named->type.kind));
}

/* The first type that the others cast to. It has a length only if all typed ones agree on it. */
static bool common_type(struct gvds_typing *typing, size_t count, struct gvds_expr *const *exprs,
                        struct gvds_type *common)
{
    *common = gvds_type_of(GVDS_UNKNOWN);
    for (size_t i = 0; i < count; i++) {
        if (!exprs[i])
            return false;
        struct gvds_type type = true_type(exprs[i]);
        if (common->kind == GVDS_UNKNOWN)
            *common = type;
        else if (type.kind == GVDS_UNKNOWN || memcmp(&type, common, sizeof type) == 0)
            continue;
        else if (gvds_can_cast(type.kind, common->kind, GVDS_IMPLICIT))
            *common = gvds_type_of(common->kind);
        else if (gvds_can_cast(common->kind, type.kind, GVDS_IMPLICIT))
            *common = gvds_type_of(type.kind);
        else
            return fail_unmatched(typing, common->kind, exprs, i);
    }
    if (common->kind == GVDS_UNKNOWN)
        *common = gvds_type_of(GVDS_TEXT);
    return true;
}

bool gvds_type_unify(struct gvds_typing *typing, size_t count, struct gvds_expr **exprs,
                     struct gvds_type *common)
{
    struct gvds_type type;
    if (!common_type(typing, count, exprs, &type))
        return false;
    *common = type;
    for (size_t i = 0; i < count; i++) {
        bool is_null = exprs[i]->op == GVDS_OP_CONST && gvds_is_null(&exprs[i]->value);
        if (exprs[i]->type.kind == GVDS_UNKNOWN && !is_null)
            *common = gvds_type_of(type.kind);
        if (!(exprs[i] = gvds_type_cast(typing, exprs[i], type, GVDS_IMPLICIT)))
            return false;
    }
    return true;
}

static bool convert(struct gvds_typing *typing, struct gvds_expr **expr, enum gvds_kind kind)
{
    return (*expr = gvds_type_cast(typing, *expr, gvds_type_of(kind), GVDS_IMPLICIT));
}

/* What two operands are compared as, where that is not their common type. */
static enum gvds_kind comparison_kind(struct gvds_type a, struct gvds_type b, enum gvds_kind common)
{
    if (a.kind == b.kind || a.kind == GVDS_UNKNOWN || b.kind == GVDS_UNKNOWN)
        return common;
    if (gvds_kind_is_text(common)) /* beside character(n), varchar yields and text does not */
        return (a.kind == GVDS_TEXT ? a : b).length ? GVDS_CHAR : GVDS_TEXT;
    return common == GVDS_FLOAT32 ? GVDS_FLOAT64 : common;
}

struct gvds_expr *gvds_type_bit(struct gvds_typing *typing, struct gvds_expr *expr)
{
    if (!expr || !gvds_expr_is_given(expr) || !gvds_kind_is_integer(expr->type.kind))
        return expr;
    /* By way of text, so that only 0 and 1 pass. */
    expr = gvds_type_cast(typing, expr, gvds_type_of(GVDS_TEXT), GVDS_EXPLICIT);
    return expr ? gvds_type_cast(typing, expr, gvds_type_of(GVDS_BOOL), GVDS_EXPLICIT) : NULL;
}

static bool is_boolean_column(const struct gvds_expr *expr)
{
    return expr && expr->op == GVDS_OP_COLUMN && expr->type.kind == GVDS_BOOL;
}

static bool type_comparison(struct gvds_typing *typing, struct gvds_expr *expr)
{
    struct gvds_expr **args = expr->args.items;
    struct gvds_type type;
    if (is_boolean_column(args[0]) || (expr->args.count == 2 && is_boolean_column(args[1])))
        GVDS_EACH(arg, expr->args)
            *arg = gvds_type_bit(typing, *arg);
    if (!common_type(typing, expr->args.count, args, &type))
        return false;
    if (expr->args.count == 2)
        type.kind = comparison_kind(true_type(args[0]), true_type(args[1]), type.kind);
    GVDS_EACH(arg, expr->args) {
        enum gvds_kind kind = (*arg)->type.kind;
        bool comparable = (gvds_kind_is_integer(kind) && gvds_kind_is_integer(type.kind)) ||
                          (gvds_kind_is_timestamp(kind) && gvds_kind_is_timestamp(type.kind));
        if (!comparable && !(*arg = gvds_type_cast(typing, *arg, type, GVDS_IMPLICIT)))
            return false;
    }
    return true;
}

/* Padding counts in the text that is tested. */
static bool type_like(struct gvds_typing *typing, struct gvds_expr *expr)
{
    GVDS_EACH(arg, expr->args)
        if ((arg > expr->args.items || (*arg)->type.kind != GVDS_CHAR) &&
            !convert(typing, arg, GVDS_TEXT))
            return false;
    return true;
}

static bool type_concat(struct gvds_typing *typing, struct gvds_expr *expr)
{
    enum gvds_kind a = expr->args.items[0]->type.kind, b = expr->args.items[1]->type.kind;
    bool is_binary = (a == GVDS_BINARY && (b == GVDS_BINARY || b == GVDS_UNKNOWN)) ||
                     (a == GVDS_UNKNOWN && b == GVDS_BINARY);
    bool has_text = gvds_kind_is_text(a) || gvds_kind_is_text(b) || !a || !b;
    if (!is_binary && !has_text)
        return gvds_choice_fail(typing, &(struct gvds_choice){.count = 2, .args = expr->args.items},
                                "operator", "||");
    expr->type = gvds_type_of(is_binary ? GVDS_BINARY : GVDS_TEXT);
    GVDS_EACH(arg, expr->args)
        if (!(*arg = gvds_type_cast(typing, *arg, expr->type, GVDS_EXPLICIT)))
            return false;
    return true;
}

/* As in PostgreSQL, the ELSE result has the first say in the type. */
static bool type_case(struct gvds_typing *typing, struct gvds_expr *expr)
{
    struct gvds_expr **args = expr->args.items;
    size_t branches = expr->args.count / 2;
    struct gvds_expr **results = GVDS_NEW_ARRAY(typing->arena, struct gvds_expr *, branches + 1);
    if (!results)
        return false;
    results[0] = args[2 * branches];
    for (size_t i = 0; i < branches; i++) {
        if (!convert(typing, &args[2 * i], GVDS_BOOL))
            return false;
        results[i + 1] = args[2 * i + 1];
    }
    if (!gvds_type_unify(typing, branches + 1, results, &expr->type))
        return false;
    args[2 * branches] = results[0];
    for (size_t i = 0; i < branches; i++)
        args[2 * i + 1] = results[i + 1];
    return true;
}

static bool type_node(struct gvds_typing *typing, struct gvds_expr *expr)
{
    switch (expr->op) {
    case GVDS_OP_AND:
    case GVDS_OP_OR:
    case GVDS_OP_NOT:
        GVDS_EACH(arg, expr->args)
            if (!convert(typing, arg, GVDS_BOOL))
                return false;
        return true;
    case GVDS_OP_IS_NULL:
        return (expr->args.items[0] = gvds_type_settle(typing, expr->args.items[0]));
    case GVDS_OP_LIKE:
    case GVDS_OP_ILIKE:
        return type_like(typing, expr);
    case GVDS_OP_CONCAT:
        return type_concat(typing, expr);
    case GVDS_OP_CASE:
        return type_case(typing, expr);
    case GVDS_OP_COALESCE:
        return gvds_type_unify(typing, expr->args.count, expr->args.items, &expr->type);
    default:
        return type_comparison(typing, expr);
    }
}

struct gvds_expr *gvds_type_operator(struct gvds_typing *typing, enum gvds_op op, size_t count,
                                     struct gvds_expr *const *args)
{
    struct gvds_expr *expr = gvds_expr_new(typing->arena, op, gvds_type_of(GVDS_BOOL), count, args);
    if (expr && op >= GVDS_OP_ADD && op <= GVDS_OP_NEGATE)
        return gvds_type_arithmetic(typing, op, count, expr->args.items);
    return expr && type_node(typing, expr) ? expr : NULL;
}
