#include "backends/elasticsearch/date.h"

#include "base/expr/calendar.h"
#include "base/expr/forms.h"

#define FIRST_US (-719162 * GVDS_DAY_US) /* 0001-01-01 */
#define END_US (2932897 * GVDS_DAY_US)   /* 10000-01-01 */

static bool take_digits(struct gvds_scanner *in, int count, int *number)
{
    *number = 0;
    for (int i = 0; i < count; i++) {
        if (!gvds_ascii_is_digit(gvds_scanner_peek(in)))
            return false;
        *number = *number * 10 + (*in->at++ - '0');
    }
    return true;
}

/* A fraction of `unit` microseconds, if there is one. Fails if it is finer than a microsecond. */
static bool take_fraction(struct gvds_scanner *in, int unit, int *microseconds)
{
    if (!gvds_scanner_take(in, '.') && !gvds_scanner_take(in, ','))
        return true;
    while (gvds_ascii_is_digit(gvds_scanner_peek(in))) {
        int digit = *in->at++ - '0';
        unit /= 10;
        if (digit && !unit)
            return false;
        *microseconds += digit * unit;
    }
    return true;
}

static bool take_zone(struct gvds_scanner *in, int64_t *offset_us)
{
    *offset_us = 0;
    if (gvds_scanner_take(in, 'Z') || in->at == in->end)
        return true;
    int hours, minutes = 0;
    bool is_west = gvds_scanner_take(in, '-');
    if (!(is_west || gvds_scanner_take(in, '+')) || !take_digits(in, 2, &hours))
        return false;
    gvds_scanner_take(in, ':');
    if (in->at < in->end && !take_digits(in, 2, &minutes))
        return false;
    *offset_us = (is_west ? -60 : 60) * GVDS_SECOND_US * (hours * 60 + minutes);
    return true;
}

/* Everything after the year is optional. */
static bool read_iso(struct gvds_scanner in, int64_t *microseconds)
{
    struct gvds_civil civil = {.month = 1, .day = 1};
    int *const parts[] = {&civil.month, &civil.day, &civil.hour, &civil.minute, &civil.second};
    static const char separators[] = "--T::";
    if (!take_digits(&in, 4, &civil.year))
        return false;
    for (size_t i = 0; i < GVDS_COUNT(parts) && gvds_scanner_take(&in, separators[i]); i++)
        if (!take_digits(&in, 2, parts[i]))
            return false;
    int64_t offset_us;
    if (!take_fraction(&in, GVDS_SECOND_US, &civil.microsecond) || !take_zone(&in, &offset_us) ||
        in.at < in.end || !gvds_civil_is_valid(&civil))
        return false;
    *microseconds = gvds_civil_to_timestamp(&civil) - offset_us;
    return true;
}

static bool read_epoch(struct gvds_scanner in, int unit, int64_t *microseconds)
{
    bool is_negative = gvds_scanner_sign(&in);
    uint64_t whole;
    int fraction = 0;
    if (!gvds_scanner_digits(&in, &whole) || whole >= (uint64_t)(END_US / unit) ||
        !take_fraction(&in, unit, &fraction) || in.at < in.end)
        return false;
    *microseconds = ((int64_t)whole * unit + fraction) * (is_negative ? -1 : 1);
    return *microseconds >= FIRST_US;
}

bool es_date_read(struct gvds_scanner in, enum es_date_format format, struct gvds_value *value)
{
    /* To the server, four digits are a year before they are milliseconds. */
    struct gvds_scanner rest = in;
    gvds_scanner_take(&rest, '-');
    bool is_year = gvds_scanner_left(&rest) == 4;
    int64_t microseconds;
    if (format == ES_DATE_ISO
            ? !read_iso(in, &microseconds) && (is_year || !read_epoch(in, 1000, &microseconds))
            : !read_epoch(in, format == ES_DATE_SECONDS ? GVDS_SECOND_US : 1000, &microseconds))
        return false;
    value->integer = value->kind == GVDS_DATE ? microseconds / GVDS_DAY_US : microseconds;
    return value->kind != GVDS_DATE || microseconds % GVDS_DAY_US == 0;
}

static void write_epoch(struct gvds_buffer *out, int64_t microseconds, int scale)
{
    for (; scale && microseconds % 10 == 0; scale--)
        microseconds /= 10;
    char text[32];
    *gvds_put_narrow_decimal(text, microseconds, scale) = '\0';
    gvds_buffer_format(out, scale ? "\"%s\"" : "%s", text);
}

bool es_date_write(struct gvds_buffer *out, const struct gvds_value *value,
                   enum es_date_format format)
{
    int64_t unit = value->kind == GVDS_DATE ? GVDS_DAY_US : 1;
    if (value->integer < FIRST_US / unit || value->integer >= END_US / unit)
        return false;
    if (format != ES_DATE_ISO) {
        write_epoch(out, value->integer * unit, format == ES_DATE_SECONDS ? 6 : 3);
        return true;
    }
    struct gvds_civil civil = gvds_civil_from_timestamp(value->integer * unit);
    bool is_fine = civil.microsecond % 1000;
    gvds_buffer_format(out, "\"%04d-%02d-%02d", civil.year, civil.month, civil.day);
    if (value->kind != GVDS_DATE)
        gvds_buffer_format(out, "T%02d:%02d:%02d.%0*dZ", civil.hour, civil.minute, civil.second,
                           is_fine ? 6 : 3, is_fine ? civil.microsecond : civil.microsecond / 1000);
    gvds_buffer_add_char(out, '"');
    return true;
}
