#include "backends/sql/prepared.h"

#include <string.h>

static void put_first(struct gvds_sql_prepared *prepared, size_t vacant,
                      struct gvds_sql_prepared_entry entry)
{
    memmove(prepared->entries + 1, prepared->entries, vacant * sizeof entry);
    prepared->entries[0] = entry;
}

void *gvds_sql_prepared_find(struct gvds_sql_prepared *prepared, uint64_t id)
{
    for (size_t i = 0; i < prepared->count; i++) {
        if (prepared->entries[i].id == id) {
            put_first(prepared, i, prepared->entries[i]);
            return prepared->entries[0].statement;
        }
    }
    return NULL;
}

void *gvds_sql_prepared_add(struct gvds_sql_prepared *prepared, uint64_t id, void *statement)
{
    void *evicted = NULL;
    if (prepared->count == GVDS_SQL_PREPARED_COUNT)
        evicted = prepared->entries[--prepared->count].statement;
    put_first(prepared, prepared->count++, (struct gvds_sql_prepared_entry){id, statement});
    return evicted;
}

void *gvds_sql_prepared_remove(struct gvds_sql_prepared *prepared, uint64_t id)
{
    void *statement = gvds_sql_prepared_find(prepared, id);
    if (statement) {
        prepared->count--;
        memmove(prepared->entries, prepared->entries + 1,
                prepared->count * sizeof *prepared->entries);
    }
    return statement;
}
