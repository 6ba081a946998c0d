/*
 * A write with many rows of parameters. The rows are packed into as few commands as the server
 * allows, and the commands are pipelined. One command is all or nothing by itself; several are
 * wrapped in a transaction, or in a savepoint if one is open.
 */
#include "backends/mysql/encode.h"
#include "backends/mysql/reply.h"
#include "backends/mysql/statement.h"
#include "backends/mysql/transaction.h"

enum {
    MOST_MARKERS = 65535,
    MOST_COMMAND_BYTES = 4 << 20,
    /* The server runs all that it is sent, even after an error, so it gets this much at a time. */
    WINDOW_COMMANDS = 4096,
    WINDOW_BYTES = 16 << 20,
    PUSH_BYTES = 16 << 10,
    /* Where a statement's key in the cache has its place in `repeats`. */
    REPEAT_KEY_SHIFT = 60,
};

/* Without MariaDB's bulk command, an INSERT is prepared with its row this many times over. */
static const size_t repeats[] = {1, 8, 64, 512};

struct command {
    size_t row_count;
    size_t repeat; /* into `repeats` */
    bool is_bulk;
};

static struct command plan_command(const struct gvds_link *link, size_t first)
{
    const struct gvds_sql_program *program = &link->request.program->sql;
    const struct gvds_batch *params = link->request.params;
    if (!program->row_offset || !program->params.count)
        return (struct command){.row_count = 1};
    size_t most_bytes =
        link->most_packet_bytes < MOST_COMMAND_BYTES ? link->most_packet_bytes : MOST_COMMAND_BYTES;
    size_t most_rows = link->has_bulk_protocol ? SIZE_MAX : repeats[GVDS_COUNT(repeats) - 1];
    size_t size = gvds_mysql_fixed_bytes(program), count = 0;
    for (; first + count < params->count && count < most_rows; count++) {
        size += gvds_mysql_row_bytes(program, gvds_batch_row(params, first + count));
        if (count && size >= most_bytes)
            break;
    }
    if (link->has_bulk_protocol)
        return (struct command){.row_count = count, .is_bulk = true};
    size_t repeat = GVDS_COUNT(repeats) - 1, text_bytes = strlen(program->base.text) + 2;
    while (repeat && (repeats[repeat] > count || repeats[repeat] * text_bytes >= most_bytes ||
                      repeats[repeat] * program->params.count > MOST_MARKERS))
        repeat--;
    return (struct command){.row_count = repeats[repeat], .repeat = repeat};
}

static uint64_t key_of(const struct gvds_link *link, struct command command)
{
    return link->request.program->sql.base.id | (uint64_t)command.repeat << REPEAT_KEY_SHIFT;
}

static bool prepare(struct gvds_link *link, struct command command, struct gvds_call *call)
{
    const struct gvds_sql_program *program = &link->request.program->sql;
    struct gvds_buffer repeated = {0};
    if (command.repeat)
        gvds_sql_repeat(&repeated, program, command.row_count);
    const char *text = command.repeat ? gvds_buffer_string(&repeated) : program->base.text;
    bool ok = text && gvds_mysql_put_prepare(link, text, &call->diag);
    gvds_buffer_free(&repeated);
    struct gvds_mysql_statement *statement = ok && gvds_mysql_catch_up(link, call)
                                                 ? gvds_mysql_read_prepared(link, NULL, NULL, call)
                                                 : NULL;
    if (statement)
        gvds_mysql_remember(link, key_of(link, command), statement);
    return statement;
}

