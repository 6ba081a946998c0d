#include "backends/mysql/reply.h"

#include <mysqld_error.h>
#include <stdio.h>

/* Numbers that only one of the two servers has, or that Connector/C does not name. */
enum {
    MARIADB_CONNECTION_KILLED = 1927,
    MARIADB_STATEMENT_TIMEOUT = 1969,
    MARIADB_UNKNOWN_VIEW = 4092,
    MYSQL_STATEMENT_TIMEOUT = 3024,
    MYSQL_BAD_JSON = 3140,
    MYSQL_SESSION_KILLED = 3169,
    MYSQL_CHECK_FAILED = 3819,
    MYSQL_IDLE_TIMEOUT = 4031,
    PROGRESS_REPORT = 0xFFFF,
};

/* Where the server's own SQLSTATE is not the one that PostgreSQL's error would be given. */
static const struct meaning {
    unsigned number;
    bool may_be_stale;
    const char *state;
} meanings[] = {
    {ER_NO_SUCH_TABLE, true, GVDS_STATE_NO_SUCH_TABLE},
    {ER_BAD_FIELD_ERROR, true, GVDS_STATE_NO_SUCH_COLUMN},
    {ER_BAD_DB_ERROR, true, GVDS_STATE_NO_SUCH_SCHEMA},
    {ER_TABLEACCESS_DENIED_ERROR, true, GVDS_STATE_SYNTAX},
    {ER_VIEW_INVALID, true, GVDS_STATE_SYNTAX},
    {ER_COLLATION_CHARSET_MISMATCH, true, GVDS_STATE_SYNTAX},
    {ER_CANT_AGGREGATE_2COLLATIONS, true, GVDS_STATE_SYNTAX},
    {ER_NEED_REPREPARE, true, GVDS_STATE_GENERAL},
    {ER_TABLE_DEF_CHANGED, true, GVDS_STATE_CONFLICT},
    {ER_UNKNOWN_STMT_HANDLER, true, GVDS_STATE_GENERAL},
    {ER_NO_DB_ERROR, false, GVDS_STATE_NO_SUCH_SCHEMA},
    {MARIADB_UNKNOWN_VIEW, false, GVDS_STATE_NO_SUCH_TABLE},
    {ER_DUP_KEYNAME, false, GVDS_STATE_INDEX_EXISTS},
    {ER_CANT_DROP_FIELD_OR_KEY, false, GVDS_STATE_NO_SUCH_INDEX},
    {ER_KEY_COLUMN_DOES_NOT_EXIST, false, GVDS_STATE_NO_SUCH_COLUMN},
    {ER_NO_DEFAULT_FOR_FIELD, false, GVDS_STATE_CONSTRAINT},
    {ER_WARN_NULL_TO_NOTNULL, false, GVDS_STATE_CONSTRAINT},
    {MYSQL_CHECK_FAILED, false, GVDS_STATE_CONSTRAINT},
    {WARN_DATA_TRUNCATED, false, GVDS_STATE_BAD_CAST}, /* not one of an ENUM's values */
    {ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, false, GVDS_STATE_BAD_CAST},
    {MYSQL_BAD_JSON, false, GVDS_STATE_BAD_CAST},
    {ER_CHECKREAD, false, GVDS_STATE_CONFLICT},
    {ER_LOCK_WAIT_TIMEOUT, false, GVDS_STATE_TIMEOUT},
    {MARIADB_STATEMENT_TIMEOUT, false, GVDS_STATE_TIMEOUT},
    {MYSQL_STATEMENT_TIMEOUT, false, GVDS_STATE_TIMEOUT},
    {ER_QUERY_INTERRUPTED, false, GVDS_STATE_CANCELLED},
    {ER_OPTION_PREVENTS_STATEMENT, false, GVDS_STATE_READ_ONLY},
    {ER_PS_MANY_PARAM, false, GVDS_STATE_PAST_LIMIT},
    {ER_MAX_PREPARED_STMT_COUNT_REACHED, false, GVDS_STATE_PAST_LIMIT},
    {ER_TOO_MANY_TABLES, false, GVDS_STATE_PAST_LIMIT},
};

static bool ends_session(unsigned number, const char *state)
{
    return number == MARIADB_CONNECTION_KILLED || number == MYSQL_SESSION_KILLED ||
           number == MYSQL_IDLE_TIMEOUT || number == ER_SERVER_SHUTDOWN ||
           (number >= ER_ABORTING_CONNECTION && number <= ER_NET_WRITE_INTERRUPTED &&
            strcmp(state, GVDS_STATE_LINK_LOST) == 0);
}

