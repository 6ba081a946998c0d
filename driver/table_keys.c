/* SQLPrimaryKeys, SQLForeignKeys, SQLStatistics and SQLSpecialColumns. */
#include "driver/catalog.h"

#define REQUIRED GVDS_COLUMN_NOT_NULL

/* These functions take plain names. With no table's name, nothing is found. */
static bool find(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                 struct gvds_finds *finds)
{
    struct gvds_table_pattern pattern;
    *finds = (struct gvds_finds){0};
    return gvds_table_pattern_read(stmt, name, false, &pattern) &&
           (!pattern.table.text || gvds_search_tables(stmt, &pattern, finds));
}

static struct gvds_value column_name(const struct gvds_found *found, size_t column)
{
    return gvds_string(found->table->columns.items[column].name);
}

bool gvds_list_primary_keys(struct gvds_stmt *stmt, const struct gvds_table_input *name)
{
    static const struct gvds_result_column columns[] = {
        GVDS_TABLE_COLUMNS("TABLE"),
        GVDS_TEXT_COLUMN("COLUMN_NAME", REQUIRED),
        GVDS_SHORT_COLUMN("KEY_SEQ", REQUIRED),
        GVDS_TEXT_COLUMN("PK_NAME", 0),
    };
    struct gvds_finds finds;
    gvds_listing_start(stmt, columns, GVDS_COUNT(columns));
    bool ok = find(stmt, name, &finds);
    GVDS_EACH(found, finds) {
        const struct gvds_index *key = ok ? gvds_table_primary_key(found->table) : NULL;
        for (size_t i = 0; ok && key && i < key->columns.count; i++) {
            struct gvds_value row[] = {GVDS_TABLE_VALUES(found),
                                       column_name(found, key->columns.items[i]),
                                       gvds_listed((int64_t)i + 1), gvds_string(key->name)};
            ok = gvds_listing_add(stmt, row);
        }
    }
    return ok && gvds_listing_finish(stmt, (const uint8_t[]){1, 2, 3, 0});
}

/* Foreign keys */

static const struct gvds_found *target_among(const struct gvds_finds *targets,
                                             const struct gvds_found *owner,
                                             const struct gvds_foreign_key *key)
{
    GVDS_EACH(target, *targets)
        if (target->source == owner->source && strcmp(target->entry.name, key->target_table) == 0 &&
            strcmp(target->entry.schema, key->target_schema) == 0)
            return target;
    return NULL;
}

/* With no `targets`, adds all the keys of `owner`. */
static bool add_foreign_keys(struct gvds_stmt *stmt, const struct gvds_found *owner,
                             const struct gvds_finds *targets)
{
    GVDS_EACH(key, owner->table->foreign_keys) {
        const struct gvds_found *target = target_among(targets, owner, key);
        if (targets->count && !target)
            continue;
        const struct gvds_index *primary = target ? gvds_table_primary_key(target->table) : NULL;
        for (size_t i = 0; i < key->columns.count && i < key->target_columns.count; i++) {
            struct gvds_value row[] = {
                gvds_string(owner->catalog),
                gvds_string(key->target_schema),
                gvds_string(key->target_table),
                gvds_string(key->target_columns.items[i]),
                GVDS_TABLE_VALUES(owner),
                column_name(owner, key->columns.items[i]),
                gvds_listed((int64_t)i + 1),
                gvds_listed(key->on_update),
                gvds_listed(key->on_delete),
                gvds_string(key->name),
                gvds_string(primary ? primary->name : NULL),
                gvds_string(NULL),
            };
            if (!gvds_listing_add(stmt, row))
                return false;
        }
    }
    return true;
}

/* Any table in the source of a target may refer to it. */
static bool add_keys_to(struct gvds_stmt *stmt, const struct gvds_finds *targets)
{
    GVDS_EACH(target, *targets) {
        if ((target > targets->items && target[-1].source == target->source) ||
            !gvds_source_info(stmt->handle.dbc->session, target->source).has_foreign_keys)
            continue;
        struct gvds_table_pattern source = {
            .catalog = {.text = target->catalog, .plain = target->catalog}};
        struct gvds_finds owners = {0};
        if (!gvds_search_tables(stmt, &source, &owners))
            return false;
        GVDS_EACH(owner, owners)
            if (!add_foreign_keys(stmt, owner, targets))
                return false;
    }
    return true;
}

bool gvds_list_foreign_keys(struct gvds_stmt *stmt, const struct gvds_table_input *target,
                            const struct gvds_table_input *owner)
{
    static const struct gvds_result_column columns[] = {
        GVDS_TABLE_COLUMNS("PKTABLE"),          GVDS_TEXT_COLUMN("PKCOLUMN_NAME", REQUIRED),
        GVDS_TABLE_COLUMNS("FKTABLE"),          GVDS_TEXT_COLUMN("FKCOLUMN_NAME", REQUIRED),
        GVDS_SHORT_COLUMN("KEY_SEQ", REQUIRED), GVDS_SHORT_COLUMN("UPDATE_RULE", 0),
        GVDS_SHORT_COLUMN("DELETE_RULE", 0),    GVDS_TEXT_COLUMN("FK_NAME", 0),
        GVDS_TEXT_COLUMN("PK_NAME", 0),         GVDS_SHORT_COLUMN("DEFERRABILITY", 0),
    };
    struct gvds_finds targets, owners;
    size_t target_size, owner_size;
    const char *text;
    gvds_listing_start(stmt, columns, GVDS_COUNT(columns));
    if (!gvds_input_read(&stmt->handle, target->table, &text, &target_size) ||
        !gvds_input_read(&stmt->handle, owner->table, &text, &owner_size) ||
        !find(stmt, target, &targets) || !find(stmt, owner, &owners))
        return false;
    if (!owner_size)
        return add_keys_to(stmt, &targets) &&
               gvds_listing_finish(stmt, (const uint8_t[]){5, 6, 7, 9, 0});
    GVDS_EACH(found, owners)
        if ((targets.count || !target_size) && !add_foreign_keys(stmt, found, &targets))
            return false;
    return gvds_listing_finish(stmt, (const uint8_t[]){1, 2, 3, 9, 0});
}

