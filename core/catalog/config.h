/* A session's configuration: the file, with the keys of the DSN laid over it. */
#pragma once

#include "core/session/gvds.h"

struct gvds_source_config {
    const char *name, *url;
    const char *folder;                  /* where relative paths start */
    const char *user, *password;         /* these win over the URL's */
    const char *password_env;            /* read when the source is first used */
    const char *dsn_user, *dsn_password; /* for a source with no login of its own */
    const char *collation;
    int64_t sample_size;
    int64_t max_staleness_ms;
    const char *cache_name; /* sessions with different caches share no metadata */
};

struct gvds_config {
    struct GVDS_LIST(struct gvds_source_config) sources;
    const char *default_source; /* the name of one of `sources`, or NULL */
    int64_t connect_timeout_ms;
    int64_t metadata_lease_ms;
    int64_t memory_limit_mb;
    int64_t long_text_chars;
    int64_t pending_writes_mb;
    struct gvds_cache_settings cache; /* none if its size is 0 */
    bool reads_cache;
    bool invalidates_tables; /* whole, rather than by column and range */
};

/* The name of the source that holds the status tables. */
#define GVDS_STATUS_SOURCE "gvds"

/* Everything is copied into `arena`. */
bool gvds_config_load(struct gvds_config *config, const struct gvds_options *options,
                      struct gvds_arena *arena, struct gvds_diag *diag);
/* A source with the defaults, for a reader to fill. */
struct gvds_source_config gvds_config_new_source(const char *folder);
