/* Making, truncating and subtracting dates, times and intervals. */
#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/functions/library.h"
#include "base/expr/interval.h"
#include "base/expr/operators.h"

static bool fail_range(struct gvds_invocation *call)
{
    return gvds_fail_range(call->eval->diag, call->kind);
}

static bool give_interval(struct gvds_invocation *call, struct gvds_interval interval)
{
    return gvds_interval_value(interval, &call->result, call->eval->arena);
}

static bool give_timestamp(struct gvds_invocation *call, int64_t days, int64_t microseconds)
{
    int64_t timestamp;
    return gvds_timestamp_join(days, microseconds, &timestamp) ? gvds_give_integer(call, timestamp)
                                                               : fail_range(call);
}

static bool now(struct gvds_invocation *call)
{
    call->result = gvds_integer(GVDS_TIMESTAMPTZ, call->eval->now_us);
    return gvds_cast(&call->result, gvds_type_of(call->kind), GVDS_EXPLICIT, call->eval->arena,
                     call->eval->diag);
}

static bool rounded_now(struct gvds_invocation *call)
{
    int64_t places = call->args[0].integer;
    if (places < 0)
        return gvds_fail_argument(call, "the precision of a time must not be negative");
    int64_t unit = (int64_t)gvds_powers_of_ten[places < 6 ? 6 - places : 0];
    return gvds_give_integer(call, gvds_floor_divide(call->eval->now_us + unit / 2, unit) * unit);
}

static bool truncate_interval(struct gvds_invocation *call, enum gvds_unit unit)
{
    struct gvds_interval interval = gvds_interval_of(&call->args[1]),
                         one = gvds_unit_interval(unit);
    if (one.months)
        interval = (struct gvds_interval){.months = interval.months / one.months * one.months};
    else
        interval.microseconds =
            one.days ? 0 : interval.microseconds / one.microseconds * one.microseconds;
    return give_interval(call, interval);
}

static bool truncate_to_unit(struct gvds_invocation *call)
{
    enum gvds_unit unit = gvds_unit_find(gvds_scanner_of(call->args));
    if (!unit || (call->kind == GVDS_INTERVAL && unit == GVDS_WEEK))
        return gvds_fail_unit(call, unit, call->kind);
    if (call->kind == GVDS_INTERVAL)
        return truncate_interval(call, unit);
    struct gvds_interval one = gvds_unit_interval(unit);
    int64_t moment = call->args[1].integer, days = gvds_floor_divide(moment, GVDS_DAY_US);
    if (!gvds_time_is_finite(moment))
        return gvds_give_integer(call, moment);
    if (one.microseconds)
        return gvds_give_integer(call, moment - gvds_floor_modulo(moment, one.microseconds));
    if (one.days)
        return give_timestamp(call, unit == GVDS_WEEK ? days - gvds_weekday(days - 1) : days, 0);
    struct gvds_civil civil = gvds_civil_from_date(days);
    int64_t months = (int64_t)civil.year * 12 + civil.month - 1;
    months -= gvds_floor_modulo(unit >= GVDS_CENTURY ? months - 12 : months, one.months);
    civil = (struct gvds_civil){.year = (int)gvds_floor_divide(months, 12),
                                .month = (int)gvds_floor_modulo(months, 12) + 1,
                                .day = 1};
    return give_timestamp(call, gvds_civil_to_date(&civil), 0);
}

static bool bin(struct gvds_invocation *call)
{
    struct gvds_interval stride = gvds_interval_of(call->args);
    __int128 width = gvds_interval_span(stride), moment = call->args[1].integer;
    if (!gvds_time_is_finite(call->args[1].integer))
        return gvds_give(call, call->args[1]);
    if (stride.months || width <= 0)
        return gvds_fail(call->eval->diag,
                         stride.months ? GVDS_STATE_UNSUPPORTED : GVDS_STATE_DATETIME_OVERFLOW,
                         "the stride of date_bin must be positive, and have no months");
    moment -= ((moment - call->args[2].integer) % width + width) % width;
    return gvds_time_is_finite(call->args[2].integer) && moment == (int64_t)moment
               ? give_timestamp(call, 0, (int64_t)moment)
               : fail_range(call);
}

