/* What a grouped query may read outside its aggregates. */
#include "core/bind/binder.h"

struct grouping {
    struct gvds_binder *binder;
    const struct gvds_scope *scope;
    struct gvds_expr_set *groups;
};

static bool is_key_grouped(const struct grouping *g, const struct gvds_relation *relation)
{
    const struct gvds_index *key =
        relation->kind == GVDS_RELATION_TABLE ? gvds_table_primary_key(relation->table) : NULL;
    if (!key)
        return false;
    GVDS_EACH(index, key->columns) {
        struct gvds_expr column = {
            .op = GVDS_OP_COLUMN,
            .type = relation->table->columns.items[*index].type,
            .index = *index,
            .relation = relation,
        };
        if (!gvds_expr_set_has(g->groups, &column))
            return false;
    }
    return true;
}

/* Whether it is a column of this query with no one value in a group, and an error was posted. */
static bool is_loose_column(const struct gvds_expr *expr, void *context)
{
    const struct grouping *g = context;
    if (expr->op != GVDS_OP_COLUMN || item_of(expr->relation)->scope != g->scope ||
        gvds_expr_set_has(g->groups, expr))
        return false;
    /* Grouping by what the key already decides changes no group. */
    if (is_key_grouped(g, expr->relation))
        return !gvds_expr_set_add(g->groups, (struct gvds_expr *)expr, g->binder->arena);
    return !gvds_fail(
        g->binder->diag, GVDS_STATE_SYNTAX,
        "column \"%s.%s\" must appear in the GROUP BY clause or be used in an aggregate function",
        expr->relation->alias, gvds_column_of(expr)->name);
}

static bool check(struct grouping *g, const struct gvds_expr *expr)
{
    /* A function that only its source knows may be an aggregate. */
    if (expr->op == GVDS_OP_AGGREGATE || expr->op == GVDS_OP_REMOTE || gvds_expr_is_given(expr))
        return true;
    if (expr->op == GVDS_OP_COLUMN)
        return !is_loose_column(expr, g);
    if (gvds_expr_set_has(g->groups, expr))
        return true;
    GVDS_EACH(arg, expr->args)
        if (!check(g, *arg))
            return false;
    return !gvds_op_is_subquery(expr->op) || !gvds_query_any(expr->query, is_loose_column, g);
}

bool gvds_bind_grouped(struct gvds_binder *b, const struct gvds_scope *scope,
                       struct gvds_expr_set *groups, const struct gvds_expr *expr)
{
    return check(&(struct grouping){b, scope, groups}, expr);
}
