/* Expressions as text, for EXPLAIN. */
#pragma once

#include "base/buffer.h"
#include "base/expr/expr.h"

/* A slot is shown as the one of `columns` that it holds. */
void gvds_show_expr(struct gvds_buffer *out, const struct gvds_expr *expr,
                    struct gvds_exprs columns);
void gvds_show_list(struct gvds_buffer *out, struct gvds_exprs exprs, const char *separator,
                    struct gvds_exprs columns);
