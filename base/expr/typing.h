/*
 * Builds expressions by PostgreSQL's rules: picks the overload, adds casts, and gives untyped
 * literals and parameters the type that their place asks for. An untyped literal is a CONST of
 * kind UNKNOWN that holds text or NULL. An untyped PARAM has its type set in place, with the
 * length and scale of what it meets, as a description only. Casts of constants are folded.
 *
 * Each function returns NULL after an error, or if it is given a NULL expression.
 */
#pragma once

#include "base/diag.h"
#include "base/expr/expr.h"

struct gvds_typing {
    struct gvds_arena *arena;
    struct gvds_diag *diag;
};

struct gvds_expr *gvds_type_cast(struct gvds_typing *typing, struct gvds_expr *expr,
                                 struct gvds_type type, enum gvds_coercion coercion);
/* Makes what is still untyped text. */
struct gvds_expr *gvds_type_settle(struct gvds_typing *typing, struct gvds_expr *expr);
/* Casts them all, in place, to the one type that UNION or CASE would choose. */
bool gvds_type_unify(struct gvds_typing *typing, size_t count, struct gvds_expr **exprs,
                     struct gvds_type *common);
/* For GVDS_OP_AND to GVDS_OP_CONCAT, CASE and COALESCE. */
struct gvds_expr *gvds_type_operator(struct gvds_typing *typing, enum gvds_op op, size_t count,
                                     struct gvds_expr *const *args);

enum gvds_callable {
    GVDS_CALLABLE_UNKNOWN,
    GVDS_CALLABLE_SCALAR,
    GVDS_CALLABLE_AGGREGATE,
};
enum gvds_callable gvds_callable_find(const char *lower_case_name);

/*
 * A call by PostgreSQL's name or, where that has no other meaning, ODBC's. The result may be any
 * expression with the same meaning. Special syntax maps as in PostgreSQL: position(text, part)
 * is strpos; extract('year', x); substring; btrim, ltrim and rtrim; overlay; current_date and its
 * kin take no arguments. Other operators are functions named by their symbol, such as "->>".
 * timestampadd and timestampdiff take their unit as text, such as 'day'.
 */
struct gvds_expr *gvds_type_call(struct gvds_typing *typing, const char *lower_case_name,
                                 size_t count, struct gvds_expr *const *args);
/* A call inside {fn ...}, where ODBC's meaning wins: LOG is natural, LENGTH ignores padding. */
struct gvds_expr *gvds_type_odbc_call(struct gvds_typing *typing, const char *lower_case_name,
                                      size_t count, struct gvds_expr *const *args);

/*
 * For what is compared with or assigned to a boolean column: makes a boolean of an integer constant
 * or parameter, as clients send for ODBC's BIT. Gives any other expression back.
 */
struct gvds_expr *gvds_type_bit(struct gvds_typing *typing, struct gvds_expr *expr);
