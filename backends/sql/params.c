/* Given values: their markers, and the limits within which a source treats them exactly. */
#include <math.h>

#include "backends/sql/writer.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"

/* 0001-01-01 and 10000-01-01. */
#define FIRST_DAY INT64_C(-719162)
#define END_DAY INT64_C(2932897)

static bool decimal_fits(const struct gvds_value *value, size_t precision, size_t scale)
{
    if (!value->is_wide && (size_t)value->scale <= scale)
        return true; /* both precisions leave room for 19 digits */
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    const char *point = memchr(text, '.', size);
    size_t whole = point ? (size_t)(point - text) : size;
    return text[size - 1] <= '9' && whole - (text[0] == '-') <= precision - scale &&
           size - whole <= scale + 1;
}

static bool is_in_mysql_range(const struct gvds_value *value)
{
    switch (value->kind) {
    case GVDS_DECIMAL:
        return decimal_fits(value, GVDS_SQL_MYSQL_DIGITS, GVDS_SQL_MYSQL_SCALE);
    case GVDS_FLOAT32:
    case GVDS_FLOAT64:
        return isfinite(value->real);
    case GVDS_DATE:
        return value->integer >= FIRST_DAY && value->integer < END_DAY;
    case GVDS_TIMESTAMP:
    case GVDS_TIMESTAMPTZ:
        return value->integer >= FIRST_DAY * GVDS_DAY_US && value->integer < END_DAY * GVDS_DAY_US;
    default:
        return true;
    }
}

static bool is_positive(const struct gvds_value *value)
{
    if (gvds_kind_is_float(value->kind))
        return value->real > 0;
    return !value->is_wide && value->integer > 0;
}

static bool ends_with_escape(const struct gvds_value *pattern, char escape)
{
    size_t run = 0;
    while (run < pattern->size && pattern->bytes[pattern->size - 1 - run] == escape)
        run++;
    return run % 2;
}

static inline bool is_within(const struct gvds_value *value, unsigned limits)
{
    if (gvds_is_null(value))
        return !(limits & GVDS_SQL_NOT_NEGATIVE);
    char escape = (char)(limits >> GVDS_SQL_ESCAPE_SHIFT);
    if (gvds_kind_is_text(value->kind))
        return !(limits & GVDS_SQL_NO_NUL && value->size && memchr(value->bytes, 0, value->size)) &&
               !(escape && ends_with_escape(value, escape));
    return (!(limits & GVDS_SQL_MYSQL_RANGE) || is_in_mysql_range(value)) &&
           (!(limits & GVDS_SQL_FACTOR) || decimal_fits(value, 38, GVDS_SQL_FACTOR_SCALE)) &&
           (!(limits & GVDS_SQL_POSITIVE) || is_positive(value)) &&
           (!(limits & GVDS_SQL_NOT_NEGATIVE) || value->integer >= 0);
}

static bool decline(const struct gvds_sql_program *program, const struct gvds_value *value,
                    struct gvds_diag *diag)
{
    if (gvds_is_null(value) || gvds_kind_is_text(value->kind))
        return gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "%s cannot take %s here",
                         program->dialect->name,
                         gvds_is_null(value) ? "NULL" : "a NUL character or an unfinished escape");
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    return gvds_fail(
        diag,
        gvds_kind_is_number(value->kind) ? GVDS_STATE_OUT_OF_RANGE : GVDS_STATE_DATETIME_OVERFLOW,
        "the %s value %.*s is out of range for %s", gvds_kind_name(value->kind),
        (int)(size < sizeof scratch ? size : sizeof scratch), text, program->dialect->name);
}

bool gvds_sql_accepts(const struct gvds_sql_program *program, const struct gvds_batch *params,
                      struct gvds_diag *diag)
{
    GVDS_EACH(param, program->params) {
        bool is_any_value_within =
            !param->limits || (!(param->limits & ~(GVDS_SQL_NO_NUL | GVDS_SQL_MYSQL_RANGE)) &&
                               gvds_kind_is_integer(param->kind));
        for (size_t row = 0; !is_any_value_within && row < params->count; row++) {
            const struct gvds_value *value = gvds_batch_row(params, row) + param->index;
            if (!is_within(value, param->limits))
                return decline(program, value, diag);
        }
    }
    return true;
}

static void add_marker(struct gvds_buffer *out, const struct gvds_sql_dialect *dialect,
                       size_t number)
{
    if (dialect->marker)
        gvds_buffer_format(out, "%c%zu", dialect->marker, number);
    else
        gvds_buffer_add_char(out, '?');
}

/* The parameter's number, from 1, or 0 if memory ran out. */
static size_t number_param(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    struct gvds_sql_program *program = writer->program;
    while (writer->slots.count <= expr->index)
        if (!GVDS_APPEND(writer->arena, writer->slots, 0))
            return 0;
    size_t *slot = &writer->slots.items[expr->index];
    if (*slot && writer->dialect->marker)
        return *slot;
    struct gvds_sql_param param = {.index = expr->index, .kind = expr->type.kind};
    if (!GVDS_APPEND(writer->arena, program->params, param))
        return 0;
    return *slot = program->params.count;
}

static void put_marker(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                       unsigned limits)
{
    struct gvds_sql_program *program = writer->program;
    size_t known = program->params.count, offset = writer->out.size;
    size_t number = number_param(writer, expr);
    /* A bare `?` takes the next number, and spares SQLite a search through those before it. */
    if (writer->dialect->marker == '?' && number > known)
        gvds_sql_put(writer, "?");
    else
        add_marker(&writer->out, writer->dialect, number);
    struct gvds_sql_marker marker = {offset, writer->out.size - offset, number - 1};
    if (number && GVDS_APPEND(writer->arena, program->markers, marker))
        program->params.items[number - 1].limits |= limits;
    else
        writer->out.failed = true;
    if (number > writer->dialect->max_params)
        gvds_sql_refuse(writer, "so many parameters");
}

void gvds_sql_put_given(struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                        unsigned limits)
{
    limits |= writer->dialect->limits;
    if (expr->op == GVDS_OP_CONST) {
        if (is_within(&expr->value, limits))
            gvds_sql_write_literal(&writer->out, writer->dialect, &expr->value);
        else
            gvds_sql_refuse(writer, "a constant that is out of its range");
    } else if (expr->op != GVDS_OP_PARAM) {
        gvds_sql_refuse(writer, "an argument that is not a constant");
    } else if (writer->is_definition) {
        gvds_sql_refuse(writer, "a parameter");
    } else if (writer->is_probe) {
        gvds_sql_put(writer, "NULL");
    } else {
        put_marker(writer, expr, limits);
    }
}

void gvds_sql_repeat(struct gvds_buffer *out, const struct gvds_sql_program *program, size_t count)
{
    const char *text = program->base.text;
    gvds_buffer_add(out, text, program->row_offset);
    for (size_t row = 0; row < count; row++) {
        size_t offset = program->row_offset;
        if (row)
            gvds_buffer_add_char(out, ',');
        GVDS_EACH(marker, program->markers) {
            gvds_buffer_add(out, text + offset, marker->offset - offset);
            add_marker(out, program->dialect, row * program->params.count + marker->param + 1);
            offset = marker->offset + marker->size;
        }
        gvds_buffer_add_string(out, text + offset);
    }
}
