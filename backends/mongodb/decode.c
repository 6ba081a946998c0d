/* The types of stored values, and reading them. */
#include "backends/mongodb/value.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/forms.h"

enum {
    UUID_BYTES = 16,
    ID_BYTES = sizeof(bson_oid_t),
};

const struct gvds_mongo_type gvds_mongo_types[] = {
    {"int", GVDS_SEEN(GVDS_INT32)},      {"long", GVDS_SEEN(GVDS_INT64)},
    {"double", GVDS_SEEN(GVDS_FLOAT64)}, {"decimal", GVDS_SEEN(GVDS_DECIMAL)},
    {"string", GVDS_SEEN(GVDS_TEXT)},    {"bool", GVDS_SEEN(GVDS_BOOL)},
    {"date", GVDS_SEEN(GVDS_TIMESTAMP)}, {"binData", GVDS_SEEN(GVDS_BINARY) | GVDS_SEEN(GVDS_UUID)},
    {"objectId", GVDS_MONGO_OBJECT_ID},  {"object", GVDS_MONGO_OBJECT},
    {"array", GVDS_MONGO_ARRAY},         {"timestamp", GVDS_MONGO_EXOTIC},
    {"regex", GVDS_MONGO_EXOTIC},        {"symbol", GVDS_MONGO_EXOTIC},
    {"javascript", GVDS_MONGO_EXOTIC},   {"javascriptWithScope", GVDS_MONGO_EXOTIC},
    {"dbPointer", GVDS_MONGO_EXOTIC},    {"minKey", GVDS_MONGO_EXOTIC},
    {"maxKey", GVDS_MONGO_EXOTIC},       {0},
};

void gvds_mongo_append_types(bson_t *out, const char *key, uint32_t seen, bool are_among)
{
    bson_t names;
    struct gvds_bson_counter counter = {0};
    BSON_APPEND_ARRAY_BEGIN(out, key, &names);
    for (const struct gvds_mongo_type *type = gvds_mongo_types; type->name; type++)
        if (((type->seen & seen) != 0) == are_among)
            bson_append_utf8(&names, gvds_bson_next_key(&counter), -1, type->name, -1);
    if (are_among && (seen & GVDS_MONGO_SEEN_NULL))
        bson_append_utf8(&names, gvds_bson_next_key(&counter), -1, "null", -1);
    bson_append_array_end(out, &names);
}

static bool is_timestamp(int64_t milliseconds)
{
    int64_t microseconds;
    return !__builtin_mul_overflow(milliseconds, 1000, &microseconds) &&
           gvds_timestamp_in_range(microseconds);
}

static uint32_t classify_binary(const bson_value_t *value)
{
    bson_subtype_t subtype = value->value.v_binary.subtype;
    if (subtype == BSON_SUBTYPE_UUID && value->value.v_binary.data_len == UUID_BYTES)
        return GVDS_SEEN(GVDS_UUID);
    bool is_usual = subtype == BSON_SUBTYPE_BINARY || subtype == BSON_SUBTYPE_UUID_DEPRECATED;
    return GVDS_SEEN(GVDS_BINARY) | (is_usual ? 0 : GVDS_MONGO_ODD_BINARY);
}

uint32_t gvds_mongo_classify(const bson_value_t *value)
{
    static const uint32_t plain[] = {
        [BSON_TYPE_EOD] = GVDS_MONGO_SEEN_NULL,
        [BSON_TYPE_NULL] = GVDS_MONGO_SEEN_NULL,
        [BSON_TYPE_UNDEFINED] = GVDS_MONGO_SEEN_NULL,
        [BSON_TYPE_INT32] = GVDS_SEEN(GVDS_INT32),
        [BSON_TYPE_DOUBLE] = GVDS_SEEN(GVDS_FLOAT64),
        [BSON_TYPE_DECIMAL128] = GVDS_SEEN(GVDS_DECIMAL),
        [BSON_TYPE_UTF8] = GVDS_SEEN(GVDS_TEXT),
        [BSON_TYPE_BOOL] = GVDS_SEEN(GVDS_BOOL),
        [BSON_TYPE_OID] = GVDS_MONGO_OBJECT_ID,
        [BSON_TYPE_DOCUMENT] = GVDS_MONGO_OBJECT,
        [BSON_TYPE_ARRAY] = GVDS_MONGO_ARRAY,
    };
    bson_type_t type = value->value_type;
    if (type < GVDS_COUNT(plain) && plain[type])
        return plain[type];
    if (type == BSON_TYPE_INT64)
        return gvds_seen_integer(value->value.v_int64);
    if (type == BSON_TYPE_DATE_TIME && is_timestamp(value->value.v_datetime))
        return GVDS_SEEN(GVDS_TIMESTAMP);
    return type == BSON_TYPE_BINARY ? classify_binary(value) : GVDS_MONGO_EXOTIC;
}

