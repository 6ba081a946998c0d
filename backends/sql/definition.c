/* CREATE and DROP. */
#include "backends/sql/keys.h"
#include "backends/sql/writer.h"

static void put_constraint(struct gvds_sql_writer *writer, const char *name, const char *kind)
{
    gvds_sql_put(writer, ", ");
    if (name) {
        gvds_sql_put(writer, "CONSTRAINT ");
        gvds_sql_put_name(writer, name);
        gvds_sql_put(writer, " ");
    }
    gvds_sql_put(writer, kind);
}

static bool is_in_primary_key(const struct gvds_table *table, size_t index)
{
    const struct gvds_index *key = gvds_table_primary_key(table);
    for (size_t i = 0; key && i < key->columns.count; i++)
        if (key->columns.items[i] == index)
            return true;
    return false;
}

static void put_column(struct gvds_sql_writer *writer, const struct gvds_definition *definition,
                       size_t index)
{
    const struct gvds_table *table = definition->subject->table;
    const struct gvds_column *column = &table->columns.items[index];
    gvds_sql_put_name(writer, column->name);
    gvds_sql_put(writer, " ");
    writer->dialect->write_column_type(writer, table, index);
    if (column->flags & GVDS_COLUMN_NOT_NULL || is_in_primary_key(table, index))
        gvds_sql_put(writer, " NOT NULL");
    if (index >= definition->defaults.count || !definition->defaults.items[index])
        return;
    const struct gvds_expr *value = definition->defaults.items[index];
    struct gvds_expr stored = {
        .op = GVDS_OP_COLUMN, .type = column->type, .relation = writer->target, .index = index};
    gvds_sql_put(writer, " DEFAULT (");
    writer->dialect->write_stored(writer, value, &stored);
    gvds_sql_put(writer, ")");
}

static void put_foreign_key(struct gvds_sql_writer *writer, const struct gvds_table *table,
                            const struct gvds_foreign_key *key)
{
    put_constraint(writer, key->name, "FOREIGN KEY");
    gvds_sql_put_columns(writer, table, key->columns);
    gvds_sql_put(writer, " REFERENCES ");
    gvds_sql_put_table(writer, key->target_schema, key->target_table);
    GVDS_EACH(name, key->target_columns) {
        gvds_sql_put(writer, name == key->target_columns.items ? " (" : ", ");
        gvds_sql_put_name(writer, *name);
    }
    gvds_sql_put(writer, key->target_columns.count ? ")" : "");
    gvds_buffer_format(&writer->out, " ON UPDATE %s ON DELETE %s",
                       gvds_sql_key_action_name(key->on_update),
                       gvds_sql_key_action_name(key->on_delete));
}

/* SQLite numbers rows only through a primary key that is declared with its column. */
static bool is_declared_with_column(const struct gvds_sql_writer *writer,
                                    const struct gvds_table *table, const struct gvds_index *index)
{
    return index->primary && !gvds_sql_has(writer, GVDS_SQL_HAS_CHECKED_COLUMNS) &&
           table->columns.items[index->columns.items[0]].flags & GVDS_COLUMN_AUTO;
}

static void put_create_table(struct gvds_sql_writer *writer,
                             const struct gvds_definition *definition)
{
    const struct gvds_table *table = definition->subject->table;
    writer->target = definition->subject;
    gvds_sql_put(writer, definition->if_needed ? "CREATE TABLE IF NOT EXISTS " : "CREATE TABLE ");
    gvds_sql_put_table(writer, definition->schema, definition->name);
    gvds_sql_put(writer, " (");
    for (size_t i = 0; i < table->columns.count; i++) {
        gvds_sql_put(writer, i ? ", " : "");
        put_column(writer, definition, i);
    }
    GVDS_EACH(index, table->indexes) {
        if (is_declared_with_column(writer, table, index))
            continue;
        put_constraint(writer, index->name, index->primary ? "PRIMARY KEY" : "UNIQUE");
        gvds_sql_put_columns(writer, table, index->columns);
    }
    GVDS_EACH(key, table->foreign_keys)
        put_foreign_key(writer, table, key);
    GVDS_EACH(check, definition->checks) {
        gvds_sql_put(writer, ", CHECK (");
        gvds_sql_put_condition(writer, *check, false);
        gvds_sql_put(writer, ")");
    }
    gvds_sql_put(writer, ")");
    if (writer->dialect->table_options)
        gvds_buffer_format(&writer->out, "%s%s", writer->dialect->table_options,
                           writer->dialect->text_collation);
}

