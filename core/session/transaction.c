/*
 * The session's transaction. A source joins it only when it must, so that with autocommit off a
 * plain read costs no more than with it on. At most one source is written.
 */
#include "base/os/clock.h"
#include "core/session/session.h"

static enum gvds_isolation isolation_of(const struct gvds_session *session)
{
    return session->is_begun ? session->begun_isolation : session->isolation;
}

bool gvds_transaction_is_aborted(const struct gvds_session *session)
{
    GVDS_EACH(source, session->catalog.sources)
        if (source->transaction == GVDS_SOURCE_ABORTED)
            return true;
    return false;
}

bool gvds_transaction_is_open(const struct gvds_session *session)
{
    GVDS_EACH(source, session->catalog.sources)
        if (source->transaction >= GVDS_SOURCE_BEGUN)
            return true;
    return session->written;
}

bool gvds_transaction_begin(struct gvds_session *session, const struct gvds_bound *bound,
                            struct gvds_call *call)
{
    if (session->is_begun || gvds_transaction_is_open(session)) {
        if (bound->has_isolation && bound->isolation != isolation_of(session))
            return gvds_fail(&call->diag, GVDS_STATE_TRANSACTION,
                             "the isolation level cannot change while a transaction is open");
        gvds_warn(&call->diag, GVDS_STATE_WARNING, "a transaction is already open");
        return true;
    }
    session->is_begun = true;
    session->begun_isolation = bound->has_isolation ? bound->isolation : session->isolation;
    return true;
}

static void forget_definitions(struct gvds_session *session, struct gvds_source *source)
{
    gvds_metadata_expire(&source->endpoint->metadata);
    gvds_plan_cache_clear(&session->plans);
    if (source->cache)
        gvds_cache_new_epoch(source->cache);
}

static bool end_source(struct gvds_source *source, bool commit, struct gvds_call *call)
{
    return source->transaction == GVDS_SOURCE_IDLE ||
           gvds_source_step(source, commit ? GVDS_STEP_COMMIT : GVDS_STEP_ROLLBACK, call);
}

/* The written source goes last, so that a failure elsewhere can still undo its work. */
bool gvds_transaction_end(struct gvds_session *session, bool commit, struct gvds_call *call)
{
    struct gvds_source *written = session->written;
    bool ok = true;
    if (commit)
        gvds_effects_announce(&session->deferred, &session->catalog);
    GVDS_EACH(source, session->catalog.sources)
        if (commit && source->transaction == GVDS_SOURCE_ABORTED)
            ok = end_source(source, true, call);
    GVDS_EACH(source, session->catalog.sources)
        if (source != written)
            ok &= end_source(source, commit && ok, call);
    if (written) {
        ok &= end_source(written, commit && ok, call);
        ok = ok && (!commit || gvds_overlay_commit(&session->overlay, false, call));
        if (session->has_defined)
            forget_definitions(session, written);
        if (session->has_grown)
            gvds_metadata_note_growth(&written->endpoint->metadata);
    }
    if (session->may_have_defined && session->catalog.cache)
        gvds_cache_new_epoch(session->catalog.cache);
    gvds_effects_settle(&session->deferred, &session->catalog, &call->diag);
    gvds_overlay_clear(&session->overlay);
    session->written = NULL;
    session->is_begun = session->has_defined = session->has_grown = false;
    session->may_have_defined = false;
    return ok;
}

bool gvds_transaction_admit_reads(struct gvds_session *session, const struct gvds_plan *plan)
{
    enum gvds_isolation isolation = isolation_of(session);
    GVDS_EACH(source, plan->passed_to) {
        (*source)->is_link_personal = true;
        if (!gvds_in_transaction(session))
            continue;
        gvds_source_join(*source, isolation);
        if (!gvds_effects_add_source(&session->deferred, *source))
            return false;
    }
    if (gvds_in_transaction(session) && (plan->locks_rows || isolation != GVDS_READ_COMMITTED))
        GVDS_EACH(use, plan->uses)
            gvds_source_join(use->source, isolation);
    return true;
}

