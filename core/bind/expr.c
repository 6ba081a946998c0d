/* Expressions, and the names that they give to result columns. */
#include "base/expr/cast.h"
#include "base/expr/function.h"
#include "core/bind/binder.h"

struct gvds_expr **gvds_bind_args(struct gvds_binder *b, struct gvds_scope *scope,
                                  const struct gvds_node *node)
{
    struct gvds_expr **args = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, node->args.count);
    for (size_t i = 0; args && i < node->args.count; i++)
        if (!(args[i] = gvds_bind_expr(b, scope, node->args.items[i])))
            return NULL;
    return args;
}

struct gvds_expr *gvds_bind_shared(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_node *node, size_t uses)
{
    size_t before = b->nodes;
    struct gvds_expr *expr = gvds_bind_expr(b, scope, node);
    return expr && gvds_bind_spend(b, (b->nodes - before) * (uses - 1)) ? expr : NULL;
}

struct gvds_expr *gvds_bind_truth(struct gvds_binder *b, struct gvds_expr *expr, const char *clause)
{
    if (expr && expr->type.kind != GVDS_BOOL && expr->type.kind != GVDS_UNKNOWN)
        return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                                   "argument of %s must be type boolean, not type %s", clause,
                                   gvds_kind_name(expr->type.kind)));
    return gvds_type_cast(&b->typing, expr, gvds_type_of(GVDS_BOOL), GVDS_IMPLICIT);
}

bool gvds_expr_is_volatile(const struct gvds_expr *expr, void *unused)
{
    (void)unused;
    return expr->op == GVDS_OP_FUNCTION &&
           gvds_function_volatility(expr->function) == GVDS_VOLATILE;
}

static struct gvds_expr *bind_operator(struct gvds_binder *b, struct gvds_scope *scope,
                                       const struct gvds_node *node)
{
    static const char *const logical[] = {
        [GVDS_OP_AND] = "AND", [GVDS_OP_OR] = "OR", [GVDS_OP_NOT] = "NOT"};
    if (node->op >= GVDS_OP_EQ && node->op <= GVDS_OP_IN)
        return gvds_bind_test(b, scope, node);
    struct gvds_expr **args = gvds_bind_args(b, scope, node);
    for (size_t i = 0; args && node->op <= GVDS_OP_NOT && i < node->args.count; i++)
        if (!(args[i] = gvds_bind_truth(b, args[i], logical[node->op])))
            return no_result(gvds_bind_blame(b, node->args.items[i]->position));
    return args ? gvds_type_operator(&b->typing, node->op, node->args.count, args) : NULL;
}

static struct gvds_expr *bind_plus(struct gvds_binder *b, struct gvds_expr *operand)
{
    if (!operand || gvds_kind_is_number(operand->type.kind))
        return operand;
    if (operand->type.kind == GVDS_UNKNOWN)
        return gvds_type_cast(&b->typing, operand, gvds_type_of(GVDS_FLOAT64), GVDS_IMPLICIT);
    return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX, "operator +(%s) does not exist",
                               gvds_kind_name(operand->type.kind)));
}

static struct gvds_expr *bind_collate(struct gvds_binder *b, struct gvds_expr *operand)
{
    if (!operand || operand->type.kind == GVDS_UNKNOWN || gvds_kind_is_text(operand->type.kind))
        return operand;
    return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                               "collations are not supported by type %s",
                               gvds_kind_name(operand->type.kind)));
}

static struct gvds_expr *bind_is_truth(struct gvds_binder *b, struct gvds_scope *scope,
                                       const struct gvds_node *node)
{
    struct gvds_expr **args = gvds_bind_args(b, scope, node);
    if (!args || !(args[0] = gvds_bind_truth(b, args[0], "IS TRUE, FALSE or UNKNOWN")))
        return NULL;
    return gvds_is_null(&args[1]->value)
               ? gvds_type_operator(&b->typing, GVDS_OP_IS_NULL, 1, args)
               : gvds_type_operator(&b->typing, GVDS_OP_NOT_DISTINCT, 2, args);
}

/* A simple CASE compares its operand anew at each WHEN. */
static struct gvds_expr *bind_case_operand(struct gvds_binder *b, struct gvds_scope *scope,
                                           const struct gvds_node *node)
{
    size_t whens = node->args.count / 2 - 1;
    struct gvds_expr *operand = gvds_bind_shared(b, scope, node->args.items[0], whens);
    if (whens > 1 && gvds_expr_any(operand, gvds_expr_is_volatile, NULL))
        return no_result(gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED,
                                   "a volatile function right after CASE is not supported; compute "
                                   "it in a subquery in FROM"));
    return operand && operand->op == GVDS_OP_CONST ? gvds_type_settle(&b->typing, operand)
                                                   : operand;
}

static struct gvds_expr *bind_case(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_node *node)
{
    struct gvds_node *const *parts = node->args.items + node->has_operand;
    size_t count = node->args.count - node->has_operand;
    struct gvds_expr **args = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, count), *operand = NULL;
    if (!args || (node->has_operand && !(operand = bind_case_operand(b, scope, node))))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        args[i] = gvds_bind_expr(b, scope, parts[i]);
        if (i % 2 == 0 && i < count - 1)
            args[i] = operand ? gvds_bind_compare(b, GVDS_OP_EQ, operand, args[i])
                              : gvds_bind_truth(b, args[i], "WHEN");
        if (!args[i])
            return no_result(gvds_bind_blame(b, parts[i]->position));
    }
    return gvds_type_operator(&b->typing, GVDS_OP_CASE, count, args);
}

