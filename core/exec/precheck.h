/* Comparing pending writes with what their source holds, before any of them is stored. */
#pragma once

#include "core/exec/overlay.h"

/* Appends the key and the record of each stored row whose `column` may equal one of the values. */
bool gvds_look_up_records(struct gvds_source *source, const struct gvds_table *table, size_t column,
                          const struct gvds_batch *values, struct gvds_row_table *stored,
                          struct gvds_call *call);
/* Fails with 23000 if a row of the current statement repeats the values of a unique index. */
bool gvds_overlay_check_unique(struct gvds_overlay *overlay, struct gvds_call *call);
