/* Rows in transit. A row is `width` values side by side. */
#pragma once

#include "base/value.h"

/* All zeros, with `width` set, is an empty batch. A width of 0 is allowed. */
struct gvds_batch {
    size_t width, count;
    struct gvds_value *values;
    size_t capacity;         /* in values */
    struct gvds_arena arena; /* for the bytes of the values */
};

enum {
    GVDS_BATCH_VALUES = 4096,
    GVDS_BATCH_BYTES = 1 << 20,
};

static inline struct gvds_value *gvds_batch_row(const struct gvds_batch *batch, size_t row)
{
    return batch->values + row * batch->width;
}

/* Where a producer should stop, so that streaming stays in the processor's cache. */
static inline bool gvds_batch_is_full(const struct gvds_batch *batch)
{
    return batch->count * (batch->width | 1) >= GVDS_BATCH_VALUES ||
           (batch->count && batch->arena.held_bytes > GVDS_BATCH_BYTES);
}

bool gvds_batch_grow(struct gvds_batch *batch);

/* A new last row, which the caller must fill whole, or NULL. Earlier rows may move. */
static inline struct gvds_value *gvds_batch_add(struct gvds_batch *batch)
{
    if ((batch->count + 1) * batch->width >= batch->capacity && !gvds_batch_grow(batch))
        return NULL;
    return gvds_batch_row(batch, batch->count++);
}

/* Adds a copy of `row` that borrows the same bytes. */
static inline bool gvds_batch_add_borrowed(struct gvds_batch *batch, const struct gvds_value *row)
{
    struct gvds_value *copy = gvds_batch_add(batch);
    for (size_t i = 0; copy && i < batch->width; i++)
        copy[i] = row[i];
    return copy;
}

/* Adds a copy of `row` and of its bytes. */
bool gvds_batch_add_copy(struct gvds_batch *batch, const struct gvds_value *row);
/* The memory that the batch holds. */
size_t gvds_batch_bytes(const struct gvds_batch *batch);
/* Empties the batch for rows of `width` values, keeping its memory. */
void gvds_batch_reset(struct gvds_batch *batch, size_t width);
void gvds_batch_free(struct gvds_batch *batch);
