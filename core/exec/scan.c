/* Rows from a source. A scan whose link is wanted by another request spools the rest of them. */
#include <stddef.h>

#include "base/spool.h"
#include "core/exec/exchange.h"
#include "core/exec/operator.h"

enum scan_state {
    SCAN_IDLE,
    SCAN_RUNNING, /* holds the link */
    SCAN_ENDED,   /* what is left is in the spool, and then perhaps a failure */
};

struct scan {
    struct gvds_operator op;
    struct gvds_link_holder holder;
    enum scan_state state;
    struct gvds_exchange exchange;
    const struct gvds_program *narrowed; /* takes `keys`, in place of the node's program */
    struct gvds_batch keys;              /* the run's parameters, then the keys */
    struct gvds_spool *spool;
    size_t position;
    bool has_failed;
    struct gvds_diag failure;
};

static struct gvds_scan_log *log_of(const struct scan *scan)
{
    return &scan->op.run->scans[scan->op.node->scan_index];
}

/* A scan may run many times. A token vouches for its rows only if every run had the same one. */
static void log_outcome(struct gvds_scan_log *log, const struct gvds_outcome *outcome)
{
    if (!log->has_ended)
        log->token = outcome->token;
    else if (memcmp(&log->token, &outcome->token, sizeof log->token) != 0)
        log->token = (struct gvds_change_token){0};
    if (outcome->expires_ms && (!log->expires_ms || outcome->expires_ms < log->expires_ms))
        log->expires_ms = outcome->expires_ms;
    log->has_ended = true;
}

static void end(struct scan *scan)
{
    scan->state = SCAN_ENDED;
    if (scan->exchange.source->holder == &scan->holder)
        scan->exchange.source->holder = NULL;
    gvds_run_heed(scan->op.run, &scan->exchange.outcome);
    log_outcome(log_of(scan), &scan->exchange.outcome);
}

static void abandon(struct scan *scan)
{
    if (scan->state != SCAN_RUNNING)
        return;
    if (scan->exchange.source->holder == &scan->holder)
        gvds_exchange_cancel(&scan->exchange);
    end(scan);
}

static bool receive(struct scan *scan, struct gvds_batch *rows, struct gvds_call *call)
{
    struct gvds_source *source = scan->exchange.source;
    bool done = false, ok = true;
    if (source->holder != &scan->holder || !gvds_source_has_link(source)) {
        end(scan);
        return gvds_fail(&call->diag, GVDS_STATE_LINK_LOST,
                         "source \"%s\": this result belongs to the process that forked this one",
                         source->name);
    }
    while (ok && !done) {
        source->holder = NULL; /* in case the exchange must start again */
        ok = gvds_exchange_next(&scan->exchange, rows, &done, call);
        source->holder = &scan->holder;
        if (rows->count)
            break;
    }
    if (done || !ok)
        end(scan);
    return ok;
}

/* A failure is kept for the scan's own reader, who meets it after the rows that came before it. */
static void spool_rest(struct scan *scan, struct gvds_call *call)
{
    struct gvds_call own = {.parent = call};
    struct gvds_batch rows = {0};
    scan->spool = gvds_spool_new(scan->exchange.width);
    bool ok = scan->spool;
    while (ok && scan->state == SCAN_RUNNING)
        ok = receive(scan, &rows, &own) && gvds_spool_add(scan->spool, &rows, &own.diag);
    abandon(scan);
    scan->has_failed = !ok;
    scan->failure = own.diag;
    gvds_batch_free(&rows);
}

static void yield(struct gvds_link_holder *holder, struct gvds_call *call)
{
    spool_rest((struct scan *)((char *)holder - offsetof(struct scan, holder)), call);
}

