/* INSERT, UPDATE and DELETE: pushed whole if all of it is exact, and otherwise row by row. */
#include "core/catalog/locate.h"
#include "core/plan/planner.h"

static const struct gvds_backend *backend_of(const struct gvds_planner *planner)
{
    return gvds_source_backend(planner->plan->bound->source);
}

static bool add_step(struct gvds_planner *planner, struct gvds_write_step step,
                     const struct gvds_request *request)
{
    if (request) {
        step.program = gvds_compile(planner->plan->bound->source, request, planner->arena,
                                    &planner->call->diag);
        if (!step.program)
            return false;
    }
    return GVDS_APPEND(planner->arena, planner->plan->steps, step);
}

/* A step that writes the rows that it is given. `assigned` tells which columns are DEFAULT. */
static bool add_row_step(struct gvds_planner *planner, struct gvds_write_step step,
                         struct gvds_exprs assigned)
{
    const struct gvds_request *statement = &planner->plan->bound->request;
    const struct gvds_table *table = statement->write.target->table;
    if (!backend_of(planner)->transactions)
        return add_step(planner, step, NULL);
    struct gvds_request request = {
        .kind = statement->kind,
        .write = {statement->write.target, step.columns,
                  .by_identity = statement->kind != GVDS_REQUEST_INSERT},
    };
    struct gvds_indexes columns = step.columns;
    step.columns = (struct gvds_indexes){0};
    for (size_t i = 0; i < columns.count; i++) {
        bool is_default = assigned.count && !assigned.items[i];
        struct gvds_expr *param = gvds_expr_param(
            planner->arena, table->columns.items[columns.items[i]].type, step.columns.count);
        if (!param ||
            !GVDS_APPEND(planner->arena, request.write.values, is_default ? NULL : param) ||
            (!is_default && !GVDS_APPEND(planner->arena, step.columns, columns.items[i])))
            return false;
    }
    return add_step(planner, step, &request);
}

static bool try_push(struct gvds_planner *planner, const struct gvds_request *request,
                     bool *is_pushed)
{
    *is_pushed = false;
    bool is_possible =
        backend_of(planner)->transactions ||
        (request->kind != GVDS_REQUEST_INSERT && !gvds_planner_is(planner, GVDS_PLAN_DEFERRED));
    return !is_possible ||
           (gvds_write_accepted(planner, request, is_pushed) &&
            (!*is_pushed || add_step(planner, (struct gvds_write_step){0}, request)));
}

static bool needs_source(const struct gvds_expr *expr, void *context)
{
    (void)context;
    return expr->op == GVDS_OP_REMOTE || gvds_op_is_subquery(expr->op);
}

/* Values are worked out here and sent in bulk, unless one row needs its source to work them out. */
static bool plan_values(struct gvds_planner *planner, const struct gvds_insert_rows *rows)
{
    const struct gvds_bound *bound = planner->plan->bound;
    struct gvds_request request = bound->request;
    bool is_pushed = false, is_remote = false;
    GVDS_EACH(value, rows->values)
        is_remote = is_remote || gvds_expr_any(*value, needs_source, NULL);
    request.write.columns = rows->columns;
    request.write.values = rows->values;
    if (is_remote && !gvds_simplify(planner, &request, false))
        return false;
    if (is_remote && rows->count == 1 && !try_push(planner, &request, &is_pushed))
        return false;
    struct gvds_write_step step = {rows->columns, .row_count = rows->count};
    return is_pushed || (gvds_localize_all(planner, NULL, (struct gvds_exprs){0},
                                           request.write.values, &step.values) &&
                         add_row_step(planner, step, (struct gvds_exprs){0}));
}

/* Reads the new values and the identity of each row, under a lock or with its version. */
static struct gvds_node *plan_reading(struct gvds_planner *planner, const struct gvds_write *write)
{
    struct gvds_arena *arena = planner->arena;
    const struct gvds_table *table = write->target->table;
    bool has_defaults = backend_of(planner)->transactions;
    struct gvds_query query = {.from = write->target,
                               .filters = write->filters,
                               .lock = has_defaults ? GVDS_LOCK_UPDATE : GVDS_LOCK_NONE};
    if (!table->identity.count) {
        gvds_fail(&planner->call->diag, GVDS_STATE_UNSUPPORTED,
                  "source \"%s\" cannot run this statement exactly, and the rows of \"%s\" have no "
                  "key by which to change them one by one",
                  write->target->source->name, table->name);
        return NULL;
    }
    for (size_t i = 0; i < write->values.count; i++) {
        struct gvds_expr *value = write->values.items[i];
        if (!value && has_defaults)
            continue;
        if (!value)
            value = gvds_expr_const(arena, table->columns.items[write->columns.items[i]].type,
                                    GVDS_NULL);
        if (!value || !GVDS_APPEND(arena, query.outputs, value))
            return NULL;
    }
    GVDS_EACH(index, table->identity) {
        struct gvds_expr *column = gvds_expr_column(arena, write->target, *index);
        if (!column || !GVDS_APPEND(arena, query.outputs, column))
            return NULL;
    }
    return gvds_plan_query(planner, &query);
}

