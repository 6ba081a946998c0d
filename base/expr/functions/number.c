#include <math.h>

#include "base/expr/big.h"
#include "base/expr/functions/library.h"
#include "base/expr/operators.h"
#include "base/os/random.h"

bool gvds_give_big(struct gvds_invocation *call, struct gvds_big big)
{
    return gvds_big_to_value(big, &call->result, call->eval->arena, call->eval->diag);
}

bool gvds_check_root(struct gvds_invocation *call, double number)
{
    return !(number < 0) || gvds_fail_argument(call, "a negative number has no square root");
}

bool gvds_check_logarithm(struct gvds_invocation *call, double number)
{
    return !(number <= 0) || gvds_fail_argument(call, "only a positive number has a logarithm");
}

bool gvds_check_power(struct gvds_invocation *call, double base, double exponent)
{
    if (base == 0 && exponent < 0)
        return gvds_fail_argument(call, "zero cannot be raised to a negative power");
    return !(base < 0 && floor(exponent) < exponent) ||
           gvds_fail_argument(call, "a negative number cannot be raised to a fractional power");
}

static bool give_real(struct gvds_invocation *call, double real)
{
    return gvds_give(call, gvds_real(call->kind, real));
}

static bool absolute(struct gvds_invocation *call)
{
    if (gvds_kind_is_float(call->kind))
        return give_real(call, fabs(call->args[0].real));
    call->result = call->args[0];
    return gvds_decimal_sign(call->args) >= 0 || gvds_negate(call->eval, &call->result);
}

static bool decimal_sign(struct gvds_invocation *call)
{
    return gvds_give(call, gvds_decimal_is_nan(call->args)
                               ? call->args[0]
                               : gvds_decimal(gvds_decimal_sign(call->args), 0));
}

static bool round_decimal(struct gvds_invocation *call)
{
    enum {
        MOST_PLACES = 2000
    };
    int64_t places = call->count == 2 ? call->args[1].integer : 0;
    places = places > MOST_PLACES ? MOST_PLACES : places < -MOST_PLACES ? -MOST_PLACES : places;
    call->result = call->args[0];
    return gvds_decimal_round(&call->result, (int)places, call->variant, call->eval->arena);
}

static bool scale(struct gvds_invocation *call)
{
    return !gvds_decimal_is_finite(call->args) ||
           gvds_give_integer(call, gvds_decimal_scale(call->args));
}

static bool trim_scale(struct gvds_invocation *call)
{
    return gvds_give(call, gvds_decimal_trim(call->args));
}

static bool whole_quotient(struct gvds_invocation *call)
{
    const struct gvds_value *a = call->args, *b = a + 1;
    if (!gvds_decimal_is_finite(a) || !gvds_decimal_is_finite(b) || !gvds_decimal_sign(b))
        return gvds_arithmetic(call->eval, GVDS_OP_DIVIDE, GVDS_DECIMAL, a, b, &call->result);
    return gvds_give_big(call, gvds_big_divide(gvds_big_from_value(a), gvds_big_from_value(b), 0));
}

/* The variant is whether to go on to the least common multiple. */
static bool common_divisor(struct gvds_invocation *call)
{
    uint64_t a = gvds_magnitude(call->args[0].integer), b = gvds_magnitude(call->args[1].integer);
    unsigned __int128 product = (unsigned __int128)a * b;
    for (uint64_t rest; b; a = b, b = rest)
        rest = a % b;
    unsigned __int128 result = call->variant && a ? product / a : a;
    return result > INT64_MAX ? gvds_fail_range(call->eval->diag, call->kind)
                              : gvds_give_integer(call, (int64_t)result);
}

/* The variant is the first character of the operator. */
static bool bitwise(struct gvds_invocation *call)
{
    int64_t a = call->args[0].integer, b = call->args[call->count - 1].integer;
    int shift = (int)b & (call->kind == GVDS_INT64 ? 63 : 31);
    int64_t bits = call->variant == '&'   ? a & b
                   : call->variant == '|' ? a | b
                   : call->variant == '#' ? a ^ b
                   : call->variant == '<' ? (int64_t)((uint64_t)a << shift)
                   : call->variant == '>' ? a >> shift
                                          : ~a;
    return gvds_give_integer(call, call->kind == GVDS_INT16   ? (int16_t)bits
                                   : call->kind == GVDS_INT32 ? (int32_t)bits
                                                              : bits);
}

static double sign(double real)
{
    return (real > 0) - (real < 0);
}

static double cotangent(double real)
{
    return 1 / tan(real);
}

static double degrees(double real)
{
    return real / (M_PI / 180);
}

static double radians(double real)
{
    return real * (M_PI / 180);
}

enum guard {
    ANY_RESULT,
    NO_NAN,      /* unless the argument is NaN */
    NO_OVERFLOW, /* nor underflow */
    NOT_NEGATIVE,
    POSITIVE,
};

static bool of_float(struct gvds_invocation *call)
{
    double argument = call->args[0].real;
    if ((call->variant == NOT_NEGATIVE && !gvds_check_root(call, argument)) ||
        (call->variant == POSITIVE && !gvds_check_logarithm(call, argument)))
        return false;
    double result = call->function->of_real(argument);
    if (call->variant == NO_NAN && isnan(result) && !isnan(argument))
        return gvds_fail(call->eval->diag, GVDS_STATE_OUT_OF_RANGE,
                         "the argument of %s is out of range", call->function->signature.name);
    if (call->variant == NO_OVERFLOW && isfinite(argument) &&
        (isinf(result) || (result == 0 && argument != 0)))
        return gvds_fail_range(call->eval->diag, call->kind);
    return give_real(call, result);
}

