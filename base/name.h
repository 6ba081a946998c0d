/* Comparing names and keywords without regard to case, whatever the host's locale. */
#pragma once

#include "base/list.h"

/* A name as a statement spells it. `text` is NULL for a part that was left out. */
struct gvds_name {
    const char *text;
    bool quoted;
};

struct gvds_names GVDS_LIST(struct gvds_name);

enum gvds_match {
    GVDS_MATCH_NONE,
    GVDS_MATCH_FOLDED, /* only for an unquoted name; loses to an exact match */
    GVDS_MATCH_EXACT,
};

enum gvds_match gvds_name_match(struct gvds_name name, const char *actual);
/* Orders UTF-8 strings as if both were in lower case. */
int gvds_name_compare(const char *a, const char *b);
bool gvds_name_equal(const char *a, const char *b);
/* Whether one could be a slip for the other. */
bool gvds_name_resembles(const char *name, const char *other);
/* The candidate with the fewest edits from `name`, for "did you mean". `count` is at least 1. */
const char *gvds_name_nearest(const char *name, const char *const *candidates, size_t count);
