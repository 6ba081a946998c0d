#include "core/session/session.h"

#include <stdlib.h>

struct gvds_session *gvds_session_open(const struct gvds_options *options, struct gvds_call *call)
{
    struct gvds_session *session = calloc(1, sizeof *session);
    struct gvds_endpoint *status = session ? gvds_status_endpoint(session) : NULL;
    if (!status || !gvds_catalog_open(&session->catalog, options, status, &call->diag)) {
        gvds_diag_settle(&call->diag, false);
        gvds_session_close(session);
        return NULL;
    }
    session->autocommit = true;
    session->no_pushdown = options->no_pushdown;
    session->is_read_only = session->is_always_read_only = options->read_only;
    return session;
}

void gvds_session_close(struct gvds_session *session)
{
    if (!session)
        return;
    struct gvds_call call = {0};
    gvds_transaction_end(session, false, &call);
    gvds_diag_clear(&call.diag);
    gvds_arena_free(&session->deferred.arena);
    gvds_arena_free(&session->immediate.arena);
    gvds_plan_cache_clear(&session->plans);
    gvds_catalog_close(&session->catalog);
    free(session);
}

bool gvds_session_end_transaction(struct gvds_session *session, bool commit, struct gvds_call *call)
{
    return gvds_diag_settle(&call->diag, gvds_transaction_end(session, commit, call));
}

bool gvds_session_set_autocommit(struct gvds_session *session, bool on, struct gvds_call *call)
{
    if (on && !session->autocommit && !gvds_session_end_transaction(session, true, call))
        return false;
    session->autocommit = on;
    return true;
}

bool gvds_session_set_isolation(struct gvds_session *session, enum gvds_isolation isolation,
                                struct gvds_call *call)
{
    if (isolation != session->isolation && gvds_transaction_is_open(session))
        return gvds_fail(&call->diag, GVDS_STATE_NOT_NOW,
                         "the isolation level cannot change while a transaction is open");
    session->isolation = isolation;
    return true;
}

bool gvds_session_set_read_only(struct gvds_session *session, bool on, struct gvds_call *call)
{
    if (!on && session->is_always_read_only)
        gvds_warn(&call->diag, GVDS_STATE_OPTION_CHANGED,
                  "the connection stays read-only, as its DSN says");
    session->is_read_only = on || session->is_always_read_only;
    return true;
}

bool gvds_session_set_default_source(struct gvds_session *session, const char *name,
                                     struct gvds_call *call)
{
    struct gvds_source *source =
        gvds_catalog_need(&session->catalog, (struct gvds_name){name, false}, &call->diag);
    if (source && source != session->catalog.default_source) {
        session->catalog.default_source = source;
        gvds_plan_cache_clear(&session->plans);
    }
    return gvds_diag_settle(&call->diag, source);
}

struct gvds_session_state gvds_session_state(const struct gvds_session *session)
{
    struct gvds_source *source = session->catalog.default_source;
    struct gvds_diag ignored = {0};
    bool is_open = source && gvds_source_open(source, &ignored);
    gvds_diag_clear(&ignored);
    return (struct gvds_session_state){
        .read_only = session->is_read_only,
        .has_writes = session->written,
        .is_aborted = gvds_transaction_is_aborted(session),
        .isolation = session->isolation,
        .default_source = source ? source->name : NULL,
        .user = is_open ? source->endpoint->settings.user : NULL,
        .long_text_chars = session->catalog.config.long_text_chars,
    };
}
