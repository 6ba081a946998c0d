/* Reading documents as rows. */
#pragma once

#include "backends/mongodb/path.h"

/* Which columns a request reads, and which it only needs to be sure of. */
struct gvds_mongo_shape {
    const struct gvds_table *table;
    struct gvds_mongo_node root;
    struct gvds_indexes outputs; /* columns */
    struct gvds_indexes late;    /* the outputs that no node gives: repeats and whole documents */
    struct gvds_indexes tested;  /* columns */
    bool is_whole;               /* needs every field */
    bool is_star;                /* reads every listed column, and so should miss no field */
};

bool gvds_mongo_shape_init(struct gvds_mongo_shape *shape, const struct gvds_table *table,
                           struct gvds_indexes outputs, struct gvds_arena *arena);
/* Makes it an error for the column to hold anything but NULL and `types`. */
bool gvds_mongo_shape_test(struct gvds_mongo_shape *shape, size_t column, uint32_t types,
                           struct gvds_arena *arena);
/* Appends the fields that the shape needs, unless it needs them all. */
void gvds_mongo_append_projection(bson_t *out, const char *key,
                                  const struct gvds_mongo_shape *shape);

struct gvds_mongo_reading {
    struct gvds_site *site;
    const struct gvds_mongo_shape *shape;
    struct gvds_arena *arena; /* for the bytes of values */
    struct gvds_diag *diag;
    bool is_unexpected; /* set by a document with a field or a type that the table lacks */
    bool is_stale;      /* set by one that will change a column of the next description */
};
bool gvds_mongo_read_row(struct gvds_mongo_reading *reading, const bson_t *document,
                         struct gvds_value *row);
