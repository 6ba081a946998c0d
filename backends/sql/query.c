/* SELECT, clause by clause. */
#include "backends/sql/writer.h"

static void put_output(struct gvds_sql_writer *writer, const struct gvds_query *query, size_t index,
                       enum gvds_sql_place place)
{
    const struct gvds_expr *expr = query->outputs.items[index];
    const struct gvds_sql_dialect *dialect = writer->dialect;
    bool is_compared = query->distinct || place == GVDS_SQL_IN_SET;
    bool is_converted = gvds_sql_traits(expr) & (GVDS_SQL_AS_TEXT | GVDS_SQL_AS_JSON) ||
                        (place == GVDS_SQL_IN_VIEW && gvds_sql_traits(expr) & GVDS_SQL_ZERO_DATES);
    if (place == GVDS_SQL_IN_INSERT) {
        gvds_sql_put_assigned(writer, expr, index);
    } else if (place <= GVDS_SQL_IN_VIEW && gvds_sql_may_be_bare(writer, expr) && !is_compared &&
               !is_converted) {
        gvds_sql_put_column(writer, expr); /* the backend converts it as it reads */
    } else if (dialect->can_show && !dialect->can_show(expr)) {
        gvds_sql_refuse(writer, "a result whose digits or padding vary");
    } else if (!is_compared) {
        gvds_sql_put_value(writer, expr);
    } else {
        /* PostgreSQL wants each sort key of a DISTINCT to be spelt as its output is. */
        bool is_sorted = false;
        GVDS_EACH(key, query->order)
            is_sorted |= gvds_expr_equal(key->expr, expr);
        if (!dialect->key(writer, expr, GVDS_SQL_FOR_DISTINCT))
            gvds_sql_refuse(writer, "DISTINCT over this type");
        gvds_sql_put_key(writer, expr, is_sorted ? GVDS_SQL_FOR_SORT : GVDS_SQL_FOR_DISTINCT);
    }
}

static bool has_own_aggregate(const struct gvds_expr *expr)
{
    GVDS_EACH(arg, expr->args)
        if (has_own_aggregate(*arg))
            return true;
    return expr->op == GVDS_OP_AGGREGATE;
}

static bool has_group_keys(const struct gvds_query *query)
{
    GVDS_EACH(group, query->groups)
        if (!gvds_expr_is_given(*group))
            return true;
    return false;
}

static void put_outputs(struct gvds_sql_writer *writer, const struct gvds_query *query,
                        enum gvds_sql_place place)
{
    /* Without GROUP BY, only an aggregate among the outputs makes one row of many. */
    bool lacks_aggregate = query->is_grouped && !has_group_keys(query);
    writer->scope->after_groups = query->is_grouped;
    gvds_sql_put(writer, query->distinct ? "SELECT DISTINCT " : "SELECT ");
    if (!query->outputs.count)
        gvds_sql_put(writer, lacks_aggregate ? "count(*)" : "1");
    for (size_t i = 0; i < query->outputs.count; i++) {
        gvds_sql_put(writer, i ? ", " : "");
        put_output(writer, query, i, place);
        if (place >= GVDS_SQL_IN_EXPRESSION)
            gvds_buffer_format(&writer->out, " AS c%zu", i);
        lacks_aggregate = lacks_aggregate && !has_own_aggregate(query->outputs.items[i]);
    }
    if (query->outputs.count && lacks_aggregate)
        gvds_sql_refuse(writer, "one group with no aggregate among its outputs");
    if (query->outputs.count > writer->dialect->max_outputs)
        gvds_sql_refuse(writer, "so many columns");
    if (query->distinct && place == GVDS_SQL_IN_INSERT)
        gvds_sql_refuse(writer, "INSERT ... SELECT DISTINCT");
    writer->scope->after_groups = false;
}

