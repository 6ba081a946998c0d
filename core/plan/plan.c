#include <stdlib.h>

#include "core/plan/planner.h"

bool gvds_planner_is(struct gvds_planner *planner, enum gvds_plan_mode mode)
{
    planner->plan->mode_mask |= mode;
    return planner->plan->mode & mode;
}

static void note_whole_reads(struct gvds_plan *plan)
{
    GVDS_EACH(use, plan->uses) {
        const struct gvds_table *table = use->known->table;
        size_t listed = 0, read = 0;

        GVDS_EACH(column, table->columns)
            listed += !(column->flags & (GVDS_COLUMN_UNLISTED | GVDS_COLUMN_INTERNAL));
        GVDS_EACH(column, plan->bound->columns)
            read += column->table && strcmp(column->table, table->name) == 0 &&
                    !(column->flags & GVDS_COLUMN_UNLISTED);
        use->is_read_whole = read >= listed;
    }
}

/* A subquery is run ahead, on its own, only if the statement cannot go to one source whole. */
static bool plan_select(struct gvds_planner *planner)
{
    struct gvds_plan *plan = planner->plan;
    struct gvds_request *request = &plan->bound->request;
    struct gvds_source *source = NULL;
    struct gvds_reach reach;
    note_whole_reads(plan);
    if (!gvds_simplify(planner, request, false) ||
        !gvds_reach_query(planner, request->query, &reach))
        return false;
    if (reach.has_subquery && !(gvds_fragment_accepted(planner, request->query, &source) &&
                                (source || gvds_simplify(planner, request, true))))
        return false;
    plan->root = gvds_plan_query(planner, request->query);
    return plan->root && gvds_plan_reads(planner);
}

static bool make(struct gvds_planner *planner)
{
    struct gvds_plan *plan = planner->plan;
    plan->param_count = gvds_syntax_param_count(planner->request->syntax);
    plan->param_kinds = gvds_arena_copy(planner->arena, planner->request->param_kinds,
                                        plan->param_count * sizeof *plan->param_kinds);
    plan->bound = plan->param_kinds ? gvds_plan_bind(planner) : NULL;
    if (!plan->bound || plan->bound->verb != GVDS_VERB_REQUEST)
        return plan->bound;
    planner->stamps = GVDS_NEW_ARRAY(planner->arena, unsigned, plan->bound->relation_count);
    if (!planner->stamps ||
        !(plan->bound->request.kind == GVDS_REQUEST_SELECT ? plan_select
                                                           : gvds_plan_write)(planner))
        return false;
    GVDS_EACH(computed, plan->computed)
        if (!(computed->expr =
                  gvds_localize(planner, NULL, (struct gvds_exprs){0}, computed->expr)))
            return false;
    if (plan->root && !plan->reads.uncached &&
        (!plan->scans.count || plan->scans.count > GVDS_MAX_STAMPS))
        plan->reads.uncached =
            plan->scans.count ? GVDS_UNCACHED_TOO_MANY_SCANS : GVDS_UNCACHED_NO_TABLE;
    return true;
}

struct gvds_plan *gvds_plan_make(const struct gvds_plan_request *request, struct gvds_call *call)
{
    struct gvds_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->references = 1;
    plan->mode = request->mode;
    if (make(&(struct gvds_planner){plan, request, &plan->arena, .call = call}))
        return plan;
    gvds_plan_release(plan);
    return NULL;
}

void gvds_plan_release(struct gvds_plan *plan)
{
    if (!plan || --plan->references)
        return;
    GVDS_EACH(use, plan->uses)
        gvds_known_table_release(use->known);
    gvds_arena_free(&plan->arena);
    free(plan);
}
