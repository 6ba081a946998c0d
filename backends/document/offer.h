/* What every document store answers to an offer. */
#pragma once

#include "backends/document/condition.h"

/*
 * Accepts a SELECT from one table or native text: the scan, outputs that are plain columns, and a
 * table's filters as `judge` finds them. Judges the filters of an UPDATE or DELETE too, but not
 * its outputs. Returns the relation, so that the backend can accept more, or else NULL.
 */
const struct gvds_relation *gvds_document_offer(const struct gvds_request *request,
                                                gvds_judge *judge, struct gvds_reply *reply);

/* Whether the query is ungrouped, and gives nothing but columns of its FROM as they are. */
bool gvds_query_is_projection(const struct gvds_query *query);
/* Whether it makes one group, and gives nothing but count(*), once or more. */
bool gvds_query_is_count(const struct gvds_query *query);
/* A fragment's LIMIT or OFFSET, or `otherwise` if it has none or that is NULL. */
int64_t gvds_row_bound(const struct gvds_expr *bound, const struct gvds_value *params,
                       int64_t otherwise);
