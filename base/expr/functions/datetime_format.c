/* to_char, to_date and to_timestamp, which share their templates. */
#include "base/expr/calendar.h"
#include "base/expr/functions/library.h"
#include "base/expr/interval.h"

enum field {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    HOUR_OF_12,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND,
    SECOND_OF_DAY,
    DAY_OF_YEAR,
    DAY_OF_WEEK,
    ISO_DAY_OF_WEEK,
    WEEK_OF_MONTH,
    WEEK_OF_YEAR,
    ISO_WEEK,
    ISO_YEAR,
    QUARTER,
    CENTURY,
    JULIAN_DAY,
    ZONE_MINUTE,
    /* The rest are words. */
    MONTH_NAME,
    DAY_NAME,
    MERIDIEM,
    ERA,
    ZONE_NAME,
    ZONE_OFFSET,
    FIELD_COUNT,
};

struct keyword {
    const char *text;
    enum field field;
    int width;
    int divisor; /* drops last digits */
    int modulus; /* drops first digits */
};

/* A keyword comes before any that it starts with. */
static const struct keyword keywords[] = {
    {"YYYY", YEAR, 4, 1, 0},
    {"YYY", YEAR, 3, 1, 1000},
    {"YY", YEAR, 2, 1, 100},
    {"Y", YEAR, 1, 1, 10},
    {"IYYY", ISO_YEAR, 4, 1, 0},
    {"IYY", ISO_YEAR, 3, 1, 1000},
    {"IY", ISO_YEAR, 2, 1, 100},
    {"IW", ISO_WEEK, 2, 1, 0},
    {"ID", ISO_DAY_OF_WEEK, 1, 1, 0},
    {"I", ISO_YEAR, 1, 1, 10},
    {"MONTH", MONTH_NAME, 9, 1, 0},
    {"MON", MONTH_NAME, 3, 1, 0},
    {"MM", MONTH, 2, 1, 0},
    {"MI", MINUTE, 2, 1, 0},
    {"MS", MILLISECOND, 3, 1, 0},
    {"US", MICROSECOND, 6, 1, 0},
    {"FF1", MICROSECOND, 1, 100000, 0},
    {"FF2", MICROSECOND, 2, 10000, 0},
    {"FF3", MICROSECOND, 3, 1000, 0},
    {"FF4", MICROSECOND, 4, 100, 0},
    {"FF5", MICROSECOND, 5, 10, 0},
    {"FF6", MICROSECOND, 6, 1, 0},
    {"DAY", DAY_NAME, 9, 1, 0},
    {"DY", DAY_NAME, 3, 1, 0},
    {"DDD", DAY_OF_YEAR, 3, 1, 0},
    {"DD", DAY, 2, 1, 0},
    {"D", DAY_OF_WEEK, 1, 1, 0},
    {"HH24", HOUR, 2, 1, 0},
    {"HH12", HOUR_OF_12, 2, 1, 0},
    {"HH", HOUR_OF_12, 2, 1, 0},
    {"SSSSS", SECOND_OF_DAY, 1, 1, 0},
    {"SSSS", SECOND_OF_DAY, 1, 1, 0},
    {"SS", SECOND, 2, 1, 0},
    {"WW", WEEK_OF_YEAR, 2, 1, 0},
    {"W", WEEK_OF_MONTH, 1, 1, 0},
    {"Q", QUARTER, 1, 1, 0},
    {"CC", CENTURY, 2, 1, 0},
    {"J", JULIAN_DAY, 1, 1, 0},
    {"AM", MERIDIEM, 2, 1, 0},
    {"PM", MERIDIEM, 2, 1, 0},
    {"A.M.", MERIDIEM, 4, 1, 0},
    {"P.M.", MERIDIEM, 4, 1, 0},
    {"AD", ERA, 2, 1, 0},
    {"BC", ERA, 2, 1, 0},
    {"A.D.", ERA, 4, 1, 0},
    {"B.C.", ERA, 4, 1, 0},
    {"TZH", ZONE_OFFSET, 3, 1, 0},
    {"TZM", ZONE_MINUTE, 2, 1, 0},
    {"TZ", ZONE_NAME, 3, 1, 0},
    {"OF", ZONE_OFFSET, 3, 1, 0},
};

/* A keyword with its modifiers, or else literal text. */
struct item {
    const struct keyword *keyword;
    struct gvds_scanner text;
    bool is_filled; /* padded to its width, as it is without FM */
    char ordinal;   /* 'T' after TH, 't' after th */
};

