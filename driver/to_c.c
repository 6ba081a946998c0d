/* From a value to an application's buffer. Buffers may be at any alignment. */
#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/decimal.h"
#include "base/expr/forms.h"
#include "driver/convert.h"

#define WRITER(name)                                                                               \
    static enum gvds_verdict name(const struct gvds_shape *shape __attribute__((unused)),          \
                                  const struct gvds_value *value __attribute__((unused)),          \
                                  void *data __attribute__((unused)),                              \
                                  SQLLEN *length __attribute__((unused)))

WRITER(refuse)
{
    return GVDS_NO_CONVERSION;
}

/* Text and bytes */

WRITER(text_to_narrow)
{
    *length = value->size;
    if (value->size && value->size < shape->capacity) {
        ((char *)data)[value->size] = '\0';
        memcpy(data, value->bytes, value->size);
        return GVDS_CONVERTED;
    }
    gvds_copy_narrow(data, shape->capacity, value->bytes, value->size);
    return value->size < shape->capacity ? GVDS_CONVERTED : GVDS_CUT_SHORT;
}

WRITER(text_to_wide)
{
    size_t bytes = gvds_copy_wide(data, shape->capacity, value->bytes, value->size);
    *length = (SQLLEN)bytes;
    return bytes + sizeof(SQLWCHAR) <= shape->capacity ? GVDS_CONVERTED : GVDS_CUT_SHORT;
}

WRITER(bytes_to_binary)
{
    size_t kept = value->size < shape->capacity ? value->size : shape->capacity;
    if (kept)
        memcpy(data, value->bytes, kept);
    *length = value->size;
    return kept == value->size ? GVDS_CONVERTED : GVDS_CUT_SHORT;
}

static enum gvds_verdict put_text(const struct gvds_shape *shape, const char *text, size_t size,
                                  void *data, SQLLEN *length)
{
    struct gvds_value value = gvds_bytes(GVDS_TEXT, text, size);
    return gvds_writer_for(GVDS_TEXT, shape)(shape, &value, data, length);
}

WRITER(binary_to_text)
{
    size_t size = 2 * (size_t)value->size;
    char *hex = gvds_arena_bytes(shape->arena, size);
    if (!hex)
        return GVDS_CONVERSION_NO_MEMORY;
    gvds_put_hex(hex, value->bytes, value->size);
    for (size_t i = 0; i < size; i++)
        hex[i] = gvds_ascii_upper(hex[i]);
    return put_text(shape, hex, size, data, length);
}

/* Only the digits after a point may be cut off. */
WRITER(other_to_text)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    struct gvds_value shown = *value;
    if (shown.kind == GVDS_BOOL || shown.kind == GVDS_TIMESTAMPTZ)
        shown.kind = shown.kind == GVDS_BOOL ? GVDS_INT32 : GVDS_TIMESTAMP;
    const char *text;
    size_t size = gvds_value_text(&shown, scratch, &text);
    enum gvds_verdict verdict = put_text(shape, text, size, data, length);
    /* A buffer of no size asks only for the length. A very long number is read in pieces. */
    if (!verdict || !shape->capacity || size >= GVDS_SHORT_TEXT_BYTES)
        return verdict;
    const char *point = memchr(text, 'e', size) ? NULL : memchr(text, '.', size);
    size_t room = shape->capacity / (shape->code == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 1);
    return point && (size_t)(point - text) < room ? verdict : GVDS_DOES_NOT_FIT;
}

/* The bytes of the C type that is the value's default. */
WRITER(other_to_binary)
{
    static const SQLSMALLINT codes[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = SQL_C_BIT,
        [GVDS_INT16] = SQL_C_SSHORT,
        [GVDS_INT32] = SQL_C_SLONG,
        [GVDS_INT64] = SQL_C_SBIGINT,
        [GVDS_FLOAT32] = SQL_C_FLOAT,
        [GVDS_FLOAT64] = SQL_C_DOUBLE,
        [GVDS_DATE] = SQL_C_TYPE_DATE,
        [GVDS_TIME] = SQL_C_TYPE_TIME,
        [GVDS_TIMESTAMP] = SQL_C_TYPE_TIMESTAMP,
        [GVDS_TIMESTAMPTZ] = SQL_C_TYPE_TIMESTAMP,
        [GVDS_UUID] = SQL_C_GUID,
    };
    struct gvds_shape native = {.code = codes[value->kind], .arena = shape->arena};
    if (!native.code)
        return other_to_text(shape, value, data, length);
    native.type = gvds_c_type(native.code);
    *length = native.type.size;
    if (shape->capacity < native.type.size)
        return shape->capacity ? GVDS_DOES_NOT_FIT : GVDS_CUT_SHORT;
    return gvds_writer_for(value->kind, &native)(&native, value, data, length);
}

/* Numbers */

