#include "backends/mysql/types.h"

enum {
    BINARY_CHARSET = 63,
    UTF8_MOST_BYTES = 4,
    UINT64_DIGITS = 20,
};

/* What is not here is binary. */
static const struct stored_type {
    const char *name;
    enum enum_field_types wire;
    enum gvds_kind kind, unsigned_kind;
    uint32_t traits;
} stored_types[] = {
    {"tinyint", MYSQL_TYPE_TINY, GVDS_INT16, GVDS_INT16, 0},
    {"smallint", MYSQL_TYPE_SHORT, GVDS_INT16, GVDS_INT32, 0},
    {"mediumint", MYSQL_TYPE_INT24, GVDS_INT32, GVDS_INT32, 0},
    {"int", MYSQL_TYPE_LONG, GVDS_INT32, GVDS_INT64, 0},
    {"bigint", MYSQL_TYPE_LONGLONG, GVDS_INT64, GVDS_DECIMAL, 0},
    {"decimal", MYSQL_TYPE_NEWDECIMAL, GVDS_DECIMAL, GVDS_DECIMAL, 0},
    {"float", MYSQL_TYPE_FLOAT, GVDS_FLOAT32, GVDS_FLOAT32, 0},
    {"double", MYSQL_TYPE_DOUBLE, GVDS_FLOAT64, GVDS_FLOAT64, 0},
    {"bit", MYSQL_TYPE_BIT, GVDS_INT64, GVDS_INT64, GVDS_SQL_OPAQUE},
    /* To the server, the year 5 is 2005. */
    {"year", MYSQL_TYPE_YEAR, GVDS_INT16, GVDS_INT16, GVDS_SQL_OPAQUE},
    {"date", MYSQL_TYPE_DATE, GVDS_DATE, GVDS_DATE, GVDS_SQL_ZERO_DATES},
    {"time", MYSQL_TYPE_TIME, GVDS_TIME, GVDS_TIME, 0},
    {"datetime", MYSQL_TYPE_DATETIME, GVDS_TIMESTAMP, GVDS_TIMESTAMP, GVDS_SQL_ZERO_DATES},
    {"timestamp", MYSQL_TYPE_TIMESTAMP, GVDS_TIMESTAMPTZ, GVDS_TIMESTAMPTZ, GVDS_SQL_ZERO_DATES},
    {"json", MYSQL_TYPE_JSON, GVDS_JSON, GVDS_JSON, 0},
    /* A result tells the rest apart only by their character set. */
    {"char", MYSQL_TYPE_STRING, GVDS_CHAR, GVDS_CHAR, 0},
    {"varchar", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, 0},
    {"tinytext", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, 0},
    {"text", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, 0},
    {"mediumtext", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, 0},
    {"longtext", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, 0},
    {"enum", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, GVDS_SQL_AS_TEXT},
    {"set", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, GVDS_SQL_AS_TEXT},
    {"uuid", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, GVDS_SQL_AS_TEXT},
    {"inet4", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, GVDS_SQL_AS_TEXT},
    {"inet6", MYSQL_TYPE_STRING, GVDS_TEXT, GVDS_TEXT, GVDS_SQL_AS_TEXT},
};

static const struct stored_type *find_wire(enum enum_field_types wire)
{
    for (const struct stored_type *type = stored_types; type->wire != MYSQL_TYPE_STRING; type++)
        if (type->wire == wire)
            return type;
    return NULL;
}

static struct gvds_type number_type(const struct stored_type *stored, bool is_unsigned,
                                    int64_t bits)
{
    enum gvds_kind kind = is_unsigned ? stored->unsigned_kind : stored->kind;
    if (stored->wire == MYSQL_TYPE_BIT)
        kind = bits == 1 ? GVDS_BOOL : bits < 64 ? GVDS_INT64 : GVDS_DECIMAL;
    return (struct gvds_type){.kind = kind, .length = kind == GVDS_DECIMAL ? UINT64_DIGITS : 0};
}