static void put_index_name(struct gvds_sql_writer *writer, const struct gvds_definition *definition)
{
    const char *name = definition->name;
    if (!name)
        name = gvds_arena_format(writer->arena, "%s_%s_idx", definition->subject->table->name,
                                 definition->keys.items[0].column);
    if (name)
        gvds_sql_put_name(writer, name);
    else
        writer->out.failed = true;
}

static void put_create_index(struct gvds_sql_writer *writer,
                             const struct gvds_definition *definition)
{
    const struct gvds_table *table = definition->subject->table;
    gvds_sql_put(writer, definition->unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ");
    if (definition->if_needed && !gvds_sql_has(writer, GVDS_SQL_HAS_TABLE_INDEXES))
        gvds_sql_put(writer, "IF NOT EXISTS ");
    put_index_name(writer, definition);
    gvds_sql_put(writer, " ON ");
    gvds_sql_put_table(writer, table->schema, table->name);
    GVDS_EACH(key, definition->keys) {
        size_t index;
        gvds_sql_put(writer, key == definition->keys.items ? " (" : ", ");
        if (writer->dialect->write_index_key && gvds_table_find_column(table, key->column, &index))
            writer->dialect->write_index_key(writer, &table->columns.items[index],
                                             definition->keys.count, definition->unique);
        else
            gvds_sql_put_name(writer, key->column);
        gvds_sql_put(writer, key->descending ? " DESC" : "");
    }
    gvds_sql_put(writer, ")");
}

static void put_create_view(struct gvds_sql_writer *writer, const struct gvds_request *request)
{
    const struct gvds_definition *definition = &request->definition;
    const struct gvds_columns *columns = &definition->subject->table->columns;
    bool replaces = definition->if_needed && gvds_sql_has(writer, GVDS_SQL_HAS_REPLACE_VIEW);
    gvds_sql_put(writer, replaces ? "CREATE OR REPLACE VIEW " : "CREATE VIEW ");
    gvds_sql_put_table(writer, definition->schema, definition->name);
    if (writer->dialect->write_view_note)
        writer->dialect->write_view_note(writer, request->query);
    GVDS_EACH(column, *columns) {
        gvds_sql_put(writer, column == columns->items ? " (" : ", ");
        gvds_sql_put_name(writer, column->name);
    }
    gvds_sql_put(writer, ") AS ");
    gvds_sql_put_query(writer, request->query, GVDS_SQL_IN_VIEW);
}

static void put_drop(struct gvds_sql_writer *writer, const char *what,
                     const struct gvds_definition *definition)
{
    gvds_buffer_format(&writer->out, "DROP %s %s", what, definition->if_needed ? "IF EXISTS " : "");
    gvds_sql_put_table(writer, definition->schema, definition->name);
    if (definition->cascade && gvds_sql_has(writer, GVDS_SQL_HAS_CASCADE))
        gvds_sql_put(writer, " CASCADE");
}

static void put_drop_index(struct gvds_sql_writer *writer, const struct gvds_definition *definition)
{
    struct gvds_definition located = *definition;
    if (definition->subject)
        located.schema = definition->subject->table->schema;
    if (!gvds_sql_has(writer, GVDS_SQL_HAS_TABLE_INDEXES)) {
        put_drop(writer, "INDEX", &located);
    } else if (!definition->subject) {
        gvds_sql_refuse(writer, "DROP INDEX without ON and the name of its table");
    } else {
        gvds_sql_put(writer, "DROP INDEX ");
        gvds_sql_put_name(writer, definition->name);
        gvds_sql_put(writer, " ON ");
        gvds_sql_put_table(writer, located.schema, definition->subject->table->name);
    }
}

void gvds_sql_put_definition(struct gvds_sql_writer *writer, const struct gvds_request *request)
{
    const struct gvds_definition *definition = &request->definition;
    switch (request->kind) {
    case GVDS_REQUEST_CREATE_TABLE:
        put_create_table(writer, definition);
        break;
    case GVDS_REQUEST_CREATE_INDEX:
        put_create_index(writer, definition);
        break;
    case GVDS_REQUEST_CREATE_VIEW:
        put_create_view(writer, request);
        break;
    case GVDS_REQUEST_DROP_INDEX:
        put_drop_index(writer, definition);
        break;
    default:
        put_drop(writer, request->kind == GVDS_REQUEST_DROP_VIEW ? "VIEW" : "TABLE", definition);
    }
}
