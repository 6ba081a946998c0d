/* Answers the binder's questions from the catalog, and records what the plan comes to rely on. */
#include "core/catalog/locate.h"
#include "core/plan/planner.h"

struct resolver {
    struct gvds_resolver base;
    struct gvds_planner *planner;
    /* Columns may have chosen the table, so a pin counts only once the statement has bound. */
    struct gvds_pins new_pins;
};

static struct gvds_planner *planner_of(struct gvds_resolver *base)
{
    return ((struct resolver *)base)->planner;
}

/* Takes over the reference. */
static bool use_table(struct gvds_planner *planner, struct gvds_located located,
                      struct gvds_found_table *found)
{
    *found = (struct gvds_found_table){located.source, located.source->name, NULL};
    if (!located.known)
        return true;
    const struct gvds_table *pending =
        planner->request->pending(planner->request->context, located.source, located.known->table);
    found->table = pending ? gvds_table_copy(pending, planner->arena) : located.known->table;
    struct gvds_table_use use = {located.source, located.known, pending ? found->table : NULL,
                                 .is_pending = pending};
    if (!GVDS_APPEND(planner->arena, planner->plan->uses, use)) {
        gvds_known_table_release(located.known);
        return false;
    }
    return found->table;
}

static bool refresh(struct gvds_planner *planner, const struct gvds_table_name *name,
                    const struct gvds_entry *entry, struct gvds_located *located)
{
    return gvds_catalog_table(located->source, entry, planner->request->age, &located->known,
                              planner->call) &&
           (located->known || gvds_fail_no_table(&planner->call->diag, name) ||
            gvds_source_blame(located->source, &planner->call->diag, 0));
}

static bool find_table(struct gvds_resolver *base, const struct gvds_table_name *name,
                       size_t position, struct gvds_names used, struct gvds_found_table *found)
{
    struct gvds_planner *planner = planner_of(base);
    struct gvds_located located = {0};
    GVDS_EACH(pin, *planner->request->pins)
        if (pin->position == position) {
            located.source = pin->source;
            return refresh(planner, name, &pin->entry, &located) &&
                   use_table(planner, located, found);
        }
    if (!gvds_locate(planner->request->catalog, name, used, &located, planner->call))
        return false;
    if (planner->request->age == GVDS_AGE_FRESH) {
        struct gvds_known_table *leased = located.known;
        bool ok = refresh(planner, name, &leased->entry, &located);
        gvds_known_table_release(leased);
        if (!ok)
            return false;
    }
    return use_table(planner, located, found) &&
           GVDS_APPEND(planner->arena, ((struct resolver *)base)->new_pins,
                       (struct gvds_pin){position, located.source, located.known->entry});
}

static bool find_place(struct gvds_resolver *base, const struct gvds_table_name *name,
                       bool must_exist, const char **schema, struct gvds_found_table *found)
{
    struct gvds_planner *planner = planner_of(base);
    struct gvds_located located;
    return gvds_locate_place(planner->request->catalog, name, must_exist, schema, &located,
                             planner->arena, planner->call) &&
           use_table(planner, located, found);
}

struct probe {
    const char *native_text;
    const struct gvds_query *query;
    struct gvds_columns columns;
    struct gvds_arena *arena;
};

static bool ask_probe(const struct gvds_backend *backend, struct gvds_link *link, void *context,
                      struct gvds_call *call)
{
    struct probe *probe = context;
    probe->columns.count = 0;
    return backend->probe(link, probe->native_text, probe->query, &probe->columns, probe->arena,
                          call);
}

/* `what` names the text that is passed through, for messages. */
static bool pass_through(struct gvds_planner *planner, struct gvds_source *source, const char *what,
                         struct probe *probe)
{
    struct gvds_diag *diag = &planner->call->diag;
    if (gvds_planner_is(planner, GVDS_PLAN_READ_ONLY))
        return gvds_fail(diag, GVDS_STATE_READ_ONLY,
                         "%s() could change data at its source, and the connection is read-only",
                         what);
    if (source && !gvds_source_open(source, diag))
        return false;
    if (!source || !gvds_source_backend(source)->probe)
        return gvds_fail(diag, GVDS_STATE_SYNTAX, "function %s() does not exist", what);
    /* The listing names the server, whose cached results the text may outdate. */
    struct gvds_listing *listing = gvds_catalog_listing(source, GVDS_AGE_ANY, planner->call);
    bool is_listed = listing;
    gvds_listing_release(listing);
    return is_listed && gvds_source_ask(source, ask_probe, probe, planner->call) &&
           GVDS_APPEND(planner->arena, planner->plan->passed_to, source);
}

