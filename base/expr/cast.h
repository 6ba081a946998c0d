/* The only conversions between kinds, text included. They follow PostgreSQL, in UTC. */
#pragma once

#include "base/buffer.h"
#include "base/diag.h"
#include "base/expr/expr.h"

/* PostgreSQL's name for the kind, such as "double precision". */
const char *gvds_kind_name(enum gvds_kind kind);
/* The same with its length and scale, such as "numeric(9,2)". */
void gvds_type_write(struct gvds_buffer *out, struct gvds_type type);

bool gvds_can_cast(enum gvds_kind from, enum gvds_kind to, enum gvds_coercion coercion);
/*
 * Converts in place, applying the length and scale of `to`. NULL stays NULL. The result may borrow
 * from the original or from `arena`. `coercion` decides only what happens to long text.
 */
bool gvds_cast(struct gvds_value *value, struct gvds_type to, enum gvds_coercion coercion,
               struct gvds_arena *arena, struct gvds_diag *diag);

/* Reads PostgreSQL's input syntax for `kind`. The result may borrow from `text` or `arena`. */
bool gvds_value_parse(enum gvds_kind kind, const char *text, size_t size, struct gvds_value *value,
                      struct gvds_arena *arena, struct gvds_diag *diag);
/* Appends what CAST(value AS text) gives for a value that is not NULL, padding kept. */
void gvds_value_write(struct gvds_buffer *out, const struct gvds_value *value);

enum {
    GVDS_SHORT_TEXT_BYTES = 96
};
/*
 * The same without allocating, for any kind but binary: points `text` at the value's own bytes or
 * into `scratch`, and returns the size. A decimal whose text would not fit is always wide.
 */
size_t gvds_value_text(const struct gvds_value *value, char scratch[GVDS_SHORT_TEXT_BYTES],
                       const char **text);

bool gvds_utf8_is_valid(const char *bytes, size_t size);
size_t gvds_utf8_count(const char *bytes, size_t size);
/* The size in bytes of the first `characters` characters, or of all if there are fewer. */
size_t gvds_utf8_prefix(const char *bytes, size_t size, size_t characters);
