/* Scalar functions and aggregates. Each overload is one constant entry of a table. */
#pragma once

#include "base/expr/eval.h"

enum gvds_volatility {
    GVDS_IMMUTABLE,
    GVDS_STABLE,   /* fixed for one statement, like now() */
    GVDS_VOLATILE, /* like random() */
};

/* Backends know an overload by PostgreSQL's name for it, and by the types of its arguments. */
const char *gvds_function_name(const struct gvds_function *function);
enum gvds_volatility gvds_function_volatility(const struct gvds_function *function);
const char *gvds_aggregate_name(const struct gvds_aggregate *aggregate);

/*
 * The running state of one GVDS_OP_AGGREGATE for one group: `gvds_aggregate_size` bytes, aligned
 * for any type, which start as zeros. The caller applies DISTINCT, FILTER and ORDER BY.
 */
size_t gvds_aggregate_size(const struct gvds_expr *call);
/* Takes one row's arguments, NULLs too. What the state must keep goes to `eval->arena`. */
bool gvds_aggregate_add(struct gvds_eval *eval, const struct gvds_expr *call, void *state,
                        const struct gvds_value *args);
bool gvds_aggregate_finish(struct gvds_eval *eval, const struct gvds_expr *call, const void *state,
                           struct gvds_value *out);
