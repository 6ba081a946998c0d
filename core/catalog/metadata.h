/*
 * What a process remembers of one source's tables, and for how long. Safe for any thread.
 *
 * Listings and tables are counted references: whoever is handed one must release it, and may read
 * it until then. `expires_ms` is when the lease ends, on gvds_clock_ms.
 */
#pragma once

#include <stdatomic.h>

#include "base/backend.h"

struct gvds_listing {
    struct gvds_arena arena;
    struct gvds_entries entries; /* by gvds_name_compare of their names */
    _Atomic int64_t expires_ms;
    atomic_size_t references;
    struct gvds_server_facts facts;
};

struct gvds_known_table {
    struct gvds_arena arena;
    struct gvds_entry entry;
    const struct gvds_table *table;
    _Atomic int64_t expires_ms;
    _Atomic int64_t described_us;
    atomic_bool may_have_grown; /* a write may have given it new fields */
    atomic_size_t references;
};

/* All zeros is empty. */
struct gvds_metadata {
    struct gvds_listing *listing;
    struct gvds_known_table **tables; /* by name, then schema */
    size_t table_count;
    /* Counts expiries, so that what was being fetched during one is stored as already expired. */
    atomic_uint epoch;
};

/* When a fetch began, and the lease that its result gets. */
struct gvds_lease {
    unsigned epoch;
    int64_t expires_ms;
};
struct gvds_lease gvds_metadata_lease(const struct gvds_metadata *metadata, int64_t duration_ms);

/* What is held, expired or not, or NULL. */
struct gvds_listing *gvds_metadata_listing(struct gvds_metadata *metadata);
struct gvds_known_table *gvds_metadata_table(struct gvds_metadata *metadata,
                                             const struct gvds_entry *entry);

/* Takes over `arena`, which holds the entries. */
struct gvds_listing *gvds_metadata_store_listing(struct gvds_metadata *metadata,
                                                 struct gvds_entries entries,
                                                 const struct gvds_server_facts *facts,
                                                 struct gvds_arena *arena, struct gvds_lease lease);
/* Stores a copy. If the table is unchanged, renews the one held, so that plans stay valid. */
struct gvds_known_table *gvds_metadata_store_table(struct gvds_metadata *metadata,
                                                   const struct gvds_entry *entry,
                                                   const struct gvds_table *table,
                                                   struct gvds_lease lease);
/* A write may have given documents new fields. */
void gvds_metadata_note_growth(struct gvds_metadata *metadata);
/* Ends every lease. */
void gvds_metadata_expire(struct gvds_metadata *metadata);
void gvds_metadata_free(struct gvds_metadata *metadata);

/* The entries whose name equals `name` without regard to case. */
struct gvds_entries gvds_listing_find(const struct gvds_listing *listing, const char *name);
void gvds_listing_release(struct gvds_listing *listing);
void gvds_known_table_release(struct gvds_known_table *known);
