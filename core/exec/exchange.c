#include "core/exec/exchange.h"

static void heed_staleness(struct gvds_exchange *exchange)
{
    if (exchange->outcome.is_stale)
        gvds_metadata_expire(&exchange->source->endpoint->metadata);
}

/* Deals with a failure. True if the request should be sent again. */
static bool should_repeat(struct gvds_exchange *exchange, struct gvds_call *call,
                          size_t first_error)
{
    heed_staleness(exchange);
    if (!gvds_source_recover(exchange->source) || gvds_call_is_over(call) ||
        !(exchange->is_repeatable || exchange->outcome.is_unsent))
        return gvds_source_blame(exchange->source, &call->diag, first_error);
    gvds_diag_withdraw(&call->diag, first_error);
    return true;
}

bool gvds_exchange_start(struct gvds_exchange *exchange, struct gvds_call *call)
{
    size_t first_error = call->diag.errors;
    do {
        exchange->outcome = exchange->asked;
        struct gvds_link *link = gvds_source_link(exchange->source, call);
        if (!link)
            return false;
        if (gvds_source_backend(exchange->source)
                ->start(link, exchange->program, exchange->params, &exchange->outcome, call))
            return true;
    } while (should_repeat(exchange, call, first_error));
    return false;
}

bool gvds_exchange_next(struct gvds_exchange *exchange, struct gvds_batch *rows, bool *done,
                        struct gvds_call *call)
{
    struct gvds_source *source = exchange->source;
    size_t first_error = call->diag.errors;
    for (;;) {
        *done = false;
        gvds_batch_reset(rows, exchange->width);
        if (gvds_source_backend(source)->next(source->link, rows, done, call))
            break;
        if (!should_repeat(exchange, call, first_error) || !gvds_exchange_start(exchange, call))
            return false;
    }
    exchange->is_repeatable = false;
    source->rows_read += (int64_t)rows->count;
    gvds_source_succeeded(source);
    if (*done)
        heed_staleness(exchange);
    return true;
}

bool gvds_exchange_run(struct gvds_exchange *exchange, struct gvds_call *call)
{
    struct gvds_batch no_rows = {0};
    bool done = false, ok = gvds_exchange_start(exchange, call);
    while (ok && !done)
        ok = gvds_exchange_next(exchange, &no_rows, &done, call);
    gvds_batch_free(&no_rows);
    return ok;
}

void gvds_exchange_cancel(struct gvds_exchange *exchange)
{
    struct gvds_source *source = exchange->source;
    if (!gvds_source_has_link(source))
        return;
    gvds_source_backend(source)->cancel(source->link);
    gvds_source_recover(source);
}
