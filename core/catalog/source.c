#include "core/catalog/source.h"

#include "base/os/clock.h"
#include "base/os/thread.h"

enum {
    ROLLBACK_TIMEOUT_MS = 5000
};

bool gvds_source_blame(struct gvds_source *source, struct gvds_diag *diag, size_t first)
{
    source->errors++;
    gvds_diag_prefix(diag, first, "source \"%s\": ", source->name);
    return false;
}

void gvds_source_heed_epoch(struct gvds_source *source)
{
    if (!source->cache || !source->endpoint)
        return;
    uint64_t epoch = gvds_cache_epoch(source->cache);
    if (epoch != source->endpoint->cache_epoch) {
        gvds_metadata_expire(&source->endpoint->metadata);
        source->endpoint->cache_epoch = epoch;
    }
}

bool gvds_source_open(struct gvds_source *source, struct gvds_diag *diag)
{
    size_t first = diag->errors;
    if (source->endpoint)
        return true;
    source->endpoint = gvds_endpoint_open(source->config, diag);
    if (!source->endpoint)
        return gvds_source_blame(source, diag, first);
    const char *key = source->endpoint->key;
    if (source->cache && key)
        source->digest = gvds_cache_digest(source->cache, key, strlen(key));
    gvds_source_heed_epoch(source);
    source->described_since_us = source->config->max_staleness_ms ? 0 : gvds_clock_us();
    return true;
}

static bool is_open_at_source(const struct gvds_source *source)
{
    return source->link && source->transaction >= GVDS_SOURCE_BEGUN;
}

static void forget_link(struct gvds_source *source)
{
    source->link = NULL;
    source->holder = NULL;
    source->is_link_personal = false;
    if (source->transaction == GVDS_SOURCE_BEGUN)
        source->transaction = GVDS_SOURCE_JOINED;
    if (source->transaction == GVDS_SOURCE_WORKING)
        source->transaction = GVDS_SOURCE_ABORTED;
}

static void drop_link(struct gvds_source *source)
{
    gvds_source_backend(source)->disconnect(source->link);
    forget_link(source);
}

bool gvds_source_has_link(struct gvds_source *source)
{
    if (source->link && source->generation != gvds_process_generation())
        forget_link(source);
    return source->link;
}

/* Never fails: if the source does not answer, closing the link rolls back too. */
static void roll_back(struct gvds_source *source)
{
    struct gvds_call call = {.deadline_ms = gvds_clock_ms() + ROLLBACK_TIMEOUT_MS};
    if (!gvds_source_backend(source)->transactions->step(source->link, GVDS_STEP_ROLLBACK, &call))
        drop_link(source);
    gvds_diag_clear(&call.diag);
}

void gvds_source_close(struct gvds_source *source)
{
    if (gvds_source_has_link(source) && is_open_at_source(source))
        roll_back(source);
    if (source->link && source->is_link_personal)
        drop_link(source);
    if (source->link)
        gvds_endpoint_return_link(source->endpoint, source->link);
    if (source->endpoint)
        gvds_endpoint_close(source->endpoint);
}

static bool connect_link(struct gvds_source *source, struct gvds_call *call)
{
    const int64_t timeout_ms = source->limits->connect_timeout_ms;
    struct gvds_call attempt = {.deadline_ms = gvds_clock_ms() + timeout_ms, .parent = call};
    size_t first = call->diag.errors;
    source->link = gvds_source_backend(source)->connect(source->endpoint->site, &attempt);
    if (!source->link && gvds_diag_is(&attempt.diag, GVDS_STATE_TIMEOUT) &&
        !gvds_call_is_over(call))
        gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT, "%s did not answer within %lld ms",
                  source->endpoint->address, (long long)timeout_ms);
    else
        gvds_diag_move(&call->diag, &attempt.diag, 0);
    gvds_diag_clear(&attempt.diag);
    if (!source->link)
        return gvds_source_blame(source, &call->diag, first);
    source->connects++;
    source->is_link_new = true;
    return true;
}

/* Once a link has been lost the pool's are suspect too, so only the first comes from there. */
static bool acquire_link(struct gvds_source *source, struct gvds_call *call)
{
    if (!gvds_source_open(source, &call->diag))
        return false;
    source->generation = gvds_process_generation();
    source->link = source->requests ? NULL : gvds_endpoint_take_link(source->endpoint);
    return source->link || connect_link(source, call);
}

static bool free_link(struct gvds_source *source, struct gvds_call *call)
{
    if (!gvds_source_has_link(source) || !source->holder)
        return true;
    source->holder->yield(source->holder, call);
    return gvds_call_check(call);
}

