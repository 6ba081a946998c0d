/* The compact form of rows: a run of groups, each of which becomes one batch. */
#pragma once

#include "base/batch.h"
#include "base/buffer.h"

/* False if memory runs out, or if `out` would pass `max_bytes`. */
bool gvds_rows_pack(struct gvds_buffer *out, const struct gvds_batch *rows, size_t max_bytes);

/* A group begins with its whole size, as one of these. */
typedef uint32_t gvds_group_size;

/* Fills an empty batch of the right width, borrowing from the group. Checks what it reads. */
bool gvds_rows_unpack(const char *group, size_t size, struct gvds_batch *rows);
