/*
 * The only ordering and hashing of values: PostgreSQL's, with the C collation. Both values have
 * one kind, or are both integers or both timestamps. NULL equals NULL and sorts last.
 */
#pragma once

#include "base/value.h"

int gvds_value_compare(const struct gvds_value *a, const struct gvds_value *b);
bool gvds_value_equal(const struct gvds_value *a, const struct gvds_value *b);
/* Equal values hash alike: 1.0 and 1.00, 0 and -0, a smallint and a bigint. */
uint64_t gvds_value_hash(const struct gvds_value *value, uint64_t seed);
