/* Names and literals: the only places where a user's text enters a statement. */
#include "backends/sql/writer.h"
#include "base/expr/cast.h"

void gvds_sql_quote(struct gvds_buffer *out, char quote, const char *text, size_t size)
{
    gvds_buffer_add_char(out, quote);
    for (const char *found; size && (found = memchr(text, quote, size));) {
        size_t run = (size_t)(found - text) + 1;
        gvds_buffer_add(out, text, run);
        gvds_buffer_add_char(out, quote);
        text += run;
        size -= run;
    }
    gvds_buffer_add(out, text, size);
    gvds_buffer_add_char(out, quote);
}

void gvds_sql_quote_value(struct gvds_buffer *out, const struct gvds_value *value)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    gvds_sql_quote(out, '\'', text, size);
}

void gvds_sql_add_hex(struct gvds_buffer *out, const char *before, const struct gvds_value *value,
                      const char *after)
{
    static const char digits[] = "0123456789abcdef";
    gvds_buffer_add_string(out, before);
    char *hex = gvds_buffer_reserve(out, (size_t)value->size * 2);
    if (!hex)
        return;
    for (size_t i = 0; i < value->size; i++) {
        hex[2 * i] = digits[(unsigned char)value->bytes[i] >> 4];
        hex[2 * i + 1] = digits[value->bytes[i] & 15];
    }
    out->size += (size_t)value->size * 2;
    gvds_buffer_add_string(out, after);
}

void gvds_sql_add_number(struct gvds_buffer *out, const struct gvds_value *value)
{
    struct gvds_value number = *value;
    if (number.kind == GVDS_BOOL)
        number.kind = GVDS_INT32;
    if (number.kind == GVDS_FLOAT32)
        number.kind = GVDS_FLOAT64; /* the source reads a double, so it needs every digit */
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(&number, scratch, &text);
    if (text[0] == '-')
        gvds_buffer_add_char(out, '(');
    gvds_buffer_add(out, text, size);
    if (number.kind == GVDS_FLOAT64 && !memchr(text, 'e', size))
        gvds_buffer_add_string(out, "e0");
    if (text[0] == '-')
        gvds_buffer_add_char(out, ')');
}

void gvds_sql_write_literal(struct gvds_buffer *out, const struct gvds_sql_dialect *dialect,
                            const struct gvds_value *value)
{
    if (gvds_is_null(value))
        gvds_buffer_add_string(out, "NULL");
    else
        dialect->write_literal(out, value);
}

void gvds_sql_write_name(struct gvds_buffer *out, const struct gvds_sql_dialect *dialect,
                         const char *name)
{
    gvds_sql_quote(out, dialect->quote, name, strlen(name));
}

void gvds_sql_put_name(struct gvds_sql_writer *writer, const char *name)
{
    gvds_sql_write_name(&writer->out, writer->dialect, name);
}

void gvds_sql_put_table(struct gvds_sql_writer *writer, const char *schema, const char *name)
{
    if (schema && gvds_sql_has(writer, GVDS_SQL_HAS_SCHEMAS)) {
        gvds_sql_put_name(writer, schema);
        gvds_sql_put(writer, ".");
    }
    gvds_sql_put_name(writer, name);
}

void gvds_sql_put_columns(struct gvds_sql_writer *writer, const struct gvds_table *table,
                          struct gvds_indexes columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        gvds_sql_put(writer, i ? ", " : " (");
        gvds_sql_put_name(writer, table->columns.items[columns.items[i]].name);
    }
    gvds_sql_put(writer, ")");
}
