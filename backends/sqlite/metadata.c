/* Listing and describing tables, and finding the columns of native text. */
#include "backends/sql/keys.h"
#include "backends/sql/sqlite.h"
#include "backends/sqlite/link.h"

#define SCHEMA "main"

struct reading {
    struct gvds_link *link;
    struct gvds_arena *arena;
    struct gvds_table *table;
    struct gvds_entries *entries;
    bool is_utf8, has_key_index;
    const char *view_types; /* the rest of a view's note */
};

/* Never NULL. */
static const char *text_at(sqlite3_stmt *row, int position)
{
    const char *text = (const char *)sqlite3_column_text(row, position);
    return text ? text : "";
}

/* Runs a query whose ?1, if it has one, is the table's name. */
static bool for_each_row(struct reading *reading, const char *query,
                         bool (*take)(struct reading *, sqlite3_stmt *))
{
    sqlite3_stmt *statement = gvds_sqlite_prepare(reading->link, query);
    if (!statement)
        return false;
    if (reading->table && sqlite3_bind_parameter_count(statement))
        sqlite3_bind_text(statement, 1, reading->table->name, -1, SQLITE_STATIC);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW && take(reading, statement)) {
    }
    bool succeeded = code == SQLITE_DONE || (code != SQLITE_ROW && gvds_sqlite_fail(reading->link));
    sqlite3_finalize(statement);
    return succeeded;
}

static bool take_entry(struct reading *reading, sqlite3_stmt *row)
{
    struct gvds_entry entry = {
        .schema = SCHEMA,
        .name = gvds_arena_string(reading->arena, text_at(row, 0)),
        .is_view = sqlite3_column_int(row, 1),
        .is_system = sqlite3_column_int(row, 2),
        .search_rank = 1,
    };
    return entry.name && GVDS_APPEND(reading->arena, *reading->entries, entry);
}

bool gvds_sqlite_list(struct gvds_link *link, struct gvds_entries *entries,
                      struct gvds_arena *arena, struct gvds_call *call)
{
    static const char query[] = "SELECT name, type = 'view', name GLOB 'sqlite_*'"
                                " FROM sqlite_schema WHERE type IN ('table', 'view')";
    struct reading reading = {.link = link, .arena = arena, .entries = entries};
    return gvds_sqlite_leave(link, gvds_sqlite_enter(link, call) &&
                                       for_each_row(&reading, query, take_entry));
}

static bool take_encoding(struct reading *reading, sqlite3_stmt *row)
{
    reading->is_utf8 = strcmp(text_at(row, 0), "UTF-8") == 0;
    return true;
}

static bool take_view_note(struct reading *reading, sqlite3_stmt *row)
{
    char *start = sqlite3_mprintf("CREATE VIEW \"%w\"" GVDS_SQLITE_VIEW_NOTE, reading->table->name);
    if (!start)
        return false;
    bool has_note = strncmp(text_at(row, 0), start, strlen(start)) == 0;
    const char *note = has_note ? text_at(row, 0) + strlen(start) : "";
    reading->view_types = gvds_arena_text(reading->arena, note, strcspn(note, "*"));
    sqlite3_free(start);
    return reading->view_types;
}

static const char *declared_type(struct reading *reading, const char *own)
{
    const char *noted = reading->view_types, *end = noted ? strchr(noted, ';') : NULL;
    if (end)
        reading->view_types = end + 1;
    return end && end > noted ? gvds_arena_text(reading->arena, noted, (size_t)(end - noted))
                              : gvds_arena_string(reading->arena, own);
}

