#include <stdlib.h>

#include "base/os/clock.h"
#include "core/session/choose.h"
#include "core/session/cursor.h"

enum {
    MAX_CONFLICT_RETRIES = 100
};

struct gvds_statement {
    struct gvds_session *session;
    struct gvds_shape *shape;
    struct gvds_run *run; /* of the plan that was last chosen */
    struct gvds_description description;
    bool is_promised; /* the description was given before the execution, so its types must hold */
    int64_t changed_rows;
    struct gvds_cursor cursor;
    struct gvds_batch lines; /* of EXPLAIN */
    int64_t start_us;        /* of the execution */
    enum gvds_kind kinds[];  /* of the parameters' values */
};

/* What the tries at one execution have used up. */
struct attempt {
    unsigned mode;
    bool has_replanned;
    unsigned conflicts;
};

size_t gvds_statement_split(const char *text, size_t size, bool *is_complete)
{
    return gvds_sql_split(text, size, is_complete);
}

struct gvds_statement *gvds_statement_of_shape(struct gvds_session *session,
                                               struct gvds_shape *shape)
{
    struct gvds_statement *statement =
        shape ? calloc(1, sizeof *statement + shape->param_count * sizeof *statement->kinds) : NULL;
    if (!statement) {
        gvds_shape_release(shape);
        return NULL;
    }
    statement->session = session;
    statement->shape = shape;
    statement->changed_rows = -1;
    return statement;
}

struct gvds_statement *gvds_statement_prepare(struct gvds_session *session, const char *text,
                                              size_t size, struct gvds_call *call)
{
    struct gvds_statement *statement =
        gvds_statement_of_shape(session, gvds_shape_get(&session->plans, text, size, &call->diag));
    gvds_diag_settle(&call->diag, statement);
    return statement;
}

void gvds_statement_free(struct gvds_statement *statement)
{
    if (!statement)
        return;
    gvds_cursor_free(&statement->cursor);
    gvds_run_free(statement->run);
    gvds_batch_free(&statement->lines);
    gvds_shape_release(statement->shape);
    free(statement);
}

size_t gvds_statement_param_count(const struct gvds_statement *statement)
{
    return statement->shape->param_count;
}

int64_t gvds_statement_changed_rows(const struct gvds_statement *statement)
{
    return statement->changed_rows;
}

void gvds_statement_close_cursor(struct gvds_statement *statement)
{
    gvds_cursor_close(&statement->cursor);
}

static unsigned session_mode(const struct gvds_session *session, size_t set_count)
{
    return (session->no_pushdown ? GVDS_PLAN_NO_PUSHDOWN : 0) |
           (session->is_read_only ? GVDS_PLAN_READ_ONLY : 0) |
           (gvds_in_transaction(session) || set_count > 1 ? GVDS_PLAN_DEFERRED : 0);
}

static struct gvds_description describe(const struct gvds_bound *bound)
{
    static struct gvds_result_column line = {
        "plan", {.kind = GVDS_TEXT}, .flags = GVDS_COLUMN_NOT_NULL};
    if (bound->explain)
        return (struct gvds_description){
            GVDS_VERB_REQUEST, GVDS_REQUEST_SELECT, {&line, 1, 1}, bound->params};
    return (struct gvds_description){bound->verb, bound->request.kind, bound->columns,
                                     bound->params};
}

static bool take_plan(struct gvds_statement *statement, const enum gvds_kind *kinds, unsigned mode,
                      struct gvds_call *call)
{
    struct gvds_session *session = statement->session;
    struct gvds_plan *plan = gvds_choose_plan(
        &(struct gvds_choice){session, statement->shape, kinds, mode, statement->start_us / 1000},
        call);
    if (!plan)
        return false;
    if (statement->run && statement->run->plan == plan && !plan->bound->explain)
        return true;
    struct gvds_run *run = gvds_run_new(plan, &session->overlay,
                                        (size_t)session->catalog.config.memory_limit_mb << 20);
    if (!run)
        return false;
    gvds_run_free(statement->run);
    statement->run = run;
    statement->description = describe(plan->bound);
    return true;
}

