/* Hash join. With no keys every row shares one bucket, which makes it a nested loop. */
#include <stdlib.h>

#include "core/exec/row_table.h"
#include "core/exec/spill.h"

enum join_phase {
    JOIN_BUILD,
    JOIN_PROBE,
    JOIN_LEFTOVERS, /* build rows that matched nothing */
    JOIN_DONE,
};

enum {
    TRIES_BETWEEN_CHECKS = 1 << 16
};

struct join {
    struct gvds_operator op;
    size_t key_width, widths[2];
    struct gvds_value *entry; /* room for a row of `table` */

    enum join_phase phase;
    struct gvds_row_table table; /* keys, then a build row */
    bool is_whole;               /* the table has all of the build side, not a partition */
    bool *is_matched;            /* for each row of the table, if unmatched ones are kept */
    struct gvds_spill spill;
    struct gvds_arena key_arena;

    const struct gvds_batch *probes;
    size_t position; /* in `probes`, or among the leftovers */
    bool is_searching, has_match;
    uint64_t hash;
    size_t candidate;
    unsigned tries;
};

static bool init(struct gvds_operator *op)
{
    struct join *join = (struct join *)op;
    join->key_width = join->table.key_width = op->node->keys[GVDS_BUILD].count;
    for (size_t side = 0; side < 2; side++)
        join->widths[side] = op->node->inputs.items[side]->columns.count;
    join->table.rows.width = join->key_width + join->widths[GVDS_BUILD];
    join->entry = GVDS_NEW_ARRAY(&op->run->arena, struct gvds_value, join->table.rows.width);
    return join->entry;
}

/* Leaves the row's keys in `entry`, and their hash in `hash`. */
static bool read_keys(struct join *join, size_t side, const struct gvds_value *row, bool *has_null)
{
    struct gvds_eval eval = gvds_run_eval(join->op.run, &join->key_arena);
    eval.row = row;
    if (!gvds_eval_all(&eval, join->op.node->keys[side], join->entry))
        return false;
    *has_null = false;
    for (size_t i = 0; i < join->key_width; i++)
        *has_null |= gvds_is_null(&join->entry[i]);
    join->hash = gvds_row_hash(join->entry, join->key_width);
    return true;
}

static void drop_table(struct join *join)
{
    gvds_row_table_free(&join->table);
    join->is_whole = false;
}

static bool deal_table(struct join *join)
{
    for (size_t i = 0; i < join->table.rows.count; i++) {
        const struct gvds_value *entry = gvds_batch_row(&join->table.rows, i);
        if (!gvds_spill_deal(&join->spill, &join->op, GVDS_BUILD, entry + join->key_width,
                             gvds_row_hash(entry, join->key_width)))
            return false;
    }
    drop_table(join);
    return true;
}

/* Reads one side into the table or, once `is_dealing`, into partitions. */
static bool load_side(struct join *join, size_t side, bool *is_dealing)
{
    struct gvds_operator *op = &join->op;
    const struct gvds_batch *rows;
    while ((rows = gvds_spill_read(&join->spill, op, side)) && rows->count) {
        gvds_arena_reset(&join->key_arena);
        for (size_t i = 0; i < rows->count; i++) {
            const struct gvds_value *row = gvds_batch_row(rows, i);
            bool has_null;
            if (!read_keys(join, side, row, &has_null))
                return false;
            if (has_null && !op->node->keeps[side])
                continue;
            if (!*is_dealing)
                memcpy(join->entry + join->key_width, row, rows->width * sizeof *row);
            if (!(*is_dealing ? gvds_spill_deal(&join->spill, op, side, row, join->hash)
                              : gvds_row_table_add(&join->table, join->entry, join->hash)))
                return false;
        }
        if (!*is_dealing && join->key_width && gvds_spill_can_deal(&join->spill) &&
            gvds_row_table_bytes(&join->table) > gvds_operator_memory(op)) {
            *is_dealing = true;
            if (!deal_table(join))
                return false;
        }
    }
    return rows;
}

static bool build(struct join *join)
{
    const bool *keeps = join->op.node->keeps;
    bool is_dealing = false;
    if (!join->is_whole && !load_side(join, GVDS_BUILD, &is_dealing))
        return false;
    if (is_dealing && !load_side(join, GVDS_PROBE, &is_dealing))
        return false;
    join->is_whole = !is_dealing && !join->spill.current.depth;
    bool is_useless = is_dealing || (!join->table.rows.count && !keeps[GVDS_PROBE]);
    join->phase = is_useless ? JOIN_LEFTOVERS : JOIN_PROBE;
    if (join->is_whole && !is_useless &&
        !gvds_scan_narrow(join->op.inputs[GVDS_PROBE], &join->table.rows))
        return false;
    join->probes = NULL;
    join->position = 0;
    free(join->is_matched);
    join->is_matched = keeps[GVDS_BUILD] ? calloc(join->table.rows.count + 1, sizeof(bool)) : NULL;
    return join->is_matched || !keeps[GVDS_BUILD];
}

