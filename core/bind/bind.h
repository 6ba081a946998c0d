/* From a syntax tree to a typed request, whose names all point at tables and columns. */
#pragma once

#include "core/session/gvds.h"
#include "core/sql/parse.h"

struct gvds_found_table {
    struct gvds_source *source;
    const char *source_name;
    const struct gvds_table *table; /* outlives the bound statement */
};

/* What the binder asks of the catalog. Each method posts its errors to the binder's diag. */
struct gvds_resolver {
    /*
     * Locates a table. Two parts may be schema.table or source.table; they come as the former.
     * `used` has columns that the table must have, to choose between candidates: those that the
     * statement qualifies with it, and bare ones that nothing else in scope could supply. It is
     * empty for the target of a write. `position`, where the name stands in the text, lets a later
     * binding of the statement find the same table.
     */
    bool (*find_table)(struct gvds_resolver *resolver, const struct gvds_table_name *name,
                       size_t position, struct gvds_names used, struct gvds_found_table *found);
    /*
     * Where DDL on this name goes, never located: the named source or else the default. Sets the
     * schema, or NULL for the source's default. If `must_exist`, also sets `found->table`, to NULL
     * if that place has no such table or view.
     */
    bool (*find_place)(struct gvds_resolver *resolver, const struct gvds_table_name *name,
                       bool must_exist, const char **schema, struct gvds_found_table *found);
    /* The table made by native('source', 'text'). */
    bool (*find_native)(struct gvds_resolver *resolver, const char *source, const char *text,
                        struct gvds_found_table *found);
    /*
     * Sets the type of a GVDS_OP_REMOTE, and its source: that of the columns that it reads, or else
     * `call->source` (the binder's guess, from the statement's tables), or else the default.
     */
    bool (*type_remote)(struct gvds_resolver *resolver, struct gvds_expr *call);
};

enum gvds_explain {
    GVDS_EXPLAIN_NONE,
    GVDS_EXPLAIN_PLAN,
    GVDS_EXPLAIN_ANALYZE,
};

/* Rows after VALUES that assign the same columns; DEFAULT leaves a column out. */
struct gvds_insert_rows {
    struct gvds_indexes columns;
    size_t count;
    struct gvds_exprs values; /* row after row, each cast to its column's type */
};

/*
 * INSERT has `request.write.target`, and either `rows`, or `request.query` with
 * `request.write.columns` and outputs cast to their types. CREATE TABLE ... AS has `request.query`
 * too. A write to an open table may get a copy of it with more columns: those that it names and
 * the table lacks, typed by their values.
 */
struct gvds_bound {
    enum gvds_verb verb;
    bool has_isolation; /* BEGIN ISOLATION LEVEL */
    enum gvds_isolation isolation;
    enum gvds_explain explain;
    struct gvds_request request;
    struct gvds_source *source; /* of a write or a definition */
    bool has_nothing_to_do;     /* DROP ... IF EXISTS, of what does not */
    struct GVDS_LIST(struct gvds_insert_rows) rows;
    struct gvds_result_columns columns; /* of a SELECT */
    struct gvds_types params;           /* every PARAM of one index has that kind */
    unsigned relation_count;
};

/*
 * `param_kinds` has one for each parameter, UNKNOWN where its place must decide. Expression nodes
 * may be shared, so the result must not be changed in place.
 */
struct gvds_bound *gvds_bind(const struct gvds_syntax *syntax, const enum gvds_kind *param_kinds,
                             struct gvds_resolver *resolver, struct gvds_arena *arena,
                             struct gvds_diag *diag);
