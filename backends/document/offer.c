#include "backends/document/offer.h"

#include "base/expr/function.h"

static bool is_plain(const struct gvds_query *query)
{
    return !query->groups.count && !query->having.count && !query->distinct;
}

bool gvds_query_is_projection(const struct gvds_query *query)
{
    GVDS_EACH(output, query->outputs)
        if ((*output)->op != GVDS_OP_COLUMN || (*output)->relation != query->from)
            return false;
    return !query->is_grouped && is_plain(query);
}

bool gvds_query_is_count(const struct gvds_query *query)
{
    GVDS_EACH(output, query->outputs) {
        const struct gvds_expr *call = *output;
        if (call->op != GVDS_OP_AGGREGATE || call->args.count || call->filter ||
            strcmp(gvds_aggregate_name(call->aggregate), "count") != 0)
            return false;
    }
    return query->is_grouped && is_plain(query) && !query->order.count;
}

int64_t gvds_row_bound(const struct gvds_expr *bound, const struct gvds_value *params,
                       int64_t otherwise)
{
    const struct gvds_value *value = bound ? gvds_expr_given(bound, params) : NULL;
    return value && !gvds_is_null(value) ? value->integer : otherwise;
}

const struct gvds_relation *gvds_document_offer(const struct gvds_request *request,
                                                gvds_judge *judge, struct gvds_reply *reply)
{
    bool is_select = request->kind == GVDS_REQUEST_SELECT;
    if (!is_select && request->kind != GVDS_REQUEST_UPDATE && request->kind != GVDS_REQUEST_DELETE)
        return NULL;
    const struct gvds_relation *relation = is_select ? request->query->from : request->write.target;
    if (!relation ||
        (relation->kind != GVDS_RELATION_TABLE && relation->kind != GVDS_RELATION_NATIVE))
        return NULL;
    reply->from = GVDS_PUSH_EXACT;
    if (is_select && gvds_query_is_projection(request->query))
        reply->outputs = GVDS_PUSH_EXACT;
    struct gvds_exprs filters = is_select ? request->query->filters : request->write.filters;
    for (size_t i = 0; relation->kind == GVDS_RELATION_TABLE && i < filters.count; i++)
        reply->filters[i] = gvds_filter_judge(relation, filters.items[i], judge);
    return relation;
}
