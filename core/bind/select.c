/* Queries: SELECT, VALUES and the set operations, and the clauses that follow them. */
#include "core/bind/binder.h"

/* A query that is being bound. */
struct draft {
    const struct gvds_select *syntax;
    struct gvds_scope *scope;
    struct gvds_query *query;
    struct gvds_fields outputs;
    struct gvds_indexes positions; /* of each output, and then of each sort key */
    struct gvds_expr_set groups;
};

static const struct gvds_names no_qualifier;

static bool bind_item(struct gvds_binder *b, struct draft *draft,
                      const struct gvds_select_item *item)
{
    if (item->node->kind == GVDS_NODE_STAR)
        return gvds_bind_star(b, draft->scope, item->node->path, &draft->outputs);
    struct gvds_field output = {item->alias.text, gvds_bind_expr(b, draft->scope, item->node),
                                .is_quoted = item->alias.quoted};
    if (!output.name)
        output.name = b->label ? b->label : "?column?";
    if (draft->syntax->distinct)
        output.expr = gvds_type_settle(&b->typing, output.expr);
    return output.expr && GVDS_APPEND(b->arena, draft->outputs, output);
}

static bool bind_items(struct gvds_binder *b, struct draft *draft)
{
    GVDS_EACH(item, draft->syntax->items) {
        if (!bind_item(b, draft, item) ||
            !gvds_bind_limit(b, draft->outputs.count, GVDS_MAX_COLUMNS, "columns"))
            return gvds_bind_blame(b, item->node->position);
        while (draft->positions.count < draft->outputs.count)
            if (!GVDS_APPEND(b->arena, draft->positions, item->node->position))
                return false;
    }
    return true;
}

static bool is_bare_name(const struct gvds_node *node)
{
    return node->kind == GVDS_NODE_COLUMN && node->path.count == 1;
}

/* Finds the output that a key of GROUP BY or ORDER BY names by its number or name, if it does. */
static bool find_output(struct gvds_binder *b, struct draft *draft, const struct gvds_node *node,
                        const char *clause, struct gvds_field **output)
{
    if (node->kind == GVDS_NODE_CONSTANT) {
        if (node->type.kind != GVDS_INT32)
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "non-integer constant in %s", clause);
        if (node->value.integer < 1 || (size_t)node->value.integer > draft->outputs.count)
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "%s position %d is not in the select list",
                             clause, (int)node->value.integer);
        *output = &draft->outputs.items[node->value.integer - 1];
    } else if (is_bare_name(node)) {
        struct gvds_field_search search = {.name = node->path.items[0]};
        gvds_fields_search(&draft->outputs, &search, b->arena);
        /* In SELECT -a AS "A" ... ORDER BY a, the key is the table's column. */
        if (search.match == GVDS_MATCH_FOLDED && search.field->is_quoted &&
            gvds_scope_has(b, draft->scope, search.name))
            return true;
        if (search.is_ambiguous)
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "%s \"%s\" is ambiguous", clause,
                             search.name.text);
        *output = search.field;
    }
    return !*output || ((*output)->expr = gvds_type_settle(&b->typing, (*output)->expr));
}

/* Whether one of the query's own aggregates is in it. */
static bool has_aggregate(const struct gvds_expr *expr)
{
    GVDS_EACH(arg, expr->args)
        if (has_aggregate(*arg))
            return true;
    return expr->op == GVDS_OP_AGGREGATE;
}

/* Here a column of FROM wins over an output of the same name. */
static bool bind_group(struct gvds_binder *b, struct draft *draft, const struct gvds_node *node)
{
    struct gvds_field *output = NULL;
    if (node->kind == GVDS_NODE_ROW) {
        GVDS_EACH(part, node->args)
            if (!bind_group(b, draft, *part))
                return false;
        return true;
    }
    bool is_column = is_bare_name(node) && gvds_scope_has(b, draft->scope, node->path.items[0]);
    if (!is_column && !find_output(b, draft, node, "GROUP BY", &output))
        return false;
    if (output && has_aggregate(output->expr))
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                         "aggregate functions are not allowed in GROUP BY");
    struct gvds_expr *key =
        output ? output->expr : gvds_bind_plain(b, draft->scope, node, "GROUP BY");
    return gvds_expr_set_add(&draft->groups, gvds_type_settle(&b->typing, key), b->arena);
}

static bool bind_plain(struct gvds_binder *b, struct draft *draft)
{
    const struct gvds_select *syntax = draft->syntax;
    struct gvds_query *query = draft->query;
    query->distinct = syntax->distinct;
    if ((syntax->from && !(query->from = gvds_bind_from(b, draft->scope, syntax))) ||
        !bind_items(b, draft))
        return false;
    draft->scope->clause = "WHERE";
    if (!gvds_bind_conditions(b, draft->scope, syntax->where, "WHERE", &query->filters))
        return false;
    draft->scope->clause = NULL;
    GVDS_EACH(node, syntax->groups)
        if (!bind_group(b, draft, *node))
            return gvds_bind_blame(b, (*node)->position);
    return gvds_bind_conditions(b, draft->scope, syntax->having, "HAVING", &query->having);
}

