/* Commands, their errors and their cursors. */
#include "backends/mongodb/token.h"
#include "base/os/clock.h"

enum {
    RELEASE_MS = 1000,
};

/* An error with GVDS_STATE_LINK_LOST says that the server is stopping or is no longer primary. */
static const struct {
    int code;
    const char *state;
} states[] = {
    {2, GVDS_STATE_BAD_ARGUMENT},
    {9, GVDS_STATE_SYNTAX},
    {GVDS_MONGO_UNAUTHORIZED, GVDS_STATE_SYNTAX},
    {18, GVDS_STATE_LOGIN},
    {GVDS_MONGO_NO_NAMESPACE, GVDS_STATE_NO_SUCH_TABLE},
    {27, GVDS_STATE_NO_SUCH_INDEX},
    {48, GVDS_STATE_TABLE_EXISTS},
    {50, GVDS_STATE_TIMEOUT},
    {59, GVDS_STATE_SYNTAX},
    {73, GVDS_STATE_SYNTAX},
    {85, GVDS_STATE_INDEX_EXISTS},
    {86, GVDS_STATE_INDEX_EXISTS},
    {91, GVDS_STATE_LINK_LOST},
    {112, GVDS_STATE_CONFLICT},
    {121, GVDS_STATE_CONSTRAINT},
    {166, GVDS_STATE_SYNTAX},
    {189, GVDS_STATE_LINK_LOST},
    {10107, GVDS_STATE_LINK_LOST},
    {10334, GVDS_STATE_PAST_LIMIT},
    {GVDS_MONGO_DUPLICATE_KEY, GVDS_STATE_CONSTRAINT},
    {11600, GVDS_STATE_LINK_LOST},
    {11601, GVDS_STATE_CANCELLED},
    {11602, GVDS_STATE_LINK_LOST},
    {13435, GVDS_STATE_LINK_LOST},
    {13436, GVDS_STATE_LINK_LOST},
};

bool gvds_mongo_fail(const bson_t *error, struct gvds_diag *diag)
{
    int code = (int)gvds_bson_integer(error, "code");
    const char *message = gvds_bson_text(error, "errmsg"), *state = GVDS_STATE_GENERAL;
    for (size_t i = 0; i < GVDS_COUNT(states); i++)
        if (states[i].code == code)
            state = states[i].state;
    return gvds_fail_native(diag, state, code, "%s", message ? message : "the command failed");
}

bool gvds_mongo_forgive(struct gvds_diag *diag, enum gvds_mongo_error code)
{
    if (!diag->errors || diag->records[diag->errors - 1].native != (int)code)
        return false;
    gvds_diag_withdraw(diag, diag->errors - 1);
    return true;
}

static void drop_reply(struct gvds_mongo_cursor *cursor)
{
    bson_destroy(&cursor->reply);
    bson_init(&cursor->reply);
    cursor->has_next = false;
    cursor->id = 0;
}

static void open_cursor(struct gvds_mongo_cursor *cursor)
{
    bson_iter_t iter, part;
    if (!bson_iter_init_find(&iter, &cursor->reply, "cursor") || !bson_iter_recurse(&iter, &part))
        return;
    while (bson_iter_next(&part))
        if (BSON_ITER_IS_KEY(&part, "id"))
            cursor->id = bson_iter_as_int64(&part);
        else if (BSON_ITER_IS_KEY(&part, "firstBatch") || BSON_ITER_IS_KEY(&part, "nextBatch"))
            cursor->has_next =
                bson_iter_recurse(&part, &cursor->batch) && bson_iter_next(&cursor->batch);
}

static bool fail_command(struct gvds_link *link, const bson_error_t *error, bool is_write,
                         struct gvds_call *call)
{
    struct gvds_diag *diag = &call->diag;
    size_t errors = diag->errors;
    if (error->domain == MONGOC_ERROR_SERVER) {
        gvds_mongo_fail(&link->cursor.reply, diag);
        link->is_lost = gvds_diag_is(diag, GVDS_STATE_LINK_LOST);
    } else if (!link->is_sent &&
               (error->domain == MONGOC_ERROR_COMMAND || error->domain == MONGOC_ERROR_BSON)) {
        gvds_fail(diag, GVDS_STATE_SYNTAX, "%s", error->message);
    } else {
        link->is_lost = true;
        if (gvds_call_check(call))
            gvds_fail(diag, GVDS_STATE_LINK_LOST, "the connection was lost: %s", error->message);
    }
    if (link->outcome)
        link->outcome->is_unsent = link->is_lost && !link->is_sent && !gvds_call_is_over(call);
    if (is_write && link->is_lost && link->is_sent) {
        gvds_diag_withdraw(diag, errors);
        gvds_fail(diag, GVDS_STATE_OUTCOME_UNKNOWN, "the write may or may not have been made: %s",
                  !gvds_call_is_over(call) ? error->message
                  : call->cancelled        ? "it was cancelled"
                                           : "the timeout expired");
    }
    return false;
}

