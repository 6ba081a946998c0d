/* What the cache may assume of tables and views. */
#include "backends/sqlite/link.h"

enum {
    WATCHED = GVDS_TABLE_STEADY | GVDS_TABLE_TOKENED,
    OWN_WRITES = GVDS_TABLE_WRITES_STAY | GVDS_TABLE_UPDATES_STAY,
};

/* No extension is loaded, so these are all. Each function of dates takes 'now'. */
static const char *const restless_functions[] = {
    "changes",   "current_date",      "current_time", "current_timestamp", "date",     "datetime",
    "julianday", "last_insert_rowid", "random",       "randomblob",        "strftime", "time",
    "timediff",  "total_changes",     "unixepoch",
};

/* The tables that are virtual (1), or whose writes change more than they name (0). */
static const char peculiar_query[] =
    "SELECT tbl_name, type = 'table' AND rootpage = 0 FROM sqlite_schema WHERE type = 'trigger'"
    "  OR type = 'table' AND (rootpage = 0 OR sql LIKE '%CONFLICT%REPLACE%')"
    " UNION SELECT k.\"table\", 0 FROM sqlite_schema s, pragma_foreign_key_list(s.name) k"
    " WHERE s.type = 'table' AND s.sql LIKE '%REFERENCES%' AND NOT"
    "  (on_update IN ('NO ACTION', 'RESTRICT') AND on_delete IN ('NO ACTION', 'RESTRICT'))";

static const char is_stored_query[] =
    "SELECT ?1 IN ('json_each', 'json_tree') OR EXISTS (SELECT 1 FROM sqlite_schema"
    " WHERE name = ?1 COLLATE NOCASE AND name NOT GLOB 'sqlite_*'"
    "  AND (type = 'view' OR type = 'table' AND rootpage))";

struct reach {
    struct gvds_strings tables;
    struct gvds_arena arena;
    bool is_steady;
};

static bool has_name(struct gvds_strings names, const char *name)
{
    GVDS_EACH(known, names)
        if (sqlite3_stricmp(*known, name) == 0)
            return true;
    return false;
}

/* An authorizer, which is told of every table and function in a view, however deep. */
static int note_use(void *context, int action, const char *table, const char *detail,
                    const char *schema, const char *view)
{
    (void)schema, (void)view;
    struct reach *reach = context;
    for (size_t i = 0; action == SQLITE_FUNCTION && i < GVDS_COUNT(restless_functions); i++)
        reach->is_steady &= sqlite3_stricmp(detail, restless_functions[i]) != 0;
    if (action == SQLITE_READ && !has_name(reach->tables, table)) {
        const char *name = gvds_arena_string(&reach->arena, table);
        reach->is_steady &= name && GVDS_APPEND(&reach->arena, reach->tables, name);
    }
    return SQLITE_OK;
}

/* A view that cannot be judged is simply not cached. */
static bool is_steady_view(sqlite3 *db, const char *name)
{
    char *query = sqlite3_mprintf("SELECT * FROM \"%w\"", name);
    struct reach reach = {.is_steady = query};
    sqlite3_stmt *view = NULL, *test = NULL;
    sqlite3_set_authorizer(db, note_use, &reach);
    bool is_steady = query && sqlite3_prepare_v2(db, query, -1, &view, NULL) == SQLITE_OK;
    sqlite3_set_authorizer(db, NULL, NULL);
    is_steady = is_steady && reach.is_steady &&
                sqlite3_prepare_v2(db, is_stored_query, -1, &test, NULL) == SQLITE_OK;
    GVDS_EACH(table, reach.tables) {
        is_steady = is_steady &&
                    sqlite3_bind_text(test, 1, *table, -1, SQLITE_STATIC) == SQLITE_OK &&
                    sqlite3_step(test) == SQLITE_ROW && sqlite3_column_int(test, 0);
        sqlite3_reset(test);
    }
    sqlite3_finalize(test);
    sqlite3_finalize(view);
    sqlite3_free(query);
    gvds_arena_free(&reach.arena);
    return is_steady;
}

/* As if it had no peculiarity. A value that would not read back equal is refused. */
static void judge_table(struct gvds_table *table)
{
    if (sqlite3_strglob("sqlite_*", table->name) == 0)
        return;
    table->flags = WATCHED | GVDS_TABLE_SELF_CONTAINED | OWN_WRITES;
    GVDS_EACH(column, table->columns) {
        enum gvds_kind kind = column->type.kind;
        if (column->flags & GVDS_COLUMN_READ_ONLY)
            table->flags &= ~(unsigned)GVDS_TABLE_UPDATES_STAY;
        else if (kind != GVDS_JSON && kind != GVDS_CHAR && kind != GVDS_INTERVAL)
            column->flags |= GVDS_COLUMN_VERBATIM;
    }
}

bool gvds_sqlite_judge(struct gvds_link *link, struct gvds_table **tables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tables[i] && !tables[i]->is_view)
            judge_table(tables[i]);
        else if (tables[i] && is_steady_view(link->db, tables[i]->name))
            tables[i]->flags = WATCHED;
    sqlite3_stmt *row = gvds_sqlite_prepare(link, peculiar_query);
    if (!row)
        return false;
    int code;
    while ((code = sqlite3_step(row)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        unsigned kept = sqlite3_column_int(row, 1) ? 0 : ~(unsigned)OWN_WRITES;
        for (size_t i = 0; i < count; i++)
            if (tables[i] && (!name || sqlite3_stricmp(tables[i]->name, name) == 0))
                tables[i]->flags &= kept;
    }
    bool succeeded = code == SQLITE_DONE || gvds_sqlite_fail(link);
    sqlite3_finalize(row);
    return succeeded;
}
