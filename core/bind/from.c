/* The FROM clause: tables, WITH queries and joins. */
#include "core/bind/binder.h"

bool gvds_bind_with(struct gvds_binder *b, struct gvds_scope *outer, struct gvds_with with)
{
    GVDS_EACH(item, with) {
        struct gvds_name name = item->alias.name;
        for (const struct gvds_with_item *other = with.items; other < item; other++)
            if (gvds_name_match(name, other->alias.name.text) &&
                gvds_name_match(other->alias.name, name.text))
                return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                                 "WITH query name \"%s\" is specified more than once", name.text) ||
                       gvds_bind_blame(b, item->position);
        struct gvds_with_query query = {b->with, item, outer, 0};
        if (!(b->with = gvds_arena_copy(b->arena, &query, sizeof query)))
            return false;
    }
    return true;
}

/* The query sees the names that stood where it was defined. */
static struct gvds_item *expand_with(struct gvds_binder *b, struct gvds_with_query *query)
{
    struct gvds_with_query *current = b->with;
    struct gvds_selection selection;
    b->with = query->earlier;
    bool ok = gvds_bind_select(b, query->scope, query->syntax->select, &selection) &&
              gvds_rename_fields(b, &selection.outputs, &query->syntax->alias);
    b->with = current;
    if (ok && query->uses++ && gvds_query_any(selection.query, gvds_expr_is_volatile, NULL))
        return no_result(
            gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED,
                      "using a WITH query twice is not supported if it calls a volatile function"));
    return ok ? gvds_item_of_selection(b, &selection) : NULL;
}

/* A query that nothing used must still be right. */
bool gvds_bind_with_end(struct gvds_binder *b, struct gvds_with_query *before)
{
    for (; b->with != before; b->with = b->with->earlier)
        if (!b->with->uses && !expand_with(b, b->with))
            return gvds_bind_blame(b, b->with->syntax->position);
    return true;
}

static struct gvds_with_query *find_with(const struct gvds_binder *b,
                                         const struct gvds_table_name *name)
{
    struct gvds_with_query *folded = NULL;
    for (struct gvds_with_query *query = b->with; query && !name->schema.text && !name->source.text;
         query = query->earlier) {
        struct gvds_name defined = query->syntax->alias.name;
        enum gvds_match match = gvds_name_match(name->table, defined.text);
        if (match == GVDS_MATCH_EXACT || (match && !defined.quoted))
            return query;
        if (match && !folded)
            folded = query;
    }
    return folded;
}

static bool is_outer_column(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_name name)
{
    while ((scope = scope->outer))
        if (gvds_scope_has(b, scope, name))
            return true;
    return false;
}

/* The columns that the table must have. */
static bool list_used(struct gvds_binder *b, struct gvds_scope *scope,
                      const struct gvds_select *select, const struct gvds_from *from,
                      struct gvds_names *used)
{
    const char *name = from->alias.name.text ? from->alias.name.text : from->table.table.text;
    if (from->alias.columns.count)
        return true;
    GVDS_EACH(node, select->references) {
        const struct gvds_name *column = &(*node)->path.items[(*node)->path.count - 1];
        /* Of a.t.x and b.t.x, only one can be this table's. */
        bool is_own = (*node)->path.count == 1
                          ? from == select->from && !is_outer_column(b, scope, *column)
                          : (from == select->from || (*node)->path.count == 2) &&
                                gvds_name_match(column[-1], name);
        if (is_own && !GVDS_APPEND(b->arena, *used, *column))
            return false;
    }
    return true;
}

