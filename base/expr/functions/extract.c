/* extract and date_part. */
#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/functions/library.h"
#include "base/expr/interval.h"

/* The fields that are not units. */
enum {
    EPOCH = GVDS_MILLENNIUM + 1,
    ISO_YEAR,
    DAY_OF_WEEK,
    ISO_DAY_OF_WEEK,
    DAY_OF_YEAR,
    ZONE,
};

static int find_field(struct gvds_scanner name)
{
    static const struct {
        const char *name;
        int field;
    } fields[] = {
        {"epoch", EPOCH},        {"isoyear", ISO_YEAR},
        {"dow", DAY_OF_WEEK},    {"isodow", ISO_DAY_OF_WEEK},
        {"doy", DAY_OF_YEAR},    {"timezone", ZONE},
        {"timezone_hour", ZONE}, {"timezone_minute", ZONE},
    };
    int field = gvds_unit_find(name);
    for (size_t i = 0; !field && i < GVDS_COUNT(fields); i++)
        field = gvds_scanner_is(name, fields[i].name) ? fields[i].field : 0;
    return field;
}

static bool has_field(enum gvds_kind kind, int field)
{
    if (field == EPOCH)
        return true;
    if (kind == GVDS_INTERVAL)
        return field <= GVDS_MILLENNIUM && field != GVDS_WEEK;
    if (kind == GVDS_TIME)
        return field <= GVDS_HOUR;
    return field == ZONE ? kind == GVDS_TIMESTAMPTZ : kind != GVDS_DATE || field > GVDS_HOUR;
}

/* Gives `unscaled` / 10^`scale` as a decimal or a float. */
static bool give_number(struct gvds_invocation *call, __int128 unscaled, int scale)
{
    if (call->kind == GVDS_FLOAT64)
        return gvds_give(
            call, gvds_real(call->kind, (double)unscaled / (double)gvds_powers_of_ten[scale]));
    struct gvds_decimal_parts parts = {unscaled < 0 ? -unscaled : unscaled, scale, unscaled < 0};
    return gvds_decimal_from_parts(parts, &call->result, call->eval->arena);
}

static bool clock_field(struct gvds_invocation *call, int field, int64_t microseconds)
{
    if (field == GVDS_HOUR)
        return give_number(call, microseconds / GVDS_HOUR_US, 0);
    if (field == GVDS_MINUTE)
        return give_number(call, microseconds / GVDS_MINUTE_US % 60, 0);
    return give_number(call, microseconds % GVDS_MINUTE_US, 3 * (field - GVDS_MICROSECOND));
}

static bool interval_field(struct gvds_invocation *call, int field, struct gvds_interval interval)
{
    if (field <= GVDS_HOUR)
        return clock_field(call, field, interval.microseconds);
    if (field == EPOCH) /* a whole year counts 365.25 days, not 360 */
        return give_number(call,
                           gvds_interval_span(interval) +
                               (__int128)(interval.months / 12) * (GVDS_DAY_US * 21 / 4),
                           6);
    int months = interval.months % 12;
    return give_number(call,
                       field == GVDS_DAY       ? interval.days
                       : field == GVDS_MONTH   ? months
                       : field == GVDS_QUARTER ? months / 3 + 1
                                               : interval.months / gvds_unit_interval(field).months,
                       0);
}

/* There is no year 0, nor a century 0. */
static int64_t skip_zero(int64_t count)
{
    return count > 0 ? count : count - 1;
}

static int64_t date_field(int field, int64_t days)
{
    struct gvds_civil civil = gvds_civil_from_date(days);
    switch (field) {
    case GVDS_DAY:
        return civil.day;
    case GVDS_WEEK:
        return gvds_iso_week(days, &civil.year);
    case GVDS_MONTH:
        return civil.month;
    case GVDS_QUARTER:
        return (civil.month + 2) / 3;
    case GVDS_DECADE:
        return gvds_floor_divide(civil.year, 10);
    case ISO_YEAR:
        gvds_iso_week(days, &civil.year);
        return skip_zero(civil.year);
    case DAY_OF_WEEK:
        return gvds_weekday(days);
    case ISO_DAY_OF_WEEK:
        return gvds_weekday(days - 1) + 1;
    case DAY_OF_YEAR:
        return gvds_day_of_year(days);
    case ZONE:
        return 0;
    default:
        return skip_zero(gvds_floor_divide(civil.year - 1, gvds_unit_interval(field).months / 12) +
                         1);
    }
}

bool gvds_fail_unit(struct gvds_invocation *call, bool is_known, enum gvds_kind kind)
{
    struct gvds_scanner unit = gvds_scanner_of(call->args);
    return gvds_fail(call->eval->diag, is_known ? GVDS_STATE_UNSUPPORTED : GVDS_STATE_BAD_ARGUMENT,
                     "%s has no unit \"%.*s\" for type %s", call->function->signature.name,
                     (int)gvds_utf8_prefix(unit.at, call->args[0].size, 40), unit.at,
                     gvds_kind_name(kind));
}

static bool extract(struct gvds_invocation *call)
{
    const struct gvds_value *value = &call->args[1];
    int field = find_field(gvds_scanner_of(call->args));
    if (!field || !has_field(value->kind, field))
        return gvds_fail_unit(call, field, value->kind);
    if (value->kind == GVDS_INTERVAL)
        return interval_field(call, field, gvds_interval_of(value));
    int64_t moment = value->integer;
    if (!gvds_time_is_finite(moment)) { /* only the fields that grow without bound have a value */
        double limit = moment < 0 ? -INFINITY : INFINITY;
        return field < GVDS_YEAR || field > ISO_YEAR ||
               gvds_give(call, call->kind == GVDS_FLOAT64 ? gvds_real(call->kind, limit)
                                                          : gvds_decimal_nonfinite(limit));
    }
    if (value->kind == GVDS_DATE)
        return give_number(call, field == EPOCH ? moment * 86400 : date_field(field, moment), 0);
    if (field == EPOCH)
        return give_number(call, moment, 6);
    if (field > GVDS_HOUR)
        return give_number(call, date_field(field, gvds_floor_divide(moment, GVDS_DAY_US)), 0);
    return clock_field(call, field,
                       value->kind == GVDS_TIME ? moment : gvds_floor_modulo(moment, GVDS_DAY_US));
}

const struct gvds_function gvds_extract_functions[] = {
    {SIGNATURE("extract", NUMERIC, TEXT, DATE), .run = extract},
    {SIGNATURE("extract", NUMERIC, TEXT, TIME), .run = extract},
    {SIGNATURE("extract", NUMERIC, TEXT, TIMESTAMP), .run = extract},
    {SIGNATURE("extract", NUMERIC, TEXT, TIMESTAMPTZ), .run = extract},
    {SIGNATURE("extract", NUMERIC, TEXT, INTERVAL), .run = extract},
    {SIGNATURE("date_part", FLOAT8, TEXT, TIME), .run = extract},
    {SIGNATURE("date_part", FLOAT8, TEXT, TIMESTAMP), .run = extract},
    {SIGNATURE("date_part", FLOAT8, TEXT, TIMESTAMPTZ), .run = extract},
    {SIGNATURE("date_part", FLOAT8, TEXT, INTERVAL), .run = extract},
    {.signature.name = NULL},
};
