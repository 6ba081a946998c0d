/*
 * What the files of the binder share. After a failure a function returns false or NULL, and the
 * binding is over. The innermost part of the statement that fails gives the error its position.
 */
#pragma once

#include "base/expr/typing.h"
#include "base/limits.h"
#include "core/bind/bind.h"
#include "core/bind/expr_set.h"
#include "core/bind/fields.h"
#include "core/sql/syntax.h"

/* Each relation that the binder makes is the start of one of these. */
struct gvds_item {
    struct gvds_relation relation;
    const struct gvds_scope *scope; /* of the query that has it in FROM */
    const char *source_name;
    struct gvds_result_column *origins; /* of a DERIVED relation: one for each column */
    bool is_nullable;                   /* by an outer join */
};

/* What a name in FROM stands for. The columns that USING merges are a range with no name. */
struct gvds_range_var {
    struct gvds_name name;
    const struct gvds_table_name *written; /* of a table that has no alias */
    struct gvds_item *item;                /* NULL for a join */
    struct gvds_fields fields;
};

/* The names that one query gives its expressions, and its subqueries. */
struct gvds_scope {
    struct gvds_scope *outer;
    struct GVDS_LIST(struct gvds_range_var *) ranges; /* in the order of `*` */
    size_t first_visible;                             /* ON sees only the sides of its join */
    const char *clause;                               /* being bound, if it allows no aggregates */
    size_t column_reads, aggregates;                  /* how many so far */
};

/* A query of WITH, and those that were defined before it. */
struct gvds_with_query {
    struct gvds_with_query *earlier;
    const struct gvds_with_item *syntax;
    struct gvds_scope *scope;
    size_t uses;
};

struct gvds_binder {
    const struct gvds_syntax *syntax;
    struct gvds_resolver *resolver;
    struct gvds_arena *arena;
    struct gvds_diag *diag;
    struct gvds_typing typing;
    struct gvds_bound *bound;
    struct gvds_expr **params; /* one node for each, so that its type is decided once */
    struct gvds_with_query *with;
    struct gvds_source *source; /* of a nearby table, where an unknown function may be found */
    /* What a result column would be called after the latest expression. A weak label gives way. */
    const char *label;
    bool is_label_weak;
    unsigned depth;
    size_t tables, joins;
    size_t nodes; /* that a walk of the result would visit, a shared one each time */
    bool has_error_position;
    size_t error_position;
};

/* A bound query, whose outputs may be untyped until its place has had its say. */
struct gvds_selection {
    struct gvds_query *query;
    struct gvds_fields outputs; /* as the select list gave them */
};

/* bind.c */

/* Places a failure, unless that has been done, and returns false. */
bool gvds_bind_blame(struct gvds_binder *b, size_t position);
/* Fails if `count` is past `limit`. */
bool gvds_bind_limit(struct gvds_binder *b, size_t count, size_t limit, const char *things);
/* Counts one more level of recursion. The caller lowers `depth` afterwards. */
bool gvds_bind_descend(struct gvds_binder *b);
/* Counts nodes, so that sharing cannot make the walks of later stages exponential. */
bool gvds_bind_spend(struct gvds_binder *b, size_t nodes);

/* scope.c */

/* A relation with these columns, or with none for a join. */
struct gvds_item *gvds_item_new(struct gvds_binder *b, enum gvds_relation_kind kind,
                                const struct gvds_table *table);
struct gvds_item *gvds_item_of_table(struct gvds_binder *b, const struct gvds_found_table *found);
/* Makes the item's columns visible, under the alias of `from` or else its table's name. */
struct gvds_range_var *gvds_scope_add(struct gvds_binder *b, struct gvds_scope *scope,
                                      struct gvds_item *item, const struct gvds_from *from);
/* Adds a range that has its fields, after giving it the alias. */
bool gvds_scope_add_range(struct gvds_binder *b, struct gvds_scope *scope,
                          struct gvds_range_var *range, const struct gvds_alias *alias);
/* Gives new names to the first fields. */
bool gvds_rename_fields(struct gvds_binder *b, struct gvds_fields *fields,
                        const struct gvds_alias *alias);
struct gvds_expr *gvds_range_read(struct gvds_binder *b, const struct gvds_range_var *range,
                                  struct gvds_field *field);
/* Looks for an unqualified name in the ranges from `first` up to `end`, and says which has it. */
struct gvds_range_var *gvds_scope_search(struct gvds_binder *b, struct gvds_scope *scope,
                                         size_t first, size_t end,
                                         struct gvds_field_search *search);
/* Whether a bare name is a column of this scope itself. */
bool gvds_scope_has(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_name name);
struct gvds_expr *gvds_bind_column(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_node *node);
/* Appends the columns that `*` stands for, after the qualifier in `path` if there is one. */
bool gvds_bind_star(struct gvds_binder *b, struct gvds_scope *scope, struct gvds_names path,
                    struct gvds_fields *outputs);
