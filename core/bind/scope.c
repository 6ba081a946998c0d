/* Which table and column a name stands for. */
#include "core/bind/binder.h"

enum {
    MAX_QUALIFIERS = 3 /* source.schema.table */
};

struct gvds_item *gvds_item_new(struct gvds_binder *b, enum gvds_relation_kind kind,
                                const struct gvds_table *table)
{
    struct gvds_item *item =
        table || kind == GVDS_RELATION_JOIN ? GVDS_NEW(b->arena, struct gvds_item) : NULL;
    if (item) {
        item->relation.kind = kind;
        item->relation.id = b->bound->relation_count++;
        item->relation.table = table;
        item->relation.alias = table ? table->name : NULL;
    }
    return item;
}

struct gvds_item *gvds_item_of_table(struct gvds_binder *b, const struct gvds_found_table *found)
{
    struct gvds_item *item = gvds_item_new(b, GVDS_RELATION_TABLE, found->table);
    if (item) {
        b->source = item->relation.source = found->source;
        item->source_name = found->source_name;
    }
    return item;
}

bool gvds_rename_fields(struct gvds_binder *b, struct gvds_fields *fields,
                        const struct gvds_alias *alias)
{
    size_t renamed = 0;
    for (size_t i = 0; i < fields->count && renamed < alias->columns.count; i++)
        if (!fields->items[i].is_unlisted) {
            fields->items[i].name = alias->columns.items[renamed].text;
            fields->items[i].is_quoted = alias->columns.items[renamed++].quoted;
        }
    fields->sorted_count = 0;
    return renamed == alias->columns.count ||
           gvds_fail(b->diag, GVDS_STATE_COLUMN_COUNT,
                     "%zu columns are named, but there are only %zu", alias->columns.count,
                     renamed);
}

/* Tables of one name can stand together if they are in different places. */
static bool names_clash(const struct gvds_range_var *a, const struct gvds_range_var *b)
{
    if (!a->name.text || !b->name.text || !gvds_name_match(a->name, b->name.text) ||
        !gvds_name_match(b->name, a->name.text))
        return false;
    if (!a->written || !b->written)
        return true;
    const struct gvds_relation *left = &a->item->relation, *right = &b->item->relation;
    return left->source == right->source && strcmp(left->table->schema, right->table->schema) == 0;
}

bool gvds_scope_add_range(struct gvds_binder *b, struct gvds_scope *scope,
                          struct gvds_range_var *range, const struct gvds_alias *alias)
{
    if (alias->name.text)
        range->name = alias->name;
    GVDS_EACH(other, scope->ranges)
        if (names_clash(*other, range))
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                             "table name \"%s\" is specified more than once; give one an alias",
                             range->name.text);
    return gvds_rename_fields(b, &range->fields, alias) &&
           GVDS_APPEND(b->arena, scope->ranges, range);
}

struct gvds_range_var *gvds_scope_add(struct gvds_binder *b, struct gvds_scope *scope,
                                      struct gvds_item *item, const struct gvds_from *from)
{
    struct gvds_range_var *range = item ? GVDS_NEW(b->arena, struct gvds_range_var) : NULL;
    if (!range)
        return NULL;
    struct gvds_columns columns = item->relation.table->columns;
    if (!(range->fields.items = GVDS_NEW_ARRAY(b->arena, struct gvds_field, columns.count)))
        return NULL;
    GVDS_EACH(column, columns)
        range->fields.items[range->fields.count++] = (struct gvds_field){
            .name = column->name,
            .is_unlisted = column->flags & (GVDS_COLUMN_UNLISTED | GVDS_COLUMN_INTERNAL),
            .is_internal = column->flags & GVDS_COLUMN_INTERNAL,
        };
    range->item = item;
    range->name = from->table.table;
    if (item->relation.kind == GVDS_RELATION_TABLE && !from->alias.name.text)
        range->written = &from->table;
    item->scope = scope;
    if (!gvds_scope_add_range(b, scope, range, &from->alias))
        return NULL;
    if (range->name.text && !range->written)
        item->relation.alias = range->name.text;
    return range;
}

