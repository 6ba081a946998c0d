#include "driver/convert.h"

#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/decimal.h"
#include "base/expr/scan.h"
#include "base/os/clock.h"

static const struct {
    const char *state, *message;
} verdicts[] = {
    [GVDS_CUT_SHORT] = {GVDS_STATE_TRUNCATED, "the value was cut to fit its buffer"},
    [GVDS_CUT_FRACTION] = {GVDS_STATE_FRACTION_LOST, "a fractional part was dropped"},
    [GVDS_NO_CONVERSION] = {GVDS_STATE_NO_CONVERSION,
                            "there is no conversion between its SQL type and its C type"},
    [GVDS_NO_INDICATOR] = {GVDS_STATE_NO_INDICATOR, "the value is NULL, and there is no indicator"},
    [GVDS_WOULD_LOSE_DIGITS] = {GVDS_STATE_TOO_LONG,
                                "the value has a fraction that its type lacks"},
    [GVDS_DOES_NOT_FIT] = {GVDS_STATE_OUT_OF_RANGE, "the value does not fit its type or buffer"},
    [GVDS_BAD_DATETIME] = {GVDS_STATE_BAD_DATETIME, "there is no such date or time"},
    [GVDS_DATETIME_DOES_NOT_FIT] = {GVDS_STATE_DATETIME_OVERFLOW,
                                    "the date or time does not fit its type"},
    [GVDS_INTERVAL_DOES_NOT_FIT] = {GVDS_STATE_INTERVAL_OVERFLOW,
                                    "the interval does not fit the fields of its type"},
    [GVDS_BAD_TEXT] = {GVDS_STATE_BAD_CAST, "the text is not a value of the type asked for"},
    [GVDS_BAD_ENCODING] = {GVDS_STATE_BAD_ENCODING,
                           "the text is not valid UTF-8 (narrow) or UTF-16 (wide)"},
    [GVDS_BAD_LENGTH] = {GVDS_STATE_BAD_LENGTH, "the length is not valid"},
    [GVDS_NO_BUFFER] = {GVDS_STATE_NULL_POINTER, "the value is not NULL, and has no buffer"},
    [GVDS_NO_DEFAULT] = {GVDS_STATE_NO_DEFAULT, "only a procedure's parameters have defaults"},
    [GVDS_VALUE_TOO_LARGE] = {GVDS_STATE_PAST_LIMIT, "the value is larger than 1 GiB"},
    [GVDS_CONVERSION_NO_MEMORY] = {GVDS_STATE_NO_MEMORY, "out of memory"},
};

bool gvds_verdict_post(struct gvds_handle *handle, enum gvds_verdict verdict, const char *noun,
                       SQLLEN row, size_t number)
{
    struct gvds_diag *diag = &handle->call.diag;
    bool is_error = gvds_verdict_is_error(verdict);
    if (verdict && (is_error ? diag->errors : diag->count - diag->errors) < GVDS_MAX_DIAGNOSTICS) {
        gvds_handle_place(handle, SQL_NO_ROW_NUMBER, SQL_NO_COLUMN_NUMBER);
        gvds_fail(diag, verdicts[verdict].state, "%s %zu: %s", noun, number,
                  verdicts[verdict].message);
        gvds_handle_place(handle, row, (SQLINTEGER)number);
    }
    return !is_error;
}

struct gvds_shape gvds_shape_of(const struct gvds_binding *binding, SQLSMALLINT sql_code,
                                const struct gvds_dbc *dbc, struct gvds_arena *arena)
{
    struct gvds_binding settled;
    if (binding->concise_type == SQL_C_DEFAULT) {
        settled = *binding;
        gvds_binding_set_type(&settled, gvds_code_default(sql_code, dbc));
        binding = &settled;
    }
    struct gvds_c_type type = gvds_c_type(binding->concise_type);
    size_t room = binding->octet_length > 0 ? (size_t)binding->octet_length : 0;
    return (struct gvds_shape){
        .code = binding->concise_type,
        .type = type,
        .precision = binding->precision,
        .scale = binding->scale,
        .leading_digits = binding->interval_precision,
        .has_scale = binding->has_scale,
        .capacity = type.size ? type.size : room,
        .arena = arena,
    };
}

