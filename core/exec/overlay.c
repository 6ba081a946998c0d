#include "core/exec/overlay.h"

#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/limits.h"

struct gvds_pending_table *gvds_overlay_find(const struct gvds_overlay *overlay,
                                             const struct gvds_source *source,
                                             const struct gvds_table *table)
{
    GVDS_EACH(pending, overlay->tables)
        if (overlay->source == source && strcmp((*pending)->table->name, table->name) == 0 &&
            strcmp((*pending)->table->schema, table->schema) == 0)
            return *pending;
    return NULL;
}

struct gvds_pending_row *gvds_pending_row(const struct gvds_pending_table *table,
                                          const struct gvds_value *key)
{
    size_t index = gvds_row_table_find(&table->keys, key, gvds_row_hash(key, 1), GVDS_NO_ROW);
    return index != GVDS_NO_ROW && table->rows.items[index].is_live ? &table->rows.items[index]
                                                                    : NULL;
}

bool gvds_fail_duplicate(const struct gvds_source *source, const struct gvds_table *table,
                         size_t column, const struct gvds_value *value, struct gvds_diag *diag)
{
    struct gvds_buffer text = {0};
    gvds_value_write(&text, value);
    if (gvds_buffer_string(&text))
        gvds_fail(diag, GVDS_STATE_CONSTRAINT,
                  "source \"%s\": duplicate key in table \"%s\", for the row whose %s is %.200s",
                  source->name, table->name, table->columns.items[column].name, text.bytes);
    gvds_buffer_free(&text);
    return false;
}

/* The overlay keeps the widest form of the table, so that new fields can be read back. */
static struct gvds_pending_table *
open_table(struct gvds_overlay *overlay, struct gvds_source *source, const struct gvds_table *table)
{
    struct gvds_pending_table *pending = gvds_overlay_find(overlay, source, table);
    if (pending && table->columns.count <= pending->table->columns.count)
        return pending;
    struct gvds_table *copy = gvds_table_copy(table, &overlay->arena);
    if (!copy)
        return NULL;
    if (!pending && !((pending = GVDS_NEW(&overlay->arena, struct gvds_pending_table)) &&
                      GVDS_APPEND(&overlay->arena, overlay->tables, pending)))
        return NULL;
    overlay->source = source;
    pending->table = copy;
    pending->keys.key_width = pending->keys.rows.width = 1;
    while (pending->claims.count < table->indexes.count)
        if (!GVDS_APPEND(&overlay->arena, pending->claims, (struct gvds_row_table){0}))
            return NULL;
    return pending;
}

/* `stored` is the record that the source has, in case nothing is pending for the key yet. */
static bool put(struct gvds_overlay *overlay, struct gvds_pending_table *table,
                const struct gvds_value *key, struct gvds_value stored, struct gvds_value after)
{
    size_t index;
    bool is_new;
    if ((table->rows.count == table->keys.rows.count &&
         !GVDS_APPEND(&overlay->arena, table->rows, (struct gvds_pending_row){0})) ||
        !gvds_row_table_include(&table->keys, key, &index, &is_new))
        return false;
    struct gvds_pending_row *row = &table->rows.items[index];
    if (!gvds_value_keep(&after, &overlay->arena) ||
        (!row->is_live && !gvds_value_keep(&stored, &overlay->arena)) ||
        !GVDS_APPEND(&overlay->arena, overlay->undos, (struct gvds_undo){table, index, *row}))
        return false;
    *row = (struct gvds_pending_row){true, row->is_live ? row->before : stored, .after = after};
    return true;
}

static bool insert(struct gvds_overlay *overlay, struct gvds_pending_table *table,
                   const struct gvds_value *key, struct gvds_value record, struct gvds_diag *diag)
{
    const struct gvds_pending_row *row = gvds_pending_row(table, key);
    return row && !gvds_is_null(&row->after)
               ? gvds_fail_duplicate(overlay->source, table->table, table->table->identity.items[0],
                                     key, diag)
               : put(overlay, table, key, GVDS_NULL, record);
}

struct edit {
    struct gvds_overlay *overlay;
    struct gvds_pending_table *pending;
    enum gvds_request_kind kind;
    const struct gvds_table *table;
    struct gvds_indexes columns;
    bool makes_keys_up;
    struct gvds_arena scratch;
    struct gvds_diag *diag;
};

static bool write_row(struct edit *edit, const struct gvds_value *row)
{
    struct gvds_overlay *overlay = edit->overlay;
    bool is_insert = edit->kind == GVDS_REQUEST_INSERT;
    const struct gvds_value *identity = row + edit->columns.count;
    struct gvds_value record = is_insert ? GVDS_NULL : identity[1], key = GVDS_NULL;
    size_t first_error = edit->diag->errors;
    if (edit->kind != GVDS_REQUEST_DELETE &&
        !gvds_source_backend(overlay->source)
             ->records->edit(edit->table, edit->columns, row, &record, &key, &edit->scratch,
                             edit->diag))
        return gvds_source_blame(overlay->source, edit->diag, first_error);
    if (is_insert && !insert(overlay, edit->pending, &key, record, edit->diag))
        return false;
    if (is_insert) {
        gvds_pending_row(edit->pending, &key)->is_key_new = edit->makes_keys_up;
        return true;
    }
    /* An earlier row of this statement has moved onto this one's key. */
    const struct gvds_pending_row *current = gvds_pending_row(edit->pending, &identity[0]);
    if (current && !gvds_value_equal(&current->after, &identity[1]))
        return gvds_fail_duplicate(overlay->source, edit->table, edit->table->identity.items[0],
                                   &identity[0], edit->diag);
    bool stays = edit->kind == GVDS_REQUEST_UPDATE && key.kind == identity[0].kind &&
                 gvds_value_equal(&key, &identity[0]);
    return put(overlay, edit->pending, &identity[0], identity[1], stays ? record : GVDS_NULL) &&
           (stays || edit->kind == GVDS_REQUEST_DELETE ||
            insert(overlay, edit->pending, &key, record, edit->diag));
}

