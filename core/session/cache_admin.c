/* The cache, for those who look after it. */
#include "core/catalog/locate.h"
#include "core/session/freshness.h"

static bool need_cache(const struct gvds_session *session, struct gvds_call *call)
{
    const char *problem = session->catalog.cache_problem;
    return session->catalog.cache ||
           gvds_diag_settle(&call->diag,
                            gvds_fail(&call->diag, GVDS_STATE_GENERAL, "there is no cache: %s",
                                      problem ? problem : "the configuration has size_mb = 0"));
}

bool gvds_session_cache_stats(struct gvds_session *session, struct gvds_cache_stats *stats,
                              struct gvds_call *call)
{
    if (!need_cache(session, call))
        return false;
    *stats = gvds_cache_stats(session->catalog.cache);
    return true;
}

bool gvds_session_cache_clear(struct gvds_session *session, const struct gvds_table_name *table,
                              size_t *dropped, struct gvds_call *call)
{
    struct gvds_located located = {0};
    if (!need_cache(session, call) ||
        (table &&
         !gvds_diag_settle(&call->diag, gvds_locate(&session->catalog, table,
                                                    (struct gvds_names){0}, &located, call))))
        return false;
    *dropped = 0;
    if (!located.known)
        *dropped = gvds_cache_clear(session->catalog.cache, 0, 0);
    else if (located.source->server)
        *dropped = gvds_cache_clear(session->catalog.cache, located.source->server,
                                    gvds_table_id(located.known->table));
    gvds_known_table_release(located.known);
    return true;
}

const char *gvds_source_cache_advice(struct gvds_session *session, size_t number,
                                     struct gvds_arena *arena)
{
    struct gvds_buffer text = {0};
    gvds_cache_advise(&text, session, &session->catalog.sources.items[number]);
    const char *advice = text.failed ? NULL : gvds_arena_text(arena, text.bytes, text.size);
    gvds_buffer_free(&text);
    return advice;
}
