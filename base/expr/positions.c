/*
 * A number stands where its nearest double does, and a date where its midnight does, so the casts
 * that comparisons add move nothing. Text stands where its first eight bytes do.
 */
#include "base/expr/positions.h"

#include <math.h>
#include <xxhash.h>

#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/decimal.h"
#include "base/expr/scan.h"

#define SIGN_BIT (UINT64_C(1) << 63)
/* Magnitudes past these tie with infinity or zero, so no decimal need overflow a double. */
#define LARGEST 1e290
#define SMALLEST 1e-290

enum {
    FARTHEST_ORDER = 300
};

enum gvds_family gvds_family_of(enum gvds_kind kind)
{
    static const enum gvds_family families[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = GVDS_FAMILY_BOOL,
        [GVDS_INT16... GVDS_FLOAT64] = GVDS_FAMILY_NUMBER,
        [GVDS_DATE] = GVDS_FAMILY_MOMENT,
        [GVDS_TIME] = GVDS_FAMILY_TIME,
        [GVDS_TIMESTAMP... GVDS_TIMESTAMPTZ] = GVDS_FAMILY_MOMENT,
        [GVDS_TEXT... GVDS_CHAR] = GVDS_FAMILY_TEXT,
        [GVDS_BINARY] = GVDS_FAMILY_BINARY,
        [GVDS_UUID] = GVDS_FAMILY_UUID,
    };
    return families[kind];
}

static struct gvds_range at(uint64_t position, uint64_t hash)
{
    position += !position;
    return (struct gvds_range){position, position, hash | 1};
}

static struct gvds_range at_integer(int64_t integer)
{
    return at((uint64_t)integer ^ SIGN_BIT, 0);
}

static struct gvds_range at_real(double real)
{
    if (isnan(real))
        return at(UINT64_MAX, 0);
    if (fabs(real) < SMALLEST)
        real = 0;
    else if (fabs(real) > LARGEST)
        real = copysign(INFINITY, real);
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return at(bits & SIGN_BIT ? ~bits : bits | SIGN_BIT, 0);
}

static struct gvds_range at_decimal(struct gvds_value value, struct gvds_arena *arena)
{
    if (!gvds_decimal_is_finite(&value))
        return at_real(gvds_decimal_stand_in(&value));
    int order = gvds_decimal_order(&value);
    if (order < -FARTHEST_ORDER)
        return at_real(0);
    if (order > FARTHEST_ORDER)
        return at_real(copysign(INFINITY, gvds_decimal_sign(&value)));
    struct gvds_diag diag = {0};
    bool is_cast = gvds_cast(&value, gvds_type_of(GVDS_FLOAT64), GVDS_EXPLICIT, arena, &diag);
    gvds_diag_clear(&diag);
    return is_cast ? at_real(value.real) : GVDS_RANGE_NOT_NULL;
}

static struct gvds_range at_date(int64_t days)
{
    int64_t microseconds;
    if (__builtin_mul_overflow(days, GVDS_DAY_US, &microseconds))
        microseconds = days < 0 ? GVDS_TIME_MINUS_INFINITY : GVDS_TIME_INFINITY;
    return at_integer(microseconds);
}

static uint64_t leading_bytes(const char *bytes, size_t size, uint8_t padding)
{
    uint64_t word = 0;
    for (size_t i = 0; i < sizeof word; i++)
        word = word << 8 | (i < size ? (uint8_t)bytes[i] : padding);
    return word;
}

struct gvds_range gvds_range_of(const struct gvds_value *value, struct gvds_arena *arena)
{
    size_t size = value->kind == GVDS_CHAR ? gvds_unpadded_size(value) : value->size;
    switch (value->kind) {
    case GVDS_UNKNOWN:
        return GVDS_RANGE_NULL;
    case GVDS_INT16 ... GVDS_INT64:
        return at_real((double)value->integer);
    case GVDS_DECIMAL:
        return at_decimal(*value, arena);
    case GVDS_FLOAT32 ... GVDS_FLOAT64:
        return at_real(value->real);
    case GVDS_DATE:
        return at_date(value->integer);
    case GVDS_BOOL:
    case GVDS_TIME ... GVDS_TIMESTAMPTZ:
        return at_integer(value->integer);
    case GVDS_TEXT ... GVDS_UUID:
        return at(leading_bytes(value->bytes, size, 0), XXH3_64bits(value->bytes, size));
    default:
        return GVDS_RANGE_NOT_NULL;
    }
}

struct gvds_range gvds_range_of_prefix(const char *bytes, size_t size)
{
    return (struct gvds_range){at(leading_bytes(bytes, size, 0), 0).low,
                               at(leading_bytes(bytes, size, UINT8_MAX), 0).high, 0};
}

bool gvds_position_is_exact(enum gvds_kind column, const struct gvds_value *value)
{
    enum gvds_family family = gvds_family_of(column);
    bool is_whole = family == GVDS_FAMILY_NUMBER
                        ? gvds_kind_is_integer(column) && gvds_kind_is_integer(value->kind)
                        : family >= GVDS_FAMILY_BOOL && family <= GVDS_FAMILY_TIME;
    int64_t bound = value->kind == GVDS_DATE ? INT64_MAX / GVDS_DAY_US : INT64_C(1) << 53;
    return is_whole && value->integer > -bound && value->integer < bound;
}

bool gvds_cast_keeps_position(enum gvds_kind from, struct gvds_type to)
{
    if (to.length || gvds_family_of(from) != gvds_family_of(to.kind))
        return false;
    if (gvds_kind_is_integer(from))
        return to.kind != GVDS_FLOAT32 || from == GVDS_INT16;
    return from == to.kind || to.kind == GVDS_FLOAT64 || to.kind == GVDS_TEXT ||
           gvds_kind_is_timestamp(to.kind);
}
