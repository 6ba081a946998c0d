/* Rows, with a hash index on their first values. NULL keys are equal to each other. */
#pragma once

#include "base/batch.h"

#define GVDS_NO_ROW SIZE_MAX

/* All zeros, with `rows.width` and `key_width` set, is empty. */
struct gvds_row_table {
    struct gvds_batch rows;
    size_t key_width;
    struct gvds_row_link *links; /* one for each row */
    uint32_t *buckets;
    size_t bucket_count;
};

uint64_t gvds_row_hash(const struct gvds_value *keys, size_t count);
/* The newest row with these keys, among those older than `before`; GVDS_NO_ROW means all. */
size_t gvds_row_table_find(const struct gvds_row_table *table, const struct gvds_value *keys,
                           uint64_t hash, size_t before);
/* Adds a copy. */
bool gvds_row_table_add(struct gvds_row_table *table, const struct gvds_value *row, uint64_t hash);
/* Sets `index` to the row with this one's keys, adding a copy if there is none. */
bool gvds_row_table_include(struct gvds_row_table *table, const struct gvds_value *row,
                            size_t *index, bool *is_new);
size_t gvds_row_table_bytes(const struct gvds_row_table *table);
/* Leaves the table empty, with its widths. */
void gvds_row_table_free(struct gvds_row_table *table);
