/* What is known of a table. Plain data, never changed once it is published. */
#pragma once

#include "base/list.h"
#include "base/value.h"

enum gvds_column_flags {
    GVDS_COLUMN_NOT_NULL = 1 << 0,
    GVDS_COLUMN_AUTO = 1 << 1,      /* the source numbers it when an INSERT leaves it out */
    GVDS_COLUMN_READ_ONLY = 1 << 2, /* generated */
    GVDS_COLUMN_UNLISTED = 1 << 3,  /* can be named, but `*` leaves it out */
    GVDS_COLUMN_INTERNAL = 1 << 4,  /* for the core alone: no statement or listing shows it */
    /* It stores exactly the value that it is assigned: no rounding, trimming or respelling. */
    GVDS_COLUMN_VERBATIM = 1 << 5,
    /* A field that has only ever been null, so the next write to it chooses its type. */
    GVDS_COLUMN_UNTYPED = 1 << 6,
    GVDS_COLUMN_PENDING = 1 << 7, /* a field that only the session's pending writes have */
};

struct gvds_column {
    const char *name;
    struct gvds_type type;
    unsigned flags;
    const char *default_text; /* as the source shows it, or NULL */
    /* Only the backend reads these. */
    const char *native_type; /* or NULL */
    const char *collation;   /* or NULL */
    uint32_t traits;
};
struct gvds_columns GVDS_LIST(struct gvds_column);

struct gvds_index {
    const char *name;
    struct gvds_indexes columns;
    bool unique, primary;
};

/* In the order of ODBC's SQL_CASCADE to SQL_SET_DEFAULT. */
enum gvds_key_action {
    GVDS_KEY_CASCADE,
    GVDS_KEY_RESTRICT,
    GVDS_KEY_SET_NULL,
    GVDS_KEY_NO_ACTION,
    GVDS_KEY_SET_DEFAULT,
};

struct gvds_foreign_key {
    const char *name; /* or NULL */
    struct gvds_indexes columns;
    const char *target_schema, *target_table; /* in the same source */
    struct gvds_strings target_columns;
    enum gvds_key_action on_update, on_delete;
};

/* One line of a source's list of tables. */
struct gvds_entry {
    const char *schema, *name;
    bool is_view;
    bool is_system; /* matches only when its schema is named */
    /* Where the schema stands in the source's search path, from 1 (its default); 0 if not in it. */
    unsigned search_rank;
};
struct gvds_entries GVDS_LIST(struct gvds_entry);

/* What the cache must know of a table. Zero is the safe answer to each. */
enum gvds_table_flags {
    /* Its rows change only when data at its source is written: it may be cached. */
    GVDS_TABLE_STEADY = 1 << 0,
    /* ...and every such write moves the source's change token. */
    GVDS_TABLE_TOKENED = 1 << 1,
    /* ...and only a write to this very table changes them: no view, parent, alias or policy. */
    GVDS_TABLE_SELF_CONTAINED = 1 << 2,
    /* A write to it changes no other table: no trigger, rule, cascade, parent or child. */
    GVDS_TABLE_WRITES_STAY = 1 << 3,
    /* An UPDATE changes no column that it does not assign: none is generated or ON UPDATE. */
    GVDS_TABLE_UPDATES_STAY = 1 << 4,
};

struct gvds_table {
    const char *schema, *name;
    bool is_view;
    /* Documents: any name may become a field, so writes may name columns that are not listed. */
    bool is_open;
    unsigned flags; /* enum gvds_table_flags */
    struct gvds_columns columns;
    struct GVDS_LIST(struct gvds_index) indexes;
    struct GVDS_LIST(struct gvds_foreign_key) foreign_keys;
    /*
     * The columns by which a write finds a row that was read earlier; empty if there is no way.
     * With gvds_record_methods there are exactly two: the key, then the internal record. A key that
     * is READ_ONLY is made from the primary key; one that is AUTO is made up if it is not assigned.
     */
    struct gvds_indexes identity;
    double rows;     /* an estimate; negative if unknown */
    uint32_t traits; /* only the backend reads this */
};

/* Moves the entry's names into `arena`. */
bool gvds_entry_keep(struct gvds_entry *entry, struct gvds_arena *arena);
/* A deep copy, or NULL. */
struct gvds_table *gvds_table_copy(const struct gvds_table *table, struct gvds_arena *arena);
/* Whether a plan made for one would serve the other: estimates may differ. */
bool gvds_table_same(const struct gvds_table *a, const struct gvds_table *b);
/* NULL if the table has none. */
const struct gvds_index *gvds_table_primary_key(const struct gvds_table *table);
/* Finds the column with exactly this name. */
bool gvds_table_find_column(const struct gvds_table *table, const char *name, size_t *index);