static bool start(struct scan *scan)
{
    const struct gvds_node *node = scan->op.node;
    struct gvds_run *run = scan->op.run;
    scan->holder.yield = yield;
    scan->exchange =
        (struct gvds_exchange){node->source, node->program, &run->params, node->columns.count,
                               .is_repeatable = !run->plan->passed_to.count};
    if (scan->narrowed) {
        scan->exchange.program = scan->narrowed;
        scan->exchange.params = &scan->keys;
    }
    struct gvds_scan_log *log = log_of(scan);
    log->is_sound = (log->is_sound || !log->has_run) &&
                    node->source->transaction == GVDS_SOURCE_IDLE &&
                    !node->source->is_link_personal;
    log->has_run = true;
    if (log->is_sound)
        scan->exchange.asked = log->asked;
    if (!gvds_exchange_start(&scan->exchange, run->call)) {
        end(scan);
        return false;
    }
    scan->state = SCAN_RUNNING;
    node->source->holder = &scan->holder;
    return true;
}

bool gvds_scan_start_early(struct gvds_operator *op)
{
    return op->node->source->holder || op->node->look_up || start((struct scan *)op);
}

static bool take_keys(struct scan *scan, const struct gvds_batch *keys, size_t size)
{
    struct gvds_run *run = scan->op.run;
    gvds_batch_reset(&scan->keys, run->params.width + size);
    struct gvds_value *row = gvds_batch_add(&scan->keys);
    if (!row)
        return false;
    memcpy(row, run->params.values, run->params.width * sizeof *row);
    row += run->params.width;
    for (size_t i = 0; i < size; i++) {
        row[i] = i < keys->count ? keys->values[i] : row[0];
        if (i < keys->count && !gvds_value_keep(&row[i], &scan->keys.arena))
            return false;
    }
    scan->narrowed = gvds_look_up_program(run->plan, scan->op.node, size, &run->call->diag);
    return scan->narrowed;
}

bool gvds_scan_narrow(struct gvds_operator *probe, const struct gvds_batch *keyed_rows)
{
    struct gvds_operator *op = probe->node->kind == GVDS_NODE_FILTER ? probe->inputs[0] : probe;
    if (!op->node->look_up)
        return true;
    struct gvds_row_table keys = {.rows.width = 1, .key_width = 1};
    size_t size = 0, index;
    bool ok = true, is_new;
    for (size_t i = 0; ok && i < keyed_rows->count && (size || !keys.rows.count); i++) {
        const struct gvds_value *key = gvds_batch_row(keyed_rows, i) + op->node->look_up->key;
        ok = gvds_is_null(key) || gvds_row_table_include(&keys, key, &index, &is_new);
        size = keys.rows.count ? gvds_look_up_size(op->node, keys.rows.count) : 0;
    }
    ok = ok && (!size || take_keys((struct scan *)op, &keys.rows, size));
    gvds_row_table_free(&keys);
    return ok;
}

static const struct gvds_batch *next(struct gvds_operator *op)
{
    struct scan *scan = (struct scan *)op;
    if (scan->state == SCAN_IDLE && !start(scan))
        return NULL;
    if (scan->state == SCAN_RUNNING && op->node->replays)
        spool_rest(scan, op->run->call);
    if (scan->state == SCAN_RUNNING)
        return receive(scan, &op->out, op->run->call) ? &op->out : NULL;
    if (scan->spool &&
        !gvds_spool_next(scan->spool, &scan->position, &op->out, gvds_operator_diag(op)))
        return NULL;
    if (op->out.count || !scan->has_failed)
        return &op->out;
    gvds_diag_move(gvds_operator_diag(op), &scan->failure, 0);
    return NULL;
}

static void reset(struct gvds_operator *op, enum gvds_reset reset)
{
    struct scan *scan = (struct scan *)op;
    scan->position = 0;
    if (reset == GVDS_RESET_REWIND && op->node->replays)
        return;
    abandon(scan);
    if (op->node->look_up)
        gvds_batch_free(&scan->keys);
    scan->narrowed = NULL;
    gvds_spool_free(scan->spool);
    gvds_diag_clear(&scan->failure);
    scan->spool = NULL;
    scan->has_failed = false;
    scan->state = SCAN_IDLE;
}

const struct gvds_operator_class gvds_scan_class = {sizeof(struct scan), .next = next,
                                                    .reset = reset};