/* Takes the word in upper case, in lower case, or, if it is a name, capitalised. */
static bool take_word(struct gvds_scanner *in, const char *word, bool is_name)
{
    size_t size = strlen(word);
    if (gvds_scanner_left(in) < size || gvds_ascii_upper(*in->at) != *word)
        return false;
    bool upper = *in->at == *word && !(is_name && in->at[1] != word[1]);
    for (size_t i = 1; i < size; i++)
        if (in->at[i] != (upper ? word[i] : gvds_ascii_lower(word[i])))
            return false;
    in->at += size;
    return true;
}

static struct item next_item(struct gvds_scanner *format)
{
    struct item item = {.is_filled = !take_word(format, "FM", false)};
    item.text = (struct gvds_scanner){format->at, format->at};
    for (const struct keyword *keyword = keywords; keyword < keywords + GVDS_COUNT(keywords);
         keyword++) {
        if (take_word(format, keyword->text,
                      keyword->field == MONTH_NAME || keyword->field == DAY_NAME)) {
            item.keyword = keyword;
            item.ordinal = take_word(format, "TH", false) ? format->at[-2] : '\0';
            return item;
        }
    }
    item.text = gvds_template_literal(format);
    return item;
}

struct gvds_scanner gvds_template_literal(struct gvds_scanner *format)
{
    struct gvds_scanner text = {format->at, format->at};
    if (gvds_scanner_take(format, '"')) {
        const char *close = memchr(format->at, '"', gvds_scanner_left(format));
        text = (struct gvds_scanner){format->at, close ? close : format->end};
        format->at = text.end + (close != NULL);
    } else if (format->at < format->end) {
        text.at += gvds_scanner_left(format) > 1 && memcmp(format->at, "\\\"", 2) == 0;
        text.end = format->at = text.at + gvds_utf8_size(*text.at);
    }
    return text;
}

static void set_clock(int64_t *fields, int64_t time)
{
    fields[HOUR] = time / GVDS_HOUR_US;
    fields[HOUR_OF_12] = fields[HOUR] % 12 ? fields[HOUR] % 12 : 12;
    fields[MERIDIEM] = fields[HOUR] % 24 >= 12;
    fields[MINUTE] = time / GVDS_MINUTE_US % 60;
    fields[SECOND_OF_DAY] = time / GVDS_SECOND_US;
    fields[SECOND] = fields[SECOND_OF_DAY] % 60;
    fields[MICROSECOND] = time % GVDS_SECOND_US;
    fields[MILLISECOND] = fields[MICROSECOND] / 1000;
}

static void set_calendar(int64_t *fields, int64_t days)
{
    struct gvds_civil civil = gvds_civil_from_date(days);
    int iso_year;
    fields[ISO_WEEK] = gvds_iso_week(days, &iso_year);
    fields[ISO_YEAR] = iso_year > 0 ? iso_year : 1 - iso_year;
    fields[ERA] = civil.year <= 0;
    fields[YEAR] = fields[ERA] ? 1 - civil.year : civil.year;
    fields[CENTURY] = (fields[YEAR] + 99) / 100 * (fields[ERA] ? -1 : 1);
    fields[MONTH] = fields[MONTH_NAME] = civil.month;
    fields[QUARTER] = (civil.month + 2) / 3;
    fields[DAY] = civil.day;
    fields[DAY_OF_YEAR] = gvds_day_of_year(days);
    fields[DAY_OF_WEEK] = fields[DAY_NAME] = gvds_weekday(days) + 1;
    fields[ISO_DAY_OF_WEEK] = gvds_weekday(days - 1) + 1;
    fields[WEEK_OF_MONTH] = (civil.day + 6) / 7;
    fields[WEEK_OF_YEAR] = (fields[DAY_OF_YEAR] + 6) / 7;
    fields[JULIAN_DAY] = days + 2440588;
}

static const char *word_for(const struct keyword *keyword, int64_t value)
{
    bool has_points = keyword->width > 2;
    switch (keyword->field) {
    case MONTH_NAME:
        return gvds_month_names[value - 1];
    case DAY_NAME:
        return gvds_day_names[value - 1];
    case MERIDIEM:
        return has_points ? (value ? "P.M." : "A.M.") : (value ? "PM" : "AM");
    case ERA:
        return has_points ? (value ? "B.C." : "A.D.") : (value ? "BC" : "AD");
    case ZONE_NAME:
        return value ? "UTC" : "";
    default:
        return "+00";
    }
}

/* In the case that the keyword was written in. */
static char *put_word(char *out, const struct item *item, int64_t value)
{
    const char *word = word_for(item->keyword, value);
    int i = 0;
    for (; word[i] && i < item->keyword->width; i++)
        *out++ = item->text.at[0] >= 'a' || (i && item->text.at[1] >= 'a')
                     ? gvds_ascii_lower(word[i])
                     : gvds_ascii_upper(word[i]);
    bool pads = item->is_filled && item->keyword->field <= DAY_NAME;
    return gvds_put_repeated(out, ' ', pads ? (size_t)(item->keyword->width - i) : 0);
}

