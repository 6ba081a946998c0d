/* The proleptic Gregorian calendar. Year 0 is 1 BC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GVDS_SECOND_US INT64_C(1000000)
#define GVDS_MINUTE_US (60 * GVDS_SECOND_US)
#define GVDS_HOUR_US (3600 * GVDS_SECOND_US)
#define GVDS_DAY_US (86400 * GVDS_SECOND_US)

/* Counting years from March puts the leap day last. The calendar repeats every era. */
enum {
    GVDS_ERA_YEARS = 400,
    GVDS_ERA_DAYS = 146097,
    GVDS_DAYS_FROM_MARCH_OF_YEAR_0 = 719468, /* to 1970 */
};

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

/*
 * Taking finite values apart; fields that the value lacks are 0. Every fetched date passes through
 * here, so these are inline, and count from an origin so early that no number is negative.
 */

enum {
    GVDS_ORIGIN_ERAS = 700, /* before year 0 */
    GVDS_ORIGIN_DAYS = GVDS_ORIGIN_ERAS * GVDS_ERA_DAYS + GVDS_DAYS_FROM_MARCH_OF_YEAR_0,
};

/* Centuries and years have whole numbers of quarter days, and from March a month has 30.6 days. */
static inline void gvds_civil_set_day(struct gvds_civil *civil, uint64_t days_from_origin)
{
    uint64_t quarters = 4 * days_from_origin + 3;
    uint32_t of_century = (uint32_t)(quarters % GVDS_ERA_DAYS) | 3, of_year = of_century % 1461 / 4;
    uint32_t months = 2141 * of_year + 1305, is_next_year = of_year >= 306; /* in 65,536ths */
    civil->day = (int)((months & 0xFFFF) / 2141 + 1);
    civil->month = (int)((months >> 16) + 3 - 12 * is_next_year);
    civil->year = (int)(quarters / GVDS_ERA_DAYS * 100 + of_century / 1461 + is_next_year) -
                  GVDS_ORIGIN_ERAS * GVDS_ERA_YEARS;
}

static inline struct gvds_civil gvds_civil_from_date(int64_t days)
{
    struct gvds_civil civil = {0};
    gvds_civil_set_day(&civil, (uint64_t)(days + GVDS_ORIGIN_DAYS));
    return civil;
}

static inline struct gvds_civil gvds_civil_from_second(uint32_t of_day, uint32_t microsecond)
{
    uint32_t hour = of_day / 3600, minutes = of_day / 60;
    return (struct gvds_civil){.hour = (int)hour,
                               .minute = (int)(minutes - 60 * hour),
                               .second = (int)(of_day - 60 * minutes),
                               .microsecond = (int)microsecond};
}

static inline struct gvds_civil gvds_civil_from_time(int64_t microseconds)
{
    return gvds_civil_from_second((uint32_t)(microseconds / GVDS_SECOND_US),
                                  (uint32_t)(microseconds % GVDS_SECOND_US));
}

static inline struct gvds_civil gvds_civil_from_timestamp(int64_t microseconds)
{
    uint64_t from_origin = (uint64_t)microseconds + (uint64_t)GVDS_ORIGIN_DAYS * GVDS_DAY_US;
    struct gvds_civil civil = gvds_civil_from_second(
        (uint32_t)(from_origin / GVDS_SECOND_US - from_origin / GVDS_DAY_US * 86400),
        (uint32_t)(from_origin % GVDS_SECOND_US));
    gvds_civil_set_day(&civil, from_origin / GVDS_DAY_US);
    return civil;
}
