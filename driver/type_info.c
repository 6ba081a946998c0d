/* SQLGetTypeInfo. */
#include "driver/catalog.h"

enum {
    LONGEST_VARCHAR = 10485760, /* PostgreSQL's */
    LONGEST_VALUE = 1 << 30,
};

/* Of those with one code, the closest match comes first. */
static const struct offered_type {
    SQLSMALLINT code;
    struct gvds_type type;
    int64_t size;           /* 0 for the size that the type is described with */
    const char *parameters; /* of its name */
    const char *name;       /* NULL for the name that it is described with */
} offered[] = {
    {SQL_GUID, {GVDS_UUID, 0, 0}, 0, NULL, NULL},
    {SQL_WLONGVARCHAR, {GVDS_TEXT, 0, 0}, LONGEST_VALUE, NULL, NULL},
    {SQL_WLONGVARCHAR, {GVDS_JSON, 0, 0}, LONGEST_VALUE, NULL, NULL},
    {SQL_WVARCHAR, {GVDS_TEXT, 1, 0}, LONGEST_VARCHAR, "max length", NULL},
    {SQL_WVARCHAR, {GVDS_INTERVAL, 0, 0}, 0, NULL, NULL},
    {SQL_WCHAR, {GVDS_CHAR, 1, 0}, LONGEST_VARCHAR, "length", NULL},
    {SQL_BIT, {GVDS_BOOL, 0, 0}, 0, NULL, NULL},
    {SQL_BIGINT, {GVDS_INT64, 0, 0}, 0, NULL, NULL},
    {SQL_LONGVARBINARY, {GVDS_BINARY, 0, 0}, LONGEST_VALUE, NULL, NULL},
    {SQL_VARBINARY, {GVDS_BINARY, 0, 0}, LONGEST_VALUE, NULL, NULL},
    {SQL_LONGVARCHAR, {GVDS_TEXT, 0, 0}, LONGEST_VALUE, NULL, NULL},
    {SQL_CHAR, {GVDS_CHAR, 1, 0}, LONGEST_VARCHAR, "length", NULL},
    {SQL_NUMERIC, {GVDS_DECIMAL, 0, 0}, 0, "precision,scale", "numeric"},
    {SQL_DECIMAL, {GVDS_DECIMAL, 0, 0}, 0, "precision,scale", NULL},
    {SQL_INTEGER, {GVDS_INT32, 0, 0}, 0, NULL, NULL},
    {SQL_SMALLINT, {GVDS_INT16, 0, 0}, 0, NULL, NULL},
    {SQL_FLOAT, {GVDS_FLOAT64, 0, 0}, 0, NULL, "float"},
    {SQL_REAL, {GVDS_FLOAT32, 0, 0}, 0, NULL, NULL},
    {SQL_DOUBLE, {GVDS_FLOAT64, 0, 0}, 0, NULL, NULL},
    {SQL_VARCHAR, {GVDS_TEXT, 1, 0}, LONGEST_VARCHAR, "max length", NULL},
    {SQL_TYPE_DATE, {GVDS_DATE, 0, 0}, 0, NULL, NULL},
    {SQL_TYPE_TIME, {GVDS_TIME, 0, 0}, 0, NULL, NULL},
    {SQL_TYPE_TIMESTAMP, {GVDS_TIMESTAMP, 0, 0}, 0, NULL, NULL},
    {SQL_TYPE_TIMESTAMP, {GVDS_TIMESTAMPTZ, 0, 0}, 0, NULL, NULL},
};

static const struct gvds_result_column columns[] = {
    GVDS_TEXT_COLUMN("TYPE_NAME", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("DATA_TYPE", GVDS_COLUMN_NOT_NULL),
    GVDS_INT_COLUMN("COLUMN_SIZE", 0),
    GVDS_TEXT_COLUMN("LITERAL_PREFIX", 0),
    GVDS_TEXT_COLUMN("LITERAL_SUFFIX", 0),
    GVDS_TEXT_COLUMN("CREATE_PARAMS", 0),
    GVDS_SHORT_COLUMN("NULLABLE", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("CASE_SENSITIVE", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("SEARCHABLE", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("UNSIGNED_ATTRIBUTE", 0),
    GVDS_SHORT_COLUMN("FIXED_PREC_SCALE", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("AUTO_UNIQUE_VALUE", 0),
    GVDS_TEXT_COLUMN("LOCAL_TYPE_NAME", 0),
    GVDS_SHORT_COLUMN("MINIMUM_SCALE", 0),
    GVDS_SHORT_COLUMN("MAXIMUM_SCALE", 0),
    GVDS_SHORT_COLUMN("SQL_DATA_TYPE", GVDS_COLUMN_NOT_NULL),
    GVDS_SHORT_COLUMN("SQL_DATETIME_SUB", 0),
    GVDS_INT_COLUMN("NUM_PREC_RADIX", 0),
    GVDS_SHORT_COLUMN("INTERVAL_PRECISION", 0),
};

static bool add_type(struct gvds_stmt *stmt, const struct offered_type *type)
{
    struct gvds_facts facts = gvds_type_facts(type->type, stmt->handle.dbc);
    bool is_decimal = type->type.kind == GVDS_DECIMAL;
    struct gvds_value row[GVDS_COUNT(columns)] = {
        gvds_string(type->name ? type->name : facts.name),
        gvds_listed(gvds_code_for_application(type->code, stmt->handle.dbc)),
        gvds_listed(type->size ? type->size : facts.size),
        gvds_string(facts.prefix),
        gvds_string(facts.suffix),
        gvds_string(type->parameters),
        gvds_listed(SQL_NULLABLE),
        gvds_listed(facts.is_case_sensitive),
        gvds_listed(gvds_kind_is_text(type->type.kind) ? SQL_PRED_SEARCHABLE : SQL_PRED_BASIC),
        gvds_listed_if(facts.radix, SQL_FALSE),
        gvds_listed(SQL_FALSE),
        gvds_listed_if(facts.radix, SQL_FALSE),
        gvds_string(NULL),
        gvds_listed_if(facts.digits >= 0, is_decimal ? 0 : facts.digits),
        gvds_listed_if(facts.digits >= 0, is_decimal ? GVDS_NUMERIC_DIGITS : facts.digits),
        gvds_listed(gvds_code_verbose(type->code)),
        gvds_listed_if(gvds_code_subcode(type->code), gvds_code_subcode(type->code)),
        gvds_listed_if(facts.radix, facts.radix),
        gvds_string(NULL),
    };
    return gvds_listing_add(stmt, row);
}

bool gvds_list_types(struct gvds_stmt *stmt, SQLSMALLINT code)
{
    code = gvds_code_from_application(code);
    gvds_listing_start(stmt, columns, GVDS_COUNT(columns));
    if (code != SQL_ALL_TYPES && !gvds_sql_type(code).kind)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_SQL_TYPE, "unknown SQL type %d", code);
    for (size_t i = 0; i < GVDS_COUNT(offered); i++)
        if ((code == SQL_ALL_TYPES || code == offered[i].code) && !add_type(stmt, &offered[i]))
            return false;
    return gvds_listing_finish(stmt, (const uint8_t[]){2, 0});
}
