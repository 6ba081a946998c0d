/*
 * Storing pending writes. Most such sources check each change alone, so a conflict found while
 * storing leaves the others made. Several changes are therefore compared with the source first.
 */
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "core/exec/precheck.h"

enum {
    KEYS_IN_MESSAGE = 20
};

struct changes GVDS_LIST(struct gvds_change);

struct commit {
    struct gvds_overlay *overlay;
    struct gvds_call *call;
    struct gvds_arena arena;
    struct changes changes;
};

static bool add_change(struct commit *commit, const struct gvds_pending_table *table, size_t index)
{
    const struct gvds_pending_row *row = &table->rows.items[index];
    struct gvds_change change = {table->table, table->keys.rows.values[index], row->before,
                                 .after = row->after};
    return !row->is_live || (gvds_is_null(&row->before) && gvds_is_null(&row->after)) ||
           GVDS_APPEND(&commit->arena, commit->changes, change);
}

/* Marks each of one table's changes whose `before` is not what the source has. */
static bool find_table_conflicts(struct commit *commit, const struct gvds_pending_table *pending)
{
    struct gvds_batch keys = {.width = 1};
    struct gvds_row_table stored = {0};
    bool ok = true;
    GVDS_EACH(change, commit->changes)
        if (change->table == pending->table && !gvds_pending_row(pending, &change->key)->is_key_new)
            ok = ok && gvds_batch_add_borrowed(&keys, &change->key);
    ok =
        ok && gvds_look_up_records(commit->overlay->source, pending->table,
                                   pending->table->identity.items[0], &keys, &stored, commit->call);
    GVDS_EACH(change, commit->changes) {
        size_t row =
            gvds_row_table_find(&stored, &change->key, gvds_row_hash(&change->key, 1), GVDS_NO_ROW);
        if (change->table == pending->table &&
            !gvds_value_equal(row == GVDS_NO_ROW ? &GVDS_NULL
                                                 : gvds_batch_row(&stored.rows, row) + 1,
                              &change->before))
            change->result = GVDS_CHANGE_CONFLICT;
    }
    gvds_row_table_free(&stored);
    gvds_batch_free(&keys);
    return ok;
}

static bool find_conflicts(struct commit *commit)
{
    GVDS_EACH(pending, commit->overlay->tables)
        if (!find_table_conflicts(commit, *pending))
            return false;
    return true;
}

static size_t count_results(struct changes changes, enum gvds_change_result result)
{
    size_t count = 0;
    GVDS_EACH(change, changes)
        count += change->result == result;
    return count;
}

static void list_keys(struct gvds_buffer *out, struct changes changes,
                      enum gvds_change_result result, const char *heading)
{
    size_t count = 0;
    GVDS_EACH(change, changes)
        if (change->result == result && ++count <= KEYS_IN_MESSAGE) {
            gvds_buffer_format(out, "%s %s ", count == 1 ? heading : ",", change->table->name);
            gvds_value_write(out, &change->key);
        }
    if (count > KEYS_IN_MESSAGE)
        gvds_buffer_format(out, " and %zu more", count - KEYS_IN_MESSAGE);
}

static bool fail_by_key(struct commit *commit, const char *state, const char *summary)
{
    struct gvds_buffer keys = {0};
    list_keys(&keys, commit->changes, GVDS_CHANGE_CONFLICT, "; changed by someone else:");
    if (strcmp(state, GVDS_STATE_CONFLICT) != 0) {
        list_keys(&keys, commit->changes, GVDS_CHANGE_MADE, "; stored:");
        list_keys(&keys, commit->changes, GVDS_CHANGE_NOT_MADE, "; not stored:");
        list_keys(&keys, commit->changes, GVDS_CHANGE_UNKNOWN, "; perhaps stored:");
    }
    if (gvds_buffer_string(&keys))
        gvds_fail(&commit->call->diag, state, "source \"%s\": %s%s", commit->overlay->source->name,
                  summary, keys.bytes);
    gvds_buffer_free(&keys);
    return false;
}

