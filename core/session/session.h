/* What the parts of a session share. */
#pragma once

#include "core/exec/run.h"
#include "core/session/effects.h"
#include "core/session/plan_cache.h"

enum {
    GVDS_SEEN_KEYS = 4096
};

struct gvds_session {
    struct gvds_catalog catalog;
    struct gvds_plan_cache plans;
    bool no_pushdown;
    bool is_always_read_only, is_read_only;

    bool autocommit;
    enum gvds_isolation isolation;
    /* The transaction. */
    bool is_begun; /* by BEGIN, which sets autocommit aside */
    enum gvds_isolation begun_isolation;
    struct gvds_source *written;
    bool has_defined, has_grown; /* its end changes what is known of `written` */
    bool may_have_defined;       /* with native text */
    struct gvds_overlay overlay;
    struct gvds_effects deferred;  /* of writes that become visible at the commit */
    struct gvds_effects immediate; /* of the statement that is running, if it commits by itself */

    /* For deciding what is worth caching. */
    unsigned fruitless_fills;
    uint32_t seen_keys[GVDS_SEEN_KEYS];
};

/* transaction.c */
static inline bool gvds_in_transaction(const struct gvds_session *session)
{
    return session->is_begun || !session->autocommit;
}
bool gvds_transaction_begin(struct gvds_session *session, const struct gvds_bound *bound,
                            struct gvds_call *call);
bool gvds_transaction_end(struct gvds_session *session, bool commit, struct gvds_call *call);
bool gvds_transaction_is_aborted(const struct gvds_session *session);
/* Whether any source has joined it, or any write is pending. */
bool gvds_transaction_is_open(const struct gvds_session *session);
/* Brings into the transaction the sources that the plan's reading calls for. */
bool gvds_transaction_admit_reads(struct gvds_session *session, const struct gvds_plan *plan);
/* Settles the effects of a query's native text and unknown functions, once they have run. */
void gvds_transaction_passed_through(struct gvds_session *session, const struct gvds_plan *plan,
                                     struct gvds_effects *effects, const struct gvds_diag *diag);
/* Runs a write or a definition, so that it takes effect whole or not at all. */
bool gvds_transaction_write(struct gvds_session *session, struct gvds_run *run,
                            const struct gvds_batch *sets, int64_t *changed_rows);

/* statement.c: takes over the reference to the shape, which may be NULL. */
struct gvds_statement *gvds_statement_of_shape(struct gvds_session *session,
                                               struct gvds_shape *shape);

/* create_filled.c: runs CREATE TABLE ... AS, leaving no table behind if it fails. */
bool gvds_create_filled(struct gvds_session *session, const struct gvds_shape *shape,
                        struct gvds_run *run, const struct gvds_batch *sets, int64_t *row_count);

/* status.c */
struct gvds_endpoint *gvds_status_endpoint(struct gvds_session *session);

/* explain.c: adds a row of text for each line. */
bool gvds_explain(const struct gvds_session *session, const struct gvds_run *run,
                  struct gvds_batch *lines);
