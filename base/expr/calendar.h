/* The proleptic Gregorian calendar. Year 0 is 1 BC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GVDS_SECOND_US INT64_C(1000000)
#define GVDS_DAY_US (86400 * GVDS_SECOND_US)

struct gvds_civil {
    int year, month, day;
    int hour, minute, second, microsecond;
};

/* Whether the date exists and the time is from 00:00:00 to 23:59:59.999999. */
bool gvds_civil_is_valid(const struct gvds_civil *civil);
/* The `integer` of a date, a time and a timestamp. */
int64_t gvds_civil_to_date(const struct gvds_civil *civil);
int64_t gvds_civil_to_time(const struct gvds_civil *civil);
int64_t gvds_civil_to_timestamp(const struct gvds_civil *civil);
/* For finite values. Fields that the value lacks are 0. */
struct gvds_civil gvds_civil_from_date(int64_t days);
struct gvds_civil gvds_civil_from_time(int64_t microseconds);
struct gvds_civil gvds_civil_from_timestamp(int64_t microseconds);
