/* Intervals, the units that they are counted in, and what they do to timestamps. */
#pragma once

#include "base/expr/scan.h"

enum gvds_unit {
    GVDS_UNIT_NONE,
    GVDS_MICROSECOND,
    GVDS_MILLISECOND,
    GVDS_SECOND,
    GVDS_MINUTE,
    GVDS_HOUR,
    GVDS_DAY,
    GVDS_WEEK,
    GVDS_MONTH,
    GVDS_QUARTER,
    GVDS_YEAR,
    GVDS_DECADE,
    GVDS_CENTURY,
    GVDS_MILLENNIUM,
};

enum {
    GVDS_MONTH_DAYS = 30 /* where an interval must be measured without a calendar */
};

/* By any of PostgreSQL's spellings, in any case. */
enum gvds_unit gvds_unit_find(struct gvds_scanner name);
/* One of the unit, in the one field that counts it. */
struct gvds_interval gvds_unit_interval(enum gvds_unit unit);

/* False when memory runs out. */
bool gvds_interval_value(struct gvds_interval interval, struct gvds_value *value,
                         struct gvds_arena *arena);
/* The length in microseconds, by which intervals are compared. */
__int128 gvds_interval_span(struct gvds_interval interval);

/* These return false if the result is out of range. */
/* Adds `count` times `step` to `sum`. */
bool gvds_interval_add(struct gvds_interval *sum, struct gvds_interval step, int64_t count);
/* Multiplies or divides. Fractions of months become days, and those of days become time. */
bool gvds_interval_scale(struct gvds_interval *interval, double number, bool divide);
/* Adds months, then days, then time. Infinities stay as they are. */
bool gvds_timestamp_add(int64_t *timestamp, struct gvds_interval interval);
