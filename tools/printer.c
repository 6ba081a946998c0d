#include "tools/printer.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/expr/cast.h"
#include "tools/report.h"

_Static_assert(sizeof((struct gvds_printer *)0)->short_text >= GVDS_SHORT_TEXT_BYTES, "too small");

const struct gvds_format *gvds_format_find(const char *name)
{
    static const struct gvds_format *const formats[] = {&gvds_table_format, &gvds_csv_format,
                                                        &gvds_json_format, &gvds_xml_format};
    for (size_t i = 0; i < GVDS_COUNT(formats); i++)
        if (gvds_name_equal(formats[i]->name, name))
            return formats[i];
    gvds_report("error: unknown format \"%s\": choose table, csv, json or xml", name);
    return NULL;
}

static bool flush(struct gvds_printer *printer, struct gvds_diag *diag)
{
    struct gvds_buffer *out = &printer->out;
    if (out->failed || printer->text.failed || printer->field.failed)
        return false;
    size_t size = out->size;
    out->size = 0;
    if ((size && fwrite(out->bytes, 1, size, stdout) != size) || fflush(stdout) != 0)
        return gvds_fail(diag, GVDS_STATE_GENERAL, "cannot write the output: %s", strerror(errno));
    return true;
}

bool gvds_printer_begin(struct gvds_printer *printer, struct gvds_result_columns columns,
                        struct gvds_diag *diag)
{
    gvds_arena_reset(&printer->arena);
    gvds_buffer_clear(&printer->out);
    printer->columns = columns;
    printer->row_count = 0;
    printer->is_terminal = isatty(STDOUT_FILENO);
    if (printer->format->prologue && !printer->has_prologue)
        gvds_buffer_add_string(&printer->out, printer->format->prologue);
    printer->has_prologue = true;
    printer->format->begin(printer);
    return flush(printer, diag);
}

bool gvds_printer_rows(struct gvds_printer *printer, const struct gvds_batch *batch,
                       struct gvds_diag *diag)
{
    for (size_t i = 0; i < batch->count; i++, printer->row_count++)
        printer->format->row(printer, gvds_batch_row(batch, i));
    return flush(printer, diag);
}

bool gvds_printer_end(struct gvds_printer *printer, struct gvds_diag *diag)
{
    if (printer->format->end)
        printer->format->end(printer);
    return flush(printer, diag);
}

bool gvds_printer_close(struct gvds_printer *printer, bool succeeded)
{
    if (succeeded && printer->has_prologue && printer->format->epilogue) {
        struct gvds_diag diag = {0};
        gvds_buffer_add_string(&printer->out, printer->format->epilogue);
        succeeded = gvds_report_diag(&diag, "", flush(printer, &diag));
    }
    gvds_buffer_free(&printer->out);
    gvds_buffer_free(&printer->text);
    gvds_buffer_free(&printer->field);
    gvds_arena_free(&printer->arena);
    *printer = (struct gvds_printer){.format = printer->format};
    return succeeded;
}

bool gvds_print_batch(const struct gvds_format *format, struct gvds_result_column *columns,
                      const struct gvds_batch *rows)
{
    struct gvds_printer printer = {.format = format};
    struct gvds_result_columns heading = {.items = columns, .count = rows->width};
    struct gvds_diag diag = {0};
    bool printed = gvds_printer_begin(&printer, heading, &diag) &&
                   gvds_printer_rows(&printer, rows, &diag) && gvds_printer_end(&printer, &diag);
    return gvds_printer_close(&printer, gvds_report_diag(&diag, "", printed));
}

struct gvds_value gvds_printer_text(struct gvds_printer *printer, const struct gvds_value *value)
{
    const char *text;
    if (value->kind != GVDS_BINARY) {
        size_t size = gvds_value_text(value, printer->short_text, &text);
        return gvds_bytes(GVDS_TEXT, size ? text : "", size);
    }
    printer->text.size = 0;
    gvds_value_write(&printer->text, value);
    return printer->text.failed ? gvds_string("")
                                : gvds_bytes(GVDS_TEXT, printer->text.bytes, printer->text.size);
}
