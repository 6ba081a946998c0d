/* A session's sources, and fetching their metadata. */
#pragma once

#include "core/catalog/source.h"

struct gvds_catalog {
    struct gvds_arena arena;
    struct gvds_config config;
    struct GVDS_LIST(struct gvds_source) sources; /* never moved; the last has the status tables */
    struct gvds_source *default_source;           /* or NULL */
    struct gvds_cache *cache;                     /* or NULL */
    const char *cache_problem;                    /* why it could not be had, or NULL */
};

/* Takes over `status`, the endpoint of the status tables. Call gvds_catalog_close in any case. */
bool gvds_catalog_open(struct gvds_catalog *catalog, const struct gvds_options *options,
                       struct gvds_endpoint *status, struct gvds_diag *diag);
void gvds_catalog_close(struct gvds_catalog *catalog);
/* Call before each use of metadata: what other processes have defined ends its leases. */
void gvds_catalog_heed_epoch(struct gvds_catalog *catalog);
/* NULL if no source has the name. */
struct gvds_source *gvds_catalog_find(struct gvds_catalog *catalog, struct gvds_name name);
/* The same, with an error. */
struct gvds_source *gvds_catalog_need(struct gvds_catalog *catalog, struct gvds_name name,
                                      struct gvds_diag *diag);

/* How old metadata may be. */
enum gvds_age {
    GVDS_AGE_FRESH, /* ask the source now */
    GVDS_AGE_LEASED,
    GVDS_AGE_ANY,
};

/* What is held, if it is young enough, or else NULL. No I/O. */
struct gvds_listing *gvds_catalog_held_listing(struct gvds_source *source, enum gvds_age age);
struct gvds_listing *gvds_catalog_listing(struct gvds_source *source, enum gvds_age age,
                                          struct gvds_call *call);
/* Asks the source. tables[i] is left NULL if entries[i] is gone. */
bool gvds_catalog_describe(struct gvds_source *source, const struct gvds_entry *entries,
                           size_t count, struct gvds_table **tables, struct gvds_arena *arena,
                           struct gvds_call *call);
/* Sets `known`, to NULL if the table is gone. */
bool gvds_catalog_table(struct gvds_source *source, const struct gvds_entry *entry,
                        enum gvds_age age, struct gvds_known_table **known, struct gvds_call *call);