static char *put_number(char *out, const struct item *item, int64_t value)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    const struct keyword *keyword = item->keyword;
    uint64_t number =
        gvds_magnitude(keyword->modulus ? value % keyword->modulus : value) / keyword->divisor;
    bool is_fraction = keyword->field == MILLISECOND || keyword->field == MICROSECOND;
    bool pads = (item->is_filled && !(value < 0 && keyword->field == DAY)) || is_fraction;
    out = gvds_put_digits(gvds_put_string(out, value < 0 ? "-" : ""), number,
                          pads ? keyword->width - (value < 0 && is_fraction) : 1);
    const char *ending = endings[number % 10 > 3 || number / 10 % 10 == 1 ? 0 : number % 10];
    for (; item->ordinal && *ending; ending++)
        *out++ = item->ordinal == 'T' ? gvds_ascii_upper(*ending) : *ending;
    return out;
}

static bool fail_keyword(struct gvds_invocation *call, const struct keyword *keyword,
                         const char *why)
{
    return gvds_fail(call->eval->diag, GVDS_STATE_BAD_DATETIME, "%s in the format of %s %s",
                     keyword->text, call->function->signature.name, why);
}

static bool to_char(struct gvds_invocation *call)
{
    const struct gvds_value *value = call->args;
    bool is_interval = value->kind == GVDS_INTERVAL;
    if (!call->args[1].size || (!is_interval && !gvds_time_is_finite(value->integer)))
        return true;
    int64_t fields[FIELD_COUNT] = {[ZONE_NAME] = value->kind == GVDS_TIMESTAMPTZ};
    if (is_interval) {
        struct gvds_interval interval = gvds_interval_of(value);
        fields[YEAR] = interval.months / 12;
        fields[MONTH] = interval.months % 12;
        fields[DAY] = interval.days;
        set_clock(fields, interval.microseconds);
    } else {
        set_calendar(fields, gvds_floor_divide(value->integer, GVDS_DAY_US));
        set_clock(fields, gvds_floor_modulo(value->integer, GVDS_DAY_US));
    }
    struct gvds_buffer out = {0};
    for (struct gvds_scanner format = gvds_scanner_of(&call->args[1]); format.at < format.end;) {
        struct item item = next_item(&format);
        char scratch[GVDS_SHORT_TEXT_BYTES];
        if (item.keyword) {
            enum field field = item.keyword->field;
            if (is_interval && field > SECOND_OF_DAY && field != MERIDIEM) {
                gvds_buffer_free(&out);
                return fail_keyword(call, item.keyword, "has no meaning for an interval");
            }
            item.text.end =
                (field < MONTH_NAME ? put_number : put_word)(scratch, &item, fields[field]);
            item.text.at = scratch;
        }
        gvds_buffer_add(&out, item.text.at, gvds_scanner_left(&item.text));
    }
    return gvds_give_buffer(call, &out);
}

static bool read_word(struct gvds_scanner *in, const struct keyword *keyword, int64_t *value)
{
    int first = keyword->field <= DAY_NAME;
    int last = keyword->field == MONTH_NAME ? 12 : keyword->field == DAY_NAME ? 7 : 1;
    for (*value = first; *value <= last; ++*value) {
        const char *word = word_for(keyword, *value);
        size_t size = strnlen(word, (size_t)keyword->width);
        if (size <= gvds_scanner_left(in) &&
            gvds_scanner_abbreviates((struct gvds_scanner){in->at, in->at + size}, word)) {
            in->at += size;
            return true;
        }
    }
    return false;
}

/* A number runs on past its width, unless another number follows at once. */
static bool read_number(struct gvds_scanner *in, const struct item *item,
                        struct gvds_scanner format, int64_t *value)
{
    const struct keyword *keyword = item->keyword, *next = next_item(&format).keyword;
    struct gvds_scanner digits = *in;
    bool is_fixed = next && next->field < MONTH_NAME && item->is_filled && !item->ordinal;
    if (is_fixed && gvds_scanner_left(in) > (size_t)keyword->width)
        digits.end = digits.at + keyword->width;
    uint64_t number;
    size_t count = gvds_scanner_digits(&digits, &number);
    in->at = digits.at;
    if (item->ordinal)
        gvds_scanner_run(in, gvds_ascii_is_letter);
    *value = count > 9 ? 999999999 : (int64_t)number;
    size_t places = keyword->field == MILLISECOND ? 3 : keyword->field == MICROSECOND ? 6 : 0;
    if (count < places)
        *value *= (int64_t)gvds_powers_of_ten[places - count];
    if (keyword->modulus && *value < keyword->modulus && count < 4) { /* the year nearest to 2020 */
        int64_t earliest = keyword->width == 1 ? 2000 : 2020 - keyword->modulus / 2;
        *value = earliest + gvds_floor_modulo(*value - earliest, keyword->modulus);
    }
    return count;
}

