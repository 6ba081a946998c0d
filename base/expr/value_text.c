/* Any value to and from text. */
#include "base/expr/cast.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"
#include "base/expr/json.h"
#include "base/limits.h"

enum {
    UUID_CHARS = 36,
    QUOTED_CHARS = 60, /* of bad input, in a message */
};

char *gvds_put_hex(char *out, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4 & 15];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return out;
}

enum gvds_reading gvds_read_hex(struct gvds_scanner in, struct gvds_value *value,
                                struct gvds_arena *arena)
{
    char *bytes = gvds_arena_bytes(arena, gvds_scanner_left(&in) / 2), *out = bytes;
    if (!bytes)
        return GVDS_READ_NO_MEMORY;
    for (gvds_scanner_trim(&in); in.at < in.end; in.at++) {
        gvds_scanner_run(&in, gvds_ascii_is_space);
        int high = gvds_ascii_hex(*in.at++), low = gvds_ascii_hex(gvds_scanner_peek(&in));
        if (high < 0 || low < 0)
            return GVDS_READ_MALFORMED;
        *out++ = (char)(high << 4 | low);
    }
    *value = gvds_bytes(GVDS_BINARY, bytes, (size_t)(out - bytes));
    return GVDS_READ_OK;
}

enum gvds_reading gvds_read_escaped(struct gvds_scanner in, struct gvds_value *value,
                                    struct gvds_arena *arena)
{
    char *bytes = gvds_arena_bytes(arena, gvds_scanner_left(&in)), *out = bytes;
    if (!bytes)
        return GVDS_READ_NO_MEMORY;
    while (in.at < in.end) {
        int byte = (unsigned char)*in.at++;
        if (byte == '\\' && !gvds_scanner_take(&in, '\\')) {
            byte = 0;
            for (int i = 0; i < 3; i++, in.at++) {
                char digit = gvds_scanner_peek(&in);
                if (digit < '0' || digit > (i ? '7' : '3'))
                    return GVDS_READ_MALFORMED;
                byte = byte * 8 + digit - '0';
            }
        }
        *out++ = (char)byte;
    }
    *value = gvds_bytes(GVDS_BINARY, bytes, (size_t)(out - bytes));
    return GVDS_READ_OK;
}

static enum gvds_reading read_binary(struct gvds_scanner in, struct gvds_value *value,
                                     struct gvds_arena *arena)
{
    struct gvds_scanner hex = in;
    return gvds_scanner_take(&hex, '\\') && gvds_scanner_take(&hex, 'x')
               ? gvds_read_hex(hex, value, arena)
               : gvds_read_escaped(in, value, arena);
}

/* Braces may surround the digits, and a hyphen may follow any group of four. */
static enum gvds_reading read_uuid(struct gvds_scanner in, struct gvds_value *value,
                                   struct gvds_arena *arena)
{
    char *text = gvds_arena_bytes(arena, UUID_CHARS), *out = text;
    if (!text)
        return GVDS_READ_NO_MEMORY;
    bool has_braces = gvds_scanner_take(&in, '{');
    for (int i = 0; i < 32; i++) {
        if (i && i % 4 == 0)
            gvds_scanner_take(&in, '-');
        if (i % 4 == 0 && i >= 8 && i <= 20)
            *out++ = '-';
        if (gvds_ascii_hex(gvds_scanner_peek(&in)) < 0)
            return GVDS_READ_MALFORMED;
        *out++ = gvds_ascii_lower(*in.at++);
    }
    *value = gvds_bytes(GVDS_UUID, text, UUID_CHARS);
    bool closed = !has_braces || gvds_scanner_take(&in, '}');
    return closed && in.at == in.end ? GVDS_READ_OK : GVDS_READ_MALFORMED;
}

static enum gvds_reading read_bool(struct gvds_scanner in, int64_t *truth)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    int matches = 0;
    for (size_t i = 0; i < GVDS_COUNT(words); i++) {
        if (gvds_scanner_abbreviates(in, words[i])) {
            *truth = (int64_t)(i % 2);
            matches++;
        }
    }
    return matches == 1 ? GVDS_READ_OK : GVDS_READ_MALFORMED;
}

static enum gvds_reading read_interval(struct gvds_scanner in, struct gvds_value *value,
                                       struct gvds_arena *arena)
{
    struct gvds_interval interval;
    enum gvds_reading reading = gvds_read_interval(in, &interval);
    if (reading != GVDS_READ_OK)
        return reading;
    return gvds_interval_value(interval, value, arena) ? GVDS_READ_OK : GVDS_READ_NO_MEMORY;
}

