/* The proleptic Gregorian calendar. Year 0 is 1 BC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GVDS_SECOND_US INT64_C(1000000)
#define GVDS_MINUTE_US (60 * GVDS_SECOND_US)
#define GVDS_HOUR_US (3600 * GVDS_SECOND_US)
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

int gvds_days_in_month(int year, int month);
/* 0 for Sunday to 6 for Saturday. */
int gvds_weekday(int64_t days);
/* From 1. */
int gvds_day_of_year(int64_t days);
/* The ISO 8601 week, and the year that it belongs to. */
int gvds_iso_week(int64_t days, int *year);
/* Whether a finite value is in PostgreSQL's range for its kind. */
bool gvds_date_in_range(int64_t days);
bool gvds_timestamp_in_range(int64_t microseconds);
/* Adds a time of day, or any other span, to a finite date. False if the sum is out of range. */
bool gvds_timestamp_join(int64_t days, int64_t microseconds, int64_t *timestamp);

/* In English, from January and from Sunday. */
extern const char *const gvds_month_names[12];
extern const char *const gvds_day_names[7];

static inline bool gvds_time_is_finite(int64_t date_or_timestamp)
{
    return date_or_timestamp != INT64_MAX && date_or_timestamp != INT64_MIN;
}

/* Division that rounds down, and its remainder. The divisor is positive. */
static inline int64_t gvds_floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t gvds_floor_modulo(int64_t dividend, int64_t divisor)
{
    int64_t rest = dividend % divisor;
    return rest < 0 ? rest + divisor : rest;
}
