/*
 * Conditions as MongoDB filters.
 *
 * The server compares only values of like type, and looks inside arrays. So a test is written for
 * the column's usual types, and lets every other type through. If the column is known to hold
 * others, that is a superset. If not, it is exact: the reader fails on a misfit that comes through.
 */
#pragma once

#include "backends/document/condition.h"
#include "backends/mongodb/row.h"

enum gvds_push gvds_mongo_judge(const struct gvds_table *table, const struct gvds_condition *test);
/* Has the shape test each column that the unbound condition relies on. */
bool gvds_mongo_watch(struct gvds_mongo_shape *shape, const struct gvds_condition *condition,
                      struct gvds_arena *arena);

struct gvds_mongo_filter {
    const struct gvds_table *table;
    struct gvds_arena *arena;
    struct gvds_diag *diag;
    bool drops_misfits; /* for a view, which has no reader to report them */
};
/* Adds the terms of a bound condition to an empty filter. Fails for a value that BSON lacks. */
bool gvds_mongo_write_filter(const struct gvds_mongo_filter *filter,
                             const struct gvds_condition *bound, bson_t *out);
/* The same for EXPLAIN: an outline of an unbound condition, with ? for each parameter. */
void gvds_mongo_explain_filter(struct gvds_buffer *out, const struct gvds_table *table,
                               const struct gvds_condition *condition);

/*
 * If the bound condition only looks up one ObjectId's digits, sets the forms in which they may be
 * stored, the likelier first, and returns how many. Returns 0 if both forms are known to be in use.
 */
size_t gvds_mongo_id_forms(const struct gvds_table *table, const struct gvds_condition *bound,
                           bson_value_t forms[2]);