static const char *state_of(struct gvds_link *link, const char *servers_state)
{
    const struct gvds_mysql_request *request = &link->request;
    for (size_t i = 0; i < GVDS_COUNT(meanings); i++) {
        if (meanings[i].number != link->error)
            continue;
        if (meanings[i].may_be_stale && request->stage != GVDS_MYSQL_FINISHED &&
            !gvds_wire_is_definition(request->program))
            request->outcome->is_stale = true;
        return meanings[i].state;
    }
    /* The classes that mean to ODBC what they mean to the server. */
    static const char *const shared[] = {"0A", "21", "22", "23", "25", "28", "40", "42", "44"};
    for (size_t i = 0; i < GVDS_COUNT(shared); i++)
        if (strncmp(servers_state, shared[i], 2) == 0)
            return servers_state;
    return GVDS_STATE_GENERAL;
}

static bool fail_as_told(struct gvds_link *link, struct gvds_mysql_packet packet,
                         struct gvds_call *call)
{
    char state[6] = GVDS_STATE_GENERAL, text[MYSQL_ERRMSG_SIZE + 1];
    if (gvds_mysql_left(packet) > 5 && packet.at[0] == '#')
        memcpy(state, gvds_mysql_take(&packet, 6) + 1, 5);
    snprintf(text, sizeof text, "%.*s", (int)gvds_mysql_left(packet), packet.at);
    if (ends_session(link->error, state)) {
        gvds_stream_lose(&link->stream, text);
        return gvds_stream_fail(&link->stream, link->request.doubt, call);
    }
    bool was_stopped = link->error == ER_QUERY_INTERRUPTED || link->error == ER_FILSORT_ABORT;
    if (was_stopped && !gvds_call_check(call))
        return false;
    return gvds_fail_native(&call->diag, state_of(link, state), (int)link->error, "%s", text);
}

bool gvds_mysql_read(struct gvds_link *link, struct gvds_mysql_packet *packet,
                     struct gvds_call *call)
{
    while (gvds_mysql_receive(&link->stream, packet, call)) {
        if (gvds_mysql_reply_of(*packet) != GVDS_MYSQL_ERROR)
            return true;
        gvds_mysql_take(packet, 1);
        unsigned number = (unsigned)gvds_mysql_take_integer(packet, 2);
        if (number != PROGRESS_REPORT) {
            link->error = number;
            return fail_as_told(link, *packet, call);
        }
    }
    return gvds_stream_fail(&link->stream, link->request.doubt, call);
}

int64_t gvds_mysql_note_end(struct gvds_link *link, struct gvds_mysql_packet packet)
{
    int64_t matched_rows = 0;
    if (gvds_mysql_take_integer(&packet, 1) == GVDS_MYSQL_EOF) {
        link->warnings = (unsigned)gvds_mysql_take_integer(&packet, 2);
        link->status = (unsigned)gvds_mysql_take_integer(&packet, 2);
    } else {
        matched_rows = (int64_t)gvds_mysql_take_length(&packet);
        gvds_mysql_take_length(&packet); /* the last number that it generated */
        link->status = (unsigned)gvds_mysql_take_integer(&packet, 2);
        link->warnings = (unsigned)gvds_mysql_take_integer(&packet, 2);
    }
    return matched_rows;
}

bool gvds_mysql_read_ok(struct gvds_link *link, int64_t *matched_rows, struct gvds_call *call)
{
    struct gvds_mysql_packet packet;
    if (!gvds_mysql_read(link, &packet, call))
        return false;
    if (gvds_mysql_reply_of(packet) != GVDS_MYSQL_OK)
        return gvds_mysql_reject(link, call);
    int64_t count = gvds_mysql_note_end(link, packet);
    if (matched_rows)
        *matched_rows += count;
    return true;
}

bool gvds_mysql_reject(struct gvds_link *link, struct gvds_call *call)
{
    gvds_stream_reject(&link->stream);
    return gvds_stream_fail(&link->stream, link->request.doubt, call);
}

bool gvds_mysql_is_alive(struct gvds_link *link, struct gvds_call *call)
{
    /* All that an idle server ever says is why it is hanging up. */
    if (!gvds_stream_has_news(&link->stream))
        return true;
    gvds_stream_lose(&link->stream, "the server closed the connection");
    return gvds_stream_fail(&link->stream, NULL, call);
}
