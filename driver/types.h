/* ODBC's C and SQL types, and how each of our types is described in them. */
#pragma once

#include "base/value.h"
#include "driver/handle.h"

/* The groups that the conversion tables of the ODBC reference go by. */
enum gvds_family {
    GVDS_FAMILY_NONE,
    GVDS_FAMILY_CHAR,
    GVDS_FAMILY_WCHAR,
    GVDS_FAMILY_BINARY,
    GVDS_FAMILY_BIT,
    GVDS_FAMILY_INTEGER,
    GVDS_FAMILY_FLOAT,
    GVDS_FAMILY_NUMERIC,
    GVDS_FAMILY_DATE,
    GVDS_FAMILY_TIME,
    GVDS_FAMILY_TIMESTAMP,
    GVDS_FAMILY_GUID,
    GVDS_FAMILY_INTERVAL,
    GVDS_FAMILY_COUNT,
};

struct gvds_c_type {
    uint8_t family; /* enum gvds_family; NONE for an unknown type */
    uint8_t size;   /* 0 if it varies */
    bool is_unsigned;
};
struct gvds_c_type gvds_c_type(SQLSMALLINT code);

struct gvds_sql_type {
    enum gvds_kind kind; /* UNKNOWN for an unknown type */
    SQLSMALLINT c_type;  /* what SQL_C_DEFAULT stands for */
};
struct gvds_sql_type gvds_sql_type(SQLSMALLINT code);

static inline bool gvds_code_is_interval(SQLSMALLINT code)
{
    return code >= SQL_INTERVAL_YEAR && code <= SQL_INTERVAL_MINUTE_TO_SECOND;
}

/* ODBC 2 has other codes for dates and times. Inside the driver they are always ODBC 3's. */
SQLSMALLINT gvds_code_from_application(SQLSMALLINT code);
SQLSMALLINT gvds_code_for_application(SQLSMALLINT code, const struct gvds_dbc *dbc);
/* SQL_DESC_TYPE and SQL_DESC_DATETIME_INTERVAL_CODE for a concise type. */
SQLSMALLINT gvds_code_verbose(SQLSMALLINT code);
SQLSMALLINT gvds_code_subcode(SQLSMALLINT code);
/* What SQL_C_DEFAULT stands for, to this application. */
SQLSMALLINT gvds_code_default(SQLSMALLINT sql_code, const struct gvds_dbc *dbc);

/* All that ODBC can say of a type. */
struct gvds_facts { // NOLINT(clang-analyzer-optin.performance.Padding): in the order of its table
    SQLSMALLINT code;
    const char *name; /* as CREATE TABLE takes it */
    SQLLEN size, display_size, octet_length;
    SQLSMALLINT digits;          /* after the point; -1 where that means nothing */
    SQLSMALLINT radix;           /* 0 unless it is a number */
    const char *prefix, *suffix; /* of a literal, or NULL */
    bool is_case_sensitive;
};
struct gvds_facts gvds_type_facts(struct gvds_type type, const struct gvds_dbc *dbc);

enum {
    GVDS_NUMERIC_DIGITS = 38,
    GVDS_FRACTION_DIGITS = 6, /* of a second */
    GVDS_LEADING_DIGITS = 2,  /* of an interval, unless the application sets more */
    GVDS_NAME_CHARS = 255,
};
