/* The listings of several sources, fetched at the same time. */
#pragma once

#include "core/catalog/catalog.h"

/*
 * Fetches each listing that is older than `age`. A source that cannot be reached is an error only
 * if its tables were never listed: otherwise they are taken to be as they were.
 */
bool gvds_survey(struct gvds_source *const *sources, size_t count, enum gvds_age age,
                 struct gvds_call *call);
