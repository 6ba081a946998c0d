/*
 * The syntax tree: a statement as it was written, before any name is looked up. Each `position` is
 * an offset into the text. Chains such as a + b + c may be of any depth; the binder limits them.
 */
#pragma once

#include "core/session/gvds.h"
#include "core/sql/parse.h"

enum gvds_node_kind {
    GVDS_NODE_CONSTANT, /* value, type: UNKNOWN for NULL and for a quoted string */
    GVDS_NODE_PARAM,    /* index */
    GVDS_NODE_COLUMN,   /* path */
    GVDS_NODE_STAR,     /* path: what stands before the `*` */
    GVDS_NODE_DEFAULT,
    GVDS_NODE_ROW,
    GVDS_NODE_OPERATOR, /* op */
    GVDS_NODE_PLUS,     /* unary */
    GVDS_NODE_IS_TRUTH, /* the tested value, then TRUE, FALSE or NULL */
    GVDS_NODE_BETWEEN,  /* is_symmetric */
    GVDS_NODE_COLLATE,  /* with the C collation */
    GVDS_NODE_CAST,     /* type */
    GVDS_NODE_CASE,     /* has_operand: it comes first; then WHEN, THEN, ..., and always ELSE */
    GVDS_NODE_CALL,     /* call */
    GVDS_NODE_SCALAR,   /* select */
    GVDS_NODE_EXISTS,   /* select */
    GVDS_NODE_ANY,      /* select, op */
};

struct gvds_nodes GVDS_LIST(struct gvds_node *);

struct gvds_order_item {
    struct gvds_node *node;
    bool descending, nulls_first;
};
struct gvds_order GVDS_LIST(struct gvds_order_item);

struct gvds_call_syntax {
    const char *name;     /* in lower case unless it was quoted; or an operator's symbol */
    const char *label;    /* for a result column; NULL for an operator */
    const char *spelling; /* for a source; NULL for special syntax, which no source is asked for */
    bool is_odbc, is_star, distinct;
    struct gvds_node *filter;
    struct gvds_order order;
};

struct gvds_node {
    enum gvds_node_kind kind;
    enum gvds_op op;
    uint32_t position;
    bool is_negated; /* NOT IN, IS NOT NULL and so on; ALL is a negated ANY */
    bool is_symmetric, has_operand;
    struct gvds_nodes args;
    union {
        struct {
            struct gvds_value value;
            struct gvds_type type;
        };
        size_t index;
        struct gvds_names path;
        struct gvds_call_syntax *call;
        struct gvds_select *select;
    };
};

/* A name with new names for columns, as in AS t (a, b). */
struct gvds_alias {
    struct gvds_name name;
    struct gvds_names columns;
};

enum gvds_from_kind {
    GVDS_FROM_TABLE,  /* table, which may name a WITH query */
    GVDS_FROM_NATIVE, /* native_source, native_text */
    GVDS_FROM_SELECT, /* select */
    GVDS_FROM_JOIN,   /* the rest */
};

struct gvds_from {
    enum gvds_from_kind kind;
    size_t position;
    struct gvds_alias alias;
    struct gvds_table_name table;
    const char *native_source, *native_text;
    struct gvds_select *select;
    enum gvds_join join;
    bool is_right; /* a LEFT join whose sides are the other way round */
    bool is_natural;
    struct gvds_from *left, *right;
    struct gvds_node *on;
    struct gvds_names using;
};

struct gvds_with_item {
    size_t position;
    struct gvds_alias alias;
    struct gvds_select *select;
};
struct gvds_with GVDS_LIST(struct gvds_with_item);

struct gvds_select_item {
    struct gvds_node *node;
    struct gvds_name alias;
};

enum gvds_select_kind {
    GVDS_SELECT_PLAIN,  /* distinct to references */
    GVDS_SELECT_VALUES, /* values, width */
    GVDS_SELECT_SET,    /* set, all, branches */
};

struct gvds_select {
    enum gvds_select_kind kind;
    size_t position;
    struct gvds_with with;

    bool distinct;
    struct GVDS_LIST(struct gvds_select_item) items;
    struct gvds_from *from;
    struct gvds_node *where, *having;
    bool is_grouped; /* has GROUP BY, perhaps of () */
    struct gvds_nodes groups;
    /* Its COLUMN nodes, for locating tables; none from a subquery, or that may name an output. */
    struct gvds_nodes references;

    struct gvds_nodes values; /* row after row */
    size_t width;

    enum gvds_set set;
    bool all;
    struct GVDS_LIST(struct gvds_select *) branches;

    struct gvds_order order;
    struct gvds_node *limit, *offset;
    enum gvds_lock lock;
};

struct gvds_column_syntax {
    size_t position;
    struct gvds_name name;
    struct gvds_type type;
    unsigned flags; /* enum gvds_column_flags */
    struct gvds_node *default_value;
};

enum gvds_constraint_kind {
    GVDS_CONSTRAINT_PRIMARY,
    GVDS_CONSTRAINT_UNIQUE,
    GVDS_CONSTRAINT_CHECK,   /* check */
    GVDS_CONSTRAINT_FOREIGN, /* target and what follows */
};

/* Of a table, or of one column. */
struct gvds_constraint {
    enum gvds_constraint_kind kind;
    size_t position;
    struct gvds_name name;
    struct gvds_names columns;
    struct gvds_node *check;
    struct gvds_table_name target;
    struct gvds_names target_columns;
    enum gvds_key_action on_update, on_delete;
};

struct gvds_write_syntax {
    struct gvds_with with;
    struct gvds_nodes columns; /* COLUMN nodes */
    struct gvds_nodes values;  /* of an UPDATE */
    struct gvds_node *where;
};

struct gvds_definition_syntax {
    struct gvds_table_name index; /* its `table` is the index's own name, if it has one */
    bool if_needed, cascade, unique;
    struct GVDS_LIST(struct gvds_column_syntax) columns;
    struct GVDS_LIST(struct gvds_constraint) constraints;
    struct gvds_order keys; /* of an index: COLUMN nodes */
};

struct gvds_syntax {
    const char *text;
    size_t size;
    size_t param_count;
    bool is_explained, is_analyzed;
    enum gvds_verb verb;
    bool has_isolation;
    enum gvds_isolation isolation;
    enum gvds_request_kind kind;
    struct gvds_from target;    /* the table or view that is written or defined */
    struct gvds_select *select; /* NULL for INSERT ... DEFAULT VALUES */
    struct gvds_write_syntax write;
    struct gvds_definition_syntax definition;
};

/* Whether it has WITH, ORDER BY, LIMIT, OFFSET or a lock. */
bool gvds_select_has_clauses(const struct gvds_select *select);
/* Parts `first` and later as one name, with dots between. Its text is NULL if memory runs out. */
struct gvds_name gvds_path_join(struct gvds_names path, size_t first, struct gvds_arena *arena);
/* Puts the line and column of `position` before errors `first` and later. */
void gvds_syntax_locate(const struct gvds_syntax *syntax, size_t position, struct gvds_diag *diag,
                        size_t first);

/* For a function that returns a pointer: `return no_result(gvds_fail(...))`. */
static inline void *no_result(bool failure)
{
    (void)failure;
    return NULL;
}
