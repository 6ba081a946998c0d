/* The fields that documents were seen to have, and the column types that follow from them. */
#pragma once

#include "base/backend.h"
#include "base/os/thread.h"

/*
 * What was seen in a field is a set of bits: GVDS_SEEN of each kind (JSON for an array or object),
 * and GVDS_SEEN_LONG_INTEGER. The bits from GVDS_SEEN_OWN up are the backend's.
 */
#define GVDS_SEEN(kind) (UINT32_C(1) << (kind))
#define GVDS_SEEN_LONG_INTEGER GVDS_SEEN(GVDS_KIND_COUNT) /* one that a double would round */
#define GVDS_SEEN_OWN GVDS_SEEN(GVDS_KIND_COUNT + 1)

static inline uint32_t gvds_seen_integer(int64_t integer)
{
    const int64_t exact = INT64_C(1) << 53;
    return GVDS_SEEN(GVDS_INT64) |
           (integer > exact || integer < -exact ? GVDS_SEEN_LONG_INTEGER : 0);
}

/*
 * The narrowest kind that shows them all without loss. Mixed numbers are doubles or decimals. Any
 * other mix is JSON if it has some, or else text, as is a field that was only ever null.
 */
enum gvds_kind gvds_seen_kind(uint32_t seen);

enum {
    GVDS_NAMED_FIELDS = 10 /* in the warnings of one SELECT * */
};

struct gvds_field {
    const char *name;
    uint32_t size; /* of the name */
    uint32_t seen;
};

/* A set of names, in the order in which they came. All zeros is empty. */
struct gvds_fields {
    struct GVDS_LIST(struct gvds_field) list;
    uint32_t *slots; /* a hash table of positions in `list`, from 1 */
    size_t slot_count;
};

/* NULL if there is none. A field may move when another is added. */
struct gvds_field *gvds_fields_find(const struct gvds_fields *fields, const char *name,
                                    size_t size);
/* Adds to what was seen in the field, after adding the field if it is new. */
struct gvds_field *gvds_fields_note(struct gvds_fields *fields, const char *name, size_t size,
                                    uint32_t seen, struct gvds_arena *arena);

/*
 * What a site's scans have met that its tables' descriptions lacked. Thread-safe. `table` is any
 * text by which the backend knows a table, best one that changes when the table is made anew.
 */
struct gvds_misfits {
    gvds_mutex mutex;
    struct gvds_fields names; /* of the tables, in the order of `tables` */
    struct GVDS_LIST(struct gvds_fields) tables;
    struct gvds_arena arena;
};

void gvds_misfits_init(struct gvds_misfits *misfits);
void gvds_misfits_free(struct gvds_misfits *misfits);
/* Remembers at most GVDS_MAX_COLUMNS fields of a table. `seen` has at least one bit. */
bool gvds_misfits_note(struct gvds_misfits *misfits, const char *table, const char *field,
                       uint32_t seen);
/* Notes in `fields` all that is remembered of the table. */
bool gvds_misfits_recall(struct gvds_misfits *misfits, const char *table,
                         struct gvds_fields *fields, struct gvds_arena *arena);
void gvds_misfits_forget(struct gvds_misfits *misfits, const char *table);

/*
 * Fails with 22018 for a stored value, described by `found` ("an array"), that the column cannot
 * show. The caller notes the misfit, and sets `is_stale`.
 */
bool gvds_misfit_fail(struct gvds_diag *diag, const struct gvds_table *table, size_t column,
                      const struct gvds_value *key, const char *found);
