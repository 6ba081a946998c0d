#include "base/expr/calendar.h"

enum {
    FIRST_DAY = -2440588,  /* 4714-11-24 BC */
    LAST_DAY = 2145042905, /* 5874897-12-31 */
};

const char *const gvds_month_names[12] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};
const char *const gvds_day_names[7] = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
};

int gvds_days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}

int gvds_weekday(int64_t days)
{
    return (int)gvds_floor_modulo(days + 4, 7);
}

int gvds_day_of_year(int64_t days)
{
    struct gvds_civil first = {.year = gvds_civil_from_date(days).year, .month = 1, .day = 1};
    return (int)(days - gvds_civil_to_date(&first)) + 1;
}

int gvds_iso_week(int64_t days, int *year)
{
    int64_t thursday = days - gvds_weekday(days - 1) + 3;
    *year = gvds_civil_from_date(thursday).year;
    return (gvds_day_of_year(thursday) + 6) / 7;
}

bool gvds_date_in_range(int64_t days)
{
    return days >= FIRST_DAY && days <= LAST_DAY;
}

bool gvds_timestamp_in_range(int64_t microseconds)
{
    return microseconds >= FIRST_DAY * GVDS_DAY_US && microseconds < INT64_MAX;
}

bool gvds_timestamp_join(int64_t days, int64_t microseconds, int64_t *timestamp)
{
    return !__builtin_mul_overflow(days, GVDS_DAY_US, timestamp) &&
           !__builtin_add_overflow(*timestamp, microseconds, timestamp) &&
           gvds_timestamp_in_range(*timestamp);
}

bool gvds_civil_is_valid(const struct gvds_civil *civil)
{
    return civil->month >= 1 && civil->month <= 12 && civil->day >= 1 &&
           civil->day <= gvds_days_in_month(civil->year, civil->month) &&
           (unsigned)civil->hour < 24 && (unsigned)civil->minute < 60 &&
           (unsigned)civil->second < 60 && (unsigned)civil->microsecond < GVDS_SECOND_US;
}

int64_t gvds_civil_to_date(const struct gvds_civil *civil)
{
    int64_t year = (int64_t)civil->year - (civil->month <= 2);
    int64_t era = gvds_floor_divide(year, GVDS_ERA_YEARS),
            year_of_era = year - era * GVDS_ERA_YEARS;
    int64_t day_of_year = (153 * ((civil->month + 9) % 12) + 2) / 5 + civil->day - 1;
    return era * GVDS_ERA_DAYS + year_of_era * 365 + year_of_era / 4 - year_of_era / 100 +
           day_of_year - GVDS_DAYS_FROM_MARCH_OF_YEAR_0;
}

int64_t gvds_civil_to_time(const struct gvds_civil *civil)
{
    return civil->hour * GVDS_HOUR_US + civil->minute * GVDS_MINUTE_US +
           civil->second * GVDS_SECOND_US + civil->microsecond;
}

int64_t gvds_civil_to_timestamp(const struct gvds_civil *civil)
{
    return gvds_civil_to_date(civil) * GVDS_DAY_US + gvds_civil_to_time(civil);
}