const struct gvds_description *gvds_statement_describe(struct gvds_statement *statement,
                                                       struct gvds_call *call)
{
    if (statement->run)
        return &statement->description;
    statement->start_us = gvds_clock_us();
    statement->is_promised = true;
    bool ok = take_plan(statement, NULL, session_mode(statement->session, 1), call);
    return gvds_diag_settle(&call->diag, ok) ? &statement->description : NULL;
}

static bool check_allowed(const struct gvds_session *session, const struct gvds_plan *plan,
                          size_t set_count, struct gvds_diag *diag)
{
    bool is_query = plan->bound->request.kind == GVDS_REQUEST_SELECT;
    if (session->is_read_only && (!is_query || plan->locks_rows))
        return gvds_fail(diag, GVDS_STATE_READ_ONLY, "the connection is read-only");
    if (gvds_in_transaction(session) && gvds_transaction_is_aborted(session))
        return gvds_fail(diag, GVDS_STATE_TRANSACTION,
                         "an earlier error aborted the transaction; roll it back");
    return !is_query || set_count == 1 ||
           gvds_fail(diag, GVDS_STATE_PARAMETER_COUNT, "a query takes one set of parameters");
}

static bool run_request(struct gvds_statement *statement, const struct gvds_batch *sets,
                        struct gvds_call *call)
{
    struct gvds_run *run = statement->run;
    const struct gvds_request *request = &run->plan->bound->request;
    if (!check_allowed(statement->session, run->plan, sets->count, &call->diag) ||
        !gvds_transaction_admit_reads(statement->session, run->plan))
        return false;
    if (request->kind == GVDS_REQUEST_SELECT)
        return gvds_cursor_open(&statement->cursor, statement->session, statement->shape, run,
                                sets->values);
    if (run->plan->is_filled)
        return gvds_create_filled(statement->session, statement->shape, run, sets,
                                  &statement->changed_rows);
    int64_t changed_rows = 0;
    if (run->plan->steps.count &&
        !gvds_transaction_write(statement->session, run, sets, &changed_rows))
        return false;
    statement->changed_rows = gvds_request_is_definition(request->kind) ? -1 : changed_rows;
    statement->shape->rows += changed_rows;
    return true;
}

static bool explain(struct gvds_statement *statement, const struct gvds_batch *sets,
                    struct gvds_call *call)
{
    struct gvds_run *run = statement->run;
    run->is_timed = run->plan->bound->explain == GVDS_EXPLAIN_ANALYZE;
    if (run->is_timed && !run_request(statement, sets, call))
        return false;
    const struct gvds_batch *rows;
    while ((rows = gvds_cursor_fetch(&statement->cursor, call)) && rows->count)
        continue;
    gvds_statement_close_cursor(statement);
    gvds_batch_reset(&statement->lines, 1);
    statement->changed_rows = -1;
    statement->cursor.ready = &statement->lines;
    return rows && gvds_explain(statement->session, run, &statement->lines);
}

static bool run_plan(struct gvds_statement *statement, const struct gvds_batch *sets,
                     struct gvds_call *call)
{
    const struct gvds_bound *bound = statement->run->plan->bound;
    gvds_run_begin(statement->run, call, statement->start_us);
    if (bound->verb == GVDS_VERB_BEGIN)
        return gvds_transaction_begin(statement->session, bound, call);
    if (bound->verb != GVDS_VERB_REQUEST)
        return gvds_transaction_end(statement->session, bound->verb == GVDS_VERB_COMMIT, call);
    return (bound->explain ? explain : run_request)(statement, sets, call);
}

