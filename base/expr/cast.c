#include "base/expr/cast.h"

#include <float.h>
#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/decimal.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"
#include "base/expr/json.h"
#include "base/limits.h"

const char *gvds_kind_name(enum gvds_kind kind)
{
    static const char *const names[GVDS_KIND_COUNT] = {
        [GVDS_UNKNOWN] = "unknown",     [GVDS_BOOL] = "boolean",
        [GVDS_INT16] = "smallint",      [GVDS_INT32] = "integer",
        [GVDS_INT64] = "bigint",        [GVDS_DECIMAL] = "numeric",
        [GVDS_FLOAT32] = "real",        [GVDS_FLOAT64] = "double precision",
        [GVDS_DATE] = "date",           [GVDS_TIME] = "time",
        [GVDS_TIMESTAMP] = "timestamp", [GVDS_TIMESTAMPTZ] = "timestamp with time zone",
        [GVDS_TEXT] = "text",           [GVDS_CHAR] = "character",
        [GVDS_BINARY] = "bytea",        [GVDS_UUID] = "uuid",
        [GVDS_JSON] = "json",           [GVDS_INTERVAL] = "interval",
    };
    return names[kind];
}

void gvds_type_write(struct gvds_buffer *out, struct gvds_type type)
{
    if (type.length && type.kind == GVDS_DECIMAL)
        gvds_buffer_format(out, "numeric(%d,%d)", type.length, type.scale);
    else if (type.length && gvds_kind_is_text(type.kind))
        gvds_buffer_format(out, "character%s(%d)", type.kind == GVDS_TEXT ? " varying" : "",
                           type.length);
    else
        gvds_buffer_add_string(out, gvds_kind_name(type.kind));
}

bool gvds_can_cast(enum gvds_kind from, enum gvds_kind to, enum gvds_coercion coercion)
{
    bool assigns = coercion >= GVDS_ASSIGNMENT;
    if (from == to || from == GVDS_UNKNOWN)
        return true;
    if (gvds_kind_is_text(from) || gvds_kind_is_text(to))
        return assigns || (gvds_kind_is_text(from) && gvds_kind_is_text(to));
    if (gvds_kind_is_number(from) && gvds_kind_is_number(to))
        return assigns || from < to;
    if (from == GVDS_JSON)
        return coercion == GVDS_EXPLICIT && (to == GVDS_BOOL || gvds_kind_is_number(to));
    if (from == GVDS_BOOL || to == GVDS_BOOL)
        return assigns && (gvds_kind_is_integer(from) || gvds_kind_is_integer(to));
    if (gvds_kind_is_timestamp(to))
        return from == GVDS_DATE || from == GVDS_TIMESTAMP || (from == GVDS_TIMESTAMPTZ && assigns);
    if (to == GVDS_DATE || to == GVDS_TIME)
        return assigns &&
               (gvds_kind_is_timestamp(from) || (from == GVDS_INTERVAL && to == GVDS_TIME));
    return from == GVDS_TIME && to == GVDS_INTERVAL;
}

char *gvds_value_allocate(struct gvds_value *value, enum gvds_kind kind, size_t size,
                          struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (size > GVDS_MAX_VALUE_BYTES) {
        gvds_fail_too_large(diag);
        return NULL;
    }
    char *bytes = gvds_arena_bytes(arena, size);
    if (bytes)
        *value = gvds_bytes(kind, bytes, size);
    return bytes;
}

static bool to_text(struct gvds_value *value, enum gvds_kind kind, struct gvds_arena *arena,
                    struct gvds_diag *diag)
{
    struct gvds_value from = *value;
    if (from.kind == GVDS_BINARY) {
        char *out = gvds_value_allocate(value, kind, 2 + 2 * (size_t)from.size, arena, diag);
        return out && gvds_put_hex(gvds_put_string(out, "\\x"), from.bytes, from.size);
    }
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(&from, scratch, &text);
    *value = gvds_bytes(kind, text, from.kind == GVDS_CHAR ? gvds_unpadded_size(&from) : size);
    return text != scratch || gvds_value_keep(value, arena);
}

