/*
 * Conditions in the query DSL.
 *
 * Only a list of ids is exact. Any field may hold an array, whose elements satisfy tests
 * separately, and the index keeps rounded, coerced or normalised forms of what _source shows. So a
 * test of a field asks for every document that could satisfy it, and the core checks the rows.
 */
#pragma once

#include "backends/document/condition.h"
#include "base/buffer.h"

enum gvds_push es_judge(const struct gvds_table *table, const struct gvds_condition *test);
/* Moves tests of `id` onto `_id`, so that one column stands for the key. */
void es_condition_unify(const struct gvds_table *table, struct gvds_condition *condition);
bool es_condition_tests_only_ids(const struct gvds_condition *condition);
/* Writes one query for a bound condition. */
bool es_query_write(struct gvds_buffer *out, const struct gvds_table *table,
                    const struct gvds_condition *bound, struct gvds_arena *arena);
/* Outlines the query for an unbound one. */
void es_query_explain(struct gvds_buffer *out, const struct gvds_table *table,
                      const struct gvds_condition *condition);

/* Whether a document can have this id. The server refuses to be asked for any other. */
bool es_id_is_possible(const struct gvds_value *id);
