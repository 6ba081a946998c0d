/* The formats that programs read: CSV, JSON and XML. */
#include "base/expr/cast.h"
#include "base/expr/scan.h"
#include "tools/escape.h"
#include "tools/printer.h"

/* CSV */

static void csv_field(struct gvds_printer *printer, struct gvds_value text)
{
    if (printer->is_terminal) {
        printer->field.size = 0;
        gvds_escape_terminal(&printer->field, text.bytes, text.size);
        if (printer->field.size)
            text = gvds_bytes(GVDS_TEXT, printer->field.bytes, printer->field.size);
    }
    gvds_escape_csv(&printer->out, text.bytes, text.size);
}

static void csv_begin(struct gvds_printer *printer)
{
    for (size_t i = 0; i < printer->columns.count; i++) {
        csv_field(printer, gvds_string(printer->columns.items[i].name));
        gvds_buffer_add_char(&printer->out, i + 1 < printer->columns.count ? ',' : '\n');
    }
}

/* A value that has no bytes of its own never needs quotes, so it is written in place. */
static void csv_row(struct gvds_printer *printer, const struct gvds_value *row)
{
    struct gvds_buffer *out = &printer->out;
    for (const struct gvds_value *end = row + printer->columns.count; row < end; row++) {
        bool has_bytes = gvds_has_bytes(row);
        if (has_bytes)
            csv_field(printer, gvds_printer_text(printer, row));
        char *at = gvds_buffer_reserve(out, GVDS_SHORT_TEXT_BYTES + 1);
        if (!at)
            return;
        size_t size = has_bytes ? 0 : gvds_value_text(row, at, &(const char *){NULL});
        at[size] = row + 1 < end ? ',' : '\n';
        out->size += size + 1;
    }
}

const struct gvds_format gvds_csv_format = {.name = "csv", .begin = csv_begin, .row = csv_row};

/* JSON */

/* Escapes each name once, for all the rows. The printer's state is the array that results. */
static void escape_names(struct gvds_printer *printer, const char *const *names, bool is_xml)
{
    const char **escaped = GVDS_NEW_ARRAY(&printer->arena, const char *, printer->columns.count);
    struct gvds_buffer *field = &printer->field;
    printer->out.failed |= !escaped;
    for (size_t i = 0; !printer->out.failed && i < printer->columns.count; i++) {
        const char *name = names ? names[i] : printer->columns.items[i].name;
        field->size = 0;
        if (is_xml)
            gvds_escape_xml(field, name, strlen(name));
        else
            gvds_escape_json(field, name, strlen(name));
        const char *text = gvds_buffer_string(field);
        printer->out.failed |= !text || !(escaped[i] = gvds_arena_string(&printer->arena, text));
    }
    printer->state = escaped;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    while (count--)
        if (strcmp(name, names[count]) == 0)
            return true;
    return false;
}

/* A parser would drop a repeated key, so that one gets its column's number: id, id_2. */
static const char **distinct_names(struct gvds_printer *printer)
{
    const char **names = GVDS_NEW_ARRAY(&printer->arena, const char *, printer->columns.count);
    for (size_t i = 0; names && i < printer->columns.count; i++) {
        names[i] = printer->columns.items[i].name;
        while (is_among(names[i], names, i))
            if (!(names[i] = gvds_arena_format(&printer->arena, "%s_%zu", names[i], i + 1)))
                return NULL;
    }
    return names;
}

static void json_begin(struct gvds_printer *printer)
{
    const char **names = distinct_names(printer);
    printer->out.failed |= !names;
    escape_names(printer, names, false);
    gvds_buffer_add_char(&printer->out, '[');
}

static void json_value(struct gvds_printer *printer, const struct gvds_value *value)
{
    struct gvds_value text =
        gvds_is_null(value) ? gvds_string("null") : gvds_printer_text(printer, value);
    /* NaN and the infinities, which JSON lacks, are the only numbers that end with no digit. */
    bool is_number =
        gvds_kind_is_number(value->kind) && gvds_ascii_is_digit(text.bytes[text.size - 1]);
    if (is_number || gvds_is_null(value) || value->kind == GVDS_BOOL)
        gvds_buffer_add(&printer->out, text.bytes, text.size);
    else if (value->kind == GVDS_JSON)
        gvds_escape_json_document(&printer->out, text.bytes, text.size);
    else
        gvds_escape_json(&printer->out, text.bytes, text.size);
}

static void json_row(struct gvds_printer *printer, const struct gvds_value *row)
{
    const char **names = printer->state;
    gvds_buffer_add_string(&printer->out, printer->row_count ? ",\n  {" : "\n  {");
    for (size_t i = 0; i < printer->columns.count; i++) {
        gvds_buffer_add(&printer->out, ", ", i ? 2 : 0);
        gvds_buffer_add_string(&printer->out, names[i]);
        gvds_buffer_add(&printer->out, ": ", 2);
        json_value(printer, &row[i]);
    }
    gvds_buffer_add_char(&printer->out, '}');
}

static void json_end(struct gvds_printer *printer)
{
    gvds_buffer_add_string(&printer->out, printer->row_count ? "\n]\n" : "]\n");
}

const struct gvds_format gvds_json_format = {
    .name = "json", .begin = json_begin, .row = json_row, .end = json_end};

/* XML */

static void xml_begin(struct gvds_printer *printer)
{
    escape_names(printer, NULL, true);
    gvds_buffer_add_string(&printer->out, "  <result>\n");
}

/* Finishes a field whose start tag is open. */
static void xml_value(struct gvds_printer *printer, const struct gvds_value *value)
{
    struct gvds_buffer *out = &printer->out;
    struct gvds_value text = gvds_printer_text(printer, value);
    size_t start = out->size;
    gvds_buffer_add_char(out, '>');
    if (!gvds_escape_xml(out, text.bytes, text.size)) {
        out->size = start;
        gvds_buffer_add_string(out, " encoding=\"hex\">");
        text.kind = GVDS_BINARY;
        text = gvds_printer_text(printer, &text);
        if (text.size)
            gvds_buffer_add(out, text.bytes + strlen("\\x"), text.size - strlen("\\x"));
    }
    gvds_buffer_add_string(out, "</field>\n");
}

static void xml_row(struct gvds_printer *printer, const struct gvds_value *row)
{
    const char **names = printer->state;
    gvds_buffer_add_string(&printer->out, "    <row>\n");
    for (size_t i = 0; i < printer->columns.count; i++) {
        gvds_buffer_add_string(&printer->out, "      <field name=\"");
        gvds_buffer_add_string(&printer->out, names[i]);
        gvds_buffer_add_char(&printer->out, '"');
        if (gvds_is_null(&row[i]))
            gvds_buffer_add_string(&printer->out, " null=\"true\"/>\n");
        else
            xml_value(printer, &row[i]);
    }
    gvds_buffer_add_string(&printer->out, "    </row>\n");
}

static void xml_end(struct gvds_printer *printer)
{
    gvds_buffer_add_string(&printer->out, "  </result>\n");
}

const struct gvds_format gvds_xml_format = {
    .name = "xml",
    .prologue = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<results>\n",
    .epilogue = "</results>\n",
    .begin = xml_begin,
    .row = xml_row,
    .end = xml_end,
};
