#include <stdlib.h>
#include <xxhash.h>

#include "base/expr/function.h"
#include "core/plan/planner.h"

enum {
    MOST_LOOKED_UP_KEYS = 4,
    MOST_INSERTED_ROWS = 256, /* past this, an INSERT is taken to touch any row */
};

uint64_t gvds_table_id(const struct gvds_table *table)
{
    uint64_t schema = XXH3_64bits(table->schema, strlen(table->schema));
    return XXH3_64bits_withSeed(table->name, strlen(table->name), schema) | 1;
}

/* Such a column, like `_doc`, is another view of the others. */
static bool stands_for_others(const struct gvds_column *column)
{
    return column->flags & (GVDS_COLUMN_UNLISTED | GVDS_COLUMN_INTERNAL);
}

/* A nested field counts as the top-level field that holds it. */
static size_t root_size(const struct gvds_table *table, const struct gvds_column *column)
{
    return table->is_open ? strcspn(column->name, ".") : strlen(column->name);
}

static bool is_independent(const struct gvds_table *table, const struct gvds_column *column)
{
    return !stands_for_others(column) && !column->name[root_size(table, column)];
}

static bool is_trusted(const struct gvds_expr *column)
{
    const struct gvds_relation *relation = column->relation;
    return is_independent(relation->table, gvds_column_of(column)) &&
           !(relation->source->endpoint->settings.source_collation &&
             gvds_kind_is_text(column->type.kind));
}

static bool add_column(struct gvds_footprint *footprint, const struct gvds_table *table,
                       size_t index, struct gvds_arena *arena)
{
    const struct gvds_column *column = &table->columns.items[index];
    footprint->has_all_columns |= stands_for_others(column);
    return GVDS_APPEND(arena, footprint->columns,
                       gvds_column_id(column->name, root_size(table, column)));
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void sort_columns(struct gvds_footprint *footprint)
{
    uint64_t *ids = footprint->columns.items;
    size_t count = footprint->has_all_columns ? 0 : footprint->columns.count, kept = 0;
    if (count > 1)
        qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < count; i++)
        if (!kept || ids[kept - 1] != ids[i])
            ids[kept++] = ids[i];
    footprint->columns.count = kept;
}

/* Finding the reads of a plan */

struct finder {
    struct gvds_planner *planner;
    struct gvds_reads *reads;
};

static bool is_computed(const struct gvds_expr *expr, void *plan)
{
    return expr->op == GVDS_OP_PARAM &&
           expr->index >= ((struct gvds_plan *)plan)->bound->params.count;
}

static bool find_in_query(struct finder *finder, const struct gvds_query *query);

/* `conditions` hold for every row of the relation that reaches the result. */
static bool find_in_relation(struct finder *finder, const struct gvds_relation *relation,
                             struct gvds_exprs conditions)
{
    const struct gvds_exprs none = {0};
    struct gvds_planner *planner = finder->planner;
    if (relation->kind == GVDS_RELATION_JOIN) {
        struct gvds_exprs all = {0};
        bool is_inner = relation->join == GVDS_JOIN_INNER,
             is_left = relation->join == GVDS_JOIN_LEFT;
        return GVDS_EXTEND(planner->arena, all, conditions) &&
               GVDS_EXTEND(planner->arena, all, relation->conditions) &&
               find_in_relation(finder, relation->left,
                                is_inner  ? all
                                : is_left ? conditions
                                          : none) &&
               find_in_relation(finder, relation->right,
                                is_inner  ? all
                                : is_left ? relation->conditions
                                          : none);
    }
    GVDS_EACH(branch, relation->branches)
        if (!find_in_query(finder, *branch))
            return false;
    if (relation->kind != GVDS_RELATION_TABLE)
        return !relation->query || find_in_query(finder, relation->query);
    struct gvds_table_read read = {.relation = relation};
    GVDS_EACH(condition, conditions)
        if (!gvds_expr_any(*condition, is_computed, planner->plan) &&
            !GVDS_APPEND(planner->arena, read.conditions, *condition))
            return false;
    return GVDS_APPEND(planner->arena, finder->reads->tables, read);
}

static bool find_in_query(struct finder *finder, const struct gvds_query *query)
{
    return !query->from || find_in_relation(finder, query->from, query->filters);
}

