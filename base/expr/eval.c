#include "base/expr/eval.h"

#include <stdlib.h>

#include "base/expr/compare.h"
#include "base/expr/functions/library.h"
#include "base/expr/operators.h"

enum {
    STACK_ARGUMENTS = 8,
    SHORTEST_SORTED_LIST = 8,
};

/* Points at a leaf's value where it lies, and computes any other into `scratch`. */
static inline const struct gvds_value *operand(struct gvds_eval *eval, const struct gvds_expr *expr,
                                               struct gvds_value *scratch)
{
    if (expr->op == GVDS_OP_SLOT)
        return &eval->row[expr->index];
    if (gvds_expr_is_given(expr))
        return gvds_expr_given(expr, eval->params);
    return gvds_eval(eval, expr, scratch) ? scratch : NULL;
}

static bool connective(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    bool deciding = expr->op == GVDS_OP_OR, has_null = false;
    GVDS_EACH(arg, expr->args) {
        struct gvds_value value;
        if (!gvds_eval(eval, *arg, &value))
            return false;
        if (gvds_is_null(&value)) {
            has_null = true;
        } else if (gvds_is_true(&value) == deciding) {
            *out = value;
            return true;
        }
    }
    *out = has_null ? GVDS_NULL : gvds_bool(!deciding);
    return true;
}

static bool unary(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    if (!gvds_eval(eval, expr->args.items[0], out))
        return false;
    if (expr->op == GVDS_OP_IS_NULL)
        *out = gvds_bool(gvds_is_null(out));
    else if (gvds_is_null(out))
        return true;
    else if (expr->op == GVDS_OP_NOT)
        *out = gvds_bool(!out->integer);
    else if (expr->op == GVDS_OP_NEGATE)
        return gvds_negate(eval, out);
    else
        return gvds_cast(out, expr->type, expr->coercion, eval->arena, eval->diag);
    return true;
}

static inline bool holds(enum gvds_op op, const struct gvds_value *a, const struct gvds_value *b)
{
    if (op == GVDS_OP_EQ || op == GVDS_OP_NE)
        return gvds_value_equal(a, b) == (op == GVDS_OP_EQ);
    int order = gvds_kind_is_integer(a->kind)
                    ? (a->integer > b->integer) - (a->integer < b->integer)
                    : gvds_value_compare(a, b);
    return gvds_comparison_holds(op, order);
}

static bool concatenate(struct gvds_eval *eval, enum gvds_kind kind, struct gvds_value a,
                        struct gvds_value b, struct gvds_value *out)
{
    char *bytes = gvds_value_allocate(out, kind, (size_t)a.size + b.size, eval->arena, eval->diag);
    return bytes && gvds_put_bytes(gvds_put_bytes(bytes, a.bytes, a.size), b.bytes, b.size);
}

static bool binary(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    struct gvds_value scratch[2];
    const struct gvds_value *a = operand(eval, expr->args.items[0], &scratch[0]);
    const struct gvds_value *b = a ? operand(eval, expr->args.items[1], &scratch[1]) : NULL;
    if (!b)
        return false;
    if (expr->op == GVDS_OP_NOT_DISTINCT)
        *out = gvds_bool(gvds_value_equal(a, b));
    else if (gvds_is_null(a) || gvds_is_null(b))
        *out = GVDS_NULL;
    else if (gvds_op_is_comparison(expr->op))
        *out = gvds_bool(holds(expr->op, a, b));
    else if (expr->op == GVDS_OP_CONCAT)
        return concatenate(eval, expr->type.kind, *a, *b, out);
    else
        return gvds_arithmetic(eval, expr->op, expr->type.kind, a, b, out);
    return true;
}

static int value_to_constant(const void *value, const void *constant)
{
    return gvds_value_compare(value, &(*(struct gvds_expr *const *)constant)->value);
}

static int constant_to_constant(const void *a, const void *b)
{
    return value_to_constant(&(*(struct gvds_expr *const *)a)->value, b);
}

/* A tuned IN has its constants first, in order, and their number in `index`. */
bool gvds_eval_tune(struct gvds_expr *expr, struct gvds_arena *arena)
{
    if (expr->op != GVDS_OP_IN || expr->args.count <= SHORTEST_SORTED_LIST)
        return true;
    size_t count = expr->args.count, constants = 0;
    struct gvds_expr **args = gvds_arena_copy(arena, expr->args.items, count * sizeof *args);
    if (!args)
        return false;
    for (size_t i = 1; i < count; i++) {
        struct gvds_expr *item = args[i];
        if (item->op == GVDS_OP_CONST) {
            args[i] = args[++constants];
            args[constants] = item;
        }
    }
    qsort(args + 1, constants, sizeof *args, constant_to_constant);
    expr->args = (struct gvds_exprs){args, count, count};
    expr->index = constants;
    return true;
}