/* Indexes */

static const struct gvds_result_column index_columns[] = {
    GVDS_TABLE_COLUMNS("TABLE"),
    GVDS_SHORT_COLUMN("NON_UNIQUE", 0),
    GVDS_TEXT_COLUMN("INDEX_QUALIFIER", 0),
    GVDS_TEXT_COLUMN("INDEX_NAME", 0),
    GVDS_SHORT_COLUMN("TYPE", REQUIRED),
    GVDS_SHORT_COLUMN("ORDINAL_POSITION", 0),
    GVDS_TEXT_COLUMN("COLUMN_NAME", 0),
    GVDS_TEXT_COLUMN("ASC_OR_DESC", 0),
    GVDS_INT_COLUMN("CARDINALITY", 0),
    GVDS_INT_COLUMN("PAGES", 0),
    GVDS_TEXT_COLUMN("FILTER_CONDITION", 0),
};

static bool add_index(struct gvds_stmt *stmt, const struct gvds_found *found,
                      const struct gvds_index *index)
{
    bool ok = true;
    for (size_t i = 0; ok && i < index->columns.count; i++) {
        struct gvds_value row[GVDS_COUNT(index_columns)] = {
            GVDS_TABLE_VALUES(found),
            gvds_listed(!index->unique),
            gvds_string(NULL),
            gvds_string(index->name ? index->name : "PRIMARY"),
            gvds_listed(SQL_INDEX_OTHER),
            gvds_listed((int64_t)i + 1),
            column_name(found, index->columns.items[i]),
        };
        ok = gvds_listing_add(stmt, row);
    }
    return ok;
}

/* The row for the table itself has the source's estimate of its size. */
static bool add_statistics(struct gvds_stmt *stmt, const struct gvds_found *found)
{
    double rows = found->table->rows;
    struct gvds_value row[GVDS_COUNT(index_columns)] = {
        GVDS_TABLE_VALUES(found),
        [6] = gvds_listed(SQL_TABLE_STAT),
        [10] = rows >= 0 && rows <= INT32_MAX ? gvds_listed((int64_t)rows) : gvds_string(NULL),
    };
    return gvds_listing_add(stmt, row);
}

bool gvds_list_indexes(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                       SQLUSMALLINT which)
{
    struct gvds_finds finds;
    gvds_listing_start(stmt, index_columns, GVDS_COUNT(index_columns));
    if (!find(stmt, name, &finds))
        return false;
    bool ok = true;
    GVDS_EACH(found, finds) {
        ok = ok && add_statistics(stmt, found);
        GVDS_EACH(index, found->table->indexes)
            if (index->unique || which == SQL_INDEX_ALL)
                ok = ok && add_index(stmt, found, index);
    }
    return ok && gvds_listing_finish(stmt, (const uint8_t[]){4, 7, 5, 6, 8, 0});
}

/* The primary key, or else the first unique index that will do. */
static const struct gvds_index *best_identity(const struct gvds_table *table, bool allows_nulls)
{
    const struct gvds_index *best = gvds_table_primary_key(table);
    GVDS_EACH(index, table->indexes) {
        bool will_do = !best && index->unique;
        GVDS_EACH(column, index->columns)
            will_do &= allows_nulls || table->columns.items[*column].flags & GVDS_COLUMN_NOT_NULL;
        best = will_do ? index : best;
    }
    return best;
}

bool gvds_list_row_identity(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                            SQLUSMALLINT which, SQLUSMALLINT nullable)
{
    static const struct gvds_result_column columns[] = {
        GVDS_SHORT_COLUMN("SCOPE", 0),
        GVDS_TEXT_COLUMN("COLUMN_NAME", REQUIRED),
        GVDS_TYPE_COLUMNS,
        GVDS_SHORT_COLUMN("PSEUDO_COLUMN", 0),
    };
    struct gvds_finds finds = {0};
    gvds_listing_start(stmt, columns, GVDS_COUNT(columns));
    if (which == SQL_BEST_ROWID && !find(stmt, name, &finds))
        return false;
    const struct gvds_table *table = finds.count == 1 ? finds.items->table : NULL;
    const struct gvds_index *key = table ? best_identity(table, nullable == SQL_NULLABLE) : NULL;
    for (size_t i = 0; key && i < key->columns.count; i++) {
        const struct gvds_column *column = &table->columns.items[key->columns.items[i]];
        struct gvds_facts facts = gvds_type_facts(column->type, stmt->handle.dbc);
        struct gvds_value row[] = {gvds_listed(SQL_SCOPE_SESSION), gvds_string(column->name),
                                   GVDS_TYPE_VALUES(facts, stmt->handle.dbc),
                                   gvds_listed(SQL_PC_NOT_PSEUDO)};
        if (!gvds_listing_add(stmt, row))
            return false;
    }
    gvds_rows_open_listing(stmt);
    return true;
}
