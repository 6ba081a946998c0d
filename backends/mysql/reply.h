/* The server's replies, and its errors in ODBC's terms. Every failure here has posted a record. */
#pragma once

#include "backends/mysql/link.h"
#include "backends/mysql/packet.h"

enum gvds_mysql_reply {
    GVDS_MYSQL_OK = 0x00,
    GVDS_MYSQL_EOF = 0xFE,
    GVDS_MYSQL_ERROR = 0xFF,
};

static inline unsigned gvds_mysql_reply_of(struct gvds_mysql_packet packet)
{
    return (unsigned char)packet.at[0];
}

/* Waits for a packet that is no error. After an error, `link->error` is its number. */
bool gvds_mysql_read(struct gvds_link *link, struct gvds_mysql_packet *packet,
                     struct gvds_call *call);
/* Takes note of an OK or EOF packet, and returns the number of rows that were matched. */
int64_t gvds_mysql_note_end(struct gvds_link *link, struct gvds_mysql_packet packet);
/* Waits for an OK packet, and adds to `matched_rows`, unless that is NULL. */
bool gvds_mysql_read_ok(struct gvds_link *link, int64_t *matched_rows, struct gvds_call *call);
/* Gives up on the link, for a reply that breaks the protocol. */
bool gvds_mysql_reject(struct gvds_link *link, struct gvds_call *call);
/* Without waiting: whether the idle link is still there. */
bool gvds_mysql_is_alive(struct gvds_link *link, struct gvds_call *call);
