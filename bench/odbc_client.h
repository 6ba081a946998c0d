/* What mixed.c uses of odbc_client.c. A failure ends the program. */
#pragma once

#include "bench/client.h"

/* A connection with one prepared statement. */
struct client;

struct client *open_client(char *connection_string, const char *work, char *sql, const char *flags);
/* Another statement on the connection of `owner`, which must be closed last. */
struct client *open_beside(const struct client *owner, const char *work, char *sql);
void close_client(struct client *client);

/* Checks the row's other columns. */
int32_t read_quantity(struct client *client, int64_t key);
/* Returns the number of rows changed. */
int64_t write_quantity(struct client *client, int64_t key, int32_t quantity);

/* Takes the arguments that follow "mixed". */
void run_mixed(int argc, char **argv);
