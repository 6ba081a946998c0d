/* What a session is opened with. */
#pragma once

#include <stdint.h>

#include "base/list.h"

struct gvds_named_url {
    const char *name, *url;
};

/* The keys of a DSN. NULL or "" means absent. */
struct gvds_options {
    const char *config;
    struct GVDS_LIST(struct gvds_named_url) sources;
    const char *default_source;
    const char *user, *password;
    bool read_only;
    bool no_cache; /* nothing is read from it or put in it; writes still invalidate */
    bool has_max_staleness;
    int64_t max_staleness_ms;   /* for every source; one that sets a lower bound keeps it */
    bool no_pushdown;           /* sources only scan; for finding faults */
    int64_t connect_timeout_ms; /* for each source; 0 leaves it to the configuration */
};
