#include "backends/postgresql/encode.h"

#include "backends/postgresql/message.h"
#include "backends/postgresql/types.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"

enum {
    PUSH_BYTES = 8 << 10,
    /* With fewer, checking the types for a binary COPY costs more than it saves. */
    FEWEST_BINARY_ROWS = 200,
};

void gvds_pg_put_statement(struct gvds_buffer *out, const char *name,
                           const struct gvds_wire_program *program)
{
    size_t place = gvds_pg_begin(out, 'P');
    gvds_pg_put_string(out, name);
    gvds_pg_put_string(out, program->sql.base.text);
    gvds_pg_put_integer(out, (int64_t)program->sql.params.count, 2);
    GVDS_EACH(param, program->sql.params)
        gvds_pg_put_integer(out, gvds_pg_forms[param->kind].oid, 4);
    gvds_pg_end(out, place);
}

/* The binary form of a value of at most eight bytes. */
static int64_t bits_of(const struct gvds_value *value)
{
    int64_t integer = value->integer;
    if (value->kind == GVDS_FLOAT32) {
        int32_t bits;
        memcpy(&bits, &(float){(float)value->real}, sizeof bits);
        return bits;
    }
    if (value->kind == GVDS_DATE && !gvds_time_is_finite(integer))
        return integer < 0 ? INT32_MIN : INT32_MAX;
    if (value->kind == GVDS_DATE)
        return integer - GVDS_PG_EPOCH_DAYS;
    if (gvds_kind_is_timestamp(value->kind) && gvds_time_is_finite(integer))
        return integer - GVDS_PG_EPOCH_DAYS * GVDS_DAY_US;
    return integer;
}

static void put_param(struct gvds_buffer *out, enum gvds_kind kind, const struct gvds_value *value)
{
    size_t size = gvds_pg_forms[kind].size;
    if (gvds_is_null(value)) {
        gvds_pg_put_integer(out, -1, 4);
    } else if (kind == GVDS_INTERVAL) {
        struct gvds_interval interval = gvds_interval_of(value);
        gvds_pg_put_integer(out, (int64_t)size, 4);
        gvds_pg_put_integer(out, interval.microseconds, 8);
        gvds_pg_put_integer(out, interval.days, 4);
        gvds_pg_put_integer(out, interval.months, 4);
    } else if (size) {
        gvds_pg_put_integer(out, (int64_t)size, 4);
        gvds_pg_put_integer(out, bits_of(value), size);
    } else {
        char scratch[GVDS_SHORT_TEXT_BYTES];
        const char *bytes = value->bytes;
        size = gvds_has_bytes(value) ? value->size : gvds_value_text(value, scratch, &bytes);
        gvds_pg_put_integer(out, (int64_t)size, 4);
        gvds_buffer_add(out, bytes, size);
    }
}

static void put_bind(struct gvds_buffer *out, const char *name,
                     const struct gvds_wire_program *program, const struct gvds_value *row)
{
    size_t place = gvds_pg_begin(out, 'B');
    gvds_pg_put_string(out, "");
    gvds_pg_put_string(out, name);
    gvds_pg_put_integer(out, (int64_t)program->sql.params.count, 2);
    GVDS_EACH(param, program->sql.params)
        gvds_pg_put_integer(out, gvds_pg_forms[param->kind].is_binary, 2);
    gvds_pg_put_integer(out, (int64_t)program->sql.params.count, 2);
    GVDS_EACH(param, program->sql.params)
        put_param(out, param->kind, &row[param->index]);
    gvds_pg_put_integer(out, (int64_t)program->fields.count, 2);
    GVDS_EACH(field, program->fields)
        gvds_pg_put_integer(out, gvds_pg_forms[field->type.kind].is_binary, 2);
    gvds_pg_end(out, place);
}

void gvds_pg_send_executions(struct gvds_stream *stream, const char *name,
                             const struct gvds_wire_program *program,
                             const struct gvds_batch *params)
{
    size_t pushed_size = 0;
    for (size_t i = 0; i < params->count; i++) {
        if (stream->out.size - pushed_size > PUSH_BYTES && i) {
            gvds_stream_push(stream);
            pushed_size = stream->out.size;
        }
        put_bind(&stream->out, name, program, gvds_batch_row(params, i));
        gvds_pg_put_execute(&stream->out);
    }
}

/* One field of COPY's text format, and the character that ends it. */
static void put_copy_field(struct gvds_buffer *out, const struct gvds_value *value, char ending)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text = "";
    size_t size = value->size;
    if (!gvds_is_null(value) && value->kind != GVDS_BINARY)
        size = gvds_value_text(value, scratch, &text);
    char *end = gvds_buffer_reserve(out, 2 * size + 4);
    if (!end)
        return;
    if (gvds_is_null(value)) {
        end = gvds_put_string(end, "\\N");
    } else if (value->kind == GVDS_BINARY) {
        end = gvds_put_hex(gvds_put_string(end, "\\\\x"), value->bytes, size);
    } else if (!gvds_has_bytes(value)) {
        end = mempcpy(end, text, size);
    } else {
        for (size_t i = 0; i < size; i++) {
            char escape = escapes[(unsigned char)text[i]];
            if (escape)
                *end++ = '\\';
            *end++ = escape ? escape : text[i];
        }
    }
    *end++ = ending;
    out->size = (size_t)(end - out->bytes);
}

static void put_copy_row(struct gvds_buffer *out, const struct gvds_sql_program *program,
                         const struct gvds_value *row, bool is_binary)
{
    size_t width = program->params.count;
    if (is_binary)
        gvds_pg_put_integer(out, (int64_t)width, 2);
    for (size_t i = 0; i < width; i++) {
        const struct gvds_sql_param *param = &program->params.items[i];
        if (is_binary)
            put_param(out, param->kind, &row[param->index]);
        else
            put_copy_field(out, &row[param->index], i + 1 < width ? '\t' : '\n');
    }
}

static bool has_binary_forms(const struct gvds_sql_program *program)
{
    GVDS_EACH(param, program->params)
        if (!gvds_pg_forms[param->kind].is_binary && !gvds_kind_is_text(param->kind))
            return false;
    return true;
}

/*
 * Binary COPY names no types, so it would misread a column whose type had changed. A check follows
 * it, while it still holds its lock, and undoes it by failing.
 */
void gvds_pg_send_copy(struct gvds_stream *stream, const struct gvds_wire_program *program,
                       const struct gvds_batch *params)
{
    static const char binary_header[19] = "PGCOPY\n\377\r\n";
    struct gvds_buffer *out = &stream->out, command = {0};
    bool is_binary = params->count >= FEWEST_BINARY_ROWS && has_binary_forms(&program->sql);
    gvds_buffer_format(&command, "COPY %s FROM STDIN%s", program->sql.copy_target,
                       is_binary ? " BINARY" : "");
    if (gvds_buffer_string(&command))
        gvds_pg_put_command(out, command.bytes);
    out->failed |= command.failed;
    gvds_buffer_free(&command);

    for (size_t row = 0; row < params->count && !out->failed;) {
        if (row)
            gvds_stream_push(stream);
        size_t place = gvds_pg_begin(out, 'd');
        if (is_binary && !row)
            gvds_buffer_add(out, binary_header, sizeof binary_header);
        for (; row < params->count && out->size - place < PUSH_BYTES; row++)
            put_copy_row(out, &program->sql, gvds_batch_row(params, row), is_binary);
        gvds_pg_end(out, place);
    }
    gvds_pg_end(out, gvds_pg_begin(out, 'c'));
    if (is_binary)
        gvds_pg_put_command(out, program->sql.copy_check);
}
