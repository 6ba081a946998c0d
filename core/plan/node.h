/*
 * The steps that produce rows. A node's `columns` say, as bound expressions, what its rows hold.
 * Its other expressions are local: they read the input's row through GVDS_OP_SLOT.
 */
#pragma once

#include "core/catalog/source.h"

enum gvds_node_kind {
    GVDS_NODE_SCAN,      /* source, query, program */
    GVDS_NODE_OVERLAY,   /* source: the input, its key first, with the pending writes laid over */
    GVDS_NODE_VALUES,    /* exprs: `row_count` rows, one after another */
    GVDS_NODE_FILTER,    /* exprs: all must hold */
    GVDS_NODE_PROJECT,   /* exprs */
    GVDS_NODE_JOIN,      /* keys; exprs: more conditions, over the joined row */
    GVDS_NODE_AGGREGATE, /* exprs: the groups; aggregates */
    GVDS_NODE_SORT,      /* order, of slots; limit and offset, if only the top rows matter */
    GVDS_NODE_LIMIT,     /* limit, offset */
    GVDS_NODE_APPEND,
    GVDS_NODE_SET, /* set, all: INTERSECT or EXCEPT of two inputs */
};

/* A join streams its first input past a hash table of its second. Its rows hold both in turn. */
enum gvds_join_side {
    GVDS_PROBE,
    GVDS_BUILD,
};

enum {
    GVDS_LOOK_UP_SIZES = 6
};

/* How a scan that feeds a join can be narrowed to the keys of the join's other side. */
struct gvds_look_up {
    size_t key; /* which of the join's */
    struct gvds_expr *column;
    struct gvds_type key_type;
    const struct gvds_program *programs[GVDS_LOOK_UP_SIZES]; /* each made when first needed */
};

struct gvds_node {
    enum gvds_node_kind kind;
    struct gvds_exprs columns;
    struct GVDS_LIST(struct gvds_node *) inputs;
    double rows;        /* an estimate */
    bool is_correlated; /* it or an input reads the row of an outer query */
    struct gvds_exprs exprs;

    struct gvds_source *source;
    const struct gvds_query *query;
    const struct gvds_program *program;
    struct gvds_look_up *look_up; /* or NULL */
    size_t scan_index;            /* in the plan's list */
    bool replays;                 /* read once, however often its subquery runs */
    size_t row_count;
    struct gvds_exprs keys[2];
    bool keeps[2]; /* a row of this side that matches nothing comes out with NULLs */
    struct gvds_exprs aggregates;
    struct gvds_sort_keys order;
    struct gvds_expr *limit, *offset;
    enum gvds_set set;
    bool all;
};

/* A subquery that runs here. The last arguments of its expression become parameters. */
struct gvds_subplan {
    struct gvds_node *root;
    size_t index; /* in the plan's list */
    size_t first_param, param_count;
    bool is_volatile; /* must run again for each row, even with no parameters */
};