/* Subtracts field by field, borrowing from the month of the earlier. Both are finite. */
static struct gvds_interval age_between(int64_t end, int64_t start)
{
    int sign = end < start ? -1 : 1;
    struct gvds_civil later = gvds_civil_from_timestamp(end < start ? start : end);
    struct gvds_civil earlier = gvds_civil_from_timestamp(end < start ? end : start);
    int64_t time = gvds_civil_to_time(&later) - gvds_civil_to_time(&earlier);
    int days = later.day - earlier.day - (time < 0);
    int months = (later.year - earlier.year) * 12 + later.month - earlier.month - (days < 0);
    if (days < 0)
        days += gvds_days_in_month(earlier.year, earlier.month);
    return (struct gvds_interval){sign * gvds_floor_modulo(time, GVDS_DAY_US), sign * days,
                                  sign * months};
}

static bool check_finite(struct gvds_invocation *call, int64_t a, int64_t b)
{
    return (gvds_time_is_finite(a) && gvds_time_is_finite(b)) ||
           gvds_fail_range(call->eval->diag, GVDS_TIMESTAMP);
}

static bool age(struct gvds_invocation *call)
{
    int64_t today = gvds_floor_divide(call->eval->now_us, GVDS_DAY_US) * GVDS_DAY_US;
    int64_t end = call->count == 2 ? call->args[0].integer : today;
    int64_t start = call->args[call->count - 1].integer;
    return check_finite(call, start, end) && give_interval(call, age_between(end, start));
}

/* From a year, which is negative for BC, a month and a day. */
static bool date_from(const struct gvds_value *args, int64_t *days)
{
    struct gvds_civil civil = {.year = (int)args[0].integer + (args[0].integer < 0),
                               .month = (int)args[1].integer,
                               .day = (int)args[2].integer};
    return args[0].integer && gvds_civil_is_valid(&civil) &&
           gvds_date_in_range(*days = gvds_civil_to_date(&civil));
}

/* From an hour, a minute and seconds. */
static bool time_from(const struct gvds_value *args, int64_t *microseconds)
{
    double fraction = rint(args[2].real * GVDS_SECOND_US);
    if ((uint64_t)args[0].integer > 24 || (uint64_t)args[1].integer > 59 ||
        !(fraction >= 0 && fraction <= GVDS_MINUTE_US))
        return false;
    *microseconds =
        args[0].integer * GVDS_HOUR_US + args[1].integer * GVDS_MINUTE_US + (int64_t)fraction;
    return *microseconds <= GVDS_DAY_US;
}

static bool make_moment(struct gvds_invocation *call)
{
    int64_t days = 0, time = 0;
    if ((call->kind != GVDS_TIME && !date_from(call->args, &days)) ||
        (call->kind != GVDS_DATE && !time_from(call->args + call->count - 3, &time)))
        return fail_range(call);
    return call->kind == GVDS_DATE ? gvds_give_integer(call, days)
                                   : give_timestamp(call, days, time);
}

static bool make_interval(struct gvds_invocation *call)
{
    static const enum gvds_unit units[] = {GVDS_YEAR, GVDS_MONTH, GVDS_WEEK,
                                           GVDS_DAY,  GVDS_HOUR,  GVDS_MINUTE};
    struct gvds_interval sum = {0};
    bool ok = true;
    if (call->count > GVDS_COUNT(units)) {
        sum = gvds_unit_interval(GVDS_SECOND);
        ok = gvds_interval_scale(&sum, call->args[GVDS_COUNT(units)].real, false);
    }
    for (size_t i = 0; ok && i < call->count && i < GVDS_COUNT(units); i++)
        ok = gvds_interval_add(&sum, gvds_unit_interval(units[i]), call->args[i].integer);
    return ok ? give_interval(call, sum) : fail_range(call);
}

static bool from_epoch(struct gvds_invocation *call)
{
    double seconds = call->args[0].real, whole = floor(seconds);
    if (isinf(seconds))
        return gvds_give_integer(call, seconds < 0 ? GVDS_TIME_MINUS_INFINITY : GVDS_TIME_INFINITY);
    if (!(fabs(seconds) < 9.2e12))
        return fail_range(call);
    return give_timestamp(
        call, 0, (int64_t)whole * GVDS_SECOND_US + llrint((seconds - whole) * GVDS_SECOND_US));
}

