/*
 * Requests and transactions. Each request is one pipeline that ends in Sync, so it costs one round
 * trip with its BEGIN, its savepoints and its first Parse, and all its rows of parameters stand or
 * fall together.
 *
 * Any error dooms a PostgreSQL transaction, and so does cancelling. A read inside one is therefore
 * *guarded* by a savepoint, which lets it be abandoned. A locking read is not, because going back
 * to the savepoint would free the rows that were already fetched.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/postgresql/decode.h"
#include "backends/postgresql/encode.h"
#include "backends/postgresql/error.h"
#include "backends/postgresql/token.h"
#include "base/os/clock.h"

enum {
    NAME_BYTES = 24,
    /* How long an abandoned result is drained before the server is told to stop. */
    PATIENCE_MS = 5,
    /* The same, where stopping would doom the transaction. */
    LONG_PATIENCE_MS = 30000,
    /* With fewer rows, a prepared INSERT is faster than COPY. */
    FEWEST_COPIED_ROWS = 8,
};

/* Whether the idle link is still there. The server may have sent notices, or its last words. */
static bool is_alive(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_pg_message message;
    while (gvds_stream_has_news(&link->stream) && gvds_pg_receive(&link->stream, &message, call))
        if (message.type == GVDS_PG_ERROR)
            gvds_pg_heed_fatal(link, message);
    return !link->stream.is_lost || gvds_stream_fail(&link->stream, NULL, call);
}

/* Waits for a message that is the caller's to read. The last of an exchange is GVDS_PG_READY. */
static inline bool receive(struct gvds_link *link, struct gvds_pg_message *message,
                           struct gvds_call *call)
{
    while (gvds_pg_receive(&link->stream, message, call)) {
        if (message->type == GVDS_PG_READY)
            link->status = (enum gvds_pg_status)gvds_pg_take_integer(message, 1);
        if (message->type != GVDS_PG_ERROR)
            return true;
        if (!gvds_pg_heed_fatal(link, *message)) {
            gvds_pg_post_error(link, *message, call);
            link->exchange.has_failed = true;
        }
    }
    return gvds_stream_fail(&link->stream, link->exchange.doubt, call);
}

static bool skip_replies(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_pg_message message = {0};
    while (message.type != GVDS_PG_READY)
        if (!receive(link, &message, call))
            return false;
    return true;
}

/* Sends the commands that are waiting, as an exchange of their own. */
static bool run_commands(struct gvds_link *link, const char *doubt, struct gvds_call *call)
{
    link->exchange = (struct gvds_pg_exchange){.doubt = doubt};
    gvds_pg_put_sync(&link->stream.out);
    bool ok = skip_replies(link, call) && !link->exchange.has_failed;
    gvds_stream_rest(&link->stream);
    return ok;
}

/* The same, for undoing, which must happen even if the call is over. */
static bool run_undoing(struct gvds_link *link)
{
    struct gvds_call call = gvds_stream_tidying_call();
    bool ok = run_commands(link, NULL, &call);
    gvds_diag_clear(&call.diag);
    return ok;
}

static void put_begin(struct gvds_link *link)
{
    if (link->begin) {
        gvds_pg_put_command(&link->stream.out, link->begin);
        link->status = GVDS_PG_IN_TRANSACTION;
    }
    link->begin = NULL;
}

static void open_exchange(struct gvds_link *link, struct gvds_pg_exchange exchange, bool may_guard)
{
    exchange.began = link->begin;
    put_begin(link);
    exchange.is_guarded = may_guard && link->status == GVDS_PG_IN_TRANSACTION;
    if (exchange.is_guarded)
        gvds_pg_put_command(&link->stream.out, "SAVEPOINT gvds_read");
    link->exchange = exchange;
}

static void send_exchange(struct gvds_link *link)
{
    if (link->exchange.is_guarded)
        gvds_pg_put_command(&link->stream.out, "RELEASE gvds_read");
    gvds_pg_put_sync(&link->stream.out);
    gvds_stream_push(&link->stream);
}

static void close_statement(struct gvds_link *link, char *name)
{
    if (name)
        gvds_pg_put_close(&link->stream.out, name);
    free(name);
}

static void forget(struct gvds_link *link, const struct gvds_wire_program *program)
{
    close_statement(link, gvds_sql_prepared_remove(&link->prepared, program->sql.base.id));
}

