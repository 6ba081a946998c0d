/*
 * From an application's buffer to a value: first as the C type has it, then to the kind of the
 * declared SQL type. A declared size or scale cuts nothing; the column that takes the value
 * decides.
 */
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/decimal.h"
#include "base/expr/forms.h"
#include "base/limits.h"
#include "driver/convert.h"

static enum gvds_verdict made(bool ok)
{
    return ok ? GVDS_CONVERTED : GVDS_CONVERSION_NO_MEMORY;
}

static enum gvds_verdict read_narrow(const char *data, size_t size, struct gvds_value *value)
{
    *value = gvds_bytes(GVDS_TEXT, data, size);
    return gvds_utf8_is_valid(data, size) ? GVDS_CONVERTED : GVDS_BAD_ENCODING;
}

static enum gvds_verdict read_wide(const void *data, size_t size, struct gvds_value *value,
                                   struct gvds_arena *arena)
{
    if (size % sizeof(SQLWCHAR))
        return GVDS_BAD_LENGTH;
    size_t units = size / sizeof(SQLWCHAR);
    char *text = gvds_arena_bytes(arena, 3 * units);
    if (!text)
        return GVDS_CONVERSION_NO_MEMORY;
    size = gvds_wide_to_utf8(text, data, units);
    *value = gvds_bytes(GVDS_TEXT, text, size);
    return size == SIZE_MAX              ? GVDS_BAD_ENCODING
           : size > GVDS_MAX_VALUE_BYTES ? GVDS_VALUE_TOO_LARGE
                                         : GVDS_CONVERTED;
}

static enum gvds_verdict read_integer(const struct gvds_shape *shape, const void *data,
                                      struct gvds_value *value)
{
    int64_t number = gvds_integer_load(data, shape->type.size);
    *value = gvds_integer(GVDS_INT64, number);
    if (number >= 0 || !shape->type.is_unsigned)
        return GVDS_CONVERTED;
    struct gvds_decimal_parts parts = {.magnitude = (uint64_t)number &
                                                    UINT64_MAX >> (64 - 8 * shape->type.size)};
    return made(gvds_decimal_from_parts(parts, value, shape->arena));
}

/* ODBC takes the scale from the descriptor, but many applications set only the structure's. */
static enum gvds_verdict read_numeric(const struct gvds_shape *shape,
                                      const SQL_NUMERIC_STRUCT *numeric, struct gvds_value *value)
{
    struct gvds_decimal_parts parts = {.scale = shape->has_scale ? shape->scale : numeric->scale};
    for (size_t i = sizeof numeric->val; i--;)
        parts.magnitude = parts.magnitude << 8 | numeric->val[i];
    parts.negative = numeric->sign != 1 && parts.magnitude;
    return made(gvds_decimal_from_parts(parts, value, shape->arena));
}

static enum gvds_verdict read_moment(const struct gvds_shape *shape, const void *data,
                                     struct gvds_value *value)
{
    /* A date is the start of a timestamp, and a time is its middle. */
    SQL_TIMESTAMP_STRUCT in = {.year = 1970, .month = 1, .day = 1};
    size_t start = shape->code == SQL_C_TYPE_TIME ? offsetof(SQL_TIMESTAMP_STRUCT, hour) : 0;
    memcpy((char *)&in + start, data, shape->type.size);
    struct gvds_civil civil = {in.year, in.month, in.day, in.hour, in.minute, in.second, 0};
    if (in.year < 1 || in.fraction > 999999999 || !gvds_civil_is_valid(&civil))
        return GVDS_BAD_DATETIME;
    if (shape->code == SQL_C_TYPE_DATE)
        *value = gvds_integer(GVDS_DATE, gvds_civil_to_date(&civil));
    else if (shape->code == SQL_C_TYPE_TIME)
        *value = gvds_integer(GVDS_TIME, gvds_civil_to_time(&civil));
    else
        *value = gvds_integer(GVDS_TIMESTAMP,
                              gvds_civil_to_timestamp(&civil) + (in.fraction + 500) / 1000);
    return GVDS_CONVERTED;
}

static enum gvds_verdict read_guid(const void *data, struct gvds_value *value,
                                   struct gvds_arena *arena)
{
    SQLGUID guid;
    memcpy(&guid, data, sizeof guid);
    const BYTE *last = guid.Data4;
    *value = gvds_string(gvds_arena_format(
        arena, "%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x", (unsigned)guid.Data1, guid.Data2,
        guid.Data3, last[0], last[1], last[2], last[3], last[4], last[5], last[6], last[7]));
    value->kind = GVDS_UUID;
    return made(value->bytes);
}

static enum gvds_verdict read_as_it_is(const struct gvds_shape *shape, const void *data,
                                       size_t size, struct gvds_value *value)
{
    switch (shape->type.family) {
    case GVDS_FAMILY_CHAR:
        return read_narrow(data, size, value);
    case GVDS_FAMILY_WCHAR:
        return read_wide(data, size, value, shape->arena);
    case GVDS_FAMILY_BINARY:
        *value = gvds_bytes(GVDS_BINARY, data, size);
        return GVDS_CONVERTED;
    case GVDS_FAMILY_BIT:
        *value = gvds_bool(*(const char *)data);
        return GVDS_CONVERTED;
    case GVDS_FAMILY_INTEGER:
        return read_integer(shape, data, value);
    case GVDS_FAMILY_FLOAT:
        *value = shape->code == SQL_C_FLOAT
                     ? gvds_real(GVDS_FLOAT32, *(float *)memcpy(&(float){0}, data, sizeof(float)))
                     : gvds_real(GVDS_FLOAT64, *(double *)memcpy(&(double){0}, data, 8));
        return GVDS_CONVERTED;
    case GVDS_FAMILY_NUMERIC:
        return read_numeric(shape, data, value);
    case GVDS_FAMILY_DATE:
    case GVDS_FAMILY_TIME:
    case GVDS_FAMILY_TIMESTAMP:
        return read_moment(shape, data, value);
    case GVDS_FAMILY_GUID:
        return read_guid(data, value, shape->arena);
    case GVDS_FAMILY_INTERVAL:
        return gvds_read_interval_struct(shape, data, value);
    default:
        return GVDS_NO_CONVERSION;
    }
}

