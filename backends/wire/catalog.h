/* Reading a server's catalog, in one round trip for any number of tables. */
#pragma once

#include "backends/wire/program.h"

/* Each of `row` is a string or NULL, and lasts until the visit returns. */
typedef bool gvds_wire_visit(const char *const *row, void *context);
/* Runs a query of the backend's own. `text` may be NULL, if memory ran out. */
bool gvds_wire_each_row(struct gvds_link *link, const char *text, size_t width,
                        gvds_wire_visit *visit, void *context, struct gvds_call *call);
/* Copies the strings of a query's only row to `row`. A NULL reads as "". */
bool gvds_wire_one_row(struct gvds_link *link, const char *text, size_t width, const char **row,
                       struct gvds_arena *arena, struct gvds_call *call);

/* The integer that a string of the catalog starts with; 0 for NULL. Truth is 1. */
int64_t gvds_wire_number(const char *text);

/* A backend's `list`, from rows of schema, name, is_view, is_system and search_rank. */
bool gvds_wire_list(struct gvds_link *link, const char *text, struct gvds_entries *entries,
                    struct gvds_arena *arena, struct gvds_call *call);

/*
 * Tables are described by rows of: part, schema, table, key, position, and eight details. They are
 * ordered by part, key and position. The parts, and their details:
 *
 *   1 the table          is_view, rows, traits, flags
 *   2 a column           name, default, flags; the other five are the backend's
 *   3 an index's column  column or NULL, unique, primary
 *   4 a foreign key's    column, target column, target schema, target table
 *   5 its rules          on update, on delete
 */
struct gvds_wire_describer {
    /* Sets the type and traits of a column that has its name and flags. */
    bool (*type_column)(struct gvds_link *link, const struct gvds_table *table,
                        struct gvds_column *column, const char *const *details,
                        struct gvds_arena *arena);
    /* Called last, when the table has its keys, and their identity if they give one. */
    bool (*finish)(struct gvds_table *table, struct gvds_arena *arena);
};

/* A backend's `describe`. Rows about tables that were not asked for are ignored. */
bool gvds_wire_describe(struct gvds_link *link, const struct gvds_wire_describer *describer,
                        const char *text, const struct gvds_entry *entries, size_t count,
                        struct gvds_table **tables, struct gvds_arena *arena,
                        struct gvds_call *call);
