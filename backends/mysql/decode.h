/*
 * Rows of the binary protocol. The server picks each column's type for itself, and picks again when
 * a table changes under a statement, so values are read as it describes them and then converted to
 * what the plan expects. A conversion that would change a value is an error.
 */
#pragma once

#include "backends/mysql/link.h"
#include "backends/mysql/packet.h"

/* Whether the running statement's stored columns are still as the plan knows them. */
bool gvds_mysql_check_fields(struct gvds_link *link, struct gvds_diag *diag);
bool gvds_mysql_read_row(struct gvds_link *link, struct gvds_mysql_packet packet,
                         struct gvds_batch *rows, struct gvds_call *call);
