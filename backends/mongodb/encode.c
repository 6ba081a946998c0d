/* SQL values as they are stored. */
#include "backends/mongodb/value.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/scan.h"

bool gvds_mongo_parse_id(const struct gvds_value *text, bson_value_t *id)
{
    if (text->size != 2 * sizeof(bson_oid_t))
        return false;
    for (size_t i = 0; i < text->size; i++)
        if (gvds_ascii_hex(text->bytes[i]) < 0 ||
            gvds_ascii_lower(text->bytes[i]) != text->bytes[i])
            return false;
    id->value_type = BSON_TYPE_OID;
    bson_oid_init_from_string_unsafe(&id->value.v_oid, text->bytes);
    return true;
}

static void encode_integer(int64_t integer, uint32_t traits, bson_value_t *stored)
{
    bool holds_longs = (traits & GVDS_MONGO_SEEN_INTEGER) == GVDS_SEEN(GVDS_INT64);
    if (holds_longs || integer != (int32_t)integer)
        *stored = (bson_value_t){BSON_TYPE_INT64, .value.v_int64 = integer};
    else
        *stored = (bson_value_t){BSON_TYPE_INT32, .value.v_int32 = (int32_t)integer};
}

static bool encode_decimal(const struct gvds_value *value, const char *column, bson_value_t *stored,
                           struct gvds_arena *arena, struct gvds_diag *diag)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    text = gvds_arena_text(arena, text, size);
    if (!text)
        return false;
    /* The library's own test for lost digits lets some through. */
    const char *first = text + strspn(text, "-0."), *end = text + size;
    while (end > first && (end[-1] == '0' || end[-1] == '.'))
        end--;
    size_t digits = (size_t)(end - first) - (memchr(first, '.', (size_t)(end - first)) != NULL);
    stored->value_type = BSON_TYPE_DECIMAL128;
    return (digits <= 34 && bson_decimal128_from_string(text, &stored->value.v_decimal128)) ||
           gvds_fail(diag, GVDS_STATE_OUT_OF_RANGE,
                     "the value for \"%s\" does not fit the 34 digits of a Decimal128", column);
}

static bool encode_instant(const struct gvds_value *value, const char *column, bson_value_t *stored,
                           struct gvds_diag *diag)
{
    if (!gvds_time_is_finite(value->integer))
        return gvds_fail(diag, GVDS_STATE_DATETIME_OVERFLOW,
                         "the value for \"%s\" is infinite, and MongoDB has no such date", column);
    if (value->kind != GVDS_DATE && value->integer % 1000)
        return gvds_fail(diag, GVDS_STATE_DATETIME_OVERFLOW,
                         "the value for \"%s\" has microseconds, and MongoDB keeps only "
                         "milliseconds; use date_trunc('milliseconds', ...)",
                         column);
    stored->value_type = BSON_TYPE_DATE_TIME;
    stored->value.v_datetime =
        value->kind == GVDS_DATE ? value->integer * (GVDS_DAY_US / 1000) : value->integer / 1000;
    return true;
}

static bool encode_binary(const struct gvds_value *value, bson_value_t *stored,
                          struct gvds_arena *arena)
{
    *stored = (bson_value_t){
        BSON_TYPE_BINARY, .value.v_binary = {.data = (uint8_t *)(value->size ? value->bytes : ""),
                                             .data_len = value->size}};
    if (value->kind != GVDS_UUID)
        return true;
    uint8_t *bytes = gvds_arena_alloc(arena, value->size);
    uint32_t digits = 0;
    for (size_t i = 0; bytes && i < value->size; i++)
        if (value->bytes[i] != '-') {
            bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | gvds_ascii_hex(value->bytes[i]));
            digits++;
        }
    stored->value.v_binary.data = bytes;
    stored->value.v_binary.data_len = digits / 2;
    stored->value.v_binary.subtype = BSON_SUBTYPE_UUID;
    return bytes;
}

static bool encode_text(struct gvds_value value, uint32_t traits, bson_value_t *stored,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (!gvds_kind_is_text(value.kind) &&
        !gvds_cast(&value, gvds_type_of(GVDS_TEXT), GVDS_EXPLICIT, arena, diag))
        return false;
    if (!(traits & GVDS_MONGO_OBJECT_ID) || !gvds_mongo_parse_id(&value, stored))
        *stored = (bson_value_t){
            BSON_TYPE_UTF8,
            .value.v_utf8 = {.str = (char *)(value.size ? value.bytes : ""), .len = value.size}};
    return true;
}

bool gvds_mongo_encode(const struct gvds_value *value, const struct gvds_column *column,
                       bson_value_t *stored, struct gvds_arena *arena, struct gvds_diag *diag)
{
    switch ((enum gvds_kind)value->kind) {
    case GVDS_UNKNOWN:
        *stored = (bson_value_t){.value_type = BSON_TYPE_NULL};
        return !(column->flags & GVDS_COLUMN_NOT_NULL) ||
               gvds_fail(diag, GVDS_STATE_CONSTRAINT, "column \"%s\" cannot be NULL", column->name);
    case GVDS_BOOL:
        *stored = (bson_value_t){BSON_TYPE_BOOL, .value.v_bool = value->integer};
        return true;
    case GVDS_INT16:
    case GVDS_INT32:
    case GVDS_INT64:
        encode_integer(value->integer, column->traits, stored);
        return true;
    case GVDS_FLOAT32:
    case GVDS_FLOAT64:
        *stored = (bson_value_t){BSON_TYPE_DOUBLE, .value.v_double = value->real};
        return true;
    case GVDS_DECIMAL:
        return encode_decimal(value, column->name, stored, arena, diag);
    case GVDS_DATE:
    case GVDS_TIMESTAMP:
    case GVDS_TIMESTAMPTZ:
        return encode_instant(value, column->name, stored, diag);
    case GVDS_BINARY:
    case GVDS_UUID:
        return encode_binary(value, stored, arena);
    case GVDS_JSON:
        return gvds_mongo_from_json(value, stored, arena, diag) &&
               (gvds_mongo_classify(stored) != GVDS_MONGO_SEEN_NULL ||
                gvds_fail(diag, GVDS_STATE_BAD_DATA,
                          "a JSON null in \"%s\" would read back as NULL", column->name));
    default:
        return encode_text(*value, column->traits, stored, arena, diag);
    }
}
