#include "core/catalog/catalog.h"

#include <xxhash.h>

#include "base/os/clock.h"
#include "base/url.h"
#include "core/catalog/backends.h"
#include "core/catalog/notes.h"

/* Finds what is wrong with a URL, as far as that can be known without loading its backend. */
static bool check_url(struct gvds_source *source, struct gvds_arena *arena, struct gvds_diag *diag)
{
    const char *url = source->config->url;
    source->scheme = gvds_url_scheme(url, arena, diag);
    if (!source->scheme || !gvds_scheme_check(source->scheme, diag))
        return false;
    const char *rest = url + strlen(source->scheme);
    bool has_host = strncmp(rest, "://", 3) == 0 && !strchr("/:", rest[3]);
    return !has_host || gvds_url_read_address(url, source->config->folder,
                                              &(struct gvds_settings){0}, arena, diag);
}

/* Without a cache every answer is still right, unless other hosts count on hearing of our writes.
 */
static bool open_cache(struct gvds_catalog *catalog, struct gvds_diag *diag)
{
    const struct gvds_cache_settings *settings = &catalog->config.cache;
    struct gvds_diag problem = {0};
    if (settings->size_mb)
        catalog->cache = gvds_cache_open(settings, settings->peers.key_file ? diag : &problem);
    if (problem.errors)
        catalog->cache_problem = gvds_arena_string(&catalog->arena, problem.records->message);
    gvds_diag_clear(&problem);
    return catalog->cache || !settings->size_mb || catalog->cache_problem;
}

static bool add_sources(struct gvds_catalog *catalog, const struct gvds_options *options,
                        struct gvds_diag *diag)
{
    if (!gvds_config_load(&catalog->config, options, &catalog->arena, diag) ||
        !open_cache(catalog, diag))
        return false;
    GVDS_EACH(config, catalog->config.sources) {
        struct gvds_source source = {.name = config->name,
                                     .config = config,
                                     .limits = &catalog->config,
                                     .cache = catalog->cache};
        size_t first = diag->errors;
        if (!check_url(&source, &catalog->arena, diag))
            return gvds_source_blame(&source, diag, first);
        if (!GVDS_APPEND(&catalog->arena, catalog->sources, source))
            return false;
    }
    return true;
}

bool gvds_catalog_open(struct gvds_catalog *catalog, const struct gvds_options *options,
                       struct gvds_endpoint *status, struct gvds_diag *diag)
{
    struct gvds_source status_source = {
        .name = GVDS_STATUS_SOURCE,
        .scheme = GVDS_STATUS_SOURCE,
        .limits = &catalog->config,
        .endpoint = status,
    };
    if (!add_sources(catalog, options, diag) ||
        !GVDS_APPEND(&catalog->arena, catalog->sources, status_source)) {
        gvds_endpoint_close(status);
        return false;
    }
    if (catalog->config.default_source)
        catalog->default_source =
            gvds_catalog_find(catalog, (struct gvds_name){catalog->config.default_source, true});
    return true;
}

void gvds_catalog_close(struct gvds_catalog *catalog)
{
    GVDS_EACH(source, catalog->sources)
        gvds_source_close(source);
    if (catalog->cache)
        gvds_cache_close(catalog->cache);
    gvds_arena_free(&catalog->arena);
}

void gvds_catalog_heed_epoch(struct gvds_catalog *catalog)
{
    GVDS_EACH(source, catalog->sources)
        gvds_source_heed_epoch(source);
}

struct gvds_source *gvds_catalog_find(struct gvds_catalog *catalog, struct gvds_name name)
{
    GVDS_EACH(source, catalog->sources)
        if (gvds_name_match(name, source->name))
            return source;
    return NULL;
}

struct gvds_source *gvds_catalog_need(struct gvds_catalog *catalog, struct gvds_name name,
                                      struct gvds_diag *diag)
{
    struct gvds_source *source = gvds_catalog_find(catalog, name);
    if (!source)
        gvds_fail(diag, GVDS_STATE_NO_SUCH_SOURCE, "there is no source named \"%s\"", name.text);
    return source;
}

