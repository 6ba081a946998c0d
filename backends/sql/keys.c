#include "backends/sql/keys.h"

#define NOT_A_COLUMN SIZE_MAX

static const char *const action_names[] = {
    [GVDS_KEY_CASCADE] = "CASCADE",         [GVDS_KEY_RESTRICT] = "RESTRICT",
    [GVDS_KEY_SET_NULL] = "SET NULL",       [GVDS_KEY_NO_ACTION] = "NO ACTION",
    [GVDS_KEY_SET_DEFAULT] = "SET DEFAULT",
};

bool gvds_sql_add_index_column(struct gvds_table *table, struct gvds_index index,
                               const char *column, struct gvds_arena *arena)
{
    size_t count = table->indexes.count, position;
    if (!count || strcmp(table->indexes.items[count - 1].name, index.name) != 0) {
        index.name = gvds_arena_string(arena, index.name);
        if (!index.name || !GVDS_APPEND(arena, table->indexes, index))
            return false;
    }
    if (!column || !gvds_table_find_column(table, column, &position))
        position = NOT_A_COLUMN;
    return GVDS_APPEND(arena, table->indexes.items[table->indexes.count - 1].columns, position);
}

bool gvds_sql_add_foreign_column(struct gvds_table *table, struct gvds_foreign_key key,
                                 const char *column, const char *target_column,
                                 struct gvds_arena *arena)
{
    size_t count = table->foreign_keys.count, position;
    if (!gvds_table_find_column(table, column, &position))
        return true; /* the login may not see it */
    if (!count || strcmp(table->foreign_keys.items[count - 1].name, key.name) != 0) {
        key.name = gvds_arena_string(arena, key.name);
        key.target_schema = gvds_arena_string(arena, key.target_schema);
        key.target_table = gvds_arena_string(arena, key.target_table);
        if (!key.name || !key.target_schema || !key.target_table ||
            !GVDS_APPEND(arena, table->foreign_keys, key))
            return false;
    }
    struct gvds_foreign_key *last = &table->foreign_keys.items[table->foreign_keys.count - 1];
    const char *target = gvds_arena_string(arena, target_column);
    return target && GVDS_APPEND(arena, last->columns, position) &&
           GVDS_APPEND(arena, last->target_columns, target);
}

enum gvds_key_action gvds_sql_key_action(const char *name)
{
    for (size_t i = 0; i < GVDS_COUNT(action_names); i++)
        if (strcmp(name, action_names[i]) == 0)
            return (enum gvds_key_action)i;
    return GVDS_KEY_NO_ACTION;
}

const char *gvds_sql_key_action_name(enum gvds_key_action action)
{
    return action_names[action];
}

static bool identifies(const struct gvds_table *table, const struct gvds_index *index)
{
    GVDS_EACH(column, index->columns)
        if (!(table->columns.items[*column].flags & GVDS_COLUMN_NOT_NULL))
            return false;
    return index->unique || index->primary;
}

void gvds_sql_finish_keys(struct gvds_table *table)
{
    size_t kept = 0;
    GVDS_EACH(index, table->indexes) {
        for (size_t i = 0; i < index->columns.count; i++) {
            if (index->columns.items[i] == NOT_A_COLUMN) {
                index->columns.count = i;
                index->unique = index->primary = false;
            }
        }
        if (identifies(table, index) && (index->primary || !table->identity.count))
            table->identity = index->columns;
        if (index->columns.count)
            table->indexes.items[kept++] = *index;
    }
    table->indexes.count = kept;
}