static bool take_column(struct reading *reading, sqlite3_stmt *row)
{
    enum {
        HIDDEN_IN_VIRTUAL_TABLE = 1
    };
    int hidden = sqlite3_column_int(row, 4);
    bool has_default = sqlite3_column_type(row, 3) != SQLITE_NULL;
    struct gvds_column column = {
        .name = gvds_arena_string(reading->arena, text_at(row, 0)),
        .native_type = declared_type(reading, text_at(row, 1)),
        .default_text = has_default ? gvds_arena_string(reading->arena, text_at(row, 3)) : NULL,
        .flags = (sqlite3_column_int(row, 2) ? GVDS_COLUMN_NOT_NULL : 0) |
                 (hidden == HIDDEN_IN_VIRTUAL_TABLE ? GVDS_COLUMN_UNLISTED : 0) |
                 (hidden ? GVDS_COLUMN_READ_ONLY : 0),
    };
    if (!column.name || !column.native_type || (has_default && !column.default_text))
        return false;
    gvds_sqlite_declare(&column);
    const char *collation;
    if (sqlite3_table_column_metadata(reading->link->db, SCHEMA, reading->table->name, column.name,
                                      NULL, &collation, NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_stricmp(collation, "BINARY") == 0)
        column.traits |= GVDS_SQL_BYTE_EQUAL | (reading->is_utf8 ? GVDS_SQL_BYTE_ORDER : 0);
    return GVDS_APPEND(reading->arena, reading->table->columns, column);
}

static bool take_index_column(struct reading *reading, sqlite3_stmt *row)
{
    struct gvds_index index = {
        .name = text_at(row, 0),
        .unique = sqlite3_column_int(row, 1),
        .primary = sqlite3_column_int(row, 2),
    };
    reading->has_key_index |= index.primary;
    return gvds_sql_add_index_column(reading->table, index,
                                     (const char *)sqlite3_column_text(row, 3), reading->arena);
}

/* A primary key that has no index is the rowid under another name. */
static bool take_rowid_alias(struct reading *reading, sqlite3_stmt *row)
{
    size_t position;
    if (!gvds_table_find_column(reading->table, text_at(row, 0), &position))
        return true;
    struct gvds_column *column = &reading->table->columns.items[position];
    column->flags |= GVDS_COLUMN_NOT_NULL | GVDS_COLUMN_AUTO;
    column->traits |= GVDS_SQL_ENFORCED;
    struct gvds_index index = {.name = "PRIMARY", .unique = true, .primary = true};
    return gvds_sql_add_index_column(reading->table, index, column->name, reading->arena);
}

static bool take_foreign_column(struct reading *reading, sqlite3_stmt *row)
{
    struct gvds_foreign_key key = {
        .name = text_at(row, 0),
        .target_schema = SCHEMA,
        .target_table = text_at(row, 1),
        .on_update = gvds_sql_key_action(text_at(row, 4)),
        .on_delete = gvds_sql_key_action(text_at(row, 5)),
    };
    return gvds_sql_add_foreign_column(reading->table, key, text_at(row, 2), text_at(row, 3),
                                       reading->arena);
}

static bool take_estimate(struct reading *reading, sqlite3_stmt *row)
{
    reading->table->rows = sqlite3_column_double(row, 0);
    return true;
}

/* The rowid finds a row whatever its key holds. A column of the same name would hide it. */
static bool add_rowid(struct reading *reading)
{
    static const char *const names[] = {"rowid", "_rowid_", "oid"};
    struct gvds_table *table = reading->table;
    for (size_t i = 0; i < GVDS_COUNT(names); i++) {
        bool is_hidden = false;
        GVDS_EACH(column, table->columns)
            is_hidden |= sqlite3_stricmp(column->name, names[i]) == 0;
        if (is_hidden || sqlite3_table_column_metadata(reading->link->db, SCHEMA, table->name,
                                                       names[i], NULL, NULL, NULL, NULL, NULL))
            continue;
        struct gvds_column rowid = {.name = names[i],
                                    .type = gvds_type_of(GVDS_INT64),
                                    .flags = GVDS_COLUMN_INTERNAL | GVDS_COLUMN_NOT_NULL,
                                    .native_type = "INTEGER",
                                    .traits = GVDS_SQL_ENFORCED};
        table->identity = (struct gvds_indexes){0};
        return GVDS_APPEND(reading->arena, table->identity, table->columns.count) &&
               GVDS_APPEND(reading->arena, table->columns, rowid);
    }
    return true;
}

static bool has_rowid_identity(const struct gvds_table *table)
{
    return table->identity.count &&
           table->columns.items[table->identity.items[0]].traits & GVDS_SQL_ENFORCED;
}

/* Counts a small table, and takes the span of the rowids of a large one. */
static bool estimate_rows(struct reading *reading)
{
    const struct gvds_table *table = reading->table;
    if (!has_rowid_identity(table))
        return true;
    const char *rowid = table->columns.items[table->identity.items[0]].name;
    char *query = sqlite3_mprintf(
        "SELECT iif(count(*) < 1000, count(*), 1.0 + (SELECT max(\"%w\") FROM \"%w\") - min(id))"
        " FROM (SELECT \"%w\" AS id FROM \"%w\" NOT INDEXED LIMIT 1000)",
        rowid, table->name, rowid, table->name);
    bool succeeded = query && for_each_row(reading, query, take_estimate);
    sqlite3_free(query);
    return succeeded;
}

static bool read_keys(struct reading *reading)
{
    static const char indexes[] =
        "SELECT i.name, i.\"unique\" AND NOT i.partial, i.origin = 'pk', c.name"
        " FROM pragma_index_list(?1) i, pragma_index_info(i.name) c ORDER BY i.name, c.seqno";
    static const char primary_key[] = "SELECT name FROM pragma_table_info(?1) WHERE pk";
    /* A foreign key that names no columns refers to the primary key. */
    static const char foreign_keys[] =
        "SELECT ?1 || '_fkey' || k.id, k.\"table\", k.\"from\","
        " coalesce(k.\"to\", (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + "
        "1)),"
        " k.on_update, k.on_delete FROM pragma_foreign_key_list(?1) k ORDER BY k.id, k.seq";
    if (!for_each_row(reading, indexes, take_index_column) ||
        (!reading->has_key_index && !for_each_row(reading, primary_key, take_rowid_alias)) ||
        !for_each_row(reading, foreign_keys, take_foreign_column))
        return false;
    gvds_sql_finish_keys(reading->table);
    return (has_rowid_identity(reading->table) || add_rowid(reading)) && estimate_rows(reading);
}

static bool needs_sample(struct gvds_columns columns)
{
    GVDS_EACH(column, columns)
        if (column->traits & GVDS_SQLITE_SAMPLED)
            return true;
    return false;
}

static bool sample_table(struct gvds_link *link, const struct gvds_table *table)
{
    if (!needs_sample(table->columns))
        return true;
    sqlite3_str *text = sqlite3_str_new(link->db);
    GVDS_EACH(column, table->columns) {
        bool is_sampled =
            column->traits & GVDS_SQLITE_SAMPLED && !(column->flags & GVDS_COLUMN_UNLISTED);
        sqlite3_str_appendall(text, column == table->columns.items ? "SELECT " : ", ");
        sqlite3_str_appendf(text, is_sampled ? "t.\"%w\"" : "NULL", column->name);
    }
    sqlite3_str_appendf(text, " FROM \"%w\" t", table->name);
    char *query = sqlite3_str_finish(text);
    sqlite3_stmt *statement = query ? gvds_sqlite_prepare(link, query) : NULL;
    bool succeeded = statement && gvds_sqlite_sample(link, statement, table->columns);
    sqlite3_finalize(statement);
    sqlite3_free(query);
    return succeeded;
}

static bool describe_table(struct reading reading, const struct gvds_entry *entry,
                           struct gvds_table **described)
{
    static const char view[] = "SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = ?1";
    static const char columns[] =
        "SELECT name, type, \"notnull\", dflt_value, hidden FROM pragma_table_xinfo(?1)";
    struct gvds_table *table = reading.table = GVDS_NEW(reading.arena, struct gvds_table);
    if (!table)
        return false;
    table->schema = SCHEMA;
    table->name = gvds_arena_string(reading.arena, entry->name);
    table->rows = -1;
    if (!table->name || (entry->is_view && !for_each_row(&reading, view, take_view_note)) ||
        !for_each_row(&reading, columns, take_column))
        return false;
    if (!table->columns.count)
        return true;
    /* This knows tables only. */
    table->is_view = sqlite3_table_column_metadata(reading.link->db, SCHEMA, table->name, NULL,
                                                   NULL, NULL, NULL, NULL, NULL) != SQLITE_OK;
    if (!sample_table(reading.link, table) || (!table->is_view && !read_keys(&reading)))
        return false;
    gvds_sqlite_recall(reading.link->site, table->name, table->columns);
    *described = table;
    return true;
}

bool gvds_sqlite_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                          struct gvds_table **tables, struct gvds_arena *arena,
                          struct gvds_call *call)
{
    struct reading reading = {.link = link, .arena = arena};
    bool succeeded =
        gvds_sqlite_enter(link, call) && for_each_row(&reading, "PRAGMA encoding", take_encoding);
    for (size_t i = 0; succeeded && i < count; i++) {
        size_t first = call->diag.errors;
        succeeded = describe_table(reading, &entries[i], &tables[i]);
        /* One view over a dropped table must not hide the rest of a listing. */
        if (!succeeded && count > 1 && gvds_diag_is(&call->diag, "42")) {
            gvds_diag_withdraw(&call->diag, first);
            succeeded = true;
        }
    }
    return gvds_sqlite_leave(link, succeeded && gvds_sqlite_judge(link, tables, count));
}