struct gvds_type gvds_mysql_result_type(struct gvds_mysql_shape shape)
{
    const struct stored_type *stored = find_wire(shape.wire);
    if (shape.wire == MYSQL_TYPE_NEWDECIMAL) {
        int32_t digits = (int32_t)shape.length - (shape.decimals > 0) - !shape.is_unsigned;
        return (struct gvds_type){GVDS_DECIMAL, digits, shape.decimals};
    }
    if (stored)
        return number_type(stored, shape.is_unsigned, shape.length);
    if (shape.charset == BINARY_CHARSET && shape.wire != MYSQL_TYPE_NULL)
        return gvds_type_of(GVDS_BINARY);
    return (struct gvds_type){.kind = GVDS_TEXT, .length = shape.length / UTF8_MOST_BYTES};
}

struct gvds_column gvds_mysql_result_column(const struct gvds_mysql_field *field)
{
    const struct stored_type *stored = find_wire(field->wire);
    struct gvds_column column = {.type = gvds_type_of(field->type.kind)};
    if (stored)
        column.traits = stored->traits;
    if (field->is_unsigned && gvds_kind_is_number(field->type.kind))
        column.traits |= GVDS_SQL_UNSIGNED;
    if (field->type.kind == GVDS_TEXT)
        column.traits |= GVDS_SQL_AS_TEXT; /* its character set is not known */
    return column;
}

static const struct stored_type *find_name(const char *native_type)
{
    size_t size = strcspn(native_type, "( ");
    for (size_t i = 0; i < GVDS_COUNT(stored_types); i++)
        if (strncmp(stored_types[i].name, native_type, size) == 0 && !stored_types[i].name[size])
            return &stored_types[i];
    return NULL;
}

/* CREATE TABLE writes these comments. */
static void apply_comment(struct gvds_column *column, const char *comment)
{
    enum gvds_kind kind = column->type.kind;
    if (kind == GVDS_TIMESTAMP && strcmp(comment, "timestamptz") == 0)
        column->type = gvds_type_of(GVDS_TIMESTAMPTZ);
    if (kind == GVDS_CHAR && column->type.length == 36 && strcmp(comment, "uuid") == 0)
        column->type = gvds_type_of(GVDS_UUID);
    if (strcmp(column->native_type, "longtext") == 0 && strcmp(comment, "json") == 0)
        column->type = gvds_type_of(GVDS_JSON);
}

void gvds_mysql_type_column(struct gvds_column *column, const char *comment, bool is_widened)
{
    const char *name = column->native_type, *bracket = strchr(name, '(');
    int32_t length = bracket ? (int32_t)gvds_wire_number(bracket + 1) : 0;
    const struct stored_type *stored = find_name(name);
    if (!stored) {
        bool is_plain = strstr(name, "binary") || strstr(name, "blob");
        column->type = (struct gvds_type){.kind = GVDS_BINARY, .length = is_plain ? length : 0};
        column->traits |= is_plain ? 0 : GVDS_SQL_OPAQUE; /* geometry, vectors */
        return;
    }
    bool is_unsigned = gvds_kind_is_number(stored->kind) && strstr(name, " unsigned");
    column->type = number_type(stored, is_unsigned, length);
    column->traits |= stored->traits | (is_unsigned ? GVDS_SQL_UNSIGNED : 0);
    if (stored->wire == MYSQL_TYPE_STRING) {
        column->type.length = length;
    } else if (stored->wire == MYSQL_TYPE_NEWDECIMAL) {
        const char *comma = strchr(name, ',');
        column->type.length = length;
        column->type.scale = comma ? (int32_t)gvds_wire_number(comma + 1) : 0;
    } else if (gvds_kind_is_float(stored->kind) && bracket) {
        column->traits |= GVDS_SQL_OPAQUE; /* compares only its declared digits */
    } else if (strcmp(name, "tinyint(1)") == 0 && !is_widened) {
        column->type.kind = GVDS_BOOL;
    } else if (stored->kind == GVDS_TIME && is_widened) {
        column->type.kind = GVDS_INTERVAL;
        column->traits |= GVDS_SQL_OPAQUE;
    }
    apply_comment(column, comment);
}