static bool is_finite(struct gvds_invocation *call)
{
    return gvds_give(call, gvds_bool(gvds_time_is_finite(call->args[0].integer)));
}

enum {
    HOURS_TO_DAYS = 1,
    DAYS_TO_MONTHS = 2,
};

/* Pools the fields and splits them again, which also makes their signs agree. */
static bool justify(struct gvds_invocation *call)
{
    struct gvds_interval given = gvds_interval_of(call->args), pooled = given, kept = {0};
    if (call->variant == HOURS_TO_DAYS) {
        kept.months = given.months;
        pooled.months = 0;
    } else if (call->variant == DAYS_TO_MONTHS) {
        kept.microseconds = given.microseconds;
        pooled.microseconds = 0;
    }
    __int128 span = gvds_interval_span(pooled);
    int64_t days = (int64_t)(span / GVDS_DAY_US);
    int64_t months = call->variant & DAYS_TO_MONTHS ? days / GVDS_MONTH_DAYS : 0;
    kept.microseconds += (int64_t)(span % GVDS_DAY_US);
    return gvds_interval_add(&kept, gvds_unit_interval(GVDS_MONTH), months) &&
                   gvds_interval_add(&kept, gvds_unit_interval(GVDS_DAY),
                                     days - months * GVDS_MONTH_DAYS)
               ? give_interval(call, kept)
               : fail_range(call);
}

static bool at_time_zone(struct gvds_invocation *call)
{
    struct gvds_scanner zone = gvds_scanner_of(call->args);
    if (gvds_scanner_is(zone, "utc") || gvds_scanner_is(zone, "gmt") ||
        gvds_scanner_is(zone, "etc/utc"))
        return gvds_give_integer(call, call->args[1].integer);
    return gvds_fail(call->eval->diag, GVDS_STATE_UNSUPPORTED, "the only time zone is UTC");
}

/* ODBC counts fractions of a second in billionths. */
static bool counts_nanoseconds(const struct gvds_invocation *call)
{
    return gvds_scanner_is(gvds_scanner_of(call->args), "frac_second");
}

static enum gvds_unit odbc_unit(const struct gvds_invocation *call)
{
    return counts_nanoseconds(call) ? GVDS_MICROSECOND
                                    : gvds_unit_find(gvds_scanner_of(call->args));
}

static bool timestamp_add(struct gvds_invocation *call)
{
    enum gvds_unit unit = odbc_unit(call);
    if (!unit)
        return gvds_fail_unit(call, false, call->kind);
    struct gvds_interval span = {0};
    if (!gvds_interval_add(&span, gvds_unit_interval(unit),
                           call->args[1].integer / (counts_nanoseconds(call) ? 1000 : 1)))
        return fail_range(call);
    struct gvds_value step = gvds_bytes(GVDS_INTERVAL, (const char *)&span, sizeof span);
    call->result = call->args[2];
    return gvds_cast(&call->result, gvds_type_of(call->kind), GVDS_IMPLICIT, call->eval->arena,
                     call->eval->diag) &&
           gvds_arithmetic(call->eval, GVDS_OP_ADD, call->kind, &call->result, &step,
                           &call->result);
}

/* Counts whole units. */
static bool timestamp_difference(struct gvds_invocation *call)
{
    enum gvds_unit unit = odbc_unit(call);
    int64_t start = call->args[1].integer, end = call->args[2].integer;
    if (!unit)
        return gvds_fail_unit(call, false, call->args[1].kind);
    if (!check_finite(call, start, end))
        return false;
    struct gvds_interval one = gvds_unit_interval(unit);
    __int128 count = one.months ? age_between(end, start).months / one.months
                                : ((__int128)end - start) / gvds_interval_span(one);
    count *= counts_nanoseconds(call) ? 1000 : 1;
    return count == (int64_t)count ? gvds_give_integer(call, (int64_t)count) : fail_range(call);
}

