/* Small additions to libbson. */
#pragma once

#include <bson/bson.h>

/* What a document has at a dotted path; or NULL, 0 or an empty document. */
const char *gvds_bson_text(const bson_t *document, const char *path);
int64_t gvds_bson_integer(const bson_t *document, const char *path);
bool gvds_bson_part(const bson_t *document, const char *path, bson_t *part);
/* Makes `document` a view of a value that is an object or an array, or else empty. */
bool gvds_bson_view(const bson_value_t *value, bson_t *document);
/* The value that a whole document is. */
bson_value_t gvds_bson_value(const bson_t *document);

/* The key of an array's next element. It is valid until the next call. */
struct gvds_bson_counter {
    uint32_t count;
    char digits[12];
};
const char *gvds_bson_next_key(struct gvds_bson_counter *counter);

/* Puts `iter` at each element of the document in turn. */
#define GVDS_BSON_EACH(iter, document)                                                             \
    for (bool is_open = bson_iter_init(&(iter), document); is_open && bson_iter_next(&(iter));)
