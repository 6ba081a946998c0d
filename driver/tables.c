/* SQLTables and SQLColumns. */
#include <stdlib.h>

#include "base/expr/scan.h"
#include "driver/catalog.h"

enum table_type {
    SYSTEM_TABLE,
    TABLE,
    VIEW,
    TYPE_COUNT,
};
static const char *const type_names[TYPE_COUNT] = {"SYSTEM TABLE", "TABLE", "VIEW"};

static const struct gvds_result_column table_columns[] = {
    GVDS_TEXT_COLUMN("TABLE_CAT", 0),  GVDS_TEXT_COLUMN("TABLE_SCHEM", 0),
    GVDS_TEXT_COLUMN("TABLE_NAME", 0), GVDS_TEXT_COLUMN("TABLE_TYPE", 0),
    GVDS_TEXT_COLUMN("REMARKS", 0),
};

/* Adds a row that has only one value. */
static bool add_lone(struct gvds_stmt *stmt, size_t column, const char *text)
{
    struct gvds_value row[GVDS_COUNT(table_columns)] = {0};
    row[column] = gvds_string(text);
    return gvds_listing_add(stmt, row);
}

static bool add_catalogs(struct gvds_stmt *stmt)
{
    const struct gvds_session *session = stmt->handle.dbc->session;
    bool ok = true;
    for (size_t i = 0; ok && i < gvds_source_count(session); i++)
        ok = add_lone(stmt, 0, gvds_source_info(session, i).name);
    return ok;
}

static int compare_schemas(const void *a, const void *b)
{
    return strcmp(((const struct gvds_found *)a)->entry.schema,
                  ((const struct gvds_found *)b)->entry.schema);
}

static bool add_schemas(struct gvds_stmt *stmt)
{
    struct gvds_finds finds = {0};
    if (!gvds_search_entries(stmt, &(struct gvds_table_pattern){0}, false, &finds))
        return false;
    if (finds.count)
        qsort(finds.items, finds.count, sizeof *finds.items, compare_schemas);
    GVDS_EACH(found, finds)
        if ((found == finds.items || compare_schemas(found - 1, found)) &&
            !add_lone(stmt, 1, found->entry.schema))
            return false;
    return true;
}

static bool add_types(struct gvds_stmt *stmt)
{
    bool ok = true;
    for (size_t i = 0; ok && i < TYPE_COUNT; i++)
        ok = add_lone(stmt, 3, type_names[i]);
    return ok;
}

/* Reads a list such as `'TABLE', VIEW,%,`. Returns whether it asks for every type. */
static bool read_types(const char *list, bool named[TYPE_COUNT])
{
    bool is_empty = true, has_wildcard = false;
    while (*(list += strspn(list, "', "))) {
        struct gvds_scanner item = {list, list + strcspn(list, "',")};
        list = item.end;
        gvds_scanner_trim(&item);
        is_empty = false;
        has_wildcard |= gvds_scanner_is(item, "%");
        for (size_t i = 0; i < TYPE_COUNT; i++)
            named[i] |= gvds_scanner_is(item, type_names[i]);
    }
    return is_empty || has_wildcard;
}

static bool add_tables(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                       const char *types)
{
    bool named[TYPE_COUNT] = {0}, wants_all = read_types(types ? types : "", named);
    struct gvds_table_pattern pattern;
    struct gvds_finds finds = {0};
    if (!gvds_table_pattern_read(stmt, name, true, &pattern) ||
        !gvds_search_entries(stmt, &pattern, named[SYSTEM_TABLE], &finds))
        return false;
    GVDS_EACH(found, finds) {
        enum table_type type = found->entry.is_system ? SYSTEM_TABLE
                               : found->entry.is_view ? VIEW
                                                      : TABLE;
        struct gvds_value row[] = {GVDS_TABLE_VALUES(found), gvds_string(type_names[type]),
                                   gvds_string(NULL)};
        if ((wants_all || named[type]) && !gvds_listing_add(stmt, row))
            return false;
    }
    return true;
}

static bool is(const char *argument, const char *text)
{
    return argument && strcmp(argument, text) == 0;
}

