#include "core/session/choose.h"

#include <stdlib.h>

/* Text, like a quoted literal, takes the type that its place asks for. */
static enum gvds_kind binding_kind(const struct gvds_choice *choice, size_t param)
{
    return choice->kinds && choice->kinds[param] != GVDS_TEXT ? choice->kinds[param] : GVDS_UNKNOWN;
}

static const struct gvds_table *pending_table(void *session, const struct gvds_source *source,
                                              const struct gvds_table *table)
{
    const struct gvds_pending_table *pending =
        gvds_overlay_find(&((struct gvds_session *)session)->overlay, source, table);
    return pending ? pending->table : NULL;
}

static bool suits(const struct gvds_choice *choice, const struct gvds_plan *plan)
{
    if ((plan->mode ^ choice->mode) & plan->mode_mask)
        return false;
    for (size_t i = 0; i < choice->shape->param_count; i++) {
        bool is_null = choice->kinds && choice->kinds[i] == GVDS_UNKNOWN;
        if (!is_null && plan->param_kinds[i] != binding_kind(choice, i))
            return false;
    }
    GVDS_EACH(use, plan->uses) {
        const struct gvds_table *pending =
            pending_table(choice->session, use->source, use->known->table);
        if (pending && use->pending ? !gvds_table_same(pending, use->pending)
                                    : pending != use->pending)
            return false;
    }
    return true;
}

static bool may_lack_columns(const struct gvds_table_use *use)
{
    return use->is_read_whole && (use->known->may_have_grown ||
                                  use->known->described_us < use->source->described_since_us);
}

/* Asks again about each table whose lease has ended, and clears `holds` if one has changed. */
static bool check_tables(const struct gvds_plan *plan, int64_t now_ms, bool *holds,
                         struct gvds_call *call)
{
    *holds = true;
    GVDS_EACH(use, plan->uses) {
        bool may_have_grown = may_lack_columns(use);
        struct gvds_known_table *known;
        if (now_ms < use->known->expires_ms && !may_have_grown)
            continue;
        if (!gvds_catalog_table(use->source, &use->known->entry,
                                may_have_grown ? GVDS_AGE_FRESH : GVDS_AGE_LEASED, &known, call))
            return false;
        *holds &= known == use->known;
        gvds_known_table_release(known);
    }
    return true;
}

static struct gvds_plan *make_plan(const struct gvds_choice *choice, struct gvds_call *call)
{
    struct gvds_shape *shape = choice->shape;
    enum gvds_kind *kinds = calloc(shape->param_count + 1, sizeof *kinds);
    if (!kinds)
        return NULL;
    for (size_t i = 0; i < shape->param_count; i++)
        kinds[i] = binding_kind(choice, i);
    struct gvds_plan_request request = {
        .catalog = &choice->session->catalog,
        .syntax = shape->syntax,
        .param_kinds = kinds,
        .mode = choice->mode,
        .age = GVDS_AGE_LEASED,
        .pins = &shape->pins,
        .pin_arena = &shape->arena,
        .pending = pending_table,
        .context = choice->session,
    };
    size_t first_error = call->diag.errors;
    struct gvds_plan *plan = gvds_plan_make(&request, call);
    bool may_be_outdated = gvds_diag_is(&call->diag, GVDS_STATE_NO_SUCH_COLUMN) ||
                           gvds_diag_is(&call->diag, GVDS_STATE_VALUE_COUNT);
    if (!plan && may_be_outdated) {
        gvds_diag_withdraw(&call->diag, first_error);
        request.age = GVDS_AGE_FRESH;
        plan = gvds_plan_make(&request, call);
    }
    free(kinds);
    if (plan)
        gvds_shape_add_plan(shape, plan);
    else
        gvds_plan_cache_forget(&choice->session->plans, shape);
    return plan;
}

static bool has_grown(const struct gvds_plan *plan)
{
    GVDS_EACH(use, plan->uses)
        if (may_lack_columns(use))
            return true;
    return false;
}

/* Whether a table exists, for IF EXISTS, rests on no lease. */
static bool is_reusable(const struct gvds_plan *plan)
{
    return !gvds_request_is_definition(plan->bound->request.kind);
}

struct gvds_plan *gvds_choose_plan(const struct gvds_choice *choice, struct gvds_call *call)
{
    struct gvds_shape *shape = choice->shape;
    struct gvds_plan *plan = NULL;
    gvds_catalog_heed_epoch(&choice->session->catalog);
    for (size_t i = 0; !plan && i < GVDS_PLANS_PER_SHAPE && shape->plans[i]; i++)
        plan =
            is_reusable(shape->plans[i]) && suits(choice, shape->plans[i]) ? shape->plans[i] : NULL;
    if (!plan && (!(plan = make_plan(choice, call)) || !has_grown(plan)))
        return plan;
    bool holds;
    if (!check_tables(plan, choice->now_ms, &holds, call))
        return NULL;
    if (holds)
        return plan;
    gvds_shape_drop_plans(shape);
    return make_plan(choice, call);
}
