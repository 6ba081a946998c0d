/* What the parts of the planner share. docs/architecture.md has its rules. */
#pragma once

#include "core/plan/plan.h"

/* The subquery that is being planned, and the outer columns that it gets as parameters. */
struct gvds_outer_scope {
    struct gvds_exprs outer;
    size_t first_param;
};

struct gvds_planner {
    struct gvds_plan *plan;
    const struct gvds_plan_request *request;
    struct gvds_arena *arena;
    struct gvds_call *call;
    struct gvds_outer_scope scope;
    enum gvds_lock lock; /* of the query whose FROM is being planned */
    /* For each relation, the last walk that met its definition. */
    unsigned *stamps, walk;
};

/* Whether the plan is being made in this mode. The plan then depends on the answer. */
bool gvds_planner_is(struct gvds_planner *planner, enum gvds_plan_mode mode);

/* resolve.c */
struct gvds_bound *gvds_plan_bind(struct gvds_planner *planner);

/* reach.c: what a part of a statement depends on. */
struct gvds_reach {
    struct gvds_source *source; /* of its tables and unknown functions; NULL if it has none */
    bool is_local;              /* no one source can run it: it has several, or pending writes */
    bool is_volatile, has_subquery;
    struct gvds_exprs free; /* the columns of relations outside it, once each */
};
bool gvds_reach_expr(struct gvds_planner *planner, const struct gvds_expr *expr,
                     struct gvds_reach *reach);
bool gvds_reach_query(struct gvds_planner *planner, const struct gvds_query *query,
                      struct gvds_reach *reach);
/* Whether `part` is the relation, or a table that it joins. */
bool gvds_relation_has(const struct gvds_relation *relation, const struct gvds_relation *part);
bool gvds_relation_is_pending(struct gvds_planner *planner, const struct gvds_relation *relation);
bool gvds_exprs_find(struct gvds_exprs exprs, const struct gvds_expr *wanted, size_t *index);
bool gvds_exprs_include(struct gvds_arena *arena, struct gvds_exprs *exprs, struct gvds_expr *expr);
/*
 * Adds what `expr` needs from the relation: its columns, and the calls of unknown functions on
 * them, which are best made by the scan.
 */
bool gvds_needs_add(struct gvds_planner *planner, const struct gvds_relation *relation,
                    struct gvds_expr *expr, struct gvds_exprs *needs);
bool gvds_needs_add_all(struct gvds_planner *planner, const struct gvds_relation *relation,
                        struct gvds_exprs exprs, struct gvds_exprs *needs);

/* simplify.c: folds constants, and turns what depends on no row into computed parameters. */
bool gvds_simplify(struct gvds_planner *planner, struct gvds_request *request, bool subqueries_too);

/* localize.c: rewrites for the evaluator, over rows that hold `columns`, on behalf of `node`. */
struct gvds_expr *gvds_localize(struct gvds_planner *planner, struct gvds_node *node,
                                struct gvds_exprs columns, struct gvds_expr *expr);
bool gvds_localize_all(struct gvds_planner *planner, struct gvds_node *node,
                       struct gvds_exprs columns, struct gvds_exprs exprs,
                       struct gvds_exprs *local);

/* node.c: each returns NULL if its input is NULL, and the input itself if there is nothing to do.
 */
struct gvds_node *gvds_node_over(struct gvds_planner *planner, enum gvds_node_kind kind,
                                 struct gvds_node *input);
bool gvds_node_add_input(struct gvds_planner *planner, struct gvds_node *node,
                         struct gvds_node *input);
struct gvds_node *gvds_node_values(struct gvds_planner *planner, struct gvds_exprs columns,
                                   size_t row_count, struct gvds_exprs values);
struct gvds_node *gvds_node_filter(struct gvds_planner *planner, struct gvds_node *input,
                                   struct gvds_exprs conditions);
struct gvds_node *gvds_node_project(struct gvds_planner *planner, struct gvds_node *input,
                                    struct gvds_exprs outputs);
struct gvds_node *gvds_node_aggregate(struct gvds_planner *planner, struct gvds_node *input,
                                      struct gvds_exprs groups, struct gvds_exprs aggregates);
struct gvds_node *gvds_node_distinct(struct gvds_planner *planner, struct gvds_node *input);
/* Keeps the columns at these places. */
struct gvds_node *gvds_node_pick(struct gvds_planner *planner, struct gvds_node *input,
                                 struct gvds_indexes places);
double gvds_estimate_filtered(double rows, struct gvds_exprs conditions);

/* look_up.c: lets the join send its keys to the source of its probe side, if that may pay. */
bool gvds_plan_look_up(struct gvds_planner *planner, struct gvds_node *join);

/* fragment.c: offers parts of the statement to their source. */
const struct gvds_program *gvds_compile_query(struct gvds_source *source,
                                              const struct gvds_query *query,
                                              struct gvds_arena *arena, struct gvds_diag *diag);
/* Sets `source` if one source can run all of the query exactly, and else to NULL. */
bool gvds_fragment_accepted(struct gvds_planner *planner, const struct gvds_query *query,
                            struct gvds_source **source);
bool gvds_write_accepted(struct gvds_planner *planner, const struct gvds_request *request,
                         bool *is_accepted);
/* Sets `source` to NULL unless it can keep the view. */
bool gvds_view_accepted(struct gvds_planner *planner, const struct gvds_request *request,
                        struct gvds_source **source);
struct gvds_node *gvds_fragment_scan(struct gvds_planner *planner, struct gvds_source *source,
                                     const struct gvds_query *query);
/* Reads a relation that its source can scan, with what filters it can apply. */
struct gvds_node *gvds_fragment_read(struct gvds_planner *planner, struct gvds_source *source,
                                     struct gvds_relation *relation, struct gvds_exprs filters,
                                     struct gvds_exprs needs);

/* query.c: the node's columns are the query's outputs. */
struct gvds_node *gvds_plan_query(struct gvds_planner *planner, const struct gvds_query *query);

/* relation.c and join.c: the node has every column of `needs`, and has applied the filters. */
struct gvds_node *gvds_plan_relation(struct gvds_planner *planner, struct gvds_relation *relation,
                                     struct gvds_exprs filters, struct gvds_exprs needs);
struct gvds_node *gvds_plan_join(struct gvds_planner *planner, struct gvds_relation *relation,
                                 struct gvds_exprs filters, struct gvds_exprs needs);
struct gvds_node *gvds_node_join(struct gvds_planner *planner, struct gvds_node *probe,
                                 struct gvds_node *build, struct gvds_exprs conditions);

/* footprint.c: fills the plan's reads. Call it before the computed parameters are localized. */
bool gvds_plan_reads(struct gvds_planner *planner);

/* write.c: fills the plan's steps. */
bool gvds_plan_write(struct gvds_planner *planner);
