#include "core/session/cursor.h"

#include "base/os/clock.h"
#include "core/session/freshness.h"

enum {
    /* A fill holds up identical misses until it has this much, whatever its client does. */
    READ_AHEAD_BYTES = 4 << 20,
    /* After this many fills with no hit, a token is fetched only for a key that comes again. */
    FRUITLESS_FILLS = 32,
    /* A statement that takes this many times as long as a failed check is always worth one. */
    CHECKS_PER_STATEMENT = 20,
    MAX_BACK_OFF_SHIFT = 7,
};

static struct gvds_cache *cache_of(const struct gvds_cursor *cursor)
{
    return cursor->session->catalog.cache;
}

static void add_table(struct gvds_buffer *out, const struct gvds_table_use *use)
{
    const struct gvds_table *table = use->known->table;
    const uint64_t words[] = {use->source->digest.words[0], use->source->digest.words[1],
                              use->source->server, table->columns.count};
    gvds_buffer_add(out, words, sizeof words);
    gvds_buffer_add(out, table->schema, strlen(table->schema) + 1);
    gvds_buffer_add(out, table->name, strlen(table->name) + 1);
    GVDS_EACH(column, table->columns) {
        gvds_buffer_add(out, column->name, strlen(column->name) + 1);
        gvds_buffer_add(out, &column->type, sizeof column->type);
    }
}

/* Covers the text, what its names were found to mean, the logins, and what each source is sent. */
static void digest_plan(struct gvds_cursor *cursor, const struct gvds_shape *shape,
                        struct gvds_plan *plan)
{
    struct gvds_buffer *out = &cursor->key_bytes;
    gvds_buffer_clear(out);
    gvds_buffer_add(out, GVDS_VERSION, sizeof GVDS_VERSION);
    gvds_buffer_add(out, shape->text, shape->size + 1);
    gvds_buffer_add(out, plan->param_kinds, shape->param_count * sizeof *plan->param_kinds);
    GVDS_EACH(use, plan->uses)
        add_table(out, use);
    GVDS_EACH(scan, plan->scans)
        gvds_buffer_add(out, (*scan)->program->text, strlen((*scan)->program->text) + 1);
    plan->record.has_digest = !out->failed;
    if (!out->failed)
        plan->record.digest = gvds_cache_digest(cache_of(cursor), out->bytes, out->size);
}

static bool make_key(struct gvds_cursor *cursor, const struct gvds_shape *shape,
                     struct gvds_digest *key)
{
    struct gvds_plan *plan = cursor->run->plan;
    struct gvds_buffer *out = &cursor->key_bytes;
    if (!plan->record.has_digest)
        digest_plan(cursor, shape, plan);
    gvds_buffer_clear(out);
    gvds_buffer_add(out, &plan->record.digest, sizeof plan->record.digest);
    for (size_t i = 0; i < shape->param_count; i++) {
        const struct gvds_value *value = &cursor->run->params.values[i];
        bool has_bytes = gvds_has_bytes(value);
        const int64_t words[] = {
            value->kind | has_bytes << 8 | (value->kind == GVDS_DECIMAL ? value->scale << 16 : 0),
            has_bytes             ? value->size
            : gvds_is_null(value) ? 0
                                  : value->integer,
        };
        gvds_buffer_add(out, words, sizeof words);
        if (has_bytes)
            gvds_buffer_add(out, value->bytes, value->size);
    }
    if (out->failed || !plan->record.has_digest)
        return false;
    *key = gvds_cache_digest(cache_of(cursor), out->bytes, out->size);
    return true;
}

/* On a busy source checks keep failing, and each costs a round trip, so they are spaced out. */
static void back_off(struct gvds_plan_record *record, int64_t check_us)
{
    if (record->run_us > CHECKS_PER_STATEMENT * check_us)
        return;
    record->failed_checks += record->failed_checks <= MAX_BACK_OFF_SHIFT;
    record->executions_to_skip = record->failed_checks < 3 ? 0 : 1U << record->failed_checks;
}

static bool try_hit(struct gvds_cursor *cursor, struct gvds_digest key)
{
    struct gvds_run *run = cursor->run;
    enum gvds_freshness freshness = GVDS_UNPROVEN;
    if (!gvds_cache_find(cache_of(cursor), key, &cursor->hit))
        return true;
    bool ok = gvds_check_freshness(run->plan, &cursor->hit, &freshness, run->call);
    cursor->is_hit = ok && freshness == GVDS_FRESH;
    if (cursor->is_hit) {
        gvds_hit_accept(cache_of(cursor), &cursor->hit);
        cursor->session->fruitless_fills = run->plan->record.failed_checks = 0;
        return true;
    }
    if (freshness == GVDS_OUTDATED)
        back_off(&run->plan->record, gvds_clock_us() - run->start_us);
    gvds_hit_release(cache_of(cursor), &cursor->hit, freshness == GVDS_OUTDATED);
    return ok;
}

