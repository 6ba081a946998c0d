#include "core/catalog/survey.h"

#include <stdlib.h>

#include "base/os/thread.h"

struct visit {
    struct gvds_source *source;
    struct gvds_call call;
    gvds_thread thread;
    bool has_thread;
};

static bool holds_listing(struct gvds_source *source, enum gvds_age age)
{
    struct gvds_listing *listing = source->endpoint ? gvds_catalog_held_listing(source, age) : NULL;
    bool is_held = listing;
    gvds_listing_release(listing);
    return is_held;
}

static void *visit_source(void *context)
{
    struct visit *visit = context;
    gvds_listing_release(gvds_catalog_listing(visit->source, GVDS_AGE_FRESH, &visit->call));
    return NULL;
}

bool gvds_survey(struct gvds_source *const *sources, size_t count, enum gvds_age age,
                 struct gvds_call *call)
{
    struct visit *visits = calloc(count + 1, sizeof *visits), *end = visits;
    if (!visits)
        return false;
    for (size_t i = 0; i < count; i++) {
        end->call.parent = call;
        if (gvds_source_open(sources[i], &end->call.diag) && holds_listing(sources[i], age))
            continue;
        end++->source = sources[i];
    }
    for (struct visit *visit = visits; visit < end; visit++) {
        if (!visit->source->endpoint)
            continue;
        visit->has_thread =
            visit + 1 < end && gvds_thread_start(&visit->thread, visit_source, visit);
        if (!visit->has_thread)
            visit_source(visit);
    }
    bool ok = true;
    for (struct visit *visit = visits; visit < end; visit++) {
        if (visit->has_thread)
            gvds_thread_join(visit->thread);
        if (!holds_listing(visit->source, GVDS_AGE_ANY)) {
            gvds_diag_move(&call->diag, &visit->call.diag, 0);
            ok = false;
        }
        gvds_diag_clear(&visit->call.diag);
    }
    free(visits);
    return ok && gvds_call_check(call);
}