/* A failed execution has left nothing behind, so these causes can be met with another try. */
static bool should_try_again(struct gvds_statement *statement, struct attempt *attempt,
                             struct gvds_call *call)
{
    const struct gvds_run *run = statement->run;
    if (run->is_stale)
        gvds_shape_drop_plans(statement->shape);
    if (gvds_call_is_over(call) || gvds_transaction_is_aborted(statement->session) ||
        gvds_diag_is(&call->diag, GVDS_STATE_OUTCOME_UNKNOWN))
        return false;
    bool would_break_promise = statement->is_promised && statement->description.columns.count &&
                               gvds_diag_is(&call->diag, "22");
    bool may_have_written = run->plan->passed_to.count && !gvds_diag_is(&call->diag, "42");
    if (run->is_stale && !attempt->has_replanned && !would_break_promise && !may_have_written)
        return attempt->has_replanned = true;
    if (run->is_declined && !(attempt->mode & GVDS_PLAN_NO_PUSHDOWN)) {
        attempt->mode |= GVDS_PLAN_NO_PUSHDOWN;
        return true;
    }
    const struct gvds_source *written = run->plan->bound->source;
    return written && gvds_source_backend(written)->records &&
           !gvds_in_transaction(statement->session) &&
           gvds_diag_is(&call->diag, GVDS_STATE_CONFLICT) &&
           ++attempt->conflicts <= MAX_CONFLICT_RETRIES;
}

static bool read_kinds(struct gvds_statement *statement, const struct gvds_batch *sets,
                       struct gvds_diag *diag)
{
    size_t count = statement->shape->param_count;
    if (sets->width < count || !sets->count)
        return gvds_fail(diag, GVDS_STATE_PARAMETER_COUNT,
                         "the statement has %zu parameters, and %zu were given", count,
                         sets->count ? sets->width : 0);
    for (size_t i = 0; i < count; i++) {
        statement->kinds[i] = GVDS_UNKNOWN;
        for (size_t set = 0; set < sets->count && statement->kinds[i] == GVDS_UNKNOWN; set++)
            statement->kinds[i] = gvds_batch_row(sets, set)[i].kind;
    }
    return true;
}

static bool execute(struct gvds_statement *statement, const struct gvds_batch *sets,
                    struct gvds_call *call)
{
    struct attempt attempt = {.mode = session_mode(statement->session, sets->count)};
    struct gvds_diag earlier = {0};
    size_t first_error = call->diag.errors;
    bool is_planned, ok = false;
    if (!read_kinds(statement, sets, &call->diag))
        return false;
    while ((is_planned = take_plan(statement, statement->kinds, attempt.mode, call)) &&
           !(ok = run_plan(statement, sets, call))) {
        gvds_statement_close_cursor(statement);
        if (!should_try_again(statement, &attempt, call))
            break;
        gvds_diag_clear(&earlier);
        gvds_diag_move(&earlier, &call->diag, first_error);
    }
    /* A stored value that made its column wider explains why the statement no longer binds. */
    if (!is_planned && gvds_diag_is(&earlier, "22")) {
        gvds_diag_withdraw(&call->diag, first_error);
        gvds_diag_move(&call->diag, &earlier, 0);
    }
    gvds_diag_clear(&earlier);
    return ok;
}

bool gvds_statement_execute(struct gvds_statement *statement, const struct gvds_batch *params,
                            struct gvds_call *call)
{
    static const struct gvds_batch one_empty_set = {.count = 1};
    statement->start_us = gvds_clock_us();
    gvds_statement_close_cursor(statement);
    statement->changed_rows = -1;
    bool ok = execute(statement,
                      params && (params->count || params->width) ? params : &one_empty_set, call);
    statement->is_promised = false;
    statement->shape->executions++;
    statement->shape->time_us += gvds_clock_us() - statement->start_us;
    return gvds_diag_settle(&call->diag, ok);
}

const struct gvds_batch *gvds_statement_fetch(struct gvds_statement *statement,
                                              struct gvds_call *call)
{
    const struct gvds_batch *rows = gvds_cursor_fetch(&statement->cursor, call);
    if (!rows || !rows->count)
        gvds_statement_close_cursor(statement);
    else
        statement->shape->rows += (int64_t)rows->count;
    gvds_diag_settle(&call->diag, rows);
    return rows;
}
