/* A statement made ready to run, for one set of parameter kinds. Running it changes no step. */
#pragma once

#include "core/bind/bind.h"
#include "core/catalog/catalog.h"
#include "core/plan/footprint.h"

/* What a plan may assume of the execution. */
enum gvds_plan_mode {
    GVDS_PLAN_NO_PUSHDOWN = 1 << 0,
    GVDS_PLAN_DEFERRED = 1 << 1, /* a write to a source without transactions must be undoable */
    GVDS_PLAN_READ_ONLY = 1 << 2,
};

/* Where a name in the statement was found. Binding the statement again must not move it. */
struct gvds_pin {
    size_t position;
    struct gvds_source *source;
    struct gvds_entry entry;
};
struct gvds_pins GVDS_LIST(struct gvds_pin);

/* A table that the plan depends on. */
struct gvds_table_use {
    struct gvds_source *source;
    struct gvds_known_table *known;
    const struct gvds_table *pending; /* as the session's pending writes had it, or NULL */
    bool is_pending;                  /* its scans see pending writes */
    bool is_read_whole;
};

/* A value that depends on no row. It is worked out here, once, and sent as a parameter. */
struct gvds_computed {
    size_t param;
    struct gvds_expr *expr;
    bool is_guarded;   /* by CASE or the like, so that failing to work it out is no error yet */
    bool is_row_count; /* of LIMIT or OFFSET */
};

/*
 * One way of writing rows. They come from `root`, or else from `row_count` rows of `values`. Each
 * has a value for each of `columns` that is not DEFAULT and then, unless it is inserted, the
 * target's identity. With neither, the statement's parameters go to the program as they are.
 */
struct gvds_write_step {
    struct gvds_indexes columns;
    struct gvds_node *root;
    struct gvds_exprs values;
    size_t row_count;
    const struct gvds_program *program; /* NULL if the rows go to the session's pending writes */
};

/* How a plan has fared with the cache. */
struct gvds_plan_record {
    bool has_digest;
    struct gvds_digest digest;      /* of all that its results' keys share */
    int64_t run_us;                 /* of the last fill */
    struct gvds_digest views_token; /* under which its views were last found unchanged */
    unsigned failed_checks, executions_to_skip;
};

struct gvds_plan {
    struct gvds_arena arena;
    size_t references;
    struct gvds_bound *bound;
    const enum gvds_kind *param_kinds;
    unsigned mode, mode_mask; /* the mask has the bits that made a difference */
    struct GVDS_LIST(struct gvds_table_use) uses;
    struct GVDS_LIST(struct gvds_source *) passed_to; /* are sent text that we do not understand */
    bool locks_rows;
    bool is_filled; /* CREATE TABLE ... AS: the steps make the table, and the session fills it */

    size_t param_count; /* the statement's, then computed ones and those of subplans */
    struct GVDS_LIST(struct gvds_computed) computed;
    struct GVDS_LIST(struct gvds_subplan *) subplans;
    struct gvds_node *root;                         /* of a SELECT */
    struct GVDS_LIST(struct gvds_write_step) steps; /* of anything else */
    struct GVDS_LIST(const struct gvds_node *) scans;

    struct gvds_reads reads; /* of a SELECT */
    struct gvds_plan_record record;
};

struct gvds_plan_request {
    struct gvds_catalog *catalog;
    const struct gvds_syntax *syntax;
    const enum gvds_kind *param_kinds;
    unsigned mode;
    enum gvds_age age; /* of the tables' metadata */
    struct gvds_pins *pins;
    struct gvds_arena *pin_arena;
    /* The table as the session's pending writes have it, or NULL if there are none to it. */
    const struct gvds_table *(*pending)(void *context, const struct gvds_source *source,
                                        const struct gvds_table *table);
    void *context;
};

/* Binds and plans. The result has one reference. */
struct gvds_plan *gvds_plan_make(const struct gvds_plan_request *request, struct gvds_call *call);
void gvds_plan_release(struct gvds_plan *plan);

/* Translates a request, giving the program its id. */
const struct gvds_program *gvds_compile(struct gvds_source *source,
                                        const struct gvds_request *request,
                                        struct gvds_arena *arena, struct gvds_diag *diag);
/* A program that reads the key and the record of the rows whose `column` is among its `count`
 * parameters, and perhaps others. */
const struct gvds_program *gvds_compile_look_up(struct gvds_source *source,
                                                const struct gvds_table *table, size_t column,
                                                size_t count, struct gvds_arena *arena,
                                                struct gvds_diag *diag);

/* How many keys to send for a scan that has a look-up, repeating some; 0 to read it all instead. */
size_t gvds_look_up_size(const struct gvds_node *scan, size_t key_count);
/* The scan's program for that many keys, which follow the plan's parameters. */
const struct gvds_program *gvds_look_up_program(struct gvds_plan *plan,
                                                const struct gvds_node *scan, size_t size,
                                                struct gvds_diag *diag);

static inline bool gvds_step_is_pushed(const struct gvds_write_step *step)
{
    return !step->root && !step->row_count;
}
