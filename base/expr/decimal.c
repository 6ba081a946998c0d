/* The two forms of a decimal. Wide ones are worked on as text, so they can have any width. */
#include "base/expr/decimal.h"

#include <limits.h>
#include <math.h>

#include "base/expr/cast.h"
#include "base/expr/forms.h"

char *gvds_put_narrow_decimal(char *out, int64_t unscaled, int scale)
{
    if (!scale)
        return gvds_put_integer(out, unscaled);
    uint64_t magnitude = gvds_magnitude(unscaled);
    uint64_t unit = scale < 20 ? gvds_powers_of_ten[scale] : UINT64_MAX;
    *out = '-';
    out = gvds_put_digits(out + (unscaled < 0), magnitude / unit, 1);
    *out = '.';
    return gvds_put_digits(out + 1, magnitude % unit, scale);
}

static int64_t length_of(struct gvds_scanner run)
{
    return run.end - run.at;
}

/* Counts from the first digit written. There are zeros beyond both ends. */
static char digit_at(const struct gvds_numeral *numeral, int64_t index)
{
    int64_t whole = length_of(numeral->whole);
    if (index < 0 || index >= whole + length_of(numeral->fraction))
        return '0';
    return index < whole ? numeral->whole.at[index] : numeral->fraction.at[index - whole];
}

/* The index of the first digit from `index` on that is not 0, or -1. */
static int64_t next_significant(const struct gvds_numeral *numeral, int64_t index)
{
    int64_t count = length_of(numeral->whole) + length_of(numeral->fraction);
    for (index = index < 0 ? 0 : index; index < count; index++)
        if (digit_at(numeral, index) != '0')
            return index;
    return -1;
}

/* `value` is finite. */
static struct gvds_numeral numeral_of(const struct gvds_value *value,
                                      char scratch[GVDS_SHORT_TEXT_BYTES])
{
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    struct gvds_numeral numeral;
    gvds_read_numeral((struct gvds_scanner){text, text + size}, &numeral);
    return numeral;
}

static bool make_narrow(unsigned __int128 magnitude, bool negative, int64_t scale,
                        struct gvds_value *value)
{
    if (magnitude > (uint64_t)INT64_MAX + negative || scale < 0 ||
        scale > GVDS_DECIMAL_NARROW_SCALE)
        return false;
    *value = gvds_decimal((int64_t)(negative ? -magnitude : magnitude), (int)scale);
    return true;
}