static struct gvds_item *bind_item(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_select *select, const struct gvds_from *from)
{
    struct gvds_selection selection;
    struct gvds_found_table found = {0};
    if (from->kind == GVDS_FROM_SELECT)
        return gvds_bind_select(b, scope->outer, from->select, &selection)
                   ? gvds_item_of_selection(b, &selection)
                   : NULL;
    if (!gvds_bind_limit(b, ++b->tables, GVDS_MAX_TABLES, "tables in one statement"))
        return NULL;
    if (from->kind == GVDS_FROM_NATIVE) {
        if (!b->resolver->find_native(b->resolver, from->native_source, from->native_text, &found))
            return NULL;
        struct gvds_item *item = gvds_item_of_table(b, &found);
        if (item) {
            item->relation.kind = GVDS_RELATION_NATIVE;
            item->relation.alias = "native";
            item->relation.native_text = from->native_text;
        }
        return item;
    }
    struct gvds_with_query *query = find_with(b, &from->table);
    if (query)
        return expand_with(b, query);
    struct gvds_names used = {0};
    bool ok = list_used(b, scope, select, from, &used) &&
              b->resolver->find_table(b->resolver, &from->table, from->position, used, &found);
    return ok ? gvds_item_of_table(b, &found) : NULL;
}

/* A join whose sides are bound: the ranges from `first` are on the left, from `middle` on the
 * right. */
struct joining {
    const struct gvds_from *syntax;
    struct gvds_scope *scope;
    struct gvds_relation *relation;
    size_t first, middle;
};

/* Takes a column of USING out of one side. */
static struct gvds_field *take_merged(struct gvds_binder *b, const struct joining *join,
                                      bool is_left, struct gvds_name name)
{
    struct gvds_field_search search = {.name = name};
    const char *side = is_left ? "left" : "right";
    struct gvds_range_var *range =
        gvds_scope_search(b, join->scope, is_left ? join->first : join->middle,
                          is_left ? join->middle : join->scope->ranges.count, &search);
    if (!range)
        return no_result(gvds_fail(
            b->diag, GVDS_STATE_NO_SUCH_COLUMN,
            "column \"%s\" of USING is not in the %s table, or is named twice", name.text, side));
    if (search.is_ambiguous)
        return no_result(gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                                   "common column \"%s\" appears more than once in the %s table",
                                   name.text, side));
    search.field->is_merged = true;
    return gvds_range_read(b, range, search.field) ? search.field : NULL;
}

static bool merge_column(struct gvds_binder *b, const struct joining *join, struct gvds_name name,
                         struct gvds_fields *merged)
{
    struct gvds_field *left = take_merged(b, join, true, name);
    struct gvds_field *right = left ? take_merged(b, join, false, name) : NULL;
    if (!right)
        return false;
    struct gvds_expr *sides[] = {left->expr, right->expr};
    struct gvds_expr *equal = gvds_bind_compare(b, GVDS_OP_EQ, sides[0], sides[1]);
    struct gvds_type type;
    if (!equal || !gvds_type_unify(&b->typing, 2, sides, &type))
        return false;
    struct gvds_field field = {.name = left->name, .expr = sides[join->syntax->is_right]};
    if (join->relation->join == GVDS_JOIN_FULL)
        field.expr = gvds_type_operator(&b->typing, GVDS_OP_COALESCE, 2, sides);
    return field.expr && GVDS_APPEND(b->arena, join->relation->conditions, equal) &&
           GVDS_APPEND(b->arena, *merged, field);
}

static bool list_common(struct gvds_binder *b, const struct joining *join, struct gvds_names *names)
{
    for (size_t i = join->first; i < join->middle; i++)
        GVDS_EACH(field, join->scope->ranges.items[i]->fields) {
            struct gvds_field_search search = {.name = {field->name, false}};
            if (!field->is_unlisted && !field->is_merged &&
                gvds_scope_search(b, join->scope, join->middle, join->scope->ranges.count,
                                  &search) &&
                !search.field->is_unlisted && !GVDS_APPEND(b->arena, *names, search.name))
                return false;
        }
    return true;
}

