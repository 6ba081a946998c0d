/* Whether a SELECT may use the cache just now, and whether an entry is fresh enough to serve. */
#pragma once

#include "base/buffer.h"
#include "core/session/session.h"

enum gvds_cache_use {
    GVDS_USE_LEASED, /* every source allows some staleness */
    GVDS_USE_VERIFIED,
    /* The rest are reasons not to. */
    GVDS_USE_OFF,
    GVDS_USE_NEVER, /* see the plan's `reads` */
    GVDS_USE_IN_TRANSACTION,
    GVDS_USE_PERSONAL_LINK,
    GVDS_USE_NO_SERVER_TOKEN,
    GVDS_USE_NO_TABLE_TOKEN,
    GVDS_USE_LOOK_UP,
};

struct gvds_cache_verdict {
    enum gvds_cache_use use;
    const struct gvds_relation *cause; /* the table that a reason is about, or NULL */
};

struct gvds_cache_verdict gvds_cache_judge(const struct gvds_session *session,
                                           const struct gvds_plan *plan);
/* The verdict in words, with the setting that would change it. */
void gvds_cache_explain(struct gvds_buffer *out, const struct gvds_session *session,
                        const struct gvds_plan *plan);
/* The same for a source as a whole, whose tables have been listed. */
void gvds_cache_advise(struct gvds_buffer *out, const struct gvds_session *session,
                       const struct gvds_source *source);

/* Whether a change token vouches for all that the plan reads from the source. */
bool gvds_has_token(const struct gvds_plan *plan, const struct gvds_source *source);
/* How the cache knows a token. Zeros stay zeros. */
struct gvds_digest gvds_token_digest(const struct gvds_source *source,
                                     struct gvds_change_token token);

/* The `known_ms` of a scan that the result turned out not to need. */
#define GVDS_NEVER_READ INT64_MAX

enum gvds_freshness {
    GVDS_FRESH,
    GVDS_UNPROVEN, /* too old for us, with no token to check; it may still serve others */
    GVDS_OUTDATED,
};
/* Asks each source whose lease has ended for its token. The entry has a stamp for each scan. */
bool gvds_check_freshness(struct gvds_plan *plan, const struct gvds_hit *hit,
                          enum gvds_freshness *freshness, struct gvds_call *call);
