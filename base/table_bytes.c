#include "base/table_bytes.h"

#define PLAIN(transfer, field) gvds_transfer_bytes(transfer, &(field), sizeof(field))
/* The count. When reading, also makes room for the items. */
#define LIST(transfer, list)                                                                       \
    transfer_list(transfer, &(list).items, &(list).count, sizeof *(list).items)

static const char *take(struct gvds_transfer *transfer, size_t size)
{
    transfer->has_failed |= size > (size_t)(transfer->end - transfer->at);
    if (transfer->has_failed)
        return NULL;
    transfer->at += size;
    return transfer->at - size;
}

void gvds_transfer_bytes(struct gvds_transfer *transfer, void *bytes, size_t size)
{
    if (transfer->out) {
        gvds_buffer_add(transfer->out, bytes, size);
        transfer->has_failed |= transfer->out->failed;
        return;
    }
    const char *from = take(transfer, size);
    if (from)
        memcpy(bytes, from, size);
}

static void transfer_string(struct gvds_transfer *transfer, const char **string)
{
    uint32_t size = transfer->out && *string ? (uint32_t)strlen(*string) + 1 : 0;
    PLAIN(transfer, size);
    if (!size)
        return;
    if (transfer->out)
        gvds_transfer_bytes(transfer, (char *)*string, size);
    else if ((*string = take(transfer, size)))
        transfer->has_failed |= (*string)[size - 1] != '\0';
}

static void transfer_list(struct gvds_transfer *transfer, void *items_address, size_t *count,
                          size_t item_size)
{
    gvds_transfer_bytes(transfer, count, sizeof *count);
    if (transfer->out)
        return;
    bool is_possible = *count <= (size_t)(transfer->end - transfer->at);
    void *items = is_possible ? gvds_arena_array(transfer->arena, *count, item_size) : NULL;
    memcpy(items_address, &items, sizeof items);
    transfer->has_failed |= !items;
}

static void transfer_indexes(struct gvds_transfer *transfer, struct gvds_indexes *indexes,
                             size_t column_count)
{
    LIST(transfer, *indexes);
    GVDS_EACH(index, *indexes) {
        PLAIN(transfer, *index);
        transfer->has_failed |= *index >= column_count;
    }
}

void gvds_transfer_entries(struct gvds_transfer *transfer, struct gvds_entries *entries)
{
    LIST(transfer, *entries);
    GVDS_EACH(entry, *entries) {
        transfer_string(transfer, &entry->schema);
        transfer_string(transfer, &entry->name);
        PLAIN(transfer, entry->is_view);
        PLAIN(transfer, entry->is_system);
        PLAIN(transfer, entry->search_rank);
    }
}

static void transfer_column(struct gvds_transfer *transfer, struct gvds_column *column)
{
    transfer_string(transfer, &column->name);
    transfer_string(transfer, &column->default_text);
    transfer_string(transfer, &column->native_type);
    transfer_string(transfer, &column->collation);
    PLAIN(transfer, column->type);
    PLAIN(transfer, column->flags);
    PLAIN(transfer, column->traits);
}

static void transfer_foreign_key(struct gvds_transfer *transfer, struct gvds_foreign_key *key,
                                 size_t column_count)
{
    transfer_string(transfer, &key->name);
    transfer_string(transfer, &key->target_schema);
    transfer_string(transfer, &key->target_table);
    transfer_indexes(transfer, &key->columns, column_count);
    LIST(transfer, key->target_columns);
    GVDS_EACH(name, key->target_columns)
        transfer_string(transfer, name);
    PLAIN(transfer, key->on_update);
    PLAIN(transfer, key->on_delete);
}

void gvds_transfer_table(struct gvds_transfer *transfer, struct gvds_table *table)
{
    transfer_string(transfer, &table->schema);
    transfer_string(transfer, &table->name);
    PLAIN(transfer, table->is_view);
    PLAIN(transfer, table->is_open);
    PLAIN(transfer, table->flags);
    PLAIN(transfer, table->rows);
    PLAIN(transfer, table->traits);
    LIST(transfer, table->columns);
    GVDS_EACH(column, table->columns)
        transfer_column(transfer, column);
    LIST(transfer, table->indexes);
    GVDS_EACH(index, table->indexes) {
        transfer_string(transfer, &index->name);
        transfer_indexes(transfer, &index->columns, table->columns.count);
        PLAIN(transfer, index->unique);
        PLAIN(transfer, index->primary);
    }
    LIST(transfer, table->foreign_keys);
    GVDS_EACH(key, table->foreign_keys)
        transfer_foreign_key(transfer, key, table->columns.count);
    transfer_indexes(transfer, &table->identity, table->columns.count);
}