static bool to_integer(struct gvds_value *value, enum gvds_kind kind, struct gvds_arena *arena,
                       struct gvds_diag *diag)
{
    struct gvds_value whole = *value;
    if (whole.kind == GVDS_DECIMAL && !gvds_decimal_round(&whole, 0, GVDS_ROUND_NEAREST, arena))
        return false;
    bool fits = !whole.is_wide;
    if (gvds_kind_is_float(whole.kind)) {
        double real = rint(whole.real);
        fits = real >= -0x1p63 && real < 0x1p63;
        whole.integer = fits ? (int64_t)real : 0;
    }
    if (!fits || !gvds_integer_fits(kind, whole.integer))
        return gvds_fail_range(diag, kind);
    *value = gvds_integer(kind, whole.integer);
    return true;
}

static bool to_decimal(struct gvds_value *value, struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (!gvds_kind_is_float(value->kind)) {
        *value = gvds_decimal(value->integer, 0);
        return true;
    }
    if (!isfinite(value->real)) {
        *value = gvds_decimal_nonfinite(value->real);
        return true;
    }
    char text[GVDS_SHORT_TEXT_BYTES];
    char *end =
        gvds_put_float_rounded(text, value->real, value->kind == GVDS_FLOAT32 ? FLT_DIG : DBL_DIG);
    return gvds_value_parse(GVDS_DECIMAL, text, (size_t)(end - text), value, arena, diag);
}

static bool decimal_to_float(struct gvds_value *value, enum gvds_kind kind,
                             struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (kind == GVDS_FLOAT64 && !value->is_wide && value->scale < 20 &&
        gvds_magnitude(value->integer) < UINT64_C(1) << DBL_MANT_DIG) {
        *value = gvds_real(kind, (double)value->integer / (double)gvds_powers_of_ten[value->scale]);
        return true;
    }
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    return gvds_value_parse(kind, text, size, value, arena, diag);
}

static bool to_float(struct gvds_value *value, enum gvds_kind kind, struct gvds_arena *arena,
                     struct gvds_diag *diag)
{
    if (value->kind == GVDS_DECIMAL)
        return decimal_to_float(value, kind, arena, diag);
    if (gvds_kind_is_integer(value->kind)) {
        *value = gvds_real(kind, kind == GVDS_FLOAT32 ? (double)(float)value->integer
                                                      : (double)value->integer);
        return true;
    }
    double real = kind == GVDS_FLOAT32 ? (float)value->real : value->real;
    if (real != value->real && (isinf(real) || real == 0))
        return gvds_fail_range(diag, kind);
    *value = gvds_real(kind, real);
    return true;
}

static bool to_datetime(struct gvds_value *value, enum gvds_kind kind, struct gvds_diag *diag)
{
    bool is_interval = value->kind == GVDS_INTERVAL;
    int64_t integer = is_interval ? gvds_interval_of(value).microseconds : value->integer;
    if (!is_interval && !gvds_time_is_finite(integer))
        kind = kind == GVDS_TIME ? GVDS_UNKNOWN : kind;
    else if (kind == GVDS_TIME)
        integer = gvds_floor_modulo(integer, GVDS_DAY_US);
    else if (kind == GVDS_DATE)
        integer = gvds_floor_divide(integer, GVDS_DAY_US);
    else if (value->kind == GVDS_DATE && !gvds_timestamp_join(integer, 0, &integer))
        return gvds_fail_range(diag, kind);
    *value = kind == GVDS_UNKNOWN ? GVDS_NULL : gvds_integer(kind, integer);
    return true;
}

static bool from_json(struct gvds_value *value, enum gvds_kind kind, struct gvds_arena *arena,
                      struct gvds_diag *diag)
{
    const struct gvds_json *root = gvds_json_tree(value, arena, diag);
    if (!root)
        return false;
    if (root->type != (kind == GVDS_BOOL ? GVDS_JSON_BOOLEAN : GVDS_JSON_NUMBER))
        return gvds_fail(diag, GVDS_STATE_BAD_ARGUMENT, "only a JSON %s can be cast to %s",
                         kind == GVDS_BOOL ? "boolean" : "number", gvds_kind_name(kind));
    *value = root->scalar;
    return gvds_cast(value, gvds_type_of(kind), GVDS_EXPLICIT, arena, diag);
}