/* A constant changes no group and no order, and an integer would be taken for a position. */
static void put_groups(struct gvds_sql_writer *writer, const struct gvds_query *query)
{
    struct gvds_sql_scope outside = *writer->scope;
    writer->scope->after_groups = true;
    writer->scope->hides_outer |= gvds_sql_has(writer, GVDS_SQL_ISOLATES_KEYS);
    const char *separator = " GROUP BY ";
    GVDS_EACH(group, query->groups) {
        if (gvds_expr_is_given(*group))
            continue;
        gvds_sql_put(writer, separator);
        gvds_sql_put_key(writer, *group, GVDS_SQL_FOR_GROUP);
        separator = ", ";
    }
    *writer->scope = outside;
}

static void put_having(struct gvds_sql_writer *writer, const struct gvds_query *query)
{
    writer->scope->after_groups = writer->scope->in_having = true;
    gvds_sql_put_filters(writer, " HAVING ", query->having);
    if (query->groups.count && !has_group_keys(query))
        gvds_sql_put(writer, query->having.count ? " AND count(*) > 0" : " HAVING count(*) > 0");
    writer->scope->after_groups = writer->scope->in_having = false;
}

static void put_sort_key(struct gvds_sql_writer *writer, const struct gvds_sort_key *key)
{
    const struct gvds_query *query = writer->scope->query;
    const struct gvds_expr *expr = key->expr;
    bool is_never_null = gvds_sql_is_never_null(query, expr);
    bool nulls_come_first = key->descending == gvds_sql_has(writer, GVDS_SQL_HAS_NULLS_HIGH);
    bool moves_nulls = !is_never_null && nulls_come_first != key->nulls_first;
    if (moves_nulls && !gvds_sql_has(writer, GVDS_SQL_HAS_NULLS_ORDER)) {
        if (!gvds_sql_is_repeatable(writer, expr))
            gvds_sql_refuse(writer, "this sort key");
        gvds_sql_put_wrapped(writer, key->nulls_first ? "$b1 IS NOT NULL, " : "$b1 IS NULL, ",
                             expr);
    }
    bool is_bare = !query->distinct && gvds_sql_may_be_bare(writer, expr) &&
                   !(gvds_sql_traits(expr) & GVDS_SQL_OPAQUE) &&
                   writer->dialect->key(writer, expr, GVDS_SQL_FOR_SORT) &&
                   ((is_never_null && gvds_sql_traits(expr) & GVDS_SQL_ZERO_DATES) ||
                    writer->dialect->is_direct(writer, GVDS_OP_LT, expr, NULL, false));
    if (is_bare)
        gvds_sql_put_column(writer, expr);
    else
        gvds_sql_put_key(writer, expr, GVDS_SQL_FOR_SORT);
    gvds_sql_put(writer, key->descending ? " DESC" : "");
    if (moves_nulls && gvds_sql_has(writer, GVDS_SQL_HAS_NULLS_ORDER))
        gvds_sql_put(writer, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

void gvds_sql_put_sort_keys(struct gvds_sql_writer *writer, struct gvds_sort_keys keys)
{
    const char *separator = " ORDER BY ";
    GVDS_EACH(key, keys) {
        if (gvds_expr_is_given(key->expr))
            continue;
        gvds_sql_put(writer, separator);
        put_sort_key(writer, key);
        separator = ", ";
    }
}

static void put_order(struct gvds_sql_writer *writer, const struct gvds_query *query)
{
    struct gvds_sql_scope outside = *writer->scope;
    writer->scope->after_groups = query->is_grouped;
    writer->scope->hides_outer |= gvds_sql_has(writer, GVDS_SQL_ISOLATES_KEYS);
    gvds_sql_put_sort_keys(writer, query->order);
    *writer->scope = outside;
}

static void put_count(struct gvds_sql_writer *writer, const char *keyword,
                      const struct gvds_expr *count)
{
    gvds_sql_put(writer, keyword);
    if (gvds_sql_has(writer, GVDS_SQL_HAS_FULL_QUERIES) && count->op != GVDS_OP_CONST)
        gvds_sql_put_value(writer, count);
    else
        gvds_sql_put_given(writer, count, GVDS_SQL_NOT_NEGATIVE);
}

/* MariaDB ignores the order of a derived table that has no LIMIT. */
static void put_limit(struct gvds_sql_writer *writer, const struct gvds_query *query,
                      enum gvds_sql_place place)
{
    bool keeps_order = place == GVDS_SQL_IN_FROM && query->order.count;
    if (query->limit)
        put_count(writer, " LIMIT ", query->limit);
    else if ((query->offset || keeps_order) && writer->dialect->no_limit)
        gvds_buffer_format(&writer->out, " LIMIT %s", writer->dialect->no_limit);
    if (query->offset)
        put_count(writer, " OFFSET ", query->offset);
}

static void enter(struct gvds_sql_writer *writer, struct gvds_sql_scope *scope,
                  const struct gvds_query *query, enum gvds_sql_place place)
{
    *scope = (struct gvds_sql_scope){
        .query = query,
        .outer = writer->scope,
        .hides_outer = place >= GVDS_SQL_IN_FROM && gvds_sql_has(writer, GVDS_SQL_ISOLATES_DERIVED),
    };
    writer->scope = scope;
    writer->query_depth++;
    writer->depth += GVDS_SQL_QUERY_DEPTH;
    if (writer->depth > writer->dialect->max_depth)
        gvds_sql_refuse(writer, "so deep a query");
}

static void leave(struct gvds_sql_writer *writer)
{
    writer->scope = writer->scope->outer;
    writer->query_depth--;
    writer->depth -= GVDS_SQL_QUERY_DEPTH;
}

void gvds_sql_put_query(struct gvds_sql_writer *writer, const struct gvds_query *query,
                        enum gvds_sql_place place)
{
    if (writer->refusal)
        return;
    struct gvds_sql_scope scope;
    enter(writer, &scope, query, place);
    put_outputs(writer, query, place);
    if (query->from) {
        gvds_sql_put(writer, " FROM ");
        gvds_sql_put_from(writer, query->from);
    }
    gvds_sql_put_filters(writer, " WHERE ", query->filters);
    put_groups(writer, query);
    put_having(writer, query);
    put_order(writer, query);
    put_limit(writer, query, place);
    if (writer->dialect->locks[query->lock])
        gvds_sql_put(writer, writer->dialect->locks[query->lock]);
    leave(writer);
}

/* `selected` reads the query's one output as c0. */
static void put_nested(struct gvds_sql_writer *writer, const char *selected,
                       const struct gvds_query *query)
{
    writer->depth += GVDS_SQL_QUERY_DEPTH;
    gvds_buffer_format(&writer->out, "SELECT %s FROM (", selected);
    gvds_sql_put_query(writer, query, GVDS_SQL_IN_FROM);
    gvds_sql_put(writer, ") AS nested");
    writer->depth -= GVDS_SQL_QUERY_DEPTH;
}

static bool has_at_most_one_row(const struct gvds_query *query)
{
    return !query->from || (query->is_grouped && !query->groups.count) ||
           (query->limit && query->limit->op == GVDS_OP_CONST && query->limit->value.integer <= 1);
}

static void put_any(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool is_in = expr->comparison == GVDS_OP_EQ;
    bool has_any = gvds_sql_has(writer, GVDS_SQL_HAS_FULL_QUERIES);
    if ((!is_in && !has_any) || expr->args.items[0]->type.kind == GVDS_JSON)
        gvds_sql_refuse(writer, "ANY or ALL");
    gvds_sql_put_key(writer, expr->args.items[0],
                     is_in ? GVDS_SQL_FOR_EQUALITY : GVDS_SQL_FOR_ORDER);
    gvds_sql_put(writer, is_in ? " IN " : gvds_sql_comparison_symbol(expr->comparison));
    gvds_sql_put(writer, is_in ? "(" : "ANY (");
    if (!has_any && (expr->query->limit || expr->query->offset))
        put_nested(writer, "c0", expr->query); /* MySQL has no LIMIT directly inside IN */
    else
        gvds_sql_put_query(writer, expr->query, GVDS_SQL_IN_EXPRESSION);
    gvds_sql_put(writer, ")");
}

void gvds_sql_put_subquery(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    const struct gvds_query *query = expr->query;
    gvds_sql_put(writer, expr->op == GVDS_OP_EXISTS ? "(EXISTS (" : "(");
    if (expr->op == GVDS_OP_ANY)
        put_any(writer, expr);
    else if (expr->op == GVDS_OP_SCALAR && writer->dialect->one_row && !has_at_most_one_row(query))
        put_nested(writer, writer->dialect->one_row, query);
    else if (expr->op == GVDS_OP_EXISTS && query->offset &&
             !gvds_sql_has(writer, GVDS_SQL_HAS_FULL_QUERIES))
        put_nested(writer, "1", query); /* or the source would simplify the OFFSET's rows away */
    else
        gvds_sql_put_query(writer, query, GVDS_SQL_IN_EXPRESSION);
    gvds_sql_put(writer, expr->op == GVDS_OP_EXISTS ? "))" : ")");
}

enum gvds_push gvds_sql_verdict(struct gvds_sql_writer *writer)
{
    bool is_exact = !writer->refusal && !writer->out.failed;
    writer->refusal = NULL;
    gvds_buffer_clear(&writer->out);
    return is_exact ? GVDS_PUSH_EXACT : GVDS_PUSH_NEVER;
}

/* The core may ask for the groups and the aggregates as outputs, and finish the rest itself. */
static void put_as_output(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    struct gvds_expr *output = (struct gvds_expr *)expr;
    struct gvds_query query = {.outputs = {&output, 1, 1}};
    writer->scope->after_groups = true;
    put_output(writer, &query, 0, GVDS_SQL_AT_TOP);
    writer->scope->after_groups = false;
}

static void put_aggregates_of(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    if (expr->op == GVDS_OP_AGGREGATE) {
        put_as_output(writer, expr);
        return;
    }
    GVDS_EACH(arg, expr->args)
        put_aggregates_of(writer, *arg);
}

static void put_grouping(struct gvds_sql_writer *writer, const struct gvds_query *query)
{
    put_groups(writer, query);
    GVDS_EACH(group, query->groups)
        put_as_output(writer, *group);
    GVDS_EACH(output, query->outputs)
        put_aggregates_of(writer, *output);
    GVDS_EACH(condition, query->having)
        put_aggregates_of(writer, *condition);
    GVDS_EACH(key, query->order)
        put_aggregates_of(writer, key->expr);
    if (query->groups.count && !has_group_keys(query))
        gvds_sql_refuse(writer, "groups of constants"); /* there may be no aggregate to select */
}

void gvds_sql_judge_query(struct gvds_sql_writer *writer, const struct gvds_query *query,
                          enum gvds_sql_place place, struct gvds_reply *reply)
{
    struct gvds_sql_scope scope;
    enter(writer, &scope, query, place);
    if (query->from)
        gvds_sql_put_from(writer, query->from);
    reply->from = gvds_sql_verdict(writer);
    for (size_t i = 0; reply->filters && i < query->filters.count; i++) {
        gvds_sql_put_filters(writer, "", (struct gvds_exprs){query->filters.items + i, 1, 0});
        reply->filters[i] = gvds_sql_verdict(writer);
    }
    put_outputs(writer, query, place);
    put_having(writer, query);
    reply->outputs = gvds_sql_verdict(writer);
    put_order(writer, query);
    reply->order = gvds_sql_verdict(writer);
    put_limit(writer, query, place);
    reply->limit = gvds_sql_verdict(writer);
    if (query->is_grouped)
        put_grouping(writer, query);
    reply->groups = gvds_sql_verdict(writer);
    leave(writer);
}
