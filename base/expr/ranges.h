/*
 * A predicate reduced to ranges of its columns: every row that it keeps lies inside them.
 *
 * Values become 64-bit positions that keep their order but may tie, so ranges are small, plain
 * data that can be compared without knowing any type, in any process on any host. Every doubt
 * makes a range wider, never narrower.
 */
#pragma once

#include "base/query.h"

/* Closed at both ends. NULL is at position 0, below every value. */
struct gvds_range {
    uint64_t low, high;
    uint64_t point; /* the hash of its one value, which tells tied values apart; 0 for several */
};

/* The ranges, in order of `low`, that one column's value lies in. With none, no row qualifies. */
struct gvds_column_ranges {
    uint64_t column; /* from gvds_column_id */
    uint32_t family; /* positions of different families say nothing of each other */
    struct GVDS_LIST(struct gvds_range) ranges;
};

/* All must hold, so an empty region is every row. Each column stands once. */
struct gvds_region GVDS_LIST(struct gvds_column_ranges);

enum {
    GVDS_MAX_RANGES = 64, /* for one column; more are merged */
    GVDS_MAX_REGION_COLUMNS = 8,
};

/* A hash of a column's name that is the same in every release and on every platform. */
uint64_t gvds_column_id(const char *name, size_t size);

/* Whether a comparison on this GVDS_OP_COLUMN may be trusted to mean what ours does. */
typedef bool gvds_column_test(const struct gvds_expr *column);

/*
 * Narrows `region` by conditions that all hold. Only what compares a trusted column of `relation`
 * with a CONST or a PARAM counts; anything else is taken to keep every row.
 */
bool gvds_region_narrow(struct gvds_region *region, const struct gvds_relation *relation,
                        struct gvds_exprs conditions, const struct gvds_value *params,
                        gvds_column_test *is_trusted, struct gvds_arena *arena);
/*
 * Replaces what `region` says of a column by "it has one of these values". They stand `stride`
 * values apart, as in the rows of a batch. With `values` NULL, by nothing.
 */
bool gvds_region_assign(struct gvds_region *region, const char *column,
                        const struct gvds_value *values, size_t count, size_t stride,
                        struct gvds_arena *arena);
/* False only if no row can lie in both. */
bool gvds_regions_may_overlap(struct gvds_region a, struct gvds_region b);
