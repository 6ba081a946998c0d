#include <math.h>

#include "base/expr/big.h"
#include "base/expr/calendar.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"
#include "base/expr/operators.h"

/* False on overflow. The divisor is not 0. */
static inline bool integer_result(enum gvds_op op, int64_t a, int64_t b, int64_t *result)
{
    switch (op) {
    case GVDS_OP_ADD:
        return !__builtin_add_overflow(a, b, result);
    case GVDS_OP_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case GVDS_OP_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case GVDS_OP_DIVIDE:
        if (b == -1)
            return !__builtin_mul_overflow(a, b, result);
        *result = a / b;
        return true;
    default:
        *result = b == -1 ? 0 : a % b;
        return true;
    }
}

static double real_result(enum gvds_op op, double a, double b)
{
    switch (op) {
    case GVDS_OP_ADD:
        return a + b;
    case GVDS_OP_SUBTRACT:
        return a - b;
    case GVDS_OP_MULTIPLY:
        return a * b;
    case GVDS_OP_DIVIDE:
        return a / b;
    default:
        return fmod(a, b);
    }
}

static bool divides(enum gvds_op op)
{
    return op == GVDS_OP_DIVIDE || op == GVDS_OP_MODULO;
}

static bool on_floats(struct gvds_eval *eval, enum gvds_op op, enum gvds_kind kind, double a,
                      double b, struct gvds_value *out)
{
    if (divides(op) && b == 0 && !isnan(a))
        return gvds_fail_division(eval->diag);
    double real = real_result(op, a, b);
    real = kind == GVDS_FLOAT32 ? (float)real : real;
    bool scales = op == GVDS_OP_MULTIPLY || op == GVDS_OP_DIVIDE;
    if ((isinf(real) || (real == 0 && scales && a != 0 && b != 0)) && !isinf(a) && !isinf(b))
        return gvds_fail_range(eval->diag, kind);
    *out = gvds_real(kind, real);
    return true;
}

/* False if the result, or a step on the way, is not narrow. */
static bool on_narrow_decimals(enum gvds_op op, const struct gvds_value *a,
                               const struct gvds_value *b, struct gvds_value *out)
{
    if (a->is_wide || b->is_wide || op == GVDS_OP_DIVIDE)
        return false;
    int64_t left = a->integer, right = b->integer, result;
    int scale = a->scale + b->scale, gap = a->scale - b->scale;
    if (op != GVDS_OP_MULTIPLY) {
        scale = gap > 0 ? a->scale : b->scale;
        int64_t *coarser = gap > 0 ? &right : &left;
        gap = gap < 0 ? -gap : gap;
        if (gap > 18 || __builtin_mul_overflow(*coarser, (int64_t)gvds_powers_of_ten[gap], coarser))
            return false;
    }
    if (scale > GVDS_DECIMAL_NARROW_SCALE || !integer_result(op, left, right, &result))
        return false;
    *out = gvds_decimal(result, scale);
    return true;
}

static struct gvds_big big_result(enum gvds_op op, struct gvds_big a, struct gvds_big b)
{
    switch (op) {
    case GVDS_OP_ADD:
        return gvds_big_add(a, b);
    case GVDS_OP_SUBTRACT:
        return gvds_big_subtract(a, b);
    case GVDS_OP_MULTIPLY:
        return gvds_big_multiply(a, b);
    case GVDS_OP_DIVIDE:
        return gvds_big_quotient(a, b);
    default:
        return gvds_big_subtract(a, gvds_big_multiply(gvds_big_divide(a, b, 0), b));
    }
}

static bool on_decimals(struct gvds_eval *eval, enum gvds_op op, const struct gvds_value *a,
                        const struct gvds_value *b, struct gvds_value *out)
{
    if (divides(op) && !gvds_decimal_sign(b) && !gvds_decimal_is_nan(a))
        return gvds_fail_division(eval->diag);
    if (on_narrow_decimals(op, a, b, out))
        return true;
    if (gvds_decimal_is_finite(a) && gvds_decimal_is_finite(b))
        return gvds_big_to_value(big_result(op, gvds_big_from_value(a), gvds_big_from_value(b)),
                                 out, eval->arena, eval->diag);
    double real = real_result(op, gvds_decimal_stand_in(a), gvds_decimal_stand_in(b));
    if (isfinite(real))
        *out = op == GVDS_OP_MODULO ? *a : gvds_decimal(0, 0);
    else
        *out = gvds_decimal_nonfinite(real);
    return true;
}