/* For when nothing was stored. An insert that conflicts within its own statement is a duplicate. */
static bool refuse_conflicts(struct commit *commit, bool is_one_statement)
{
    GVDS_EACH(change, commit->changes)
        if (is_one_statement && change->result == GVDS_CHANGE_CONFLICT &&
            gvds_is_null(&change->before))
            return gvds_fail_duplicate(commit->overlay->source, change->table,
                                       change->table->identity.items[0], &change->key,
                                       &commit->call->diag);
    return !count_results(commit->changes, GVDS_CHANGE_CONFLICT) ||
           fail_by_key(commit, GVDS_STATE_CONFLICT, "nothing was stored");
}

bool gvds_overlay_check_statement(struct gvds_overlay *overlay, struct gvds_call *call)
{
    struct commit commit = {overlay, .call = call};
    bool ok = true;
    GVDS_EACH(undo, overlay->undos)
        if (ok && !undo->was.is_live && gvds_is_null(&undo->table->rows.items[undo->row].before))
            ok = add_change(&commit, undo->table, undo->row);
    ok = ok && find_conflicts(&commit) && refuse_conflicts(&commit, true) &&
         gvds_overlay_check_unique(overlay, call);
    gvds_arena_free(&commit.arena);
    return ok;
}

static bool send_changes(struct commit *commit, bool *may_repeat)
{
    struct gvds_source *source = commit->overlay->source;
    struct gvds_link *link = gvds_source_link(source, commit->call);
    size_t first_error = commit->call->diag.errors;
    *may_repeat = false;
    if (!link)
        return false;
    if (gvds_source_backend(source)->records->store(link, commit->changes.items,
                                                    commit->changes.count, commit->call))
        return true;
    *may_repeat = gvds_source_recover(source) &&
                  count_results(commit->changes, GVDS_CHANGE_NOT_MADE) == commit->changes.count;
    return gvds_source_blame(source, &commit->call->diag, first_error);
}

static bool store(struct commit *commit, bool is_one_statement)
{
    size_t first_error = commit->call->diag.errors;
    bool may_repeat, ok = send_changes(commit, &may_repeat);
    if (may_repeat) {
        gvds_diag_withdraw(&commit->call->diag, first_error);
        ok = send_changes(commit, &may_repeat);
    }
    GVDS_EACH(change, commit->changes)
        if (change->is_stale) {
            gvds_metadata_expire(&commit->overlay->source->endpoint->metadata);
            break;
        }
    size_t made = count_results(commit->changes, GVDS_CHANGE_MADE);
    if (made == commit->changes.count)
        return ok;
    if (made || count_results(commit->changes, GVDS_CHANGE_UNKNOWN))
        return fail_by_key(commit, GVDS_STATE_OUTCOME_UNKNOWN,
                           "the writes got only part of the way");
    return ok && refuse_conflicts(commit, is_one_statement) &&
           fail_by_key(commit, GVDS_STATE_GENERAL, "nothing was stored");
}

bool gvds_overlay_commit(struct gvds_overlay *overlay, bool is_one_statement,
                         struct gvds_call *call)
{
    struct commit commit = {overlay, .call = call};
    bool ok = true;
    GVDS_EACH(table, overlay->tables)
        for (size_t i = 0; ok && i < (*table)->keys.rows.count; i++)
            ok = add_change(&commit, *table, i);
    if (ok && commit.changes.count > 1 &&
        !(gvds_source_backend(overlay->source)->capabilities & GVDS_CAN_STORE_ATOMICALLY))
        ok = find_conflicts(&commit) && refuse_conflicts(&commit, is_one_statement) &&
             (!is_one_statement || gvds_overlay_check_unique(overlay, call));
    ok = ok && (!commit.changes.count || store(&commit, is_one_statement));
    gvds_arena_free(&commit.arena);
    return ok;
}