enum gvds_kind gvds_mongo_kind(uint32_t seen)
{
    if (seen & (GVDS_MONGO_OBJECT_ID | GVDS_MONGO_EXOTIC))
        seen |= GVDS_SEEN(GVDS_TEXT);
    if (seen & (GVDS_MONGO_OBJECT | GVDS_MONGO_ARRAY))
        seen |= GVDS_SEEN(GVDS_JSON);
    /* Whoever wrote a 32-bit integer will write a longer one when it has to. */
    return gvds_seen_kind(seen & GVDS_SEEN(GVDS_INT32) ? seen | GVDS_SEEN(GVDS_INT64) : seen);
}

uint32_t gvds_mongo_usual_types(const struct gvds_column *column)
{
    static const uint32_t types[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = GVDS_SEEN(GVDS_BOOL),
        [GVDS_INT16] = GVDS_MONGO_SEEN_INTEGER,
        [GVDS_INT32] = GVDS_MONGO_SEEN_INTEGER,
        [GVDS_INT64] = GVDS_MONGO_SEEN_INTEGER,
        [GVDS_DECIMAL] = GVDS_MONGO_SEEN_INTEGER | GVDS_SEEN(GVDS_DECIMAL),
        [GVDS_FLOAT32] = GVDS_MONGO_SEEN_INTEGER | GVDS_SEEN(GVDS_FLOAT64),
        [GVDS_FLOAT64] = GVDS_MONGO_SEEN_INTEGER | GVDS_SEEN(GVDS_FLOAT64),
        [GVDS_DATE] = GVDS_SEEN(GVDS_TIMESTAMP),
        [GVDS_TIME] = GVDS_SEEN(GVDS_TEXT),
        [GVDS_TIMESTAMP] = GVDS_SEEN(GVDS_TIMESTAMP),
        [GVDS_TIMESTAMPTZ] = GVDS_SEEN(GVDS_TIMESTAMP),
        [GVDS_TEXT] = GVDS_SEEN(GVDS_TEXT),
        [GVDS_CHAR] = GVDS_SEEN(GVDS_TEXT),
        [GVDS_BINARY] = GVDS_SEEN(GVDS_BINARY),
        [GVDS_UUID] = GVDS_SEEN(GVDS_UUID),
        [GVDS_JSON] = GVDS_MONGO_SEEN_TYPES & ~GVDS_MONGO_SEEN_NULL,
        [GVDS_INTERVAL] = GVDS_SEEN(GVDS_TEXT),
    };
    enum gvds_kind kind = column->type.kind;
    return types[kind] | (kind == GVDS_TEXT ? column->traits & GVDS_MONGO_OBJECT_ID : 0);
}

static bool show_hex(const uint8_t *bytes, size_t size, enum gvds_kind kind,
                     struct gvds_value *value, struct gvds_arena *arena)
{
    char *text = gvds_arena_bytes(arena, size * 2 + 4), *at = text;
    for (size_t i = 0; text && i < size; i++) {
        if (kind == GVDS_UUID && i >= 4 && i <= 10 && i % 2 == 0)
            *at++ = '-';
        at = gvds_put_hex(at, (const char *)bytes + i, 1);
    }
    *value = gvds_bytes(kind, text, (size_t)(at - text));
    return text;
}

static bool show_decimal(const bson_decimal128_t *decimal, struct gvds_value *value,
                         struct gvds_arena *arena, struct gvds_diag *diag)
{
    char text[BSON_DECIMAL128_STRING];
    bson_decimal128_to_string(decimal, text);
    return gvds_value_parse(GVDS_DECIMAL, text, strlen(text), value, arena, diag) &&
           gvds_value_keep(value, arena);
}

