#include <math.h>

#include "base/expr/big.h"
#include "base/expr/compare.h"
#include "base/expr/functions/library.h"
#include "base/expr/interval.h"
#include "base/expr/operators.h"
#include "base/limits.h"

/* Every state starts with the number of rows taken, which includes the one being added. */
struct gvds_accumulator {
    size_t size;
    bool (*add)(struct gvds_eval *eval, void *state, const struct gvds_value *args, int variant);
    /* Called only after a row. NULL for count. */
    bool (*finish)(struct gvds_invocation *call, const void *state);
};

enum {
    TOTAL,
    MEAN,
};

static const struct gvds_accumulator counter = {.size = sizeof(int64_t)};

/* Integers and decimals. */
struct exact_sum {
    int64_t count;
    int scale;
    float nonfinite; /* the sum of any NaN and infinities */
    __int128 unscaled;
};

static bool scale_up(__int128 *unscaled, int digits)
{
    for (; digits > 0 && *unscaled; digits--)
        if (__builtin_mul_overflow(*unscaled, 10, unscaled))
            return false;
    return true;
}

static bool add_exact(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                      int variant)
{
    (void)variant;
    struct exact_sum *sum = state;
    __int128 term = args->integer;
    bool ok = true;
    if (args->is_wide || args->scale != sum->scale) {
        if (!gvds_decimal_is_finite(args)) {
            sum->nonfinite += (float)gvds_decimal_stand_in(args);
            return true;
        }
        struct gvds_decimal_parts parts = {0};
        ok = gvds_decimal_to_parts(args, &parts) &&
             !__builtin_mul_overflow(parts.magnitude, parts.negative ? -1 : 1, &term) &&
             scale_up(&term, sum->scale - parts.scale) &&
             scale_up(&sum->unscaled, parts.scale - sum->scale);
        sum->scale = parts.scale > sum->scale ? parts.scale : sum->scale;
    }
    return (ok && !__builtin_add_overflow(sum->unscaled, term, &sum->unscaled)) ||
           gvds_fail_range(eval->diag, GVDS_DECIMAL);
}

static bool finish_exact(struct gvds_invocation *call, const void *state)
{
    const struct exact_sum *sum = state;
    if (sum->nonfinite != 0)
        return gvds_give(call, gvds_decimal_nonfinite(sum->nonfinite));
    if (call->variant == TOTAL && sum->unscaled == (int64_t)sum->unscaled &&
        sum->scale <= GVDS_DECIMAL_NARROW_SCALE)
        return call->kind == GVDS_INT64
                   ? gvds_give_integer(call, (int64_t)sum->unscaled)
                   : gvds_give(call, gvds_decimal((int64_t)sum->unscaled, sum->scale));
    if (call->kind == GVDS_INT64)
        return gvds_fail_range(call->eval->diag, call->kind);
    struct gvds_big total = gvds_big_of(sum->unscaled, sum->scale);
    return gvds_give_big(
        call, call->variant == MEAN ? gvds_big_quotient(total, gvds_big_of(sum->count, 0)) : total);
}

static const struct gvds_accumulator exact_sum = {sizeof(struct exact_sum), add_exact,
                                                  finish_exact};

struct float_sum {
    int64_t count;
    struct gvds_value total;
};

static bool add_float(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                      int variant)
{
    struct float_sum *sum = state;
    if (sum->count == 1 && variant == TOTAL) {
        sum->total = *args;
        return true;
    }
    return gvds_arithmetic(eval, GVDS_OP_ADD, args->kind, &sum->total, args, &sum->total);
}

static bool finish_float(struct gvds_invocation *call, const void *state)
{
    const struct float_sum *sum = state;
    double divisor = call->variant == MEAN ? (double)sum->count : 1;
    return gvds_give(call, gvds_real(call->kind, sum->total.real / divisor));
}

static const struct gvds_accumulator float_sum = {sizeof(struct float_sum), add_float,
                                                  finish_float};

struct interval_sum {
    int64_t count;
    struct gvds_interval total;
};

static bool add_interval(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                         int variant)
{
    (void)variant;
    struct interval_sum *sum = state;
    return gvds_interval_add(&sum->total, gvds_interval_of(args), 1) ||
           gvds_fail_range(eval->diag, GVDS_INTERVAL);
}

static bool finish_interval(struct gvds_invocation *call, const void *state)
{
    struct interval_sum sum = *(const struct interval_sum *)state;
    if (call->variant == MEAN && !gvds_interval_scale(&sum.total, (double)sum.count, true))
        return gvds_fail_range(call->eval->diag, GVDS_INTERVAL);
    return gvds_interval_value(sum.total, &call->result, call->eval->arena);
}

static const struct gvds_accumulator interval_sum = {sizeof(struct interval_sum), add_interval,
                                                     finish_interval};

