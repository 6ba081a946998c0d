/* The server's errors, in ODBC's terms. */
#pragma once

#include "backends/postgresql/link.h"
#include "backends/postgresql/message.h"

/* Loses the link if the ErrorResponse ends the session. Returns whether it does. */
bool gvds_pg_heed_fatal(struct gvds_link *link, struct gvds_pg_message message);
/* Posts any other ErrorResponse, and marks the outcome stale if that may be the cause. */
void gvds_pg_post_error(struct gvds_link *link, struct gvds_pg_message message,
                        struct gvds_call *call);