/* The value in the kind that suits it best. */
static bool show(const bson_value_t *stored, uint32_t seen, struct gvds_value *value,
                 struct gvds_arena *arena, struct gvds_diag *diag)
{
    switch (seen & GVDS_MONGO_SEEN_TYPES) {
    case GVDS_SEEN(GVDS_INT32):
        *value = gvds_integer(GVDS_INT64, stored->value.v_int32);
        return true;
    case GVDS_SEEN(GVDS_INT64):
        *value = gvds_integer(GVDS_INT64, stored->value.v_int64);
        return true;
    case GVDS_SEEN(GVDS_FLOAT64):
        *value = gvds_real(GVDS_FLOAT64, stored->value.v_double);
        return true;
    case GVDS_SEEN(GVDS_BOOL):
        *value = gvds_bool(stored->value.v_bool);
        return true;
    case GVDS_SEEN(GVDS_TIMESTAMP):
        *value = gvds_integer(GVDS_TIMESTAMP, stored->value.v_datetime * 1000);
        return true;
    case GVDS_SEEN(GVDS_DECIMAL):
        return show_decimal(&stored->value.v_decimal128, value, arena, diag);
    case GVDS_SEEN(GVDS_TEXT):
        *value = gvds_bytes(GVDS_TEXT, stored->value.v_utf8.str, stored->value.v_utf8.len);
        if (!gvds_utf8_is_valid(value->bytes, value->size))
            return gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "a stored string is not UTF-8");
        return gvds_value_keep(value, arena);
    case GVDS_SEEN(GVDS_BINARY):
        *value = gvds_bytes(GVDS_BINARY, (const char *)stored->value.v_binary.data,
                            stored->value.v_binary.data_len);
        return gvds_value_keep(value, arena);
    case GVDS_SEEN(GVDS_UUID):
        return show_hex(stored->value.v_binary.data, UUID_BYTES, GVDS_UUID, value, arena);
    case GVDS_MONGO_OBJECT_ID:
        return show_hex(stored->value.v_oid.bytes, ID_BYTES, GVDS_TEXT, value, arena);
    default:
        return gvds_mongo_to_json(stored, value, arena, diag);
    }
}

/* Whether a column of this kind can show some values of this sort. */
static bool can_show(const struct gvds_column *column, uint32_t seen)
{
    enum gvds_kind kind = column->type.kind;
    if (kind == GVDS_TEXT)
        return !(seen & (GVDS_MONGO_OBJECT | GVDS_MONGO_ARRAY));
    if (gvds_kind_is_float(kind) && (seen & GVDS_SEEN_LONG_INTEGER))
        return false;
    return (seen & gvds_mongo_usual_types(column)) ||
           (kind == GVDS_DECIMAL && (seen & GVDS_SEEN(GVDS_FLOAT64)));
}

/* Converts to the column's type if that loses nothing. */
static enum gvds_mongo_fit convert(struct gvds_value *value, struct gvds_type type,
                                   struct gvds_arena *arena)
{
    struct gvds_diag diag = {0};
    bool ok = true;
    if (value->kind == GVDS_FLOAT64 && type.kind == GVDS_DECIMAL) /* a cast keeps 15 digits */
        ok = gvds_cast(value, gvds_type_of(GVDS_TEXT), GVDS_EXPLICIT, arena, &diag);
    if (ok && type.kind == GVDS_DECIMAL)
        ok = gvds_cast(value, gvds_type_of(GVDS_DECIMAL), GVDS_EXPLICIT, arena, &diag);
    struct gvds_value original = *value;
    enum gvds_coercion coercion = gvds_kind_is_text(type.kind) ? GVDS_ASSIGNMENT : GVDS_EXPLICIT;
    ok = ok && gvds_cast(value, type, coercion, arena, &diag);
    bool may_round =
        type.kind == GVDS_DECIMAL || type.kind == GVDS_FLOAT32 || type.kind == GVDS_DATE;
    struct gvds_value restored = *value;
    if (ok && may_round)
        ok = gvds_cast(&restored, gvds_type_of(original.kind), GVDS_EXPLICIT, arena, &diag);
    bool is_exhausted = !ok && !diag.errors;
    gvds_diag_clear(&diag);
    if (ok && (!may_round || gvds_value_equal(&restored, &original)))
        return GVDS_MONGO_FITS;
    return is_exhausted ? GVDS_MONGO_FAILED : GVDS_MONGO_DOES_NOT_FIT;
}

enum gvds_mongo_fit gvds_mongo_decode(const bson_value_t *stored, const struct gvds_column *column,
                                      struct gvds_value *value, struct gvds_arena *arena,
                                      struct gvds_diag *diag)
{
    uint32_t seen = gvds_mongo_classify(stored);
    struct gvds_type type = column->type;
    *value = GVDS_NULL;
    if (seen == GVDS_MONGO_SEEN_NULL)
        return GVDS_MONGO_FITS;
    if (!can_show(column, seen))
        return GVDS_MONGO_DOES_NOT_FIT;
    if (type.kind == GVDS_JSON ? !gvds_mongo_to_json(stored, value, arena, diag)
                               : !show(stored, seen, value, arena, diag))
        return GVDS_MONGO_FAILED;
    if (value->kind == GVDS_INT64 && gvds_kind_is_integer(type.kind) &&
        gvds_integer_fits(type.kind, value->integer))
        value->kind = type.kind;
    if (value->kind == type.kind && !type.length)
        return GVDS_MONGO_FITS;
    return convert(value, type, arena);
}