enum gvds_verdict gvds_write_same_8_bytes(const struct gvds_shape *shape,
                                          const struct gvds_value *value, void *data,
                                          SQLLEN *length)
{
    (void)shape, (void)length;
    memcpy(data, &value->integer, sizeof value->integer);
    return GVDS_CONVERTED;
}

WRITER(integer_to_int32)
{
    gvds_integer_store(data, value->integer, sizeof(int32_t));
    return value->integer == (int32_t)value->integer ? GVDS_CONVERTED : GVDS_DOES_NOT_FIT;
}

static enum gvds_verdict to_parts(const struct gvds_shape *shape, struct gvds_value value,
                                  int scale, struct gvds_decimal_parts *parts)
{
    enum gvds_verdict verdict = GVDS_CONVERTED;
    if (value.kind == GVDS_BOOL)
        value.kind = GVDS_INT16;
    if (scale || !gvds_kind_is_integer(value.kind))
        verdict = gvds_convert_to_scale(&value, scale, shape->arena);
    if (gvds_verdict_is_error(verdict))
        return verdict;
    return gvds_decimal_to_parts(&value, parts) ? verdict : GVDS_DOES_NOT_FIT;
}

WRITER(any_to_integer)
{
    struct gvds_decimal_parts parts;
    enum gvds_verdict verdict = to_parts(shape, *value, 0, &parts);
    if (gvds_verdict_is_error(verdict))
        return verdict;
    int bits = shape->code == SQL_C_BIT ? 1 : 8 * shape->type.size - !shape->type.is_unsigned;
    unsigned __int128 most = ((unsigned __int128)1 << bits) - !parts.negative;
    if (parts.magnitude > (parts.negative && shape->type.is_unsigned ? 0 : most))
        return GVDS_DOES_NOT_FIT;
    uint64_t magnitude = (uint64_t)parts.magnitude;
    gvds_integer_store(data, (int64_t)(parts.negative ? -magnitude : magnitude), shape->type.size);
    return verdict;
}

WRITER(any_to_float)
{
    struct gvds_value number = *value;
    enum gvds_kind kind = shape->code == SQL_C_FLOAT ? GVDS_FLOAT32 : GVDS_FLOAT64;
    enum gvds_verdict verdict = gvds_convert_cast(&number, kind, shape->arena);
    if (verdict)
        return verdict;
    if (kind == GVDS_FLOAT32)
        memcpy(data, &(float){(float)number.real}, sizeof(float));
    else
        memcpy(data, &number.real, sizeof number.real);
    return GVDS_CONVERTED;
}

WRITER(any_to_numeric)
{
    struct gvds_decimal_parts parts;
    enum gvds_verdict verdict = to_parts(shape, *value, shape->scale, &parts);
    if (gvds_verdict_is_error(verdict))
        return verdict;
    for (int i = shape->scale; i < 0; i++)
        parts.magnitude /= 10;
    unsigned __int128 bound = 1;
    for (int i = 0; i < shape->precision && i < GVDS_NUMERIC_DIGITS; i++)
        bound *= 10;
    if (shape->precision <= GVDS_NUMERIC_DIGITS && parts.magnitude >= bound)
        return GVDS_DOES_NOT_FIT;
    SQL_NUMERIC_STRUCT *numeric = data;
    numeric->precision = (SQLCHAR)shape->precision;
    numeric->scale = (SQLSCHAR)shape->scale;
    numeric->sign = !parts.negative;
    for (size_t i = 0; i < sizeof numeric->val; i++)
        numeric->val[i] = (SQLCHAR)(parts.magnitude >> 8 * i);
    return verdict;
}

/* Dates and times */

static inline enum gvds_verdict put_timestamp(struct gvds_civil civil, void *data, size_t size)
{
    if (civil.year < 1 || civil.year > INT16_MAX)
        return GVDS_DATETIME_DOES_NOT_FIT;
    SQL_TIMESTAMP_STRUCT timestamp = {civil.year,
                                      civil.month,
                                      civil.day,
                                      civil.hour,
                                      civil.minute,
                                      civil.second,
                                      civil.microsecond * 1000};
    memcpy(data, &timestamp, size);
    return GVDS_CONVERTED;
}

WRITER(date_to_date)
{
    /* A SQL_DATE_STRUCT is the start of a SQL_TIMESTAMP_STRUCT. */
    return gvds_time_is_finite(value->integer)
               ? put_timestamp(gvds_civil_from_date(value->integer), data, sizeof(SQL_DATE_STRUCT))
               : GVDS_DATETIME_DOES_NOT_FIT;
}

WRITER(time_to_time)
{
    if (value->integer >= GVDS_DAY_US)
        return GVDS_DATETIME_DOES_NOT_FIT;
    struct gvds_civil civil = gvds_civil_from_time(value->integer);
    SQL_TIME_STRUCT time = {civil.hour, civil.minute, civil.second};
    memcpy(data, &time, sizeof time);
    return civil.microsecond ? GVDS_CUT_FRACTION : GVDS_CONVERTED;
}

