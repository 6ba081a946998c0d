/*
 * The change token. A primary's snapshot moves with every commit; a standby's does not, so there it
 * is the position of replay. Either can repeat after a crash, so the server's run is mixed in.
 */
#pragma once

#include "backends/postgresql/link.h"

/* Gives the text of the token, or NULL if it would not vouch for rows that are read next. */
extern const struct gvds_wire_program gvds_pg_stamp;

struct gvds_change_token gvds_pg_token(const struct gvds_link *link, const char *text, size_t size);
bool gvds_pg_check(struct gvds_link *link, const struct gvds_program *program,
                   struct gvds_change_token *token, struct gvds_call *call);