/* The merged columns come before those of both sides. */
static bool bind_using(struct gvds_binder *b, const struct joining *join)
{
    struct gvds_scope *scope = join->scope;
    struct gvds_names names = join->syntax->using;
    struct gvds_range_var *range = GVDS_NEW(b->arena, struct gvds_range_var);
    if (!range || (join->syntax->is_natural && !list_common(b, join, &names)))
        return false;
    GVDS_EACH(name, names)
        if (!merge_column(b, join, *name, &range->fields))
            return false;
    if (!GVDS_APPEND(b->arena, scope->ranges, range))
        return false;
    struct gvds_range_var **place = &scope->ranges.items[join->first];
    memmove(place + 1, place, (scope->ranges.count - 1 - join->first) * sizeof *place);
    *place = range;
    return true;
}

/* An alias hides the names inside the join. */
static bool name_join(struct gvds_binder *b, const struct joining *join)
{
    struct gvds_range_var *range = GVDS_NEW(b->arena, struct gvds_range_var);
    if (!range || !gvds_bind_star(b, join->scope, (struct gvds_names){0}, &range->fields))
        return false;
    join->scope->ranges.count = join->first;
    return gvds_scope_add_range(b, join->scope, range, &join->syntax->alias);
}

static bool finish_join(struct gvds_binder *b, const struct joining *join)
{
    const struct gvds_from *syntax = join->syntax;
    struct gvds_scope *scope = join->scope;
    scope->first_visible = join->first;
    scope->clause = "JOIN conditions";
    bool ok = syntax->is_natural || syntax->using.count
                  ? bind_using(b, join)
                  : gvds_bind_conditions(b, scope, syntax->on, "ON", &join->relation->conditions);
    ok = ok && (!syntax->alias.name.text || name_join(b, join));
    scope->first_visible = 0;
    scope->clause = NULL;
    return ok;
}

static void mark_nullable(struct gvds_relation *relation)
{
    if (!relation || item_of(relation)->is_nullable)
        return;
    item_of(relation)->is_nullable = true;
    mark_nullable(relation->left);
    mark_nullable(relation->right);
}

static struct gvds_relation *bind_relation(struct gvds_binder *b, struct gvds_scope *scope,
                                           const struct gvds_select *select,
                                           const struct gvds_from *from);

static struct gvds_relation *bind_join(struct gvds_binder *b, struct gvds_scope *scope,
                                       const struct gvds_select *select,
                                       const struct gvds_from *from)
{
    struct joining join = {from, scope, .first = scope->ranges.count};
    if (!gvds_bind_limit(b, ++b->joins + 1, GVDS_MAX_TABLES, "tables in one statement"))
        return NULL;
    struct gvds_relation *left = bind_relation(b, scope, select, from->left);
    join.middle = scope->ranges.count;
    struct gvds_relation *right = left ? bind_relation(b, scope, select, from->right) : NULL;
    struct gvds_item *item = right ? gvds_item_new(b, GVDS_RELATION_JOIN, NULL) : NULL;
    if (!item)
        return NULL;
    join.relation = &item->relation;
    join.relation->join = from->join;
    join.relation->left = from->is_right ? right : left;
    join.relation->right = from->is_right ? left : right;
    if (from->join != GVDS_JOIN_INNER)
        mark_nullable(join.relation->right);
    if (from->join == GVDS_JOIN_FULL)
        mark_nullable(join.relation->left);
    return finish_join(b, &join) ? join.relation : NULL;
}

static struct gvds_relation *bind_relation(struct gvds_binder *b, struct gvds_scope *scope,
                                           const struct gvds_select *select,
                                           const struct gvds_from *from)
{
    struct gvds_relation *relation;
    if (from->kind == GVDS_FROM_JOIN) {
        relation = bind_join(b, scope, select, from);
    } else {
        struct gvds_range_var *range =
            gvds_scope_add(b, scope, bind_item(b, scope, select, from), from);
        relation = range ? &range->item->relation : NULL;
    }
    return relation ? relation : no_result(gvds_bind_blame(b, from->position));
}

struct gvds_relation *gvds_bind_from(struct gvds_binder *b, struct gvds_scope *scope,
                                     const struct gvds_select *select)
{
    return bind_relation(b, scope, select, select->from);
}