static struct gvds_expr *bind_node(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_node *node)
{
    switch (node->kind) {
    case GVDS_NODE_CONSTANT:
        return gvds_expr_const(b->arena, node->type, node->value);
    case GVDS_NODE_PARAM:
        return b->params[node->index];
    case GVDS_NODE_COLUMN:
        return gvds_bind_column(b, scope, node);
    case GVDS_NODE_OPERATOR:
        return bind_operator(b, scope, node);
    case GVDS_NODE_PLUS:
        return bind_plus(b, gvds_bind_expr(b, scope, node->args.items[0]));
    case GVDS_NODE_COLLATE:
        return bind_collate(b, gvds_bind_expr(b, scope, node->args.items[0]));
    case GVDS_NODE_CAST:
        return gvds_type_cast(&b->typing, gvds_bind_expr(b, scope, node->args.items[0]), node->type,
                              GVDS_EXPLICIT);
    case GVDS_NODE_IS_TRUTH:
        return bind_is_truth(b, scope, node);
    case GVDS_NODE_BETWEEN:
        return gvds_bind_between(b, scope, node);
    case GVDS_NODE_CASE:
        return bind_case(b, scope, node);
    case GVDS_NODE_CALL:
        return gvds_bind_call(b, scope, node);
    case GVDS_NODE_SCALAR:
    case GVDS_NODE_EXISTS:
    case GVDS_NODE_ANY:
        return gvds_bind_subquery(b, scope, node, false);
    case GVDS_NODE_DEFAULT:
        return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX, "DEFAULT is not allowed here"));
    default:
        return no_result(
            gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED, "a row as a value is not supported"));
    }
}

/* PostgreSQL's own name for the type. */
static const char *type_label(struct gvds_type type)
{
    static const char *const labels[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = "bool",           [GVDS_INT16] = "int2",
        [GVDS_INT32] = "int4",          [GVDS_INT64] = "int8",
        [GVDS_FLOAT32] = "float4",      [GVDS_FLOAT64] = "float8",
        [GVDS_CHAR] = "bpchar",         [GVDS_TIME] = "time",
        [GVDS_TIMESTAMP] = "timestamp", [GVDS_TIMESTAMPTZ] = "timestamptz",
    };
    if (type.kind == GVDS_TEXT && type.length)
        return "varchar";
    return labels[type.kind] ? labels[type.kind] : gvds_kind_name(type.kind);
}

/* A column or a subquery has just set the label. A cast and CASE find that of their last part. */
static void set_label(struct gvds_binder *b, const struct gvds_node *node)
{
    if (node->kind == GVDS_NODE_CAST || node->kind == GVDS_NODE_CASE) {
        if (b->is_label_weak)
            b->label = node->kind == GVDS_NODE_CASE ? "case" : type_label(node->type);
    } else if (node->kind != GVDS_NODE_COLLATE) {
        if (node->kind == GVDS_NODE_CALL)
            b->label = node->call->label;
        else if (node->kind != GVDS_NODE_COLUMN && node->kind != GVDS_NODE_SCALAR)
            b->label = node->kind == GVDS_NODE_EXISTS ? "exists" : NULL;
        b->is_label_weak = !b->label;
    }
}

struct gvds_expr *gvds_bind_expr(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_node *node)
{
    struct gvds_expr *expr = gvds_bind_descend(b) ? bind_node(b, scope, node) : NULL;
    b->depth--;
    if (node->is_negated)
        expr = gvds_type_operator(&b->typing, GVDS_OP_NOT, 1, &expr);
    if (!expr)
        return no_result(gvds_bind_blame(b, node->position));
    set_label(b, node);
    return expr;
}

struct gvds_expr *gvds_bind_plain(struct gvds_binder *b, struct gvds_scope *scope,
                                  const struct gvds_node *node, const char *clause)
{
    const char *outer_clause = scope->clause;
    scope->clause = clause;
    struct gvds_expr *expr = gvds_bind_expr(b, scope, node);
    scope->clause = outer_clause;
    return expr;
}

static bool add_condition(struct gvds_binder *b, struct gvds_scope *scope,
                          const struct gvds_node *node, const char *clause,
                          struct gvds_exprs *conditions)
{
    struct gvds_expr *expr = node->kind == GVDS_NODE_ANY && !node->is_negated
                                 ? gvds_bind_subquery(b, scope, node, true)
                                 : gvds_bind_truth(b, gvds_bind_expr(b, scope, node), clause);
    return expr ? gvds_expr_conjuncts(b->arena, expr, conditions)
                : gvds_bind_blame(b, node->position);
}

bool gvds_bind_conditions(struct gvds_binder *b, struct gvds_scope *scope,
                          const struct gvds_node *node, const char *clause,
                          struct gvds_exprs *conditions)
{
    if (!node || node->kind != GVDS_NODE_OPERATOR || node->op != GVDS_OP_AND)
        return !node || add_condition(b, scope, node, clause, conditions);
    GVDS_EACH(arg, node->args)
        if (!add_condition(b, scope, *arg, clause, conditions))
            return false;
    return true;
}
