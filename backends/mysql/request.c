/*
 * Running one request, and streaming its rows.
 *
 * A new statement is prepared and executed in one round trip, under the number that the server is
 * expected to give it: one past the last. A wrong guess names no statement, so nothing runs, and
 * the execution is sent again. This serves MySQL too, which has no number for "the last one".
 */
#include <mysqld_error.h>

#include "backends/mysql/decode.h"
#include "backends/mysql/encode.h"
#include "backends/mysql/reply.h"
#include "backends/mysql/statement.h"
#include "backends/mysql/transaction.h"
#include "base/os/clock.h"

/* How long an abandoned result is drained before the server is told to stop. */
enum {
    PATIENCE_MS = 5
};

static void put_execute(struct gvds_link *link, uint32_t statement_id)
{
    const struct gvds_mysql_request *request = &link->request;
    gvds_mysql_put_execute(&link->stream.out, statement_id, &request->program->sql,
                           (struct gvds_mysql_rows){request->params, 0, 1});
}

static bool may_send(const struct gvds_link *link, const struct gvds_wire_program *program,
                     const struct gvds_batch *params, struct gvds_diag *diag)
{
    const struct gvds_table *target = gvds_wire_written_table(program);
    if (link->is_aborted)
        return gvds_wire_fail_aborted(diag);
    if (target && target->traits & GVDS_MYSQL_CANNOT_ROLL_BACK && link->wanted.in_transaction)
        return gvds_fail(
            diag, GVDS_STATE_UNSUPPORTED,
            "the storage engine of table %s cannot roll back, so it cannot be written "
            "in a transaction, or by a statement that takes several requests; convert it "
            "to InnoDB, or turn autocommit on and write it with VALUES",
            target->name);
    size_t fixed_bytes = gvds_mysql_fixed_bytes(&program->sql);
    for (size_t i = 0; i < params->count; i++) {
        size_t size = gvds_mysql_row_bytes(&program->sql, gvds_batch_row(params, i));
        if (!gvds_mysql_check_size(link, fixed_bytes + size, diag))
            return false;
    }
    return true;
}

bool gvds_mysql_start(struct gvds_link *link, const struct gvds_program *base,
                      const struct gvds_batch *params, struct gvds_outcome *outcome,
                      struct gvds_call *call)
{
    const struct gvds_wire_program *program = (const struct gvds_wire_program *)base;
    if (!gvds_wire_may_start(program, params, outcome, call) ||
        !may_send(link, program, params, &call->diag))
        return false;
    if (!gvds_mysql_is_alive(link, call)) {
        outcome->is_unsent = true;
        return false;
    }
    link->error = 0;
    struct gvds_mysql_request *request = &link->request;
    *request =
        (struct gvds_mysql_request){.program = program, .params = params, .outcome = outcome};
    if (params->count != 1) {
        request->stage = GVDS_MYSQL_BULK;
        return true;
    }
    gvds_mysql_put_mode(link, link->wanted);
    if (program->sql.request)
        request->statement = gvds_sql_prepared_find(&link->prepared, base->id);
    if (!request->statement && !gvds_mysql_put_prepare(link, base->text, &call->diag))
        return false;
    request->stage = request->statement ? GVDS_MYSQL_EXECUTING : GVDS_MYSQL_PREPARING;
    put_execute(link, request->statement ? request->statement->id : link->last_statement_id + 1);
    if (gvds_wire_is_definition(program) ||
        (!gvds_wire_is_read(program) && !link->wanted.in_transaction))
        request->doubt = GVDS_STATE_OUTCOME_UNKNOWN;
    gvds_stream_push(&link->stream);
    return true;
}

/* The reply to an execution that named no statement. */
static bool skip_refusal(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_mysql_packet packet;
    if (!gvds_mysql_receive(&link->stream, &packet, call))
        return gvds_stream_fail(&link->stream, link->request.doubt, call);
    return gvds_mysql_reply_of(packet) == GVDS_MYSQL_ERROR || gvds_mysql_reject(link, call);
}

static bool await_statement(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_mysql_request *request = &link->request;
    uint32_t guess = link->last_statement_id + 1;
    request->statement = gvds_mysql_read_prepared(link, NULL, NULL, call);
    if (!request->statement) {
        if (!link->stream.is_lost)
            skip_refusal(link, call);
        return false;
    }
    if (request->program->sql.request)
        gvds_mysql_remember(link, request->program->sql.base.id, request->statement);
    request->stage = GVDS_MYSQL_EXECUTING;
    if (request->statement->id == guess)
        return true;
    if (!skip_refusal(link, call) || !request->params || !gvds_call_check(call))
        return false;
    put_execute(link, request->statement->id);
    return true;
}