/* Reads the digits alone, as a narrow decimal of this scale. */
static bool numeral_to_narrow(const struct gvds_numeral *numeral, int64_t scale,
                              struct gvds_value *value)
{
    uint64_t magnitude = 0;
    for (const char *at = numeral->whole.at; at < numeral->fraction.end; at++) {
        if (*at == '.')
            continue;
        if (magnitude > INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    }
    return make_narrow(magnitude, numeral->negative, scale, value);
}

/* The value of text that is already as PostgreSQL would print it. */
static struct gvds_value from_canonical(const char *start, const char *end)
{
    struct gvds_numeral numeral;
    struct gvds_value value;
    if (gvds_read_numeral((struct gvds_scanner){start, end}, &numeral) &&
        numeral_to_narrow(&numeral, length_of(numeral.fraction), &value))
        return value;
    value = gvds_bytes(GVDS_DECIMAL, start, (size_t)(end - start));
    value.is_wide = true;
    return value;
}

/* Writes the numeral with `scale` digits after the point, which must lose none but zeros. */
static bool from_numeral(const struct gvds_numeral *numeral, int64_t scale,
                         struct gvds_value *value, struct gvds_arena *arena)
{
    int64_t point = length_of(numeral->whole) + numeral->exponent;
    int64_t first = next_significant(numeral, 0);
    bool negative = numeral->negative && first >= 0;
    if (first < 0 || first >= point)
        first = point - 1;
    char *text = gvds_arena_bytes(arena, (size_t)(point - first + scale + 2)), *out = text;
    if (!text)
        return false;
    if (negative)
        *out++ = '-';
    for (int64_t i = first; i < point + scale; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = digit_at(numeral, i);
    }
    *value = from_canonical(text, out);
    return true;
}

struct gvds_value gvds_decimal_nonfinite(double real)
{
    const char *text = isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
    return from_canonical(text, text + strlen(text));
}

enum gvds_reading gvds_read_decimal(struct gvds_scanner in, struct gvds_value *value,
                                    struct gvds_arena *arena)
{
    struct gvds_numeral numeral;
    if (!gvds_read_numeral(in, &numeral)) {
        double real;
        if (!gvds_read_nonfinite(in, &real))
            return GVDS_READ_MALFORMED;
        *value = gvds_decimal_nonfinite(real);
        return GVDS_READ_OK;
    }
    int64_t scale = length_of(numeral.fraction) - numeral.exponent;
    if (numeral_to_narrow(&numeral, scale, value))
        return GVDS_READ_OK;
    int64_t first = next_significant(&numeral, 0);
    if (scale > GVDS_DECIMAL_MAX_SCALE ||
        (first >= 0 &&
         length_of(numeral.whole) + numeral.exponent - first > GVDS_DECIMAL_MAX_WHOLE))
        return GVDS_READ_OUT_OF_RANGE;
    return from_numeral(&numeral, scale < 0 ? 0 : scale, value, arena) ? GVDS_READ_OK
                                                                       : GVDS_READ_NO_MEMORY;
}

bool gvds_decimal_to_parts(const struct gvds_value *value, struct gvds_decimal_parts *parts)
{
    if (!value->is_wide) {
        *parts = (struct gvds_decimal_parts){gvds_magnitude(value->integer), value->scale,
                                             value->integer < 0};
        return true;
    }
    struct gvds_numeral numeral;
    if (!gvds_read_numeral(gvds_scanner_of(value), &numeral))
        return false;
    *parts = (struct gvds_decimal_parts){0, (int)length_of(numeral.fraction), numeral.negative};
    for (const char *at = numeral.whole.at; at < numeral.fraction.end; at++)
        if (*at != '.' && (__builtin_mul_overflow(parts->magnitude, 10, &parts->magnitude) ||
                           __builtin_add_overflow(parts->magnitude, *at - '0', &parts->magnitude)))
            return false;
    return true;
}

bool gvds_decimal_from_parts(struct gvds_decimal_parts parts, struct gvds_value *value,
                             struct gvds_arena *arena)
{
    if (make_narrow(parts.magnitude, parts.negative, parts.scale, value))
        return true;
    const uint64_t unit = gvds_powers_of_ten[19];
    unsigned __int128 high = parts.magnitude / unit;
    char digits[40], *end = gvds_put_digits(digits, (uint64_t)(high / unit), 1);
    end = gvds_put_digits(end, (uint64_t)(high % unit), 19);
    end = gvds_put_digits(end, (uint64_t)(parts.magnitude % unit), 19);
    struct gvds_numeral numeral = {parts.negative, {digits, end}, {end, end}, -parts.scale};
    return from_numeral(&numeral, parts.scale < 0 ? 0 : parts.scale, value, arena);
}

static bool rounds_away(enum gvds_rounding rounding, bool negative, bool has_rest, bool has_half)
{
    if (rounding == GVDS_ROUND_NEAREST)
        return has_half;
    return has_rest && rounding == (negative ? GVDS_ROUND_DOWN : GVDS_ROUND_UP);
}

static bool round_as_text(struct gvds_value *value, int scale, enum gvds_rounding rounding,
                          struct gvds_arena *arena)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    struct gvds_numeral numeral = numeral_of(value, scratch);
    int64_t cut = length_of(numeral.whole) + scale, kept = cut < 0 ? 0 : cut;
    char *digits = gvds_arena_bytes(arena, (size_t)kept + 1);
    if (!digits)
        return false;
    bool carry = rounds_away(rounding, numeral.negative, next_significant(&numeral, cut) >= 0,
                             digit_at(&numeral, cut) >= '5');
    for (int64_t i = kept; i >= 0; i--) {
        int digit = digit_at(&numeral, i - 1) - '0' + carry;
        carry = digit == 10;
        digits[i] = (char)('0' + digit % 10);
    }
    const char *end = digits + kept + 1;
    numeral = (struct gvds_numeral){numeral.negative, {digits, end}, {end, end}, -scale};
    return from_numeral(&numeral, scale < 0 ? 0 : scale, value, arena);
}

bool gvds_decimal_round(struct gvds_value *value, int scale, enum gvds_rounding rounding,
                        struct gvds_arena *arena)
{
    int added = scale - value->scale;
    if (value->is_wide || added < -19 || added > 19)
        return !gvds_decimal_is_finite(value) || round_as_text(value, scale, rounding, arena);
    uint64_t magnitude = gvds_magnitude(value->integer);
    struct gvds_decimal_parts parts = {.scale = scale, .negative = value->integer < 0};
    if (added >= 0) {
        parts.magnitude = (unsigned __int128)magnitude * gvds_powers_of_ten[added];
    } else {
        uint64_t unit = gvds_powers_of_ten[-added], rest = magnitude % unit;
        parts.magnitude =
            magnitude / unit + rounds_away(rounding, parts.negative, rest, rest >= unit / 2);
    }
    return gvds_decimal_from_parts(parts, value, arena);
}

