/* ODBC's thirteen interval types. Each counts either months or microseconds, in a run of fields. */
#include "base/expr/interval.h"

#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/decimal.h"
#include "base/expr/forms.h"
#include "driver/convert.h"

enum field {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    FIELD_COUNT,
};

static const struct {
    const char *name;
    int64_t unit; /* in months or microseconds */
    size_t offset;
} fields[FIELD_COUNT] = {
    {"year", 12, offsetof(SQL_INTERVAL_STRUCT, intval.year_month.year)},
    {"month", 1, offsetof(SQL_INTERVAL_STRUCT, intval.year_month.month)},
    {"day", GVDS_DAY_US, offsetof(SQL_INTERVAL_STRUCT, intval.day_second.day)},
    {"hour", GVDS_HOUR_US, offsetof(SQL_INTERVAL_STRUCT, intval.day_second.hour)},
    {"minute", GVDS_MINUTE_US, offsetof(SQL_INTERVAL_STRUCT, intval.day_second.minute)},
    {"second", GVDS_SECOND_US, offsetof(SQL_INTERVAL_STRUCT, intval.day_second.second)},
};

struct span {
    enum field first, last;
};

static struct span span_of(SQLSMALLINT code)
{
    static const struct span spans[] = {
        {YEAR, YEAR},     {MONTH, MONTH}, {DAY, DAY},       {HOUR, HOUR},  {MINUTE, MINUTE},
        {SECOND, SECOND}, {YEAR, MONTH},  {DAY, HOUR},      {DAY, MINUTE}, {DAY, SECOND},
        {HOUR, MINUTE},   {HOUR, SECOND}, {MINUTE, SECOND},
    };
    return spans[code - SQL_INTERVAL_YEAR];
}

static enum gvds_verdict make(struct span span, __int128 amount, struct gvds_value *value,
                              struct gvds_arena *arena)
{
    __int128 whole = span.first == DAY ? amount / GVDS_DAY_US : span.first < DAY ? amount : 0;
    __int128 rest = span.first < DAY ? 0 : amount - whole * GVDS_DAY_US;
    if (whole != (int32_t)whole || rest != (int64_t)rest)
        return GVDS_INTERVAL_DOES_NOT_FIT;
    struct gvds_interval interval = {.microseconds = (int64_t)rest};
    *(span.first < DAY ? &interval.months : &interval.days) = (int32_t)whole;
    return gvds_interval_value(interval, value, arena) ? GVDS_CONVERTED : GVDS_CONVERSION_NO_MEMORY;
}

/* False if the interval has a part that the span's fields do not count. */
static bool measure(struct span span, const struct gvds_value *value, __int128 *amount)
{
    struct gvds_interval interval = gvds_interval_of(value);
    *amount = span.first < DAY ? interval.months : gvds_interval_span(interval);
    return span.first < DAY ? !interval.days && !interval.microseconds : !interval.months;
}

/* Reads the fields of the span with one character between them, such as `-1 02:03:04.5`. */
static bool read_fields(struct gvds_scanner text, struct span span, __int128 *amount)
{
    bool is_negative = gvds_scanner_sign(&text);
    *amount = 0;
    for (enum field field = span.first; field <= span.last; field++) {
        uint64_t count;
        if ((field != span.first && !gvds_scanner_take(&text, "?-? ::"[field])) ||
            !gvds_scanner_digits(&text, &count))
            return false;
        *amount += (__int128)count * fields[field].unit;
    }
    if (span.last == SECOND)
        *amount += llround(gvds_read_fraction(&text) * GVDS_SECOND_US);
    *amount = is_negative ? -*amount : *amount;
    return !gvds_scanner_left(&text);
}

/* Reads what follows the first word of `INTERVAL -'1:30' HOUR(2) TO MINUTE`. */
static bool read_literal(struct gvds_scanner text, struct span *span, __int128 *amount)
{
    gvds_scanner_trim(&text);
    bool is_negative = gvds_scanner_sign(&text);
    struct gvds_scanner quoted = {0};
    if (!gvds_scanner_take(&text, '\'') ||
        !(quoted.end = memchr(text.at, '\'', gvds_scanner_left(&text))))
        return false;
    quoted.at = text.at;
    *span = (struct span){FIELD_COUNT, FIELD_COUNT};
    for (text.at = quoted.end; gvds_scanner_left(&text);) {
        text.at++;
        struct gvds_scanner word = gvds_scanner_run(&text, gvds_ascii_is_letter);
        for (enum field field = YEAR; field < FIELD_COUNT; field++)
            if (gvds_scanner_is(word, fields[field].name))
                *span = (struct span){span->first < field ? span->first : field, field};
    }
    if (span->last == FIELD_COUNT || !read_fields(quoted, *span, amount))
        return false;
    *amount = is_negative ? -*amount : *amount;
    return true;
}

