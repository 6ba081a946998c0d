/* PostgreSQL's types, and how their values travel. */
#pragma once

#include "base/value.h"

enum {
    GVDS_PG_JSON_OID = 114,
    /* The server counts dates and timestamps from 2000. */
    GVDS_PG_EPOCH_DAYS = 10957,
};

struct gvds_pg_form {
    uint32_t oid;
    /*
     * Whether values travel in binary. The text form of any type can be read as text, so a column
     * of a type that is not known here needs no conversion.
     */
    bool is_binary;
    uint8_t size; /* of a binary value; 0 if it varies */
};

extern const struct gvds_pg_form gvds_pg_forms[GVDS_KIND_COUNT];

/* The kind is GVDS_UNKNOWN for a type that has none. */
struct gvds_type gvds_pg_type(uint32_t oid, int32_t modifier);
