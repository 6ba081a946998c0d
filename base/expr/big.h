/*
 * Decimals of a few hundred digits, for the steps between the operands and the result of
 * arithmetic. Overflow is sticky, and is reported when the result becomes a value.
 */
#pragma once

#include "base/expr/decimal.h"

enum {
    GVDS_BIG_LIMBS = 32
};

/* All zeros is 0. */
struct gvds_big {
    int count, scale;
    bool negative, overflowed;
    uint32_t limbs[GVDS_BIG_LIMBS]; /* nine digits each, the lowest first */
};

struct gvds_big gvds_big_of(__int128 unscaled, int scale);
/* Takes an integer or a finite decimal. */
struct gvds_big gvds_big_from_value(const struct gvds_value *value);
/* Fails with 22003 past GVDS_DECIMAL_DIGITS, unless only zeros after the point are surplus. */
bool gvds_big_to_value(struct gvds_big big, struct gvds_value *value, struct gvds_arena *arena,
                       struct gvds_diag *diag);
double gvds_big_estimate(struct gvds_big big);
/* The least n for which the magnitude is below 10^n. */
int gvds_big_order(const struct gvds_big *big);

struct gvds_big gvds_big_add(struct gvds_big a, struct gvds_big b);
struct gvds_big gvds_big_subtract(struct gvds_big a, struct gvds_big b);
struct gvds_big gvds_big_multiply(struct gvds_big a, struct gvds_big b);
/* Cuts the quotient at `scale`. The divisor is not 0. */
struct gvds_big gvds_big_divide(struct gvds_big a, struct gvds_big b, int scale);
/* The scale that PostgreSQL gives a / b. */
int gvds_big_quotient_scale(struct gvds_big a, struct gvds_big b);
/* Rounds the quotient at that scale, or at the last digit that fits. */
struct gvds_big gvds_big_quotient(struct gvds_big a, struct gvds_big b);
/* Cut at `scale`. The argument is not negative. */
struct gvds_big gvds_big_sqrt(struct gvds_big big, int scale);

struct gvds_big gvds_big_cut(struct gvds_big big, int scale);
struct gvds_big gvds_big_round(struct gvds_big big, int scale);
/* Rounds at `scale`, or sooner if fraction digits would be surplus. */
struct gvds_big gvds_big_fit(struct gvds_big big, int scale);