static bool find_native(struct gvds_resolver *base, const char *source_name, const char *text,
                        struct gvds_found_table *found)
{
    struct gvds_planner *planner = planner_of(base);
    struct gvds_source *source = gvds_catalog_need(
        planner->request->catalog, (struct gvds_name){source_name, false}, &planner->call->diag);
    struct probe probe = {.native_text = text, .arena = planner->arena};
    struct gvds_table *table = GVDS_NEW(planner->arena, struct gvds_table);
    if (!source || !table || !pass_through(planner, source, "native", &probe))
        return false;
    *table =
        (struct gvds_table){.schema = "", .name = "native", .columns = probe.columns, .rows = -1};
    *found = (struct gvds_found_table){source, source->name, table};
    return true;
}

struct probe_from {
    struct gvds_arena *arena;
    struct gvds_source *source;
    struct gvds_relation *from;
    bool is_mixed;
};

/* The source of the first table in a relation, or NULL. */
static struct gvds_source *first_source(const struct gvds_relation *relation)
{
    if (!relation || relation->source)
        return relation ? relation->source : NULL;
    if (relation->branches.count)
        return first_source(relation->branches.items[0]->from);
    return first_source(relation->query ? relation->query->from : relation->left);
}

/* Joins the table of each column into the probe's FROM. True stops the walk. */
static bool add_probed_table(const struct gvds_expr *expr, void *context)
{
    struct probe_from *probe = context;
    if (expr->op != GVDS_OP_COLUMN || gvds_relation_has(probe->from, expr->relation))
        return false;
    struct gvds_relation *relation = (struct gvds_relation *)expr->relation;
    struct gvds_source *source = first_source(relation);
    probe->is_mixed = source && probe->source && source != probe->source;
    probe->source = source ? source : probe->source;
    struct gvds_relation join = {GVDS_RELATION_JOIN, .left = probe->from, .right = relation};
    probe->from = probe->from ? gvds_arena_copy(probe->arena, &join, sizeof join) : relation;
    return probe->is_mixed || !probe->from;
}

static bool type_remote(struct gvds_resolver *base, struct gvds_expr *call)
{
    struct gvds_planner *planner = planner_of(base);
    struct probe_from tables = {.arena = planner->arena};
    if (gvds_expr_any(call, add_probed_table, &tables))
        return tables.is_mixed && gvds_fail(&planner->call->diag, GVDS_STATE_SYNTAX,
                                            "function %s() does not exist here, and cannot be "
                                            "passed to a source because it reads several",
                                            call->name);
    if (tables.source || !call->source)
        call->source = tables.source ? tables.source : planner->request->catalog->default_source;
    struct gvds_query query = {.from = tables.from, .outputs = {&call, 1, 1}};
    struct probe probe = {.query = &query, .arena = planner->arena};
    if (!pass_through(planner, call->source, call->name, &probe))
        return false;
    call->type = probe.columns.count ? probe.columns.items->type : gvds_type_of(GVDS_TEXT);
    return true;
}

static bool keep_pins(const struct gvds_plan_request *request, struct gvds_pins pins)
{
    GVDS_EACH(pin, pins)
        if (!gvds_entry_keep(&pin->entry, request->pin_arena) ||
            !GVDS_APPEND(request->pin_arena, *request->pins, *pin))
            return false;
    return true;
}

struct gvds_bound *gvds_plan_bind(struct gvds_planner *planner)
{
    struct resolver resolver = {{find_table, find_place, find_native, type_remote},
                                .planner = planner};
    struct gvds_bound *bound = gvds_bind(planner->request->syntax, planner->plan->param_kinds,
                                         &resolver.base, planner->arena, &planner->call->diag);
    return bound && keep_pins(planner->request, resolver.new_pins) ? bound : NULL;
}
