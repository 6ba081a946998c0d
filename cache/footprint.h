/* What a result was read from, or what a write may change. */
#pragma once

#include "base/expr/ranges.h"

/* Servers and tables are known by hashes that are the same in every process on every host. */
struct gvds_footprint {
    uint64_t server; /* never 0 */
    uint64_t table;  /* of its schema and name; 0 for all that the server holds */
    /* Rows come or go, or are read whole: this meets any columns, even the none of count(*). */
    bool has_all_columns;
    struct GVDS_LIST(uint64_t) columns; /* from gvds_column_id, in rising order */
    struct gvds_region region;
};
struct gvds_footprints GVDS_LIST(struct gvds_footprint);

/* Whether the write may change the result of the read. */
bool gvds_footprints_meet(const struct gvds_footprint *write, const struct gvds_footprint *read);