WRITER(timestamp_to_timestamp)
{
    return gvds_time_is_finite(value->integer)
               ? put_timestamp(gvds_civil_from_timestamp(value->integer), data,
                               sizeof(SQL_TIMESTAMP_STRUCT))
               : GVDS_DATETIME_DOES_NOT_FIT;
}

WRITER(any_to_moment)
{
    /* 24:00:00 would read as the start of tomorrow. */
    if (value->kind == GVDS_TIME && value->integer >= GVDS_DAY_US)
        return GVDS_DATETIME_DOES_NOT_FIT;
    struct gvds_value moment = *value;
    enum gvds_verdict first =
        gvds_convert_moment(&moment, gvds_sql_type(shape->code).kind, shape->arena);
    if (gvds_verdict_is_error(first))
        return first;
    enum gvds_verdict second = gvds_writer_for(moment.kind, shape)(shape, &moment, data, length);
    return second ? second : first;
}

WRITER(any_to_guid)
{
    struct gvds_value uuid = *value;
    enum gvds_verdict verdict = gvds_convert_cast(&uuid, GVDS_UUID, shape->arena);
    if (verdict)
        return verdict;
    unsigned __int128 bits = 0;
    for (size_t i = 0; i < uuid.size; i++)
        if (uuid.bytes[i] != '-')
            bits = bits << 4 | (unsigned)gvds_ascii_hex(uuid.bytes[i]);
    SQLGUID guid = {(DWORD)(bits >> 96), (WORD)(bits >> 80), (WORD)(bits >> 64), {0}};
    for (size_t i = 0; i < sizeof guid.Data4; i++)
        guid.Data4[i] = (BYTE)(bits >> (56 - 8 * i));
    memcpy(data, &guid, sizeof guid);
    return GVDS_CONVERTED;
}

/* The table of conversions */

#define KIND(name) (1u << GVDS_##name)
#define TEXTS (KIND(TEXT) | KIND(CHAR) | KIND(JSON))
#define INTEGERS (KIND(BOOL) | KIND(INT16) | KIND(INT32) | KIND(INT64))
#define FLOATS (KIND(FLOAT32) | KIND(FLOAT64))
#define NUMBERS (INTEGERS | FLOATS | KIND(DECIMAL))
#define TIMESTAMPS (KIND(TIMESTAMP) | KIND(TIMESTAMPTZ))
#define ANY (~0u)

/* For each family of C types, the first rule that has the kind applies. */
static const struct rule {
    unsigned kinds;
    gvds_writer *write;
} rules[GVDS_FAMILY_COUNT][3] = {
    [GVDS_FAMILY_CHAR] = {{TEXTS, text_to_narrow},
                          {KIND(BINARY), binary_to_text},
                          {ANY, other_to_text}},
    [GVDS_FAMILY_WCHAR] = {{TEXTS, text_to_wide},
                           {KIND(BINARY), binary_to_text},
                           {ANY, other_to_text}},
    [GVDS_FAMILY_BINARY] = {{TEXTS | KIND(BINARY), bytes_to_binary}, {ANY, other_to_binary}},
    [GVDS_FAMILY_BIT] = {{NUMBERS | TEXTS, any_to_integer}},
    [GVDS_FAMILY_INTEGER] = {{NUMBERS | TEXTS, any_to_integer}},
    [GVDS_FAMILY_FLOAT] = {{NUMBERS | TEXTS, any_to_float}},
    [GVDS_FAMILY_NUMERIC] = {{NUMBERS | TEXTS, any_to_numeric}},
    [GVDS_FAMILY_DATE] = {{KIND(DATE), date_to_date}, {TIMESTAMPS | TEXTS, any_to_moment}},
    [GVDS_FAMILY_TIME] = {{KIND(TIME), time_to_time}, {TIMESTAMPS | TEXTS, any_to_moment}},
    [GVDS_FAMILY_TIMESTAMP] = {{TIMESTAMPS, timestamp_to_timestamp},
                               {KIND(DATE) | KIND(TIME) | TEXTS, any_to_moment}},
    [GVDS_FAMILY_GUID] = {{KIND(UUID) | TEXTS, any_to_guid}},
    [GVDS_FAMILY_INTERVAL] = {{KIND(INTERVAL) | KIND(DECIMAL) | INTEGERS | TEXTS,
                               gvds_write_interval}},
};

gvds_writer *gvds_writer_for(enum gvds_kind kind, const struct gvds_shape *shape)
{
    unsigned bit = 1u << kind;
    if ((bit & INTEGERS && shape->code == SQL_C_SBIGINT) ||
        (bit & FLOATS && shape->code == SQL_C_DOUBLE))
        return gvds_write_same_8_bytes;
    if (bit & INTEGERS && (shape->code == SQL_C_SLONG || shape->code == SQL_C_LONG))
        return integer_to_int32;
    for (size_t i = 0; i < GVDS_COUNT(rules[0]); i++)
        if (rules[shape->type.family][i].kinds & bit)
            return rules[shape->type.family][i].write;
    return refuse;
}
