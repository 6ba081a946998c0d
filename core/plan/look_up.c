/* Sending one side's join keys to the other side's source, so that it returns only rows that match.
 */
#include "core/plan/planner.h"

enum {
    /* Below this, reading both sides at once beats waiting for one side's keys. */
    FEWEST_ROWS_WORTH_KEYS = 1000,
    ROWS_PER_KEY = 4, /* at least, for a list of keys to be cheaper than the rows that it saves */
    FEW_KEYS = 64,
    FEWEST_KEYS = 8,
    KEYS_GROWTH = 4,
};

/* `column IN (parameters from first on)`. */
static struct gvds_expr *key_filter(struct gvds_arena *arena, struct gvds_expr *column,
                                    struct gvds_type key_type, size_t first, size_t count)
{
    struct gvds_expr **args = GVDS_NEW_ARRAY(arena, struct gvds_expr *, count + 1);
    if (!args)
        return NULL;
    args[0] = column;
    for (size_t i = 0; i < count; i++)
        args[i + 1] = gvds_expr_param(arena, key_type, first + i);
    return gvds_expr_new(arena, GVDS_OP_IN, gvds_type_of(GVDS_BOOL), count + 1, args);
}

/* Adds the filter to the query if the source takes it, exactly or as a superset. */
static bool offer_filter(struct gvds_source *source, struct gvds_query *query,
                         struct gvds_expr *filter, bool *is_taken, struct gvds_arena *arena)
{
    query->filters.capacity = query->filters.count;
    struct gvds_reply reply = {.filters =
                                   GVDS_NEW_ARRAY(arena, enum gvds_push, query->filters.count + 1)};
    if (!filter || !reply.filters || !GVDS_APPEND(arena, query->filters, filter))
        return false;
    gvds_source_backend(source)->offer(source->endpoint->site,
                                       &(struct gvds_request){.query = query}, &reply);
    *is_taken = reply.filters[query->filters.count - 1] != GVDS_PUSH_NEVER;
    query->filters.count -= !*is_taken;
    return true;
}

const struct gvds_program *gvds_compile_look_up(struct gvds_source *source,
                                                const struct gvds_table *table, size_t column,
                                                size_t count, struct gvds_arena *arena,
                                                struct gvds_diag *diag)
{
    struct gvds_relation relation = {.alias = table->name, .table = table, .source = source};
    struct gvds_query query = {.from = gvds_arena_copy(arena, &relation, sizeof relation)};
    struct gvds_expr *key =
        query.from ? gvds_expr_column(arena, query.from, table->identity.items[0]) : NULL;
    struct gvds_expr *record =
        key ? gvds_expr_column(arena, query.from, table->identity.items[1]) : NULL;
    struct gvds_expr *tested = record ? gvds_expr_column(arena, query.from, column) : NULL;
    bool is_taken;
    return tested && GVDS_APPEND(arena, query.outputs, key) &&
                   GVDS_APPEND(arena, query.outputs, record) &&
                   offer_filter(source, &query, key_filter(arena, tested, tested->type, 0, count),
                                &is_taken, arena)
               ? gvds_compile_query(source, &query, arena, diag)
               : NULL;
}

static bool can_be_narrowed(const struct gvds_node *scan)
{
    const struct gvds_query *query = scan->query;
    return gvds_source_backend(scan->source)->capabilities & GVDS_CAN_LOOK_UP_KEYS &&
           !scan->replays && query->from && query->from->kind != GVDS_RELATION_NATIVE &&
           !query->is_grouped && !query->limit && !query->offset;
}

bool gvds_plan_look_up(struct gvds_planner *planner, struct gvds_node *join)
{
    struct gvds_node *scan = join->inputs.items[GVDS_PROBE];
    if (scan->kind == GVDS_NODE_FILTER)
        scan = scan->inputs.items[0];
    if (join->keeps[GVDS_PROBE] || scan->kind != GVDS_NODE_SCAN || !can_be_narrowed(scan) ||
        scan->rows < FEWEST_ROWS_WORTH_KEYS || join->inputs.items[GVDS_BUILD]->rows > scan->rows ||
        gvds_planner_is(planner, GVDS_PLAN_NO_PUSHDOWN))
        return true;
    for (size_t i = 0; i < join->keys[GVDS_PROBE].count && !scan->look_up; i++) {
        const struct gvds_expr *key = join->keys[GVDS_PROBE].items[i];
        if (key->op != GVDS_OP_SLOT || scan->query->outputs.items[key->index]->op != GVDS_OP_COLUMN)
            continue;
        struct gvds_look_up look_up = {
            i, scan->query->outputs.items[key->index],
            .key_type = gvds_type_of(join->keys[GVDS_BUILD].items[i]->type.kind)};
        struct gvds_query query = *scan->query;
        bool is_taken;
        if (!offer_filter(scan->source, &query,
                          key_filter(planner->arena, look_up.column, look_up.key_type,
                                     planner->plan->param_count, 2),
                          &is_taken, planner->arena) ||
            (is_taken &&
             !(scan->look_up = gvds_arena_copy(planner->arena, &look_up, sizeof look_up))))
            return false;
    }
    return true;
}

/* Lists come in a few sizes, so that their statements are prepared once and used again. */
static size_t size_class(size_t key_count, size_t *size)
{
    size_t class = 0;
    for (*size = FEWEST_KEYS; *size < key_count; *size *= KEYS_GROWTH)
        class ++;
    return class;
}

size_t gvds_look_up_size(const struct gvds_node *scan, size_t key_count)
{
    size_t size;
    bool is_worthwhile = key_count <= FEW_KEYS || (double)key_count * ROWS_PER_KEY <= scan->rows;
    return is_worthwhile && size_class(key_count, &size) < GVDS_LOOK_UP_SIZES ? size : 0;
}

const struct gvds_program *gvds_look_up_program(struct gvds_plan *plan,
                                                const struct gvds_node *scan, size_t size,
                                                struct gvds_diag *diag)
{
    struct gvds_look_up *look_up = scan->look_up;
    const struct gvds_program **program = &look_up->programs[size_class(size, &size)];
    struct gvds_query query = *scan->query;
    bool is_taken;
    if (!*program && offer_filter(scan->source, &query,
                                  key_filter(&plan->arena, look_up->column, look_up->key_type,
                                             plan->param_count, size),
                                  &is_taken, &plan->arena))
        *program = gvds_compile_query(scan->source, &query, &plan->arena, diag);
    return *program;
}
