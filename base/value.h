/* SQL types, and the one form that a value has from a backend to SQLFetch. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

/* Each kind means what the PostgreSQL type beside it means. */
enum gvds_kind {
    GVDS_UNKNOWN,     /* as a type, a literal or parameter with none yet; in a value, NULL */
    GVDS_BOOL,        /* integer: 0 or 1 */
    GVDS_INT16,       /* integer: smallint */
    GVDS_INT32,       /* integer */
    GVDS_INT64,       /* integer: bigint */
    GVDS_DECIMAL,     /* numeric: see `is_wide` */
    GVDS_FLOAT32,     /* real: real, widened exactly */
    GVDS_FLOAT64,     /* real: double precision */
    GVDS_DATE,        /* integer: days since 1970, proleptic Gregorian */
    GVDS_TIME,        /* integer: microseconds since midnight */
    GVDS_TIMESTAMP,   /* integer: microseconds since 1970 */
    GVDS_TIMESTAMPTZ, /* integer: the same, in UTC */
    GVDS_TEXT,        /* bytes: valid UTF-8; text and varchar */
    GVDS_CHAR,        /* bytes: character(n), whose trailing spaces do not count */
    GVDS_BINARY,      /* bytes: bytea */
    GVDS_UUID,        /* bytes: the 36 characters, in lower case */
    GVDS_JSON,        /* bytes: valid JSON, kept as written and compared as jsonb */
    GVDS_INTERVAL,    /* bytes: a struct gvds_interval, perhaps unaligned */
    GVDS_KIND_COUNT,
};

/* 'infinity' and '-infinity', for dates and timestamps. */
#define GVDS_TIME_INFINITY INT64_MAX
#define GVDS_TIME_MINUS_INFINITY INT64_MIN

struct gvds_type {
    enum gvds_kind kind;
    int32_t length; /* most characters, bytes or decimal digits; 0 for no bound */
    int32_t scale;  /* digits after the point of a decimal with a length */
};

struct gvds_interval {
    int64_t microseconds;
    int32_t days, months;
};

/* Sixteen bytes; all zeros is NULL. A value borrows its bytes, which end with no NUL. */
struct gvds_value {
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
    uint32_t size; /* of `bytes` */
    uint8_t kind;  /* enum gvds_kind */
    /*
     * A decimal is `integer` / 10^`scale`, with `scale` >= 0 digits shown after the point. One
     * that does not fit is wide: `bytes` holds PostgreSQL's text for it, which may be NaN,
     * Infinity or -Infinity.
     */
    bool is_wide;
    int16_t scale;
};

#define GVDS_NULL ((struct gvds_value){0})

static inline struct gvds_type gvds_type_of(enum gvds_kind kind)
{
    return (struct gvds_type){.kind = kind};
}

static inline bool gvds_kind_is_integer(enum gvds_kind kind)
{
    return kind >= GVDS_INT16 && kind <= GVDS_INT64;
}

static inline bool gvds_kind_is_float(enum gvds_kind kind)
{
    return kind == GVDS_FLOAT32 || kind == GVDS_FLOAT64;
}

static inline bool gvds_kind_is_number(enum gvds_kind kind)
{
    return kind >= GVDS_INT16 && kind <= GVDS_FLOAT64;
}

static inline bool gvds_kind_is_text(enum gvds_kind kind)
{
    return kind == GVDS_TEXT || kind == GVDS_CHAR;
}

static inline bool gvds_kind_is_timestamp(enum gvds_kind kind)
{
    return kind == GVDS_TIMESTAMP || kind == GVDS_TIMESTAMPTZ;
}

static inline struct gvds_value gvds_integer(enum gvds_kind kind, int64_t integer)
{
    return (struct gvds_value){.integer = integer, .kind = kind};
}

static inline struct gvds_value gvds_bool(bool truth)
{
    return gvds_integer(GVDS_BOOL, truth);
}

static inline struct gvds_value gvds_real(enum gvds_kind kind, double real)
{
    return (struct gvds_value){.real = real, .kind = kind};
}

static inline struct gvds_value gvds_decimal(int64_t unscaled, int scale)
{
    return (struct gvds_value){.integer = unscaled, .kind = GVDS_DECIMAL, .scale = (int16_t)scale};
}

static inline struct gvds_value gvds_bytes(enum gvds_kind kind, const char *bytes, size_t size)
{
    return (struct gvds_value){.bytes = bytes, .size = (uint32_t)size, .kind = kind};
}

/* Text, or NULL for a null pointer. */
static inline struct gvds_value gvds_string(const char *string)
{
    return string ? gvds_bytes(GVDS_TEXT, string, strlen(string)) : GVDS_NULL;
}

static inline bool gvds_is_null(const struct gvds_value *value)
{
    return value->kind == GVDS_UNKNOWN;
}

static inline bool gvds_is_true(const struct gvds_value *value)
{
    return value->kind == GVDS_BOOL && value->integer;
}

static inline bool gvds_has_bytes(const struct gvds_value *value)
{
    return value->kind >= GVDS_TEXT || value->is_wide;
}

static inline struct gvds_interval gvds_interval_of(const struct gvds_value *value)
{
    struct gvds_interval interval;
    memcpy(&interval, value->bytes, sizeof interval);
    return interval;
}

/* Moves the bytes that the value borrows into `arena`. */
static inline bool gvds_value_keep(struct gvds_value *value, struct gvds_arena *arena)
{
    if (!gvds_has_bytes(value))
        return true;
    char *copy = gvds_arena_bytes(arena, value->size);
    if (!copy)
        return false;
    value->bytes = value->size ? memcpy(copy, value->bytes, value->size) : copy;
    return true;
}