static bool exchange(struct gvds_link *link, const char *database, bson_t *command, bool is_write,
                     struct gvds_call *call)
{
    bson_error_t error;
    link->is_sent = false;
    bool ok = gvds_call_check(call);
    if (ok) {
        drop_reply(&link->cursor);
        link->call = call;
        ok = mongoc_client_command_with_opts(link->client, database, command, NULL, link->routing,
                                             &link->cursor.reply, &error) ||
             fail_command(link, &error, is_write, call);
        link->call = NULL;
    }
    bson_destroy(command);
    if (ok) {
        open_cursor(&link->cursor);
        gvds_mongo_hear_time(link, &link->cursor.reply);
    }
    return ok;
}

bool gvds_mongo_run(struct gvds_link *link, const char *database, bson_t *command,
                    struct gvds_call *call)
{
    return exchange(link, database, command, false, call);
}

bool gvds_mongo_write(struct gvds_link *link, const char *database, bson_t *command,
                      struct gvds_call *call)
{
    mongoc_write_concern_t *concern =
        (mongoc_write_concern_t *)mongoc_client_get_write_concern(link->client);
    if (!mongoc_write_concern_is_default(concern))
        mongoc_write_concern_append(concern, command);
    if (!exchange(link, database, command, true, call))
        return false;
    const char *doubt = gvds_bson_text(&link->cursor.reply, "writeConcernError.errmsg");
    return !doubt || gvds_fail(&call->diag, GVDS_STATE_OUTCOME_UNKNOWN,
                               "the write was not confirmed, and may not last: %s", doubt);
}

/* Sends getMore or killCursors to the namespace of the open cursor. */
static bool follow_cursor(struct gvds_link *link, bool wants_more, struct gvds_call *call)
{
    const char *space = gvds_bson_text(&link->cursor.reply, "cursor.ns");
    const char *dot = space ? strchr(space, '.') : NULL;
    if (!dot)
        return gvds_fail(&call->diag, GVDS_STATE_GENERAL, "the server's cursor has no namespace");
    int64_t id = link->cursor.id;
    char *database = bson_strndup(space, (size_t)(dot - space));
    bson_t *command =
        wants_more
            ? BCON_NEW("getMore", BCON_INT64(id), "collection", BCON_UTF8(dot + 1))
            : BCON_NEW("killCursors", BCON_UTF8(dot + 1), "cursors", "[", BCON_INT64(id), "]");
    bool ok = gvds_mongo_run(link, database, command, call);
    bson_free(database);
    return ok;
}

bool gvds_mongo_fill(struct gvds_link *link, struct gvds_call *call)
{
    while (!link->cursor.has_next && link->cursor.id)
        if (!follow_cursor(link, true, call)) {
            if (link->outcome)
                link->outcome->is_unsent = false; /* the request itself was sent */
            return false;
        }
    return true;
}

bool gvds_mongo_take(struct gvds_link *link, bson_t *document)
{
    struct gvds_mongo_cursor *cursor = &link->cursor;
    if (!cursor->has_next)
        return false;
    gvds_bson_view(bson_iter_value(&cursor->batch), document);
    cursor->has_next = bson_iter_next(&cursor->batch);
    return true;
}

bool gvds_mongo_each(struct gvds_link *link, bson_t *document, bool *ok, struct gvds_call *call)
{
    *ok = *ok && gvds_mongo_fill(link, call);
    if (*ok && gvds_mongo_take(link, document))
        return true;
    gvds_mongo_release(link);
    return false;
}

void gvds_mongo_release(struct gvds_link *link)
{
    link->outcome = NULL;
    if (link->cursor.id && !link->is_lost) {
        struct gvds_call call = {.deadline_ms = gvds_clock_ms() + RELEASE_MS};
        follow_cursor(link, false, &call);
        gvds_diag_clear(&call.diag);
    }
    drop_reply(&link->cursor);
}
