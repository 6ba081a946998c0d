/* Listing and describing tables. */
#include <inttypes.h>

#include "backends/elasticsearch/elasticsearch.h"

enum {
    MAX_NAMES_BYTES = 2500, /* the server reads at most 4 kB of a request line */
    MAX_NAMES = 50,
    MAX_SAMPLE = 100,
};

bool es_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
             struct gvds_call *call)
{
    static const char *const kinds[] = {"indices", "aliases", "data_streams"};
    es_http_begin(&link->http, NULL, "/_resolve/index/*?expand_wildcards=open,hidden");
    if (!es_http_call(&link->http, "GET", ES_READS, call))
        return false;
    for (size_t kind = 0; kind < GVDS_COUNT(kinds); kind++) {
        ES_EACH(item, es_get(link->http.reply, kinds[kind]))
        {
            struct gvds_value name = es_text(item, "name");
            struct gvds_entry entry = {
                .schema = "main",
                .name = gvds_arena_text(arena, name.bytes, name.size),
                .is_view = kind > 0,
                .is_system = name.size && name.bytes[0] == '.',
                .search_rank = 1,
            };
            if (!entry.name || !GVDS_APPEND(arena, *entries, entry))
                return false;
        }
    }
    return true;
}

static bool note_document(struct gvds_site *site, const struct gvds_table *table,
                          const struct es_finder *finder, struct gvds_arena *arena)
{
    const struct es_found *found = finder->found;
    GVDS_EACH(column, table->columns) {
        struct gvds_value value;
        uint32_t misfit;
        if (es_column_traits(column).role != ES_FIELD)
            continue;
        if (!es_field_read(column, found++, &value, &misfit, arena) ||
            (misfit &&
             !gvds_misfits_note(&site->misfits, es_misfits_name(table), column->name, misfit)))
            return false;
    }
    return true;
}

bool es_note_misfits(struct gvds_site *site, const struct gvds_table *table,
                     const struct es_node *hit)
{
    struct gvds_arena arena = {0};
    struct es_finder finder = {0};
    size_t place;
    bool ok = true;
    GVDS_EACH(column, table->columns)
        if (es_column_traits(column).role == ES_FIELD)
            ok = ok && es_finder_add(&finder, column->name, &place, &arena);
    ok = ok && es_finder_ready(&finder, &arena);
    for (; ok && hit; hit = hit->next)
        ok = es_find(&finder, es_get(hit, "_source"), &arena) &&
             note_document(site, table, &finder, &arena);
    gvds_arena_free(&arena);
    return ok;
}

static void ask_for_sample(struct gvds_link *link, const struct gvds_table *table)
{
    int64_t size = link->site->settings->sample_size, page = es_table_traits(table).page_limit;
    size = size < MAX_SAMPLE ? size : MAX_SAMPLE;
    gvds_buffer_add_string(&link->http.body, "{\"index\":");
    es_write_string(&link->http.body, gvds_string(table->name));
    gvds_buffer_format(&link->http.body, "}\n{\"size\":%" PRId64 ",\"track_total_hits\":true}\n",
                       size < page ? size : page);
}

/* A mapping does not say which fields hold arrays. A table that cannot be read is left as it is. */
static bool sample(struct gvds_link *link, struct gvds_table **tables, size_t count,
                   struct gvds_arena *arena, struct gvds_call *call)
{
    struct es_http *http = &link->http;
    es_http_begin(http, NULL, "/_msearch");
    http->may_cut = true;
    for (size_t i = 0; i < count; i++)
        if (tables[i])
            ask_for_sample(link, tables[i]);
    if (!http->body.size)
        return !http->body.failed;
    if (!es_http_send(http, "POST", ES_READS, call) || !es_http_receive(http, call))
        return false;
    const struct es_node *response = es_first(es_get(http->reply, "responses"));
    for (size_t i = 0; i < count; i++) {
        if (!tables[i])
            continue;
        const struct es_node *hits = es_get(response, "hits");
        tables[i]->rows = (double)es_integer(es_get(hits, "total"), "value", -1);
        if (!es_note_misfits(link->site, tables[i], es_first(es_get(hits, "hits"))) ||
            !es_table_widen(link->site, tables[i], arena))
            return false;
        response = response ? response->next : NULL;
    }
    return true;
}

/* Asks for as many of the entries as one URL can name, and returns how many. */
static size_t ask_for_indexes(struct es_http *http, const struct gvds_entry *entries, size_t count)
{
    size_t named = 0;
    es_http_begin(http, NULL, "");
    while (named < count && named < MAX_NAMES &&
           http->url.size < http->root_size + MAX_NAMES_BYTES) {
        gvds_buffer_add_char(&http->url, named ? ',' : '/');
        es_url_add_encoded(&http->url, entries[named++].name);
    }
    gvds_buffer_add_string(&http->url, "?ignore_unavailable=true&flat_settings=true");
    return named;
}

bool es_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                 struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call)
{
    for (size_t at = 0, named; at < count; at += named) {
        named = ask_for_indexes(&link->http, entries + at, count - at);
        if (!es_http_call(&link->http, "GET", ES_READS, call))
            return false;
        for (size_t i = at; i < at + named; i++)
            if (!es_table_make(&entries[i], link->http.reply, &tables[i], arena))
                return false;
        if (!sample(link, tables + at, named, arena, call))
            return false;
    }
    return true;
}
