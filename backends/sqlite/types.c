/* The type of a column: from its declaration, from a sample, and from the misfits that were met. */
#include "backends/sqlite/link.h"
#include "base/expr/cast.h"
#include "base/expr/scan.h"

enum {
    SAMPLED_ROWS = 100,
    MAX_SHOWN_BYTES = 60,
    MAX_PRECISION = 1000,
    MAX_LENGTH = 10485760,
    NUMERIC = GVDS_SQLITE_NUMERIC_AFFINITY,
    SAMPLED = GVDS_SQLITE_SAMPLED,
    LOOSE = GVDS_SQL_LOOSE,
};

/* The first pattern that matches decides. From "%INT%" on they are SQLite's rules of affinity. */
static const struct declaration {
    const char *pattern;
    enum gvds_kind kind;
    unsigned traits;
} declarations[] = {
    {"BOOL%", GVDS_BOOL, NUMERIC | SAMPLED},
    {"SMALLINT", GVDS_INT16, NUMERIC},
    {"INT2", GVDS_INT16, NUMERIC},
    {"INT4", GVDS_INT32, NUMERIC},
    {"DECIMAL_TEXT%", GVDS_DECIMAL, LOOSE},
    {"NUMERIC%", GVDS_DECIMAL, NUMERIC},
    {"DECIMAL%", GVDS_DECIMAL, NUMERIC},
    {"FLOAT4", GVDS_FLOAT32, NUMERIC},
    {"DATE", GVDS_DATE, NUMERIC | SAMPLED},
    {"TIMESTAMPTZ%", GVDS_TIMESTAMPTZ, NUMERIC | SAMPLED},
    {"TIMESTAMP%WITH TIME ZONE", GVDS_TIMESTAMPTZ, NUMERIC | SAMPLED},
    {"TIMESTAMP%", GVDS_TIMESTAMP, NUMERIC | SAMPLED},
    {"DATETIME%", GVDS_TIMESTAMP, NUMERIC | SAMPLED},
    {"TIME", GVDS_TIME, NUMERIC | SAMPLED},
    {"BPCHAR%", GVDS_CHAR, 0},
    {"UUID", GVDS_UUID, NUMERIC | SAMPLED},
    {"JSON_TEXT", GVDS_JSON, SAMPLED},
    {"JSON", GVDS_JSON, NUMERIC | SAMPLED | LOOSE},
    {"INTERVAL", GVDS_INTERVAL, NUMERIC | SAMPLED},
    {"%POINT%", GVDS_UNKNOWN, NUMERIC | SAMPLED},
    {"%INT%", GVDS_INT64, NUMERIC},
    {"%CHAR%", GVDS_TEXT, 0},
    {"%CLOB%", GVDS_TEXT, 0},
    {"%TEXT%", GVDS_TEXT, 0},
    {"%BLOB%", GVDS_BINARY, 0},
    {"", GVDS_UNKNOWN, SAMPLED},
    {"%REAL%", GVDS_FLOAT64, NUMERIC},
    {"%FLOA%", GVDS_FLOAT64, NUMERIC},
    {"%DOUB%", GVDS_FLOAT64, NUMERIC},
    {"%", GVDS_UNKNOWN, NUMERIC | SAMPLED},
};

/* The types that a column may be given, narrowest first, after its own and its own unbounded. */
static const struct rung {
    enum gvds_kind kind;
    bool is_loose;
} ladder[] = {
    {GVDS_UNKNOWN, false}, {GVDS_UNKNOWN, false}, {GVDS_TIMESTAMP, false}, {GVDS_INT64, false},
    {GVDS_FLOAT64, false}, {GVDS_DECIMAL, false}, {GVDS_TEXT, false},      {GVDS_BINARY, false},
    {GVDS_TEXT, true},     {GVDS_BINARY, true},
};

/* A bit for each rung that some value did not fit, and then one for having seen a value. */
typedef unsigned findings;
#define SEEN_A_VALUE (1U << GVDS_COUNT(ladder))

static int32_t next_number(struct gvds_scanner *in, char after, uint64_t most)
{
    uint64_t number = 0;
    gvds_scanner_run(in, gvds_ascii_is_space);
    if (gvds_scanner_take(in, after)) {
        gvds_scanner_run(in, gvds_ascii_is_space);
        gvds_scanner_digits(in, &number);
    }
    return number <= most ? (int32_t)number : 0;
}

void gvds_sqlite_declare(struct gvds_column *column)
{
    const char *name = column->native_type;
    const struct declaration *match = declarations;
    while (sqlite3_strlike(match->pattern, name, 0) != 0)
        match++;
    column->type = gvds_type_of(match->kind);
    column->traits = match->traits;
    struct gvds_scanner bounds = {name + strcspn(name, "("), name + strlen(name)};
    if (gvds_kind_is_text(match->kind))
        column->type.length = next_number(&bounds, '(', MAX_LENGTH);
    if (match->kind != GVDS_DECIMAL)
        return;
    column->type.length = next_number(&bounds, '(', MAX_PRECISION);
    column->type.scale = next_number(&bounds, ',', (uint64_t)column->type.length);
}

