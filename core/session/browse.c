/* The sources and their tables, for catalog functions and tools. */
#include "base/os/clock.h"
#include "core/catalog/locate.h"
#include "core/session/session.h"

size_t gvds_source_count(const struct gvds_session *session)
{
    return session->catalog.sources.count;
}

struct gvds_source_info gvds_source_info(const struct gvds_session *session, size_t number)
{
    struct gvds_source *source = &session->catalog.sources.items[number];
    struct gvds_diag ignored = {0};
    bool is_open = gvds_source_open(source, &ignored);
    gvds_diag_clear(&ignored);
    return (struct gvds_source_info){
        .name = source->name,
        .scheme = source->scheme,
        .address = is_open ? source->endpoint->address : "",
        .is_default = source == session->catalog.default_source,
        .is_system = !source->config,
        .has_foreign_keys =
            is_open && gvds_source_backend(source)->capabilities & GVDS_CAN_HAVE_FOREIGN_KEYS,
    };
}

struct ping {
    struct gvds_arena *arena;
    const char *version;
    int64_t time_us;
};

static bool ask_version(const struct gvds_backend *backend, struct gvds_link *link, void *context,
                        struct gvds_call *call)
{
    struct ping *ping = context;
    int64_t start_us = gvds_clock_us();
    ping->version = backend->version(link, ping->arena, call);
    ping->time_us = gvds_clock_us() - start_us;
    return ping->version;
}

bool gvds_source_ping(struct gvds_session *session, size_t number, const char **version,
                      double *latency_ms, struct gvds_arena *arena, struct gvds_call *call)
{
    struct ping ping = {.arena = arena};
    bool ok = gvds_source_ask(&session->catalog.sources.items[number], ask_version, &ping, call);
    *version = ping.version;
    *latency_ms = (double)ping.time_us / 1000;
    return gvds_diag_settle(&call->diag, ok);
}

bool gvds_source_list(struct gvds_session *session, size_t number, struct gvds_entries *entries,
                      struct gvds_arena *arena, struct gvds_call *call)
{
    struct gvds_listing *listing =
        gvds_catalog_listing(&session->catalog.sources.items[number], GVDS_AGE_FRESH, call);
    bool ok = listing;
    for (size_t i = 0; ok && i < listing->entries.count; i++) {
        struct gvds_entry entry = listing->entries.items[i];
        ok = gvds_entry_keep(&entry, arena) && GVDS_APPEND(arena, *entries, entry);
    }
    gvds_listing_release(listing);
    return gvds_diag_settle(&call->diag, ok);
}

bool gvds_source_describe(struct gvds_session *session, size_t number,
                          const struct gvds_entry *entries, size_t count,
                          struct gvds_table **tables, struct gvds_arena *arena,
                          struct gvds_call *call)
{
    return gvds_diag_settle(&call->diag,
                            gvds_catalog_describe(&session->catalog.sources.items[number], entries,
                                                  count, tables, arena, call));
}

struct gvds_table *gvds_table_locate(struct gvds_session *session,
                                     const struct gvds_table_name *name, size_t *source,
                                     struct gvds_arena *arena, struct gvds_call *call)
{
    struct gvds_located located;
    struct gvds_table *table = NULL;
    if (gvds_locate(&session->catalog, name, (struct gvds_names){0}, &located, call)) {
        *source = (size_t)(located.source - session->catalog.sources.items);
        if (gvds_catalog_describe(located.source, &located.known->entry, 1, &table, arena, call) &&
            !table)
            gvds_fail_no_table(&call->diag, name);
        gvds_known_table_release(located.known);
    }
    gvds_diag_settle(&call->diag, table);
    return table;
}