static bool is_separator(char c)
{
    return c >= ' ' && c <= '~' && !gvds_ascii_is_letter(c) && !gvds_ascii_is_digit(c);
}

/* A separator in the format skips at most one of any kind. Other text skips as many characters. */
static void skip_literal(struct gvds_scanner *in, struct gvds_scanner literal)
{
    size_t count = gvds_utf8_count(literal.at, gvds_scanner_left(&literal));
    if (count != 1 || !is_separator(*literal.at) || is_separator(gvds_scanner_peek(in)))
        in->at += gvds_utf8_prefix(in->at, gvds_scanner_left(in), count);
}

static bool give_fields(struct gvds_invocation *call, const int64_t *fields)
{
    int64_t hour = fields[HOUR_OF_12] ? fields[HOUR_OF_12] : fields[HOUR];
    int64_t month = fields[MONTH_NAME] ? fields[MONTH_NAME] : fields[MONTH];
    struct gvds_civil civil = {
        .year = (int)(fields[ERA] && fields[YEAR] ? 1 - fields[YEAR] : fields[YEAR]),
        .month = month ? (int)month : 1,
        .day = fields[DAY] ? (int)fields[DAY] : 1,
        .hour = (int)(fields[HOUR_OF_12] || fields[MERIDIEM] ? hour % 12 + 12 * fields[MERIDIEM]
                                                             : hour),
        .minute = (int)fields[MINUTE],
        .second = (int)fields[SECOND],
    };
    int64_t fraction = fields[MILLISECOND] * 1000 + fields[MICROSECOND];
    if (!gvds_civil_is_valid(&civil) || fraction >= GVDS_SECOND_US || fields[DAY_OF_YEAR] > 366 ||
        fields[SECOND_OF_DAY] >= 86400)
        return gvds_fail_range(call->eval->diag, call->kind);
    if (hour > 12 && (fields[HOUR_OF_12] || fields[MERIDIEM]))
        return gvds_fail(call->eval->diag, GVDS_STATE_BAD_DATETIME,
                         "hour %d is not on the 12-hour clock", (int)hour);
    int64_t result = gvds_civil_to_date(&civil);
    if (fields[DAY_OF_YEAR] && !fields[DAY])
        result += fields[DAY_OF_YEAR] - gvds_day_of_year(result);
    int64_t time =
        fields[SECOND_OF_DAY] ? fields[SECOND_OF_DAY] * GVDS_SECOND_US : gvds_civil_to_time(&civil);
    bool ok = call->kind == GVDS_DATE ? gvds_date_in_range(result)
                                      : gvds_timestamp_join(result, time + fraction, &result);
    return ok ? gvds_give_integer(call, result) : gvds_fail_range(call->eval->diag, call->kind);
}

static bool from_char(struct gvds_invocation *call)
{
    struct gvds_scanner in = gvds_scanner_of(call->args), format = gvds_scanner_of(&call->args[1]);
    int64_t fields[FIELD_COUNT] = {0};
    gvds_scanner_trim(&in);
    while (format.at < format.end && in.at < in.end) {
        struct item item = next_item(&format);
        if (!item.keyword) {
            skip_literal(&in, item.text);
            continue;
        }
        enum field field = item.keyword->field;
        if ((field > DAY_OF_WEEK && field < MONTH_NAME) || field > ERA)
            return fail_keyword(call, item.keyword, "is only for to_char");
        gvds_scanner_run(&in, gvds_ascii_is_space);
        if (field < MONTH_NAME ? !read_number(&in, &item, format, &fields[field])
                               : !read_word(&in, item.keyword, &fields[field]))
            return fail_keyword(call, item.keyword, "does not match the text");
        gvds_scanner_run(&in, gvds_ascii_is_space);
    }
    return give_fields(call, fields);
}

const struct gvds_function gvds_datetime_format_functions[] = {
    {SIGNATURE("to_char", TEXT, TIMESTAMP, TEXT), .run = to_char},
    {SIGNATURE("to_char", TEXT, TIMESTAMPTZ, TEXT), .run = to_char},
    {SIGNATURE("to_char", TEXT, INTERVAL, TEXT), .run = to_char},
    {SIGNATURE("to_date", DATE, TEXT, TEXT), .run = from_char},
    {SIGNATURE("to_timestamp", TIMESTAMPTZ, TEXT, TEXT), .run = from_char},
    {.signature.name = NULL},
};