/* A subquery is met before its columns are. True, which ends the walk, if memory runs out. */
static bool find_in_expr(const struct gvds_expr *expr, void *context)
{
    struct finder *finder = context;
    if (expr->op == GVDS_OP_FUNCTION && gvds_function_volatility(expr->function) != GVDS_IMMUTABLE)
        finder->reads->uncached = GVDS_UNCACHED_VOLATILE;
    if (gvds_op_is_subquery(expr->op))
        return !find_in_query(finder, expr->query);
    if (expr->op == GVDS_OP_COLUMN)
        GVDS_EACH(read, finder->reads->tables)
            if (read->relation == expr->relation &&
                !add_column(&read->footprint, read->relation->table, expr->index,
                            finder->planner->arena))
                return true;
    return false;
}

static bool pins_column(const struct gvds_expr *condition, const struct gvds_relation *relation,
                        size_t column)
{
    if ((condition->op != GVDS_OP_EQ && condition->op != GVDS_OP_IN) ||
        condition->args.count > 1 + MOST_LOOKED_UP_KEYS)
        return false;
    size_t given = 0;
    bool has_column = false;
    GVDS_EACH(item, condition->args) {
        const struct gvds_expr *arg = (*item)->op == GVDS_OP_CAST ? (*item)->args.items[0] : *item;
        given += gvds_expr_is_given(arg);
        has_column |=
            arg->op == GVDS_OP_COLUMN && arg->relation == relation && arg->index == column;
    }
    return has_column && given + 1 == condition->args.count;
}

static bool pins_key(struct gvds_exprs conditions, const struct gvds_relation *relation,
                     struct gvds_indexes key)
{
    GVDS_EACH(column, key) {
        bool is_pinned = false;
        GVDS_EACH(condition, conditions)
            is_pinned = is_pinned || pins_column(*condition, relation, *column);
        if (!is_pinned)
            return false;
    }
    return key.count;
}

static bool is_look_up(const struct gvds_query *query)
{
    const struct gvds_relation *from = query->from;
    if (!from || from->kind != GVDS_RELATION_TABLE)
        return false;
    GVDS_EACH(index, from->table->indexes)
        if (index->unique && pins_key(query->filters, from, index->columns))
            return true;
    /* An unlisted column that is compared with a value is another name for the key. */
    for (size_t i = 0; from->table->is_open && i < from->table->columns.count; i++)
        if (stands_for_others(&from->table->columns.items[i]) &&
            pins_key(query->filters, from, (struct gvds_indexes){&i, 1, 1}))
            return true;
    return false;
}

bool gvds_plan_reads(struct gvds_planner *planner)
{
    struct gvds_plan *plan = planner->plan;
    struct gvds_reads *reads = &plan->reads;
    struct finder finder = {planner, reads};
    const struct gvds_query *query = plan->bound->request.query;
    if (!find_in_query(&finder, query) || gvds_query_any(query, find_in_expr, &finder))
        return false;
    GVDS_EACH(computed, plan->computed)
        if (gvds_expr_any(computed->expr, find_in_expr, &finder))
            return false;
    GVDS_EACH(read, reads->tables) {
        const struct gvds_table *table = read->relation->table;
        sort_columns(&read->footprint);
        read->footprint.table = gvds_table_id(table);
        if (!(table->flags & GVDS_TABLE_SELF_CONTAINED))
            *read = (struct gvds_table_read){read->relation, .footprint.has_all_columns = true};
        if (!(table->flags & GVDS_TABLE_STEADY) || !read->relation->source->endpoint->key)
            reads->uncached = GVDS_UNCACHED_UNSTEADY;
    }
    reads->is_look_up = reads->tables.count == 1 && is_look_up(query);
    if (plan->passed_to.count || plan->locks_rows)
        reads->uncached = plan->locks_rows ? GVDS_UNCACHED_LOCKING : GVDS_UNCACHED_PASSED_THROUGH;
    return true;
}

/* The footprints of one execution */

bool gvds_read_footprints(const struct gvds_reads *reads, const struct gvds_value *params,
                          struct gvds_footprints *footprints, struct gvds_arena *arena)
{
    GVDS_EACH(read, reads->tables) {
        struct gvds_footprint footprint = read->footprint;
        footprint.server = read->relation->source->server;
        if (!gvds_region_narrow(&footprint.region, read->relation, read->conditions, params,
                                is_trusted, arena) ||
            !GVDS_APPEND(arena, *footprints, footprint))
            return false;
    }
    return true;
}

