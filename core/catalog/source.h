/*
 * One session's use of one source: a single link, taken from the pool on first use and replaced
 * when it is lost, and the source's part in the session's transaction.
 */
#pragma once

#include "core/catalog/endpoint.h"

/* Whoever is in the middle of a request on a link. */
struct gvds_link_holder {
    /* Must finish with the link, keeping what its own reader still needs. */
    void (*yield)(struct gvds_link_holder *holder, struct gvds_call *call);
};

enum gvds_source_transaction {
    GVDS_SOURCE_IDLE,
    GVDS_SOURCE_JOINED,  /* the next request opens a transaction */
    GVDS_SOURCE_BEGUN,   /* open, but nothing has succeeded in it, so nothing can be lost */
    GVDS_SOURCE_WORKING, /* open */
    GVDS_SOURCE_ABORTED, /* its work is lost; only a rollback may follow */
};

struct gvds_source {
    const char *name;
    const char *scheme;
    const struct gvds_source_config *config; /* NULL for the status tables */
    const struct gvds_config *limits;
    struct gvds_endpoint *endpoint; /* NULL until gvds_source_open */

    struct gvds_cache *cache;  /* or NULL */
    struct gvds_digest digest; /* of its URL, login and settings */
    /* From its listing, once one has been read. */
    struct gvds_server_facts facts;
    uint64_t server; /* as a footprint has it; 0 if it cannot be cached */
    /* `*` uses no older description, so a new connection sees the columns that others added. */
    int64_t described_since_us;

    struct gvds_link *link;
    struct gvds_link_holder *holder;
    unsigned generation;   /* of the process that took the link */
    bool is_link_new;      /* made by the last gvds_source_link, so a retry would not help */
    bool is_link_personal; /* native text or an unknown function may have left state on it */

    enum gvds_source_transaction transaction;
    enum gvds_isolation isolation;

    int64_t requests, rows_read, errors, connects;
};

/* Every function here puts the source's name before the errors that it posts. */

bool gvds_source_open(struct gvds_source *source, struct gvds_diag *diag);
/* Expires the metadata if any process has changed a definition since the last call. */
void gvds_source_heed_epoch(struct gvds_source *source);
/* Rolls back, and gives the link to the pool. */
void gvds_source_close(struct gvds_source *source);
/* Names the source in errors `first` and later. Returns false. */
bool gvds_source_blame(struct gvds_source *source, struct gvds_diag *diag, size_t first);

static inline const struct gvds_backend *gvds_source_backend(const struct gvds_source *source)
{
    return source->endpoint->backend;
}

/* A free link, in the transaction if the source has joined one. */
struct gvds_link *gvds_source_link(struct gvds_source *source, struct gvds_call *call);
/* Drops a link that was inherited through a fork. False if there is then no link. */
bool gvds_source_has_link(struct gvds_source *source);
/* Call when a request has succeeded. */
void gvds_source_succeeded(struct gvds_source *source);
/*
 * Call when a request has failed or was cancelled. True if that was because an old link had been
 * lost with no work on it, so that a request which changed nothing may be sent again.
 */
bool gvds_source_recover(struct gvds_source *source);

/* Asks a question that changes nothing, again if the link turns out to have been lost. */
typedef bool gvds_question(const struct gvds_backend *backend, struct gvds_link *link,
                           void *context, struct gvds_call *call);
bool gvds_source_ask(struct gvds_source *source, gvds_question *question, void *context,
                     struct gvds_call *call);

/* Later requests run in a transaction, if the source has them. The source is open. */
void gvds_source_join(struct gvds_source *source, enum gvds_isolation isolation);
/* After a commit or a rollback the source is idle, even if the step failed. */
bool gvds_source_step(struct gvds_source *source, enum gvds_transaction_step step,
                      struct gvds_call *call);
