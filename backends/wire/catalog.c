#include "backends/wire/catalog.h"

#include <stdlib.h>

#include "backends/sql/keys.h"

enum {
    MOST_FIELDS = 16
};

static bool visit_rows(struct gvds_batch *rows, gvds_wire_visit *visit, void *context)
{
    for (size_t i = 0; i < rows->count; i++) {
        const char *strings[MOST_FIELDS] = {0};
        const struct gvds_value *row = gvds_batch_row(rows, i);
        for (size_t j = 0; j < rows->width; j++) {
            if (gvds_is_null(&row[j]))
                continue;
            strings[j] = gvds_arena_text(&rows->arena, row[j].bytes, row[j].size);
            if (!strings[j])
                return false;
        }
        if (!visit(strings, context))
            return false;
    }
    return true;
}

bool gvds_wire_each_row(struct gvds_link *link, const char *text, size_t width,
                        gvds_wire_visit *visit, void *context, struct gvds_call *call)
{
    struct gvds_wire_field fields[MOST_FIELDS];
    for (size_t i = 0; i < width; i++)
        fields[i] = (struct gvds_wire_field){.type = gvds_type_of(GVDS_TEXT)};
    struct gvds_wire_program program = {.sql.base.text = text, .fields = {fields, width, width}};
    struct gvds_value unused = GVDS_NULL;
    struct gvds_batch params = {.count = 1, .values = &unused}, rows = {0};
    struct gvds_outcome outcome = {0};
    bool ok = text && gvds_backend.start(link, &program.sql.base, &params, &outcome, call);
    for (bool done = false; ok && !done;) {
        gvds_batch_reset(&rows, width);
        if (!gvds_backend.next(link, &rows, &done, call)) {
            ok = false;
        } else if (!visit_rows(&rows, visit, context)) {
            ok = false;
            if (!done)
                gvds_backend.cancel(link);
        }
    }
    gvds_batch_free(&rows);
    return ok;
}

struct kept_row {
    size_t width;
    const char **strings;
    struct gvds_arena *arena;
};

static bool keep_row(const char *const *row, void *context)
{
    struct kept_row *kept = context;
    for (size_t i = 0; i < kept->width; i++) {
        kept->strings[i] = gvds_arena_string(kept->arena, row[i] ? row[i] : "");
        if (!kept->strings[i])
            return false;
    }
    return true;
}

bool gvds_wire_one_row(struct gvds_link *link, const char *text, size_t width, const char **row,
                       struct gvds_arena *arena, struct gvds_call *call)
{
    for (size_t i = 0; i < width; i++)
        row[i] = "";
    return gvds_wire_each_row(link, text, width, keep_row, &(struct kept_row){width, row, arena},
                              call);
}

int64_t gvds_wire_number(const char *text)
{
    return text ? strtoll(text, NULL, 10) : 0;
}

struct listing {
    struct gvds_entries *entries;
    struct gvds_arena *arena;
};

static bool add_entry(const char *const *row, void *context)
{
    struct listing *listing = context;
    struct gvds_entry entry = {
        .schema = gvds_arena_string(listing->arena, row[0]),
        .name = gvds_arena_string(listing->arena, row[1]),
        .is_view = gvds_wire_number(row[2]),
        .is_system = gvds_wire_number(row[3]),
        .search_rank = (unsigned)gvds_wire_number(row[4]),
    };
    return entry.schema && entry.name && GVDS_APPEND(listing->arena, *listing->entries, entry);
}

bool gvds_wire_list(struct gvds_link *link, const char *text, struct gvds_entries *entries,
                    struct gvds_arena *arena, struct gvds_call *call)
{
    return gvds_wire_each_row(link, text, 5, add_entry, &(struct listing){entries, arena}, call);
}

enum {
    PART,
    SCHEMA,
    TABLE,
    KEY,
    POSITION,
    DETAILS,
    DESCRIPTION_WIDTH = DETAILS + 8,
};

struct wanted {
    const char *schema, *name;
    struct gvds_table *table; /* NULL until the server names it */
};

struct description {
    struct gvds_link *link;
    const struct gvds_wire_describer *describer;
    struct wanted *wanted; /* sorted */
    size_t count;
    struct gvds_arena *arena;
};

static int compare_wanted(const void *first, const void *second)
{
    const struct wanted *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->schema, b->schema);
}

static struct wanted *find_wanted(const struct description *description, const char *schema,
                                  const char *name)
{
    return bsearch(&(struct wanted){.schema = schema, .name = name}, description->wanted,
                   description->count, sizeof(struct wanted), compare_wanted);
}