/* Finds a column of one range, or fails with 42S22. */
bool gvds_range_find(struct gvds_binder *b, struct gvds_range_var *range, struct gvds_name name,
                     size_t *index);

/* expr.c */

struct gvds_expr *gvds_bind_expr(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_node *node);
/* The same where aggregates are not allowed. `clause` says where that is. */
struct gvds_expr *gvds_bind_plain(struct gvds_binder *b, struct gvds_scope *scope,
                                  const struct gvds_node *node, const char *clause);
/* The same for an expression that the result holds `uses` times. */
struct gvds_expr *gvds_bind_shared(struct gvds_binder *b, struct gvds_scope *scope,
                                   const struct gvds_node *node, size_t uses);
/* The node's arguments, or NULL. */
struct gvds_expr **gvds_bind_args(struct gvds_binder *b, struct gvds_scope *scope,
                                  const struct gvds_node *node);
/* A truth value, as the argument of `clause`. */
struct gvds_expr *gvds_bind_truth(struct gvds_binder *b, struct gvds_expr *expr,
                                  const char *clause);
/* Appends the conjuncts of a condition, which may be NULL. */
bool gvds_bind_conditions(struct gvds_binder *b, struct gvds_scope *scope,
                          const struct gvds_node *node, const char *clause,
                          struct gvds_exprs *conditions);
bool gvds_expr_is_volatile(const struct gvds_expr *expr, void *unused);

/* predicate.c */

/* Describes a parameter of the column's kind by the column's length and scale. */
void gvds_param_describe(struct gvds_expr *expr, struct gvds_type column);
struct gvds_expr *gvds_bind_compare(struct gvds_binder *b, enum gvds_op op, struct gvds_expr *left,
                                    struct gvds_expr *right);
/* A comparison, IS NULL or IN, of values or of rows. */
struct gvds_expr *gvds_bind_test(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_node *node);
struct gvds_expr *gvds_bind_between(struct gvds_binder *b, struct gvds_scope *scope,
                                    const struct gvds_node *node);
/* SCALAR, EXISTS or ANY. A filter cannot tell NULL from false. */
struct gvds_expr *gvds_bind_subquery(struct gvds_binder *b, struct gvds_scope *scope,
                                     const struct gvds_node *node, bool is_filter);

/* call.c */

struct gvds_expr *gvds_bind_call(struct gvds_binder *b, struct gvds_scope *scope,
                                 const struct gvds_node *node);

/* from.c */

struct gvds_relation *gvds_bind_from(struct gvds_binder *b, struct gvds_scope *scope,
                                     const struct gvds_select *select);
/* Makes the queries visible, until gvds_bind_with_end is given the `b->with` of before. */
bool gvds_bind_with(struct gvds_binder *b, struct gvds_scope *outer, struct gvds_with with);
bool gvds_bind_with_end(struct gvds_binder *b, struct gvds_with_query *before);

/* select.c */

bool gvds_bind_select(struct gvds_binder *b, struct gvds_scope *outer,
                      const struct gvds_select *select, struct gvds_selection *selection);

/* result.c */

/* Makes untyped outputs text, and describes them all. */
bool gvds_selection_describe(struct gvds_binder *b, struct gvds_selection *selection,
                             struct gvds_result_columns *columns);
/* A table that has these columns, and nothing else. */
struct gvds_table *gvds_table_of_columns(struct gvds_binder *b, struct gvds_result_columns columns);
/* A DERIVED relation. */
struct gvds_item *gvds_item_of_selection(struct gvds_binder *b, struct gvds_selection *selection);
/* Puts SELECT * FROM (query) in place of the query. */
bool gvds_selection_wrap(struct gvds_binder *b, struct gvds_selection *selection);
/* Casts each output to its type. May put another query in place of this one. */
bool gvds_selection_convert(struct gvds_binder *b, struct gvds_selection *selection,
                            const struct gvds_type *types, enum gvds_coercion coercion);

/* group.c */

/* Checks that a grouped query's expression has one value for each group. May add to `groups`. */
bool gvds_bind_grouped(struct gvds_binder *b, const struct gvds_scope *scope,
                       struct gvds_expr_set *groups, const struct gvds_expr *expr);

/* write.c */

bool gvds_bind_write(struct gvds_binder *b);
/* Casts a value for storing in the column. */
struct gvds_expr *gvds_bind_assigned(struct gvds_binder *b, struct gvds_expr *value,
                                     const struct gvds_column *column);

/* definition.c */

bool gvds_bind_definition(struct gvds_binder *b);

static inline struct gvds_item *item_of(const struct gvds_relation *relation)
{
    return (struct gvds_item *)relation;
}