void gvds_transaction_passed_through(struct gvds_session *session, const struct gvds_plan *plan,
                                     struct gvds_effects *effects, const struct gvds_diag *diag)
{
    /* Native text that gives no columns may have made a trigger or a view. */
    bool may_define =
        plan->bound->request.kind == GVDS_REQUEST_SELECT && !plan->bound->columns.count;
    if (may_define && session->catalog.cache)
        gvds_cache_new_epoch(session->catalog.cache);
    session->may_have_defined |= may_define && gvds_in_transaction(session);
    gvds_effects_settle(effects, &session->catalog, diag);
}

static bool is_undoable(const struct gvds_bound *bound)
{
    return !gvds_request_is_definition(bound->request.kind) ||
           gvds_source_backend(bound->source)->capabilities & GVDS_CAN_ROLL_BACK_DDL;
}

static bool note_effects(void *context, const struct gvds_run *run,
                         const struct gvds_write_step *step, const struct gvds_batch *rows)
{
    struct gvds_session *session = context;
    const struct gvds_bound *bound = run->plan->bound;
    bool is_deferred = gvds_in_transaction(session) && is_undoable(bound);
    struct gvds_effects *effects = is_deferred ? &session->deferred : &session->immediate;
    if (!gvds_effects_add_rows(effects, run->plan, step, rows, run->params.values))
        return false;
    if (!is_deferred && step->program && bound->source->transaction == GVDS_SOURCE_IDLE)
        gvds_effects_announce(effects, &session->catalog);
    return true;
}

/* Such a value may hold fields that no column names. */
static bool assigns_json(const struct gvds_plan *plan)
{
    const struct gvds_relation *target = plan->bound->request.write.target;
    if (!target || !target->table->is_open)
        return false;
    GVDS_EACH(step, plan->steps)
        GVDS_EACH(column, step->columns)
            if (target->table->columns.items[*column].type.kind == GVDS_JSON)
                return true;
    return false;
}

/* Whether the write may give documents fields that the metadata lacks. */
static bool may_add_fields(const struct gvds_plan *plan)
{
    const struct gvds_relation *target = plan->bound->request.write.target;
    GVDS_EACH(use, plan->uses)
        if (target && use->known->table == target->table)
            return assigns_json(plan);
    return target && target->table->is_open;
}

/* Whether the write gives another type to a stored field that was only ever null. */
static bool retypes_field(const struct gvds_plan *plan)
{
    const struct gvds_relation *target = plan->bound->request.write.target;
    for (size_t i = 0; target && target->table->is_open && i < target->table->columns.count; i++) {
        const struct gvds_column *column = &target->table->columns.items[i];
        if (column->flags & GVDS_COLUMN_UNTYPED && !(column->flags & GVDS_COLUMN_PENDING) &&
            column->type.kind != GVDS_TEXT)
            return true;
    }
    return false;
}

static bool write_records(struct gvds_session *session, struct gvds_run *run,
                          const struct gvds_batch *sets, int64_t *changed_rows)
{
    struct gvds_overlay *overlay = &session->overlay;
    bool ok = gvds_run_write(run, sets, note_effects, session, changed_rows),
         grows = may_add_fields(run->plan);
    if (gvds_in_transaction(session)) {
        ok = ok && gvds_overlay_check_statement(overlay, run->call) &&
             (!assigns_json(run->plan) || gvds_overlay_discover(overlay));
        gvds_overlay_end_statement(overlay, ok);
        if (!ok && !session->written)
            gvds_overlay_clear(overlay);
        session->has_grown |= grows;
        session->has_defined |= retypes_field(run->plan);
        return ok;
    }
    if (ok)
        gvds_effects_announce(&session->immediate, &session->catalog);
    ok = ok && gvds_overlay_commit(overlay, true, run->call);
    gvds_overlay_clear(overlay);
    if (retypes_field(run->plan))
        gvds_metadata_expire(&run->plan->bound->source->endpoint->metadata);
    if (grows)
        gvds_metadata_note_growth(&run->plan->bound->source->endpoint->metadata);
    return ok;
}