/* A token is work for the source, and wasted on statements that never come again. */
static bool is_worth_a_token(struct gvds_session *session, struct gvds_digest key)
{
    uint32_t *seen = &session->seen_keys[key.words[0] % GVDS_SEEN_KEYS];
    bool is_repeat = *seen == (uint32_t)key.words[1];
    *seen = (uint32_t)key.words[1];
    session->fruitless_fills += session->fruitless_fills <= FRUITLESS_FILLS;
    return is_repeat || session->fruitless_fills <= FRUITLESS_FILLS;
}

static bool begin_fill(struct gvds_cursor *cursor, struct gvds_digest key, bool wants_tokens,
                       bool *has_waited)
{
    struct gvds_run *run = cursor->run;
    const struct gvds_plan *plan = run->plan;
    struct gvds_footprints reads = {0};
    gvds_arena_reset(&cursor->scratch);
    if (!gvds_read_footprints(&plan->reads, run->params.values, &reads, &cursor->scratch))
        return false;
    cursor->fill_start_ms = gvds_clock_ms();
    cursor->fill = gvds_fill_begin(cache_of(cursor), key, reads, plan->root->columns.count,
                                   has_waited, run->call);
    for (size_t i = 0; cursor->fill && i < plan->scans.count; i++)
        run->scans[i].asked = (struct gvds_outcome){
            .is_for_cache = true,
            .wants_token = wants_tokens && gvds_has_token(plan, plan->scans.items[i]->source),
        };
    return true;
}

/* Leaves the cursor with a hit, a fill or neither. */
static bool consult_cache(struct gvds_cursor *cursor, const struct gvds_shape *shape)
{
    struct gvds_plan *plan = cursor->run->plan;
    enum gvds_cache_use use = gvds_cache_judge(cursor->session, plan).use;
    struct gvds_digest key;
    if (use > GVDS_USE_VERIFIED || cursor->run->is_timed)
        return true;
    if (use == GVDS_USE_VERIFIED && plan->record.executions_to_skip) {
        plan->record.executions_to_skip--;
        return true;
    }
    if (!make_key(cursor, shape, &key) || !try_hit(cursor, key))
        return false;
    if (cursor->is_hit)
        return true;
    bool has_waited = false, wants_tokens = is_worth_a_token(cursor->session, key);
    if (use == GVDS_USE_VERIFIED && !wants_tokens)
        return true;
    if (!begin_fill(cursor, key, wants_tokens, &has_waited))
        return false;
    return cursor->fill || !has_waited ||
           (try_hit(cursor, key) &&
            (cursor->is_hit || begin_fill(cursor, key, wants_tokens, &has_waited)));
}

static void abandon_fill(struct gvds_cursor *cursor)
{
    if (cursor->fill)
        gvds_fill_abandon(cursor->fill);
    cursor->fill = NULL;
}

static void store_fill(struct gvds_cursor *cursor)
{
    const struct gvds_run *run = cursor->run;
    struct gvds_stamp stamps[GVDS_MAX_STAMPS];
    int64_t expires_ms = 0;
    bool is_servable = !run->is_stale;
    for (size_t i = 0; i < run->plan->scans.count; i++) {
        const struct gvds_scan_log *scan = &run->scans[i];
        const struct gvds_source *source = run->plan->scans.items[i]->source;
        stamps[i] = (struct gvds_stamp){gvds_token_digest(source, scan->token),
                                        scan->has_run ? cursor->fill_start_ms : GVDS_NEVER_READ};
        /* A scan that starts late may find its source in a transaction. */
        is_servable &=
            !scan->has_run ||
            (scan->is_sound && (source->config->max_staleness_ms || stamps[i].token.words[0]));
        if (scan->expires_ms && (!expires_ms || scan->expires_ms < expires_ms))
            expires_ms = scan->expires_ms;
    }
    if (is_servable)
        gvds_fill_store(cursor->fill, stamps, run->plan->scans.count, expires_ms);
    else
        gvds_fill_abandon(cursor->fill);
    cursor->fill = NULL;
}

