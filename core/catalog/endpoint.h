/*
 * What all the sessions of a process share for one source: the backend's site, the pool of idle
 * links, and the metadata. Sessions share an endpoint only if their settings and logins are the
 * same. It closes with the last of them, so that no connection outlives its users.
 */
#pragma once

#include "core/catalog/config.h"
#include "core/catalog/metadata.h"

enum {
    GVDS_MAX_IDLE_LINKS = 8
};

struct gvds_endpoint {
    struct gvds_arena arena;
    const struct gvds_backend *backend;
    struct gvds_settings settings;
    const char *address; /* host:port, or a path */
    struct gvds_site *site;
    _Atomic uint64_t cache_epoch; /* of the shared cache, when the metadata was last expired */

    /* Under gvds_process_lock. */
    struct gvds_metadata metadata;
    struct gvds_link *idle[GVDS_MAX_IDLE_LINKS];
    size_t idle_count;
    const char *key; /* NULL if it is not shared */
    size_t users;
    unsigned generation; /* of the process that made the idle links */
    struct gvds_endpoint *next;
};

/* Loads the backend if need be. No I/O with the source. */
struct gvds_endpoint *gvds_endpoint_open(const struct gvds_source_config *config,
                                         struct gvds_diag *diag);
/* An endpoint for a backend that is part of the core. */
struct gvds_endpoint *gvds_endpoint_wrap(const struct gvds_backend *backend,
                                         struct gvds_site *site);
void gvds_endpoint_close(struct gvds_endpoint *endpoint);

/* An idle link, which the server may have closed since, or NULL. */
struct gvds_link *gvds_endpoint_take_link(struct gvds_endpoint *endpoint);
/* The link is in no transaction, and has no state that its user set. */
void gvds_endpoint_return_link(struct gvds_endpoint *endpoint, struct gvds_link *link);
