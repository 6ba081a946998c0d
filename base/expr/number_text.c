/* Integers and floats as text. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/expr/forms.h"

const uint64_t gvds_powers_of_ten[20] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
    10000000000000000000U,
};

char *gvds_put_digits(char *out, uint64_t number, int width)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    if (width == 2 && number < 100) /* most of a date or a time */
        return (char *)memcpy(out, pairs + number * 2, 2) + 2;
    int count = gvds_digit_count(number);
    char *end = out + (count > width ? count : width), *at = end;
    for (; at - out >= 2; number /= 100)
        memcpy(at -= 2, pairs + number % 100 * 2, 2);
    if (at > out)
        *out = (char)('0' + number);
    return end;
}

char *gvds_put_integer(char *out, int64_t integer)
{
    *out = '-';
    return gvds_put_digits(out + (integer < 0), gvds_magnitude(integer), 1);
}

enum gvds_reading gvds_read_integer(struct gvds_scanner in, enum gvds_kind kind, int64_t *integer)
{
    bool negative = gvds_scanner_sign(&in);
    uint64_t magnitude;
    if (!gvds_scanner_digits(&in, &magnitude))
        return GVDS_READ_MALFORMED;
    *integer = (int64_t)(negative ? -magnitude : magnitude);
    bool fits = magnitude <= (uint64_t)INT64_MAX + negative && gvds_integer_fits(kind, *integer);
    return !fits ? GVDS_READ_OUT_OF_RANGE : in.at < in.end ? GVDS_READ_MALFORMED : GVDS_READ_OK;
}

bool gvds_read_numeral(struct gvds_scanner in, struct gvds_numeral *numeral)
{
    *numeral = (struct gvds_numeral){.negative = gvds_scanner_sign(&in)};
    numeral->whole = gvds_scanner_run(&in, gvds_ascii_is_digit);
    gvds_scanner_take(&in, '.');
    numeral->fraction = gvds_scanner_run(&in, gvds_ascii_is_digit);
    if (gvds_scanner_take(&in, 'e') || gvds_scanner_take(&in, 'E')) {
        bool negative = gvds_scanner_sign(&in);
        uint64_t exponent;
        if (!gvds_scanner_digits(&in, &exponent))
            return false;
        numeral->exponent = (exponent > INT32_MAX ? INT32_MAX : (int64_t)exponent);
        numeral->exponent *= negative ? -1 : 1;
    }
    return in.at == in.end &&
           gvds_scanner_left(&numeral->whole) + gvds_scanner_left(&numeral->fraction) > 0;
}

bool gvds_read_nonfinite(struct gvds_scanner in, double *real)
{
    if (gvds_scanner_is(in, "nan")) {
        *real = NAN;
        return true;
    }
    *real = gvds_scanner_sign(&in) ? -INFINITY : INFINITY;
    return gvds_scanner_is(in, "infinity") || gvds_scanner_is(in, "inf");
}

/* A double's rounding depends on at most 767 digits, and on whether any later one is not 0. */
enum {
    DECIDING_DIGITS = 768
};

/* Gives the C library digits and an exponent but no point, which is the locale's to spell. */
static enum gvds_reading round_numeral(const struct gvds_numeral *numeral, enum gvds_kind kind,
                                       double *real)
{
    char text[DECIDING_DIGITS + 32], *out = text;
    int64_t exponent = numeral->exponent - (int64_t)gvds_scanner_left(&numeral->fraction);
    bool inexact = false;
    for (const char *at = numeral->whole.at; at < numeral->fraction.end; at++) {
        if (*at == '.' || (*at == '0' && out == text))
            continue;
        if (out - text < DECIDING_DIGITS) {
            *out++ = *at;
        } else {
            inexact |= *at != '0';
            exponent++;
        }
    }
    *real = 0;
    if (out == text)
        return GVDS_READ_OK;
    uint64_t digits;
    gvds_scanner_digits(&(struct gvds_scanner){text, out}, &digits);
    if (kind == GVDS_FLOAT64 && digits < UINT64_C(1) << DBL_MANT_DIG && llabs(exponent) < 20) {
        /* Both operands are exact, so this rounds once. */
        double power = (double)gvds_powers_of_ten[llabs(exponent)];
        *real = exponent < 0 ? (double)digits / power : (double)digits * power;
        return GVDS_READ_OK;
    }
    *gvds_put_integer(gvds_put_string(out, inexact ? "1e" : "e"), exponent - inexact) = '\0';
    *real = kind == GVDS_FLOAT32 ? strtof(text, NULL) : strtod(text, NULL);
    return *real == 0 || isinf(*real) ? GVDS_READ_OUT_OF_RANGE : GVDS_READ_OK;
}

enum gvds_reading gvds_read_float(struct gvds_scanner in, enum gvds_kind kind, double *real)
{
    struct gvds_numeral numeral;
    if (!gvds_read_numeral(in, &numeral))
        return gvds_read_nonfinite(in, real) ? GVDS_READ_OK : GVDS_READ_MALFORMED;
    enum gvds_reading reading = round_numeral(&numeral, kind, real);
    *real = numeral.negative ? -*real : *real;
    return reading;
}

/* The whole part of a product. */
struct scaled {
    uint64_t whole;
    bool exact;
};

/* Enough for 55 bits times 5^341, or times 2^680. */
enum {
    LIMBS = 14
};

static void multiply_limbs(uint64_t *limbs, uint64_t base, int times)
{
    while (times > 0) {
        uint64_t factor = 1;
        for (; times > 0 && factor < UINT64_MAX / 5; times--)
            factor *= base;
        unsigned __int128 carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64)
            limbs[i] = (uint64_t)(carry += (unsigned __int128)limbs[i] * factor);
    }
}

