/*
 * Columns' names as paths into documents. A dot steps into an object, and a backslash takes the
 * next character as it is: the field "a.b" is the column `a\.b`, and the field "_doc" is `\_doc`.
 */
#pragma once

#include "backends/mongodb/link.h"
#include "backends/mongodb/value.h"

enum {
    GVDS_MONGO_MAX_FIELDS = 2000, /* that become columns */
    GVDS_MONGO_MAX_DEPTH = 20,    /* of a column; what lies deeper is read as JSON */
};

enum gvds_mongo_table_trait {
    GVDS_MONGO_HAS_COLLATION = 1 << 0,
    GVDS_MONGO_COLLATED = 1 << 1, /* and the source's settings do not opt into it */
    GVDS_MONGO_BULKY = 1 << 2,    /* a sampled document was worth projecting even alone */
};

/* The fields that some columns name, as a tree. All zeros is an empty one. */
struct gvds_mongo_node {
    struct gvds_fields names;
    struct GVDS_LIST(struct gvds_mongo_node *) children; /* in the order of `names` */

    /* For reading. */
    const struct gvds_column *column; /* NULL for a mere parent that the table lacks */
    size_t output;                    /* from 1; 0 for none */
    uint32_t expected;                /* the types that need no second look */
    bool is_tested; /* the server's filter or order is right only for `expected` types */

    /* For writing. */
    const bson_value_t *assigned;
    bool is_written;
};

/* The node for a column's name, which is added, with its parents, if it is new. */
struct gvds_mongo_node *gvds_mongo_node_add(struct gvds_mongo_node *root, const char *name,
                                            struct gvds_arena *arena);
/* The child for the field at `iter`, or NULL. `next` starts at 0, and guesses the next field. */
struct gvds_mongo_node *gvds_mongo_node_child(const struct gvds_mongo_node *parent,
                                              const bson_iter_t *iter, size_t *next);
/* Whether the server would take the name for the same path. */
bool gvds_mongo_is_plain_name(const char *name);

static inline bool gvds_mongo_is_key(const struct gvds_column *column)
{
    return strcmp(column->name, "_id") == 0;
}

/* Notes each field of the document under its column's name. */
bool gvds_mongo_observe(struct gvds_fields *fields, const bson_t *document,
                        struct gvds_arena *arena);
/* What the site's memory knows the table by. */
const char *gvds_mongo_memory_name(const struct gvds_table *table);
/* Has the site remember the fields for the table's next description. */
bool gvds_mongo_remember(struct gvds_site *site, const struct gvds_table *table,
                         const struct gvds_fields *fields);
