/*
 * Transactions, and the commands that go ahead of a request in its round trip.
 *
 * A transaction is a session with autocommit off, not a BEGIN. The server runs the rest of a
 * pipeline even after a deadlock has ended the transaction, and must not commit it.
 */
#pragma once

#include "backends/mysql/link.h"

extern const struct gvds_transaction_methods gvds_mysql_transactions;

/* Adds a command whose failure leaves the session in an unknown state, and so loses the link. */
void gvds_mysql_put_ahead(struct gvds_link *link, const char *text);
/* Adds the commands, if any, that bring the session into this mode. */
void gvds_mysql_put_mode(struct gvds_link *link, struct gvds_mysql_mode mode);
/* Reads the replies to all such commands. */
bool gvds_mysql_catch_up(struct gvds_link *link, struct gvds_call *call);
/* Runs a command that returns no rows. */
bool gvds_mysql_command(struct gvds_link *link, const char *text, struct gvds_call *call);
/* The same, for undoing, which must happen even if the call is over. Posts nothing. */
bool gvds_mysql_undo(struct gvds_link *link, const char *text);
/* After a statement has failed: finds out whether the transaction went with it. */
void gvds_mysql_check_survival(struct gvds_link *link);
