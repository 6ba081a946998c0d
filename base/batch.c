#include "base/batch.h"

#include <stdlib.h>

bool gvds_batch_grow(struct gvds_batch *batch)
{
    size_t capacity = (batch->count + 1) * batch->width * 2 + 1;
    struct gvds_value *values = realloc(batch->values, capacity * sizeof *values);
    if (!values)
        return false;
    batch->values = values;
    batch->capacity = capacity;
    return true;
}

bool gvds_batch_add_copy(struct gvds_batch *batch, const struct gvds_value *row)
{
    struct gvds_value *copy = gvds_batch_add(batch);
    if (!copy)
        return false;
    for (size_t i = 0; i < batch->width; i++) {
        copy[i] = row[i];
        if (!gvds_value_keep(&copy[i], &batch->arena)) {
            batch->count--;
            return false;
        }
    }
    return true;
}

size_t gvds_batch_bytes(const struct gvds_batch *batch)
{
    return batch->capacity * sizeof *batch->values + batch->arena.held_bytes;
}

void gvds_batch_reset(struct gvds_batch *batch, size_t width)
{
    batch->width = width;
    batch->count = 0;
    gvds_arena_reset(&batch->arena);
}

void gvds_batch_free(struct gvds_batch *batch)
{
    free(batch->values);
    gvds_arena_free(&batch->arena);
    *batch = (struct gvds_batch){.width = batch->width};
}