/* The column as it would be on a rung; of unknown kind if it cannot stand there. */
static struct gvds_column on_rung(const struct gvds_column *column, size_t rung)
{
    struct gvds_column changed = *column;
    enum gvds_kind own = column->type.kind, kind = ladder[rung].kind;
    if (rung == 1)
        changed.type = gvds_type_of(own);
    if (rung <= 1)
        return changed;
    changed.type = gvds_type_of(kind);
    changed.traits = (changed.traits & ~(unsigned)LOOSE) | (ladder[rung].is_loose ? LOOSE : 0);
    bool would_be_converted = kind == GVDS_TEXT && column->traits & NUMERIC;
    if ((kind == GVDS_TIMESTAMP && own != GVDS_DATE) ||
        (would_be_converted && !ladder[rung].is_loose))
        changed.type.kind = GVDS_UNKNOWN;
    return changed;
}

static void try_rungs(struct gvds_link *link, const struct gvds_column *column,
                      sqlite3_value *stored, findings *found)
{
    struct gvds_sqlite_cell cell = gvds_sqlite_cell_of(stored);
    if (cell.storage == SQLITE_NULL)
        return;
    *found |= SEEN_A_VALUE;
    gvds_arena_reset(&link->scratch);
    for (size_t rung = 0; rung < GVDS_COUNT(ladder); rung++) {
        if (*found & 1U << rung)
            continue;
        struct gvds_column tried = on_rung(column, rung);
        struct gvds_value value;
        if (tried.type.kind == GVDS_UNKNOWN ||
            !gvds_sqlite_read(cell, tried.type, tried.traits, &value, &link->scratch))
            *found |= 1U << rung;
    }
}

static struct gvds_column narrowest(const struct gvds_column *column, findings found)
{
    size_t rung = 0, last = GVDS_COUNT(ladder) - 1;
    if (!(found & SEEN_A_VALUE) && column->type.kind == GVDS_UNKNOWN)
        rung = last - 1;
    while (rung < last && found & 1U << rung)
        rung++;
    return on_rung(column, rung);
}

bool gvds_sqlite_sample(struct gvds_link *link, sqlite3_stmt *statement,
                        struct gvds_columns columns)
{
    findings *found = sqlite3_malloc64((columns.count + 1) * sizeof *found);
    if (!found)
        return false;
    memset(found, 0, columns.count * sizeof *found);
    int code = SQLITE_DONE;
    for (size_t row = 0; statement && row < SAMPLED_ROWS; row++) {
        code = sqlite3_step(statement);
        if (code != SQLITE_ROW)
            break;
        for (size_t i = 0; i < columns.count; i++)
            if (columns.items[i].traits & SAMPLED)
                try_rungs(link, &columns.items[i], sqlite3_column_value(statement, (int)i),
                          &found[i]);
    }
    for (size_t i = 0; i < columns.count; i++)
        columns.items[i] = narrowest(&columns.items[i], found[i]);
    sqlite3_free(found);
    return code == SQLITE_ROW || code == SQLITE_DONE || gvds_sqlite_fail(link);
}

static bool is_about(const struct gvds_sqlite_widening *widening, const char *table,
                     const struct gvds_column *column)
{
    return strcmp(widening->table, table) == 0 &&
           strcmp(widening->column.name, column->name) == 0 &&
           strcmp(widening->column.native_type, column->native_type) == 0;
}

void gvds_sqlite_recall(struct gvds_site *site, const char *table, struct gvds_columns columns)
{
    gvds_mutex_lock(&site->lock);
    GVDS_EACH(widening, site->widenings) {
        GVDS_EACH(column, columns) {
            if (is_about(widening, table, column)) {
                column->type = widening->column.type;
                column->traits =
                    (column->traits & ~(unsigned)LOOSE) | (widening->column.traits & LOOSE);
            }
        }
    }
    gvds_mutex_unlock(&site->lock);
}

void gvds_sqlite_forget(struct gvds_site *site, const char *table)
{
    gvds_mutex_lock(&site->lock);
    size_t kept = 0;
    GVDS_EACH(widening, site->widenings)
        if (sqlite3_stricmp(widening->table, table) != 0)
            site->widenings.items[kept++] = *widening;
    site->widenings.count = kept;
    gvds_mutex_unlock(&site->lock);
}

