/* What some writes may change, gathered so that the cache is told before they become visible. */
#pragma once

#include "core/plan/plan.h"

/* All zeros is none. */
struct gvds_effects {
    struct gvds_arena arena;
    struct gvds_footprints footprints;
    struct gvds_intent intent;
    bool is_announced;
};

/* Anything at the source may change. */
bool gvds_effects_add_source(struct gvds_effects *effects, const struct gvds_source *source);
/* Rows that a step is about to write. `params` are those of the set that they came from. */
bool gvds_effects_add_rows(struct gvds_effects *effects, const struct gvds_plan *plan,
                           const struct gvds_write_step *step, const struct gvds_batch *rows,
                           const struct gvds_value *params);
/* Call just before the writes can become visible. Add nothing after it. */
void gvds_effects_announce(struct gvds_effects *effects, const struct gvds_catalog *catalog);
/* Adds and announces all that the plan's native text and unknown functions could write. */
bool gvds_effects_announce_passed(struct gvds_effects *effects, const struct gvds_catalog *catalog,
                                  const struct gvds_plan *plan);
/* Call once they have, or will not. An error in `diag`, if given, may leave that in doubt. */
void gvds_effects_settle(struct gvds_effects *effects, const struct gvds_catalog *catalog,
                         const struct gvds_diag *diag);
