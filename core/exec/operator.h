/* The local operators: one for each node of a plan. Each pulls batches from its inputs. */
#pragma once

#include "core/exec/run.h"

/* An operator's own struct starts with this, and is `size` zeroed bytes to begin with. */
struct gvds_operator {
    const struct gvds_operator_class *class;
    const struct gvds_node *node;
    struct gvds_run *run;
    struct gvds_operator **inputs;
    struct gvds_batch out;
    int64_t rows, time_us; /* in this execution */
};

enum gvds_reset {
    GVDS_RESET_REWIND, /* for the next row of an outer query: keep what does not depend on it */
    GVDS_RESET_ALL,
};

struct gvds_operator_class {
    size_t size;
    bool is_hungry; /* holds rows, up to its share of the memory limit */
    /* Optional. Takes what it needs for good from the run's arena. */
    bool (*init)(struct gvds_operator *op);
    /* As gvds_operator_next, with `out` empty. */
    const struct gvds_batch *(*next)(struct gvds_operator *op);
    /* Optional. Returns to the start, and frees what is not `out` or in the run's arena. */
    void (*reset)(struct gvds_operator *op, enum gvds_reset reset);
};

extern const struct gvds_operator_class gvds_scan_class, gvds_overlay_class, gvds_values_class,
    gvds_filter_class, gvds_project_class, gvds_join_class, gvds_aggregate_class, gvds_sort_class,
    gvds_limit_class, gvds_append_class, gvds_set_class;

struct gvds_operator *gvds_operator_new(struct gvds_run *run, const struct gvds_node *node);
/* Rows that stay valid until the next call; a count of 0 at the end; NULL on failure. */
const struct gvds_batch *gvds_operator_next(struct gvds_operator *op);
void gvds_operator_reset(struct gvds_operator *op, enum gvds_reset reset);
void gvds_operator_free(struct gvds_operator *op);
size_t gvds_operator_memory(const struct gvds_operator *op);

static inline struct gvds_diag *gvds_operator_diag(const struct gvds_operator *op)
{
    return &op->run->call->diag;
}

/* Sends a scan's request now, if its link is free. */
bool gvds_scan_start_early(struct gvds_operator *op);

/* Tells a join's probe side, before it is read, that only the keys of these rows can match. */
bool gvds_scan_narrow(struct gvds_operator *probe, const struct gvds_batch *keyed_rows);

bool gvds_eval_all(struct gvds_eval *eval, struct gvds_exprs exprs, struct gvds_value *values);
/* Sets `holds` if every condition is true. */
bool gvds_eval_conditions(struct gvds_eval *eval, struct gvds_exprs conditions, bool *holds);

/* subquery.c */
struct gvds_subquery *gvds_subquery_new(struct gvds_run *run, const struct gvds_subplan *subplan);
struct gvds_operator *gvds_subquery_root(const struct gvds_subquery *subquery);
bool gvds_subquery_eval(struct gvds_eval *eval, const struct gvds_expr *expr,
                        struct gvds_value *out);
void gvds_subquery_reset(struct gvds_subquery *subquery);