static enum gvds_reading read_value(enum gvds_kind kind, struct gvds_scanner in,
                                    struct gvds_value *value, struct gvds_arena *arena)
{
    size_t size = gvds_scanner_left(&in);
    *value = gvds_integer(kind, 0);
    if (kind < GVDS_TEXT || kind == GVDS_INTERVAL)
        gvds_scanner_trim(&in);
    switch (kind) {
    case GVDS_BOOL:
        return read_bool(in, &value->integer);
    case GVDS_INT16:
    case GVDS_INT32:
    case GVDS_INT64:
        return gvds_read_integer(in, kind, &value->integer);
    case GVDS_DECIMAL:
        return gvds_read_decimal(in, value, arena);
    case GVDS_FLOAT32:
    case GVDS_FLOAT64:
        return gvds_read_float(in, kind, &value->real);
    case GVDS_DATE:
    case GVDS_TIME:
    case GVDS_TIMESTAMP:
    case GVDS_TIMESTAMPTZ:
        return gvds_read_datetime(in, kind, &value->integer);
    case GVDS_BINARY:
        return read_binary(in, value, arena);
    case GVDS_UUID:
        return read_uuid(in, value, arena);
    case GVDS_INTERVAL:
        return read_interval(in, value, arena);
    case GVDS_JSON:
        *value = gvds_bytes(kind, in.at, size);
        return gvds_json_is_valid(in) ? GVDS_READ_OK : GVDS_READ_MALFORMED;
    default:
        *value = gvds_bytes(kind == GVDS_CHAR ? GVDS_CHAR : GVDS_TEXT, in.at, size);
        return gvds_utf8_is_valid(in.at, size) ? GVDS_READ_OK : GVDS_READ_MALFORMED;
    }
}

static bool is_temporal(enum gvds_kind kind)
{
    return (kind >= GVDS_DATE && kind <= GVDS_TIMESTAMPTZ) || kind == GVDS_INTERVAL;
}

static const char *range_state(enum gvds_kind kind)
{
    return is_temporal(kind) ? GVDS_STATE_DATETIME_OVERFLOW : GVDS_STATE_OUT_OF_RANGE;
}

bool gvds_fail_range(struct gvds_diag *diag, enum gvds_kind kind)
{
    return gvds_fail(diag, range_state(kind), "%s out of range", gvds_kind_name(kind));
}

bool gvds_fail_division(struct gvds_diag *diag)
{
    return gvds_fail(diag, GVDS_STATE_DIVISION_BY_ZERO, "division by zero");
}

static bool fail_reading(enum gvds_reading reading, enum gvds_kind kind, const char *text,
                         size_t size, struct gvds_diag *diag)
{
    if (reading == GVDS_READ_NO_MEMORY)
        return false;
    if (!gvds_utf8_is_valid(text, size))
        return gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "text is not valid UTF-8");
    int shown = (int)gvds_utf8_prefix(text, size, QUOTED_CHARS);
    const char *more = (size_t)shown < size ? "..." : "";
    if (reading == GVDS_READ_OUT_OF_RANGE)
        return gvds_fail(diag, range_state(kind), "value \"%.*s%s\" is out of range for type %s",
                         shown, text, more, gvds_kind_name(kind));
    return gvds_fail(diag, is_temporal(kind) ? GVDS_STATE_BAD_DATETIME : GVDS_STATE_BAD_CAST,
                     "invalid input syntax for type %s: \"%.*s%s\"", gvds_kind_name(kind), shown,
                     text, more);
}

bool gvds_value_parse(enum gvds_kind kind, const char *text, size_t size, struct gvds_value *value,
                      struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (size > GVDS_MAX_VALUE_BYTES)
        return gvds_fail_too_large(diag);
    text = size ? text : "";
    struct gvds_value result;
    enum gvds_reading reading =
        read_value(kind, (struct gvds_scanner){text, text + size}, &result, arena);
    if (reading != GVDS_READ_OK)
        return fail_reading(reading, kind, text, size, diag);
    *value = result;
    return true;
}

bool gvds_fail_too_large(struct gvds_diag *diag)
{
    return gvds_fail(diag, GVDS_STATE_PAST_LIMIT, "a value would be larger than %d bytes",
                     GVDS_MAX_VALUE_BYTES);
}

static char *put_value(char *out, const struct gvds_value *value)
{
    if (gvds_kind_is_integer(value->kind))
        return gvds_put_integer(out, value->integer);
    if (value->kind == GVDS_DECIMAL)
        return gvds_put_narrow_decimal(out, value->integer, value->scale);
    if (gvds_kind_is_float(value->kind))
        return gvds_put_float(out, value->real, value->kind);
    if (value->kind == GVDS_INTERVAL)
        return gvds_put_interval(out, gvds_interval_of(value));
    if (value->kind == GVDS_BOOL)
        return gvds_put_string(out, value->integer ? "true" : "false");
    return gvds_is_null(value) ? out : gvds_put_datetime(out, value);
}

size_t gvds_value_text(const struct gvds_value *value, char scratch[GVDS_SHORT_TEXT_BYTES],
                       const char **text)
{
    if (gvds_has_bytes(value) && value->kind != GVDS_INTERVAL) {
        *text = value->size ? value->bytes : "";
        return value->size;
    }
    *text = scratch;
    return (size_t)(put_value(scratch, value) - scratch);
}

void gvds_value_write(struct gvds_buffer *out, const struct gvds_value *value)
{
    if (value->kind == GVDS_BINARY) {
        char *start = gvds_buffer_reserve(out, 2 + 2 * (size_t)value->size);
        if (start)
            out->size +=
                (size_t)(gvds_put_hex(gvds_put_string(start, "\\x"), value->bytes, value->size) -
                         start);
        return;
    }
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    gvds_buffer_add(out, text, size);
}
