#include "core/catalog/metadata.h"

#include <stdlib.h>

#include "base/name.h"
#include "base/os/clock.h"
#include "base/os/thread.h"

struct gvds_lease gvds_metadata_lease(const struct gvds_metadata *metadata, int64_t duration_ms)
{
    return (struct gvds_lease){metadata->epoch, gvds_clock_ms() + duration_ms};
}

static int64_t lease_end(const struct gvds_metadata *metadata, struct gvds_lease lease)
{
    return lease.epoch == metadata->epoch ? lease.expires_ms : 0;
}

struct gvds_listing *gvds_metadata_listing(struct gvds_metadata *metadata)
{
    gvds_process_lock();
    struct gvds_listing *listing = metadata->listing;
    if (listing)
        listing->references++;
    gvds_process_unlock();
    return listing;
}

static int compare_entries(const void *left, const void *right)
{
    const struct gvds_entry *a = left, *b = right;
    int order = gvds_name_compare(a->name, b->name);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->schema, b->schema);
}

struct gvds_listing *gvds_metadata_store_listing(struct gvds_metadata *metadata,
                                                 struct gvds_entries entries,
                                                 const struct gvds_server_facts *facts,
                                                 struct gvds_arena *arena, struct gvds_lease lease)
{
    struct gvds_listing *listing = malloc(sizeof *listing);
    if (!listing)
        return NULL;
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
    gvds_process_lock();
    *listing = (struct gvds_listing){*arena, entries, lease_end(metadata, lease), 2, *facts};
    struct gvds_listing *replaced = metadata->listing;
    metadata->listing = listing;
    gvds_process_unlock();
    gvds_listing_release(replaced);
    *arena = (struct gvds_arena){0};
    return listing;
}

struct gvds_entries gvds_listing_find(const struct gvds_listing *listing, const char *name)
{
    struct gvds_entry *entries = listing->entries.items;
    size_t low = 0, high = listing->entries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (gvds_name_compare(entries[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < listing->entries.count && gvds_name_equal(entries[high].name, name))
        high++;
    return (struct gvds_entries){high > low ? entries + low : NULL, high - low, 0};
}

/* Sets `place` to where the table is, or would be. */
static struct gvds_known_table *search(const struct gvds_metadata *metadata,
                                       const struct gvds_entry *entry, size_t *place)
{
    size_t low = 0, high = metadata->table_count;
    while (low < high) {
        *place = (low + high) / 2;
        int order = compare_entries(&metadata->tables[*place]->entry, entry);
        if (order == 0)
            return metadata->tables[*place];
        if (order < 0)
            low = *place + 1;
        else
            high = *place;
    }
    *place = low;
    return NULL;
}

struct gvds_known_table *gvds_metadata_table(struct gvds_metadata *metadata,
                                             const struct gvds_entry *entry)
{
    size_t place;
    gvds_process_lock();
    struct gvds_known_table *known = search(metadata, entry, &place);
    if (known)
        known->references++;
    gvds_process_unlock();
    return known;
}

static struct gvds_known_table *new_known(const struct gvds_entry *entry,
                                          const struct gvds_table *table)
{
    struct gvds_known_table *known = calloc(1, sizeof *known);
    if (!known)
        return NULL;
    known->references = 1;
    known->entry = *entry;
    known->table = gvds_table_copy(table, &known->arena);
    if (known->table && gvds_entry_keep(&known->entry, &known->arena))
        return known;
    gvds_known_table_release(known);
    return NULL;
}

static bool insert(struct gvds_metadata *metadata, size_t place, struct gvds_known_table *known)
{
    struct gvds_known_table **tables =
        realloc(metadata->tables, (metadata->table_count + 1) * sizeof *tables);
    if (!tables)
        return false;
    memmove(tables + place + 1, tables + place, (metadata->table_count++ - place) * sizeof *tables);
    tables[place] = known;
    metadata->tables = tables;
    return true;
}

struct gvds_known_table *gvds_metadata_store_table(struct gvds_metadata *metadata,
                                                   const struct gvds_entry *entry,
                                                   const struct gvds_table *table,
                                                   struct gvds_lease lease)
{
    struct gvds_known_table *stored = new_known(entry, table), *unused = NULL;
    if (!stored)
        return NULL;
    size_t place;
    gvds_process_lock();
    struct gvds_known_table *held = search(metadata, entry, &place);
    if (held && gvds_table_same(held->table, table)) {
        unused = stored;
        stored = held;
    } else if (held) {
        unused = held;
        held->expires_ms = 0;
        metadata->tables[place] = stored;
    } else if (!insert(metadata, place, stored)) {
        unused = stored;
        stored = NULL;
    }
    if (stored) {
        stored->expires_ms = lease_end(metadata, lease);
        stored->described_us = gvds_clock_us();
        stored->may_have_grown = false;
        stored->references++;
    }
    gvds_process_unlock();
    gvds_known_table_release(unused);
    return stored;
}

void gvds_metadata_note_growth(struct gvds_metadata *metadata)
{
    gvds_process_lock();
    for (size_t i = 0; i < metadata->table_count; i++)
        metadata->tables[i]->may_have_grown = true;
    gvds_process_unlock();
}

void gvds_metadata_expire(struct gvds_metadata *metadata)
{
    gvds_process_lock();
    metadata->epoch++;
    if (metadata->listing)
        metadata->listing->expires_ms = 0;
    for (size_t i = 0; i < metadata->table_count; i++)
        metadata->tables[i]->expires_ms = 0;
    gvds_process_unlock();
}

void gvds_metadata_free(struct gvds_metadata *metadata)
{
    gvds_listing_release(metadata->listing);
    for (size_t i = 0; i < metadata->table_count; i++)
        gvds_known_table_release(metadata->tables[i]);
    free(metadata->tables);
}

void gvds_listing_release(struct gvds_listing *listing)
{
    if (listing && --listing->references == 0) {
        gvds_arena_free(&listing->arena);
        free(listing);
    }
}

void gvds_known_table_release(struct gvds_known_table *known)
{
    if (known && --known->references == 0) {
        gvds_arena_free(&known->arena);
        free(known);
    }
}
