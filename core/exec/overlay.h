/*
 * A session's pending writes to a source without transactions. They wait here, by key, until the
 * commit, so that a rollback has nothing to undo at the source.
 */
#pragma once

#include "core/catalog/source.h"
#include "core/exec/row_table.h"

struct gvds_pending_row {
    bool is_live;             /* false once a failed statement has been undone */
    struct gvds_value before; /* the stored record, or NULL if there should be none */
    struct gvds_value after;  /* NULL if it is deleted */
    bool is_key_new;          /* made up by the backend, so the source cannot have it */
};

struct gvds_pending_table {
    struct gvds_table *table;
    struct gvds_row_table keys;
    struct GVDS_LIST(struct gvds_pending_row) rows; /* one for each key */
    struct GVDS_LIST(struct gvds_row_table) claims; /* one for each index; see precheck.c */
};

/* A row as it was before the current statement changed it. */
struct gvds_undo {
    struct gvds_pending_table *table;
    size_t row;
    struct gvds_pending_row was;
};

/* All zeros is empty. */
struct gvds_overlay {
    struct gvds_arena arena;
    struct gvds_source *source;
    struct GVDS_LIST(struct gvds_pending_table *) tables;
    struct GVDS_LIST(struct gvds_undo) undos;
};

/* NULL if nothing is pending for the table. */
struct gvds_pending_table *gvds_overlay_find(const struct gvds_overlay *overlay,
                                             const struct gvds_source *source,
                                             const struct gvds_table *table);
/* NULL unless a write to the key is pending. */
struct gvds_pending_row *gvds_pending_row(const struct gvds_pending_table *table,
                                          const struct gvds_value *key);

/* Applies a write to rows that are laid out as gvds_write_step says. */
bool gvds_overlay_write(struct gvds_overlay *overlay, struct gvds_source *source,
                        enum gvds_request_kind kind, const struct gvds_table *table,
                        struct gvds_indexes columns, const struct gvds_batch *rows,
                        struct gvds_diag *diag);
/* Gives the pending tables the fields that the current statement wrote, so that they can be read.
 */
bool gvds_overlay_discover(struct gvds_overlay *overlay);
/* Keeps or undoes the writes since the last call. */
void gvds_overlay_end_statement(struct gvds_overlay *overlay, bool is_kept);
void gvds_overlay_clear(struct gvds_overlay *overlay);
/* Posts 23000. */
bool gvds_fail_duplicate(const struct gvds_source *source, const struct gvds_table *table,
                         size_t column, const struct gvds_value *value, struct gvds_diag *diag);

/* commit.c */
/* Fails with 23000 if the current statement repeats a key, or the values of a unique index. */
bool gvds_overlay_check_statement(struct gvds_overlay *overlay, struct gvds_call *call);
/*
 * Stores everything. 40001 means that someone else got there first, and that nothing was stored.
 * `is_one_statement` says that the writes are all the current statement's, and not checked yet.
 */
bool gvds_overlay_commit(struct gvds_overlay *overlay, bool is_one_statement,
                         struct gvds_call *call);
