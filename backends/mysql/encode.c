#include "backends/mysql/encode.h"

#include "backends/mysql/packet.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"

enum {
    BULK_SENDS_TYPES = 128,
    COMMAND_BYTES = 16,
    PARAM_BYTES = 16, /* its type, its flag, and its length or a value of fixed size */
};

static const enum enum_field_types wire_types[GVDS_KIND_COUNT] = {
    [GVDS_UNKNOWN] = MYSQL_TYPE_STRING,     [GVDS_BOOL] = MYSQL_TYPE_LONGLONG,
    [GVDS_INT16] = MYSQL_TYPE_LONGLONG,     [GVDS_INT32] = MYSQL_TYPE_LONGLONG,
    [GVDS_INT64] = MYSQL_TYPE_LONGLONG,     [GVDS_DECIMAL] = MYSQL_TYPE_NEWDECIMAL,
    [GVDS_FLOAT32] = MYSQL_TYPE_DOUBLE,     [GVDS_FLOAT64] = MYSQL_TYPE_DOUBLE,
    [GVDS_DATE] = MYSQL_TYPE_DATE,          [GVDS_TIME] = MYSQL_TYPE_TIME,
    [GVDS_TIMESTAMP] = MYSQL_TYPE_DATETIME, [GVDS_TIMESTAMPTZ] = MYSQL_TYPE_DATETIME,
    [GVDS_TEXT] = MYSQL_TYPE_STRING,        [GVDS_CHAR] = MYSQL_TYPE_STRING,
    [GVDS_BINARY] = MYSQL_TYPE_LONG_BLOB,   [GVDS_UUID] = MYSQL_TYPE_STRING,
    [GVDS_JSON] = MYSQL_TYPE_STRING,        [GVDS_INTERVAL] = MYSQL_TYPE_TIME,
};

size_t gvds_mysql_fixed_bytes(const struct gvds_sql_program *program)
{
    return COMMAND_BYTES + 2 * program->params.count;
}

size_t gvds_mysql_row_bytes(const struct gvds_sql_program *program, const struct gvds_value *row)
{
    size_t size = PARAM_BYTES * program->params.count;
    GVDS_EACH(param, program->params) {
        const struct gvds_value *value = &row[param->index];
        if (gvds_has_bytes(value))
            size += value->size;
        else if (value->kind == GVDS_DECIMAL)
            size += GVDS_SHORT_TEXT_BYTES;
    }
    return size;
}

static void put_clock(struct gvds_buffer *out, const struct gvds_civil *civil)
{
    gvds_buffer_add(out, (char[]){(char)civil->hour, (char)civil->minute, (char)civil->second}, 3);
    gvds_mysql_put_integer(out, (uint64_t)civil->microsecond, 4);
}

static void put_datetime(struct gvds_buffer *out, const struct gvds_value *value)
{
    bool is_date = value->kind == GVDS_DATE;
    struct gvds_civil civil =
        (is_date ? gvds_civil_from_date : gvds_civil_from_timestamp)(value->integer);
    gvds_buffer_add(out,
                    (char[]){is_date ? 4 : 11, (char)civil.year, (char)(civil.year >> 8),
                             (char)civil.month, (char)civil.day},
                    5);
    if (!is_date)
        put_clock(out, &civil);
}

/* A span that is longer than any TIME is shortened to one that the server still refuses. */
static void put_time(struct gvds_buffer *out, __int128 microseconds)
{
    const int64_t too_long = 40 * GVDS_DAY_US;
    __int128 magnitude = microseconds < 0 ? -microseconds : microseconds;
    int64_t span = magnitude > too_long ? too_long : (int64_t)magnitude;
    struct gvds_civil civil = gvds_civil_from_time(span % GVDS_DAY_US);
    gvds_buffer_add(out, (char[]){12, (char)(microseconds < 0)}, 2);
    gvds_mysql_put_integer(out, (uint64_t)(span / GVDS_DAY_US), 4);
    put_clock(out, &civil);
}

static void put_value(struct gvds_buffer *out, const struct gvds_value *value)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    switch (wire_types[value->kind]) {
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DOUBLE:
        gvds_mysql_put_integer(out, (uint64_t)value->integer, 8);
        break;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
        put_datetime(out, value);
        break;
    case MYSQL_TYPE_TIME:
        put_time(out, value->kind == GVDS_TIME ? value->integer
                                               : gvds_interval_span(gvds_interval_of(value)));
        break;
    case MYSQL_TYPE_NEWDECIMAL: {
        size_t size = gvds_value_text(value, scratch, &text);
        gvds_mysql_put_run(out, text, size);
        break;
    }
    default:
        gvds_mysql_put_run(out, value->bytes,
                           value->kind == GVDS_CHAR ? gvds_unpadded_size(value) : value->size);
    }
}

static void put_types(struct gvds_buffer *out, const struct gvds_sql_program *program)
{
    GVDS_EACH(param, program->params)
        gvds_mysql_put_integer(out, wire_types[param->kind], 2);
}

static void put_bindings(struct gvds_buffer *out, const struct gvds_sql_program *program,
                         struct gvds_mysql_rows rows)
{
    size_t nulls = out->size, null_bytes = (rows.count * program->params.count + 7) / 8, bit = 0;
    if (!gvds_buffer_reserve(out, null_bytes))
        return;
    memset(out->bytes + nulls, 0, null_bytes);
    out->size += null_bytes;
    gvds_mysql_put_integer(out, true, 1); /* types follow */
    for (size_t i = 0; i < rows.count; i++)
        put_types(out, program);
    for (size_t i = 0; i < rows.count; i++) {
        const struct gvds_value *row = gvds_batch_row(rows.batch, rows.first + i);
        GVDS_EACH(param, program->params) {
            if (gvds_is_null(&row[param->index]))
                out->bytes[nulls + bit / 8] |= (char)(1 << bit % 8);
            else
                put_value(out, &row[param->index]);
            bit++;
        }
    }
}

void gvds_mysql_put_execute(struct gvds_buffer *out, uint32_t statement_id,
                            const struct gvds_sql_program *program, struct gvds_mysql_rows rows)
{
    size_t place = gvds_mysql_begin(out, COM_STMT_EXECUTE);
    gvds_mysql_put_integer(out, statement_id, 4);
    gvds_mysql_put_integer(out, CURSOR_TYPE_NO_CURSOR, 1);
    gvds_mysql_put_integer(out, 1, 4); /* once */
    if (program->params.count)
        put_bindings(out, program, rows);
    gvds_mysql_end(out, place);
}

void gvds_mysql_put_bulk(struct gvds_buffer *out, uint32_t statement_id,
                         const struct gvds_sql_program *program, struct gvds_mysql_rows rows)
{
    size_t place = gvds_mysql_begin(out, COM_STMT_BULK_EXECUTE);
    gvds_mysql_put_integer(out, statement_id, 4);
    gvds_mysql_put_integer(out, BULK_SENDS_TYPES, 2);
    put_types(out, program);
    for (size_t i = 0; i < rows.count; i++) {
        const struct gvds_value *row = gvds_batch_row(rows.batch, rows.first + i);
        GVDS_EACH(param, program->params) {
            bool is_null = gvds_is_null(&row[param->index]);
            gvds_mysql_put_integer(out, is_null ? STMT_INDICATOR_NULL : STMT_INDICATOR_NONE, 1);
            if (!is_null)
                put_value(out, &row[param->index]);
        }
    }
    gvds_mysql_end(out, place);
}
