/* CREATE TABLE ... AS, as a CREATE TABLE and then an INSERT ... SELECT. */
#include <stdlib.h>

#include "base/os/clock.h"
#include "core/session/session.h"

struct creation {
    struct gvds_session *session;
    const struct gvds_shape *shape;
    const struct gvds_bound *bound;
};

/* It keeps the pins, so that the new table cannot take the place of one that the query reads. */
static struct gvds_shape *derive_shape(const struct creation *creation, enum gvds_request_kind kind)
{
    const struct gvds_bound *bound = creation->bound;
    struct gvds_shape *shape = calloc(1, sizeof *shape);
    if (!shape)
        return NULL;
    *shape = (struct gvds_shape){.references = 1,
                                 .text = creation->shape->text,
                                 .size = creation->shape->size,
                                 .pins = creation->shape->pins};
    shape->pins.capacity = 0; /* so that appending makes a copy */
    shape->syntax = gvds_syntax_derive(creation->shape->syntax, kind, bound->source->name,
                                       bound->request.definition.subject->table, &shape->arena);
    if (!shape->syntax) {
        gvds_shape_release(shape);
        return NULL;
    }
    shape->param_count = gvds_syntax_param_count(shape->syntax);
    return shape;
}

static bool fill(const struct creation *creation, const struct gvds_batch *sets, int64_t *row_count,
                 struct gvds_call *call)
{
    struct gvds_statement *insert =
        gvds_statement_of_shape(creation->session, derive_shape(creation, GVDS_REQUEST_INSERT));
    bool ok = insert && gvds_statement_execute(insert, sets, call);
    if (ok)
        *row_count = gvds_statement_changed_rows(insert);
    gvds_statement_free(insert);
    return ok;
}

/* This must happen even if the call was cancelled, so it has a call of its own. */
static void drop(const struct creation *creation, struct gvds_diag *diag)
{
    const struct gvds_bound *bound = creation->bound;
    struct gvds_call call = {.deadline_ms =
                                 gvds_clock_ms() + bound->source->limits->connect_timeout_ms};
    struct gvds_statement *statement =
        gvds_statement_of_shape(creation->session, derive_shape(creation, GVDS_REQUEST_DROP_TABLE));
    if (!statement || !gvds_statement_execute(statement, NULL, &call))
        gvds_warn(diag, GVDS_STATE_WARNING, "table \"%s\" was made, and could not be dropped again",
                  bound->request.definition.name);
    gvds_statement_free(statement);
    gvds_diag_clear(&call.diag);
}

/* In a transaction of its own, so that nobody sees the table before it is full. */
static bool create_atomically(const struct creation *creation, struct gvds_run *run,
                              const struct gvds_batch *sets, int64_t *row_count)
{
    struct gvds_session *session = creation->session;
    struct gvds_call undoing = {0};
    int64_t unused = 0;
    if (gvds_transaction_begin(session, creation->bound, run->call) &&
        gvds_transaction_write(session, run, sets, &unused) &&
        fill(creation, sets, row_count, run->call))
        return gvds_transaction_end(session, true, run->call);
    undoing.deadline_ms = gvds_clock_ms() + creation->bound->source->limits->connect_timeout_ms;
    gvds_transaction_end(session, false, &undoing);
    gvds_diag_clear(&undoing.diag);
    return false;
}

bool gvds_create_filled(struct gvds_session *session, const struct gvds_shape *shape,
                        struct gvds_run *run, const struct gvds_batch *sets, int64_t *row_count)
{
    const struct creation creation = {session, shape, run->plan->bound};
    bool is_undoable =
        gvds_source_backend(creation.bound->source)->capabilities & GVDS_CAN_ROLL_BACK_DDL;
    int64_t unused = 0;
    if (sets->count > 1)
        return gvds_fail(&run->call->diag, GVDS_STATE_PARAMETER_COUNT,
                         "CREATE TABLE ... AS takes one set of parameters");
    if (is_undoable && !gvds_in_transaction(session))
        return create_atomically(&creation, run, sets, row_count);
    if (!gvds_transaction_write(session, run, sets, &unused))
        return false;

    /* A table that was committed at once gets its rows at once too. No write is pending then. */
    bool autocommit = session->autocommit, is_begun = session->is_begun;
    if (!is_undoable) {
        session->autocommit = true;
        session->is_begun = false;
    }
    bool ok = fill(&creation, sets, row_count, run->call);
    if (!ok && !(is_undoable && gvds_transaction_is_aborted(session)))
        drop(&creation, &run->call->diag);
    session->autocommit = autocommit;
    session->is_begun = is_begun;
    return ok;
}
