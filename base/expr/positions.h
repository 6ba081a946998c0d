/* Where a value lies among the positions of base/expr/ranges.h. Private to base/expr/. */
#pragma once

#include "base/expr/ranges.h"

/* These numbers travel between hosts. */
enum gvds_family {
    GVDS_FAMILY_NULL, /* says only whether the value is NULL, and so goes with every family */
    GVDS_FAMILY_BOOL,
    GVDS_FAMILY_NUMBER,
    GVDS_FAMILY_MOMENT,
    GVDS_FAMILY_TIME,
    GVDS_FAMILY_TEXT,
    GVDS_FAMILY_BINARY,
    GVDS_FAMILY_UUID,
};

#define GVDS_RANGE_NULL ((struct gvds_range){0, 0, 1})
#define GVDS_RANGE_NOT_NULL ((struct gvds_range){1, UINT64_MAX, 0})

enum gvds_family gvds_family_of(enum gvds_kind kind);
/* A range that holds the value, and every value equal to it. */
struct gvds_range gvds_range_of(const struct gvds_value *value, struct gvds_arena *arena);
/* A range that holds all text that starts with these bytes. */
struct gvds_range gvds_range_of_prefix(const char *bytes, size_t size);
/* Whether the values of a column that differ from `value` all have other positions. */
bool gvds_position_is_exact(enum gvds_kind column, const struct gvds_value *value);
bool gvds_cast_keeps_position(enum gvds_kind from, struct gvds_type to);