/* Whether the column is sure to hold just what it is assigned. */
static bool holds_what_it_gets(const struct gvds_table *table, const struct gvds_column *column)
{
    return column->flags & GVDS_COLUMN_VERBATIM && is_independent(table, column);
}

static bool has_null(const struct gvds_value *values, size_t count, size_t stride)
{
    while (count && !gvds_is_null(&values[(count - 1) * stride]))
        count--;
    return count;
}

static bool assign(struct gvds_region *region, const struct gvds_table *table, size_t index,
                   const struct gvds_value *values, size_t count, size_t stride,
                   struct gvds_arena *arena)
{
    const struct gvds_column *column = &table->columns.items[index];
    /* A source may answer NULL in such a column with a number or a default of its own. */
    bool is_known = values && holds_what_it_gets(table, column) &&
                    !(column->flags & (GVDS_COLUMN_AUTO | GVDS_COLUMN_NOT_NULL) &&
                      has_null(values, count, stride));
    const char *root = gvds_arena_text(arena, column->name, root_size(table, column));
    return root && gvds_region_assign(region, root, is_known ? values : NULL, count, stride, arena);
}

static bool narrow_insert(const struct gvds_write_facts *facts, struct gvds_footprint *footprint,
                          struct gvds_arena *arena)
{
    const struct gvds_table *table = facts->request->write.target->table;
    const struct gvds_batch *rows = facts->values;
    if (!rows || rows->count > MOST_INSERTED_ROWS)
        return true;
    for (size_t i = 0; i < facts->columns.count; i++)
        if (stands_for_others(&table->columns.items[facts->columns.items[i]]))
            return true;
    for (size_t i = 0; i < facts->columns.count && i < GVDS_MAX_REGION_COLUMNS; i++)
        if (!assign(&footprint->region, table, facts->columns.items[i], rows->values + i,
                    rows->count, rows->width, arena))
            return false;
    return true;
}

/* Narrows `before` to the assigned columns, and makes `after` from it. */
static bool narrow_update(const struct gvds_write_facts *facts, struct gvds_footprint *before,
                          struct gvds_footprint *after, struct gvds_arena *arena)
{
    const struct gvds_write *write = &facts->request->write;
    const struct gvds_table *table = write->target->table;
    before->has_all_columns = !(table->flags & GVDS_TABLE_UPDATES_STAY);
    GVDS_EACH(column, write->columns)
        if (!add_column(before, table, *column, arena))
            return false;
    sort_columns(before);
    *after = *before;
    after->region = (struct gvds_region){0};
    if (before->has_all_columns)
        return true;
    if (!GVDS_EXTEND(arena, after->region, before->region))
        return false;
    for (size_t i = 0; i < write->columns.count; i++) {
        const struct gvds_expr *value = write->values.items[i];
        bool is_given = value && facts->params && gvds_expr_is_given(value);
        if (!assign(&after->region, table, write->columns.items[i],
                    is_given ? gvds_expr_given(value, facts->params) : NULL, 1, 1, arena))
            return false;
    }
    return true;
}

bool gvds_write_footprints(const struct gvds_write_facts *facts, struct gvds_footprints *footprints,
                           struct gvds_arena *arena)
{
    const struct gvds_write *write = &facts->request->write;
    const struct gvds_table *table = write->target->table;
    struct gvds_footprint footprint = {write->target->source->server, .has_all_columns = true},
                          after;
    if (!(table->flags & GVDS_TABLE_WRITES_STAY))
        return GVDS_APPEND(arena, *footprints, footprint);
    footprint.table = gvds_table_id(table);
    if (facts->request->kind == GVDS_REQUEST_INSERT)
        return narrow_insert(facts, &footprint, arena) &&
               GVDS_APPEND(arena, *footprints, footprint);
    if (facts->params && !gvds_region_narrow(&footprint.region, write->target, write->filters,
                                             facts->params, is_trusted, arena))
        return false;
    if (facts->request->kind == GVDS_REQUEST_UPDATE &&
        !(narrow_update(facts, &footprint, &after, arena) &&
          GVDS_APPEND(arena, *footprints, after)))
        return false;
    return GVDS_APPEND(arena, *footprints, footprint);
}
