/* One request to a source, sent again on a new link if the old one was lost and that is safe. */
#pragma once

#include "core/catalog/source.h"

struct gvds_exchange {
    struct gvds_source *source;
    const struct gvds_program *program;
    const struct gvds_batch *params;
    size_t width;              /* of the rows that come back */
    bool is_repeatable;        /* changes nothing, and has given no row yet */
    struct gvds_outcome asked; /* what `outcome` starts as */
    struct gvds_outcome outcome;
};

bool gvds_exchange_start(struct gvds_exchange *exchange, struct gvds_call *call);
/* Replaces the contents of `rows`. The link is free once it is `done` or has failed. */
bool gvds_exchange_next(struct gvds_exchange *exchange, struct gvds_batch *rows, bool *done,
                        struct gvds_call *call);
/* Starts, and waits for the end of, a request that returns no rows. */
bool gvds_exchange_run(struct gvds_exchange *exchange, struct gvds_call *call);
void gvds_exchange_cancel(struct gvds_exchange *exchange);
