/* The only evaluator. */
#pragma once

#include "base/diag.h"
#include "base/expr/expr.h"

struct gvds_eval {
    const struct gvds_value *row;    /* what GVDS_OP_SLOT indexes */
    const struct gvds_value *params; /* what GVDS_OP_PARAM indexes */
    int64_t now_us;                  /* what now() gives */
    struct gvds_arena *arena;        /* for the bytes of results */
    struct gvds_diag *diag;
    /* Evaluates the subquery operators; NULL where there are none. */
    bool (*subquery)(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out);
    void *context; /* for `subquery` */
};

/*
 * The expression holds no COLUMN, AGGREGATE or REMOTE. The result is NULL or has the expression's
 * kind, and may borrow from the row, the parameters, the expression or the arena.
 */
bool gvds_eval(struct gvds_eval *eval, const struct gvds_expr *expr, struct gvds_value *out);

/*
 * Speeds up evaluation of one node whose arguments are final, such as by sorting a long constant
 * IN list. Optional; the node keeps its meaning but must no longer be offered to a backend.
 */
bool gvds_eval_tune(struct gvds_expr *expr, struct gvds_arena *arena);