/* A time counts as the span since midnight. */
static struct gvds_interval span_of(const struct gvds_value *value)
{
    return value->kind == GVDS_INTERVAL ? gvds_interval_of(value)
                                        : (struct gvds_interval){.microseconds = value->integer};
}

static bool to_interval(struct gvds_eval *eval, enum gvds_op op, const struct gvds_value *a,
                        const struct gvds_value *b, struct gvds_value *out)
{
    if (op == GVDS_OP_DIVIDE && b->real == 0)
        return gvds_fail_division(eval->diag);
    struct gvds_interval result = span_of(a);
    bool ok = b->kind == GVDS_FLOAT64
                  ? gvds_interval_scale(&result, b->real, op == GVDS_OP_DIVIDE)
                  : gvds_interval_add(&result, span_of(b), op == GVDS_OP_ADD ? 1 : -1);
    if (gvds_kind_is_timestamp(a->kind)) {
        ok = ok && gvds_time_is_finite(a->integer) && gvds_time_is_finite(b->integer);
        result.days = (int32_t)(result.microseconds / GVDS_DAY_US);
        result.microseconds %= GVDS_DAY_US;
    }
    return ok ? gvds_interval_value(result, out, eval->arena)
              : gvds_fail_range(eval->diag, GVDS_INTERVAL);
}

/* Moves a date by days, or a time or a timestamp by a span. False if it leaves its range. */
static bool move(enum gvds_kind kind, int64_t *moment, const struct gvds_value *by, int sign)
{
    if (!gvds_time_is_finite(*moment))
        return true;
    if (kind == GVDS_DATE)
        return gvds_date_in_range(*moment += sign * by->integer);
    if (kind == GVDS_TIME) {
        *moment =
            gvds_floor_modulo(*moment + span_of(by).microseconds % GVDS_DAY_US * sign, GVDS_DAY_US);
        return true;
    }
    struct gvds_interval span = {0};
    return gvds_interval_add(&span, span_of(by), sign) && gvds_timestamp_add(moment, span);
}

bool gvds_arithmetic(struct gvds_eval *eval, enum gvds_op op, enum gvds_kind kind,
                     const struct gvds_value *a, const struct gvds_value *b, struct gvds_value *out)
{
    if (kind == GVDS_DECIMAL)
        return on_decimals(eval, op, a, b, out);
    if (gvds_kind_is_float(kind))
        return on_floats(eval, op, kind, a->real, b->real, out);
    if (kind == GVDS_INTERVAL)
        return to_interval(eval, op, a, b, out);
    int64_t result = a->integer;
    if (!gvds_kind_is_integer(kind)) {
        if (!move(kind, &result, b, op == GVDS_OP_ADD ? 1 : -1))
            return gvds_fail_range(eval->diag, kind);
    } else if (a->kind == GVDS_DATE &&
               !(gvds_time_is_finite(a->integer) && gvds_time_is_finite(b->integer))) {
        return gvds_fail(eval->diag, GVDS_STATE_DATETIME_OVERFLOW,
                         "cannot subtract infinite dates");
    } else if (divides(op) && !b->integer) {
        return gvds_fail_division(eval->diag);
    } else if (!integer_result(op, a->integer, b->integer, &result) ||
               !gvds_integer_fits(kind, result)) {
        return gvds_fail_range(eval->diag, kind);
    }
    *out = gvds_integer(kind, result);
    return true;
}

bool gvds_negate(struct gvds_eval *eval, struct gvds_value *value)
{
    if (value->kind == GVDS_DECIMAL)
        return gvds_decimal_negate(value, eval->arena);
    if (gvds_kind_is_float(value->kind)) {
        value->real = -value->real;
        return true;
    }
    struct gvds_value zero = gvds_integer(GVDS_INT64, 0);
    return gvds_arithmetic(eval, GVDS_OP_SUBTRACT, value->kind, &zero, value, value);
}