/* Reads as far as the first row. False means that the server has nothing more to say. */
static bool await_result(struct gvds_link *link, bool *has_rows, struct gvds_call *call)
{
    struct gvds_mysql_request *request = &link->request;
    struct gvds_mysql_packet packet;
    *has_rows = false;
    if (!gvds_mysql_catch_up(link, call) ||
        (request->stage == GVDS_MYSQL_PREPARING && !await_statement(link, call)) ||
        !gvds_mysql_read(link, &packet, call))
        return false;
    if (gvds_mysql_reply_of(packet) == GVDS_MYSQL_OK) {
        int64_t matched_rows = gvds_mysql_note_end(link, packet);
        if (gvds_wire_written_table(request->program))
            request->outcome->changed_rows = matched_rows;
        return true;
    }
    size_t count = gvds_mysql_take_length(&packet);
    bool are_described = !link->may_skip_fields || gvds_mysql_take_integer(&packet, 1);
    if (packet.is_short || packet.at != packet.end || count > UINT16_MAX ||
        (!are_described && count != request->statement->field_count))
        return gvds_mysql_reject(link, call);
    *has_rows = true;
    request->stage = GVDS_MYSQL_FETCHING;
    return are_described ? gvds_mysql_read_fields(link, request->statement, count, call)
                         : gvds_mysql_read(link, &packet, call);
}

/* MySQL has no IF [NOT] EXISTS for indexes. */
static bool is_forgiven(const struct gvds_link *link)
{
    const struct gvds_request *request = link->request.program->sql.request;
    if (!request || !request->definition.if_needed || link->stream.is_lost)
        return false;
    return (request->kind == GVDS_REQUEST_CREATE_INDEX && link->error == ER_DUP_KEYNAME) ||
           (request->kind == GVDS_REQUEST_DROP_INDEX && link->error == ER_CANT_DROP_FIELD_OR_KEY);
}

/* Frees the link, once the server has said all. Returns `succeeded`. */
static bool finish(struct gvds_link *link, bool succeeded)
{
    struct gvds_mysql_request request = link->request;
    link->request = (struct gvds_mysql_request){0};
    if (!request.program->sql.request)
        gvds_mysql_release(link, request.statement);
    else if (request.outcome->is_stale)
        gvds_mysql_release(link,
                           gvds_sql_prepared_remove(&link->prepared, request.program->sql.base.id));
    /* A definition commits, even if it fails. */
    if (!succeeded && gvds_wire_is_definition(request.program))
        link->status = 0;
    if (link->error)
        gvds_mysql_check_survival(link);
    gvds_stream_rest(&link->stream);
    return succeeded;
}

void gvds_mysql_cancel(struct gvds_link *link)
{
    struct gvds_mysql_request *request = &link->request;
    struct gvds_call call = {.deadline_ms = gvds_clock_ms() + PATIENCE_MS};
    struct gvds_mysql_packet packet;
    request->params = NULL;
    bool has_rows = request->stage == GVDS_MYSQL_FETCHING;
    if (!has_rows && request->stage != GVDS_MYSQL_BULK && !await_result(link, &has_rows, &call))
        has_rows = false;
    while (has_rows && gvds_mysql_read(link, &packet, &call)) {
        has_rows = gvds_mysql_reply_of(packet) != GVDS_MYSQL_EOF;
        if (!has_rows)
            gvds_mysql_note_end(link, packet);
    }
    finish(link, false);
    gvds_diag_clear(&call.diag);
}

static bool abandon(struct gvds_link *link)
{
    gvds_mysql_cancel(link);
    return false;
}

static bool fetch(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                  struct gvds_call *call)
{
    struct gvds_mysql_packet packet;
    while (gvds_mysql_read(link, &packet, call)) {
        if (gvds_mysql_reply_of(packet) == GVDS_MYSQL_EOF) {
            gvds_mysql_note_end(link, packet);
            *done = true;
            /* An interrupted function, such as SLEEP, may return a value and not an error. */
            return finish(link, !link->stream.is_interrupted || gvds_call_check(call));
        }
        if ((link->stream.is_interrupted && !gvds_call_check(call)) ||
            !gvds_mysql_read_row(link, packet, rows, call))
            return abandon(link);
        if (gvds_batch_is_full(rows))
            return true;
    }
    return finish(link, false);
}

bool gvds_mysql_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                     struct gvds_call *call)
{
    *done = false;
    if (link->request.stage == GVDS_MYSQL_BULK) {
        *done = true;
        return finish(link, gvds_mysql_run_bulk(link, call));
    }
    if (link->request.stage != GVDS_MYSQL_FETCHING) {
        size_t first_error = call->diag.errors;
        bool has_rows, ok = await_result(link, &has_rows, call);
        if (!ok && is_forgiven(link)) {
            gvds_diag_withdraw(&call->diag, first_error);
            link->error = 0;
            ok = true;
        }
        if (!ok || !has_rows) {
            *done = true;
            return finish(link, ok);
        }
        if (!gvds_mysql_check_fields(link, &call->diag))
            return abandon(link);
    }
    return fetch(link, rows, done, call);
}

bool gvds_mysql_probe(struct gvds_link *link, const char *native_text,
                      const struct gvds_query *query, struct gvds_columns *columns,
                      struct gvds_arena *arena, struct gvds_call *call)
{
    const char *text =
        query ? gvds_sql_write_probe(gvds_wire_target_of(link->site), query, arena, &call->diag)
              : native_text;
    if (!text || !gvds_mysql_is_alive(link, call) ||
        !gvds_mysql_put_prepare(link, text, &call->diag))
        return false;
    struct gvds_mysql_statement *statement =
        gvds_mysql_catch_up(link, call) ? gvds_mysql_read_prepared(link, columns, arena, call)
                                        : NULL;
    bool ok = statement && (columns->count || gvds_wire_fail_no_columns(&call->diag));
    gvds_mysql_release(link, statement);
    gvds_stream_rest(&link->stream);
    return ok;
}