/* Makes the query SELECT * FROM a new relation with these columns. */
static bool select_all(struct gvds_binder *b, struct draft *draft, enum gvds_relation_kind kind,
                       struct gvds_result_columns columns)
{
    static const struct gvds_from nameless;
    struct gvds_item *item = gvds_item_new(b, kind, gvds_table_of_columns(b, columns));
    if (!gvds_scope_add(b, draft->scope, item, &nameless))
        return false;
    draft->query->from = &item->relation;
    return gvds_bind_star(b, draft->scope, no_qualifier, &draft->outputs);
}

static bool bind_values(struct gvds_binder *b, struct draft *draft)
{
    struct gvds_nodes nodes = draft->syntax->values;
    size_t width = draft->syntax->width, rows = nodes.count / width;
    struct gvds_result_columns columns = {0};
    struct gvds_expr **values = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, nodes.count);
    struct gvds_expr **cells = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, rows);
    if (!values || !cells)
        return false;
    for (size_t i = 0; i < width; i++) {
        struct gvds_result_column column = {.name =
                                                gvds_arena_format(b->arena, "column%zu", i + 1)};
        for (size_t row = 0; row < rows; row++)
            if (!(cells[row] =
                      gvds_bind_plain(b, draft->scope, nodes.items[row * width + i], "VALUES")))
                return false;
        if (!column.name || !gvds_type_unify(&b->typing, rows, cells, &column.type) ||
            !GVDS_APPEND(b->arena, columns, column))
            return false;
        for (size_t row = 0; row < rows; row++)
            values[row * width + i] = cells[row];
    }
    if (!select_all(b, draft, GVDS_RELATION_VALUES, columns))
        return false;
    draft->query->from->values = (struct gvds_exprs){values, nodes.count, nodes.count};
    return true;
}

/* The columns of a set operation are named after its first branch, and typed after all. */
static bool unify_branches(struct gvds_binder *b, struct gvds_selection *branches, size_t count,
                           struct gvds_result_columns *columns)
{
    size_t width = branches->outputs.count;
    struct gvds_type *types = GVDS_NEW_ARRAY(b->arena, struct gvds_type, width);
    struct gvds_expr **cells = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, count);
    if (!types || !cells)
        return false;
    for (size_t i = 0; i < width; i++) {
        for (size_t branch = 0; branch < count; branch++)
            cells[branch] = branches[branch].query->outputs.items[i];
        if (!gvds_type_unify(&b->typing, count, cells, &types[i]) ||
            !GVDS_APPEND(b->arena, *columns,
                         (struct gvds_result_column){.name = branches->outputs.items[i].name,
                                                     .type = types[i]}))
            return false;
    }
    for (size_t branch = 0; branch < count; branch++)
        if (!gvds_selection_convert(b, &branches[branch], types, GVDS_IMPLICIT))
            return false;
    return true;
}

static bool bind_set(struct gvds_binder *b, struct draft *draft)
{
    static const char *const names[] = {"UNION", "INTERSECT", "EXCEPT"};
    const struct gvds_select *syntax = draft->syntax;
    size_t count = syntax->branches.count;
    struct gvds_result_columns columns = {0};
    struct gvds_selection *branches = GVDS_NEW_ARRAY(b->arena, struct gvds_selection, count);
    for (size_t i = 0; branches && i < count; i++) {
        if (!gvds_bind_select(b, draft->scope->outer, syntax->branches.items[i], &branches[i]))
            return false;
        if (branches[i].outputs.count != branches->outputs.count)
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                             "each %s query must have the same number of columns",
                             names[syntax->set]) ||
                   gvds_bind_blame(b, syntax->branches.items[i]->position);
    }
    if (!branches || !unify_branches(b, branches, count, &columns) ||
        !select_all(b, draft, GVDS_RELATION_SET, columns))
        return false;
    struct gvds_relation *relation = draft->query->from;
    relation->set = syntax->set;
    relation->all = syntax->all;
    for (size_t i = 0; i < count; i++)
        if (!GVDS_APPEND(b->arena, relation->branches, branches[i].query))
            return false;
    return true;
}

static struct gvds_expr *bind_sort_key(struct gvds_binder *b, struct draft *draft,
                                       const struct gvds_node *node)
{
    struct gvds_field *output = NULL;
    if (!find_output(b, draft, node, "ORDER BY", &output))
        return NULL;
    return output ? output->expr
                  : gvds_type_settle(&b->typing, gvds_bind_expr(b, draft->scope, node));
}

