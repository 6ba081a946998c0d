#include "core/plan/planner.h"

enum {
    UNKNOWN_TABLE_ROWS = 1000
};

const struct gvds_program *gvds_compile(struct gvds_source *source,
                                        const struct gvds_request *request,
                                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    static _Atomic uint64_t last_id;
    size_t first = diag->errors;
    const struct gvds_request *kept = gvds_arena_copy(arena, request, sizeof *request);
    struct gvds_program *program =
        kept ? gvds_source_backend(source)->compile(source->endpoint->site, kept, arena, diag)
             : NULL;
    if (program)
        program->id = ++last_id;
    else
        gvds_source_blame(source, diag, first);
    return program;
}

const struct gvds_program *gvds_compile_query(struct gvds_source *source,
                                              const struct gvds_query *query,
                                              struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_request request = {.query = gvds_arena_copy(arena, query, sizeof *query)};
    return request.query ? gvds_compile(source, &request, arena, diag) : NULL;
}

static bool offer(struct gvds_planner *planner, struct gvds_source *source,
                  const struct gvds_request *request, struct gvds_reply *reply)
{
    size_t count =
        request->write.filters.count + (request->query ? request->query->filters.count : 0);
    *reply = (struct gvds_reply){.filters = GVDS_NEW_ARRAY(planner->arena, enum gvds_push, count)};
    if (reply->filters)
        gvds_source_backend(source)->offer(source->endpoint->site, request, reply);
    return reply->filters;
}

static bool all_exact(const enum gvds_push *answers, size_t count)
{
    while (count && answers[count - 1] == GVDS_PUSH_EXACT)
        count--;
    return !count;
}

static bool is_all_exact(const struct gvds_query *query, const struct gvds_reply *reply)
{
    const enum gvds_push parts[] = {
        query->from ? reply->from : GVDS_PUSH_EXACT,
        query->is_grouped ? reply->groups : GVDS_PUSH_EXACT,
        query->outputs.count || query->having.count ? reply->outputs : GVDS_PUSH_EXACT,
        query->order.count ? reply->order : GVDS_PUSH_EXACT,
        query->limit || query->offset ? reply->limit : GVDS_PUSH_EXACT,
    };
    return all_exact(parts, GVDS_COUNT(parts)) && all_exact(reply->filters, query->filters.count);
}

static bool is_plain(const struct gvds_expr *count)
{
    return !count || gvds_expr_is_given(count);
}

/* Whether one source has all that the query reads, so that it is worth an offer. */
static bool find_only_source(struct gvds_planner *planner, const struct gvds_query *query,
                             struct gvds_source **source)
{
    struct gvds_reach reach;
    *source = NULL;
    if (gvds_planner_is(planner, GVDS_PLAN_NO_PUSHDOWN) || !is_plain(query->limit) ||
        !is_plain(query->offset))
        return true;
    if (!gvds_reach_query(planner, query, &reach))
        return false;
    *source = reach.is_local || reach.free.count ? NULL : reach.source;
    return true;
}

bool gvds_fragment_accepted(struct gvds_planner *planner, const struct gvds_query *query,
                            struct gvds_source **source)
{
    struct gvds_reply reply;
    if (!find_only_source(planner, query, source))
        return false;
    if (!*source)
        return true;
    if (!offer(planner, *source, &(struct gvds_request){.query = (struct gvds_query *)query},
               &reply))
        return false;
    *source = is_all_exact(query, &reply) ? *source : NULL;
    return true;
}

bool gvds_view_accepted(struct gvds_planner *planner, const struct gvds_request *request,
                        struct gvds_source **source)
{
    struct gvds_reach reach;
    struct gvds_reply reply;
    if (!gvds_reach_query(planner, request->query, &reach))
        return false;
    if (reach.is_local || (reach.source && reach.source != *source))
        *source = NULL;
    if (*source && !offer(planner, *source, request, &reply))
        return false;
    *source = *source && is_all_exact(request->query, &reply) ? *source : NULL;
    return true;
}

bool gvds_write_accepted(struct gvds_planner *planner, const struct gvds_request *request,
                         bool *is_accepted)
{
    const struct gvds_write *write = &request->write;
    struct gvds_query reads = {.from = write->target, .filters = write->filters};
    struct gvds_source *source, *read_source = write->target->source;
    struct gvds_reply reply;
    GVDS_EACH(value, write->values)
        if (*value && !GVDS_APPEND(planner->arena, reads.outputs, *value))
            return false;
    *is_accepted = false;
    if (!find_only_source(planner, &reads, &source) ||
        (request->query && !gvds_fragment_accepted(planner, request->query, &read_source)))
        return false;
    if (!source || source != read_source)
        return true;
    if (!offer(planner, source, request, &reply))
        return false;
    *is_accepted =
        reply.outputs == GVDS_PUSH_EXACT && all_exact(reply.filters, write->filters.count);
    return true;
}

static double estimate_query(const struct gvds_query *query);

static double estimate_relation(const struct gvds_relation *relation)
{
    if (!relation)
        return 1;
    if (relation->query)
        return estimate_query(relation->query);
    if (relation->kind != GVDS_RELATION_JOIN)
        return relation->source && relation->table->rows > 0 ? relation->table->rows
                                                             : UNKNOWN_TABLE_ROWS;
    double left = estimate_relation(relation->left), right = estimate_relation(relation->right);
    return left > right ? left : right;
}