/* Sends commands from row `*next` on, and returns how many. Stops at one that is not prepared. */
static size_t send_window(struct gvds_link *link, struct command first, size_t *next)
{
    const struct gvds_mysql_request *request = &link->request;
    struct gvds_buffer *out = &link->stream.out;
    size_t count = 0, pushed_size = 0;
    for (; *next < request->params->count && count < WINDOW_COMMANDS && out->size < WINDOW_BYTES;
         count++) {
        struct command command = *next ? plan_command(link, *next) : first;
        const struct gvds_mysql_statement *statement =
            gvds_sql_prepared_find(&link->prepared, key_of(link, command));
        if (!statement)
            break;
        if (out->size - pushed_size > PUSH_BYTES) {
            gvds_stream_push(&link->stream);
            pushed_size = out->size;
        }
        (command.is_bulk ? gvds_mysql_put_bulk : gvds_mysql_put_execute)(
            out, statement->id, &request->program->sql,
            (struct gvds_mysql_rows){request->params, *next, command.row_count});
        *next += command.row_count;
    }
    return count;
}

/* Reports the first error only: those after it may be its doing. */
static bool read_window(struct gvds_link *link, size_t count, struct gvds_call *call)
{
    int64_t *matched_rows = &link->request.outcome->changed_rows;
    bool ok = gvds_mysql_catch_up(link, call);
    for (; ok && count; count--)
        ok = gvds_mysql_read_ok(link, matched_rows, call);
    struct gvds_mysql_packet packet;
    for (; count && gvds_mysql_receive(&link->stream, &packet, call); count--)
        if (gvds_mysql_reply_of(packet) == GVDS_MYSQL_OK)
            gvds_mysql_note_end(link, packet);
    return ok;
}

static bool run_commands(struct gvds_link *link, struct command first, struct gvds_call *call)
{
    for (size_t next = 0; next < link->request.params->count;) {
        if (!gvds_call_check(call))
            return false;
        size_t count = send_window(link, first, &next);
        if (count ? !read_window(link, count, call)
                  : !prepare(link, plan_command(link, next), call))
            return false;
    }
    return true;
}

static bool run_in_savepoint(struct gvds_link *link, struct command first, struct gvds_call *call)
{
    gvds_mysql_put_mode(link, link->wanted);
    gvds_mysql_put_ahead(link, "SAVEPOINT gvds_rows");
    if (run_commands(link, first, call))
        return true;
    /* The savepoint is gone if the server ended the transaction. */
    link->is_aborted |= !gvds_mysql_undo(link, "ROLLBACK TO gvds_rows");
    return false;
}

static bool run_in_transaction(struct gvds_link *link, struct command first, struct gvds_call *call)
{
    gvds_mysql_put_mode(link, (struct gvds_mysql_mode){.in_transaction = true});
    if (run_commands(link, first, call) && gvds_call_check(call)) {
        link->request.doubt = GVDS_STATE_OUTCOME_UNKNOWN;
        if (gvds_mysql_command(link, "COMMIT", call))
            return true;
    }
    if (!gvds_mysql_undo(link, "ROLLBACK"))
        gvds_stream_lose(&link->stream, "the rollback failed"); /* which rolls back too */
    return false;
}

bool gvds_mysql_run_bulk(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_mysql_request *request = &link->request;
    bool ok, in_transaction = link->wanted.in_transaction;
    if (!request->params->count)
        return true;
    struct command first = plan_command(link, 0);
    if (first.row_count < request->params->count) {
        ok = (in_transaction ? run_in_savepoint : run_in_transaction)(link, first, call);
    } else {
        gvds_mysql_put_mode(link, link->wanted);
        request->doubt = in_transaction ? NULL : GVDS_STATE_OUTCOME_UNKNOWN;
        ok = run_commands(link, first, call);
    }
    if (ok)
        return true;
    request->outcome->changed_rows = 0;
    const struct gvds_table *target = gvds_wire_written_table(request->program);
    if (!(target->traits & GVDS_MYSQL_CANNOT_ROLL_BACK))
        return false;
    request->outcome->is_stale = false; /* it must not run again */
    return gvds_fail(&call->diag, GVDS_STATE_OUTCOME_UNKNOWN,
                     "the storage engine of table %s cannot roll back, so the other rows may have "
                     "been written",
                     target->name);
}
