/* SQLite's errors as SQLSTATEs. */
#include "backends/sqlite/link.h"

/* SQLITE_ERROR covers many faults, which only their messages tell apart. */
static const struct meaning {
    const char *start, *part;
    const char *state;
    bool is_stale;
} meanings[] = {
    {"no such table", "", GVDS_STATE_NO_SUCH_TABLE, true},
    {"no such view", "", GVDS_STATE_NO_SUCH_TABLE, true},
    {"no such column", "", GVDS_STATE_NO_SUCH_COLUMN, true},
    {"no such index", "", GVDS_STATE_NO_SUCH_INDEX, false},
    {"table ", " has no column named ", GVDS_STATE_NO_SUCH_COLUMN, true},
    {"index ", " already exists", GVDS_STATE_INDEX_EXISTS, false},
    {"", " already exists", GVDS_STATE_TABLE_EXISTS, false},
    {"there is already ", "", GVDS_STATE_TABLE_EXISTS, false},
    {"duplicate column name", "", GVDS_STATE_COLUMN_EXISTS, false},
    {"integer overflow", "", GVDS_STATE_OUT_OF_RANGE, false},
    {"malformed JSON", "", GVDS_STATE_BAD_DATA, false},
    {"too many ", "", GVDS_STATE_PAST_LIMIT, false},
    {"parser stack overflow", "", GVDS_STATE_PAST_LIMIT, false},
    {"Expression tree is too large", "", GVDS_STATE_PAST_LIMIT, false},
    {"cannot ", " transaction", GVDS_STATE_TRANSACTION, false},
    {"", "", GVDS_STATE_SYNTAX, false},
};

static const char *state_of_message(struct gvds_link *link, const char *message)
{
    const struct meaning *meaning = meanings;
    while (strncmp(message, meaning->start, strlen(meaning->start)) != 0 ||
           !strstr(message, meaning->part))
        meaning++;
    if (link->outcome)
        link->outcome->is_stale = meaning->is_stale;
    return meaning->state;
}

static const char *state_of(struct gvds_link *link, int code, const char *message)
{
    switch (code & 0xff) {
    case SQLITE_ERROR:
        return state_of_message(link, message);
    case SQLITE_BUSY: /* at once, when waiting could only deadlock */
        return link->has_waited_too_long ? GVDS_STATE_TIMEOUT : GVDS_STATE_CONFLICT;
    case SQLITE_CONSTRAINT:
        return GVDS_STATE_CONSTRAINT;
    case SQLITE_READONLY:
        return GVDS_STATE_READ_ONLY;
    case SQLITE_NOMEM:
        return GVDS_STATE_NO_MEMORY;
    case SQLITE_TOOBIG:
        return GVDS_STATE_PAST_LIMIT;
    case SQLITE_MISMATCH:
        return GVDS_STATE_BAD_CAST;
    case SQLITE_CANTOPEN:
    case SQLITE_NOTADB:
        return GVDS_STATE_CANNOT_CONNECT;
    default:
        return GVDS_STATE_GENERAL;
    }
}

bool gvds_sqlite_fail(struct gvds_link *link)
{
    struct gvds_diag *diag = &link->call->diag;
    int code = sqlite3_extended_errcode(link->db);
    const char *message = sqlite3_errmsg(link->db);
    if (link->misfit)
        return false; /* which is reported once the statement has been undone */
    if (link->diag.errors) {
        gvds_fail(diag, link->diag.records[0].state, "%s", link->diag.records[0].message);
        gvds_diag_clear(&link->diag);
        return false;
    }
    if ((code == SQLITE_INTERRUPT || (code & 0xff) == SQLITE_BUSY) && !gvds_call_check(link->call))
        return false;
    return gvds_fail_native(diag, state_of(link, code, message), code, "%s", message);
}
