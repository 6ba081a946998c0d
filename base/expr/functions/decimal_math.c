/*
 * Roots, powers and logarithms of decimals. PostgreSQL picks a scale that shows at least sixteen
 * digits. The work is done in fixed point, with guard digits beyond that.
 */
#include <math.h>

#include "base/expr/big.h"
#include "base/expr/calendar.h"
#include "base/expr/functions/library.h"

enum {
    SHOWN_DIGITS = 16,
    WORKING_SCALE = 100, /* 38 digits of a result, as many lost to cancellation, and guards */
    MAX_SCALE = 1000,
    HALVINGS = 10,
};

static struct gvds_big whole(int64_t number)
{
    return gvds_big_of(number, 0);
}

static struct gvds_big log_of_ten(void)
{
    struct gvds_value digits = gvds_string("2.30258509299404568401799145468436420760110148862877"
                                           "29760333279009675726096773524802359972050895982983");
    digits.is_wide = true;
    return gvds_big_from_value(&digits);
}

static struct gvds_big times(struct gvds_big a, struct gvds_big b)
{
    struct gvds_big product = gvds_big_multiply(a, b);
    return product.scale > WORKING_SCALE ? gvds_big_cut(product, WORKING_SCALE) : product;
}

/* 2 * artanh((x - 1) / (x + 1)), a series that is quick near 1. */
static struct gvds_big log_series(struct gvds_big x)
{
    struct gvds_big power =
        gvds_big_divide(gvds_big_subtract(x, whole(1)), gvds_big_add(x, whole(1)), WORKING_SCALE);
    struct gvds_big square = times(power, power), sum = {.overflowed = power.overflowed};
    for (int i = 1; power.count && !sum.overflowed; i += 2, power = times(power, square))
        sum = gvds_big_add(sum, gvds_big_divide(power, whole(i), WORKING_SCALE));
    return gvds_big_add(sum, sum);
}

/* e^x, by the series for x / 2^HALVINGS and repeated squaring. `x` is small. */
static struct gvds_big exp_series(struct gvds_big x)
{
    x = gvds_big_divide(x, whole(1 << HALVINGS), WORKING_SCALE);
    struct gvds_big term = whole(1), sum = term;
    for (int i = 1; term.count && !sum.overflowed; i++) {
        term = gvds_big_divide(times(term, x), whole(i), WORKING_SCALE);
        sum = gvds_big_add(sum, term);
    }
    for (int i = 0; i < HALVINGS; i++)
        sum = times(sum, sum);
    return sum;
}

/* Corrects a guess in floating point by the logarithm of x / e^guess. `x` is from 0.1 to 10. */
static struct gvds_big small_log(struct gvds_big x)
{
    struct gvds_big guess = gvds_big_of(llround(log(gvds_big_estimate(x)) * 1e15), 15);
    return gvds_big_add(guess, log_series(gvds_big_divide(x, exp_series(guess), WORKING_SCALE)));
}

static struct gvds_big logarithm(struct gvds_big x)
{
    int tens = gvds_big_order(&x);
    tens -= tens > 0;
    x.scale += tens;
    struct gvds_big rest = small_log(gvds_big_cut(x, WORKING_SCALE));
    return tens ? gvds_big_add(rest, times(log_of_ten(), whole(tens))) : rest;
}

static struct gvds_big exponential(struct gvds_big x)
{
    double tens = trunc(gvds_big_estimate(x) * M_LOG10E);
    if (!(fabs(tens) <= MAX_SCALE + 1))
        return (struct gvds_big){.overflowed = x.overflowed || !x.negative};
    if (tens != 0)
        x = gvds_big_subtract(x, times(log_of_ten(), whole((int64_t)tens)));
    x = exp_series(x);
    x.scale -= (int)tens;
    return x;
}

