#include "backends/postgresql/types.h"

enum {
    VARCHAR_OID = 1043,
    JSONB_OID = 3802,
    MODIFIER_BIAS = 4,
};

const struct gvds_pg_form gvds_pg_forms[GVDS_KIND_COUNT] = {
    [GVDS_UNKNOWN] = {.oid = 25},
    [GVDS_BOOL] = {16, true, 1},
    [GVDS_INT16] = {21, true, 2},
    [GVDS_INT32] = {23, true, 4},
    [GVDS_INT64] = {20, true, 8},
    [GVDS_DECIMAL] = {.oid = 1700},
    [GVDS_FLOAT32] = {700, true, 4},
    [GVDS_FLOAT64] = {701, true, 8},
    [GVDS_DATE] = {1082, true, 4},
    [GVDS_TIME] = {1083, true, 8},
    [GVDS_TIMESTAMP] = {1114, true, 8},
    [GVDS_TIMESTAMPTZ] = {1184, true, 8},
    [GVDS_TEXT] = {.oid = 25},
    [GVDS_CHAR] = {.oid = 1042},
    [GVDS_BINARY] = {17, true, 0},
    [GVDS_UUID] = {.oid = 2950},
    [GVDS_JSON] = {.oid = GVDS_PG_JSON_OID},
    [GVDS_INTERVAL] = {1186, true, 16},
};

struct gvds_type gvds_pg_type(uint32_t oid, int32_t modifier)
{
    struct gvds_type type = {0};
    if (oid == VARCHAR_OID || oid == JSONB_OID)
        type.kind = oid == JSONB_OID ? GVDS_JSON : GVDS_TEXT;
    for (enum gvds_kind kind = GVDS_BOOL; kind < GVDS_KIND_COUNT; kind++)
        if (gvds_pg_forms[kind].oid == oid)
            type.kind = kind;
    if (modifier < MODIFIER_BIAS)
        return type;
    int32_t bound = modifier - MODIFIER_BIAS, digits = bound >> 16, scale = bound & 0xFFFF;
    if (gvds_kind_is_text(type.kind))
        type.length = bound;
    /* A negative scale, or one past the digits, leaves the rounding to the server. */
    if (type.kind == GVDS_DECIMAL && scale <= digits)
        type = (struct gvds_type){GVDS_DECIMAL, digits, scale};
    return type;
}
