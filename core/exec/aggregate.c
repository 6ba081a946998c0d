/* Hash aggregation, and so DISTINCT. Past the memory limit, rows of new groups wait on disk. */
#include <stdalign.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/expr/function.h"
#include "core/exec/order.h"
#include "core/exec/row_table.h"
#include "core/exec/spill.h"

/*
 * One aggregate call. With DISTINCT or ORDER BY its arguments are gathered first, in rows of the
 * group's number, the arguments, then the sort keys.
 */
struct call {
    const struct gvds_expr *expr;
    size_t state_offset;
    struct gvds_value *row;
    struct gvds_row_table gathered;
    struct gvds_sort_keys order; /* over the gathered rows */
};

struct aggregate {
    struct gvds_operator op;
    struct GVDS_LIST(struct call) calls;
    size_t state_bytes; /* for all the calls of one group */
    struct gvds_value *keys;

    bool is_loaded;
    struct gvds_row_table groups;
    struct gvds_buffer states;
    struct gvds_arena kept, scratch;
    struct gvds_spill spill;
    size_t position;
};

static bool init_call(struct aggregate *aggregate, const struct gvds_expr *expr)
{
    struct gvds_arena *arena = &aggregate->op.run->arena;
    struct call call = {expr, aggregate->state_bytes, .gathered.key_width = 1 + expr->args.count};
    call.gathered.rows.width = call.gathered.key_width + expr->order.count;
    call.row = GVDS_NEW_ARRAY(arena, struct gvds_value, call.gathered.rows.width);
    GVDS_EACH(item, expr->order) {
        struct gvds_sort_key key = *item;
        key.expr =
            gvds_expr_slot(arena, key.expr->type, call.gathered.key_width + call.order.count);
        if (!key.expr || !GVDS_APPEND(arena, call.order, key))
            return false;
    }
    size_t size = gvds_aggregate_size(expr);
    aggregate->state_bytes += size + -size % alignof(max_align_t);
    return call.row && GVDS_APPEND(arena, aggregate->calls, call);
}

static bool init(struct gvds_operator *op)
{
    struct aggregate *aggregate = (struct aggregate *)op;
    aggregate->groups.key_width = aggregate->groups.rows.width = op->node->exprs.count;
    aggregate->keys = GVDS_NEW_ARRAY(&op->run->arena, struct gvds_value, op->node->exprs.count);
    GVDS_EACH(expr, op->node->aggregates)
        if (!init_call(aggregate, *expr))
            return false;
    return aggregate->keys;
}

static void *state_of(struct aggregate *aggregate, size_t group, const struct call *call)
{
    return aggregate->states.bytes + group * aggregate->state_bytes + call->state_offset;
}

static bool add_group(struct aggregate *aggregate, uint64_t hash)
{
    char *state = gvds_buffer_reserve(&aggregate->states, aggregate->state_bytes);
    if (!state)
        return false;
    memset(state, 0, aggregate->state_bytes);
    aggregate->states.size += aggregate->state_bytes;
    return gvds_row_table_add(&aggregate->groups, aggregate->keys, hash);
}

/* `eval` reads the input row, and `keeper` has the memory of the states. */
static bool feed(struct aggregate *aggregate, struct call *call, size_t group,
                 struct gvds_eval *eval, struct gvds_eval *keeper)
{
    const struct gvds_expr *expr = call->expr;
    struct gvds_value wanted = gvds_bool(true);
    if (expr->filter && !gvds_eval(eval, expr->filter, &wanted))
        return false;
    if (!gvds_is_true(&wanted))
        return true;
    call->row[0] = gvds_integer(GVDS_INT64, (int64_t)group);
    if (!gvds_eval_all(eval, expr->args, call->row + 1))
        return false;
    for (size_t i = 0; i < expr->order.count; i++)
        if (!gvds_eval(eval, expr->order.items[i].expr, &call->row[call->gathered.key_width + i]))
            return false;
    size_t index;
    bool is_new = true;
    if (expr->distinct ? !gvds_row_table_include(&call->gathered, call->row, &index, &is_new)
                       : expr->order.count && !gvds_batch_add_copy(&call->gathered.rows, call->row))
        return false;
    return !is_new || expr->order.count ||
           gvds_aggregate_add(keeper, expr, state_of(aggregate, group, call), call->row + 1);
}

static bool feed_in_order(struct aggregate *aggregate, const struct call *call,
                          struct gvds_eval *keeper)
{
    const struct gvds_value **rows = gvds_rows_in_order(call->order, &call->gathered.rows);
    bool ok = rows;
    for (size_t i = 0; ok && i < call->gathered.rows.count; i++)
        ok = gvds_aggregate_add(keeper, call->expr,
                                state_of(aggregate, (size_t)rows[i]->integer, call), rows[i] + 1);
    free(rows);
    return ok;
}