static bool is_young_enough(int64_t expires_ms, enum gvds_age age)
{
    return age == GVDS_AGE_ANY || (age == GVDS_AGE_LEASED && gvds_clock_ms() < expires_ms);
}

static struct gvds_lease begin_lease(const struct gvds_source *source)
{
    return gvds_metadata_lease(&source->endpoint->metadata, source->limits->metadata_lease_ms);
}

static struct gvds_listing *learn_facts(struct gvds_source *source, struct gvds_listing *listing)
{
    if (listing) {
        const char *identity = listing->facts.identity;
        source->facts = listing->facts;
        source->server = *identity ? XXH3_64bits(identity, strlen(identity)) | 1 : 0;
    }
    return listing;
}

struct gvds_listing *gvds_catalog_held_listing(struct gvds_source *source, enum gvds_age age)
{
    struct gvds_listing *listing = gvds_metadata_listing(&source->endpoint->metadata);
    if (!listing && age != GVDS_AGE_FRESH)
        listing = gvds_notes_take_listing(source);
    if (listing && is_young_enough(listing->expires_ms, age))
        return learn_facts(source, listing);
    gvds_listing_release(listing);
    return NULL;
}

struct list_question {
    struct gvds_arena arena;
    struct gvds_entries entries;
    struct gvds_server_facts facts;
};

static bool ask_list(const struct gvds_backend *backend, struct gvds_link *link, void *context,
                     struct gvds_call *call)
{
    struct list_question *question = context;
    question->entries.count = 0;
    if (!backend->list(link, &question->entries, &question->arena, call))
        return false;
    if (backend->facts)
        backend->facts(link, &question->facts);
    return true;
}

struct gvds_listing *gvds_catalog_listing(struct gvds_source *source, enum gvds_age age,
                                          struct gvds_call *call)
{
    if (!gvds_source_open(source, &call->diag))
        return NULL;
    struct gvds_listing *listing = gvds_catalog_held_listing(source, age);
    if (listing)
        return listing;
    struct gvds_lease lease = begin_lease(source);
    struct list_question question = {0};
    if (gvds_source_ask(source, ask_list, &question, call))
        listing = gvds_metadata_store_listing(&source->endpoint->metadata, question.entries,
                                              &question.facts, &question.arena, lease);
    gvds_arena_free(&question.arena);
    if (listing)
        gvds_notes_put_listing(source, listing);
    return learn_facts(source, listing);
}

struct describe_question {
    const struct gvds_entry *entries;
    size_t count;
    struct gvds_table **tables;
    struct gvds_arena *arena;
};

static bool ask_describe(const struct gvds_backend *backend, struct gvds_link *link, void *context,
                         struct gvds_call *call)
{
    struct describe_question *question = context;
    memset(question->tables, 0, question->count * sizeof *question->tables);
    return backend->describe(link, question->entries, question->count, question->tables,
                             question->arena, call);
}

bool gvds_catalog_describe(struct gvds_source *source, const struct gvds_entry *entries,
                           size_t count, struct gvds_table **tables, struct gvds_arena *arena,
                           struct gvds_call *call)
{
    struct describe_question question = {entries, count, tables, arena};
    return !count || gvds_source_ask(source, ask_describe, &question, call);
}

bool gvds_catalog_table(struct gvds_source *source, const struct gvds_entry *entry,
                        enum gvds_age age, struct gvds_known_table **known, struct gvds_call *call)
{
    struct gvds_metadata *metadata = &source->endpoint->metadata;
    *known = gvds_metadata_table(metadata, entry);
    if (!*known && age != GVDS_AGE_FRESH)
        *known = gvds_notes_take_table(source, entry);
    if (*known && is_young_enough((*known)->expires_ms, age))
        return true;
    struct gvds_known_table *held = *known; /* `entry` may be its own */
    struct gvds_lease lease = begin_lease(source);
    struct gvds_arena arena = {0};
    struct gvds_table *table = NULL;
    bool ok = gvds_catalog_describe(source, entry, 1, &table, &arena, call);
    *known = ok && table ? gvds_metadata_store_table(metadata, entry, table, lease) : NULL;
    if (*known)
        gvds_notes_put_table(source, *known, table);
    gvds_known_table_release(held);
    gvds_arena_free(&arena);
    return ok && (*known || !table);
}
