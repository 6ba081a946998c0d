/*
 * The format that people read. Rows are aligned a page at a time, so that any result streams, and
 * the heading is repeated when a later page needs wider columns. No value is cut.
 */
#include "tools/escape.h"
#include "tools/printer.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 4 << 20,
    WIDEST_CELLS = 120, /* a longer value sticks out, rather than padding every other row */
};

/* A value, escaped, whose bytes follow those of the cell before it in `printer->field`. */
struct cell {
    size_t size, width;
};

/* The first row of cells is the heading, and stays from page to page. */
struct page {
    struct GVDS_LIST(struct cell) cells;
    size_t *widths;
    size_t heading_bytes;
    bool needs_heading;
};

static void add_cell(struct gvds_printer *printer, size_t column, struct gvds_value text)
{
    struct page *page = printer->state;
    size_t start = printer->field.size;
    size_t width = gvds_escape_terminal(&printer->field, text.bytes, text.size);
    struct cell cell = {printer->field.size - start, width};
    printer->out.failed |= !GVDS_APPEND(&printer->arena, page->cells, cell);
    if (width > WIDEST_CELLS)
        width = WIDEST_CELLS;
    if (width > page->widths[column]) {
        page->widths[column] = width;
        page->needs_heading = true;
    }
}

static void repeat(struct gvds_buffer *out, char character, size_t count)
{
    char *end = gvds_buffer_reserve(out, count);
    if (end) {
        memset(end, character, count);
        out->size += count;
    }
}

/* Returns the bytes of the next row. */
static const char *write_row(struct gvds_printer *printer, const struct cell *cells,
                             const char *bytes)
{
    const struct page *page = printer->state;
    struct gvds_buffer *out = &printer->out;
    for (size_t i = 0; i < printer->columns.count; i++) {
        size_t padding = page->widths[i] > cells[i].width ? page->widths[i] - cells[i].width : 0;
        bool is_number = gvds_kind_is_number(printer->columns.items[i].type.kind);
        gvds_buffer_add_string(out, i ? " | " : " ");
        repeat(out, ' ', is_number ? padding : 0);
        gvds_buffer_add(out, bytes, cells[i].size);
        repeat(out, ' ', is_number || i + 1 == printer->columns.count ? 0 : padding);
        bytes += cells[i].size;
    }
    gvds_buffer_add_char(out, '\n');
    return bytes;
}

static void write_page(struct gvds_printer *printer)
{
    struct page *page = printer->state;
    size_t width = printer->columns.count;
    const char *bytes = gvds_buffer_string(&printer->field);
    if (!bytes || printer->out.failed)
        return;
    if (page->needs_heading) {
        write_row(printer, page->cells.items, bytes);
        for (size_t i = 0; i < width; i++) {
            repeat(&printer->out, '-', page->widths[i] + 2);
            gvds_buffer_add_char(&printer->out, i + 1 < width ? '+' : '\n');
        }
    }
    bytes += page->heading_bytes;
    for (size_t i = width; i < page->cells.count; i += width)
        bytes = write_row(printer, page->cells.items + i, bytes);
    page->needs_heading = false;
    page->cells.count = width;
    printer->field.size = page->heading_bytes;
}

static void table_begin(struct gvds_printer *printer)
{
    struct page *page = printer->state = GVDS_NEW(&printer->arena, struct page);
    if (!page ||
        !(page->widths = GVDS_NEW_ARRAY(&printer->arena, size_t, printer->columns.count))) {
        printer->out.failed = true;
        return;
    }
    printer->field.size = 0;
    for (size_t i = 0; i < printer->columns.count; i++)
        add_cell(printer, i, gvds_string(printer->columns.items[i].name));
    page->heading_bytes = printer->field.size;
    page->needs_heading = true;
}

static void table_row(struct gvds_printer *printer, const struct gvds_value *row)
{
    for (size_t i = 0; i < printer->columns.count; i++)
        add_cell(printer, i,
                 gvds_is_null(&row[i]) ? gvds_string("NULL") : gvds_printer_text(printer, &row[i]));
    if ((printer->row_count + 1) % PAGE_ROWS == 0 || printer->field.size > PAGE_BYTES)
        write_page(printer);
}

static void table_end(struct gvds_printer *printer)
{
    write_page(printer);
    gvds_buffer_format(&printer->out, "(%zu row%s)\n", printer->row_count,
                       printer->row_count == 1 ? "" : "s");
}

const struct gvds_format gvds_table_format = {
    .name = "table", .begin = table_begin, .row = table_row, .end = table_end};