/* A later entry for the same column overrides an earlier one. */
static bool remember(struct gvds_site *site, const char *table, struct gvds_column column)
{
    gvds_mutex_lock(&site->lock);
    struct gvds_sqlite_widening widening = {
        gvds_arena_string(&site->arena, table),
        {.name = gvds_arena_string(&site->arena, column.name),
         .type = column.type,
         .native_type = gvds_arena_string(&site->arena, column.native_type),
         .traits = column.traits},
    };
    bool kept = widening.table && widening.column.name && widening.column.native_type &&
                GVDS_APPEND(&site->arena, site->widenings, widening);
    gvds_mutex_unlock(&site->lock);
    return kept;
}

static struct gvds_indexes key_of(const struct gvds_table *table)
{
    const struct gvds_index *primary = gvds_table_primary_key(table);
    return primary ? primary->columns : table->identity;
}

/* Selects the column, and then the key. */
static sqlite3_stmt *prepare_survey(struct gvds_link *link, const struct gvds_expr *column)
{
    const struct gvds_table *table = column->relation->table;
    sqlite3_str *text = sqlite3_str_new(link->db);
    sqlite3_str_appendf(text, "SELECT t.\"%w\"", gvds_column_of(column)->name);
    GVDS_EACH(member, key_of(table))
        sqlite3_str_appendf(text, ", t.\"%w\"", table->columns.items[*member].name);
    sqlite3_str_appendf(text, " FROM \"%w\" t", table->name);
    char *finished = sqlite3_str_finish(text);
    sqlite3_stmt *statement = finished ? gvds_sqlite_prepare(link, finished) : NULL;
    sqlite3_free(finished);
    return statement;
}

static void show_cell(struct gvds_buffer *out, sqlite3_stmt *statement, int position)
{
    int storage = sqlite3_column_type(statement, position);
    const char *text = (const char *)sqlite3_column_text(statement, position);
    size_t size = text ? strlen(text) : 0;
    if (storage == SQLITE_BLOB || !gvds_utf8_is_valid(text, size))
        gvds_buffer_add_string(out, "binary data");
    else if (storage != SQLITE_TEXT)
        gvds_buffer_add_string(out, text ? text : "NULL");
    else if (size <= MAX_SHOWN_BYTES)
        gvds_buffer_format(out, "'%s'", text);
    else
        gvds_buffer_format(out, "text of %zu bytes", size);
}

static void show_misfit(struct gvds_buffer *out, const struct gvds_table *table,
                        sqlite3_stmt *statement, int position)
{
    struct gvds_indexes key = key_of(table);
    show_cell(out, statement, position);
    for (size_t i = 0; i < key.count; i++) {
        gvds_buffer_format(out, "%s %s = ", i ? "," : " in the row with",
                           table->columns.items[key.items[i]].name);
        show_cell(out, statement, (int)i + 1);
    }
}

/* Reads the whole column, so that one widening is enough. */
static bool survey(struct gvds_link *link, const struct gvds_expr *expr, findings *found,
                   struct gvds_buffer *first_misfit)
{
    const struct gvds_relation *relation = expr->relation;
    bool is_native = relation->kind == GVDS_RELATION_NATIVE;
    sqlite3_stmt *statement =
        is_native ? gvds_sqlite_prepare(link, relation->native_text) : prepare_survey(link, expr);
    if (!statement)
        return false;
    int position = is_native ? (int)expr->index : 0, code = SQLITE_DONE;
    while (sqlite3_stmt_readonly(statement) && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        try_rungs(link, gvds_column_of(expr), sqlite3_column_value(statement, position), found);
        if (*found & 1 && !first_misfit->size)
            show_misfit(first_misfit, relation->table, statement, position);
    }
    bool succeeded = code == SQLITE_DONE || gvds_sqlite_fail(link);
    sqlite3_finalize(statement);
    return succeeded;
}

bool gvds_sqlite_fail_misfit(struct gvds_link *link, const struct gvds_expr *expr)
{
    const struct gvds_column *column = gvds_column_of(expr);
    bool is_native = expr->relation->kind == GVDS_RELATION_NATIVE;
    const char *table = is_native ? expr->relation->native_text : expr->relation->table->name;
    struct gvds_buffer message = {0};
    findings found = 0;
    if (survey(link, expr, &found, &message)) {
        struct gvds_column wider = narrowest(column, found);
        gvds_buffer_add_string(&message, message.size ? "" : "a value");
        gvds_buffer_add_string(&message, ", which does not fit its type ");
        gvds_type_write(&message, column->type);
        if (found & 1 && remember(link->site, table, wider)) {
            gvds_buffer_add_string(&message, "; from now on it is read as ");
            gvds_type_write(&message, wider.type);
        }
        if (gvds_buffer_string(&message))
            gvds_fail(&link->call->diag, GVDS_STATE_BAD_CAST, "column \"%s\" of %s holds %s",
                      column->name, is_native ? "the native text" : table, message.bytes);
        if (link->outcome)
            link->outcome->is_stale = true;
    }
    gvds_buffer_free(&message);
    return false;
}
