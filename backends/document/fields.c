#include "backends/document/fields.h"

#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/limits.h"

enum {
    SHOWN_KEY_BYTES = 200
};

enum gvds_kind gvds_seen_kind(uint32_t seen)
{
    const uint32_t integers = GVDS_SEEN(GVDS_INT16) | GVDS_SEEN(GVDS_INT32) | GVDS_SEEN(GVDS_INT64);
    const uint32_t floats = GVDS_SEEN(GVDS_FLOAT32) | GVDS_SEEN(GVDS_FLOAT64);
    uint32_t kinds = seen & (GVDS_SEEN_LONG_INTEGER - 1) & ~GVDS_SEEN(GVDS_UNKNOWN);
    if (!kinds)
        return GVDS_TEXT;
    if (!(kinds & (kinds - 1)))
        return (enum gvds_kind)__builtin_ctz(kinds);
    if (!(kinds & ~integers))
        return GVDS_INT64;
    if (!(kinds & ~(integers | floats)) && !(seen & GVDS_SEEN_LONG_INTEGER))
        return GVDS_FLOAT64;
    if (!(kinds & ~(integers | floats | GVDS_SEEN(GVDS_DECIMAL))))
        return GVDS_DECIMAL;
    return kinds & GVDS_SEEN(GVDS_JSON) ? GVDS_JSON : GVDS_TEXT;
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *find_slot(const struct gvds_fields *fields, const char *name, size_t size)
{
    struct gvds_value text = gvds_bytes(GVDS_TEXT, name, size);
    for (size_t at = gvds_value_hash(&text, 0);; at++) {
        uint32_t *slot = &fields->slots[at & (fields->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct gvds_field *field = &fields->list.items[*slot - 1];
        if (field->size == size && memcmp(field->name, name, size) == 0)
            return slot;
    }
}

struct gvds_field *gvds_fields_find(const struct gvds_fields *fields, const char *name, size_t size)
{
    uint32_t position = fields->slot_count ? *find_slot(fields, name, size) : 0;
    return position ? &fields->list.items[position - 1] : NULL;
}

static bool make_room(struct gvds_fields *fields, struct gvds_arena *arena)
{
    if (fields->list.count * 2 < fields->slot_count)
        return true;
    size_t count = fields->slot_count ? fields->slot_count * 2 : 16;
    uint32_t *slots = GVDS_NEW_ARRAY(arena, uint32_t, count);
    if (!slots)
        return false;
    fields->slots = slots;
    fields->slot_count = count;
    for (size_t i = 0; i < fields->list.count; i++)
        *find_slot(fields, fields->list.items[i].name, fields->list.items[i].size) = i + 1;
    return true;
}

struct gvds_field *gvds_fields_note(struct gvds_fields *fields, const char *name, size_t size,
                                    uint32_t seen, struct gvds_arena *arena)
{
    if (!make_room(fields, arena))
        return NULL;
    uint32_t *slot = find_slot(fields, name, size);
    if (!*slot) {
        struct gvds_field added = {gvds_arena_text(arena, name, size), size, 0};
        if (!added.name || !GVDS_APPEND(arena, fields->list, added))
            return NULL;
        *slot = fields->list.count;
    }
    struct gvds_field *field = &fields->list.items[*slot - 1];
    field->seen |= seen;
    return field;
}

void gvds_misfits_init(struct gvds_misfits *misfits)
{
    *misfits = (struct gvds_misfits){0};
    gvds_mutex_init(&misfits->mutex);
}

void gvds_misfits_free(struct gvds_misfits *misfits)
{
    gvds_mutex_free(&misfits->mutex);
    gvds_arena_free(&misfits->arena);
}

static struct gvds_fields *find_table(struct gvds_misfits *misfits, const char *table)
{
    struct gvds_field *name = gvds_fields_find(&misfits->names, table, strlen(table));
    return name ? &misfits->tables.items[name - misfits->names.list.items] : NULL;
}

static struct gvds_fields *add_table(struct gvds_misfits *misfits, const char *table)
{
    if (!GVDS_APPEND(&misfits->arena, misfits->tables, (struct gvds_fields){0}))
        return NULL;
    if (!gvds_fields_note(&misfits->names, table, strlen(table), 0, &misfits->arena))
        misfits->tables.count--;
    return find_table(misfits, table);
}

bool gvds_misfits_note(struct gvds_misfits *misfits, const char *table, const char *field,
                       uint32_t seen)
{
    size_t size = strlen(field);
    gvds_mutex_lock(&misfits->mutex);
    struct gvds_fields *fields = find_table(misfits, table);
    if (!fields)
        fields = add_table(misfits, table);
    bool is_full =
        fields && fields->list.count >= GVDS_MAX_COLUMNS && !gvds_fields_find(fields, field, size);
    bool ok = is_full || (fields && gvds_fields_note(fields, field, size, seen, &misfits->arena));
    gvds_mutex_unlock(&misfits->mutex);
    return ok;
}

bool gvds_misfits_recall(struct gvds_misfits *misfits, const char *table,
                         struct gvds_fields *fields, struct gvds_arena *arena)
{
    bool ok = true;
    gvds_mutex_lock(&misfits->mutex);
    const struct gvds_fields *known = find_table(misfits, table);
    if (known)
        GVDS_EACH(field, known->list)
            ok = ok && (!field->seen ||
                        gvds_fields_note(fields, field->name, field->size, field->seen, arena));
    gvds_mutex_unlock(&misfits->mutex);
    return ok;
}

void gvds_misfits_forget(struct gvds_misfits *misfits, const char *table)
{
    gvds_mutex_lock(&misfits->mutex);
    struct gvds_fields *fields = find_table(misfits, table);
    if (fields) /* the names stay, so that noting them again takes no more memory */
        GVDS_EACH(field, fields->list)
            field->seen = 0;
    gvds_mutex_unlock(&misfits->mutex);
}

bool gvds_misfit_fail(struct gvds_diag *diag, const struct gvds_table *table, size_t column,
                      const struct gvds_value *key, const char *found)
{
    struct gvds_buffer text = {0};
    if (gvds_is_null(key))
        gvds_buffer_add_string(&text, "NULL");
    else
        gvds_value_write(&text, key);
    size_t shown = text.size < SHOWN_KEY_BYTES ? text.size : SHOWN_KEY_BYTES;
    while (shown && shown < text.size && (text.bytes[shown] & 0xC0) == 0x80)
        shown--;
    const struct gvds_column *described = &table->columns.items[column];
    if (gvds_buffer_string(&text))
        gvds_fail(diag, GVDS_STATE_BAD_CAST,
                  "column \"%s\" of %s is %s, but the row with key %.*s holds %s; the next "
                  "execution will see a wider type",
                  described->name, table->name, gvds_kind_name(described->type.kind), (int)shown,
                  text.bytes, found);
    gvds_buffer_free(&text);
    return false;
}