/* After the last reply. Returns whether the exchange succeeded. */
static bool close_exchange(struct gvds_link *link)
{
    struct gvds_pg_exchange exchange = link->exchange;
    gvds_stream_rest(&link->stream);
    if (!exchange.has_failed)
        return true;
    bool is_stale = exchange.outcome && exchange.outcome->is_stale;
    if (exchange.program && (is_stale || exchange.is_unproven)) {
        forget(link, exchange.program);
        forget(link, &gvds_pg_stamp);
    }
    if (link->status == GVDS_PG_FAILED && exchange.is_guarded) {
        gvds_pg_put_command(&link->stream.out, "ROLLBACK TO gvds_read");
        gvds_pg_put_command(&link->stream.out, "RELEASE gvds_read");
        run_undoing(link);
    } else if (link->status == GVDS_PG_FAILED && exchange.began && is_stale) {
        /* The transaction holds nothing yet, so it can start afresh with the new plan. */
        gvds_pg_put_command(&link->stream.out, "ROLLBACK");
        if (run_undoing(link))
            link->begin = exchange.began;
    }
    return false;
}

void gvds_pg_cancel(struct gvds_link *link)
{
    struct gvds_pg_exchange *exchange = &link->exchange;
    bool would_doom = link->status == GVDS_PG_IN_TRANSACTION && !exchange->is_guarded;
    struct gvds_call call = {.deadline_ms =
                                 gvds_clock_ms() + (would_doom ? LONG_PATIENCE_MS : PATIENCE_MS)};
    /* Its columns may not have been checked. */
    exchange->has_failed |= exchange->is_unproven;
    if (skip_replies(link, &call))
        close_exchange(link);
    gvds_diag_clear(&call.diag);
}

/* The name of the program's statement, which is prepared on the way if it is new. */
static const char *find_statement(struct gvds_link *link, const struct gvds_wire_program *program)
{
    struct gvds_buffer *out = &link->stream.out;
    if (!program->sql.request && !program->sql.base.id) {
        gvds_pg_put_statement(out, "", program);
        return "";
    }
    char *name = gvds_sql_prepared_find(&link->prepared, program->sql.base.id);
    if (name)
        return name;
    name = malloc(NAME_BYTES);
    if (!name) {
        out->failed = true;
        return "";
    }
    snprintf(name, NAME_BYTES, "g%" PRIu64, ++link->prepared_total);
    close_statement(link, gvds_sql_prepared_add(&link->prepared, program->sql.base.id, name));
    gvds_pg_put_statement(out, name, program);
    if (program->sql.request && gvds_wire_is_read(program))
        gvds_pg_put_describe(out, name);
    link->exchange.is_unproven = true;
    return name;
}

static bool can_copy(const struct gvds_wire_program *program)
{
    if (!program->sql.copy_target || !program->sql.params.count)
        return false;
    const struct gvds_table *table = gvds_wire_written_table(program);
    GVDS_EACH(column, program->sql.request->write.columns)
        if (table->columns.items[*column].traits & GVDS_PG_ALWAYS_IDENTITY)
            return false;
    return table->traits & GVDS_PG_COPIES;
}

static bool may_guard(const struct gvds_wire_program *program)
{
    const struct gvds_request *request = program->sql.request;
    return !request || (gvds_wire_is_read(program) && request->query->lock == GVDS_LOCK_NONE);
}

bool gvds_pg_start(struct gvds_link *link, const struct gvds_program *base,
                   const struct gvds_batch *params, struct gvds_outcome *outcome,
                   struct gvds_call *call)
{
    const struct gvds_wire_program *program = (const struct gvds_wire_program *)base;
    if (!gvds_wire_may_start(program, params, outcome, call))
        return false;
    if (!is_alive(link, call)) {
        outcome->is_unsent = true;
        return false;
    }
    open_exchange(link, (struct gvds_pg_exchange){.program = program, .outcome = outcome},
                  may_guard(program));
    if (link->status == GVDS_PG_IDLE && !gvds_wire_is_read(program))
        link->exchange.doubt = GVDS_STATE_OUTCOME_UNKNOWN;
    link->exchange.awaits_token = outcome->wants_token;
    if (outcome->wants_token)
        gvds_pg_send_executions(&link->stream, find_statement(link, &gvds_pg_stamp), &gvds_pg_stamp,
                                params);
    if (params->count >= FEWEST_COPIED_ROWS && can_copy(program))
        gvds_pg_send_copy(&link->stream, program, params);
    else
        gvds_pg_send_executions(&link->stream, find_statement(link, program), program, params);
    send_exchange(link);
    return !link->stream.out.failed;
}

static bool read_token(struct gvds_link *link, struct gvds_pg_message message)
{
    gvds_pg_take(&message, 2);
    if (gvds_pg_take_integer(&message, 4) > 0)
        link->exchange.outcome->token =
            gvds_pg_token(link, message.at, (size_t)(message.end - message.at));
    link->exchange.awaits_token = false;
    return true;
}

