#include "core/session/effects.h"

enum {
    MOST_NARROW_FOOTPRINTS = 128 /* past this, writes are taken to change their whole table */
};

static bool add_whole(struct gvds_effects *effects, uint64_t server, uint64_t table)
{
    for (size_t i = effects->footprints.count; i--;) {
        const struct gvds_footprint *known = &effects->footprints.items[i];
        if (known->server == server && known->table == table && known->has_all_columns &&
            !known->region.count)
            return true;
    }
    return GVDS_APPEND(&effects->arena, effects->footprints,
                       (struct gvds_footprint){server, table, .has_all_columns = true});
}

bool gvds_effects_add_source(struct gvds_effects *effects, const struct gvds_source *source)
{
    return !source->cache || !source->server || add_whole(effects, source->server, 0);
}

bool gvds_effects_add_rows(struct gvds_effects *effects, const struct gvds_plan *plan,
                           const struct gvds_write_step *step, const struct gvds_batch *rows,
                           const struct gvds_value *params)
{
    const struct gvds_source *source = plan->bound->source;
    struct gvds_write_facts facts = {&plan->bound->request, step->columns, .params = params};
    const struct gvds_relation *target = facts.request->write.target;
    if (!source->cache || !source->server || gvds_request_is_definition(facts.request->kind) ||
        !(target->table->flags & GVDS_TABLE_WRITES_STAY))
        return gvds_effects_add_source(effects, source);
    if (source->limits->invalidates_tables || effects->footprints.count > MOST_NARROW_FOOTPRINTS)
        return add_whole(effects, source->server, gvds_table_id(target->table));
    if (!gvds_step_is_pushed(step))
        facts.values = rows;
    else if (rows->count > MOST_NARROW_FOOTPRINTS)
        facts.params = NULL;
    else
        for (size_t set = 0; set + 1 < rows->count; set++) {
            facts.params = gvds_batch_row(rows, set);
            if (!gvds_write_footprints(&facts, &effects->footprints, &effects->arena))
                return false;
            facts.params = params;
        }
    return gvds_write_footprints(&facts, &effects->footprints, &effects->arena);
}

void gvds_effects_announce(struct gvds_effects *effects, const struct gvds_catalog *catalog)
{
    if (effects->is_announced || !effects->footprints.count)
        return;
    gvds_intent_begin(catalog->cache, &effects->intent, effects->footprints);
    effects->is_announced = true;
}

bool gvds_effects_announce_passed(struct gvds_effects *effects, const struct gvds_catalog *catalog,
                                  const struct gvds_plan *plan)
{
    GVDS_EACH(source, plan->passed_to)
        if (!gvds_effects_add_source(effects, *source))
            return false;
    gvds_effects_announce(effects, catalog);
    return true;
}

/* A query that is given up says nothing of its outcome, though its native text may be a write. */
static bool leaves_doubt(const struct gvds_diag *diag)
{
    static const char *const states[] = {GVDS_STATE_OUTCOME_UNKNOWN, GVDS_STATE_COMMIT_UNKNOWN,
                                         GVDS_STATE_LINK_LOST, GVDS_STATE_TIMEOUT,
                                         GVDS_STATE_CANCELLED};
    for (size_t i = 0; diag && i < diag->errors; i++)
        for (size_t s = 0; s < GVDS_COUNT(states); s++)
            if (strcmp(diag->records[i].state, states[s]) == 0)
                return true;
    return false;
}

void gvds_effects_settle(struct gvds_effects *effects, const struct gvds_catalog *catalog,
                         const struct gvds_diag *diag)
{
    if (!effects->footprints.count)
        return;
    if (effects->is_announced)
        gvds_intent_end(catalog->cache, &effects->intent, leaves_doubt(diag));
    gvds_arena_reset(&effects->arena);
    *effects = (struct gvds_effects){.arena = effects->arena};
}
