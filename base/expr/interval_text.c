/* Intervals as text: PostgreSQL's own style both ways, and ISO 8601 as input. */
#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"

char *gvds_put_interval(char *out, struct gvds_interval interval)
{
    static const char *const names[] = {" year", " mon", " day"};
    const int32_t counts[] = {interval.months / 12, interval.months % 12, interval.days};
    const char *separator = "";
    bool after_minus = false;
    for (int i = 0; i < 3; i++) {
        if (!counts[i])
            continue;
        out = gvds_put_string(out, after_minus && counts[i] > 0 ? " +" : separator);
        out = gvds_put_string(gvds_put_integer(out, counts[i]), names[i]);
        out = gvds_put_string(out, counts[i] == 1 ? "" : "s");
        separator = " ";
        after_minus = counts[i] < 0;
    }
    if (*separator && !interval.microseconds)
        return out;
    out = gvds_put_string(out, separator);
    out = gvds_put_string(out, interval.microseconds < 0 ? "-" : after_minus ? "+" : "");
    return gvds_put_clock(out, gvds_magnitude(interval.microseconds));
}

struct reader {
    struct gvds_scanner in;
    struct gvds_interval sum;
    unsigned seen; /* a bit for each unit */
    bool overflows;
};

struct amount {
    int sign;
    uint64_t whole;
    double fraction;
};

static bool take_amount(struct reader *reader, struct amount *amount)
{
    struct gvds_scanner *in = &reader->in;
    amount->sign = gvds_scanner_sign(in) ? -1 : 1;
    gvds_scanner_run(in, gvds_ascii_is_space);
    const char *start = in->at;
    gvds_scanner_digits(in, &amount->whole);
    amount->fraction = gvds_read_fraction(in);
    return in->at > start;
}

/* False if the unit is unknown or was given before. */
static bool add(struct reader *reader, struct amount amount, enum gvds_unit unit)
{
    if (!unit || unit == GVDS_QUARTER || reader->seen & 1U << unit)
        return false;
    reader->seen |= 1U << unit;
    struct gvds_interval one = gvds_unit_interval(unit), part = {0};
    if (unit >= GVDS_YEAR) {
        part.months = (int32_t)rint(amount.fraction * one.months);
    } else {
        double days = amount.fraction * (one.months * GVDS_MONTH_DAYS + one.days);
        part.days = (int32_t)days;
        double time = (days - part.days) * GVDS_DAY_US + amount.fraction * (double)one.microseconds;
        part.microseconds = (int64_t)ceil(time - 0.5);
    }
    reader->overflows |=
        amount.whole > INT64_MAX ||
        !gvds_interval_add(&reader->sum, one, (int64_t)amount.whole * amount.sign) ||
        !gvds_interval_add(&reader->sum, part, amount.sign);
    return true;
}

/* What follows the first colon of 1:02, 1:02:03.4, or 2:03.4 (minutes and seconds). */
static bool read_clock(struct reader *reader, struct amount hours)
{
    struct amount minutes = {.sign = hours.sign}, seconds = minutes;
    gvds_scanner_digits(&reader->in, &minutes.whole);
    if (gvds_scanner_take(&reader->in, ':')) {
        gvds_scanner_digits(&reader->in, &seconds.whole);
    } else if (gvds_scanner_peek(&reader->in) == '.') {
        seconds = minutes;
        minutes = hours;
        hours.whole = 0;
    }
    seconds.fraction = rint(gvds_read_fraction(&reader->in) * 1e6) / 1e6;
    reader->overflows |= minutes.whole > 59 || seconds.whole > 60;
    return hours.fraction == 0 && add(reader, hours, GVDS_HOUR) &&
           add(reader, minutes, GVDS_MINUTE) && add(reader, seconds, GVDS_SECOND);
}

static bool read_part(struct reader *reader)
{
    struct gvds_scanner *in = &reader->in;
    struct amount amount;
    if (!take_amount(reader, &amount))
        return false;
    if (gvds_scanner_take(in, ':'))
        return read_clock(reader, amount);
    if (gvds_scanner_take(in, '-')) {
        struct amount months = {.sign = amount.sign};
        bool has_months = gvds_scanner_digits(in, &months.whole) && gvds_scanner_peek(in) != '-';
        reader->overflows |= months.whole > 11;
        return has_months && add(reader, amount, GVDS_YEAR) && add(reader, months, GVDS_MONTH);
    }
    gvds_scanner_run(in, gvds_ascii_is_space);
    struct gvds_scanner word = gvds_scanner_run(in, gvds_ascii_is_letter);
    if (word.at < word.end)
        return add(reader, amount, gvds_unit_find(word));
    /* A bare number counts days before a clock, and seconds at the end. */
    if (in->at == in->end)
        return add(reader, amount, GVDS_SECOND);
    return memchr(in->at, ':', gvds_scanner_left(in)) && add(reader, amount, GVDS_DAY);
}

static bool read_verbose(struct reader *reader)
{
    struct gvds_scanner *in = &reader->in;
    gvds_scanner_take(in, '@');
    while (in->at < in->end) {
        gvds_scanner_take(in, ',');
        gvds_scanner_run(in, gvds_ascii_is_space);
        if (gvds_scanner_is(*in, "ago")) {
            struct gvds_interval forward = reader->sum;
            reader->sum = (struct gvds_interval){0};
            reader->overflows |= !gvds_interval_add(&reader->sum, forward, -1);
            break;
        }
        if (!read_part(reader))
            return false;
    }
    return reader->seen;
}

/* What follows the P of P1Y2M3DT4H5M6S. */
static bool read_iso(struct reader *reader)
{
    struct gvds_scanner *in = &reader->in;
    bool in_time = false;
    while (in->at < in->end) {
        struct amount amount;
        in_time |= gvds_scanner_take(in, 'T');
        if (!take_amount(reader, &amount) || in->at == in->end)
            return false;
        enum gvds_unit unit = gvds_unit_find((struct gvds_scanner){in->at, in->at + 1});
        in->at++;
        if (unit == GVDS_MINUTE && !in_time)
            unit = GVDS_MONTH;
        if (in_time != (unit < GVDS_DAY) || !add(reader, amount, unit))
            return false;
    }
    return reader->seen;
}

enum gvds_reading gvds_read_interval(struct gvds_scanner in, struct gvds_interval *interval)
{
    struct reader reader = {.in = in};
    if (!(gvds_scanner_take(&reader.in, 'P') ? read_iso(&reader) : read_verbose(&reader)))
        return GVDS_READ_MALFORMED;
    *interval = reader.sum;
    return reader.overflows ? GVDS_READ_OUT_OF_RANGE : GVDS_READ_OK;
}
