/*
 * The text form of each kind, behind gvds_value_parse and gvds_value_text. Readers take text with
 * no space round it. Writers return the end of what they wrote, which has no NUL.
 */
#pragma once

#include "base/diag.h"
#include "base/expr/scan.h"

enum gvds_reading {
    GVDS_READ_OK,
    GVDS_READ_MALFORMED,
    GVDS_READ_OUT_OF_RANGE,
    GVDS_READ_NO_MEMORY,
};

/* Posts the error for a value that its kind cannot hold. */
bool gvds_fail_range(struct gvds_diag *diag, enum gvds_kind kind);
bool gvds_fail_division(struct gvds_diag *diag);
/* For a value past GVDS_MAX_VALUE_BYTES. */
bool gvds_fail_too_large(struct gvds_diag *diag);

extern const uint64_t gvds_powers_of_ten[20];

static inline uint64_t gvds_magnitude(int64_t integer)
{
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}

static inline bool gvds_integer_fits(enum gvds_kind kind, int64_t integer)
{
    return kind == GVDS_INT32 ? integer == (int32_t)integer
                              : kind != GVDS_INT16 || integer == (int16_t)integer;
}

/* At least 1. */
static inline int gvds_digit_count(uint64_t number)
{
    int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return estimate + ((number | 1) >= gvds_powers_of_ten[estimate]);
}

/* Pads with zeros to `width`. */
char *gvds_put_digits(char *out, uint64_t number, int width);
char *gvds_put_integer(char *out, int64_t integer);
enum gvds_reading gvds_read_integer(struct gvds_scanner in, enum gvds_kind kind, int64_t *integer);

/* A number in decimal notation, taken apart. */
struct gvds_numeral {
    bool negative;
    struct gvds_scanner whole, fraction;
    int64_t exponent;
};
bool gvds_read_numeral(struct gvds_scanner in, struct gvds_numeral *numeral);
/* NaN and the infinities. */
bool gvds_read_nonfinite(struct gvds_scanner in, double *real);

char *gvds_put_float(char *out, double real, enum gvds_kind kind);
/* A finite number rounded to at most 17 significant digits, in exponent notation. */
char *gvds_put_float_rounded(char *out, double real, int digits);
enum gvds_reading gvds_read_float(struct gvds_scanner in, enum gvds_kind kind, double *real);

char *gvds_put_narrow_decimal(char *out, int64_t unscaled, int scale);
enum gvds_reading gvds_read_decimal(struct gvds_scanner in, struct gvds_value *value,
                                    struct gvds_arena *arena);

/* Dates, times and timestamps. */
char *gvds_put_datetime(char *out, const struct gvds_value *value);
enum gvds_reading gvds_read_datetime(struct gvds_scanner in, enum gvds_kind kind, int64_t *integer);
/* HH:MM:SS and any fraction. The hours have no bound. */
char *gvds_put_clock(char *out, uint64_t microseconds);
/* Takes a point and the digits after it, if they are there, as a number from 0 to 1. */
double gvds_read_fraction(struct gvds_scanner *in);

char *gvds_put_interval(char *out, struct gvds_interval interval);
enum gvds_reading gvds_read_interval(struct gvds_scanner in, struct gvds_interval *interval);

/* Two lower-case digits for each byte. */
char *gvds_put_hex(char *out, const char *bytes, size_t size);
/* These two give binary values. */
enum gvds_reading gvds_read_hex(struct gvds_scanner in, struct gvds_value *value,
                                struct gvds_arena *arena);
enum gvds_reading gvds_read_escaped(struct gvds_scanner in, struct gvds_value *value,
                                    struct gvds_arena *arena);

/* Makes `value` a new one of `size` bytes, for the caller to fill in. */
char *gvds_value_allocate(struct gvds_value *value, enum gvds_kind kind, size_t size,
                          struct gvds_arena *arena, struct gvds_diag *diag);
