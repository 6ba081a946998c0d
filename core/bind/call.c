/* Calls of our functions, of aggregates, and of functions that only a source knows. */
#include "base/expr/scan.h"
#include "core/bind/binder.h"

/* PostgreSQL lets the name of a type be called as a cast. */
static enum gvds_kind cast_kind(const char *name)
{
    static const char *const names[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = "bool",  [GVDS_INT16] = "int2",     [GVDS_INT32] = "int4",
        [GVDS_INT64] = "int8", [GVDS_FLOAT32] = "float4", [GVDS_FLOAT64] = "float8",
        [GVDS_DATE] = "date",  [GVDS_TEXT] = "text",
    };
    for (enum gvds_kind kind = 0; kind < GVDS_KIND_COUNT; kind++)
        if (names[kind] && strcmp(names[kind], name) == 0)
            return kind;
    return GVDS_UNKNOWN;
}

/* The name goes into another database's SQL as it stands. */
static bool is_safe_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        bool starts_part = c == name || c[-1] == '.';
        if (!gvds_ascii_is_letter(*c) && *c != '_' &&
            (starts_part || (!gvds_ascii_is_digit(*c) && *c != '.')))
            return false;
    }
    return true;
}

static struct gvds_expr *bind_remote(struct gvds_binder *b, const struct gvds_node *node,
                                     struct gvds_expr **args)
{
    const struct gvds_call_syntax *call = node->call;
    if (!call->spelling)
        return no_result(gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED, "%s %s is not supported",
                                   call->label ? "the function" : "the operator", call->name));
    if (!is_safe_name(call->spelling))
        return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX, "function \"%s\" does not exist",
                                   call->spelling));
    for (size_t i = 0; i < node->args.count; i++)
        args[i] = gvds_type_settle(&b->typing, args[i]);
    struct gvds_expr *expr =
        gvds_expr_new(b->arena, GVDS_OP_REMOTE, gvds_type_of(GVDS_UNKNOWN), node->args.count, args);
    if (!expr)
        return NULL;
    expr->name = call->spelling;
    expr->source = b->source;
    return b->resolver->type_remote(b->resolver, expr) ? expr : NULL;
}

static bool bind_aggregate_order(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_call_syntax *call, struct gvds_expr **args,
                                 struct gvds_expr *aggregate)
{
    GVDS_EACH(item, call->order) {
        struct gvds_sort_key key = {
            gvds_type_settle(&b->typing, gvds_bind_expr(b, scope, item->node)), item->descending,
            item->nulls_first};
        if (!key.expr)
            return false;
        size_t i = 0;
        while (call->distinct && i < aggregate->args.count && !gvds_expr_equal(args[i], key.expr))
            i++;
        if (call->distinct && i == aggregate->args.count)
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                             "in an aggregate with DISTINCT, ORDER BY expressions must appear in "
                             "the argument list");
        if (!GVDS_APPEND(b->arena, aggregate->order, key))
            return false;
    }
    return true;
}

static struct gvds_expr *bind_aggregate_parts(struct gvds_binder *b, struct gvds_scope *scope,
                                              const struct gvds_node *node)
{
    const struct gvds_call_syntax *call = node->call;
    struct gvds_expr **args = gvds_bind_args(b, scope, node);
    struct gvds_expr *expr =
        args ? gvds_type_call(&b->typing, call->name, node->args.count, args) : NULL;
    if (!expr)
        return NULL;
    if (!node->args.count && !call->is_star)
        return no_result(
            gvds_fail(b->diag, GVDS_STATE_SYNTAX, "%s needs an argument, or *", call->name));
    expr->distinct = call->distinct;
    if (call->filter &&
        !(expr->filter = gvds_bind_truth(b, gvds_bind_expr(b, scope, call->filter), "FILTER")))
        return NULL;
    return bind_aggregate_order(b, scope, call, args, expr) ? expr : NULL;
}

static size_t outer_column_reads(const struct gvds_scope *scope)
{
    size_t reads = 0;
    while ((scope = scope->outer))
        reads += scope->column_reads;
    return reads;
}

static struct gvds_expr *bind_aggregate(struct gvds_binder *b, struct gvds_scope *scope,
                                        const struct gvds_node *node)
{
    const char *clause = scope->clause;
    size_t reads = scope->column_reads, outer_reads = outer_column_reads(scope);
    scope->clause = "the arguments of an aggregate";
    struct gvds_expr *expr = bind_aggregate_parts(b, scope, node);
    scope->clause = clause;
    if (!expr)
        return NULL;
    /* In SQL, such an aggregate belongs to the outer query. */
    if (scope->column_reads == reads && outer_column_reads(scope) != outer_reads)
        return no_result(
            gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED,
                      "an aggregate of an outer query's columns alone is not supported"));
    if (clause)
        return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                                   "aggregate functions are not allowed in %s", clause));
    scope->aggregates++;
    return expr;
}

struct gvds_expr *gvds_bind_call(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_node *node)
{
    const struct gvds_call_syntax *call = node->call;
    enum gvds_callable callable = gvds_callable_find(call->name);
    if (callable == GVDS_CALLABLE_AGGREGATE)
        return bind_aggregate(b, scope, node);
    if (call->is_star || call->distinct || call->filter || call->order.count)
        return no_result(gvds_fail(
            b->diag, callable ? GVDS_STATE_SYNTAX : GVDS_STATE_UNSUPPORTED,
            "%s is not a known aggregate, so it cannot take *, DISTINCT, FILTER or ORDER BY",
            call->name));
    size_t count = node->args.count;
    struct gvds_expr **args = gvds_bind_args(b, scope, node);
    if (!args)
        return NULL;
    if (callable)
        return (call->is_odbc ? gvds_type_odbc_call : gvds_type_call)(&b->typing, call->name, count,
                                                                      args);
    enum gvds_kind kind = count == 1 ? cast_kind(call->name) : GVDS_UNKNOWN;
    return kind ? gvds_type_cast(&b->typing, args[0], gvds_type_of(kind), GVDS_EXPLICIT)
                : bind_remote(b, node, args);
}