static bool change_kind(struct gvds_value *value, enum gvds_kind kind, struct gvds_arena *arena,
                        struct gvds_diag *diag)
{
    if (!gvds_can_cast(value->kind, kind, GVDS_EXPLICIT))
        return gvds_fail(diag, GVDS_STATE_BAD_CAST, "cannot cast type %s to %s",
                         gvds_kind_name(value->kind), gvds_kind_name(kind));
    if (gvds_kind_is_text(kind))
        return to_text(value, kind, arena, diag);
    if (gvds_kind_is_text(value->kind))
        return gvds_value_parse(kind, value->bytes, value->size, value, arena, diag);
    if (value->kind == GVDS_JSON)
        return from_json(value, kind, arena, diag);
    if (gvds_kind_is_integer(kind))
        return to_integer(value, kind, arena, diag);
    if (gvds_kind_is_float(kind))
        return to_float(value, kind, arena, diag);
    if (kind == GVDS_DECIMAL)
        return to_decimal(value, arena, diag);
    if (kind == GVDS_INTERVAL)
        return gvds_interval_value((struct gvds_interval){.microseconds = value->integer}, value,
                                   arena);
    if (kind != GVDS_BOOL)
        return to_datetime(value, kind, diag);
    *value = gvds_bool(value->integer != 0);
    return true;
}

static bool fit_decimal(struct gvds_value *value, struct gvds_type type, struct gvds_arena *arena,
                        struct gvds_diag *diag)
{
    if (gvds_decimal_is_nan(value))
        return true;
    if (!gvds_decimal_round(value, type.scale, GVDS_ROUND_NEAREST, arena))
        return false;
    return (gvds_decimal_is_finite(value) &&
            gvds_decimal_order(value) <= type.length - type.scale) ||
           gvds_fail(diag, GVDS_STATE_OUT_OF_RANGE,
                     "numeric field overflow: numeric(%d,%d) holds less than 10^%d", type.length,
                     type.scale, type.length - type.scale);
}

static bool fit_bytes(struct gvds_value *value, struct gvds_type type, enum gvds_coercion coercion,
                      struct gvds_arena *arena, struct gvds_diag *diag)
{
    bool is_text = type.kind != GVDS_BINARY;
    size_t length = (size_t)type.length;
    size_t size = is_text ? gvds_utf8_prefix(value->bytes, value->size, length) : length;
    if (size < value->size) {
        if (coercion != GVDS_EXPLICIT && (!is_text || gvds_unpadded_size(value) > size))
            return gvds_fail(diag, GVDS_STATE_TOO_LONG, "value too long for type %s(%d)",
                             type.kind == GVDS_TEXT ? "character varying"
                                                    : gvds_kind_name(type.kind),
                             type.length);
        value->size = (uint32_t)size;
        return true;
    }
    size_t padding = type.kind == GVDS_CHAR ? length - gvds_utf8_count(value->bytes, size) : 0;
    if (!padding)
        return true;
    const char *text = value->bytes;
    char *out = gvds_value_allocate(value, GVDS_CHAR, size + padding, arena, diag);
    return out && gvds_put_repeated(gvds_put_bytes(out, text, size), ' ', padding);
}

bool gvds_cast(struct gvds_value *value, struct gvds_type to, enum gvds_coercion coercion,
               struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (gvds_is_null(value) || to.kind == GVDS_UNKNOWN)
        return true;
    if (value->kind != to.kind && !change_kind(value, to.kind, arena, diag))
        return false;
    if (!to.length)
        return true;
    if (to.kind == GVDS_DECIMAL)
        return fit_decimal(value, to, arena, diag);
    return !(gvds_kind_is_text(to.kind) || to.kind == GVDS_BINARY) ||
           fit_bytes(value, to, coercion, arena, diag);
}
