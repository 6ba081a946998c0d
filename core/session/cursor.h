/* The rows of one execution of a SELECT: from the cache, or from the sources and into the cache. */
#pragma once

#include "base/buffer.h"
#include "core/session/session.h"

/* All zeros is closed. */
struct gvds_cursor {
    struct gvds_session *session;
    struct gvds_run *run;           /* NULL if it is closed */
    const struct gvds_batch *ready; /* rows that were read and not fetched yet */
    struct gvds_batch rows;         /* of a hit, or read ahead */
    bool is_running, is_hit;
    struct gvds_hit hit;
    struct gvds_fill *fill;
    int64_t fill_start_ms;
    struct gvds_effects passed; /* of native text and unknown functions, while they run */
    struct gvds_buffer key_bytes;
    struct gvds_arena scratch;
};

/* Runs the query as far as its first rows. Close the cursor even if this fails. */
bool gvds_cursor_open(struct gvds_cursor *cursor, struct gvds_session *session,
                      struct gvds_shape *shape, struct gvds_run *run,
                      const struct gvds_value *params);
/* As gvds_statement_fetch. */
const struct gvds_batch *gvds_cursor_fetch(struct gvds_cursor *cursor, struct gvds_call *call);
void gvds_cursor_close(struct gvds_cursor *cursor);
void gvds_cursor_free(struct gvds_cursor *cursor);