static double estimate_query(const struct gvds_query *query)
{
    double rows = gvds_estimate_filtered(estimate_relation(query->from), query->filters);
    if (query->is_grouped)
        rows = query->groups.count ? rows / 10 + 1 : 1;
    bool is_limited = query->limit && query->limit->op == GVDS_OP_CONST &&
                      (double)query->limit->value.integer < rows;
    return is_limited ? (double)query->limit->value.integer : rows;
}

struct gvds_node *gvds_fragment_scan(struct gvds_planner *planner, struct gvds_source *source,
                                     const struct gvds_query *query)
{
    struct gvds_node node = {
        .kind = GVDS_NODE_SCAN,
        .columns = query->outputs,
        .rows = estimate_query(query),
        .source = source,
        .query = gvds_arena_copy(planner->arena, query, sizeof *query),
        .program = gvds_compile_query(source, query, planner->arena, &planner->call->diag),
        .scan_index = planner->plan->scans.count,
        .replays = planner->scope.outer.count > 0,
    };
    struct gvds_node *scan =
        node.query && node.program ? gvds_arena_copy(planner->arena, &node, sizeof node) : NULL;
    return scan && GVDS_APPEND(planner->arena, planner->plan->scans, scan) ? scan : NULL;
}

/* Whether the source has all that an expression over the relation reads. */
static bool can_offer(struct gvds_planner *planner, struct gvds_source *source,
                      const struct gvds_relation *relation, const struct gvds_expr *expr,
                      bool *is_possible)
{
    struct gvds_reach reach;
    if (!gvds_reach_expr(planner, expr, &reach))
        return false;
    *is_possible = !reach.is_local && (!reach.source || reach.source == source) &&
                   !gvds_planner_is(planner, GVDS_PLAN_NO_PUSHDOWN);
    GVDS_EACH(column, reach.free)
        *is_possible = *is_possible && gvds_relation_has(relation, (*column)->relation);
    return true;
}

/* Gives the fragment the filters that its source takes, and `rechecks` those that are not exact. */
static bool share_filters(struct gvds_planner *planner, struct gvds_source *source,
                          struct gvds_query *fragment, struct gvds_exprs filters,
                          struct gvds_exprs *rechecks, double *rows)
{
    struct gvds_arena *arena = planner->arena;
    GVDS_EACH(filter, filters) {
        bool is_possible;
        if (!can_offer(planner, source, fragment->from, *filter, &is_possible))
            return false;
        struct gvds_exprs *list = is_possible ? &fragment->filters : rechecks;
        if (!GVDS_APPEND(arena, *list, *filter))
            return false;
    }
    struct gvds_reply reply;
    if (!offer(planner, source, &(struct gvds_request){.query = fragment}, &reply))
        return false;
    struct gvds_exprs offered = fragment->filters;
    fragment->filters = (struct gvds_exprs){0};
    for (size_t i = 0; i < offered.count; i++)
        if ((reply.filters[i] != GVDS_PUSH_NEVER &&
             !GVDS_APPEND(arena, fragment->filters, offered.items[i])) ||
            (reply.filters[i] != GVDS_PUSH_EXACT &&
             !GVDS_APPEND(arena, *rechecks, offered.items[i])))
            return false;
    *rows = reply.rows;
    return true;
}

/* Outputs the needed columns, and those calls of unknown functions that the source accepts. */
static bool choose_outputs(struct gvds_planner *planner, struct gvds_query *fragment,
                           struct gvds_exprs needs)
{
    GVDS_EACH(need, needs) {
        struct gvds_query alone = {.from = fragment->from, .outputs = {need, 1, 1}};
        struct gvds_source *source = NULL;
        bool is_column = (*need)->op == GVDS_OP_COLUMN;
        if ((!is_column && !gvds_fragment_accepted(planner, &alone, &source)) ||
            ((is_column || source) &&
             !gvds_exprs_include(planner->arena, &fragment->outputs, *need)))
            return false;
    }
    return true;
}

struct gvds_node *gvds_fragment_read(struct gvds_planner *planner, struct gvds_source *source,
                                     struct gvds_relation *relation, struct gvds_exprs filters,
                                     struct gvds_exprs needs)
{
    struct gvds_query fragment = {.from = relation, .lock = planner->lock};
    struct gvds_exprs rechecks = {0}, checked = {0};
    bool is_pending = gvds_relation_is_pending(planner, relation);
    double rows;
    if (!share_filters(planner, source, &fragment, filters, &rechecks, &rows))
        return NULL;
    if (is_pending) {
        rechecks = filters;
        if (!gvds_exprs_include(
                planner->arena, &fragment.outputs,
                gvds_expr_column(planner->arena, relation, relation->table->identity.items[0])))
            return NULL;
    }
    if (!gvds_needs_add_all(planner, relation, rechecks, &checked) ||
        !choose_outputs(planner, &fragment, needs) || !choose_outputs(planner, &fragment, checked))
        return NULL;
    struct gvds_node *node = gvds_fragment_scan(planner, source, &fragment);
    if (node && rows > 0)
        node->rows = rows;
    if (is_pending && (node = gvds_node_over(planner, GVDS_NODE_OVERLAY, node)))
        node->source = source;
    return gvds_node_filter(planner, node, rechecks);
}