/* A value with bytes of its own, whose room doubles so that waste stays bounded. */
struct held {
    int64_t count;
    struct gvds_value value;
    char *room;
    size_t capacity;
};

/* Puts the bytes of `part` after the first `kept` that are held. */
static bool hold_bytes(struct gvds_eval *eval, struct held *held, size_t kept,
                       const struct gvds_value *part)
{
    size_t size = kept + part->size;
    if (size > GVDS_MAX_VALUE_BYTES)
        return gvds_fail_too_large(eval->diag);
    if (!held->room || size > held->capacity) {
        size_t capacity = size + held->capacity + 1;
        char *room = gvds_arena_bytes(eval->arena, capacity);
        if (!room)
            return false;
        if (held->room)
            memcpy(room, held->room, kept);
        held->room = room;
        held->capacity = capacity;
    }
    gvds_put_bytes(held->room + kept, part->bytes, part->size);
    held->value = *part;
    held->value.bytes = held->room;
    held->value.size = (uint32_t)size;
    return true;
}

/* The variant is the order of the winner to the others. Of equals, PostgreSQL keeps the last. */
static bool add_extreme(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                        int variant)
{
    struct held *held = state;
    if (held->count > 1) {
        int order = gvds_value_compare(args, &held->value);
        if (order == -variant || (!order && args->kind == GVDS_CHAR))
            return true;
    }
    if (gvds_has_bytes(args))
        return hold_bytes(eval, held, 0, args);
    held->value = *args;
    return true;
}

static bool add_string(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                       int variant)
{
    (void)variant;
    struct held *held = state;
    bool separates = held->count > 1 && !gvds_is_null(&args[1]);
    return (!separates || hold_bytes(eval, held, held->value.size, &args[1])) &&
           hold_bytes(eval, held, held->value.size, &args[0]);
}

static bool finish_held(struct gvds_invocation *call, const void *state)
{
    return gvds_give(call, ((const struct held *)state)->value);
}

static const struct gvds_accumulator extreme = {sizeof(struct held), add_extreme, finish_held};
static const struct gvds_accumulator joiner = {sizeof(struct held), add_string, finish_held};

/* The variants of the variance family are sets of these. */
enum {
    POPULATION = 0,
    SAMPLE = 1,
    ROOT = 2,
};

struct exact_spread {
    int64_t count;
    bool has_nonfinite;
    struct gvds_big sum, squares;
};

static bool add_exact_spread(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                             int variant)
{
    (void)eval, (void)variant;
    struct exact_spread *spread = state;
    spread->has_nonfinite |= !gvds_decimal_is_finite(args);
    if (!spread->has_nonfinite) {
        struct gvds_big term = gvds_big_from_value(args);
        spread->sum = gvds_big_add(spread->sum, term);
        spread->squares = gvds_big_add(spread->squares, gvds_big_multiply(term, term));
    }
    return true;
}

static bool finish_exact_spread(struct gvds_invocation *call, const void *state)
{
    const struct exact_spread *spread = state;
    int64_t freedom = spread->count - (call->variant & SAMPLE);
    if (!freedom || spread->has_nonfinite)
        return !freedom || gvds_give(call, gvds_decimal_nonfinite(NAN));
    struct gvds_big excess =
        gvds_big_subtract(gvds_big_multiply(gvds_big_of(spread->count, 0), spread->squares),
                          gvds_big_multiply(spread->sum, spread->sum));
    if (!excess.count && !excess.overflowed)
        return gvds_give(call, gvds_decimal(0, 0));
    struct gvds_big divisor = gvds_big_of((__int128)spread->count * freedom, 0);
    int scale = gvds_big_quotient_scale(excess, divisor);
    struct gvds_big result = gvds_big_divide(excess, divisor, scale + 1);
    if (call->variant & ROOT)
        result = gvds_big_sqrt(gvds_big_round(result, scale), scale + 1);
    return gvds_give_big(call, gvds_big_fit(result, scale));
}

static const struct gvds_accumulator exact_spread = {sizeof(struct exact_spread), add_exact_spread,
                                                     finish_exact_spread};

struct float_spread {
    int64_t count;
    double sum, deviations; /* the second is the sum of squared distances from the mean */
};

/* The update of Youngs and Cramer, which rounds as PostgreSQL's does. */
static bool add_float_spread(struct gvds_eval *eval, void *state, const struct gvds_value *args,
                             int variant)
{
    (void)variant;
    struct float_spread *spread = state;
    bool was_finite = isfinite(spread->sum) && isfinite(args->real);
    double count = (double)spread->count;
    spread->sum += args->real;
    double distance = args->real * count - spread->sum;
    if (!was_finite)
        spread->deviations = NAN;
    else if (count > 1)
        spread->deviations += distance * distance / (count * (count - 1));
    return !was_finite || (isfinite(spread->sum) && isfinite(spread->deviations)) ||
           gvds_fail_range(eval->diag, GVDS_FLOAT64);
}

