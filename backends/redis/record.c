/* A record is a header, then the key, the value and the origin. */
#include "backends/redis/redis.h"
#include "base/expr/cast.h"
#include "base/expr/scan.h"

struct header {
    uint32_t key_size, value_size;
    uint32_t has_origin;
};

struct redis_record redis_record_open(const struct gvds_value *record)
{
    struct header header;
    memcpy(&header, record->bytes, sizeof header);
    const char *key = record->bytes + sizeof header, *value = key + header.key_size;
    const char *origin = value + header.value_size, *end = record->bytes + record->size;
    struct redis_record opened = {.key = gvds_bytes(GVDS_BINARY, key, header.key_size),
                                  .value = gvds_bytes(GVDS_BINARY, value, header.value_size)};
    if (header.has_origin)
        opened.origin = gvds_bytes(GVDS_BINARY, origin, (size_t)(end - origin));
    return opened;
}

static bool seal(const struct redis_record *record, struct gvds_value *sealed,
                 struct gvds_arena *arena)
{
    struct header header = {record->key.size, record->value.size, !gvds_is_null(&record->origin)};
    size_t size = sizeof header + record->key.size + record->value.size + record->origin.size;
    char *bytes = gvds_arena_bytes(arena, size);
    if (!bytes)
        return false;
    char *end = mempcpy(bytes, &header, sizeof header);
    end = gvds_put_bytes(end, record->key.bytes, record->key.size);
    end = gvds_put_bytes(end, record->value.bytes, record->value.size);
    gvds_put_bytes(end, record->origin.bytes, record->origin.size);
    *sealed = gvds_bytes(GVDS_BINARY, bytes, size);
    return true;
}

bool redis_record_column(struct gvds_site *site, const struct gvds_table *table,
                         const struct redis_record *record, size_t column, struct gvds_value *value,
                         struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (column == REDIS_RECORD)
        return seal(record, value, arena);
    const struct gvds_column *described = &table->columns.items[column];
    *value = column == REDIS_KEY ? record->key : record->value;
    value->kind = described->type.kind;
    if (value->kind == GVDS_BINARY || gvds_utf8_is_valid(value->bytes, value->size))
        return true;
    struct gvds_value key = record->key;
    key.kind = gvds_utf8_is_valid(key.bytes, key.size) ? GVDS_TEXT : GVDS_BINARY;
    return gvds_misfits_note(&site->misfits, table->name, described->name,
                             GVDS_SEEN(GVDS_BINARY)) &&
           gvds_misfit_fail(diag, table, column, &key, "bytes that are not UTF-8");
}

bool redis_fail_null(const struct gvds_table *table, size_t column, struct gvds_diag *diag)
{
    return gvds_fail(diag, GVDS_STATE_CONSTRAINT, "column \"%s\" of %s cannot be NULL",
                     table->columns.items[column].name, table->name);
}

static bool edit(const struct gvds_table *table, struct gvds_indexes columns,
                 const struct gvds_value *values, struct gvds_value *record, struct gvds_value *key,
                 struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct redis_record edited = {0};
    if (!gvds_is_null(record))
        edited = redis_record_open(record);
    for (size_t i = 0; i < columns.count; i++)
        *(columns.items[i] == REDIS_KEY ? &edited.key : &edited.value) = values[i];
    if (gvds_is_null(&edited.key) || gvds_is_null(&edited.value))
        return redis_fail_null(table, gvds_is_null(&edited.key) ? REDIS_KEY : REDIS_VALUE, diag);
    if (!seal(&edited, record, arena))
        return false;
    *key = redis_record_open(record).key;
    key->kind = table->columns.items[REDIS_KEY].type.kind;
    return true;
}

static bool read_column(struct gvds_site *site, const struct gvds_table *table,
                        const struct gvds_value *record, size_t column, struct gvds_value *value,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct redis_record opened = redis_record_open(record);
    return redis_record_column(site, table, &opened, column, value, arena, diag);
}

const struct gvds_record_methods redis_record_methods = {
    .edit = edit,
    .read = read_column,
    .store = redis_store,
};
