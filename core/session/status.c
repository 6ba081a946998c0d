/* The source `gvds`: tables about the session itself, served as by any backend that only scans. */
#include <stdlib.h>

#include "core/session/session.h"

struct gvds_link {
    struct gvds_session *session;
    const struct program *program;
};

struct status_table {
    const char *name;
    struct gvds_columns columns;
    bool (*read)(struct gvds_session *session, struct gvds_batch *rows);
};

struct program {
    struct gvds_program base;
    const struct status_table *table;
    struct gvds_exprs outputs;
};

static struct gvds_value count(int64_t number)
{
    return gvds_integer(GVDS_INT64, number);
}

#define COLUMN(title, of_kind)                                                                     \
    {                                                                                              \
        .name = title, .type.kind = of_kind                                                        \
    }
#define COLUMNS(array)                                                                             \
    {                                                                                              \
        array, GVDS_COUNT(array), 0                                                                \
    }

static struct gvds_column source_columns[] = {
    COLUMN("name", GVDS_TEXT),         COLUMN("kind", GVDS_TEXT),
    COLUMN("address", GVDS_TEXT),      COLUMN("is_default", GVDS_BOOL),
    COLUMN("is_connected", GVDS_BOOL), COLUMN("in_transaction", GVDS_BOOL),
    COLUMN("connects", GVDS_INT64),    COLUMN("requests", GVDS_INT64),
    COLUMN("rows_read", GVDS_INT64),   COLUMN("errors", GVDS_INT64),
};

static bool read_sources(struct gvds_session *session, struct gvds_batch *rows)
{
    for (size_t i = 0; i + 1 < gvds_source_count(session); i++) {
        const struct gvds_source *source = &session->catalog.sources.items[i];
        struct gvds_source_info info = gvds_source_info(session, i);
        const struct gvds_value row[GVDS_COUNT(source_columns)] = {
            gvds_string(info.name),
            gvds_string(info.scheme),
            gvds_string(info.address),
            gvds_bool(info.is_default),
            gvds_bool(source->link),
            gvds_bool(source->transaction >= GVDS_SOURCE_BEGUN || source == session->written),
            count(source->connects),
            count(source->requests),
            count(source->rows_read),
            count(source->errors),
        };
        if (!gvds_batch_add_borrowed(rows, row))
            return false;
    }
    return true;
}

static struct gvds_column statement_columns[] = {
    COLUMN("statement", GVDS_TEXT),   COLUMN("executions", GVDS_INT64),
    COLUMN("cache_hits", GVDS_INT64), COLUMN("plans", GVDS_INT64),
    COLUMN("rows", GVDS_INT64),       COLUMN("execute_ms", GVDS_FLOAT64),
};

static bool read_statements(struct gvds_session *session, struct gvds_batch *rows)
{
    for (size_t i = 0; i < GVDS_CACHED_SHAPES; i++) {
        const struct gvds_shape *shape = session->plans.slots[i];
        if (!shape)
            continue;
        const struct gvds_value row[GVDS_COUNT(statement_columns)] = {
            gvds_bytes(GVDS_TEXT, shape->text, shape->size),
            count(shape->executions),
            count(shape->hits),
            count(shape->plans_made),
            count(shape->rows),
            gvds_real(GVDS_FLOAT64, (double)shape->time_us / 1000),
        };
        if (!gvds_batch_add_borrowed(rows, row))
            return false;
    }
    return true;
}

static struct gvds_column cache_columns[] = {
    COLUMN("is_enabled", GVDS_BOOL),
    COLUMN("hits", GVDS_INT64),
    COLUMN("misses", GVDS_INT64),
    COLUMN("stores", GVDS_INT64),
    COLUMN("invalidations", GVDS_INT64),
    COLUMN("evictions", GVDS_INT64),
    COLUMN("entries", GVDS_INT64),
    COLUMN("bytes", GVDS_INT64),
    COLUMN("capacity_bytes", GVDS_INT64),
    COLUMN("peers", GVDS_INT64),
    COLUMN("messages_sent", GVDS_INT64),
    COLUMN("messages_received", GVDS_INT64),
    COLUMN("messages_rejected", GVDS_INT64),
    COLUMN("gaps", GVDS_INT64),
};