static void stop_running(struct gvds_cursor *cursor, const struct gvds_diag *diag)
{
    if (!cursor->is_running)
        return;
    gvds_run_stop(cursor->run);
    cursor->is_running = false;
    if (cursor->run->plan->passed_to.count)
        gvds_transaction_passed_through(cursor->session, cursor->run->plan, &cursor->passed, diag);
}

static const struct gvds_batch *run_on(struct gvds_cursor *cursor, struct gvds_call *call)
{
    const struct gvds_batch *rows = gvds_run_next(cursor->run, call);
    if (cursor->fill && (!rows || (rows->count && !gvds_fill_add(cursor->fill, rows))))
        abandon_fill(cursor);
    if (!rows || !rows->count) {
        stop_running(cursor, &call->diag);
        if (cursor->fill)
            store_fill(cursor);
    }
    return rows;
}

static bool holds_others_up(const struct gvds_cursor *cursor)
{
    return cursor->fill || cursor->passed.is_announced;
}

/* A client may fetch slowly, or stop after one row, so a small result is completed at once. */
static bool read_ahead(struct gvds_cursor *cursor)
{
    struct gvds_run *run = cursor->run;
    gvds_batch_reset(&cursor->rows, run->plan->root->columns.count);
    while (holds_others_up(cursor) && gvds_batch_bytes(&cursor->rows) < READ_AHEAD_BYTES) {
        const struct gvds_batch *rows = run_on(cursor, run->call);
        if (!rows)
            return false;
        for (size_t i = 0; i < rows->count; i++)
            if (!gvds_batch_add_copy(&cursor->rows, gvds_batch_row(rows, i)))
                return false;
    }
    if (cursor->fill)
        gvds_fill_unclaim(cursor->fill);
    run->plan->record.run_us = gvds_clock_us() - run->start_us;
    cursor->ready = &cursor->rows;
    return true;
}

bool gvds_cursor_open(struct gvds_cursor *cursor, struct gvds_session *session,
                      struct gvds_shape *shape, struct gvds_run *run,
                      const struct gvds_value *params)
{
    cursor->session = session;
    cursor->run = run;
    if (!gvds_run_take_params(run, params, true) || !consult_cache(cursor, shape))
        return false;
    if (cursor->is_hit) {
        shape->hits++;
        return true;
    }
    cursor->is_running = true;
    if (!gvds_effects_announce_passed(&cursor->passed, &session->catalog, run->plan) ||
        !gvds_run_compute_params(run) || !gvds_run_start(run)) {
        stop_running(cursor, &run->call->diag);
        return false;
    }
    if (cursor->fill)
        gvds_fill_warm_up(cursor->fill);
    return holds_others_up(cursor) ? read_ahead(cursor)
                                   : (cursor->ready = run_on(cursor, run->call)) != NULL;
}

const struct gvds_batch *gvds_cursor_fetch(struct gvds_cursor *cursor, struct gvds_call *call)
{
    static const struct gvds_batch no_rows;
    const struct gvds_batch *ready = cursor->ready;
    cursor->ready = NULL;
    if (ready)
        return ready;
    if (!cursor->is_hit)
        return cursor->is_running ? run_on(cursor, call) : &no_rows;
    cursor->rows.width = cursor->run->plan->root->columns.count;
    if (!gvds_call_check(call))
        return NULL;
    if (gvds_hit_next(cache_of(cursor), &cursor->hit, &cursor->rows))
        return &cursor->rows;
    gvds_hit_release(cache_of(cursor), &cursor->hit, true);
    cursor->is_hit = false;
    gvds_fail(&call->diag, GVDS_STATE_GENERAL,
              "a cached result could not be read, and was dropped; run the statement again");
    return NULL;
}

void gvds_cursor_close(struct gvds_cursor *cursor)
{
    cursor->ready = NULL;
    if (!cursor->run)
        return;
    if (cursor->is_hit)
        gvds_hit_release(cache_of(cursor), &cursor->hit, false);
    stop_running(cursor, NULL);
    abandon_fill(cursor);
    if (gvds_batch_bytes(&cursor->rows) > GVDS_BATCH_BYTES)
        gvds_batch_free(&cursor->rows);
    cursor->is_hit = false;
    cursor->run = NULL;
}

void gvds_cursor_free(struct gvds_cursor *cursor)
{
    gvds_cursor_close(cursor);
    gvds_batch_free(&cursor->rows);
    gvds_buffer_free(&cursor->key_bytes);
    gvds_arena_free(&cursor->scratch);
    gvds_arena_free(&cursor->passed.arena);
}
