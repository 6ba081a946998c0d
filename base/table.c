#include "base/table.h"

#define COPY_LIST(arena, list)                                                                     \
    ((list).capacity = (list).count,                                                               \
     (list).items = gvds_arena_copy(arena, (list).items, (list).count * sizeof *(list).items))

static bool copy_string(struct gvds_arena *arena, const char **string)
{
    if (!*string)
        return true;
    *string = gvds_arena_string(arena, *string);
    return *string;
}

bool gvds_entry_keep(struct gvds_entry *entry, struct gvds_arena *arena)
{
    return copy_string(arena, &entry->schema) && copy_string(arena, &entry->name);
}

static bool copy_foreign_key(struct gvds_arena *arena, struct gvds_foreign_key *key)
{
    bool ok = copy_string(arena, &key->name) && copy_string(arena, &key->target_schema) &&
              copy_string(arena, &key->target_table) && COPY_LIST(arena, key->columns) &&
              COPY_LIST(arena, key->target_columns);
    GVDS_EACH(name, key->target_columns)
        ok = ok && copy_string(arena, name);
    return ok;
}

struct gvds_table *gvds_table_copy(const struct gvds_table *table, struct gvds_arena *arena)
{
    struct gvds_table *copy = gvds_arena_copy(arena, table, sizeof *table);
    if (!copy)
        return NULL;
    bool ok = copy_string(arena, &copy->schema) && copy_string(arena, &copy->name) &&
              COPY_LIST(arena, copy->columns) && COPY_LIST(arena, copy->indexes) &&
              COPY_LIST(arena, copy->foreign_keys) && COPY_LIST(arena, copy->identity);
    GVDS_EACH(column, copy->columns)
        ok = ok && copy_string(arena, &column->name) && copy_string(arena, &column->default_text) &&
             copy_string(arena, &column->native_type) && copy_string(arena, &column->collation);
    GVDS_EACH(index, copy->indexes)
        ok = ok && copy_string(arena, &index->name) && COPY_LIST(arena, index->columns);
    GVDS_EACH(key, copy->foreign_keys)
        ok = ok && copy_foreign_key(arena, key);
    return ok ? copy : NULL;
}

static bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_indexes(struct gvds_indexes a, struct gvds_indexes b)
{
    return a.count == b.count &&
           (!a.count || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

static bool same_column(const struct gvds_column *a, const struct gvds_column *b)
{
    return same_string(a->name, b->name) && a->type.kind == b->type.kind &&
           a->type.length == b->type.length && a->type.scale == b->type.scale &&
           a->flags == b->flags && a->traits == b->traits &&
           same_string(a->default_text, b->default_text) &&
           same_string(a->native_type, b->native_type) && same_string(a->collation, b->collation);
}

bool gvds_table_same(const struct gvds_table *a, const struct gvds_table *b)
{
    bool same = a->is_view == b->is_view && a->flags == b->flags && a->traits == b->traits &&
                a->columns.count == b->columns.count && a->indexes.count == b->indexes.count &&
                same_indexes(a->identity, b->identity);
    for (size_t i = 0; same && i < a->columns.count; i++)
        same = same_column(&a->columns.items[i], &b->columns.items[i]);
    for (size_t i = 0; same && i < a->indexes.count; i++)
        same = a->indexes.items[i].unique == b->indexes.items[i].unique &&
               same_indexes(a->indexes.items[i].columns, b->indexes.items[i].columns);
    return same;
}

const struct gvds_index *gvds_table_primary_key(const struct gvds_table *table)
{
    GVDS_EACH(index, table->indexes)
        if (index->primary)
            return index;
    return NULL;
}

bool gvds_table_find_column(const struct gvds_table *table, const char *name, size_t *index)
{
    for (*index = 0; *index < table->columns.count; ++*index)
        if (strcmp(table->columns.items[*index].name, name) == 0)
            return true;
    return false;
}
