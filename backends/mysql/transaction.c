#include "backends/mysql/transaction.h"

#include <mysqld_error.h>

#include "backends/mysql/reply.h"

void gvds_mysql_put_ahead(struct gvds_link *link, const char *text)
{
    gvds_mysql_put_text(&link->stream.out, COM_QUERY, text);
    link->owed_replies++;
}

void gvds_mysql_put_mode(struct gvds_link *link, struct gvds_mysql_mode mode)
{
    static const char *const isolations[] = {
        [GVDS_READ_COMMITTED] = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
        [GVDS_REPEATABLE_READ] = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        [GVDS_SERIALIZABLE] = "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE",
    };
    if (mode.isolation != link->told.isolation)
        gvds_mysql_put_ahead(link, isolations[mode.isolation]);
    if (mode.in_transaction != link->told.in_transaction)
        gvds_mysql_put_ahead(link, mode.in_transaction ? "SET autocommit=0" : "SET autocommit=1");
    link->told = mode;
}

bool gvds_mysql_catch_up(struct gvds_link *link, struct gvds_call *call)
{
    for (; link->owed_replies; link->owed_replies--) {
        if (gvds_mysql_read_ok(link, NULL, call))
            continue;
        if (link->stream.is_lost)
            return false;
        /* The request behind it runs all the same, perhaps outside its transaction. */
        const struct gvds_mysql_request *request = &link->request;
        bool may_commit =
            request->stage != GVDS_MYSQL_FINISHED && !gvds_wire_is_read(request->program);
        gvds_stream_lose(&link->stream, "the session could not be set up");
        return may_commit && gvds_stream_fail(&link->stream, GVDS_STATE_OUTCOME_UNKNOWN, call);
    }
    return true;
}

bool gvds_mysql_command(struct gvds_link *link, const char *text, struct gvds_call *call)
{
    gvds_mysql_put_text(&link->stream.out, COM_QUERY, text);
    bool ok = gvds_mysql_catch_up(link, call) && gvds_mysql_read_ok(link, NULL, call);
    gvds_stream_rest(&link->stream);
    return ok;
}

bool gvds_mysql_undo(struct gvds_link *link, const char *text)
{
    struct gvds_call call = gvds_stream_tidying_call();
    gvds_stream_rest(&link->stream);
    bool ok = gvds_mysql_command(link, text, &call);
    gvds_diag_clear(&call.diag);
    return ok;
}

void gvds_mysql_check_survival(struct gvds_link *link)
{
    if (!link->wanted.in_transaction || link->stream.is_lost)
        return;
    bool had_begun = link->status & SERVER_STATUS_IN_TRANS;
    if (link->error == ER_LOCK_DEADLOCK)
        link->is_aborted = true;
    else if (had_begun) /* an error carries no status */
        link->is_aborted |=
            !gvds_mysql_undo(link, "DO 0") || !(link->status & SERVER_STATUS_IN_TRANS);
}

static void begin(struct gvds_link *link, enum gvds_isolation isolation)
{
    link->wanted = (struct gvds_mysql_mode){true, isolation};
}

static bool roll_back(struct gvds_link *link, const char *text, struct gvds_call *call)
{
    if (!gvds_mysql_undo(link, text))
        return false;
    /* Through a view or a trigger, which the check before each write cannot see. */
    if (link->warnings)
        gvds_warn(&call->diag, GVDS_STATE_WARNING,
                  "changes to tables without transactions could not be rolled back");
    return true;
}

static bool end_transaction(struct gvds_link *link, bool commit, struct gvds_call *call)
{
    bool was_aborted = link->is_aborted;
    link->wanted = (struct gvds_mysql_mode){0};
    link->is_aborted = false;
    if (!link->told.in_transaction)
        return true;
    if (commit && !was_aborted) {
        link->request.doubt = GVDS_STATE_COMMIT_UNKNOWN;
        bool ok = gvds_mysql_is_alive(link, call) && gvds_mysql_command(link, "COMMIT", call);
        link->request.doubt = NULL;
        if (ok)
            return true;
    }
    if (!roll_back(link, "ROLLBACK", call))
        gvds_stream_lose(&link->stream, "the rollback failed"); /* which rolls back too */
    return !commit || (was_aborted && gvds_wire_fail_aborted(&call->diag));
}

static bool step(struct gvds_link *link, enum gvds_transaction_step step, struct gvds_call *call)
{
    switch (step) {
    case GVDS_STEP_MARK:
        gvds_mysql_put_mode(link, link->wanted);
        gvds_mysql_put_ahead(link, "SAVEPOINT gvds_mark");
        return true;
    case GVDS_STEP_RELEASE_MARK: /* the next one replaces it */
        return true;
    case GVDS_STEP_UNDO_TO_MARK:
        link->is_aborted |= !roll_back(link, "ROLLBACK TO gvds_mark", call);
        return !link->is_aborted || gvds_wire_fail_aborted(&call->diag);
    default:
        return end_transaction(link, step == GVDS_STEP_COMMIT, call);
    }
}

const struct gvds_transaction_methods gvds_mysql_transactions = {.begin = begin, .step = step};
