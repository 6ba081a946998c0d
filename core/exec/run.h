/* The running state of a plan. It serves one execution after another without allocating again. */
#pragma once

#include "base/expr/eval.h"
#include "core/exec/overlay.h"
#include "core/plan/plan.h"

struct gvds_run;

/* One scan, in one execution. */
struct gvds_scan_log {
    struct gvds_outcome asked;
    struct gvds_change_token token; /* of all its runs, as is the expiry */
    int64_t expires_ms;
    bool has_run, has_ended;
    bool is_sound; /* it saw just what any other connection with its login would */
};

/* Hears of rows just before a step writes them. */
typedef bool gvds_write_listener(void *context, const struct gvds_run *run,
                                 const struct gvds_write_step *step, const struct gvds_batch *rows);

struct gvds_run {
    struct gvds_arena arena;
    struct gvds_plan *plan;
    struct gvds_overlay *overlay;
    struct gvds_operator *root;
    struct GVDS_LIST(struct gvds_operator *) step_roots; /* one for each step; some are NULL */
    struct GVDS_LIST(struct gvds_subquery *) subqueries; /* one for each subplan */
    size_t memory_bytes, hungry_operators;               /* which share that memory evenly */

    struct gvds_call *call;    /* the one in progress */
    struct gvds_batch params;  /* one row */
    struct gvds_batch written; /* kept between executions for its memory */
    struct gvds_scan_log *scans;
    int64_t start_us; /* on gvds_clock_us */
    int64_t now_us;   /* what now() gives; 0 until it is needed */
    bool is_timed;
    bool is_stale, is_declined; /* as in gvds_outcome, for any request so far */
};

/* Takes a reference to the plan. */
struct gvds_run *gvds_run_new(struct gvds_plan *plan, struct gvds_overlay *overlay,
                              size_t memory_bytes);
void gvds_run_free(struct gvds_run *run);

/* Begins an execution. */
void gvds_run_begin(struct gvds_run *run, struct gvds_call *call, int64_t start_us);
/* Gives the statement's parameters the plan's types. They borrow from `given`, unless `is_kept`. */
bool gvds_run_take_params(struct gvds_run *run, const struct gvds_value *given, bool is_kept);
/* Works out the plan's own parameters, which may run subqueries. */
bool gvds_run_compute_params(struct gvds_run *run);
/* Asks every source of a SELECT that is free for its rows, so that they work at the same time. */
bool gvds_run_start(struct gvds_run *run);
/* The next rows of a SELECT, with a count of 0 at the end, or NULL on failure. */
const struct gvds_batch *gvds_run_next(struct gvds_run *run, struct gvds_call *call);
/* Cancels what is still running, and frees what was gathered. */
void gvds_run_stop(struct gvds_run *run);

/* Whether the write takes one request, so that its source makes it atomic. */
bool gvds_write_is_atomic(const struct gvds_plan *plan, size_t set_count);
/* Runs the steps for each set of parameters, and adds to `changed_rows`. */
bool gvds_run_write(struct gvds_run *run, const struct gvds_batch *sets,
                    gvds_write_listener *listener, void *context, int64_t *changed_rows);

/* An evaluator over the run's parameters, with no row yet. */
struct gvds_eval gvds_run_eval(struct gvds_run *run, struct gvds_arena *arena);
/* The value of a LIMIT or an OFFSET; `absent` if there is none. */
bool gvds_run_row_count(struct gvds_run *run, const struct gvds_expr *expr, int64_t absent,
                        int64_t *count);
void gvds_run_heed(struct gvds_run *run, const struct gvds_outcome *outcome);
