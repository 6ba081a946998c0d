#include "base/expr/interval.h"

#include <math.h>

#include "base/expr/calendar.h"
#include "base/list.h"

static const struct {
    struct gvds_interval one;
    const char *names[7];
} units[] = {
    [GVDS_MICROSECOND] = {{1, 0, 0}, {"microsecond", "microseconds", "us", "usec", "usecs"}},
    [GVDS_MILLISECOND] = {{1000, 0, 0}, {"millisecond", "milliseconds", "ms", "msec", "msecs"}},
    [GVDS_SECOND] = {{GVDS_SECOND_US, 0, 0}, {"second", "seconds", "s", "sec", "secs"}},
    [GVDS_MINUTE] = {{GVDS_MINUTE_US, 0, 0}, {"minute", "minutes", "m", "min", "mins"}},
    [GVDS_HOUR] = {{GVDS_HOUR_US, 0, 0}, {"hour", "hours", "h", "hr", "hrs"}},
    [GVDS_DAY] = {{0, 1, 0}, {"day", "days", "d"}},
    [GVDS_WEEK] = {{0, 7, 0}, {"week", "weeks", "w"}},
    [GVDS_MONTH] = {{0, 0, 1}, {"month", "months", "mon", "mons"}},
    [GVDS_QUARTER] = {{0, 0, 3}, {"quarter", "qtr"}},
    [GVDS_YEAR] = {{0, 0, 12}, {"year", "years", "y", "yr", "yrs"}},
    [GVDS_DECADE] = {{0, 0, 120}, {"decade", "decades", "dec", "decs"}},
    [GVDS_CENTURY] = {{0, 0, 1200}, {"century", "centuries", "c", "cent"}},
    [GVDS_MILLENNIUM] = {{0, 0, 12000}, {"millennium", "millennia", "millenniums", "mil", "mils"}},
};

enum gvds_unit gvds_unit_find(struct gvds_scanner name)
{
    char initial = gvds_ascii_lower(gvds_scanner_peek(&name));
    for (size_t unit = GVDS_MICROSECOND; unit < GVDS_COUNT(units); unit++)
        for (const char *const *known = units[unit].names; *known; known++)
            if (**known == initial && gvds_scanner_is(name, *known))
                return (enum gvds_unit)unit;
    return GVDS_UNIT_NONE;
}

struct gvds_interval gvds_unit_interval(enum gvds_unit unit)
{
    return units[unit].one;
}

bool gvds_interval_value(struct gvds_interval interval, struct gvds_value *value,
                         struct gvds_arena *arena)
{
    *value = gvds_bytes(GVDS_INTERVAL, (const char *)&interval, sizeof interval);
    return gvds_value_keep(value, arena);
}

__int128 gvds_interval_span(struct gvds_interval interval)
{
    return ((__int128)interval.months * GVDS_MONTH_DAYS + interval.days) * GVDS_DAY_US +
           interval.microseconds;
}

bool gvds_interval_add(struct gvds_interval *sum, struct gvds_interval step, int64_t count)
{
    __int128 times = count;
    return !__builtin_add_overflow(sum->months, step.months * times, &sum->months) &&
           !__builtin_add_overflow(sum->days, step.days * times, &sum->days) &&
           !__builtin_add_overflow(sum->microseconds, step.microseconds * times,
                                   &sum->microseconds);
}

static double to_six_places(double number)
{
    return rint(number * 1e6) / 1e6;
}

bool gvds_interval_scale(struct gvds_interval *interval, double number, bool divide)
{
    double months = divide ? interval->months / number : interval->months * number;
    double days = divide ? interval->days / number : interval->days * number;
    double time = (double)interval->microseconds;
    time = divide ? time / number : time * number;

    double spilt_days = to_six_places((months - trunc(months)) * GVDS_MONTH_DAYS);
    double spilt_seconds =
        to_six_places((days - trunc(days) + spilt_days - trunc(spilt_days)) * 86400);
    double whole_days = trunc(spilt_seconds / 86400);
    days = trunc(days) + trunc(spilt_days) + whole_days;
    time = rint(time + (spilt_seconds - whole_days * 86400) * GVDS_SECOND_US);
    if (!(fabs(months) <= INT32_MAX && fabs(days) <= INT32_MAX && fabs(time) < 0x1p63))
        return false;
    *interval = (struct gvds_interval){(int64_t)time, (int32_t)days, (int32_t)months};
    return true;
}

bool gvds_timestamp_add(int64_t *timestamp, struct gvds_interval interval)
{
    if (!gvds_time_is_finite(*timestamp))
        return true;
    int64_t days = gvds_floor_divide(*timestamp, GVDS_DAY_US);
    if (interval.months) {
        struct gvds_civil civil = gvds_civil_from_date(days);
        int64_t months = (int64_t)civil.year * 12 + civil.month - 1 + interval.months;
        civil.year = (int)gvds_floor_divide(months, 12);
        civil.month = (int)gvds_floor_modulo(months, 12) + 1;
        int last = gvds_days_in_month(civil.year, civil.month);
        civil.day = civil.day > last ? last : civil.day;
        days = gvds_civil_to_date(&civil);
    }
    return gvds_timestamp_join(days + interval.days, gvds_floor_modulo(*timestamp, GVDS_DAY_US),
                               timestamp) &&
           !__builtin_add_overflow(*timestamp, interval.microseconds, timestamp) &&
           gvds_timestamp_in_range(*timestamp);
}
