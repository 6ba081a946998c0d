#include "driver/types.h"

#include "base/expr/cast.h"
#include "driver/connection.h"

/* Type codes start below zero. */
#define AT(code) ((code)-SQL_C_UTINYINT)

static const struct gvds_c_type c_types[] = {
    [AT(SQL_C_CHAR)] = {GVDS_FAMILY_CHAR, 0, false},
    [AT(SQL_C_WCHAR)] = {GVDS_FAMILY_WCHAR, 0, false},
    [AT(SQL_C_BINARY)] = {GVDS_FAMILY_BINARY, 0, false},
    [AT(SQL_C_BIT)] = {GVDS_FAMILY_BIT, 1, true},
    [AT(SQL_C_TINYINT)] = {GVDS_FAMILY_INTEGER, 1, false},
    [AT(SQL_C_STINYINT)] = {GVDS_FAMILY_INTEGER, 1, false},
    [AT(SQL_C_UTINYINT)] = {GVDS_FAMILY_INTEGER, 1, true},
    [AT(SQL_C_SHORT)] = {GVDS_FAMILY_INTEGER, 2, false},
    [AT(SQL_C_SSHORT)] = {GVDS_FAMILY_INTEGER, 2, false},
    [AT(SQL_C_USHORT)] = {GVDS_FAMILY_INTEGER, 2, true},
    [AT(SQL_C_LONG)] = {GVDS_FAMILY_INTEGER, 4, false},
    [AT(SQL_C_SLONG)] = {GVDS_FAMILY_INTEGER, 4, false},
    [AT(SQL_C_ULONG)] = {GVDS_FAMILY_INTEGER, 4, true},
    [AT(SQL_C_SBIGINT)] = {GVDS_FAMILY_INTEGER, 8, false},
    [AT(SQL_C_UBIGINT)] = {GVDS_FAMILY_INTEGER, 8, true},
    [AT(SQL_C_FLOAT)] = {GVDS_FAMILY_FLOAT, sizeof(float), false},
    [AT(SQL_C_DOUBLE)] = {GVDS_FAMILY_FLOAT, sizeof(double), false},
    [AT(SQL_C_NUMERIC)] = {GVDS_FAMILY_NUMERIC, sizeof(SQL_NUMERIC_STRUCT), false},
    [AT(SQL_C_TYPE_DATE)] = {GVDS_FAMILY_DATE, sizeof(SQL_DATE_STRUCT), false},
    [AT(SQL_C_TYPE_TIME)] = {GVDS_FAMILY_TIME, sizeof(SQL_TIME_STRUCT), false},
    [AT(SQL_C_TYPE_TIMESTAMP)] = {GVDS_FAMILY_TIMESTAMP, sizeof(SQL_TIMESTAMP_STRUCT), false},
    [AT(SQL_C_GUID)] = {GVDS_FAMILY_GUID, sizeof(SQLGUID), false},
};

static const struct gvds_sql_type sql_types[] = {
    [AT(SQL_CHAR)] = {GVDS_TEXT, SQL_C_CHAR},
    [AT(SQL_VARCHAR)] = {GVDS_TEXT, SQL_C_CHAR},
    [AT(SQL_LONGVARCHAR)] = {GVDS_TEXT, SQL_C_CHAR},
    [AT(SQL_WCHAR)] = {GVDS_TEXT, SQL_C_WCHAR},
    [AT(SQL_WVARCHAR)] = {GVDS_TEXT, SQL_C_WCHAR},
    [AT(SQL_WLONGVARCHAR)] = {GVDS_TEXT, SQL_C_WCHAR},
    [AT(SQL_BINARY)] = {GVDS_BINARY, SQL_C_BINARY},
    [AT(SQL_VARBINARY)] = {GVDS_BINARY, SQL_C_BINARY},
    [AT(SQL_LONGVARBINARY)] = {GVDS_BINARY, SQL_C_BINARY},
    [AT(SQL_BIT)] = {GVDS_BOOL, SQL_C_BIT},
    [AT(SQL_TINYINT)] = {GVDS_INT16, SQL_C_STINYINT},
    [AT(SQL_SMALLINT)] = {GVDS_INT16, SQL_C_SSHORT},
    [AT(SQL_INTEGER)] = {GVDS_INT32, SQL_C_SLONG},
    [AT(SQL_BIGINT)] = {GVDS_INT64, SQL_C_SBIGINT},
    [AT(SQL_DECIMAL)] = {GVDS_DECIMAL, SQL_C_CHAR},
    [AT(SQL_NUMERIC)] = {GVDS_DECIMAL, SQL_C_CHAR},
    [AT(SQL_REAL)] = {GVDS_FLOAT32, SQL_C_FLOAT},
    [AT(SQL_FLOAT)] = {GVDS_FLOAT64, SQL_C_DOUBLE},
    [AT(SQL_DOUBLE)] = {GVDS_FLOAT64, SQL_C_DOUBLE},
    [AT(SQL_TYPE_DATE)] = {GVDS_DATE, SQL_C_TYPE_DATE},
    [AT(SQL_TYPE_TIME)] = {GVDS_TIME, SQL_C_TYPE_TIME},
    [AT(SQL_TYPE_TIMESTAMP)] = {GVDS_TIMESTAMP, SQL_C_TYPE_TIMESTAMP},
    [AT(SQL_GUID)] = {GVDS_UUID, SQL_C_GUID},
};

