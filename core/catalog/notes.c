#include "core/catalog/notes.h"

#include "base/table_bytes.h"

/* A file is described faster than it is worth sharing, and a transaction's view is its own. */
static bool shares(const struct gvds_source *source)
{
    const struct gvds_backend *backend = gvds_source_backend(source);
    return source->cache && source->limits->reads_cache && source->endpoint->key &&
           backend->facts && !(backend->capabilities & GVDS_CAN_OPEN_FILES) &&
           !source->is_link_personal && source->transaction < GVDS_SOURCE_BEGUN;
}

/* With no entry, the key of the listing. */
static bool make_key(struct gvds_source *source, const struct gvds_entry *entry,
                     struct gvds_digest *key)
{
    struct gvds_buffer text = {0};
    gvds_buffer_format(&text, GVDS_TABLE_BYTES_VERSION " %s", source->endpoint->key);
    if (entry)
        gvds_buffer_format(&text, " %zu:%s %s", strlen(entry->schema), entry->schema, entry->name);
    bool ok = !text.failed;
    if (ok)
        *key = gvds_cache_digest(source->cache, text.bytes, text.size);
    gvds_buffer_free(&text);
    return ok;
}

static void put(struct gvds_source *source, const struct gvds_entry *entry,
                struct gvds_transfer *transfer, int64_t expires_ms)
{
    struct gvds_digest key;
    if (!transfer->has_failed && expires_ms && make_key(source, entry, &key))
        gvds_cache_put_note(source->cache, key, transfer->out->bytes, transfer->out->size,
                            expires_ms, source->endpoint->cache_epoch);
    gvds_buffer_free(transfer->out);
}

void gvds_notes_put_listing(struct gvds_source *source, const struct gvds_listing *listing)
{
    if (!shares(source))
        return;
    struct gvds_transfer transfer = {.out = &(struct gvds_buffer){0}};
    gvds_transfer_bytes(&transfer, (struct gvds_server_facts *)&listing->facts,
                        sizeof listing->facts);
    gvds_transfer_entries(&transfer, (struct gvds_entries *)&listing->entries);
    put(source, NULL, &transfer, listing->expires_ms);
}

void gvds_notes_put_table(struct gvds_source *source, const struct gvds_known_table *known,
                          const struct gvds_table *table)
{
    if (!shares(source))
        return;
    struct gvds_transfer transfer = {.out = &(struct gvds_buffer){0}};
    gvds_transfer_table(&transfer, (struct gvds_table *)table);
    put(source, &known->entry, &transfer, known->expires_ms);
}

/* The lease is the note's, or ours if that is shorter. */
static bool take(struct gvds_source *source, const struct gvds_entry *entry,
                 struct gvds_transfer *transfer, struct gvds_lease *lease)
{
    struct gvds_digest key;
    size_t size = 0;
    int64_t expires_ms = 0;
    *lease = gvds_metadata_lease(&source->endpoint->metadata, source->limits->metadata_lease_ms);
    if (shares(source) && source->limits->metadata_lease_ms && make_key(source, entry, &key))
        transfer->at = gvds_cache_get_note(source->cache, key, &size, &expires_ms, transfer->arena);
    if (!transfer->at)
        return false;
    transfer->end = transfer->at + size;
    lease->expires_ms = expires_ms < lease->expires_ms ? expires_ms : lease->expires_ms;
    return true;
}

struct gvds_listing *gvds_notes_take_listing(struct gvds_source *source)
{
    struct gvds_arena arena = {0};
    struct gvds_transfer transfer = {.arena = &arena};
    struct gvds_listing *listing = NULL;
    struct gvds_server_facts facts = {0};
    struct gvds_entries entries = {0};
    struct gvds_lease lease;
    if (take(source, NULL, &transfer, &lease)) {
        gvds_transfer_bytes(&transfer, &facts, sizeof facts);
        gvds_transfer_entries(&transfer, &entries);
    }
    if (transfer.at && !transfer.has_failed) {
        if (gvds_source_backend(source)->adopt)
            gvds_source_backend(source)->adopt(source->endpoint->site, &facts);
        listing = gvds_metadata_store_listing(&source->endpoint->metadata, entries, &facts, &arena,
                                              lease);
    }
    gvds_arena_free(&arena);
    return listing;
}

struct gvds_known_table *gvds_notes_take_table(struct gvds_source *source,
                                               const struct gvds_entry *entry)
{
    struct gvds_arena arena = {0};
    struct gvds_transfer transfer = {.arena = &arena};
    struct gvds_known_table *known = NULL;
    struct gvds_table table = {0};
    struct gvds_lease lease;
    if (take(source, entry, &transfer, &lease))
        gvds_transfer_table(&transfer, &table);
    if (transfer.at && !transfer.has_failed)
        known = gvds_metadata_store_table(&source->endpoint->metadata, entry, &table, lease);
    /* A source's errors reveal every change to a table but a new column, which `*` must show. */
    if (known && !source->config->max_staleness_ms)
        known->may_have_grown = true;
    gvds_arena_free(&arena);
    return known;
}
