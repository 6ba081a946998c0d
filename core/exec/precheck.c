#include "core/exec/precheck.h"

#include "base/expr/compare.h"
#include "core/exec/exchange.h"
#include "core/plan/plan.h"

enum {
    VALUES_PER_LOOK_UP = 5000
};

static bool look_up_some(struct gvds_exchange *exchange, struct gvds_row_table *stored,
                         struct gvds_call *call)
{
    struct gvds_batch rows = {0};
    bool done = false, ok = exchange->program && gvds_exchange_start(exchange, call);
    while (ok && !done && (ok = gvds_exchange_next(exchange, &rows, &done, call))) {
        for (size_t i = 0; ok && i < rows.count; i++)
            ok = gvds_row_table_add(stored, gvds_batch_row(&rows, i),
                                    gvds_row_hash(gvds_batch_row(&rows, i), 1));
        if (!ok && !done)
            gvds_exchange_cancel(exchange);
    }
    gvds_batch_free(&rows);
    return ok;
}

bool gvds_look_up_records(struct gvds_source *source, const struct gvds_table *table, size_t column,
                          const struct gvds_batch *values, struct gvds_row_table *stored,
                          struct gvds_call *call)
{
    bool ok = true;
    stored->rows.width = 2;
    stored->key_width = 1;
    for (size_t first = 0; ok && first < values->count; first += VALUES_PER_LOOK_UP) {
        size_t left = values->count - first,
               count = left < VALUES_PER_LOOK_UP ? left : VALUES_PER_LOOK_UP;
        struct gvds_arena arena = {0};
        struct gvds_batch params = {count, 1, .values = values->values + first};
        struct gvds_exchange exchange = {
            source, gvds_compile_look_up(source, table, column, count, &arena, &call->diag),
            &params, 2, .is_repeatable = true};
        ok = look_up_some(&exchange, stored, call);
        gvds_arena_free(&arena);
    }
    return ok;
}

struct check {
    struct gvds_overlay *overlay;
    struct gvds_pending_table *pending;
    const struct gvds_index *index;
    /* The index's values, then the number of a pending row that has, or once had, them. */
    struct gvds_row_table *claims;
    struct gvds_arena arena;
    struct gvds_call *call;
};

/* Sets `values`, with room for one more, or to NULL if the record has none or one is NULL. */
static bool read_values(struct check *check, const struct gvds_value *record,
                        struct gvds_value **values)
{
    struct gvds_source *source = check->overlay->source;
    struct gvds_value *read =
        GVDS_NEW_ARRAY(&check->arena, struct gvds_value, check->index->columns.count + 1);
    *values = gvds_is_null(record) ? NULL : read;
    for (size_t i = 0; *values && i < check->index->columns.count; i++) {
        if (!gvds_source_backend(source)->records->read(
                source->endpoint->site, check->pending->table, record,
                check->index->columns.items[i], &read[i], &check->arena, &check->call->diag))
            return false;
        *values = gvds_is_null(&read[i]) ? NULL : read;
    }
    return read;
}

static bool same_values(const struct gvds_value *a, const struct gvds_value *b, size_t count)
{
    while (a && b && count && gvds_value_equal(&a[count - 1], &b[count - 1]))
        count--;
    return !count;
}

/* Fails if a pending row other than `own` has these values now. */
static bool check_unclaimed(struct check *check, const struct gvds_value *values, size_t own)
{
    const struct gvds_row_table *claims = check->claims;
    uint64_t hash = gvds_row_hash(values, claims->key_width);
    for (size_t claim = GVDS_NO_ROW;
         (claim = gvds_row_table_find(claims, values, hash, claim)) != GVDS_NO_ROW;) {
        size_t row = (size_t)gvds_batch_row(&claims->rows, claim)[claims->key_width].integer;
        struct gvds_value *current;
        if (row == own || !check->pending->rows.items[row].is_live)
            continue;
        if (!read_values(check, &check->pending->rows.items[row].after, &current))
            return false;
        if (same_values(current, values, claims->key_width))
            return gvds_fail_duplicate(check->overlay->source, check->pending->table,
                                       check->index->columns.items[0], values, &check->call->diag);
    }
    return true;
}

/* Claims the row's values, and adds the first to `wanted` unless the source has it in this row. */
static bool claim(struct check *check, size_t row, struct gvds_batch *wanted)
{
    const struct gvds_pending_row *pending = &check->pending->rows.items[row];
    size_t width = check->claims->key_width;
    struct gvds_value *values, *stored;
    if (!read_values(check, &pending->after, &values) ||
        !read_values(check, &pending->before, &stored))
        return false;
    if (!values)
        return true;
    values[width] = gvds_integer(GVDS_INT64, (int64_t)row);
    return check_unclaimed(check, values, row) &&
           gvds_row_table_add(check->claims, values, gvds_row_hash(values, width)) &&
           (same_values(values, stored, width) || gvds_batch_add_borrowed(wanted, values));
}

static bool check_index(struct check *check)
{
    struct gvds_batch wanted = {.width = 1};
    struct gvds_row_table stored = {0};
    bool ok = true;
    check->claims->key_width = check->index->columns.count;
    check->claims->rows.width = check->index->columns.count + 1;
    GVDS_EACH(undo, check->overlay->undos)
        ok = ok && (undo->table != check->pending || claim(check, undo->row, &wanted));
    ok = ok && gvds_look_up_records(check->overlay->source, check->pending->table,
                                    check->index->columns.items[0], &wanted, &stored, check->call);
    for (size_t i = 0; ok && i < stored.rows.count; i++) {
        const struct gvds_value *row = gvds_batch_row(&stored.rows, i);
        struct gvds_value *values;
        ok = gvds_pending_row(check->pending, row) ||
             (read_values(check, row + 1, &values) &&
              (!values || check_unclaimed(check, values, GVDS_NO_ROW)));
    }
    gvds_row_table_free(&stored);
    gvds_batch_free(&wanted);
    gvds_arena_free(&check->arena);
    return ok;
}

static bool follows_from_key(const struct gvds_table *table, const struct gvds_index *index)
{
    size_t key = table->identity.items[0];
    return index->columns.items[0] == key ||
           (index->primary && table->columns.items[key].flags & GVDS_COLUMN_READ_ONLY);
}

bool gvds_overlay_check_unique(struct gvds_overlay *overlay, struct gvds_call *call)
{
    GVDS_EACH(pending, overlay->tables) {
        const struct gvds_table *table = (*pending)->table;
        for (size_t i = 0; i < table->indexes.count && i < (*pending)->claims.count; i++) {
            const struct gvds_index *index = &table->indexes.items[i];
            struct check check = {overlay, *pending, index, &(*pending)->claims.items[i],
                                  .call = call};
            if (index->unique && index->columns.count && !follows_from_key(table, index) &&
                !check_index(&check))
                return false;
        }
    }
    return true;
}
