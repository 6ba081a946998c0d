/* Parameters, as commands that run a prepared statement. */
#pragma once

#include "backends/mysql/link.h"

/* At least the bytes that one row of parameters adds to a command. */
size_t gvds_mysql_row_bytes(const struct gvds_sql_program *program, const struct gvds_value *row);
/* What a command needs beyond its rows. */
size_t gvds_mysql_fixed_bytes(const struct gvds_sql_program *program);

/* Some rows of parameters. */
struct gvds_mysql_rows {
    const struct gvds_batch *batch;
    size_t first, count;
};

/* One execution of a statement that has the program's markers once for each row. */
void gvds_mysql_put_execute(struct gvds_buffer *out, uint32_t statement_id,
                            const struct gvds_sql_program *program, struct gvds_mysql_rows rows);
/* MariaDB's command that runs the program's own statement for each row. */
void gvds_mysql_put_bulk(struct gvds_buffer *out, uint32_t statement_id,
                         const struct gvds_sql_program *program, struct gvds_mysql_rows rows);
