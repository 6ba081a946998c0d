#include "backends/postgresql/decode.h"

#include "backends/postgresql/types.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"

/* The name is borrowed. */
static struct gvds_column take_column(struct gvds_pg_message *message)
{
    struct gvds_column column = {.name = gvds_pg_take_string(message)};
    gvds_pg_take(message, 6); /* its table and place there */
    uint32_t oid = (uint32_t)gvds_pg_take_integer(message, 4);
    gvds_pg_take(message, 2); /* its size */
    column.type = gvds_pg_type(oid, (int32_t)gvds_pg_take_integer(message, 4));
    gvds_pg_take(message, 2); /* its format */
    if (oid == GVDS_PG_JSON_OID)
        column.traits = GVDS_SQL_PLAIN_JSON;
    if (column.type.kind == GVDS_UNKNOWN) {
        column.type = gvds_type_of(GVDS_TEXT);
        column.traits = GVDS_SQL_AS_TEXT;
    }
    return column;
}

static bool exceeds(struct gvds_type actual, struct gvds_type expected)
{
    return actual.length && expected.length &&
           (actual.length > expected.length || actual.scale != expected.scale);
}

static bool is_expected(struct gvds_type actual, const struct gvds_wire_field *field)
{
    if (field->column)
        return actual.kind == field->type.kind && !exceeds(actual, field->type);
    return actual.kind == field->type.kind ||
           (gvds_kind_is_text(actual.kind) && gvds_kind_is_text(field->type.kind));
}

bool gvds_pg_check_columns(struct gvds_link *link, struct gvds_pg_message message,
                           struct gvds_diag *diag)
{
    const struct gvds_wire_program *program = link->exchange.program;
    size_t count = (size_t)gvds_pg_take_integer(&message, 2);
    if (program->fields.count && count != program->fields.count)
        return gvds_wire_fail_changed(NULL, link->exchange.outcome, diag);
    GVDS_EACH(field, program->fields)
        if (!is_expected(take_column(&message).type, field))
            return gvds_wire_fail_changed(field, link->exchange.outcome, diag);
    return true;
}

bool gvds_pg_read_columns(struct gvds_link *link, struct gvds_pg_message message,
                          struct gvds_columns *columns, struct gvds_arena *arena)
{
    for (int64_t left = gvds_pg_take_integer(&message, 2); left > 0; left--) {
        struct gvds_column column = take_column(&message);
        column.name = gvds_arena_string(arena, column.name);
        if (!column.name || !GVDS_APPEND(arena, *columns, column))
            return false;
    }
    return !message.is_short || gvds_stream_reject(&link->stream);
}

static int64_t date_of(int64_t days)
{
    if (days == INT32_MAX || days == INT32_MIN)
        return days < 0 ? GVDS_TIME_MINUS_INFINITY : GVDS_TIME_INFINITY;
    return days + GVDS_PG_EPOCH_DAYS;
}

static double real_of(int32_t bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* `in` holds the value and no more, at the size of its kind. */
static inline bool read_value(struct gvds_pg_message in, enum gvds_kind kind,
                              struct gvds_value *value, struct gvds_arena *arena,
                              struct gvds_diag *diag)
{
    *value = gvds_integer(kind, 0);
    switch (kind) {
    case GVDS_BOOL:
        value->integer = gvds_pg_take_integer(&in, 1) != 0;
        return true;
    case GVDS_INT16:
        value->integer = gvds_pg_take_integer(&in, 2);
        return true;
    case GVDS_INT32:
        value->integer = gvds_pg_take_integer(&in, 4);
        return true;
    case GVDS_INT64:
    case GVDS_FLOAT64:
    case GVDS_TIME:
        value->integer = gvds_pg_take_integer(&in, 8);
        return true;
    case GVDS_FLOAT32:
        value->real = real_of((int32_t)gvds_pg_take_integer(&in, 4));
        return true;
    case GVDS_DATE:
        value->integer = date_of(gvds_pg_take_integer(&in, 4));
        return true;
    case GVDS_TIMESTAMP:
    case GVDS_TIMESTAMPTZ:
        value->integer = gvds_pg_take_integer(&in, 8);
        return !gvds_time_is_finite(value->integer) ||
               gvds_timestamp_join(GVDS_PG_EPOCH_DAYS, value->integer, &value->integer) ||
               gvds_fail_range(diag, kind);
    case GVDS_INTERVAL: {
        struct gvds_interval interval = {.microseconds = gvds_pg_take_integer(&in, 8)};
        interval.days = (int32_t)gvds_pg_take_integer(&in, 4);
        interval.months = (int32_t)gvds_pg_take_integer(&in, 4);
        return gvds_interval_value(interval, value, arena);
    }
    case GVDS_DECIMAL:
        return gvds_value_parse(kind, in.at, (size_t)(in.end - in.at), value, arena, diag) &&
               gvds_value_keep(value, arena);
    default: /* the server has checked that text is UTF-8 */
        *value = gvds_bytes(kind, in.at, (size_t)(in.end - in.at));
        return gvds_value_keep(value, arena);
    }
}

bool gvds_pg_read_row(struct gvds_link *link, struct gvds_pg_message message,
                      struct gvds_batch *rows, struct gvds_diag *diag)
{
    const struct gvds_wire_program *program = link->exchange.program;
    struct gvds_value *values = gvds_wire_begin_row(program, rows);
    if (!values)
        return false;
    gvds_pg_take(&message, 2);
    for (size_t i = 0; i < program->fields.count; i++) {
        enum gvds_kind kind = program->fields.items[i].type.kind;
        int64_t size = gvds_pg_take_integer(&message, 4);
        if (size < 0) {
            values[i] = GVDS_NULL;
            continue;
        }
        const char *bytes = gvds_pg_take(&message, (size_t)size);
        if (message.is_short || (gvds_pg_forms[kind].size && gvds_pg_forms[kind].size != size))
            return gvds_stream_reject(&link->stream);
        struct gvds_pg_message field = {.at = bytes, .end = message.at};
        if (!read_value(field, kind, &values[i], &rows->arena, diag))
            return false;
    }
    return gvds_wire_end_row(program, values, rows);
}

int64_t gvds_pg_read_count(struct gvds_pg_message message)
{
    return gvds_wire_number(strrchr(gvds_pg_take_string(&message), ' '));
}