/* Undoing must happen even if the call was cancelled, and its errors would only hide the cause. */
static void undo(struct gvds_source *source, enum gvds_transaction_step step)
{
    struct gvds_call call = {.deadline_ms = gvds_clock_ms() + source->limits->connect_timeout_ms};
    if (!gvds_source_step(source, step, &call))
        source->transaction = GVDS_SOURCE_ABORTED;
    gvds_diag_clear(&call.diag);
}

static bool write_rows(struct gvds_session *session, struct gvds_run *run,
                       const struct gvds_batch *sets, int64_t *changed_rows)
{
    struct gvds_source *source = run->plan->bound->source;
    bool is_atomic = gvds_write_is_atomic(run->plan, sets->count);
    if (gvds_in_transaction(session) || !is_atomic)
        gvds_source_join(source, isolation_of(session));
    if (is_atomic)
        return gvds_run_write(run, sets, note_effects, session, changed_rows);

    bool needs_mark = source->transaction == GVDS_SOURCE_WORKING;
    if (needs_mark && !gvds_source_step(source, GVDS_STEP_MARK, run->call))
        return false;
    if (!gvds_run_write(run, sets, note_effects, session, changed_rows)) {
        undo(source, needs_mark ? GVDS_STEP_UNDO_TO_MARK : GVDS_STEP_ROLLBACK);
        return false;
    }
    gvds_effects_announce(&session->immediate, &session->catalog);
    return needs_mark ? gvds_source_step(source, GVDS_STEP_RELEASE_MARK, run->call)
                      : gvds_in_transaction(session) ||
                            gvds_source_step(source, GVDS_STEP_COMMIT, run->call);
}

/* For a source where CREATE and DROP take effect at once. */
static bool define_at_once(struct gvds_session *session, struct gvds_run *run,
                           const struct gvds_batch *sets, int64_t *changed_rows)
{
    struct gvds_source *source = run->plan->bound->source;
    if (session->written)
        return gvds_fail(&run->call->diag, GVDS_STATE_TRANSACTION,
                         "source \"%s\" cannot roll back CREATE or DROP, and writes are pending; "
                         "commit or roll back first",
                         source->name);
    return end_source(source, true, run->call) &&
           gvds_run_write(run, sets, note_effects, session, changed_rows);
}

bool gvds_transaction_write(struct gvds_session *session, struct gvds_run *run,
                            const struct gvds_batch *sets, int64_t *changed_rows)
{
    const struct gvds_bound *bound = run->plan->bound;
    struct gvds_source *source = bound->source;
    const struct gvds_backend *backend = gvds_source_backend(source);
    bool defines = gvds_request_is_definition(bound->request.kind);
    if (is_undoable(bound) && session->written && session->written != source)
        return gvds_fail(&run->call->diag, GVDS_STATE_TRANSACTION,
                         "this transaction has written to source \"%s\", and cannot also write to "
                         "source \"%s\" atomically; commit first, or turn autocommit on",
                         session->written->name, source->name);
    struct gvds_effects passed = {0};
    bool ok = gvds_effects_announce_passed(&passed, &session->catalog, run->plan) &&
              (!is_undoable(bound)     ? define_at_once
               : backend->transactions ? write_rows
                                       : write_records)(session, run, sets, changed_rows);
    gvds_effects_settle(&session->immediate, &session->catalog, &run->call->diag);
    gvds_effects_settle(&passed, &session->catalog, &run->call->diag);
    gvds_arena_free(&passed.arena);
    if (ok && is_undoable(bound) && gvds_in_transaction(session)) {
        session->written = source;
        session->has_defined |= defines;
    }
    if (defines)
        forget_definitions(session, source);
    return ok;
}