static bool in_list(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    struct gvds_expr *const *args = expr->args.items;
    struct gvds_value scratch[2];
    const struct gvds_value *tested = operand(eval, args[0], &scratch[0]);
    if (!tested || gvds_is_null(tested)) {
        *out = GVDS_NULL;
        return tested;
    }
    size_t sorted = expr->index;
    bool found = sorted && bsearch(tested, args + 1, sorted, sizeof *args, value_to_constant);
    bool has_null = sorted && gvds_is_null(&args[sorted]->value);
    for (size_t i = sorted + 1; !found && i < expr->args.count; i++) {
        const struct gvds_value *item = operand(eval, args[i], &scratch[1]);
        if (!item)
            return false;
        has_null |= gvds_is_null(item);
        found = gvds_value_equal(tested, item);
    }
    *out = !found && has_null ? GVDS_NULL : gvds_bool(found);
    return true;
}

static bool choose_case(struct gvds_eval *eval, const struct gvds_expr *expr,
                        struct gvds_value *out)
{
    size_t i = 0;
    for (; i + 1 < expr->args.count; i += 2) {
        struct gvds_value condition;
        if (!gvds_eval(eval, expr->args.items[i], &condition))
            return false;
        if (gvds_is_true(&condition))
            return gvds_eval(eval, expr->args.items[i + 1], out);
    }
    return gvds_eval(eval, expr->args.items[i], out);
}

static bool coalesce(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    struct gvds_value value = GVDS_NULL;
    for (size_t i = 0; gvds_is_null(&value) && i < expr->args.count; i++)
        if (!gvds_eval(eval, expr->args.items[i], &value))
            return false;
    *out = value;
    return true;
}

/* Functions and LIKE, which need all their arguments. */
static bool invoke(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    size_t count = expr->args.count;
    struct gvds_value few[STACK_ARGUMENTS];
    struct gvds_value *args =
        count <= STACK_ARGUMENTS ? few : GVDS_NEW_ARRAY(eval->arena, struct gvds_value, count);
    if (!args)
        return false;
    bool has_null = false, is_like = expr->op != GVDS_OP_FUNCTION;
    for (size_t i = 0; i < count; i++) {
        if (!gvds_eval(eval, expr->args.items[i], &args[i]))
            return false;
        has_null |= gvds_is_null(&args[i]);
    }
    *out = GVDS_NULL;
    if (has_null && (is_like || !expr->function->takes_null))
        return true;
    if (is_like)
        return gvds_like(eval, args, expr->op == GVDS_OP_ILIKE, out);
    struct gvds_invocation call = {
        eval, args, count, expr->function->variant, expr->type.kind, .function = expr->function};
    if (!expr->function->run(&call))
        return false;
    *out = call.result;
    return true;
}

static bool leaf(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    *out = expr->op == GVDS_OP_SLOT ? eval->row[expr->index] : *gvds_expr_given(expr, eval->params);
    return true;
}

static bool misplaced(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    *out = GVDS_NULL;
    if (expr->op == GVDS_OP_REMOTE)
        return gvds_fail(eval->diag, GVDS_STATE_UNSUPPORTED,
                         "function %s can only run at its source", expr->name);
    return gvds_fail(eval->diag, GVDS_STATE_UNSUPPORTED,
                     "a column, aggregate or subquery cannot be evaluated here");
}

static bool subquery(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    return (eval->subquery ? eval->subquery : misplaced)(eval, expr, out);
}

bool gvds_eval(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out)
{
    static bool (*const steps[])(struct gvds_eval *, const struct gvds_expr *,
                                 struct gvds_value *) = {
        [GVDS_OP_CONST] = leaf,
        [GVDS_OP_PARAM] = leaf,
        [GVDS_OP_COLUMN] = misplaced,
        [GVDS_OP_SLOT] = leaf,
        [GVDS_OP_AND] = connective,
        [GVDS_OP_OR] = connective,
        [GVDS_OP_NOT] = unary,
        [GVDS_OP_EQ... GVDS_OP_NOT_DISTINCT] = binary,
        [GVDS_OP_IS_NULL] = unary,
        [GVDS_OP_IN] = in_list,
        [GVDS_OP_LIKE] = invoke,
        [GVDS_OP_ILIKE] = invoke,
        [GVDS_OP_ADD... GVDS_OP_MODULO] = binary,
        [GVDS_OP_NEGATE] = unary,
        [GVDS_OP_CONCAT] = binary,
        [GVDS_OP_CAST] = unary,
        [GVDS_OP_CASE] = choose_case,
        [GVDS_OP_COALESCE] = coalesce,
        [GVDS_OP_FUNCTION] = invoke,
        [GVDS_OP_AGGREGATE] = misplaced,
        [GVDS_OP_REMOTE] = misplaced,
        [GVDS_OP_SCALAR... GVDS_OP_ANY] = subquery,
    };
    return steps[expr->op](eval, expr, out);
}