struct gvds_expr *gvds_range_read(struct gvds_binder *b, const struct gvds_range_var *range,
                                  struct gvds_field *field)
{
    if (!field->expr)
        field->expr = gvds_expr_column(b->arena, &range->item->relation,
                                       (size_t)(field - range->fields.items));
    return field->expr;
}

struct gvds_range_var *gvds_scope_search(struct gvds_binder *b, struct gvds_scope *scope,
                                         size_t first, size_t end, struct gvds_field_search *search)
{
    struct gvds_range_var *found = NULL;
    search->skips_merged = true;
    for (size_t i = first; i < end; i++)
        if (gvds_fields_search(&scope->ranges.items[i]->fields, search, b->arena))
            found = scope->ranges.items[i];
    return found;
}

bool gvds_scope_has(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_name name)
{
    struct gvds_field_search search = {.name = name};
    return gvds_scope_search(b, scope, scope->first_visible, scope->ranges.count, &search);
}

static enum gvds_match match_either(struct gvds_name name, const char *one, const char *other)
{
    enum gvds_match first = one ? gvds_name_match(name, one) : GVDS_MATCH_NONE;
    enum gvds_match second =
        other && first != GVDS_MATCH_EXACT ? gvds_name_match(name, other) : GVDS_MATCH_NONE;
    return first > second ? first : second;
}

/* How well the first `count` parts of the path name the range. */
static enum gvds_match match_range(const struct gvds_range_var *range, const struct gvds_name *path,
                                   size_t count)
{
    if (!range->written)
        return count == 1 ? match_either(*path, range->name.text, NULL) : GVDS_MATCH_NONE;
    const struct gvds_table *table = range->item->relation.table;
    const char *source = range->item->source_name, *address = range->written->source.text;
    enum gvds_match match = match_either(path[count - 1], range->name.text, table->name);
    if (count == 1)
        return match;
    bool has_source = match_either(path[0], source, address);
    bool has_schema = match_either(path[count - 2], table->schema, NULL);
    return (count == 2 ? has_source || has_schema : has_source && has_schema) ? match
                                                                              : GVDS_MATCH_NONE;
}

/* A search through the scopes, from the innermost. */
struct lookup {
    struct gvds_scope *scope;
    struct gvds_range_var *range;
    bool is_range_ambiguous;
    struct gvds_field_search search;
};

static bool find_range(struct gvds_scope *scope, struct gvds_names path, size_t count,
                       struct lookup *lookup)
{
    enum gvds_match best = GVDS_MATCH_NONE;
    for (; scope && !best && count <= MAX_QUALIFIERS; scope = scope->outer)
        for (size_t i = scope->first_visible; i < scope->ranges.count; i++) {
            enum gvds_match match = match_range(scope->ranges.items[i], path.items, count);
            if (match && match >= best) {
                *lookup = (struct lookup){scope, scope->ranges.items[i],
                                          .is_range_ambiguous = match == best};
                best = match;
            }
        }
    return best;
}

/* Takes the first `count` parts as a table's name, and the rest as a column's. */
static bool find_column(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_names path,
                        size_t count, struct lookup *lookup)
{
    if (count && !find_range(scope, path, count, lookup))
        return false;
    lookup->search.name = gvds_path_join(path, count, b->arena);
    if (!lookup->search.name.text)
        return false;
    if (count)
        return lookup->is_range_ambiguous ||
               gvds_fields_search(&lookup->range->fields, &lookup->search, b->arena);
    for (lookup->scope = scope; lookup->scope; lookup->scope = lookup->scope->outer)
        if ((lookup->range = gvds_scope_search(b, lookup->scope, lookup->scope->first_visible,
                                               lookup->scope->ranges.count, &lookup->search)))
            return true;
    return false;
}

static bool add_candidates(struct gvds_binder *b, const struct gvds_range_var *range,
                           struct gvds_strings *names)
{
    GVDS_EACH(field, range->fields)
        if (!field->is_internal && !GVDS_APPEND(b->arena, *names, field->name))
            return false;
    return true;
}

static bool fail_column(struct gvds_binder *b, const char *written, const char *name,
                        struct gvds_strings candidates)
{
    if (!written || !name)
        return false;
    const char *nearest =
        candidates.count ? gvds_name_nearest(name, candidates.items, candidates.count) : NULL;
    if (!nearest || !gvds_name_resembles(name, nearest))
        return gvds_fail(b->diag, GVDS_STATE_NO_SUCH_COLUMN, "column \"%s\" does not exist",
                         written);
    return gvds_fail(b->diag, GVDS_STATE_NO_SUCH_COLUMN,
                     "column \"%s\" does not exist; did you mean \"%s\"?", written, nearest);
}