struct gvds_c_type gvds_c_type(SQLSMALLINT code)
{
    if (gvds_code_is_interval(code))
        return (struct gvds_c_type){GVDS_FAMILY_INTERVAL, sizeof(SQL_INTERVAL_STRUCT), false};
    return (size_t)AT(code) < GVDS_COUNT(c_types) ? c_types[AT(code)] : (struct gvds_c_type){0};
}

struct gvds_sql_type gvds_sql_type(SQLSMALLINT code)
{
    if (gvds_code_is_interval(code))
        return (struct gvds_sql_type){GVDS_INTERVAL, code};
    return (size_t)AT(code) < GVDS_COUNT(sql_types) ? sql_types[AT(code)]
                                                    : (struct gvds_sql_type){0};
}

static bool is_datetime(SQLSMALLINT code)
{
    return code >= SQL_TYPE_DATE && code <= SQL_TYPE_TIMESTAMP;
}

SQLSMALLINT gvds_code_from_application(SQLSMALLINT code)
{
    return code >= SQL_DATE && code <= SQL_TIMESTAMP ? code - SQL_DATE + SQL_TYPE_DATE : code;
}

SQLSMALLINT gvds_code_for_application(SQLSMALLINT code, const struct gvds_dbc *dbc)
{
    return dbc->is_odbc2 && is_datetime(code) ? code - SQL_TYPE_DATE + SQL_DATE : code;
}

SQLSMALLINT gvds_code_verbose(SQLSMALLINT code)
{
    return is_datetime(code) ? SQL_DATETIME : gvds_code_is_interval(code) ? SQL_INTERVAL : code;
}

SQLSMALLINT gvds_code_subcode(SQLSMALLINT code)
{
    return is_datetime(code)             ? code - SQL_TYPE_DATE + SQL_CODE_DATE
           : gvds_code_is_interval(code) ? code - SQL_INTERVAL_YEAR + SQL_CODE_YEAR
                                         : 0;
}

SQLSMALLINT gvds_code_default(SQLSMALLINT sql_code, const struct gvds_dbc *dbc)
{
    SQLSMALLINT code = gvds_sql_type(sql_code).c_type;
    bool is_new = code == SQL_C_WCHAR || code == SQL_C_SBIGINT || code == SQL_C_GUID;
    return dbc->is_odbc2 && is_new ? SQL_C_CHAR : code;
}

enum {
    CHARACTER_BYTES = 4,     /* the most, in UTF-8 and in UTF-16 */
    LONGEST_BOUNDED = 65535, /* applications size their buffers by the bound */
    UNBOUNDED_DECIMAL_SCALE = 10,
};