/* Returns whether nothing was left over. */
static bool divide_limbs(uint64_t *limbs, uint64_t base, int times)
{
    bool exact = true;
    while (times > 0) {
        uint64_t divisor = 1;
        for (; times > 0 && divisor < UINT64_MAX / 5; times--)
            divisor *= base;
        unsigned __int128 rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--) {
            rest = rest << 64 | limbs[i];
            limbs[i] = (uint64_t)(rest / divisor);
            rest %= divisor;
        }
        exact &= !rest;
    }
    return exact;
}

static uint64_t power_of_five(int exponent)
{
    return gvds_powers_of_ten[exponent] >> exponent;
}

/* `number` * 2^`twos` * 10^`tens`, which must be below 2^64. */
static struct scaled scale(uint64_t number, int twos, int tens)
{
    twos += tens;
    if (tens >= 0 && tens <= 30 && twos <= 0) { /* 55 bits times 5^30 fit in 128 */
        unsigned __int128 product =
            (unsigned __int128)number * power_of_five(tens / 2) * power_of_five((tens + 1) / 2);
        return (struct scaled){(uint64_t)(product >> -twos), product >> -twos << -twos == product};
    }
    uint64_t limbs[LIMBS] = {number};
    multiply_limbs(limbs, 5, tens);
    multiply_limbs(limbs, 2, twos);
    bool exact = divide_limbs(limbs, 5, -tens);
    exact &= divide_limbs(limbs, 2, -twos);
    return (struct scaled){limbs[0], exact};
}

/* A positive number as `mantissa` * 2^`twos`, which has 18 or 19 digits times 10^`tens`. */
struct binary {
    uint64_t mantissa;
    int twos, tens;
    bool starts_binade; /* the float below is half as far as the one above */
};

static struct binary take_apart(double real, enum gvds_kind kind)
{
    int bits = kind == GVDS_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    int least = kind == GVDS_FLOAT32 ? FLT_MIN_EXP : DBL_MIN_EXP;
    int exponent;
    double fraction = frexp(real, &exponent);
    int twos = (exponent < least ? least : exponent) - bits;
    return (struct binary){.mantissa = (uint64_t)ldexp(real, -twos),
                           .twos = twos,
                           .tens = 17 - (int)floor((exponent - 1) * 0.30102999566398120),
                           .starts_binade = fraction == 0.5 && exponent > least};
}

/* Drops the last `count` digits, rounding half to even. */
static uint64_t drop_digits(struct scaled number, int count)
{
    uint64_t unit = gvds_powers_of_ten[count];
    uint64_t kept = number.whole / unit, rest = number.whole % unit;
    return kept + (rest > unit / 2 || (rest == unit / 2 && (!number.exact || kept % 2)));
}

/* The fewest digits that are strictly nearer to `real` than to its neighbours. */
static uint64_t shortest_digits(double real, enum gvds_kind kind, int *exponent)
{
    struct binary binary = take_apart(real, kind);
    uint64_t quarters = binary.mantissa * 4;
    uint64_t below = scale(quarters - 2 + binary.starts_binade, binary.twos - 2, binary.tens).whole;
    struct scaled above = scale(quarters + 2, binary.twos - 2, binary.tens);
    int dropped = 0;
    uint64_t last = above.whole - above.exact;
    for (; last / 10000 > below / 10000; dropped += 4) {
        last /= 10000;
        below /= 10000;
    }
    for (; last / 10 > below / 10; dropped++) {
        last /= 10;
        below /= 10;
    }
    *exponent = dropped - binary.tens;
    uint64_t digits = drop_digits(scale(quarters, binary.twos - 2, binary.tens), dropped);
    return digits + (digits == below);
}

char *gvds_put_float(char *out, double real, enum gvds_kind kind)
{
    if (isnan(real))
        return gvds_put_string(out, "NaN");
    if (signbit(real))
        *out++ = '-';
    if (isinf(real) || real == 0)
        return gvds_put_string(out, real == 0 ? "0" : "Infinity");
    int exponent;
    uint64_t digits = shortest_digits(fabs(real), kind, &exponent);
    int after_first = gvds_digit_count(digits) - 1, leading = exponent + after_first;
    if (leading >= -4 && leading < (kind == GVDS_FLOAT32 ? FLT_DIG : DBL_DIG))
        return exponent < 0 ? gvds_put_narrow_decimal(out, (int64_t)digits, -exponent)
                            : gvds_put_digits(out, digits * gvds_powers_of_ten[exponent], 1);
    out = gvds_put_narrow_decimal(out, (int64_t)digits, after_first);
    return gvds_put_digits(gvds_put_string(out, leading < 0 ? "e-" : "e+"), abs(leading), 2);
}

char *gvds_put_float_rounded(char *out, double real, int digits)
{
    if (real == 0)
        return gvds_put_string(out, "0");
    struct binary binary = take_apart(fabs(real), GVDS_FLOAT64);
    struct scaled number = scale(binary.mantissa, binary.twos, binary.tens);
    int dropped = gvds_digit_count(number.whole) - digits;
    int64_t kept = (int64_t)drop_digits(number, dropped);
    for (; kept % 10 == 0; kept /= 10)
        dropped++;
    out = gvds_put_integer(out, real < 0 ? -kept : kept);
    return gvds_put_integer(gvds_put_string(out, "e"), dropped - binary.tens);
}