static bool fail_range(struct gvds_binder *b, struct gvds_names path, size_t count,
                       const char *problem)
{
    path.count = count;
    const char *name = gvds_path_join(path, 0, b->arena).text;
    return name &&
           gvds_fail(b->diag, GVDS_STATE_SYNTAX, "table reference \"%s\" %s", name, problem);
}

static bool fail_missing(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_names path)
{
    struct gvds_strings candidates = {0};
    struct lookup lookup = {0};
    const char *written = gvds_path_join(path, 0, b->arena).text;
    for (size_t count = path.count - 1; count; count--)
        if (find_range(scope, path, count, &lookup))
            return add_candidates(b, lookup.range, &candidates) &&
                   fail_column(b, written, gvds_path_join(path, count, b->arena).text, candidates);
    if (path.count > 1)
        return written &&
               gvds_fail(b->diag, GVDS_STATE_NO_SUCH_COLUMN,
                         "column \"%s\" does not exist, and no table \"%s\" can be named here",
                         written, path.items[path.count - 2].text);
    for (; scope; scope = scope->outer)
        for (size_t i = scope->first_visible; i < scope->ranges.count; i++)
            if (!add_candidates(b, scope->ranges.items[i], &candidates))
                return false;
    return fail_column(b, written, written, candidates);
}

static bool fail_ambiguous(struct gvds_binder *b, const char *name)
{
    return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "column reference \"%s\" is ambiguous", name);
}

struct gvds_expr *gvds_bind_column(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_node *node)
{
    for (size_t count = node->path.count; count--;) {
        struct lookup lookup = {0};
        if (!find_column(b, scope, node->path, count, &lookup))
            continue;
        if (lookup.is_range_ambiguous)
            return no_result(fail_range(b, node->path, count, "is ambiguous"));
        if (lookup.search.is_ambiguous)
            return no_result(fail_ambiguous(b, lookup.search.name.text));
        lookup.scope->column_reads++;
        b->label = lookup.search.field->name;
        return gvds_range_read(b, lookup.range, lookup.search.field);
    }
    return no_result(fail_missing(b, scope, node->path));
}

bool gvds_range_find(struct gvds_binder *b, struct gvds_range_var *range, struct gvds_name name,
                     size_t *index)
{
    struct gvds_field_search search = {.name = name};
    struct gvds_strings candidates = {0};
    if (!gvds_fields_search(&range->fields, &search, b->arena))
        return add_candidates(b, range, &candidates) &&
               fail_column(b, name.text, name.text, candidates);
    *index = (size_t)(search.field - range->fields.items);
    return !search.is_ambiguous || fail_ambiguous(b, name.text);
}

static bool expand(struct gvds_binder *b, struct gvds_range_var *range, bool skips_merged,
                   struct gvds_fields *outputs)
{
    GVDS_EACH(field, range->fields) {
        if (field->is_unlisted || (field->is_merged && skips_merged))
            continue;
        struct gvds_field output = {.name = field->name, .expr = gvds_range_read(b, range, field)};
        if (!output.expr || !GVDS_APPEND(b->arena, *outputs, output))
            return false;
    }
    return gvds_bind_spend(b, range->fields.count);
}

bool gvds_bind_star(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_names path,
                    struct gvds_fields *outputs)
{
    struct lookup lookup = {0};
    if (path.count) {
        if (!find_range(scope, path, path.count, &lookup))
            return fail_range(b, path, path.count, "is missing from FROM");
        if (lookup.is_range_ambiguous)
            return fail_range(b, path, path.count, "is ambiguous");
        lookup.scope->column_reads++;
        return expand(b, lookup.range, false, outputs);
    }
    if (!scope->ranges.count)
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "SELECT * needs a FROM clause");
    for (size_t i = scope->first_visible; i < scope->ranges.count; i++)
        if (!expand(b, scope->ranges.items[i], true, outputs))
            return false;
    return true;
}