/* An interval here may hold months and days at once, which no ODBC type does, so it is text. */
static const struct gvds_facts kind_facts[GVDS_KIND_COUNT] = {
    /* code, name, size, display size, octets, digits, radix, prefix, suffix, case-sensitive */
    [GVDS_UNKNOWN] = {SQL_WLONGVARCHAR, "text", 0, 0, 0, -1, 0, "'", "'", true},
    [GVDS_BOOL] = {SQL_BIT, "boolean", 1, 1, 1, -1, 0, NULL, NULL, false},
    [GVDS_INT16] = {SQL_SMALLINT, "smallint", 5, 6, 2, 0, 10, NULL, NULL, false},
    [GVDS_INT32] = {SQL_INTEGER, "integer", 10, 11, 4, 0, 10, NULL, NULL, false},
    [GVDS_INT64] = {SQL_BIGINT, "bigint", 19, 20, 8, 0, 10, NULL, NULL, false},
    [GVDS_DECIMAL] = {SQL_DECIMAL, "decimal", GVDS_NUMERIC_DIGITS, GVDS_SHORT_TEXT_BYTES,
                      GVDS_SHORT_TEXT_BYTES, UNBOUNDED_DECIMAL_SCALE, 10, NULL, NULL, false},
    [GVDS_FLOAT32] = {SQL_REAL, "real", 7, 15, 4, -1, 10, NULL, NULL, false},
    [GVDS_FLOAT64] = {SQL_DOUBLE, "double precision", 15, 24, 8, -1, 10, NULL, NULL, false},
    [GVDS_DATE] = {SQL_TYPE_DATE, "date", 10, 10, 6, -1, 0, "'", "'", false},
    [GVDS_TIME] = {SQL_TYPE_TIME, "time", 15, 15, 6, 6, 0, "'", "'", false},
    [GVDS_TIMESTAMP] = {SQL_TYPE_TIMESTAMP, "timestamp", 26, 26, 16, 6, 0, "'", "'", false},
    [GVDS_TIMESTAMPTZ] = {SQL_TYPE_TIMESTAMP, "timestamptz", 26, 26, 16, 6, 0, "'", "'", false},
    [GVDS_TEXT] = {SQL_WLONGVARCHAR, "text", 0, 0, 0, -1, 0, "'", "'", true},
    [GVDS_CHAR] = {SQL_WLONGVARCHAR, "text", 0, 0, 0, -1, 0, "'", "'", true},
    [GVDS_BINARY] = {SQL_LONGVARBINARY, "bytea", 0, 0, 0, -1, 0, "'\\x", "'", false},
    [GVDS_UUID] = {SQL_GUID, "uuid", 36, 36, 16, -1, 0, "'", "'", false},
    [GVDS_JSON] = {SQL_WLONGVARCHAR, "json", 0, 0, 0, -1, 0, "'", "'", true},
    [GVDS_INTERVAL] = {SQL_WVARCHAR, "interval", GVDS_SHORT_TEXT_BYTES, GVDS_SHORT_TEXT_BYTES,
                       2 * GVDS_SHORT_TEXT_BYTES, -1, 0, "'", "'", false},
};

struct gvds_facts gvds_type_facts(struct gvds_type type, const struct gvds_dbc *dbc)
{
    struct gvds_facts facts = kind_facts[type.kind];
    if (type.kind == GVDS_DECIMAL && type.length) {
        /* PostgreSQL allows a scale below zero or above the precision; ODBC does not. */
        facts.digits = (SQLSMALLINT)(type.scale < 0 ? 0 : type.scale);
        facts.size = facts.digits + (type.length > type.scale ? type.length - type.scale : 0);
        facts.display_size = facts.octet_length = facts.size + 2 + (facts.size == facts.digits);
    }
    if (facts.size)
        return facts;
    bool is_bounded = type.length && type.length <= LONGEST_BOUNDED;
    facts.size = is_bounded ? type.length : gvds_session_state(dbc->session).long_text_chars;
    if (type.kind == GVDS_BINARY) {
        facts.code = is_bounded ? SQL_VARBINARY : SQL_LONGVARBINARY;
        facts.octet_length = facts.size;
        facts.display_size = 2 * facts.size;
        return facts;
    }
    if (is_bounded) {
        facts.code = type.kind == GVDS_CHAR ? SQL_WCHAR : SQL_WVARCHAR;
        facts.name = type.kind == GVDS_CHAR ? "char" : "varchar";
    }
    facts.display_size = facts.octet_length = CHARACTER_BYTES * facts.size;
    return facts;
}
