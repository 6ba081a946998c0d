/* The statements that one link keeps prepared: the most recently used, by their program's id. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    GVDS_SQL_PREPARED_COUNT = 64
};

/* All zeros is empty. The statements are the backend's own, which frees all `count` at the end. */
struct gvds_sql_prepared {
    size_t count;
    struct gvds_sql_prepared_entry {
        uint64_t id;
        void *statement;
    } entries[GVDS_SQL_PREPARED_COUNT]; /* the most recent first */
};

/* NULL if there is none. */
void *gvds_sql_prepared_find(struct gvds_sql_prepared *prepared, uint64_t id);
/* Adds a new id. Returns the statement that made room for it, for the caller to free, or NULL. */
void *gvds_sql_prepared_add(struct gvds_sql_prepared *prepared, uint64_t id, void *statement);
/* Returns the statement for the caller to free, or NULL. */
void *gvds_sql_prepared_remove(struct gvds_sql_prepared *prepared, uint64_t id);
