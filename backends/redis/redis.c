/* The method table, sites, links and metadata. */
#include "backends/redis/redis.h"

#include <stdlib.h>

static bool parse_database(const char *text, uint32_t *database)
{
    size_t digits = strspn(text, "0123456789");
    *database = (uint32_t)strtoul(text, NULL, 10);
    return !text[digits] && digits < 10;
}

static bool check_settings(const struct gvds_settings *settings, uint32_t *database,
                           struct gvds_diag *diag)
{
    if (settings->options.count)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "the URL has an unknown option, \"%s\"",
                         settings->options.items[0].name);
    if (settings->other_hosts)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "a Redis URL names one host");
    return parse_database(settings->path ? settings->path : "", database) ||
           gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                     "the path of a Redis URL must be the number of a database");
}

static void close_site(struct gvds_site *site)
{
    gvds_misfits_free(&site->misfits);
    free(site);
}

static struct gvds_site *open_site(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    uint32_t database = 0;
    struct gvds_site *site =
        check_settings(settings, &database, diag) ? calloc(1, sizeof *site) : NULL;
    if (!site)
        return NULL;
    site->settings = settings;
    site->database = database;
    gvds_misfits_init(&site->misfits);
    return site;
}

static void disconnect(struct gvds_link *link)
{
    redis_wire_close(&link->wire);
    redis_seen_free(&link->seen);
    gvds_arena_free(&link->arena);
    gvds_arena_free(&link->page_arena);
    free(link);
}

static struct gvds_link *connect_link(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->site = site;
    if (redis_log_in(link, call))
        return link;
    disconnect(link);
    return NULL;
}

static enum gvds_link_state link_state(struct gvds_link *link)
{
    return link->wire.stream.is_open ? GVDS_LINK_READY : GVDS_LINK_LOST;
}

static bool list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                 struct gvds_call *call)
{
    uint32_t count;
    if (!redis_revive(link, call) || !redis_count_databases(link, &count, call))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        struct gvds_entry entry = {
            .schema = "main", .name = gvds_arena_format(arena, "db%u", i), .search_rank = 1};
        if (!entry.name || !GVDS_APPEND(arena, *entries, entry))
            return false;
    }
    return true;
}

static struct gvds_table *describe_database(struct gvds_site *site, const char *name,
                                            uint32_t database, struct gvds_arena *arena)
{
    struct gvds_fields misfits = {0};
    if (!gvds_misfits_recall(&site->misfits, name, &misfits, arena))
        return NULL;
    struct gvds_column columns[] = {
        [REDIS_KEY] = {.name = "k", .flags = GVDS_COLUMN_NOT_NULL, .native_type = "string"},
        [REDIS_VALUE] = {.name = "v", .flags = GVDS_COLUMN_NOT_NULL, .native_type = "string"},
        [REDIS_RECORD] = {.name = "_record",
                          .type.kind = GVDS_BINARY,
                          .flags = GVDS_COLUMN_INTERNAL},
    };
    for (size_t i = REDIS_KEY; i <= REDIS_VALUE; i++) {
        columns[i].flags |= GVDS_COLUMN_VERBATIM;
        columns[i].type.kind =
            gvds_fields_find(&misfits, columns[i].name, 1) ? GVDS_BINARY : GVDS_TEXT;
    }
    size_t identity[] = {REDIS_KEY, REDIS_RECORD};
    struct gvds_index primary = {"PRIMARY", {identity, 1, 1}, .unique = true, .primary = true};
    struct gvds_table table = {
        .schema = "main",
        .name = name,
        .flags = GVDS_TABLE_STEADY | GVDS_TABLE_SELF_CONTAINED | GVDS_TABLE_WRITES_STAY |
                 GVDS_TABLE_UPDATES_STAY,
        .columns = {columns, GVDS_COUNT(columns), 0},
        .indexes = {&primary, 1, 0},
        .identity = {identity, GVDS_COUNT(identity), 0},
        .rows = -1,
        .traits = database,
    };
    return gvds_table_copy(&table, arena);
}

static bool describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                     struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call)
{
    (void)call;
    for (size_t i = 0; i < count; i++) {
        const char *name = entries[i].name;
        uint32_t database;
        if (strncmp(name, "db", 2) != 0 || !parse_database(name + 2, &database))
            continue;
        tables[i] = describe_database(link->site, name, database, arena);
        if (!tables[i])
            return false;
    }
    return true;
}

static bool probe(struct gvds_link *link, const char *native_text, const struct gvds_query *query,
                  struct gvds_columns *columns, struct gvds_arena *arena, struct gvds_call *call)
{
    (void)link, (void)native_text;
    if (query)
        return gvds_fail(&call->diag, GVDS_STATE_SYNTAX,
                         "the function is unknown, and Redis has none of its own");
    return GVDS_APPEND(arena, *columns, (struct gvds_column){.name = "v", .type.kind = GVDS_TEXT});
}

/* A server has no name that outlasts a restart, or that every user may ask for. */
static void facts(struct gvds_link *link, struct gvds_server_facts *facts)
{
    (void)link;
    *facts = (struct gvds_server_facts){
        .identity = "redis", .why_no_token = "Redis does not report every change to a key"};
}

GVDS_BACKEND_EXPORT const struct gvds_backend gvds_backend = {
    .abi = GVDS_BACKEND_ABI,
    .capabilities = GVDS_CAN_LOOK_UP_KEYS | GVDS_CAN_STORE_ATOMICALLY,
    .default_port = 6379,
    .open = open_site,
    .close = close_site,
    .connect = connect_link,
    .disconnect = disconnect,
    .state = link_state,
    .version = redis_version,
    .list = list,
    .describe = describe,
    .probe = probe,
    .offer = redis_offer,
    .compile = redis_compile,
    .start = redis_start,
    .next = redis_next,
    .cancel = redis_cancel,
    .records = &redis_record_methods,
    .facts = facts,
};