/* PostgreSQL's estimate of where the first digit of ln(x) lies. */
static int log_weight(struct gvds_big x)
{
    double real = gvds_big_estimate(x);
    if (real < 0.9 || real > 1.1) {
        int order = gvds_big_order(&x);
        x.scale += order;
        return (int)log10(fabs(log(gvds_big_estimate(x)) + order * M_LN10));
    }
    x = gvds_big_subtract(x, whole(1));
    return x.count ? gvds_big_order(&x) - 1 : 0;
}

/* The scale for a result whose first digit is at `weight`: no less than the first `count` have. */
static int result_scale(const struct gvds_invocation *call, size_t count, double weight)
{
    double scale = fmax(SHOWN_DIGITS - trunc(weight), 0);
    for (size_t i = 0; i < count; i++)
        scale = fmax(scale, gvds_decimal_scale(&call->args[i]));
    return (int)fmin(scale, MAX_SCALE);
}

/* Drops the guard digits first, so that an exact half, computed a little short, rounds up. */
static bool give_rounded(struct gvds_invocation *call, struct gvds_big big, int scale)
{
    int trusted = 2 * GVDS_DECIMAL_DIGITS - gvds_big_order(&big);
    return gvds_give_big(
        call, gvds_big_fit(trusted < big.scale ? gvds_big_round(big, trusted) : big, scale));
}

/* Refuses an operand too wide to work on. */
static bool check_widths(struct gvds_invocation *call)
{
    for (size_t i = 0; i < call->count; i++) {
        struct gvds_big operand = gvds_big_from_value(&call->args[i]);
        if (operand.overflowed)
            return gvds_give_big(call, operand);
    }
    return true;
}

static bool square_root(struct gvds_invocation *call)
{
    if (!gvds_check_root(call, gvds_decimal_stand_in(call->args)))
        return false;
    if (!gvds_decimal_is_finite(call->args))
        return gvds_give(call, call->args[0]);
    struct gvds_big x = gvds_big_from_value(call->args);
    int64_t groups = x.count ? gvds_floor_divide(gvds_big_order(&x) - 1, 4) + 1 : 1;
    int scale = result_scale(call, 1, (double)(2 * groups - 1));
    int most = (int)(GVDS_DECIMAL_DIGITS + 2 - 2 * groups);
    scale = x.count && most >= 0 && scale > most ? most : scale;
    return gvds_give_big(call, gvds_big_fit(gvds_big_sqrt(x, scale + 1), scale));
}

static bool natural_exponential(struct gvds_invocation *call)
{
    if (!gvds_decimal_is_finite(call->args))
        return gvds_give(call,
                         gvds_decimal_sign(call->args) < 0 ? gvds_decimal(0, 0) : call->args[0]);
    struct gvds_big x = gvds_big_from_value(call->args);
    return give_rounded(call, exponential(x),
                        result_scale(call, 1, gvds_big_estimate(x) * 0.434294481903252));
}

/* The variant is the base, or 0 for e. A second argument makes the first the base. */
static bool any_logarithm(struct gvds_invocation *call)
{
    if (!check_widths(call))
        return false;
    const struct gvds_value *number = &call->args[call->count - 1];
    struct gvds_value base = call->count == 2 ? call->args[0] : gvds_decimal(call->variant, 0);
    bool is_natural = call->count == 1 && !call->variant;
    double top = gvds_decimal_stand_in(number),
           bottom = is_natural ? 1 : gvds_decimal_stand_in(&base);
    if (!isunordered(top, bottom) && !gvds_check_logarithm(call, fmin(top, bottom)))
        return false;
    if (!isfinite(top) || !isfinite(bottom))
        return gvds_give(call, top / bottom == 0 ? gvds_decimal(0, 0)
                                                 : gvds_decimal_nonfinite(top / bottom));
    struct gvds_big x = gvds_big_from_value(number), result = logarithm(x);
    int weight = log_weight(x);
    if (!is_natural) {
        struct gvds_big of_base = logarithm(gvds_big_from_value(&base));
        if (!of_base.count)
            return gvds_fail_division(call->eval->diag);
        result = gvds_big_divide(result, of_base, WORKING_SCALE);
        weight -= log_weight(gvds_big_from_value(&base));
    }
    return give_rounded(call, result, result_scale(call, call->count, weight));
}

