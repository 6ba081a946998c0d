/*
 * JSON as it was written: members keep their order, and numbers their digits. Unlike the tree of
 * base/expr/json.h it interprets nothing, so one odd value cannot fail a whole page of hits.
 */
#pragma once

#include "base/buffer.h"
#include "base/value.h"

enum es_type {
    ES_NULL,
    ES_BOOLEAN,
    ES_NUMBER,
    ES_STRING,
    ES_ARRAY,
    ES_OBJECT,
};

struct es_node {
    enum es_type type;
    struct gvds_value key;     /* in the parent, if that is an object */
    struct gvds_value written; /* NULL for a container that has been changed */
    struct gvds_value text;    /* of a scalar, with a string's escapes undone */
    struct es_node *parent, *first, *last, *next;
};

#define ES_EACH(child, node)                                                                       \
    for (struct es_node *child = es_first(node); child; child = child->next)

/* The tree borrows from `bytes`. NULL unless they are one object. Posts nothing. */
struct es_node *es_parse(const char *bytes, size_t size, struct gvds_arena *arena);
/* A new last child of `parent`, which may be NULL. */
struct es_node *es_node_add(struct es_node *parent, enum es_type type, struct gvds_value key,
                            struct gvds_arena *arena);

/* These take NULL for a node, as if it were empty. */
static inline struct es_node *es_first(const struct es_node *node)
{
    return node ? node->first : NULL;
}
struct es_node *es_get(const struct es_node *object, const char *key);
/* The text of a scalar member, or NULL. */
struct gvds_value es_text(const struct es_node *object, const char *key);
/* Whether a scalar member has this text; `true` and "true" are alike. */
bool es_has(const struct es_node *object, const char *key, const char *text);
int64_t es_integer(const struct es_node *object, const char *key, int64_t otherwise);

static inline bool es_same(struct gvds_value a, struct gvds_value b)
{
    return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

static inline bool es_is(struct gvds_value text, const char *string)
{
    return !gvds_is_null(&text) && es_same(text, gvds_string(string));
}

/* The arguments for "%.*s". */
#define ES_SHOW(text) (int)(text).size, (text).size ? (text).bytes : ""

void es_write_string(struct gvds_buffer *out, struct gvds_value text);
/* Copies whatever is unchanged, on one line. */
void es_write_node(struct gvds_buffer *out, const struct es_node *node);
/* Adds a comma, unless an array or object has just been opened. */
void es_write_comma(struct gvds_buffer *out);
/* Moves the contents into `arena` as a value, and frees the buffer. */
bool es_buffer_finish(struct gvds_buffer *buffer, enum gvds_kind kind, struct gvds_value *value,
                      struct gvds_arena *arena);