static bool add_table(struct wanted *wanted, const char *const *details, struct gvds_arena *arena)
{
    wanted->table = GVDS_NEW(arena, struct gvds_table);
    if (!wanted->table)
        return false;
    *wanted->table = (struct gvds_table){
        .schema = gvds_arena_string(arena, wanted->schema),
        .name = gvds_arena_string(arena, wanted->name),
        .is_view = gvds_wire_number(details[0]),
        .rows = details[1] ? (double)gvds_wire_number(details[1]) : -1,
        .traits = (uint32_t)gvds_wire_number(details[2]),
        .flags = (unsigned)gvds_wire_number(details[3]),
    };
    return wanted->table->schema && wanted->table->name;
}

static bool add_column(const struct description *description, struct gvds_table *table,
                       const char *const *details)
{
    struct gvds_arena *arena = description->arena;
    struct gvds_column column = {
        .name = gvds_arena_string(arena, details[0]),
        .default_text = details[1] ? gvds_arena_string(arena, details[1]) : NULL,
        .flags = (unsigned)gvds_wire_number(details[2]),
    };
    return column.name && (column.default_text || !details[1]) &&
           description->describer->type_column(description->link, table, &column, details + 3,
                                               arena) &&
           GVDS_APPEND(arena, table->columns, column);
}

static bool add_key_part(struct gvds_table *table, const char *const *row, struct gvds_arena *arena)
{
    const char *const *details = row + DETAILS;
    if (row[PART][0] == '3') {
        struct gvds_index index = {.name = row[KEY],
                                   .unique = gvds_wire_number(details[1]),
                                   .primary = gvds_wire_number(details[2])};
        return gvds_sql_add_index_column(table, index, details[0], arena);
    }
    if (row[PART][0] == '4') {
        struct gvds_foreign_key key = {
            .name = row[KEY], .target_schema = details[2], .target_table = details[3]};
        return gvds_sql_add_foreign_column(table, key, details[0], details[1], arena);
    }
    GVDS_EACH(key, table->foreign_keys) {
        if (strcmp(key->name, row[KEY]) == 0) {
            key->on_update = gvds_sql_key_action(details[0]);
            key->on_delete = gvds_sql_key_action(details[1]);
        }
    }
    return true;
}

static bool add_part(const char *const *row, void *context)
{
    struct description *description = context;
    struct wanted *wanted = find_wanted(description, row[SCHEMA], row[TABLE]);
    if (wanted && row[PART][0] == '1')
        return add_table(wanted, row + DETAILS, description->arena);
    if (!wanted || !wanted->table)
        return true;
    if (row[PART][0] == '2')
        return add_column(description, wanted->table, row + DETAILS);
    return add_key_part(wanted->table, row, description->arena);
}

/* A trigger or a cascade may rewrite any column, and an update may rewrite a generated one. */
static void limit_promises(struct gvds_table *table)
{
    bool has_side_effects = !(table->flags & GVDS_TABLE_WRITES_STAY);
    GVDS_EACH(column, table->columns) {
        bool is_generated =
            column->flags & GVDS_COLUMN_READ_ONLY && !(column->flags & GVDS_COLUMN_INTERNAL);
        if (has_side_effects || is_generated) {
            table->flags &= ~(unsigned)GVDS_TABLE_UPDATES_STAY;
            column->flags &= ~(unsigned)GVDS_COLUMN_VERBATIM;
        }
    }
}

bool gvds_wire_describe(struct gvds_link *link, const struct gvds_wire_describer *describer,
                        const char *text, const struct gvds_entry *entries, size_t count,
                        struct gvds_table **tables, struct gvds_arena *arena,
                        struct gvds_call *call)
{
    if (!count)
        return true;
    struct wanted *wanted = calloc(count, sizeof *wanted);
    if (!wanted)
        return false;
    for (size_t i = 0; i < count; i++)
        wanted[i] = (struct wanted){.schema = entries[i].schema, .name = entries[i].name};
    qsort(wanted, count, sizeof *wanted, compare_wanted);
    struct description description = {link, describer, wanted, count, arena};
    bool ok = gvds_wire_each_row(link, text, DESCRIPTION_WIDTH, add_part, &description, call);
    for (size_t i = 0; ok && i < count; i++) {
        if (wanted[i].table) {
            gvds_sql_finish_keys(wanted[i].table);
            ok = describer->finish(wanted[i].table, arena);
            limit_promises(wanted[i].table);
        }
    }
    for (size_t i = 0; ok && i < count; i++)
        tables[i] = find_wanted(&description, entries[i].schema, entries[i].name)->table;
    free(wanted);
    return ok;
}