/* Adds a joined row. A side that is NULL gives NULLs. */
static struct gvds_value *emit(struct join *join, const struct gvds_value *probe, size_t candidate)
{
    struct gvds_value *row = gvds_batch_add(&join->op.out);
    if (!row)
        return NULL;
    const struct gvds_value *built =
        candidate == GVDS_NO_ROW ? NULL
                                 : gvds_batch_row(&join->table.rows, candidate) + join->key_width;
    for (size_t i = 0; i < join->widths[GVDS_PROBE]; i++)
        row[i] = probe ? probe[i] : GVDS_NULL;
    for (size_t i = 0; i < join->widths[GVDS_BUILD]; i++)
        row[join->widths[GVDS_PROBE] + i] = built ? built[i] : GVDS_NULL;
    return row;
}

static bool try_candidate(struct join *join, const struct gvds_value *probe, struct gvds_eval *eval)
{
    struct gvds_operator *op = &join->op;
    bool holds = true;
    eval->row = emit(join, probe, join->candidate);
    if (!eval->row ||
        (op->node->exprs.count && !gvds_eval_conditions(eval, op->node->exprs, &holds)))
        return false;
    op->out.count -= !holds;
    join->has_match |= holds;
    if (holds && join->is_matched)
        join->is_matched[join->candidate] = true;
    join->candidate = gvds_row_table_find(&join->table, join->entry, join->hash, join->candidate);
    if (++join->tries % TRIES_BETWEEN_CHECKS)
        return true;
    gvds_arena_reset(eval->arena);
    return gvds_call_check(op->run->call);
}

/* Goes on through the batch of probes until it ends or the output is full. */
static bool probe_batch(struct join *join)
{
    struct gvds_batch *out = &join->op.out;
    struct gvds_eval eval = gvds_run_eval(join->op.run, &out->arena);
    for (; join->position < join->probes->count; join->position++) {
        const struct gvds_value *probe = gvds_batch_row(join->probes, join->position);
        if (!join->is_searching) {
            bool has_null;
            if (!read_keys(join, GVDS_PROBE, probe, &has_null))
                return false;
            join->has_match = false;
            join->candidate =
                has_null ? GVDS_NO_ROW
                         : gvds_row_table_find(&join->table, join->entry, join->hash, GVDS_NO_ROW);
        }
        while ((join->is_searching = join->candidate != GVDS_NO_ROW)) {
            if (gvds_batch_is_full(out))
                return true;
            if (!try_candidate(join, probe, &eval))
                return false;
        }
        if (!join->has_match && join->op.node->keeps[GVDS_PROBE] && !emit(join, probe, GVDS_NO_ROW))
            return false;
    }
    return true;
}

static bool probe(struct join *join)
{
    if (!join->probes || join->position == join->probes->count) {
        gvds_arena_reset(&join->key_arena);
        join->probes = gvds_spill_read(&join->spill, &join->op, GVDS_PROBE);
        join->position = 0;
    }
    if (join->probes && !join->probes->count)
        join->phase = JOIN_LEFTOVERS;
    return join->probes && probe_batch(join);
}

static bool emit_leftovers(struct join *join)
{
    struct gvds_batch *out = &join->op.out;
    for (; join->is_matched && join->position < join->table.rows.count && !gvds_batch_is_full(out);
         join->position++)
        if (!join->is_matched[join->position] && !emit(join, NULL, join->position))
            return false;
    if (out->count)
        return true;
    join->phase = gvds_spill_advance(&join->spill) ? JOIN_BUILD : JOIN_DONE;
    if (!join->is_whole)
        drop_table(join);
    return true;
}

static const struct gvds_batch *next(struct gvds_operator *op)
{
    static bool (*const phases[])(struct join *) = {build, probe, emit_leftovers};
    struct join *join = (struct join *)op;
    while (!op->out.count && join->phase != JOIN_DONE)
        if (!phases[join->phase](join))
            return NULL;
    return &op->out;
}

static void reset(struct gvds_operator *op, enum gvds_reset reset)
{
    struct join *join = (struct join *)op;
    if (reset == GVDS_RESET_ALL || !join->is_whole ||
        op->node->inputs.items[GVDS_BUILD]->is_correlated) {
        drop_table(join);
        gvds_spill_free(&join->spill);
        gvds_arena_free(&join->key_arena);
    }
    free(join->is_matched);
    join->is_matched = NULL;
    join->is_searching = false;
    join->phase = JOIN_BUILD;
}

const struct gvds_operator_class gvds_join_class = {sizeof(struct join), true, init, next, reset};
