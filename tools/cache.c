/* `gvds cache stats`, `clear` and `keygen`. */
#include <stdio.h>

#include "base/os/file.h"
#include "tools/command.h"
#include "tools/report.h"

#define DEFAULT_KEY_FILE "cache.key"
#define FIGURE(member) #member, offsetof(struct gvds_cache_stats, member)

static const struct figure {
    const char *name;
    size_t offset;
} figures[] = {
    {FIGURE(hits)},
    {FIGURE(misses)},
    {FIGURE(stores)},
    {FIGURE(invalidations)},
    {FIGURE(evictions)},
    {FIGURE(entries)},
    {FIGURE(bytes)},
    {FIGURE(capacity_bytes)},
    {FIGURE(peers)},
    {FIGURE(messages_sent)},
    {FIGURE(messages_received)},
    {FIGURE(messages_rejected)},
    {FIGURE(gaps)},
};

/* The cache belongs to the user, who may have no configuration. Any source opens a session. */
static struct gvds_session *open_cache(struct gvds_arguments *arguments)
{
    const char *config = gvds_default_config(&arguments->arena);
    struct gvds_named_url unused = {"unused", "sqlite::memory:"};
    if (!arguments->config && !arguments->dsn && !arguments->sources.count &&
        !(config && gvds_path_exists(config)) &&
        !GVDS_APPEND(&arguments->arena, arguments->sources, unused)) {
        gvds_report("error: out of memory");
        return NULL;
    }
    return gvds_command_connect(arguments);
}

static bool add_figures(struct gvds_batch *rows, const struct gvds_cache_stats *stats)
{
    for (const struct figure *figure = figures; figure < figures + GVDS_COUNT(figures); figure++) {
        int64_t value;
        memcpy(&value, (const char *)stats + figure->offset, sizeof value);
        struct gvds_value row[] = {gvds_string(figure->name), gvds_integer(GVDS_INT64, value)};
        if (!gvds_batch_add_copy(rows, row))
            return false;
    }
    return true;
}

bool gvds_command_cache_stats(struct gvds_arguments *arguments)
{
    struct gvds_result_column columns[] = {{.name = "figure", .type.kind = GVDS_TEXT},
                                           {.name = "value", .type.kind = GVDS_INT64}};
    struct gvds_session *session = open_cache(arguments);
    if (!session)
        return false;
    struct gvds_call call = {0};
    struct gvds_cache_stats stats;
    struct gvds_batch rows = {.width = GVDS_COUNT(columns)};
    bool succeeded = gvds_session_cache_stats(session, &stats, &call) && add_figures(&rows, &stats);
    succeeded = gvds_report_diag(&call.diag, "", succeeded) &&
                gvds_print_batch(arguments->format, columns, &rows);
    gvds_batch_free(&rows);
    gvds_session_close(session);
    return succeeded;
}

static bool clear_origin(struct gvds_session *session, struct gvds_result_columns columns,
                         size_t *dropped, struct gvds_call *call)
{
    const struct gvds_result_column *first = columns.items;
    bool is_one_table = columns.count;
    GVDS_EACH(column, columns)
        is_one_table = is_one_table && column->table && strcmp(column->table, first->table) == 0;
    if (!is_one_table)
        return gvds_fail(&call->diag, GVDS_STATE_SYNTAX, "name one table, or none for all");
    struct gvds_table_name name = {.source = {first->source, true},
                                   .schema = {first->schema, true},
                                   .table = {first->table, true}};
    return gvds_session_cache_clear(session, &name, dropped, call);
}

/* The name is read as a statement reads it, by describing one that is never run. */
static bool clear_table(struct gvds_session *session, const char *name, size_t *dropped,
                        struct gvds_arena *arena, struct gvds_call *call)
{
    const char *query = gvds_arena_format(arena, "SELECT * FROM %s AS t", name);
    struct gvds_statement *statement =
        query ? gvds_statement_prepare(session, query, strlen(query), call) : NULL;
    if (!statement)
        return false;
    const struct gvds_description *description = gvds_statement_describe(statement, call);
    bool succeeded = description && clear_origin(session, description->columns, dropped, call);
    gvds_statement_free(statement);
    return succeeded;
}

bool gvds_command_cache_clear(struct gvds_arguments *arguments)
{
    const char *table = arguments->operand;
    struct gvds_session *session = table ? gvds_command_connect(arguments) : open_cache(arguments);
    if (!session)
        return false;
    struct gvds_call call = {0};
    size_t dropped = 0;
    bool succeeded = table ? clear_table(session, table, &dropped, &arguments->arena, &call)
                           : gvds_session_cache_clear(session, NULL, &dropped, &call);
    if (gvds_report_diag(&call.diag, "", succeeded))
        printf("Dropped %zu result%s\n", dropped, dropped == 1 ? "" : "s");
    gvds_session_close(session);
    return succeeded;
}

static const char *default_key_file(struct gvds_arguments *arguments)
{
    struct gvds_arena *arena = &arguments->arena;
    const char *config = arguments->config ? arguments->config : gvds_default_config(arena);
    const char *folder = config ? gvds_path_folder(arena, config) : NULL;
    const char *path = folder ? gvds_path_resolve(arena, folder, DEFAULT_KEY_FILE) : NULL;
    if (path)
        gvds_make_parents(arena, path);
    return path;
}

bool gvds_command_cache_keygen(struct gvds_arguments *arguments)
{
    const char *path = arguments->operand ? arguments->operand : default_key_file(arguments);
    if (!path)
        return gvds_report("error: cannot tell where the key goes: name a file");
    struct gvds_diag diag = {0};
    if (!gvds_report_diag(&diag, "", gvds_cache_keygen(path, &diag)))
        return false;
    printf("Wrote the key %s\n"
           "Copy it to each host, and name it there as key_file in cache.multicast.\n",
           path);
    return true;
}