/* An unlisted column, like `_doc`, may hold the key. */
static bool makes_keys_up(const struct gvds_table *table, struct gvds_indexes assigned)
{
    size_t key = table->identity.items[0];
    GVDS_EACH(column, assigned)
        if (*column == key || table->columns.items[*column].flags & GVDS_COLUMN_UNLISTED)
            return false;
    return table->columns.items[key].flags & GVDS_COLUMN_AUTO;
}

static bool check_size(const struct gvds_overlay *overlay, struct gvds_diag *diag)
{
    size_t bytes = overlay->arena.held_bytes;
    int64_t limit_mb = overlay->source->limits->pending_writes_mb;
    GVDS_EACH(table, overlay->tables)
        bytes += gvds_row_table_bytes(&(*table)->keys);
    return bytes <= (size_t)limit_mb << 20 ||
           gvds_fail(diag, GVDS_STATE_PAST_LIMIT,
                     "source \"%s\" has no transactions, and the writes that wait for the commit "
                     "have passed %lld MB; commit in smaller steps, or raise pending_writes_mb",
                     overlay->source->name, (long long)limit_mb);
}

/* The first value of an untyped field settles its type. */
static void settle_types(const struct edit *edit, const struct gvds_value *row)
{
    for (size_t i = 0; i < edit->columns.count; i++) {
        const struct gvds_column *written = &edit->table->columns.items[edit->columns.items[i]];
        if (!(written->flags & GVDS_COLUMN_UNTYPED) || gvds_is_null(&row[i]))
            continue;
        struct gvds_column *kept = &edit->pending->table->columns.items[edit->columns.items[i]];
        kept->type = written->type;
        kept->flags &= ~(unsigned)GVDS_COLUMN_UNTYPED;
    }
}

bool gvds_overlay_write(struct gvds_overlay *overlay, struct gvds_source *source,
                        enum gvds_request_kind kind, const struct gvds_table *table,
                        struct gvds_indexes columns, const struct gvds_batch *rows,
                        struct gvds_diag *diag)
{
    struct edit edit = {overlay, open_table(overlay, source, table), kind,        table,
                        columns, makes_keys_up(table, columns),      .diag = diag};
    bool ok = edit.pending;
    for (size_t i = 0; ok && i < rows->count; i++) {
        gvds_arena_reset(&edit.scratch);
        settle_types(&edit, gvds_batch_row(rows, i));
        ok = write_row(&edit, gvds_batch_row(rows, i)) && check_size(overlay, diag);
    }
    gvds_arena_free(&edit.scratch);
    return ok;
}

static enum gvds_kind wider_kind(enum gvds_kind a, enum gvds_kind b)
{
    if (gvds_kind_is_number(a) && gvds_kind_is_number(b))
        return gvds_can_cast(a, b, GVDS_IMPLICIT) ? b : a;
    return a == b ? a : a == GVDS_JSON || b == GVDS_JSON ? GVDS_JSON : GVDS_TEXT;
}

static bool add_field(struct gvds_table *table, struct gvds_column field, struct gvds_arena *arena)
{
    GVDS_EACH(column, table->columns) {
        if (strcmp(column->name, field.name) != 0)
            continue;
        if (column->flags & GVDS_COLUMN_UNTYPED)
            column->type = field.type;
        else if (column->flags & GVDS_COLUMN_PENDING)
            column->type = gvds_type_of(wider_kind(column->type.kind, field.type.kind));
        column->flags &= ~(unsigned)GVDS_COLUMN_UNTYPED;
        return true;
    }
    struct gvds_column column = {gvds_arena_string(arena, field.name), .type = field.type,
                                 .flags = GVDS_COLUMN_PENDING};
    return table->columns.count >= GVDS_MAX_COLUMNS ||
           (column.name && GVDS_APPEND(arena, table->columns, column));
}

bool gvds_overlay_discover(struct gvds_overlay *overlay)
{
    struct gvds_arena scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < overlay->undos.count; i++) {
        struct gvds_pending_table *pending = overlay->undos.items[i].table;
        const struct gvds_value *record = &pending->rows.items[overlay->undos.items[i].row].after;
        struct gvds_columns found = {0};
        gvds_arena_reset(&scratch);
        ok = gvds_is_null(record) ||
             gvds_source_backend(overlay->source)
                 ->records->discover(pending->table, record, &found, &scratch);
        GVDS_EACH(field, found)
            ok = ok && add_field(pending->table, *field, &overlay->arena);
    }
    gvds_arena_free(&scratch);
    return ok;
}

void gvds_overlay_end_statement(struct gvds_overlay *overlay, bool is_kept)
{
    for (size_t i = overlay->undos.count; !is_kept && i--;) {
        const struct gvds_undo *undo = &overlay->undos.items[i];
        undo->table->rows.items[undo->row] = undo->was;
    }
    overlay->undos.count = 0;
}

void gvds_overlay_clear(struct gvds_overlay *overlay)
{
    GVDS_EACH(table, overlay->tables) {
        gvds_row_table_free(&(*table)->keys);
        GVDS_EACH(claims, (*table)->claims)
            gvds_row_table_free(claims);
    }
    gvds_arena_free(&overlay->arena);
    *overlay = (struct gvds_overlay){0};
}