bool gvds_decimal_negate(struct gvds_value *value, struct gvds_arena *arena)
{
    if (!value->is_wide && value->integer != INT64_MIN) {
        value->integer = -value->integer;
        return true;
    }
    if (!gvds_decimal_is_finite(value)) {
        if (!gvds_decimal_is_nan(value))
            *value = gvds_decimal_nonfinite(-gvds_decimal_sign(value));
        return true;
    }
    char scratch[GVDS_SHORT_TEXT_BYTES];
    struct gvds_numeral numeral = numeral_of(value, scratch);
    numeral.negative = !numeral.negative;
    return from_numeral(&numeral, length_of(numeral.fraction), value, arena);
}

bool gvds_decimal_is_finite(const struct gvds_value *value)
{
    return !value->is_wide || gvds_ascii_is_digit(value->bytes[value->size - 1]);
}

bool gvds_decimal_is_nan(const struct gvds_value *value)
{
    return value->is_wide && value->bytes[0] == 'N';
}

int gvds_decimal_sign(const struct gvds_value *value)
{
    if (!value->is_wide)
        return (value->integer > 0) - (value->integer < 0);
    for (uint32_t i = 0; i < value->size; i++)
        if (value->bytes[i] != '0' && value->bytes[i] != '.')
            return value->bytes[i] == '-' ? -1 : 1;
    return 0;
}

int gvds_decimal_scale(const struct gvds_value *value)
{
    if (!value->is_wide)
        return value->scale;
    const char *point = memchr(value->bytes, '.', value->size);
    return point ? (int)(value->bytes + value->size - point - 1) : 0;
}

int gvds_decimal_order(const struct gvds_value *value)
{
    if (!gvds_decimal_sign(value))
        return INT_MIN;
    if (!value->is_wide)
        return gvds_digit_count(gvds_magnitude(value->integer)) - value->scale;
    char scratch[GVDS_SHORT_TEXT_BYTES];
    struct gvds_numeral numeral = numeral_of(value, scratch);
    return (int)(length_of(numeral.whole) - next_significant(&numeral, 0));
}

/* Orders -Infinity, negatives, zero, positives, Infinity and NaN. */
static int rank(const struct gvds_value *value)
{
    int sign = gvds_decimal_sign(value);
    return gvds_decimal_is_finite(value) ? sign : 2 * sign + gvds_decimal_is_nan(value);
}

static int compare_magnitudes(const struct gvds_value *a, const struct gvds_value *b)
{
    char scratch[2][GVDS_SHORT_TEXT_BYTES];
    struct gvds_numeral left = numeral_of(a, scratch[0]), right = numeral_of(b, scratch[1]);
    int64_t whole = length_of(left.whole), order = whole - length_of(right.whole);
    int64_t scale = length_of(left.fraction) > length_of(right.fraction)
                        ? length_of(left.fraction)
                        : length_of(right.fraction);
    for (int64_t i = 0; !order && i < whole + scale; i++)
        order = digit_at(&left, i) - digit_at(&right, i);
    return (order > 0) - (order < 0);
}

int gvds_decimal_compare(const struct gvds_value *a, const struct gvds_value *b)
{
    int gap = a->scale - b->scale;
    if (!a->is_wide && !b->is_wide && gap > -19 && gap < 19) {
        __int128 left = (__int128)a->integer * gvds_powers_of_ten[gap < 0 ? -gap : 0];
        __int128 right = (__int128)b->integer * gvds_powers_of_ten[gap > 0 ? gap : 0];
        return (left > right) - (left < right);
    }
    int left = rank(a), right = rank(b);
    if (left != right)
        return left < right ? -1 : 1;
    return gvds_decimal_is_finite(a) ? left * compare_magnitudes(a, b) : 0;
}

struct gvds_value gvds_decimal_trim(const struct gvds_value *value)
{
    if (!value->is_wide) {
        struct gvds_value trimmed = *value;
        for (; trimmed.scale && trimmed.integer % 10 == 0; trimmed.scale--)
            trimmed.integer /= 10;
        return trimmed;
    }
    const char *end = value->bytes + value->size;
    if (gvds_decimal_scale(value)) {
        while (end[-1] == '0')
            end--;
        end -= end[-1] == '.';
    }
    return from_canonical(value->bytes, end);
}

double gvds_decimal_stand_in(const struct gvds_value *value)
{
    if (gvds_decimal_is_finite(value))
        return gvds_decimal_sign(value);
    return gvds_decimal_is_nan(value) ? NAN : gvds_decimal_sign(value) * (double)INFINITY;
}
