#include "backends/postgresql/error.h"

/* The first whose code starts the server's wins. With no `state`, the server's is ODBC's too. */
static const struct meaning {
    const char *code, *state;
    bool may_be_stale;
} meanings[] = {
    {"0A", GVDS_STATE_UNSUPPORTED, true}, /* "cached plan must not change result type" */
    {"21", NULL, false},
    {"22P02", GVDS_STATE_BAD_CAST, false},
    {"22P03", GVDS_STATE_BAD_DATA, true}, /* binary COPY met a column of another size */
    {"08P01", GVDS_STATE_BAD_DATA, true},
    {"22P05", GVDS_STATE_BAD_ENCODING, false},
    {"22P", GVDS_STATE_BAD_DATA, false},
    {"22", NULL, false},
    {"23", GVDS_STATE_CONSTRAINT, false},
    {"25006", NULL, false},
    {"25", GVDS_STATE_TRANSACTION, false},
    {"26000", GVDS_STATE_GENERAL, true}, /* the prepared statement is gone */
    {"2B", GVDS_STATE_SYNTAX, false},    /* others depend on what was to be dropped */
    {"3F", GVDS_STATE_NO_SUCH_SCHEMA, true},
    {"40", GVDS_STATE_CONFLICT, false},
    {"42P01", GVDS_STATE_NO_SUCH_TABLE, true},
    {"42P07", GVDS_STATE_TABLE_EXISTS, false},
    {"42701", GVDS_STATE_COLUMN_EXISTS, false},
    {"42703", GVDS_STATE_NO_SUCH_COLUMN, true},
    {"42501", GVDS_STATE_SYNTAX, false}, /* permission denied */
    {"42", GVDS_STATE_SYNTAX, true},     /* the text was checked, so a type has changed */
    {"44", NULL, false},
    {"54", GVDS_STATE_PAST_LIMIT, false},
    {"55P03", GVDS_STATE_TIMEOUT, false}, /* lock_timeout */
    {"57014", GVDS_STATE_CANCELLED, false},
    {"", GVDS_STATE_GENERAL, false},
};

enum field {
    SEVERITY = 'V',
    CODE = 'C',
    TEXT = 'M',
    DETAIL = 'D',
};

static const char *find_field(struct gvds_pg_message message, enum field field)
{
    for (;;) {
        const char *tagged = gvds_pg_take_string(&message);
        if (!*tagged)
            return "";
        if (*tagged == (char)field)
            return tagged + 1;
    }
}

bool gvds_pg_heed_fatal(struct gvds_link *link, struct gvds_pg_message message)
{
    const char *severity = find_field(message, SEVERITY);
    bool is_fatal = strcmp(severity, "FATAL") == 0 || strcmp(severity, "PANIC") == 0;
    if (is_fatal)
        gvds_stream_lose(&link->stream, find_field(message, TEXT));
    return is_fatal;
}

/* The server has no codes of its own for indexes. */
static const char *index_state(const struct gvds_wire_program *program, const char *code)
{
    const struct gvds_request *request = program ? program->sql.request : NULL;
    if (request && request->kind == GVDS_REQUEST_CREATE_INDEX && strcmp(code, "42P07") == 0)
        return GVDS_STATE_INDEX_EXISTS;
    if (request && request->kind == GVDS_REQUEST_DROP_INDEX && strcmp(code, "42704") == 0)
        return GVDS_STATE_NO_SUCH_INDEX;
    return NULL;
}

void gvds_pg_post_error(struct gvds_link *link, struct gvds_pg_message message,
                        struct gvds_call *call)
{
    const struct gvds_wire_program *program = link->exchange.program;
    const char *code = find_field(message, CODE), *detail = find_field(message, DETAIL);
    if (strcmp(code, "57014") == 0 && !gvds_call_check(call))
        return;
    const struct meaning *meaning = meanings;
    while (strncmp(code, meaning->code, strlen(meaning->code)) != 0)
        meaning++;
    if (meaning->may_be_stale && program && !gvds_wire_is_definition(program))
        link->exchange.outcome->is_stale = true;
    const char *state = index_state(program, code);
    if (!state)
        state = meaning->state ? meaning->state : code;
    gvds_fail(&call->diag, state, "%s%s%s [%s]", find_field(message, TEXT), *detail ? ": " : "",
              detail, code);
}
