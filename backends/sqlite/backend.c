/* The method table, and the lives of sites and links. */
#include <stdio.h>
#include <stdlib.h>

#include "backends/sqlite/link.h"
#include "base/expr/cast.h"

enum {
    DEFAULT_BUSY_TIMEOUT_MS = 30000
};

static bool read_options(struct gvds_site *site, struct gvds_diag *diag)
{
    GVDS_EACH(option, site->settings->options) {
        struct gvds_value value;
        if (strcmp(option->name, "busy_timeout_ms") != 0)
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                             "unknown option \"%s\" in the URL; SQLite has only busy_timeout_ms",
                             option->name);
        size_t first = diag->errors;
        if (!gvds_value_parse(GVDS_INT32, option->value, strlen(option->value), &value,
                              &site->arena, diag) ||
            value.integer < 0) {
            gvds_diag_withdraw(diag, first);
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                             "busy_timeout_ms must be a number of milliseconds, not \"%s\"",
                             option->value);
        }
        site->busy_timeout_ms = value.integer;
    }
    return true;
}

/* A name that starts with a slash makes every link of the site share the one database. */
static bool open_memory(struct gvds_site *site)
{
    snprintf(site->memory_uri, sizeof site->memory_uri, "file:/gvds-%p?vfs=memdb", (void *)site);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
    return sqlite3_open_v2(site->memory_uri, &site->memory, flags, NULL) == SQLITE_OK;
}

static void close_site(struct gvds_site *site)
{
    sqlite3_close(site->memory);
    gvds_arena_free(&site->arena);
    gvds_mutex_free(&site->lock);
    free(site);
}

static struct gvds_site *open_site(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    struct gvds_site *site = calloc(1, sizeof *site);
    if (!site)
        return NULL;
    site->settings = settings;
    site->busy_timeout_ms = DEFAULT_BUSY_TIMEOUT_MS;
    gvds_mutex_init(&site->lock);
    if (read_options(site, diag) && (strcmp(settings->path, ":memory:") != 0 || open_memory(site)))
        return site;
    close_site(site);
    return NULL;
}

static void disconnect(struct gvds_link *link)
{
    gvds_sqlite_close(link);
    gvds_arena_free(&link->scratch);
    gvds_diag_clear(&link->diag);
    free(link);
}

static struct gvds_link *connect_site(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->site = site;
    link->call = call;
    if (gvds_sqlite_leave(link, gvds_sqlite_open(link, false)))
        return link;
    disconnect(link);
    return NULL;
}

static enum gvds_link_state state(struct gvds_link *link)
{
    if (!link->db)
        return GVDS_LINK_LOST;
    bool is_open = !sqlite3_get_autocommit(link->db);
    if (link->transaction == GVDS_SQLITE_OPEN)
        return is_open ? GVDS_LINK_READY : GVDS_LINK_ABORTED;
    /* Native text may have begun a transaction, which the link's next user must not inherit. */
    return is_open ? GVDS_LINK_LOST : GVDS_LINK_READY;
}

static const char *version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    (void)link, (void)call;
    return gvds_arena_format(arena, "SQLite %s", sqlite3_libversion());
}

static void offer(struct gvds_site *site, const struct gvds_request *request,
                  struct gvds_reply *reply)
{
    gvds_sql_offer(gvds_sqlite_target(site), request, reply);
}

GVDS_BACKEND_EXPORT const struct gvds_backend gvds_backend = {
    .abi = GVDS_BACKEND_ABI,
    .capabilities = GVDS_CAN_OPEN_FILES | GVDS_CAN_ROLL_BACK_DDL | GVDS_CAN_LOOK_UP_KEYS |
                    GVDS_CAN_HAVE_FOREIGN_KEYS,
    .open = open_site,
    .close = close_site,
    .connect = connect_site,
    .disconnect = disconnect,
    .state = state,
    .version = version,
    .list = gvds_sqlite_list,
    .describe = gvds_sqlite_describe,
    .probe = gvds_sqlite_probe,
    .offer = offer,
    .compile = gvds_sqlite_compile,
    .start = gvds_sqlite_start,
    .next = gvds_sqlite_next,
    .cancel = gvds_sqlite_cancel,
    .transactions = &gvds_sqlite_transactions,
    .facts = gvds_sqlite_facts,
    .check = gvds_sqlite_check,
};