static bool finish_float_spread(struct gvds_invocation *call, const void *state)
{
    const struct float_spread *spread = state;
    int64_t freedom = spread->count - (call->variant & SAMPLE);
    if (!freedom)
        return true;
    double variance = spread->deviations / (double)freedom;
    return gvds_give(call, gvds_real(call->kind, call->variant & ROOT ? sqrt(variance) : variance));
}

static const struct gvds_accumulator float_spread = {sizeof(struct float_spread), add_float_spread,
                                                     finish_float_spread};

#define SPREAD(name, variant)                                                                      \
    {SIGNATURE(name, NUMERIC, INT2), &exact_spread, variant},                                      \
        {SIGNATURE(name, NUMERIC, INT4), &exact_spread, variant},                                  \
        {SIGNATURE(name, NUMERIC, INT8), &exact_spread, variant},                                  \
        {SIGNATURE(name, NUMERIC, NUMERIC), &exact_spread, variant},                               \
    {                                                                                              \
        SIGNATURE(name, FLOAT8, FLOAT8), &float_spread, variant                                    \
    }

const struct gvds_aggregate gvds_aggregates[] = {
    {SIGNATURE("count", INT8, OPTIONAL, ANY), &counter, 0},
    {SIGNATURE("sum", INT8, INT2), &exact_sum, TOTAL},
    {SIGNATURE("sum", INT8, INT4), &exact_sum, TOTAL},
    {SIGNATURE("sum", NUMERIC, INT8), &exact_sum, TOTAL},
    {SIGNATURE("sum", NUMERIC, NUMERIC), &exact_sum, TOTAL},
    {SIGNATURE("sum", FLOAT4, FLOAT4), &float_sum, TOTAL},
    {SIGNATURE("sum", FLOAT8, FLOAT8), &float_sum, TOTAL},
    {SIGNATURE("sum", INTERVAL, INTERVAL), &interval_sum, TOTAL},
    {SIGNATURE("avg", NUMERIC, INT2), &exact_sum, MEAN},
    {SIGNATURE("avg", NUMERIC, INT4), &exact_sum, MEAN},
    {SIGNATURE("avg", NUMERIC, INT8), &exact_sum, MEAN},
    {SIGNATURE("avg", NUMERIC, NUMERIC), &exact_sum, MEAN},
    {SIGNATURE("avg", FLOAT8, FLOAT8), &float_sum, MEAN},
    {SIGNATURE("avg", INTERVAL, INTERVAL), &interval_sum, MEAN},
    {SIGNATURE("min", SAME, SAME), &extreme, -1},
    {SIGNATURE("max", SAME, SAME), &extreme, 1},
    {SIGNATURE("bool_and", BOOL, BOOL), &extreme, -1},
    {SIGNATURE("every", BOOL, BOOL), &extreme, -1},
    {SIGNATURE("bool_or", BOOL, BOOL), &extreme, 1},
    {SIGNATURE("string_agg", TEXT, TEXT, TEXT), &joiner, 0},
    {SIGNATURE("string_agg", BYTEA, BYTEA, BYTEA), &joiner, 0},
    SPREAD("variance", SAMPLE),
    SPREAD("var_samp", SAMPLE),
    SPREAD("var_pop", POPULATION),
    SPREAD("stddev", SAMPLE | ROOT),
    SPREAD("stddev_samp", SAMPLE | ROOT),
    SPREAD("stddev_pop", POPULATION | ROOT),
    {.signature.name = NULL},
};

size_t gvds_aggregate_size(const struct gvds_expr *call)
{
    return call->aggregate->accumulator->size;
}

bool gvds_aggregate_add(struct gvds_eval *eval, const struct gvds_expr *call, void *state,
                        const struct gvds_value *args)
{
    if (call->args.count && gvds_is_null(args))
        return true;
    const struct gvds_aggregate *aggregate = call->aggregate;
    ++*(int64_t *)state;
    return !aggregate->accumulator->add ||
           aggregate->accumulator->add(eval, state, args, aggregate->variant);
}

bool gvds_aggregate_finish(struct gvds_eval *eval, const struct gvds_expr *call, const void *state,
                           struct gvds_value *out)
{
    const struct gvds_accumulator *accumulator = call->aggregate->accumulator;
    struct gvds_invocation ending = {
        .eval = eval, .variant = call->aggregate->variant, .kind = call->type.kind};
    int64_t count = *(const int64_t *)state;
    bool ok = accumulator->finish ? !count || accumulator->finish(&ending, state)
                                  : gvds_give_integer(&ending, count);
    *out = ending.result;
    return ok;
}
