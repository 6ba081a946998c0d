/* Building a table's keys from the rows of a source's catalog, once it has its columns. */
#pragma once

#include "base/table.h"

/*
 * Adds a column to the table's last index if that has the same name, or else to a new one like
 * `index`. `column` is NULL for an expression. Strings are copied.
 */
bool gvds_sql_add_index_column(struct gvds_table *table, struct gvds_index index,
                               const char *column, struct gvds_arena *arena);
/* The same for a foreign key, which must have a name. */
bool gvds_sql_add_foreign_column(struct gvds_table *table, struct gvds_foreign_key key,
                                 const char *column, const char *target_column,
                                 struct gvds_arena *arena);
/* From "CASCADE", "SET NULL" and so on. */
enum gvds_key_action gvds_sql_key_action(const char *name);
const char *gvds_sql_key_action_name(enum gvds_key_action action);
/*
 * Cuts each index short at its first expression, and sets `identity` to the primary key or else to
 * a unique index, if there is one whose columns are all NOT NULL.
 */
void gvds_sql_finish_keys(struct gvds_table *table);
