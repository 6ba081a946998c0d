/* Dates, times and timestamps as text. */
#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/forms.h"
#include "base/list.h"

static char *put_field(char *out, char separator, unsigned number)
{
    out[0] = separator;
    out[1] = (char)('0' + number / 10);
    out[2] = (char)('0' + number % 10);
    return out + 3;
}

char *gvds_put_clock(char *out, uint64_t microseconds)
{
    uint64_t seconds = microseconds / GVDS_SECOND_US, fraction = microseconds % GVDS_SECOND_US;
    out = gvds_put_digits(out, seconds / 3600, 2);
    out = put_field(put_field(out, ':', seconds / 60 % 60), ':', seconds % 60);
    if (fraction) {
        *out = '.';
        out = gvds_put_digits(out + 1, fraction, 6);
        while (out[-1] == '0')
            out--;
    }
    return out;
}

char *gvds_put_datetime(char *out, const struct gvds_value *value)
{
    int64_t integer = value->integer;
    if (value->kind == GVDS_TIME)
        return gvds_put_clock(out, (uint64_t)integer);
    if (!gvds_time_is_finite(integer))
        return gvds_put_string(out, integer < 0 ? "-infinity" : "infinity");
    bool is_date = value->kind == GVDS_DATE;
    struct gvds_civil civil =
        gvds_civil_from_date(is_date ? integer : gvds_floor_divide(integer, GVDS_DAY_US));
    out = gvds_put_digits(out, civil.year > 0 ? civil.year : 1 - civil.year, 4);
    out = put_field(put_field(out, '-', civil.month), '-', civil.day);
    if (!is_date) {
        *out = ' ';
        out = gvds_put_clock(out + 1, (uint64_t)gvds_floor_modulo(integer, GVDS_DAY_US));
    }
    if (value->kind == GVDS_TIMESTAMPTZ)
        out = gvds_put_string(out, "+00");
    return civil.year > 0 ? out : gvds_put_string(out, " BC");
}

double gvds_read_fraction(struct gvds_scanner *in)
{
    if (!gvds_scanner_take(in, '.'))
        return 0;
    struct gvds_scanner digits = gvds_scanner_run(in, gvds_ascii_is_digit);
    if (gvds_scanner_left(&digits) > 15)
        digits.end = digits.at + 15;
    uint64_t number;
    size_t count = gvds_scanner_digits(&digits, &number);
    return (double)number / (double)gvds_powers_of_ten[count];
}

struct number {
    int value; /* at most 999,999,999, which is out of range for every field */
    size_t digits;
};

/* What the text has said so far. */
struct fields {
    struct number date[3]; /* in the order written, without a month's name */
    int date_count, named_month;
    struct gvds_civil clock;
    int64_t offset_us;
    enum {
        NO_MERIDIEM,
        AM,
        PM
    } meridiem;
    bool has_time, has_zone, is_bc, overflows;
};

static inline struct number take_number(struct gvds_scanner *in)
{
    uint64_t value;
    size_t digits = gvds_scanner_digits(in, &value);
    return (struct number){value > 999999999 ? 999999999 : (int)value, digits};
}

/* The rest of 04:05:06.7, 04:05, 040506.7 or 0405. */
static bool read_clock(struct gvds_scanner *in, struct number first, struct fields *fields)
{
    struct gvds_civil *clock = &fields->clock;
    if (fields->has_time)
        return false;
    fields->has_time = true;
    if (gvds_scanner_take(in, ':')) {
        clock->hour = first.value;
        clock->minute = take_number(in).value;
        if (gvds_scanner_take(in, ':')) {
            clock->second = take_number(in).value;
        } else if (gvds_scanner_peek(in) == '.') { /* 04:05.6 is minutes and seconds */
            *clock = (struct gvds_civil){.minute = clock->hour, .second = clock->minute};
        }
    } else if (first.digits == 4 || first.digits == 6) {
        int packed = first.digits == 4 ? first.value * 100 : first.value;
        *clock = (struct gvds_civil){
            .hour = packed / 10000, .minute = packed / 100 % 100, .second = packed % 100};
    } else {
        return false;
    }
    if (gvds_scanner_peek(in) == '.')
        clock->microsecond = (int)rint(gvds_read_fraction(in) * GVDS_SECOND_US);
    return true;
}

/* +05, +0530, +05:30 or +05:30:15. */
static bool read_offset(struct gvds_scanner *in, struct fields *fields)
{
    bool negative = gvds_scanner_sign(in);
    struct number hours = take_number(in);
    struct gvds_civil offset = {.hour = hours.value};
    if (gvds_scanner_take(in, ':')) {
        offset.minute = take_number(in).value;
        offset.second = gvds_scanner_take(in, ':') ? take_number(in).value : 0;
    } else if (hours.digits > 2) {
        offset = (struct gvds_civil){.hour = hours.value / 100, .minute = hours.value % 100};
    }
    fields->overflows |= offset.hour > 15 || offset.minute > 59 || offset.second > 59;
    fields->offset_us = gvds_civil_to_time(&offset) * (negative ? -1 : 1);
    bool is_first = !fields->has_zone;
    fields->has_zone = true;
    return hours.digits && is_first;
}

/* From 1, or 0 if the word is no name nor its first three letters. */
static int find_name(struct gvds_scanner word, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (gvds_scanner_is(word, names[i]) ||
            (gvds_scanner_left(&word) == 3 && gvds_scanner_abbreviates(word, names[i])))
            return i + 1;
    return 0;
}

