/* Rows kept for later: in memory up to a bound, then in a private temporary file. */
#pragma once

#include "base/batch.h"
#include "base/diag.h"

struct gvds_spool;

struct gvds_spool *gvds_spool_new(size_t width);
void gvds_spool_free(struct gvds_spool *spool);
size_t gvds_spool_count(const struct gvds_spool *spool);
/* Appends copies of the rows. Appending and reading may alternate. */
bool gvds_spool_add(struct gvds_spool *spool, const struct gvds_batch *rows,
                    struct gvds_diag *diag);
bool gvds_spool_add_row(struct gvds_spool *spool, const struct gvds_value *row,
                        struct gvds_diag *diag);
/* Makes the next row the first of a batch, when it is read. */
bool gvds_spool_end_page(struct gvds_spool *spool, struct gvds_diag *diag);
/*
 * Replaces the contents of `rows` with the batch that holds row `row`, which must exist, and sets
 * `first` to the number of that batch's first row. Rows count from 0.
 */
bool gvds_spool_read(struct gvds_spool *spool, size_t row, struct gvds_batch *rows, size_t *first,
                     struct gvds_diag *diag);
/* Reads in order, from a `position` that starts at 0. `rows` is left empty at the end. */
bool gvds_spool_next(struct gvds_spool *spool, size_t *position, struct gvds_batch *rows,
                     struct gvds_diag *diag);