static bool probe_text(struct gvds_link *link, const char *text, struct gvds_columns *columns,
                       struct gvds_arena *arena)
{
    sqlite3_stmt *statement = gvds_sqlite_prepare(link, text);
    bool succeeded = statement;
    for (int i = 0; succeeded && i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        const char *type = sqlite3_column_decltype(statement, i);
        struct gvds_column column = {.name = name ? gvds_arena_string(arena, name) : NULL,
                                     .native_type = gvds_arena_string(arena, type ? type : "")};
        succeeded = column.name && column.native_type;
        if (succeeded)
            gvds_sqlite_declare(&column);
        succeeded = succeeded && GVDS_APPEND(arena, *columns, column);
    }
    /* An expression has no type until it has a value, and reading changes nothing. */
    bool runs = succeeded && needs_sample(*columns) && sqlite3_stmt_readonly(statement);
    succeeded = succeeded && gvds_sqlite_sample(link, runs ? statement : NULL, *columns);
    sqlite3_finalize(statement);
    return succeeded;
}

static bool probe_query(struct gvds_link *link, const struct gvds_query *query,
                        struct gvds_columns *columns, struct gvds_arena *arena)
{
    struct gvds_query unlimited = *query;
    unlimited.limit = unlimited.offset = NULL;
    struct gvds_request request = {.kind = GVDS_REQUEST_SELECT, .query = &unlimited};
    link->program = (const struct gvds_sqlite_program *)gvds_sqlite_compile(
        link->site, &request, arena, &link->call->diag);
    bool succeeded =
        link->program && probe_text(link, link->program->sql.base.text, columns, arena);
    const struct gvds_expr *misfit = link->misfit;
    link->program = NULL;
    link->misfit = NULL;
    return misfit ? gvds_sqlite_fail_misfit(link, misfit) : succeeded;
}

bool gvds_sqlite_probe(struct gvds_link *link, const char *native_text,
                       const struct gvds_query *query, struct gvds_columns *columns,
                       struct gvds_arena *arena, struct gvds_call *call)
{
    bool succeeded =
        gvds_sqlite_enter(link, call) && (query ? probe_query(link, query, columns, arena)
                                                : probe_text(link, native_text, columns, arena));
    if (succeeded && !query)
        gvds_sqlite_recall(link->site, native_text, *columns);
    return gvds_sqlite_leave(link, succeeded);
}
