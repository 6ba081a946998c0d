/* Putting rows in order. */
#pragma once

#include "base/batch.h"
#include "base/expr/expr.h"

/* Each key's expression is a slot. */
int gvds_row_compare(struct gvds_sort_keys keys, const struct gvds_value *a,
                     const struct gvds_value *b);
/* The batch's rows in order, equal ones as they came, in an array that the caller frees; or NULL.
 */
const struct gvds_value **gvds_rows_in_order(struct gvds_sort_keys keys,
                                             const struct gvds_batch *rows);