static bool bind_order(struct gvds_binder *b, struct draft *draft)
{
    struct gvds_query *query = draft->query;
    struct gvds_expr_set outputs = {0}, keys = {0};
    for (size_t i = 0; query->distinct && draft->syntax->order.count && i < draft->outputs.count;
         i++)
        if (!gvds_expr_set_add(&outputs, draft->outputs.items[i].expr, b->arena))
            return false;
    if (draft->syntax->kind != GVDS_SELECT_PLAIN)
        draft->scope->clause = "this ORDER BY";
    GVDS_EACH(item, draft->syntax->order) {
        struct gvds_sort_key key = {bind_sort_key(b, draft, item->node), item->descending,
                                    item->nulls_first};
        if (key.expr && query->distinct && !gvds_expr_set_has(&outputs, key.expr))
            key.expr = no_result(gvds_fail(
                b->diag, GVDS_STATE_SYNTAX,
                "for SELECT DISTINCT, ORDER BY expressions must appear in the select list"));
        if (!gvds_expr_set_add(&keys, key.expr, b->arena))
            return gvds_bind_blame(b, item->node->position);
        /* A key that comes again decides nothing. */
        if (keys.members.count > query->order.count &&
            !(GVDS_APPEND(b->arena, query->order, key) &&
              GVDS_APPEND(b->arena, draft->positions, item->node->position)))
            return false;
    }
    return true;
}

static bool check_groups(struct gvds_binder *b, struct draft *draft)
{
    struct gvds_query *query = draft->query;
    size_t width = draft->outputs.count;
    for (size_t i = 0; i < draft->positions.count; i++)
        if (!gvds_bind_grouped(b, draft->scope, &draft->groups,
                               i < width ? draft->outputs.items[i].expr
                                         : query->order.items[i - width].expr))
            return gvds_bind_blame(b, draft->positions.items[i]);
    GVDS_EACH(condition, query->having)
        if (!gvds_bind_grouped(b, draft->scope, &draft->groups, *condition))
            return gvds_bind_blame(b, draft->syntax->having->position);
    query->groups = draft->groups.members;
    return true;
}

/* LIMIT and OFFSET see only the columns of outer queries. */
static bool bind_count(struct gvds_binder *b, struct draft *draft, const struct gvds_node *node,
                       const char *clause, struct gvds_expr **count)
{
    struct gvds_scope scope = {.outer = draft->scope->outer, .clause = clause};
    if (!node || (node->kind == GVDS_NODE_CONSTANT && gvds_is_null(&node->value)))
        return true;
    *count = gvds_type_cast(&b->typing, gvds_bind_expr(b, &scope, node), gvds_type_of(GVDS_INT64),
                            GVDS_ASSIGNMENT);
    return *count || gvds_bind_blame(b, node->position);
}

static bool lock_query(struct gvds_binder *b, struct gvds_query *query, enum gvds_lock lock);

static bool lock_relation(struct gvds_binder *b, struct gvds_relation *relation,
                          enum gvds_lock lock)
{
    return !relation ||
           ((!relation->query || lock_query(b, relation->query, lock)) &&
            lock_relation(b, relation->left, lock) && lock_relation(b, relation->right, lock));
}

/* The lock reaches the tables of subqueries in FROM. */
static bool lock_query(struct gvds_binder *b, struct gvds_query *query, enum gvds_lock lock)
{
    if (query->distinct || query->is_grouped ||
        (query->from && query->from->kind == GVDS_RELATION_SET))
        return gvds_fail(
            b->diag, GVDS_STATE_UNSUPPORTED,
            "FOR UPDATE and FOR SHARE are not allowed with DISTINCT, grouping or a set operation");
    query->lock = lock > query->lock ? lock : query->lock;
    return lock_relation(b, query->from, lock);
}

static bool bind_draft(struct gvds_binder *b, struct draft *draft)
{
    static bool (*const bodies[])(struct gvds_binder *, struct draft *) = {
        [GVDS_SELECT_PLAIN] = bind_plain,
        [GVDS_SELECT_VALUES] = bind_values,
        [GVDS_SELECT_SET] = bind_set,
    };
    const struct gvds_select *syntax = draft->syntax;
    struct gvds_query *query = draft->query;
    if (!bodies[syntax->kind](b, draft) || !bind_order(b, draft))
        return false;
    query->is_grouped = syntax->is_grouped || syntax->having || draft->scope->aggregates;
    GVDS_EACH(output, draft->outputs)
        if (!GVDS_APPEND(b->arena, query->outputs, output->expr))
            return false;
    return (!query->is_grouped || check_groups(b, draft)) &&
           bind_count(b, draft, syntax->limit, "LIMIT", &query->limit) &&
           bind_count(b, draft, syntax->offset, "OFFSET", &query->offset) &&
           (!syntax->lock || lock_query(b, query, syntax->lock));
}

bool gvds_bind_select(struct gvds_binder *b, struct gvds_scope *outer,
                      const struct gvds_select *select, struct gvds_selection *selection)
{
    /* Relations know their scope by its address, so that is never used again. */
    struct draft draft = {select, GVDS_NEW(b->arena, struct gvds_scope),
                          .query = GVDS_NEW(b->arena, struct gvds_query)};
    struct gvds_with_query *before = b->with;
    struct gvds_source *outer_source = b->source;
    if (!draft.scope || !draft.query)
        return false;
    draft.scope->outer = outer;
    if (!gvds_bind_descend(b) || !gvds_bind_with(b, outer, select->with) ||
        !bind_draft(b, &draft) || !gvds_bind_with_end(b, before))
        return gvds_bind_blame(b, select->position);
    b->depth--;
    b->source = outer_source ? outer_source : b->source;
    *selection = (struct gvds_selection){draft.query, draft.outputs};
    return true;
}
