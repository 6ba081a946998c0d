/*
 * Typed expressions, as the binder makes them and as backends and the evaluator read them.
 *
 * Conversions are explicit CAST nodes, so the operands of a comparison, IN or CASE have one kind.
 * Two cases need no cast in a comparison or IN: integers of any width, and the two timestamps.
 * BETWEEN, simple CASE, NOT IN, NOT LIKE, IS NOT NULL and IS TRUE are spelt with the nodes below.
 */
#pragma once

#include "base/list.h"
#include "base/value.h"

enum gvds_op {
    GVDS_OP_CONST,  /* value */
    GVDS_OP_PARAM,  /* index, from 0 */
    GVDS_OP_COLUMN, /* relation, index: a column of relation->table, perhaps of an outer query */
    GVDS_OP_SLOT,   /* index into the evaluator's row; never offered to a backend */

    GVDS_OP_AND, /* two or more arguments */
    GVDS_OP_OR,
    GVDS_OP_NOT,
    GVDS_OP_EQ,
    GVDS_OP_NE,
    GVDS_OP_LT,
    GVDS_OP_LE,
    GVDS_OP_GT,
    GVDS_OP_GE,
    GVDS_OP_NOT_DISTINCT,
    GVDS_OP_IS_NULL,
    GVDS_OP_IN,    /* the tested value, then the list */
    GVDS_OP_LIKE,  /* text, pattern, escape: always three, and '' means no escape */
    GVDS_OP_ILIKE, /* the same */

    GVDS_OP_ADD, /* on numbers of one kind, or on dates, times and intervals */
    GVDS_OP_SUBTRACT,
    GVDS_OP_MULTIPLY,
    GVDS_OP_DIVIDE,
    GVDS_OP_MODULO,
    GVDS_OP_NEGATE,
    GVDS_OP_CONCAT,

    GVDS_OP_CAST,      /* to `type`; coercion */
    GVDS_OP_CASE,      /* condition, result, ..., and always the ELSE result */
    GVDS_OP_COALESCE,  /* one or more arguments */
    GVDS_OP_FUNCTION,  /* function */
    GVDS_OP_AGGREGATE, /* aggregate, distinct, filter, order; count(*) has no argument */
    GVDS_OP_REMOTE,    /* name, source: a function that only that source knows */

    GVDS_OP_SCALAR, /* query: its one value, NULL for no row, 21000 for several */
    GVDS_OP_EXISTS, /* query */
    GVDS_OP_ANY,    /* query, comparison: `argument comparison ANY (query)`; IN and ALL too */
};

/* PostgreSQL's three contexts, each of which allows the casts of those before it. */
enum gvds_coercion {
    GVDS_IMPLICIT,
    GVDS_ASSIGNMENT, /* text that is too long fails with 22001 */
    GVDS_EXPLICIT,   /* text that is too long is cut */
};

struct gvds_exprs GVDS_LIST(struct gvds_expr *);

struct gvds_sort_key {
    struct gvds_expr *expr;
    bool descending, nulls_first;
};
struct gvds_sort_keys GVDS_LIST(struct gvds_sort_key);

struct gvds_expr {
    enum gvds_op op;
    struct gvds_type type;
    struct gvds_exprs args;
    union {
        struct gvds_value value;
        struct {
            size_t index;
            const struct gvds_relation *relation;
        };
        enum gvds_coercion coercion;
        const struct gvds_function *function;
        struct {
            const struct gvds_aggregate *aggregate;
            bool distinct;
            struct gvds_expr *filter; /* or NULL */
            struct gvds_sort_keys order;
        };
        struct {
            const char *name; /* letters, digits, `_` and `.` only */
            struct gvds_source *source;
        };
        struct {
            struct gvds_query *query;
            enum gvds_op comparison;
            struct gvds_subplan *subplan; /* set by the planner when it runs the query here */
        };
    };
};

/*
 * Constructors that check no types; base/expr/typing.h has those that do. Each returns NULL if
 * memory runs out or an argument is NULL, so calls can nest.
 */
struct gvds_expr *gvds_expr_new(struct gvds_arena *arena, enum gvds_op op, struct gvds_type type,
                                size_t count, struct gvds_expr *const *args);
/* Borrows the value's bytes. */
struct gvds_expr *gvds_expr_const(struct gvds_arena *arena, struct gvds_type type,
                                  struct gvds_value value);
struct gvds_expr *gvds_expr_param(struct gvds_arena *arena, struct gvds_type type, size_t index);
struct gvds_expr *gvds_expr_slot(struct gvds_arena *arena, struct gvds_type type, size_t index);
struct gvds_expr *gvds_expr_column(struct gvds_arena *arena, const struct gvds_relation *relation,
                                   size_t index);

/* A copy of one node, with a list of arguments of its own. */
struct gvds_expr *gvds_expr_clone(struct gvds_arena *arena, const struct gvds_expr *expr);

/* Whether both compute the same thing in the same way. Subqueries are equal only if shared. */
bool gvds_expr_equal(const struct gvds_expr *a, const struct gvds_expr *b);
/* Appends the operands of nested ANDs, or else the expression itself. */
bool gvds_expr_conjuncts(struct gvds_arena *arena, struct gvds_expr *expr, struct gvds_exprs *out);
/*
 * Whether `test` holds for the expression or any part of it, those of subqueries included.
 * Parents come before their children, and the first match ends the walk.
 */
typedef bool gvds_expr_test(const struct gvds_expr *expr, void *context);
bool gvds_expr_any(const struct gvds_expr *expr, gvds_expr_test *test, void *context);
bool gvds_expr_has_op(const struct gvds_expr *expr, enum gvds_op op);

static inline bool gvds_op_is_comparison(enum gvds_op op)
{
    return op >= GVDS_OP_EQ && op <= GVDS_OP_GE;
}

/* `order` is negative, zero or positive, as from gvds_value_compare. */
static inline bool gvds_comparison_holds(enum gvds_op op, int order)
{
    if (!order)
        return op == GVDS_OP_EQ || op == GVDS_OP_LE || op == GVDS_OP_GE;
    return op == GVDS_OP_NE || (order < 0 ? op == GVDS_OP_LT || op == GVDS_OP_LE
                                          : op == GVDS_OP_GT || op == GVDS_OP_GE);
}

static inline bool gvds_op_is_subquery(enum gvds_op op)
{
    return op >= GVDS_OP_SCALAR && op <= GVDS_OP_ANY;
}

/* Known before the first row is read. */
static inline bool gvds_expr_is_given(const struct gvds_expr *expr)
{
    return expr->op == GVDS_OP_CONST || expr->op == GVDS_OP_PARAM;
}

static inline const struct gvds_value *gvds_expr_given(const struct gvds_expr *expr,
                                                       const struct gvds_value *params)
{
    return expr->op == GVDS_OP_CONST ? &expr->value : &params[expr->index];
}
