/* Streams results to standard output, in one of several formats. */
#pragma once

#include "base/buffer.h"
#include "core/session/gvds.h"

struct gvds_printer;

/* A format adds to `printer->out`, and marks it as failed if memory runs out. */
struct gvds_format {
    const char *name;
    const char *prologue, *epilogue; /* round all the results; or NULL */
    void (*begin)(struct gvds_printer *printer);
    void (*row)(struct gvds_printer *printer, const struct gvds_value *row);
    void (*end)(struct gvds_printer *printer); /* NULL if there is nothing to add */
};

extern const struct gvds_format gvds_table_format, gvds_csv_format, gvds_json_format,
    gvds_xml_format;

/* All zeros, with `format` set, is ready for use. */
struct gvds_printer {
    const struct gvds_format *format;
    bool is_terminal, has_prologue;
    struct gvds_buffer out;
    struct gvds_buffer text, field; /* scratch, for gvds_printer_text and for the format */
    char short_text[128];
    /* Of the current result: */
    struct gvds_result_columns columns;
    size_t row_count;
    struct gvds_arena arena;
    void *state; /* the format's, in `arena` */
};

/* Reports an unknown name, and returns NULL. */
const struct gvds_format *gvds_format_find(const char *name);

/* These return false after posting to `diag`. `columns` is borrowed until the result ends. */
bool gvds_printer_begin(struct gvds_printer *printer, struct gvds_result_columns columns,
                        struct gvds_diag *diag);
bool gvds_printer_rows(struct gvds_printer *printer, const struct gvds_batch *batch,
                       struct gvds_diag *diag);
/* Leave this out for a result that failed, so that its output does not look whole. */
bool gvds_printer_end(struct gvds_printer *printer, struct gvds_diag *diag);
/* Ends the output if all went well, and frees the printer's memory. It can be used again. */
bool gvds_printer_close(struct gvds_printer *printer, bool succeeded);

/* Prints a whole result, with a column for each value of a row, and reports any failure. */
bool gvds_print_batch(const struct gvds_format *format, struct gvds_result_column *columns,
                      const struct gvds_batch *rows);

/* For formats: the text of a value that is not NULL, valid until the next call. */
struct gvds_value gvds_printer_text(struct gvds_printer *printer, const struct gvds_value *value);