bool gvds_list_tables(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                      struct gvds_input types)
{
    struct gvds_handle *handle = &stmt->handle;
    const char *catalog, *schema, *table, *list;
    gvds_listing_start(stmt, table_columns, GVDS_COUNT(table_columns));
    if (!gvds_input_read(handle, name->catalog, &catalog, NULL) ||
        !gvds_input_read(handle, name->schema, &schema, NULL) ||
        !gvds_input_read(handle, name->table, &table, NULL) ||
        !gvds_input_read(handle, types, &list, NULL))
        return false;
    bool ok, is_unqualified = is(catalog, "") && is(schema, "");
    if (is(catalog, SQL_ALL_CATALOGS) && is(schema, "") && is(table, ""))
        ok = add_catalogs(stmt);
    else if (is(catalog, "") && is(schema, SQL_ALL_SCHEMAS) && is(table, ""))
        ok = add_schemas(stmt);
    else if (is_unqualified && is(table, "") && is(list, SQL_ALL_TABLE_TYPES))
        ok = add_types(stmt);
    else /* DBD::ODBC pings by asking for this table, which is not worth a trip to each source. */
        ok = (is_unqualified && is(table, "NOXXTABLE")) || add_tables(stmt, name, list);
    return ok && gvds_listing_finish(stmt, (const uint8_t[]){4, 1, 2, 3, 0});
}

static const struct gvds_result_column column_columns[] = {
    GVDS_TABLE_COLUMNS("TABLE"),
    GVDS_TEXT_COLUMN("COLUMN_NAME", GVDS_COLUMN_NOT_NULL),
    GVDS_TYPE_COLUMNS,
    GVDS_DETAIL_COLUMNS,
};

static bool add_column(struct gvds_stmt *stmt, const struct gvds_found *found,
                       const struct gvds_column *column, int64_t position)
{
    struct gvds_facts facts = gvds_type_facts(column->type, stmt->handle.dbc);
    enum gvds_kind kind = gvds_sql_type(facts.code).kind;
    bool is_nullable = !(column->flags & GVDS_COLUMN_NOT_NULL);
    struct gvds_value row[GVDS_COUNT(column_columns)] = {
        GVDS_TABLE_VALUES(found),
        gvds_string(column->name),
        GVDS_TYPE_VALUES(facts, stmt->handle.dbc),
        gvds_listed_if(facts.radix, facts.radix),
        gvds_listed(is_nullable ? SQL_NULLABLE : SQL_NO_NULLS),
        gvds_string(NULL),
        gvds_string(column->default_text),
        gvds_listed(gvds_code_verbose(facts.code)),
        gvds_listed_if(gvds_code_subcode(facts.code), gvds_code_subcode(facts.code)),
        gvds_listed_if(kind == GVDS_TEXT || kind == GVDS_BINARY, facts.octet_length),
        gvds_listed(position),
        gvds_string(is_nullable ? "YES" : "NO"),
    };
    return gvds_listing_add(stmt, row);
}

/* Clients take this list for what `SELECT *` gives, so a column outside that must be named. */
static enum gvds_fit column_fit(const struct gvds_pattern *pattern,
                                const struct gvds_column *column)
{
    bool is_hidden = column->flags & GVDS_COLUMN_INTERNAL ||
                     (column->flags & GVDS_COLUMN_UNLISTED &&
                      !(pattern->text && gvds_name_equal(pattern->plain, column->name)));
    return is_hidden ? GVDS_FIT_NONE : gvds_pattern_fit(pattern, column->name);
}

static bool add_columns(struct gvds_stmt *stmt, const struct gvds_found *found,
                        const struct gvds_pattern *pattern)
{
    enum gvds_fit best = GVDS_FIT_FOLDED;
    GVDS_EACH(column, found->table->columns)
        if (column_fit(pattern, column) > best)
            best = column_fit(pattern, column);
    int64_t position = 0;
    GVDS_EACH(column, found->table->columns) {
        bool is_listed = !(column->flags & (GVDS_COLUMN_INTERNAL | GVDS_COLUMN_UNLISTED));
        position += is_listed;
        if (column_fit(pattern, column) == best &&
            !add_column(stmt, found, column, position + !is_listed))
            return false;
    }
    return true;
}

bool gvds_list_columns(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                       struct gvds_input column)
{
    struct gvds_table_pattern table_pattern;
    struct gvds_pattern column_pattern;
    struct gvds_finds finds = {0};
    gvds_listing_start(stmt, column_columns, GVDS_COUNT(column_columns));
    if (!gvds_table_pattern_read(stmt, name, true, &table_pattern) ||
        !gvds_pattern_read(stmt, column, true, &column_pattern) ||
        !gvds_search_tables(stmt, &table_pattern, &finds))
        return false;
    GVDS_EACH(found, finds)
        if (!add_columns(stmt, found, &column_pattern))
            return false;
    return gvds_listing_finish(stmt, (const uint8_t[]){1, 2, 3, 0});
}
