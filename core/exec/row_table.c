#include "core/exec/row_table.h"

#include <stdlib.h>

#include "base/expr/compare.h"

/* Links and buckets hold a row's number plus one, so that zero ends a chain. */
struct gvds_row_link {
    uint32_t hash, older;
};

uint64_t gvds_row_hash(const struct gvds_value *keys, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = gvds_value_hash(&keys[i], hash);
    return hash;
}

size_t gvds_row_table_find(const struct gvds_row_table *table, const struct gvds_value *keys,
                           uint64_t hash, size_t before)
{
    if (!table->bucket_count)
        return GVDS_NO_ROW;
    uint32_t link = before == GVDS_NO_ROW ? table->buckets[hash & (table->bucket_count - 1)]
                                          : table->links[before].older;
    for (; link; link = table->links[link - 1].older) {
        if (table->links[link - 1].hash != (uint32_t)hash)
            continue;
        const struct gvds_value *row = gvds_batch_row(&table->rows, link - 1);
        size_t same = 0;
        while (same < table->key_width && gvds_value_equal(&row[same], &keys[same]))
            same++;
        if (same == table->key_width)
            return link - 1;
    }
    return GVDS_NO_ROW;
}

static void chain(struct gvds_row_table *table, size_t row)
{
    uint32_t *bucket = &table->buckets[table->links[row].hash & (table->bucket_count - 1)];
    table->links[row].older = *bucket;
    *bucket = (uint32_t)row + 1;
}

static bool grow(struct gvds_row_table *table)
{
    size_t count = table->bucket_count ? table->bucket_count * 2 : 16;
    struct gvds_row_link *links =
        count <= UINT32_MAX ? realloc(table->links, count / 2 * sizeof *links) : NULL;
    if (!links)
        return false;
    table->links = links;
    uint32_t *buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    free(table->buckets);
    table->buckets = buckets;
    table->bucket_count = count;
    for (size_t row = 0; row < table->rows.count; row++)
        chain(table, row);
    return true;
}

bool gvds_row_table_add(struct gvds_row_table *table, const struct gvds_value *row, uint64_t hash)
{
    size_t index = table->rows.count;
    if ((index == table->bucket_count / 2 && !grow(table)) ||
        !gvds_batch_add_copy(&table->rows, row))
        return false;
    table->links[index].hash = (uint32_t)hash;
    chain(table, index);
    return true;
}

bool gvds_row_table_include(struct gvds_row_table *table, const struct gvds_value *row,
                            size_t *index, bool *is_new)
{
    uint64_t hash = gvds_row_hash(row, table->key_width);
    *index = gvds_row_table_find(table, row, hash, GVDS_NO_ROW);
    *is_new = *index == GVDS_NO_ROW;
    if (*is_new)
        *index = table->rows.count;
    return !*is_new || gvds_row_table_add(table, row, hash);
}

size_t gvds_row_table_bytes(const struct gvds_row_table *table)
{
    return gvds_batch_bytes(&table->rows) +
           table->bucket_count * (sizeof *table->buckets + sizeof *table->links / 2);
}

void gvds_row_table_free(struct gvds_row_table *table)
{
    gvds_batch_free(&table->rows);
    free(table->links);
    free(table->buckets);
    *table = (struct gvds_row_table){table->rows, .key_width = table->key_width};
}