static bool check_writable(struct gvds_planner *planner)
{
    const struct gvds_relation *target = planner->plan->bound->request.write.target;
    return backend_of(planner)->transactions ||
           (backend_of(planner)->records && target->table->identity.count) ||
           gvds_fail(&planner->call->diag, GVDS_STATE_UNSUPPORTED,
                     "source \"%s\": table \"%s\" is read-only", target->source->name,
                     target->table->name);
}

/* Each set of parameters must see what the sets before it wrote. */
static void expect_pending_writes(struct gvds_planner *planner)
{
    if (backend_of(planner)->transactions || !gvds_planner_is(planner, GVDS_PLAN_DEFERRED))
        return;
    const struct gvds_relation *target = planner->plan->bound->request.write.target;
    GVDS_EACH(use, planner->plan->uses)
        use->is_pending |= use->source == target->source &&
                           strcmp(use->known->table->name, target->table->name) == 0;
}

static bool check_view(struct gvds_planner *planner, struct gvds_request *request)
{
    struct gvds_source *home = planner->plan->bound->source, *reader = home;
    return gvds_view_accepted(planner, request, &reader) &&
           (reader == home ||
            gvds_fail(&planner->call->diag, GVDS_STATE_UNSUPPORTED,
                      "source \"%s\" cannot keep this view: it must hold all of the view's "
                      "tables, and be able to run all of its query exactly",
                      home->name));
}

/* Gives DROP INDEX the table that it did not name. */
static bool find_indexed(struct gvds_planner *planner, struct gvds_definition *definition)
{
    struct gvds_bound *bound = planner->plan->bound;
    struct gvds_relation subject = {GVDS_RELATION_TABLE, .source = bound->source};
    if (!gvds_locate_index(bound->source, definition->schema, definition->name, &subject.table,
                           planner->arena, planner->call))
        return false;
    if (subject.table)
        return (definition->subject = gvds_arena_copy(planner->arena, &subject, sizeof subject));
    bound->has_nothing_to_do = true;
    return definition->if_needed || gvds_fail(&planner->call->diag, GVDS_STATE_NO_SUCH_INDEX,
                                              "index \"%s\" does not exist in source %s",
                                              definition->name, bound->source->name);
}

static bool plan_definition(struct gvds_planner *planner)
{
    struct gvds_bound *bound = planner->plan->bound;
    struct gvds_request *request = &bound->request;
    if (request->kind == GVDS_REQUEST_CREATE_TABLE) {
        planner->plan->is_filled = request->query;
        request->query = NULL;
    }
    bool lacks_table = request->kind == GVDS_REQUEST_DROP_INDEX && !request->definition.subject &&
                       !bound->has_nothing_to_do &&
                       backend_of(planner)->capabilities & GVDS_CAN_REPEAT_INDEX_NAMES;
    if ((request->query && !check_view(planner, request)) ||
        (lacks_table && !find_indexed(planner, &request->definition)))
        return false;
    return bound->has_nothing_to_do || add_step(planner, (struct gvds_write_step){0}, request);
}

bool gvds_plan_write(struct gvds_planner *planner)
{
    struct gvds_bound *bound = planner->plan->bound;
    struct gvds_request *request = &bound->request;
    if (gvds_request_is_definition(request->kind))
        return plan_definition(planner);
    if (!check_writable(planner))
        return false;
    expect_pending_writes(planner);
    GVDS_EACH(rows, bound->rows)
        if (!plan_values(planner, rows))
            return false;
    bool is_pushed = false;
    for (int pass = 0; pass < 2 && !is_pushed && !bound->rows.count; pass++)
        if (!gvds_simplify(planner, request, pass > 0) || !try_push(planner, request, &is_pushed))
            return false;
    if (is_pushed || bound->rows.count)
        return true;
    struct gvds_write_step step = {
        .columns = request->write.columns,
        .root = request->query ? gvds_plan_query(planner, request->query)
                               : plan_reading(planner, &request->write),
    };
    return step.root && add_row_step(planner, step, request->write.values);
}
