/* BSON values as SQL values, and back. */
#pragma once

#include "backends/document/fields.h"
#include "backends/mongodb/bson.h"
#include "base/buffer.h"

/*
 * A column's traits are what was seen in its field, or what its declaration allows, and the flags
 * below. GVDS_SEEN(GVDS_TEXT) stands for strings alone.
 */
enum gvds_mongo_trait {
    GVDS_MONGO_OBJECT_ID = GVDS_SEEN_OWN,
    GVDS_MONGO_OBJECT = GVDS_SEEN_OWN << 1,
    GVDS_MONGO_ARRAY = GVDS_SEEN_OWN << 2,
    GVDS_MONGO_EXOTIC = GVDS_SEEN_OWN << 3,     /* has no SQL type: shown as extended JSON */
    GVDS_MONGO_ODD_BINARY = GVDS_SEEN_OWN << 4, /* of a subtype that filters do not look for */
    GVDS_MONGO_MISFIT = GVDS_SEEN_OWN << 5,     /* a value broke the declaration */

    GVDS_MONGO_DECLARED = GVDS_SEEN_OWN << 6,
    GVDS_MONGO_UNREACHABLE = GVDS_SEEN_OWN << 7, /* its name means something else to the server */
    GVDS_MONGO_WHOLE = GVDS_SEEN_OWN << 8,       /* `_doc` or the record */
};

#define GVDS_MONGO_SEEN_NULL GVDS_SEEN(GVDS_UNKNOWN)
#define GVDS_MONGO_SEEN_INTEGER (GVDS_SEEN(GVDS_INT32) | GVDS_SEEN(GVDS_INT64))
#define GVDS_MONGO_SEEN_TYPES ((GVDS_MONGO_ODD_BINARY - 1) & ~GVDS_SEEN_LONG_INTEGER)

/* The server's name for each BSON type but null, and the traits that it may show. */
struct gvds_mongo_type {
    const char *name;
    uint32_t seen;
};
extern const struct gvds_mongo_type gvds_mongo_types[]; /* ends with no name */

uint32_t gvds_mongo_classify(const bson_value_t *value);
enum gvds_kind gvds_mongo_kind(uint32_t seen);
/* The types that a column is stored as: those that the server compares as we do. */
uint32_t gvds_mongo_usual_types(const struct gvds_column *column);
/* Appends an array of the names of the types that are (or are not) among `seen`. */
void gvds_mongo_append_types(bson_t *out, const char *key, uint32_t seen, bool are_among);

enum gvds_mongo_fit {
    GVDS_MONGO_FITS,
    GVDS_MONGO_DOES_NOT_FIT,
    GVDS_MONGO_FAILED,
};
/* The result's bytes are in `arena`. */
enum gvds_mongo_fit gvds_mongo_decode(const bson_value_t *stored, const struct gvds_column *column,
                                      struct gvds_value *value, struct gvds_arena *arena,
                                      struct gvds_diag *diag);
/* Refuses a value that would not read back equal. Borrows from `value` and `arena`. */
bool gvds_mongo_encode(const struct gvds_value *value, const struct gvds_column *column,
                       bson_value_t *stored, struct gvds_arena *arena, struct gvds_diag *diag);
/* Whether the text is what an ObjectId is shown as. */
bool gvds_mongo_parse_id(const struct gvds_value *text, bson_value_t *id);

/* Relaxed extended JSON. */
void gvds_mongo_write_json(struct gvds_buffer *out, const bson_value_t *value);
/* The same as a value of kind JSON. */
bool gvds_mongo_to_json(const bson_value_t *stored, struct gvds_value *json,
                        struct gvds_arena *arena, struct gvds_diag *diag);
/* Refuses a number that is neither a 64-bit integer nor what a double is shown as. */
bool gvds_mongo_from_json(const struct gvds_value *json, bson_value_t *stored,
                          struct gvds_arena *arena, struct gvds_diag *diag);
