/*
 * Rows are packed into pages. A page is its values, just as they are in a batch, followed by their
 * bytes in the same order; reading one back only has to point each value at its bytes again.
 */
#include "base/spool.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/os/file.h"

enum {
    PAGE_BYTES = 64 << 10,
    MEMORY_BYTES = 2 << 20,
};

struct page {
    size_t first_row, rows;
    size_t size;
    const char *bytes; /* NULL if the page is in the file */
    uint64_t offset;
};

struct gvds_spool {
    struct gvds_arena arena;
    struct GVDS_LIST(struct page) pages;
    size_t width, count;
    size_t memory_bytes;
    /* The page that is being filled. */
    struct gvds_buffer values, bytes;
    size_t open_rows;
    bool has_file;
    gvds_scratch file;
    uint64_t file_bytes;
};

struct gvds_spool *gvds_spool_new(size_t width)
{
    struct gvds_spool *spool = calloc(1, sizeof *spool);
    if (spool)
        spool->width = width;
    return spool;
}

void gvds_spool_free(struct gvds_spool *spool)
{
    if (!spool)
        return;
    if (spool->has_file)
        gvds_scratch_close(spool->file);
    gvds_buffer_free(&spool->values);
    gvds_buffer_free(&spool->bytes);
    gvds_arena_free(&spool->arena);
    free(spool);
}

size_t gvds_spool_count(const struct gvds_spool *spool)
{
    return spool->count;
}

static bool fail_file(struct gvds_diag *diag)
{
    return gvds_fail(diag, GVDS_STATE_GENERAL, "cannot use a temporary file (see TMPDIR): %s",
                     gvds_file_error());
}

static bool store_page(struct gvds_spool *spool, struct page *page, struct gvds_diag *diag)
{
    if (spool->memory_bytes + page->size <= MEMORY_BYTES) {
        spool->memory_bytes += page->size;
        page->bytes = gvds_arena_copy(&spool->arena, spool->values.bytes, page->size);
        return page->bytes;
    }
    spool->has_file = spool->has_file || gvds_scratch_open(&spool->file);
    page->offset = spool->file_bytes;
    spool->file_bytes += page->size;
    return (spool->has_file &&
            gvds_scratch_write(spool->file, page->offset, spool->values.bytes, page->size)) ||
           fail_file(diag);
}

bool gvds_spool_end_page(struct gvds_spool *spool, struct gvds_diag *diag)
{
    if (!spool->open_rows)
        return true;
    gvds_buffer_add(&spool->values, spool->bytes.bytes, spool->bytes.size);
    struct page page = {
        .first_row = spool->count - spool->open_rows,
        .rows = spool->open_rows,
        .size = spool->values.size,
    };
    if (spool->values.failed || !store_page(spool, &page, diag) ||
        !GVDS_APPEND(&spool->arena, spool->pages, page)) {
        spool->values.failed = true;
        return false;
    }
    gvds_buffer_clear(&spool->values);
    gvds_buffer_clear(&spool->bytes);
    spool->open_rows = 0;
    return true;
}

bool gvds_spool_add_row(struct gvds_spool *spool, const struct gvds_value *row,
                        struct gvds_diag *diag)
{
    gvds_buffer_add(&spool->values, row, spool->width * sizeof *row);
    for (size_t i = 0; i < spool->width; i++)
        if (gvds_has_bytes(&row[i]))
            gvds_buffer_add(&spool->bytes, row[i].bytes, row[i].size);
    spool->values.failed |= spool->bytes.failed;
    if (spool->values.failed)
        return false;
    spool->count++;
    spool->open_rows++;
    return spool->values.size + spool->bytes.size + spool->open_rows < PAGE_BYTES ||
           gvds_spool_end_page(spool, diag);
}

bool gvds_spool_add(struct gvds_spool *spool, const struct gvds_batch *rows, struct gvds_diag *diag)
{
    for (size_t row = 0; row < rows->count; row++)
        if (!gvds_spool_add_row(spool, gvds_batch_row(rows, row), diag))
            return false;
    return true;
}

static const struct page *find_page(const struct gvds_spool *spool, size_t row)
{
    size_t low = 0, high = spool->pages.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(spool->pages.items[middle].first_row <= row ? &low : &high) = middle;
    }
    return &spool->pages.items[low];
}

static bool unpack(const struct page *page, const char *packed, struct gvds_batch *rows)
{
    const size_t row_bytes = rows->width * sizeof *rows->values;
    const char *bytes = packed + page->rows * row_bytes;
    for (size_t r = 0; r < page->rows; r++) {
        struct gvds_value *row = gvds_batch_add(rows);
        if (!row)
            return false;
        memcpy(row, packed + r * row_bytes, row_bytes);
        for (size_t i = 0; i < rows->width; i++)
            if (gvds_has_bytes(&row[i])) {
                row[i].bytes = bytes;
                bytes += row[i].size;
            }
    }
    return true;
}

bool gvds_spool_read(struct gvds_spool *spool, size_t row, struct gvds_batch *rows, size_t *first,
                     struct gvds_diag *diag)
{
    if (row >= spool->count - spool->open_rows && !gvds_spool_end_page(spool, diag))
        return false;
    const struct page *page = find_page(spool, row);
    gvds_batch_reset(rows, spool->width);
    char *packed = gvds_arena_bytes(&rows->arena, page->size);
    if (!packed)
        return false;
    if (page->bytes)
        memcpy(packed, page->bytes, page->size);
    else if (!gvds_scratch_read(spool->file, page->offset, packed, page->size))
        return fail_file(diag);
    *first = page->first_row;
    return unpack(page, packed, rows);
}

bool gvds_spool_next(struct gvds_spool *spool, size_t *position, struct gvds_batch *rows,
                     struct gvds_diag *diag)
{
    size_t first = 0;
    if (*position >= spool->count) {
        gvds_batch_reset(rows, spool->width);
        return true;
    }
    if (!gvds_spool_read(spool, *position, rows, &first, diag))
        return false;
    *position = first + rows->count;
    return true;
}
