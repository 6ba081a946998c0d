/* What a plan reads and writes, in the terms of the cache. */
#pragma once

#include "core/plan/node.h"

/* One table that a SELECT reads: a footprint that lacks only its region. */
struct gvds_table_read {
    const struct gvds_relation *relation;
    struct gvds_footprint footprint;
    struct gvds_exprs conditions; /* that every row which matters meets */
};

/* Why a SELECT is never cached, whatever the settings. */
enum gvds_uncached {
    GVDS_CACHEABLE,
    GVDS_UNCACHED_NO_TABLE,
    GVDS_UNCACHED_VOLATILE,
    GVDS_UNCACHED_PASSED_THROUGH,
    GVDS_UNCACHED_LOCKING,
    GVDS_UNCACHED_UNSTEADY,
    GVDS_UNCACHED_TOO_MANY_SCANS,
};

struct gvds_reads {
    enum gvds_uncached uncached;
    struct GVDS_LIST(struct gvds_table_read) tables;
    bool is_look_up; /* of at most a few rows by their keys: as cheap as checking a token */
};

uint64_t gvds_table_id(const struct gvds_table *table);
/* Appends a footprint for each table. `params` has the statement's own parameters. */
bool gvds_read_footprints(const struct gvds_reads *reads, const struct gvds_value *params,
                          struct gvds_footprints *footprints, struct gvds_arena *arena);

/* Rows that are about to be written. */
struct gvds_write_facts {
    const struct gvds_request *request;
    struct gvds_indexes columns;     /* that an INSERT assigns */
    const struct gvds_batch *values; /* of those columns; NULL if they are not known */
    const struct gvds_value *params; /* NULL if they are not known */
};
/* Appends one footprint, or for an UPDATE two: the rows before, and after. */
bool gvds_write_footprints(const struct gvds_write_facts *facts, struct gvds_footprints *footprints,
                           struct gvds_arena *arena);
