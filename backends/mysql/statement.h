/* Prepared statements, and the descriptions of their results. */
#pragma once

#include "backends/mysql/link.h"

/* Adds the command that prepares `text`, or refuses text that the server would hang up on. */
bool gvds_mysql_put_prepare(struct gvds_link *link, const char *text, struct gvds_diag *diag);
/* Reads its reply. If `columns` is not NULL, appends the result's columns there. */
struct gvds_mysql_statement *gvds_mysql_read_prepared(struct gvds_link *link,
                                                      struct gvds_columns *columns,
                                                      struct gvds_arena *arena,
                                                      struct gvds_call *call);
/* Reads `count` descriptions of columns into the statement, and the packet that ends them. */
bool gvds_mysql_read_fields(struct gvds_link *link, struct gvds_mysql_statement *statement,
                            size_t count, struct gvds_call *call);
/* Frees a statement, if it is not NULL, and tells the server with the next request. */
void gvds_mysql_release(struct gvds_link *link, struct gvds_mysql_statement *statement);
/* Gives the statement to the link's cache. */
void gvds_mysql_remember(struct gvds_link *link, uint64_t key,
                         struct gvds_mysql_statement *statement);
/* Fails with 54000 if the server would hang up on a command of this size. */
bool gvds_mysql_check_size(const struct gvds_link *link, size_t size, struct gvds_diag *diag);