static bool read_cache_stats(struct gvds_session *session, struct gvds_batch *rows)
{
    struct gvds_cache *cache = session->catalog.cache;
    struct gvds_cache_stats stats = cache ? gvds_cache_stats(cache) : (struct gvds_cache_stats){0};
    const struct gvds_value row[GVDS_COUNT(cache_columns)] = {
        gvds_bool(cache && session->catalog.config.reads_cache),
        count(stats.hits),
        count(stats.misses),
        count(stats.stores),
        count(stats.invalidations),
        count(stats.evictions),
        count(stats.entries),
        count(stats.bytes),
        count(stats.capacity_bytes),
        count(stats.peers),
        count(stats.messages_sent),
        count(stats.messages_received),
        count(stats.messages_rejected),
        count(stats.gaps),
    };
    return gvds_batch_add_borrowed(rows, row);
}

static const struct status_table status_tables[] = {
    {"sources", COLUMNS(source_columns), read_sources},
    {"statements", COLUMNS(statement_columns), read_statements},
    {"cache_stats", COLUMNS(cache_columns), read_cache_stats},
};

static const struct status_table *find_table(const char *name)
{
    for (size_t i = 0; i < GVDS_COUNT(status_tables); i++)
        if (strcmp(status_tables[i].name, name) == 0)
            return &status_tables[i];
    return NULL;
}

static void close_site(struct gvds_site *site)
{
    (void)site;
}

static struct gvds_link *connect_link(struct gvds_site *site, struct gvds_call *call)
{
    (void)call;
    struct gvds_link *link = calloc(1, sizeof *link);
    if (link)
        link->session = (struct gvds_session *)site;
    return link;
}

static void disconnect(struct gvds_link *link)
{
    free(link);
}

static enum gvds_link_state state(struct gvds_link *link)
{
    (void)link;
    return GVDS_LINK_READY;
}

static const char *version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    (void)link, (void)arena, (void)call;
    return "GvdsSQL " GVDS_VERSION;
}

static bool list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                 struct gvds_call *call)
{
    (void)link, (void)call;
    for (size_t i = 0; i < GVDS_COUNT(status_tables); i++)
        if (!GVDS_APPEND(arena, *entries,
                         (struct gvds_entry){"main", status_tables[i].name, .search_rank = 1}))
            return false;
    return true;
}

static bool describe(struct gvds_link *link, const struct gvds_entry *entries, size_t entry_count,
                     struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call)
{
    (void)link, (void)call;
    for (size_t i = 0; i < entry_count; i++) {
        const struct status_table *found = find_table(entries[i].name);
        if (found &&
            !(tables[i] = gvds_table_copy(
                  &(struct gvds_table){"main", found->name, .columns = found->columns, .rows = 10},
                  arena)))
            return false;
    }
    return true;
}

static void offer(struct gvds_site *site, const struct gvds_request *request,
                  struct gvds_reply *reply)
{
    (void)site, (void)request, (void)reply;
}

static struct gvds_program *compile(struct gvds_site *site, const struct gvds_request *request,
                                    struct gvds_arena *arena, struct gvds_diag *diag)
{
    (void)site;
    if (request->kind != GVDS_REQUEST_SELECT) {
        gvds_fail(diag, GVDS_STATE_UNSUPPORTED, "the status tables are read-only");
        return NULL;
    }
    const struct status_table *table = find_table(request->query->from->table->name);
    struct program program = {{.text = table->name}, table, request->query->outputs};
    return gvds_arena_copy(arena, &program, sizeof program);
}

static bool start(struct gvds_link *link, const struct gvds_program *program,
                  const struct gvds_batch *params, struct gvds_outcome *outcome,
                  struct gvds_call *call)
{
    (void)params, (void)outcome, (void)call;
    link->program = (const struct program *)program;
    return true;
}

static bool next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                 struct gvds_call *call)
{
    (void)call;
    const struct program *program = link->program;
    struct gvds_batch all = {.width = program->table->columns.count};
    bool ok = program->table->read(link->session, &all);
    for (size_t r = 0; ok && r < all.count; r++) {
        struct gvds_value *row = gvds_batch_add(rows);
        ok = row;
        for (size_t i = 0; ok && i < rows->width; i++) {
            row[i] = gvds_batch_row(&all, r)[program->outputs.items[i]->index];
            ok = gvds_value_keep(&row[i], &rows->arena);
        }
    }
    gvds_batch_free(&all);
    *done = true;
    return ok;
}

static void cancel(struct gvds_link *link)
{
    (void)link;
}

struct gvds_endpoint *gvds_status_endpoint(struct gvds_session *session)
{
    static const struct gvds_backend backend = {
        .abi = GVDS_BACKEND_ABI,
        .close = close_site,
        .connect = connect_link,
        .disconnect = disconnect,
        .state = state,
        .version = version,
        .list = list,
        .describe = describe,
        .offer = offer,
        .compile = compile,
        .start = start,
        .next = next,
        .cancel = cancel,
    };
    return gvds_endpoint_wrap(&backend, (struct gvds_site *)session);
}
