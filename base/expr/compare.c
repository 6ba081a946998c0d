#include "base/expr/compare.h"

#include <math.h>
#include <xxhash.h>

#include "base/expr/decimal.h"
#include "base/expr/interval.h"
#include "base/expr/json.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static uint32_t counted_size(const struct gvds_value *value)
{
    return value->kind == GVDS_CHAR ? gvds_unpadded_size(value) : value->size;
}

static int compare_bytes(const struct gvds_value *a, const struct gvds_value *b)
{
    uint32_t left = counted_size(a), right = counted_size(b), common = left < right ? left : right;
    int order = common ? memcmp(a->bytes, b->bytes, common) : 0;
    return order ? ORDER(order, 0) : ORDER(left, right);
}

static int compare_intervals(const struct gvds_value *a, const struct gvds_value *b)
{
    __int128 left = gvds_interval_span(gvds_interval_of(a));
    __int128 right = gvds_interval_span(gvds_interval_of(b));
    return ORDER(left, right);
}

int gvds_value_compare(const struct gvds_value *a, const struct gvds_value *b)
{
    if (gvds_is_null(a) || gvds_is_null(b))
        return gvds_is_null(a) - gvds_is_null(b);
    switch (a->kind) {
    case GVDS_DECIMAL:
        return gvds_decimal_compare(a, b);
    case GVDS_FLOAT32:
    case GVDS_FLOAT64:
        if (isunordered(a->real, b->real))
            return !isnan(b->real) - !isnan(a->real);
        return ORDER(a->real, b->real);
    case GVDS_TEXT:
    case GVDS_CHAR:
    case GVDS_BINARY:
    case GVDS_UUID:
        return compare_bytes(a, b);
    case GVDS_JSON:
        return gvds_json_compare(a, b);
    case GVDS_INTERVAL:
        return compare_intervals(a, b);
    default:
        return ORDER(a->integer, b->integer);
    }
}

bool gvds_value_equal(const struct gvds_value *a, const struct gvds_value *b)
{
    if (gvds_kind_is_integer(a->kind))
        return !gvds_is_null(b) && a->integer == b->integer;
    if (a->kind == GVDS_TEXT && b->kind == GVDS_TEXT)
        return a->size == b->size && (!a->size || memcmp(a->bytes, b->bytes, a->size) == 0);
    return gvds_value_compare(a, b) == 0;
}

/* Two rounds of multiplying and folding, after which every bit depends on every other. */
static uint64_t hash_word(uint64_t word, uint64_t seed)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    word += (seed + 1) * golden_ratio;
    word = (word ^ word >> 32) * golden_ratio;
    word = (word ^ word >> 29) * golden_ratio;
    return word ^ word >> 32;
}

static uint64_t hash_real(double real, uint64_t seed)
{
    uint64_t bits = 0;
    if (real != 0 && !isnan(real))
        memcpy(&bits, &real, sizeof bits);
    return hash_word(bits, seed);
}

uint64_t gvds_value_hash(const struct gvds_value *value, uint64_t seed)
{
    switch (value->kind) {
    case GVDS_UNKNOWN:
        return hash_word(INT64_MAX / 3, seed);
    case GVDS_DECIMAL: {
        struct gvds_value trimmed = gvds_decimal_trim(value);
        return trimmed.is_wide ? XXH3_64bits_withSeed(trimmed.bytes, trimmed.size, seed)
                               : hash_word((uint64_t)trimmed.integer, seed + trimmed.scale);
    }
    case GVDS_FLOAT32:
    case GVDS_FLOAT64:
        return hash_real(value->real, seed);
    case GVDS_TEXT:
    case GVDS_CHAR:
    case GVDS_BINARY:
    case GVDS_UUID:
        return XXH3_64bits_withSeed(value->bytes, counted_size(value), seed);
    case GVDS_JSON:
        return gvds_json_hash(value, seed);
    case GVDS_INTERVAL:
        return hash_word((uint64_t)gvds_interval_span(gvds_interval_of(value)), seed);
    default:
        return hash_word((uint64_t)value->integer, seed);
    }
}
