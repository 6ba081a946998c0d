/* A set of expressions, told apart by gvds_expr_equal, in the order in which they came. */
#pragma once

#include "base/expr/expr.h"

/* All zeros is an empty set. */
struct gvds_expr_set {
    struct gvds_exprs members;
    struct gvds_expr **slots; /* a hash table, once there are more than a few */
    size_t slot_count;
};

bool gvds_expr_set_has(const struct gvds_expr_set *set, const struct gvds_expr *expr);
/* Does nothing if the set has it. False if `expr` is NULL. */
bool gvds_expr_set_add(struct gvds_expr_set *set, struct gvds_expr *expr, struct gvds_arena *arena);