const struct gvds_function gvds_datetime_functions[] = {
    {SIGNATURE("now", TIMESTAMPTZ, 0), now, .volatility = GVDS_STABLE},
    {SIGNATURE("now_rounded", TIMESTAMPTZ, INT4), rounded_now, .volatility = GVDS_STABLE},
    {SIGNATURE("localtimestamp", TIMESTAMP, 0), now, .volatility = GVDS_STABLE},
    {SIGNATURE("current_date", DATE, 0), now, .volatility = GVDS_STABLE},
    {SIGNATURE("localtime", TIME, 0), now, .volatility = GVDS_STABLE},
    {SIGNATURE("date_trunc", TIMESTAMP, TEXT, TIMESTAMP), .run = truncate_to_unit},
    {SIGNATURE("date_trunc", TIMESTAMPTZ, TEXT, TIMESTAMPTZ), .run = truncate_to_unit},
    {SIGNATURE("date_trunc", INTERVAL, TEXT, INTERVAL), .run = truncate_to_unit},
    {SIGNATURE("date_bin", TIMESTAMP, INTERVAL, TIMESTAMP, TIMESTAMP), .run = bin},
    {SIGNATURE("date_bin", TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ), .run = bin},
    {SIGNATURE("age", INTERVAL, TIMESTAMP, TIMESTAMP), .run = age},
    {SIGNATURE("age", INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ), .run = age},
    {SIGNATURE("age", INTERVAL, TIMESTAMPTZ), age, .volatility = GVDS_STABLE},
    {SIGNATURE("make_date", DATE, INT4, INT4, INT4), .run = make_moment},
    {SIGNATURE("make_time", TIME, INT4, INT4, FLOAT8), .run = make_moment},
    {SIGNATURE("make_timestamp", TIMESTAMP, INT4, INT4, INT4, INT4, INT4, FLOAT8),
     .run = make_moment},
    {SIGNATURE("make_timestamptz", TIMESTAMPTZ, INT4, INT4, INT4, INT4, INT4, FLOAT8),
     .run = make_moment},
    {SIGNATURE("make_interval", INTERVAL, OPTIONAL, INT4, INT4, INT4, INT4, INT4, INT4, FLOAT8),
     .run = make_interval},
    {SIGNATURE("to_timestamp", TIMESTAMPTZ, FLOAT8), .run = from_epoch},
    {SIGNATURE("isfinite", BOOL, DATE), .run = is_finite},
    {SIGNATURE("isfinite", BOOL, TIMESTAMP), .run = is_finite},
    {SIGNATURE("isfinite", BOOL, TIMESTAMPTZ), .run = is_finite},
    {SIGNATURE("justify_hours", INTERVAL, INTERVAL), .run = justify, HOURS_TO_DAYS},
    {SIGNATURE("justify_days", INTERVAL, INTERVAL), .run = justify, DAYS_TO_MONTHS},
    {SIGNATURE("justify_interval", INTERVAL, INTERVAL), .run = justify,
     HOURS_TO_DAYS | DAYS_TO_MONTHS},
    {SIGNATURE("timezone", TIMESTAMPTZ, TEXT, TIMESTAMP), .run = at_time_zone},
    {SIGNATURE("timezone", TIMESTAMP, TEXT, TIMESTAMPTZ), .run = at_time_zone},
    {SIGNATURE("timestampadd", TIMESTAMP, TEXT, INT8, DATE), .run = timestamp_add},
    {SIGNATURE("timestampadd", TIME, TEXT, INT8, TIME), .run = timestamp_add},
    {SIGNATURE("timestampadd", TIMESTAMP, TEXT, INT8, TIMESTAMP), .run = timestamp_add},
    {SIGNATURE("timestampadd", TIMESTAMPTZ, TEXT, INT8, TIMESTAMPTZ), .run = timestamp_add},
    {SIGNATURE("timestampdiff", INT8, TEXT, TIME, TIME), .run = timestamp_difference},
    {SIGNATURE("timestampdiff", INT8, TEXT, TIMESTAMP, TIMESTAMP), .run = timestamp_difference},
    {SIGNATURE("timestampdiff", INT8, TEXT, TIMESTAMPTZ, TIMESTAMPTZ), .run = timestamp_difference},
    {.signature.name = NULL},
};
