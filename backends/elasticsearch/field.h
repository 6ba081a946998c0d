/* Between the members of a document's _source and the values of columns. */
#pragma once

#include "backends/document/fields.h"
#include "backends/elasticsearch/json.h"
#include "backends/elasticsearch/traits.h"

/* What a document holds under one dotted name. All zeros is nothing. */
struct es_found {
    const struct es_node *node;
    struct GVDS_LIST(const struct es_node *)
        several; /* in place of `node`: the name crosses an array */
};

/* Columns of one table, by name, to be found in document after document. */
struct es_finder {
    struct gvds_fields names; /* `seen` is unused */
    struct es_found *found;   /* one for each name */
    bool has_dots;
};

/* Returns the place of the name in `found`. Call es_finder_ready after the last. */
bool es_finder_add(struct es_finder *finder, const char *name, size_t *place,
                   struct gvds_arena *arena);
bool es_finder_ready(struct es_finder *finder, struct gvds_arena *arena);
/* Fills `found`, in one pass over the document. */
bool es_find(const struct es_finder *finder, const struct es_node *source,
             struct gvds_arena *arena);
/* Notes in `others` each field that has a value, and is neither in the finder nor part of one. */
bool es_find_others(const struct es_finder *finder, const struct es_node *source,
                    struct gvds_fields *others, struct gvds_arena *arena);

/*
 * The column's value, which may borrow from the document. If the column cannot show what was found,
 * `misfit` is what was seen, for gvds_seen_kind; otherwise it is 0.
 */
bool es_field_read(const struct gvds_column *column, const struct es_found *found,
                   struct gvds_value *value, uint32_t *misfit, struct gvds_arena *arena);
/* Fails for a misfit in the document with this id. */
bool es_field_fail(const struct gvds_table *table, size_t column, const struct gvds_value *id,
                   const struct es_found *found, struct gvds_diag *diag);
/* Writes a value as the column's mapping expects it. */
bool es_field_write(struct gvds_buffer *out, const struct gvds_column *column,
                    const struct gvds_value *value, struct gvds_diag *diag);
