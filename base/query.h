/* A bound SELECT: what the binder makes of a statement, and the fragment a backend is offered. */
#pragma once

#include "base/expr/expr.h"
#include "base/table.h"

enum gvds_relation_kind {
    GVDS_RELATION_TABLE,
    GVDS_RELATION_NATIVE,  /* native_text: native('source', 'text') */
    GVDS_RELATION_DERIVED, /* query; cannot see its neighbours in FROM */
    GVDS_RELATION_VALUES,  /* values: row after row, each as wide as the table */
    GVDS_RELATION_SET,     /* set, all, branches: the outputs of each have the table's kinds */
    GVDS_RELATION_JOIN,    /* join, left, right, conditions */
};

/* The binder turns a RIGHT JOIN round; a cross join is an inner one with no condition. */
enum gvds_join {
    GVDS_JOIN_INNER,
    GVDS_JOIN_LEFT,
    GVDS_JOIN_FULL,
};

enum gvds_set {
    GVDS_SET_UNION,
    GVDS_SET_INTERSECT,
    GVDS_SET_EXCEPT,
};

/* An item of FROM. Each stands in one place only: a WITH query is bound anew at each use. */
struct gvds_relation {
    enum gvds_relation_kind kind;
    unsigned id;                    /* unique in the statement, from 0 */
    const char *alias;              /* for messages; NULL for a join */
    const struct gvds_table *table; /* NULL for a join; only `columns` unless it is a TABLE */
    struct gvds_source *source;     /* of a TABLE or NATIVE; opaque to backends */
    const char *native_text;
    struct gvds_query *query;
    struct gvds_exprs values;
    enum gvds_set set;
    bool all;
    struct GVDS_LIST(struct gvds_query *) branches; /* two or more, combined from the left */
    enum gvds_join join;
    struct gvds_relation *left, *right;
    struct gvds_exprs conditions; /* all must hold */
};

enum gvds_lock {
    GVDS_LOCK_NONE,
    GVDS_LOCK_SHARE,
    GVDS_LOCK_UPDATE,
};

/*
 * When `is_grouped`, the expressions of having, outputs and order read this query's relations
 * only through aggregates, and through parts that are gvds_expr_equal to one of `groups`.
 * When `distinct`, each sort key is equal to an output.
 */
struct gvds_query {
    struct gvds_relation *from; /* NULL for one row with no columns */
    struct gvds_exprs filters;  /* all must hold */
    bool is_grouped;            /* with no `groups`, into exactly one row */
    struct gvds_exprs groups;
    struct gvds_exprs having;  /* all must hold */
    struct gvds_exprs outputs; /* a fragment may have none: then only the number of rows counts */
    bool distinct;
    struct gvds_sort_keys order;
    struct gvds_expr *limit, *offset; /* bigint, or NULL; in a fragment, given and never negative */
    enum gvds_lock lock;
};

/* gvds_expr_any over every expression of the query, or of the relation, nested ones included. */
bool gvds_query_any(const struct gvds_query *query, gvds_expr_test *test, void *context);
bool gvds_relation_any(const struct gvds_relation *relation, gvds_expr_test *test, void *context);

/* The column that a GVDS_OP_COLUMN names. */
static inline const struct gvds_column *gvds_column_of(const struct gvds_expr *expr)
{
    return &expr->relation->table->columns.items[expr->index];
}
