/* What the core asks a source to do. */
#pragma once

#include "base/query.h"

enum gvds_request_kind {
    GVDS_REQUEST_SELECT,
    GVDS_REQUEST_INSERT,
    GVDS_REQUEST_UPDATE,
    GVDS_REQUEST_DELETE,
    GVDS_REQUEST_CREATE_TABLE,
    GVDS_REQUEST_CREATE_INDEX,
    GVDS_REQUEST_CREATE_VIEW,
    GVDS_REQUEST_DROP_TABLE,
    GVDS_REQUEST_DROP_INDEX,
    GVDS_REQUEST_DROP_VIEW,
};

/* INSERT, UPDATE or DELETE. */
struct gvds_write {
    struct gvds_relation *target; /* a TABLE */
    struct gvds_indexes columns;  /* assigned; none for a DELETE or a row of defaults */
    /*
     * One for each of `columns`, of that column's type; NULL for DEFAULT. Those of an UPDATE read
     * the row as it was. Empty for an INSERT that has a query.
     */
    struct gvds_exprs values;
    struct gvds_exprs filters; /* all must hold */
    /*
     * In place of filters: the last parameters are the target's `identity`, as read under a lock
     * in this transaction. Each row of parameters changes at most one row.
     */
    bool by_identity;
};

struct gvds_index_key {
    const char *column;
    bool descending;
};

/* CREATE or DROP. */
struct gvds_definition {
    const char *schema; /* NULL for the source's default */
    const char *name;
    bool if_needed; /* IF EXISTS, IF NOT EXISTS, or OR REPLACE for a view */
    bool cascade;
    /*
     * CREATE TABLE: its table has the columns, the primary key and unique constraints (as indexes
     * whose names may be NULL) and the foreign keys. CREATE VIEW: its table has the columns.
     * CREATE INDEX, and DROP INDEX ... ON: the indexed table. Otherwise NULL.
     */
    struct gvds_relation *subject;
    struct gvds_exprs defaults; /* one for each column; NULL for none */
    struct gvds_exprs checks;   /* over `subject` */
    struct GVDS_LIST(struct gvds_index_key) keys;
    bool unique;
};

struct gvds_types GVDS_LIST(struct gvds_type);

struct gvds_request {
    enum gvds_request_kind kind;
    struct gvds_query *query; /* SELECT, CREATE VIEW, INSERT ... SELECT */
    struct gvds_write write;
    struct gvds_definition definition;
};

static inline bool gvds_request_is_definition(enum gvds_request_kind kind)
{
    return kind >= GVDS_REQUEST_CREATE_TABLE;
}