/* Bytes are text as they stand, or else an image of the SQL type's default C type. */
static enum gvds_verdict reread_binary(const struct gvds_shape *shape, SQLSMALLINT sql_code,
                                       struct gvds_value *value)
{
    struct gvds_shape native = {.code = gvds_sql_type(sql_code).c_type,
                                .precision = GVDS_FRACTION_DIGITS,
                                .arena = shape->arena};
    native.type = gvds_c_type(native.code);
    if (!native.type.size)
        return read_narrow(value->bytes, value->size, value);
    return value->size == native.type.size ? read_as_it_is(&native, value->bytes, 0, value)
                                           : GVDS_DOES_NOT_FIT;
}

static enum gvds_verdict to_whole(struct gvds_value *value, enum gvds_kind kind,
                                  struct gvds_arena *arena)
{
    enum gvds_verdict verdict = GVDS_CONVERTED;
    if (!gvds_kind_is_integer(value->kind))
        verdict = gvds_convert_to_scale(value, 0, arena);
    if (verdict == GVDS_CUT_FRACTION)
        return GVDS_WOULD_LOSE_DIGITS;
    if (verdict || (verdict = gvds_convert_cast(value, GVDS_INT64, arena)))
        return verdict;
    value->kind = kind;
    bool fits =
        kind == GVDS_BOOL ? (uint64_t)value->integer <= 1 : gvds_integer_fits(kind, value->integer);
    return fits ? GVDS_CONVERTED : GVDS_DOES_NOT_FIT;
}

static enum gvds_verdict to_number(struct gvds_value *value, enum gvds_kind kind,
                                   struct gvds_arena *arena)
{
    struct gvds_value word = *value;
    if (kind == GVDS_BOOL && word.kind == GVDS_TEXT && !gvds_convert_cast(&word, kind, arena)) {
        *value = word;
        return GVDS_CONVERTED;
    }
    if (kind == GVDS_BOOL || gvds_kind_is_integer(kind))
        return to_whole(value, kind, arena);
    /* By way of text, since a cast would keep only 15 digits. */
    if (kind == GVDS_DECIMAL && gvds_kind_is_float(value->kind) &&
        gvds_convert_cast(value, GVDS_TEXT, arena))
        return GVDS_CONVERSION_NO_MEMORY;
    return gvds_convert_cast(value, kind, arena);
}

static enum gvds_verdict to_declared(const struct gvds_shape *shape, SQLSMALLINT sql_code,
                                     enum gvds_kind kind, struct gvds_value *value)
{
    struct gvds_arena *arena = shape->arena;
    enum gvds_verdict verdict;
    if (kind == GVDS_TEXT)
        return gvds_convert_cast(value, kind, arena);
    if (kind == GVDS_INTERVAL)
        return gvds_convert_to_interval(value, sql_code, arena);
    if (value->kind == GVDS_INTERVAL && gvds_kind_is_number(kind) && !gvds_kind_is_float(kind) &&
        (verdict = gvds_convert_interval_to_number(value, shape->code)))
        return verdict;
    bool is_text = value->kind == GVDS_TEXT;
    if (kind <= GVDS_FLOAT64 && (is_text || value->kind <= GVDS_FLOAT64))
        return to_number(value, kind, arena);
    if (kind >= GVDS_DATE && kind <= GVDS_TIMESTAMP && value->kind >= GVDS_DATE &&
        value->kind <= GVDS_TEXT) {
        verdict = gvds_convert_moment(value, kind, arena);
        return verdict == GVDS_CUT_FRACTION ? GVDS_DATETIME_DOES_NOT_FIT : verdict;
    }
    if (!is_text)
        return GVDS_NO_CONVERSION;
    if (kind == GVDS_UUID)
        return gvds_convert_cast(value, kind, arena);
    enum gvds_reading reading = gvds_read_hex(gvds_scanner_of(value), value, arena);
    return reading == GVDS_READ_MALFORMED ? GVDS_BAD_TEXT : made(reading == GVDS_READ_OK);
}

enum gvds_verdict gvds_convert_from_c(const struct gvds_shape *shape, const void *data, size_t size,
                                      SQLSMALLINT sql_code, enum gvds_kind kind,
                                      struct gvds_value *value)
{
    if (size / (shape->code == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 1) > GVDS_MAX_VALUE_BYTES)
        return GVDS_VALUE_TOO_LARGE;
    enum gvds_verdict verdict = read_as_it_is(shape, data, size, value);
    if (!verdict && value->kind == GVDS_BINARY && kind != GVDS_BINARY)
        verdict = reread_binary(shape, sql_code, value);
    if (verdict || value->kind == kind)
        return verdict;
    if (value->kind == GVDS_INT64 && gvds_kind_is_integer(kind)) {
        value->kind = kind;
        return gvds_integer_fits(kind, value->integer) ? GVDS_CONVERTED : GVDS_DOES_NOT_FIT;
    }
    return to_declared(shape, sql_code, kind, value);
}
