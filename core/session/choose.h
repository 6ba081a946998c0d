/* Choosing the plan for one execution of a statement: a cached one that still holds, or a new one.
 */
#pragma once

#include "core/session/session.h"

struct gvds_choice {
    struct gvds_session *session;
    struct gvds_shape *shape;
    const enum gvds_kind *kinds; /* of the values: UNKNOWN for NULL; NULL if there are no values */
    unsigned mode;
    int64_t now_ms;
};

/* The plan is borrowed from the shape. */
struct gvds_plan *gvds_choose_plan(const struct gvds_choice *choice, struct gvds_call *call);
