/* A program and its parameters, as messages to the server. */
#pragma once

#include "backends/wire/program.h"
#include "backends/wire/stream.h"

void gvds_pg_put_statement(struct gvds_buffer *out, const char *name,
                           const struct gvds_wire_program *program);
/* These two push as they go, so that the server works meanwhile. */
/* Runs a prepared statement for each row of parameters. */
void gvds_pg_send_executions(struct gvds_stream *stream, const char *name,
                             const struct gvds_wire_program *program,
                             const struct gvds_batch *params);
/* Adds the rows to the program's `copy_target`. */
void gvds_pg_send_copy(struct gvds_stream *stream, const struct gvds_wire_program *program,
                       const struct gvds_batch *params);
