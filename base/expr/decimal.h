/*
 * Decimals in either of their forms. Whatever is made here is narrow if it can be. Functions with
 * no `diag` fail only when memory runs out.
 */
#pragma once

#include "base/diag.h"
#include "base/value.h"

enum {
    GVDS_DECIMAL_DIGITS = 38,       /* in the result of arithmetic, leading zeros aside */
    GVDS_DECIMAL_NARROW_SCALE = 64, /* the most that a narrow decimal has */
    GVDS_DECIMAL_MAX_SCALE = 16383, /* PostgreSQL's bounds on a stored value */
    GVDS_DECIMAL_MAX_WHOLE = 131072,
};

/* (-1 if negative) * magnitude / 10^scale. */
struct gvds_decimal_parts {
    unsigned __int128 magnitude;
    int scale;
    bool negative;
};

/* Takes an integer too. False for NaN, an infinity, or a magnitude past 128 bits. */
bool gvds_decimal_to_parts(const struct gvds_value *value, struct gvds_decimal_parts *parts);
/* A negative scale appends zeros. */
bool gvds_decimal_from_parts(struct gvds_decimal_parts parts, struct gvds_value *value,
                             struct gvds_arena *arena);

enum gvds_rounding {
    GVDS_ROUND_NEAREST, /* halves go away from zero */
    GVDS_ROUND_TO_ZERO,
    GVDS_ROUND_UP,
    GVDS_ROUND_DOWN,
};
/* Gives the value `scale` digits after the point; a negative scale rounds before the point. */
bool gvds_decimal_round(struct gvds_value *value, int scale, enum gvds_rounding rounding,
                        struct gvds_arena *arena);
bool gvds_decimal_negate(struct gvds_value *value, struct gvds_arena *arena);

bool gvds_decimal_is_finite(const struct gvds_value *value);
bool gvds_decimal_is_nan(const struct gvds_value *value);
/* -1, 0 or 1. NaN, which sorts last, gives 1. */
int gvds_decimal_sign(const struct gvds_value *value);
/* These two take finite values. */
int gvds_decimal_scale(const struct gvds_value *value);
/* The least n for which the magnitude is below 10^n; INT_MIN for zero. */
int gvds_decimal_order(const struct gvds_value *value);
int gvds_decimal_compare(const struct gvds_value *a, const struct gvds_value *b);
/* Drops the zeros that end the fraction. The result borrows from `value`. */
struct gvds_value gvds_decimal_trim(const struct gvds_value *value);
/* NaN or an infinity. */
struct gvds_value gvds_decimal_nonfinite(double real);
/* A float that behaves as the decimal does beside NaN or an infinity: itself, or its sign. */
double gvds_decimal_stand_in(const struct gvds_value *value);
