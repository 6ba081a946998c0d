/*
 * The change token: the time of a primary's last write, with its term and its process.
 *
 * Commands cannot be pipelined, so rows are stamped with the last token that the link heard. Writes
 * commit out of order, so the read must then wait for all of those up to that time.
 */
#pragma once

#include "backends/mongodb/link.h"

/* Makes the command whose reply gvds_mongo_hear_greeting takes. */
bson_t *gvds_mongo_greeting(void);
void gvds_mongo_hear_greeting(struct gvds_link *link, const bson_t *reply);
/* Any reply tells the time, which keeps the next stamp recent. */
void gvds_mongo_hear_time(struct gvds_link *link, const bson_t *reply);

/* Sets the running request's token, and makes its read command see all that the token covers. */
void gvds_mongo_stamp(struct gvds_link *link, bson_t *command);

void gvds_mongo_facts(struct gvds_link *link, struct gvds_server_facts *facts);
bool gvds_mongo_check(struct gvds_link *link, const struct gvds_program *program,
                      struct gvds_change_token *token, struct gvds_call *call);