static bool power(struct gvds_invocation *call)
{
    double base = call->args[0].real, exponent = call->args[1].real, result = pow(base, exponent);
    if (!gvds_check_power(call, base, exponent))
        return false;
    if (isfinite(base) && isfinite(exponent) && (isinf(result) || (result == 0 && base != 0)))
        return gvds_fail_range(call->eval->diag, call->kind);
    return give_real(call, result);
}

static bool angle(struct gvds_invocation *call)
{
    return give_real(call, atan2(call->args[0].real, call->args[1].real));
}

static bool pi(struct gvds_invocation *call)
{
    return give_real(call, M_PI);
}

static bool random_fraction(struct gvds_invocation *call)
{
    uint64_t bits;
    return gvds_random_bytes(&bits, sizeof bits, call->eval->diag) &&
           give_real(call, (double)(bits >> 11) * 0x1p-53);
}

#define OF_FLOAT(name, function, guard)                                                            \
    {                                                                                              \
        SIGNATURE(name, FLOAT8, FLOAT8), of_float, guard, .of_real = function                      \
    }

#define BITWISE(kind)                                                                              \
    {SIGNATURE("&", kind, kind, kind), .run = bitwise, '&'},                                       \
        {SIGNATURE("|", kind, kind, kind), .run = bitwise, '|'},                                   \
        {SIGNATURE("#", kind, kind, kind), .run = bitwise, '#'},                                   \
        {SIGNATURE("<<", kind, kind, INT4), .run = bitwise, '<'},                                  \
        {SIGNATURE(">>", kind, kind, INT4), .run = bitwise, '>'},                                  \
    {                                                                                              \
        SIGNATURE("~", kind, kind), .run = bitwise, '~'                                            \
    }

const struct gvds_function gvds_number_functions[] = {
    {SIGNATURE("abs", INT2, INT2), .run = absolute},
    {SIGNATURE("abs", INT4, INT4), .run = absolute},
    {SIGNATURE("abs", INT8, INT8), .run = absolute},
    {SIGNATURE("abs", NUMERIC, NUMERIC), .run = absolute},
    {SIGNATURE("abs", FLOAT4, FLOAT4), .run = absolute},
    {SIGNATURE("abs", FLOAT8, FLOAT8), .run = absolute},
    {SIGNATURE("sign", NUMERIC, NUMERIC), .run = decimal_sign},
    {SIGNATURE("round", NUMERIC, NUMERIC, OPTIONAL, INT4), .run = round_decimal,
     GVDS_ROUND_NEAREST},
    {SIGNATURE("trunc", NUMERIC, NUMERIC, OPTIONAL, INT4), .run = round_decimal,
     GVDS_ROUND_TO_ZERO},
    {SIGNATURE("ceil", NUMERIC, NUMERIC), .run = round_decimal, GVDS_ROUND_UP},
    {SIGNATURE("floor", NUMERIC, NUMERIC), .run = round_decimal, GVDS_ROUND_DOWN},
    {SIGNATURE("scale", INT4, NUMERIC), .run = scale},
    {SIGNATURE("trim_scale", NUMERIC, NUMERIC), .run = trim_scale},
    {SIGNATURE("div", NUMERIC, NUMERIC, NUMERIC), .run = whole_quotient},
    {SIGNATURE("gcd", INT4, INT4, INT4), .run = common_divisor, false},
    {SIGNATURE("gcd", INT8, INT8, INT8), .run = common_divisor, false},
    {SIGNATURE("lcm", INT4, INT4, INT4), .run = common_divisor, true},
    {SIGNATURE("lcm", INT8, INT8, INT8), .run = common_divisor, true},
    BITWISE(INT2),
    BITWISE(INT4),
    BITWISE(INT8),
    OF_FLOAT("sign", sign, ANY_RESULT),
    OF_FLOAT("round", rint, ANY_RESULT),
    OF_FLOAT("trunc", trunc, ANY_RESULT),
    OF_FLOAT("ceil", ceil, ANY_RESULT),
    OF_FLOAT("floor", floor, ANY_RESULT),
    OF_FLOAT("sqrt", sqrt, NOT_NEGATIVE),
    OF_FLOAT("cbrt", cbrt, ANY_RESULT),
    OF_FLOAT("exp", exp, NO_OVERFLOW),
    OF_FLOAT("ln", log, POSITIVE),
    OF_FLOAT("log", log10, POSITIVE),
    OF_FLOAT("log10", log10, POSITIVE),
    OF_FLOAT("degrees", degrees, NO_OVERFLOW),
    OF_FLOAT("radians", radians, NO_OVERFLOW),
    OF_FLOAT("sin", sin, NO_NAN),
    OF_FLOAT("cos", cos, NO_NAN),
    OF_FLOAT("tan", tan, NO_NAN),
    OF_FLOAT("cot", cotangent, NO_NAN),
    OF_FLOAT("asin", asin, NO_NAN),
    OF_FLOAT("acos", acos, NO_NAN),
    OF_FLOAT("atan", atan, ANY_RESULT),
    OF_FLOAT("sinh", sinh, ANY_RESULT),
    OF_FLOAT("cosh", cosh, ANY_RESULT),
    OF_FLOAT("tanh", tanh, ANY_RESULT),
    {SIGNATURE("atan2", FLOAT8, FLOAT8, FLOAT8), .run = angle},
    {SIGNATURE("power", FLOAT8, FLOAT8, FLOAT8), .run = power},
    {SIGNATURE("pi", FLOAT8, 0), .run = pi},
    {SIGNATURE("random", FLOAT8, 0), random_fraction, .volatility = GVDS_VOLATILE},
    {.signature.name = NULL},
};