static bool is_past_limit(const struct aggregate *aggregate)
{
    size_t bytes = gvds_row_table_bytes(&aggregate->groups) + aggregate->states.capacity +
                   aggregate->kept.held_bytes;
    GVDS_EACH(call, aggregate->calls)
        bytes += gvds_row_table_bytes(&call->gathered);
    return bytes > gvds_operator_memory(&aggregate->op) && gvds_spill_can_deal(&aggregate->spill);
}

static bool take(struct aggregate *aggregate, const struct gvds_batch *input,
                 struct gvds_eval *keeper)
{
    struct gvds_operator *op = &aggregate->op;
    struct gvds_eval eval = gvds_run_eval(op->run, &aggregate->scratch);
    bool is_full = is_past_limit(aggregate);
    gvds_arena_reset(eval.arena);
    for (size_t i = 0; i < input->count; i++) {
        eval.row = gvds_batch_row(input, i);
        if (!gvds_eval_all(&eval, op->node->exprs, aggregate->keys))
            return false;
        uint64_t hash = gvds_row_hash(aggregate->keys, op->node->exprs.count);
        size_t group = gvds_row_table_find(&aggregate->groups, aggregate->keys, hash, GVDS_NO_ROW);
        if (group == GVDS_NO_ROW && is_full) {
            if (!gvds_spill_deal(&aggregate->spill, op, 0, eval.row, hash))
                return false;
            continue;
        }
        if (group == GVDS_NO_ROW && !add_group(aggregate, hash))
            return false;
        group = group == GVDS_NO_ROW ? aggregate->groups.rows.count - 1 : group;
        GVDS_EACH(call, aggregate->calls)
            if (!feed(aggregate, call, group, &eval, keeper))
                return false;
    }
    return true;
}

static bool load(struct aggregate *aggregate)
{
    struct gvds_operator *op = &aggregate->op;
    struct gvds_eval keeper = gvds_run_eval(op->run, &aggregate->kept);
    if (!op->node->exprs.count && !add_group(aggregate, gvds_row_hash(NULL, 0)))
        return false;
    const struct gvds_batch *input;
    while ((input = gvds_spill_read(&aggregate->spill, op, 0)) && input->count)
        if (!take(aggregate, input, &keeper))
            return false;
    GVDS_EACH(call, aggregate->calls)
        if (input && call->order.count && !feed_in_order(aggregate, call, &keeper))
            return false;
    aggregate->is_loaded = true;
    return input;
}

static void drop_groups(struct aggregate *aggregate)
{
    GVDS_EACH(call, aggregate->calls)
        gvds_row_table_free(&call->gathered);
    gvds_row_table_free(&aggregate->groups);
    gvds_buffer_free(&aggregate->states);
    gvds_arena_free(&aggregate->kept);
    gvds_arena_free(&aggregate->scratch);
    aggregate->is_loaded = false;
    aggregate->position = 0;
}

static bool emit(struct aggregate *aggregate, size_t group)
{
    struct gvds_eval eval = gvds_run_eval(aggregate->op.run, &aggregate->op.out.arena);
    struct gvds_value *row = gvds_batch_add(&aggregate->op.out);
    if (!row)
        return false;
    memcpy(row, gvds_batch_row(&aggregate->groups.rows, group),
           aggregate->groups.key_width * sizeof *row);
    row += aggregate->groups.key_width;
    GVDS_EACH(call, aggregate->calls)
        if (!gvds_aggregate_finish(&eval, call->expr, state_of(aggregate, group, call), row++))
            return false;
    return true;
}

static const struct gvds_batch *next(struct gvds_operator *op)
{
    struct aggregate *aggregate = (struct aggregate *)op;
    if (aggregate->is_loaded && aggregate->position == aggregate->groups.rows.count &&
        gvds_spill_advance(&aggregate->spill))
        drop_groups(aggregate);
    if (!aggregate->is_loaded && !load(aggregate))
        return NULL;
    while (aggregate->position < aggregate->groups.rows.count && !gvds_batch_is_full(&op->out))
        if (!emit(aggregate, aggregate->position++))
            return NULL;
    return &op->out;
}

static void reset(struct gvds_operator *op, enum gvds_reset reset)
{
    (void)reset;
    drop_groups((struct aggregate *)op);
    gvds_spill_free(&((struct aggregate *)op)->spill);
}

const struct gvds_operator_class gvds_aggregate_class = {sizeof(struct aggregate), true, init, next,
                                                         reset};