enum gvds_verdict gvds_convert_cast(struct gvds_value *value, enum gvds_kind kind,
                                    struct gvds_arena *arena)
{
    if (value->kind == kind)
        return GVDS_CONVERTED;
    if (value->kind == GVDS_BOOL)
        value->kind = GVDS_INT32;
    bool is_text = gvds_kind_is_text(value->kind);
    struct gvds_diag diag = {0};
    if (gvds_cast(value, gvds_type_of(kind), GVDS_EXPLICIT, arena, &diag))
        return GVDS_CONVERTED;
    enum gvds_verdict verdict = !diag.errors ? GVDS_CONVERSION_NO_MEMORY
                                : gvds_diag_is(&diag, GVDS_STATE_OUT_OF_RANGE) || !is_text
                                    ? GVDS_DOES_NOT_FIT
                                    : GVDS_BAD_TEXT;
    gvds_diag_clear(&diag);
    return verdict;
}

enum gvds_verdict gvds_convert_to_scale(struct gvds_value *value, int scale,
                                        struct gvds_arena *arena)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    if (gvds_kind_is_float(value->kind) && fabs(value->real) < 0x1p63 &&
        value->real == (double)(int64_t)value->real) {
        *value = gvds_decimal((int64_t)value->real, 0);
    } else if (gvds_kind_is_float(value->kind)) {
        /* By way of text, since a cast would keep only 15 digits. */
        const char *text;
        size_t size = gvds_value_text(value, scratch, &text);
        *value = gvds_bytes(GVDS_TEXT, text, size);
        if (!gvds_value_keep(value, arena))
            return GVDS_CONVERSION_NO_MEMORY;
    }
    enum gvds_verdict verdict = gvds_convert_cast(value, GVDS_DECIMAL, arena);
    if (verdict)
        return verdict;
    if (!gvds_decimal_is_finite(value))
        return GVDS_DOES_NOT_FIT;
    struct gvds_value exact = *value;
    if (!gvds_decimal_round(value, scale, GVDS_ROUND_TO_ZERO, arena))
        return GVDS_CONVERSION_NO_MEMORY;
    return gvds_decimal_compare(value, &exact) ? GVDS_CUT_FRACTION : GVDS_CONVERTED;
}

static bool is_not_quote(char character)
{
    return character != '\'';
}

/* To whichever of a date, a time and a timestamp the text spells. */
static enum gvds_verdict parse_moment(struct gvds_value *value, struct gvds_arena *arena)
{
    struct gvds_scanner text = gvds_scanner_of(value);
    gvds_scanner_trim(&text);
    if (gvds_scanner_take(&text, '{') && text.end[-1] == '}') {
        gvds_scanner_run(&text, is_not_quote);
        gvds_scanner_take(&text, '\'');
        text = gvds_scanner_run(&text, is_not_quote);
    }
    *value = gvds_bytes(GVDS_TEXT, text.at, gvds_scanner_left(&text));
    enum gvds_kind kind = memchr(text.at, ':', value->size) ? GVDS_TIMESTAMPTZ : GVDS_DATE;
    gvds_scanner_run(&text, gvds_ascii_is_digit);
    return gvds_convert_cast(value, gvds_scanner_peek(&text) == ':' ? GVDS_TIME : kind, arena);
}

enum gvds_verdict gvds_convert_moment(struct gvds_value *value, enum gvds_kind kind,
                                      struct gvds_arena *arena)
{
    bool is_text = gvds_kind_is_text(value->kind);
    enum gvds_verdict verdict = is_text ? parse_moment(value, arena) : GVDS_CONVERTED;
    if (verdict)
        return verdict;
    if (value->kind == GVDS_TIMESTAMPTZ)
        value->kind = GVDS_TIMESTAMP;
    if (value->kind == kind)
        return GVDS_CONVERTED;
    if (value->kind != GVDS_TIMESTAMP && kind != GVDS_TIMESTAMP)
        return is_text ? GVDS_BAD_TEXT : GVDS_NO_CONVERSION;
    if (value->kind == GVDS_TIME) {
        /* ODBC gives a time today's date. */
        int64_t today = gvds_wall_clock_us() / GVDS_DAY_US;
        *value = gvds_integer(kind, today * GVDS_DAY_US + value->integer);
        return GVDS_CONVERTED;
    }
    bool is_finite = gvds_time_is_finite(value->integer);
    if (kind == GVDS_DATE && is_finite && value->integer % GVDS_DAY_US)
        verdict = GVDS_CUT_FRACTION;
    if ((kind == GVDS_TIME && !is_finite) || gvds_convert_cast(value, kind, arena))
        return GVDS_DATETIME_DOES_NOT_FIT;
    return verdict;
}