static bool fail_aborted(struct gvds_source *source, const char *state, const char *consequence,
                         struct gvds_diag *diag)
{
    size_t first = diag->errors;
    gvds_fail(diag, state, "an earlier error aborted the transaction; %s", consequence);
    return gvds_source_blame(source, diag, first);
}

struct gvds_link *gvds_source_link(struct gvds_source *source, struct gvds_call *call)
{
    if (!free_link(source, call))
        return NULL;
    if (source->transaction == GVDS_SOURCE_ABORTED) {
        fail_aborted(source, GVDS_STATE_TRANSACTION, "roll it back", &call->diag);
        return NULL;
    }
    source->is_link_new = false;
    if (!source->link && !acquire_link(source, call))
        return NULL;
    if (source->transaction == GVDS_SOURCE_JOINED) {
        gvds_source_backend(source)->transactions->begin(source->link, source->isolation);
        source->transaction = GVDS_SOURCE_BEGUN;
    }
    source->requests++;
    return source->link;
}

void gvds_source_succeeded(struct gvds_source *source)
{
    if (source->transaction == GVDS_SOURCE_BEGUN)
        source->transaction = GVDS_SOURCE_WORKING;
}

bool gvds_source_recover(struct gvds_source *source)
{
    if (!source->link)
        return false;
    enum gvds_link_state state = gvds_source_backend(source)->state(source->link);
    if (state == GVDS_LINK_LOST) {
        drop_link(source);
        return !source->is_link_new && source->transaction != GVDS_SOURCE_ABORTED;
    }
    if (state == GVDS_LINK_ABORTED && source->transaction == GVDS_SOURCE_WORKING) {
        source->transaction = GVDS_SOURCE_ABORTED;
    } else if (state == GVDS_LINK_ABORTED && source->transaction == GVDS_SOURCE_BEGUN) {
        roll_back(source);
        source->transaction = GVDS_SOURCE_JOINED;
    }
    return false;
}

bool gvds_source_ask(struct gvds_source *source, gvds_question *question, void *context,
                     struct gvds_call *call)
{
    size_t first = call->diag.errors;
    for (;;) {
        struct gvds_link *link = gvds_source_link(source, call);
        if (!link)
            return false;
        if (question(gvds_source_backend(source), link, context, call))
            return true;
        if (!gvds_source_recover(source) || gvds_call_is_over(call))
            return gvds_source_blame(source, &call->diag, first);
        gvds_diag_withdraw(&call->diag, first);
    }
}

void gvds_source_join(struct gvds_source *source, enum gvds_isolation isolation)
{
    if (source->transaction == GVDS_SOURCE_IDLE && gvds_source_backend(source)->transactions) {
        source->transaction = GVDS_SOURCE_JOINED;
        source->isolation = isolation;
    }
}

static bool send_step(struct gvds_source *source, enum gvds_transaction_step step,
                      struct gvds_call *call)
{
    size_t first = call->diag.errors;
    if (gvds_source_backend(source)->transactions->step(source->link, step, call))
        return true;
    gvds_source_recover(source);
    return gvds_source_blame(source, &call->diag, first);
}

static bool end_transaction(struct gvds_source *source, bool commit, struct gvds_call *call)
{
    bool ok = !(gvds_source_has_link(source) && is_open_at_source(source)) ||
              free_link(source, call) || !commit;
    if (ok && commit && source->transaction == GVDS_SOURCE_ABORTED)
        ok = fail_aborted(source, GVDS_STATE_ROLLED_BACK, "it was rolled back, not committed",
                          &call->diag);
    if (ok && commit && is_open_at_source(source))
        ok = send_step(source, GVDS_STEP_COMMIT, call);
    if (!(ok && commit) && is_open_at_source(source))
        roll_back(source);
    source->transaction = GVDS_SOURCE_IDLE;
    return ok;
}

bool gvds_source_step(struct gvds_source *source, enum gvds_transaction_step step,
                      struct gvds_call *call)
{
    if (step == GVDS_STEP_COMMIT || step == GVDS_STEP_ROLLBACK)
        return end_transaction(source, step == GVDS_STEP_COMMIT, call);
    if (step == GVDS_STEP_UNDO_TO_MARK && gvds_source_has_link(source) &&
        source->transaction == GVDS_SOURCE_ABORTED)
        source->transaction = GVDS_SOURCE_WORKING; /* unless the source has lost the mark too */
    return gvds_source_link(source, call) && send_step(source, step, call);
}