static bool read_reply(struct gvds_link *link, struct gvds_pg_message message,
                       struct gvds_batch *rows, struct gvds_call *call)
{
    switch (message.type) {
    case GVDS_PG_DATA_ROW:
        return link->exchange.awaits_token ? read_token(link, message)
                                           : gvds_pg_read_row(link, message, rows, &call->diag);
    case GVDS_PG_ROW_DESCRIPTION:
        return gvds_pg_check_columns(link, message, &call->diag);
    case GVDS_PG_COMMAND_COMPLETE:
        if (gvds_wire_written_table(link->exchange.program))
            link->exchange.outcome->changed_rows += gvds_pg_read_count(message);
        return true;
    default:
        return true;
    }
}

bool gvds_pg_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                  struct gvds_call *call)
{
    struct gvds_pg_message message;
    *done = false;
    while (receive(link, &message, call)) {
        if (message.type == GVDS_PG_READY) {
            *done = true;
            return close_exchange(link);
        }
        bool ok = read_reply(link, message, rows, call);
        if (ok && message.type == GVDS_PG_DATA_ROW && link->stream.is_interrupted)
            ok = gvds_call_check(call);
        if (!ok) {
            if (link->stream.is_lost)
                return gvds_stream_fail(&link->stream, NULL, call);
            link->exchange.has_failed = true;
            gvds_pg_cancel(link);
            return false;
        }
        if (message.type == GVDS_PG_DATA_ROW && gvds_batch_is_full(rows))
            return true;
    }
    return false;
}

bool gvds_pg_probe(struct gvds_link *link, const char *native_text, const struct gvds_query *query,
                   struct gvds_columns *columns, struct gvds_arena *arena, struct gvds_call *call)
{
    const char *text =
        query ? gvds_sql_write_probe(gvds_wire_target_of(link->site), query, arena, &call->diag)
              : native_text;
    if (!text || !is_alive(link, call))
        return false;
    open_exchange(link, (struct gvds_pg_exchange){0}, true);
    gvds_pg_put_parse(&link->stream.out, text);
    gvds_pg_put_describe(&link->stream.out, "");
    send_exchange(link);
    bool ok = true;
    struct gvds_pg_message message = {0};
    while (message.type != GVDS_PG_READY) {
        if (!receive(link, &message, call))
            return false;
        if (message.type == GVDS_PG_ROW_DESCRIPTION)
            ok = gvds_pg_read_columns(link, message, columns, arena);
    }
    return close_exchange(link) && ok && (columns->count || gvds_wire_fail_no_columns(&call->diag));
}

static void begin(struct gvds_link *link, enum gvds_isolation isolation)
{
    static const char *const commands[] = {
        [GVDS_READ_COMMITTED] = "BEGIN",
        [GVDS_REPEATABLE_READ] = "BEGIN ISOLATION LEVEL REPEATABLE READ",
        [GVDS_SERIALIZABLE] = "BEGIN ISOLATION LEVEL SERIALIZABLE",
    };
    link->begin = commands[isolation];
}

static bool end_transaction(struct gvds_link *link, bool commit, struct gvds_call *call)
{
    enum gvds_pg_status status = link->status;
    link->begin = NULL;
    link->has_mark = false;
    if (status == GVDS_PG_IDLE)
        return true;
    if (commit && status == GVDS_PG_IN_TRANSACTION) {
        gvds_pg_put_command(&link->stream.out, "COMMIT");
        return is_alive(link, call) && run_commands(link, GVDS_STATE_COMMIT_UNKNOWN, call);
    }
    gvds_pg_put_command(&link->stream.out, "ROLLBACK");
    if (!run_undoing(link))
        gvds_stream_lose(&link->stream, "the rollback failed"); /* which rolls back too */
    return !commit || gvds_wire_fail_aborted(&call->diag);
}

/* Making and releasing the mark go with the next request. */
static bool step(struct gvds_link *link, enum gvds_transaction_step step, struct gvds_call *call)
{
    struct gvds_buffer *out = &link->stream.out;
    if (step == GVDS_STEP_COMMIT || step == GVDS_STEP_ROLLBACK)
        return end_transaction(link, step == GVDS_STEP_COMMIT, call);
    bool had_mark = link->has_mark;
    link->has_mark = step == GVDS_STEP_MARK;
    if (step == GVDS_STEP_MARK) {
        put_begin(link);
        gvds_pg_put_command(out, "SAVEPOINT gvds_mark");
        return true;
    }
    if (step == GVDS_STEP_RELEASE_MARK) {
        if (had_mark && link->status == GVDS_PG_IN_TRANSACTION)
            gvds_pg_put_command(out, "RELEASE gvds_mark");
        return true;
    }
    gvds_pg_put_command(out, "ROLLBACK TO gvds_mark");
    gvds_pg_put_command(out, "RELEASE gvds_mark");
    return run_undoing(link) || gvds_wire_fail_aborted(&call->diag);
}

const struct gvds_transaction_methods gvds_pg_transactions = {.begin = begin, .step = step};