static bool read_word(struct gvds_scanner *in, struct fields *fields)
{
    struct gvds_scanner word = gvds_scanner_run(in, gvds_ascii_is_letter);
    if (gvds_scanner_is(word, "t"))
        return gvds_ascii_is_digit(gvds_scanner_peek(in));
    if (gvds_scanner_is(word, "z") || gvds_scanner_is(word, "utc") ||
        gvds_scanner_is(word, "gmt")) {
        bool is_first = !fields->has_zone;
        fields->has_zone = true;
        return is_first;
    }
    if (gvds_scanner_is(word, "bc") || gvds_scanner_is(word, "ad")) {
        fields->is_bc = gvds_scanner_is(word, "bc");
        return true;
    }
    if (gvds_scanner_is(word, "am") || gvds_scanner_is(word, "pm")) {
        fields->meridiem = gvds_scanner_is(word, "am") ? AM : PM;
        return true;
    }
    if (find_name(word, gvds_day_names, GVDS_COUNT(gvds_day_names)))
        return true;
    return !fields->named_month &&
           (fields->named_month = find_name(word, gvds_month_names, GVDS_COUNT(gvds_month_names)));
}

static inline bool has_date(const struct fields *fields)
{
    return fields->date_count + (fields->named_month > 0) >= 3;
}

static inline bool read_number(struct gvds_scanner *in, enum gvds_kind kind, struct fields *fields)
{
    struct number number = take_number(in);
    char next = gvds_scanner_peek(in);
    bool is_first = !fields->date_count && !fields->named_month;
    if (next == ':' || has_date(fields) ||
        (kind == GVDS_TIME && is_first && next != '-' && next != '/'))
        return read_clock(in, number, fields);
    if (is_first && (number.digits == 8 || (number.digits == 6 && next != '-'))) {
        fields->date[0] = (struct number){number.value / 10000, number.digits - 4};
        fields->date[1] = (struct number){number.value / 100 % 100, 2};
        fields->date[2] = (struct number){number.value % 100, 2};
        fields->date_count = 3;
        if (number.digits == 6) /* the year comes first, though it is short */
            fields->date[0] = (struct number){(number.value / 10000 + 30) % 100 + 1970, 4};
        return true;
    }
    fields->date[fields->date_count++] = number;
    return true;
}

static bool read_fields(struct gvds_scanner in, enum gvds_kind kind, struct fields *fields)
{
    bool ok = true;
    while (ok && in.at < in.end) {
        char c = *in.at;
        bool in_date = !has_date(fields) && (fields->date_count || fields->named_month);
        if (gvds_ascii_is_digit(c))
            ok = read_number(&in, kind, fields);
        else if (gvds_ascii_is_space(c) || c == ',' ||
                 (in_date && (c == '-' || c == '/' || c == '.')))
            in.at++;
        else if (c == '+' || c == '-')
            ok = (has_date(fields) || fields->has_time) && read_offset(&in, fields);
        else
            ok = gvds_ascii_is_letter(c) && read_word(&in, fields);
    }
    if (fields->date_count + (fields->named_month > 0) == 3)
        return ok && (kind != GVDS_TIME || fields->has_time);
    return ok && kind == GVDS_TIME && fields->has_time && !fields->date_count &&
           !fields->named_month;
}

/* A long first number is the year. Otherwise the order is month, day, year. */
static bool resolve_date(const struct fields *fields, int64_t *days)
{
    const struct number *numbers = fields->date;
    bool year_first = numbers[0].digits > 2;
    struct number year = numbers[year_first ? 0 : fields->date_count - 1];
    struct gvds_civil civil = {
        .year = year.value,
        .month = fields->named_month ? fields->named_month : numbers[year_first].value,
        .day = numbers[year_first + !fields->named_month].value,
    };
    if (year.digits <= 2 && !fields->is_bc)
        civil.year += civil.year < 70 ? 2000 : 1900;
    if (!civil.year)
        return false;
    if (fields->is_bc)
        civil.year = 1 - civil.year;
    if (!gvds_civil_is_valid(&civil))
        return false;
    *days = gvds_civil_to_date(&civil);
    return true;
}

/* Allows a leap second, and 24:00:00. */
static bool resolve_time(const struct fields *fields, int64_t *microseconds)
{
    struct gvds_civil clock = fields->clock;
    if (clock.hour > (fields->meridiem ? 12 : 24) || clock.minute > 59 || clock.second > 60)
        return false;
    if (fields->meridiem)
        clock.hour = clock.hour % 12 + (fields->meridiem == PM ? 12 : 0);
    *microseconds = gvds_civil_to_time(&clock);
    return *microseconds <= GVDS_DAY_US;
}

static bool read_special(struct gvds_scanner in, int64_t *integer)
{
    if (gvds_scanner_is(in, "epoch")) {
        *integer = 0;
        return true;
    }
    *integer = gvds_scanner_take(&in, '-') ? GVDS_TIME_MINUS_INFINITY : GVDS_TIME_INFINITY;
    return gvds_scanner_is(in, "infinity");
}

enum gvds_reading gvds_read_datetime(struct gvds_scanner in, enum gvds_kind kind, int64_t *integer)
{
    struct fields fields = {0};
    if (!read_fields(in, kind, &fields))
        return kind != GVDS_TIME && read_special(in, integer) ? GVDS_READ_OK : GVDS_READ_MALFORMED;
    int64_t days = 0, time = 0;
    bool ok = !fields.overflows && resolve_time(&fields, &time) &&
              (!has_date(&fields) || resolve_date(&fields, &days));
    *integer = kind == GVDS_TIME ? time : days;
    if (gvds_kind_is_timestamp(kind))
        ok = ok && gvds_timestamp_join(
                       days, kind == GVDS_TIMESTAMPTZ ? time - fields.offset_us : time, integer);
    else
        ok = ok && gvds_date_in_range(days);
    return ok ? GVDS_READ_OK : GVDS_READ_OUT_OF_RANGE;
}
