/* The server's messages, as columns, rows and errors. A malformed one loses the link. */
#pragma once

#include "backends/postgresql/link.h"
#include "backends/postgresql/message.h"

/*
 * Whether a RowDescription is what the running program expects. Once is enough for a prepared
 * statement, since the server refuses to run one whose result has changed.
 */
bool gvds_pg_check_columns(struct gvds_link *link, struct gvds_pg_message message,
                           struct gvds_diag *diag);
/* Appends the columns of a RowDescription. */
bool gvds_pg_read_columns(struct gvds_link *link, struct gvds_pg_message message,
                          struct gvds_columns *columns, struct gvds_arena *arena);
bool gvds_pg_read_row(struct gvds_link *link, struct gvds_pg_message message,
                      struct gvds_batch *rows, struct gvds_diag *diag);
/* The number of rows in a CommandComplete, or 0. */
int64_t gvds_pg_read_count(struct gvds_pg_message message);
