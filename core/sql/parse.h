/* From the text of one statement to its syntax tree. */
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "base/list.h"
#include "base/name.h"
#include "base/request.h"

struct gvds_syntax;
/*
 * The tree lives in `arena` and borrows `text`. Binding never changes it, so it can be bound again.
 * An error gives the line and column, and the word that was found there.
 */
const struct gvds_syntax *gvds_parse(const char *text, size_t size, struct gvds_arena *arena,
                                     struct gvds_diag *diag);
size_t gvds_syntax_param_count(const struct gvds_syntax *syntax);
/*
 * For CREATE TABLE ... AS: the INSERT that fills the new table, or the DROP TABLE that removes it.
 * It borrows from `create` and `table`.
 */
const struct gvds_syntax *gvds_syntax_derive(const struct gvds_syntax *create,
                                             enum gvds_request_kind kind, const char *source,
                                             const struct gvds_table *table,
                                             struct gvds_arena *arena);
/* As gvds_statement_split. */
size_t gvds_sql_split(const char *text, size_t size, bool *is_complete);