/* Keeps WORKING_SCALE significant digits, wherever the point is. */
static struct gvds_big floating_times(struct gvds_big a, struct gvds_big b)
{
    struct gvds_big product = gvds_big_multiply(a, b);
    int scale = WORKING_SCALE - gvds_big_order(&product);
    return scale < product.scale ? gvds_big_cut(product, scale) : product;
}

/* The result is neither huge nor tiny, and `base` is not 0 if `exponent` is negative. */
static struct gvds_big whole_power(struct gvds_big base, int64_t exponent)
{
    struct gvds_big result = whole(1);
    if (exponent < 0)
        base = gvds_big_divide(result, base, WORKING_SCALE + gvds_big_order(&base));
    for (uint64_t rest = gvds_magnitude(exponent); rest; rest >>= 1) {
        if (rest & 1)
            result = floating_times(result, base);
        base = rest > 1 ? floating_times(base, base) : base;
    }
    return result;
}

static bool nonfinite_power(struct gvds_invocation *call)
{
    double reals[2];
    for (int i = 0; i < 2; i++)
        reals[i] = gvds_decimal_is_finite(&call->args[i])
                       ? gvds_big_estimate(gvds_big_from_value(&call->args[i]))
                       : gvds_decimal_stand_in(&call->args[i]);
    double result = pow(reals[0], reals[1]);
    return gvds_check_power(call, reals[0], reals[1]) &&
           gvds_give(call, isfinite(result) ? gvds_decimal((int64_t)result, 0)
                                            : gvds_decimal_nonfinite(result));
}

static bool power(struct gvds_invocation *call)
{
    if (!check_widths(call))
        return false;
    if (!gvds_decimal_is_finite(&call->args[0]) || !gvds_decimal_is_finite(&call->args[1]))
        return nonfinite_power(call);
    struct gvds_value trimmed = gvds_decimal_trim(&call->args[1]);
    bool is_whole = !gvds_decimal_scale(&trimmed);
    if (!gvds_check_power(call, gvds_decimal_sign(call->args),
                          gvds_decimal_sign(&trimmed) * (is_whole ? 1 : 0.5)))
        return false;
    struct gvds_big base = gvds_big_from_value(call->args),
                    exponent = gvds_big_from_value(&trimmed);
    bool is_small = is_whole && !trimmed.is_wide && gvds_integer_fits(GVDS_INT32, trimmed.integer);
    if (!base.count)
        return give_rounded(call, whole(!exponent.count),
                            is_small ? result_scale(call, 1, 0) : SHOWN_DIGITS);
    if (is_small &&
        fabs(log10(fabs(gvds_big_estimate(base))) * (double)trimmed.integer) < MAX_SCALE)
        return give_rounded(call, whole_power(base, trimmed.integer), result_scale(call, 1, 0));
    bool negative = base.negative && exponent.limbs[0] % 2;
    base.negative = false;
    struct gvds_big product = times(logarithm(base), exponent), result = exponential(product);
    result.negative = negative;
    return give_rounded(
        call, result,
        is_small ? result_scale(call, 1, 0)
                 : result_scale(call, 2, gvds_big_estimate(product) * 0.434294481903252));
}

const struct gvds_function gvds_decimal_math_functions[] = {
    {SIGNATURE("sqrt", NUMERIC, NUMERIC), .run = square_root},
    {SIGNATURE("exp", NUMERIC, NUMERIC), .run = natural_exponential},
    {SIGNATURE("ln", NUMERIC, NUMERIC), .run = any_logarithm},
    {SIGNATURE("log", NUMERIC, NUMERIC, OPTIONAL, NUMERIC), .run = any_logarithm, 10},
    {SIGNATURE("log10", NUMERIC, NUMERIC), .run = any_logarithm, 10},
    {SIGNATURE("power", NUMERIC, NUMERIC, NUMERIC), .run = power},
    {.signature.name = NULL},
};
