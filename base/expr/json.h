/* JSON text as a tree that has jsonb's meaning, and remembers how each part was written. */
#pragma once

#include "base/expr/forms.h"
#include "base/list.h"

/* In jsonb's order. */
enum gvds_json_type {
    GVDS_JSON_NULL,
    GVDS_JSON_STRING,
    GVDS_JSON_NUMBER,
    GVDS_JSON_BOOLEAN,
    GVDS_JSON_ARRAY,
    GVDS_JSON_OBJECT,
};

struct gvds_json {
    enum gvds_json_type type;
    struct gvds_value written; /* of kind JSON */
    struct gvds_value scalar;  /* text, decimal or boolean */
    struct gvds_value key;     /* in the parent, if that is an object */
    /* An object's members have distinct keys, the shortest first. */
    struct GVDS_LIST(struct gvds_json *) children;
    struct gvds_json *parent;
};

bool gvds_json_is_valid(struct gvds_scanner in);
/* The tree borrows from `json`. It is out of range if it nests past GVDS_MAX_JSON_NESTING. */
enum gvds_reading gvds_json_read(const struct gvds_value *json, struct gvds_json **root,
                                 struct gvds_arena *arena);
/* The same, but posts an error. */
struct gvds_json *gvds_json_tree(const struct gvds_value *json, struct gvds_arena *arena,
                                 struct gvds_diag *diag);
/* NULL if `node` is no object or lacks the key. */
const struct gvds_json *gvds_json_member(const struct gvds_json *node,
                                         const struct gvds_value *key);

/* A value that makes no tree is compared and hashed as it is written. */
int gvds_json_compare(const struct gvds_value *a, const struct gvds_value *b);
uint64_t gvds_json_hash(const struct gvds_value *value, uint64_t seed);