/* Takes the bare fields of the span, an ODBC literal, or PostgreSQL's syntax. */
static enum gvds_verdict from_text(struct gvds_value *value, struct span span,
                                   struct gvds_arena *arena)
{
    struct gvds_scanner text = gvds_scanner_of(value);
    gvds_scanner_trim(&text);
    struct gvds_scanner literal = text;
    gvds_scanner_take(&literal, '{');
    __int128 amount;
    bool is_read = gvds_scanner_is(gvds_scanner_run(&literal, gvds_ascii_is_letter), "interval")
                       ? read_literal(literal, &span, &amount)
                       : read_fields(text, span, &amount);
    return is_read ? make(span, amount, value, arena)
                   : gvds_convert_cast(value, GVDS_INTERVAL, arena);
}

static enum gvds_verdict from_any(struct gvds_value *value, struct span span,
                                  struct gvds_arena *arena)
{
    if (value->kind == GVDS_INTERVAL)
        return GVDS_CONVERTED;
    if (gvds_kind_is_text(value->kind) || value->kind == GVDS_JSON)
        return from_text(value, span, arena);
    if (span.first != span.last || value->kind > GVDS_DECIMAL)
        return GVDS_NO_CONVERSION;
    enum gvds_verdict cut =
        gvds_convert_to_scale(value, span.last == SECOND ? GVDS_FRACTION_DIGITS : 0, arena);
    if (gvds_verdict_is_error(cut) || value->is_wide)
        return GVDS_INTERVAL_DOES_NOT_FIT;
    int64_t unit = span.last == SECOND ? 1 : fields[span.last].unit;
    enum gvds_verdict verdict = make(span, (__int128)value->integer * unit, value, arena);
    return verdict ? verdict : cut;
}

enum gvds_verdict gvds_convert_to_interval(struct gvds_value *value, SQLSMALLINT code,
                                           struct gvds_arena *arena)
{
    enum gvds_verdict verdict = from_any(value, span_of(code), arena);
    return verdict == GVDS_CUT_FRACTION ? GVDS_INTERVAL_DOES_NOT_FIT : verdict;
}

enum gvds_verdict gvds_convert_interval_to_number(struct gvds_value *value, SQLSMALLINT code)
{
    if (!gvds_code_is_interval(code))
        return GVDS_NO_CONVERSION;
    struct span span = span_of(code);
    __int128 amount;
    if (span.first != span.last || !measure(span, value, &amount))
        return GVDS_NO_CONVERSION;
    *value = span.last == SECOND ? gvds_decimal((int64_t)amount, GVDS_FRACTION_DIGITS)
                                 : gvds_decimal((int64_t)(amount / fields[span.last].unit), 0);
    return GVDS_CONVERTED;
}

static SQLUINTEGER *field_in(SQL_INTERVAL_STRUCT *interval, enum field field)
{
    return (SQLUINTEGER *)((char *)interval + fields[field].offset);
}

/* The nanoseconds in one unit of the fraction, which has `precision` digits. */
static uint64_t fraction_unit(const struct gvds_shape *shape)
{
    return gvds_powers_of_ten[shape->precision >= 0 && shape->precision <= 9 ? 9 - shape->precision
                                                                             : 0];
}

enum gvds_verdict gvds_write_interval(const struct gvds_shape *shape,
                                      const struct gvds_value *value, void *data, SQLLEN *length)
{
    (void)length;
    struct span span = span_of(shape->code);
    struct gvds_value interval = *value;
    enum gvds_verdict verdict = from_any(&interval, span, shape->arena);
    __int128 amount;
    if (gvds_verdict_is_error(verdict))
        return verdict;
    if (!measure(span, &interval, &amount))
        return GVDS_INTERVAL_DOES_NOT_FIT;
    SQL_INTERVAL_STRUCT out = {.interval_type = (SQLINTERVAL)gvds_code_subcode(shape->code),
                               .interval_sign = amount < 0};
    amount = amount < 0 ? -amount : amount;
    __int128 leading = amount / fields[span.first].unit;
    if (leading > UINT32_MAX || gvds_digit_count((uint64_t)leading) > shape->leading_digits)
        return GVDS_INTERVAL_DOES_NOT_FIT;
    for (enum field field = span.first; field <= span.last; field++) {
        *field_in(&out, field) = (SQLUINTEGER)(amount / fields[field].unit);
        amount %= fields[field].unit;
    }
    if (span.last == SECOND) {
        out.intval.day_second.fraction = (SQLUINTEGER)(amount * 1000 / fraction_unit(shape));
        amount = amount * 1000 % fraction_unit(shape);
    }
    memcpy(data, &out, sizeof out);
    return amount ? GVDS_CUT_FRACTION : verdict;
}

enum gvds_verdict gvds_read_interval_struct(const struct gvds_shape *shape, const void *data,
                                            struct gvds_value *value)
{
    SQL_INTERVAL_STRUCT in;
    memcpy(&in, data, sizeof in);
    struct span span = span_of(shape->code);
    __int128 amount = 0;
    for (enum field field = span.first; field <= span.last; field++)
        amount += (__int128)*field_in(&in, field) * fields[field].unit;
    uint64_t nanoseconds =
        span.last == SECOND ? in.intval.day_second.fraction * fraction_unit(shape) : 0;
    if (nanoseconds >= 1000 * GVDS_SECOND_US)
        return GVDS_INTERVAL_DOES_NOT_FIT;
    amount += (nanoseconds + 500) / 1000;
    return make(span, in.interval_sign ? -amount : amount, value, shape->arena);
}
