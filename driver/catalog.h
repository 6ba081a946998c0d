/* The catalog functions. ODBC's catalog is a source. */
#pragma once

#include "driver/statement.h"

struct gvds_table_input {
    struct gvds_input catalog, schema, table;
};

/* tables.c */
bool gvds_list_tables(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                      struct gvds_input types);
bool gvds_list_columns(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                       struct gvds_input column);

/* table_keys.c */
bool gvds_list_primary_keys(struct gvds_stmt *stmt, const struct gvds_table_input *name);
bool gvds_list_foreign_keys(struct gvds_stmt *stmt, const struct gvds_table_input *target,
                            const struct gvds_table_input *owner);
bool gvds_list_indexes(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                       SQLUSMALLINT which);
bool gvds_list_row_identity(struct gvds_stmt *stmt, const struct gvds_table_input *name,
                            SQLUSMALLINT which, SQLUSMALLINT nullable);

/* type_info.c */
bool gvds_list_types(struct gvds_stmt *stmt, SQLSMALLINT code);

/* listing.c: the result of a catalog function */

/* Procedures and privileges, of which there are none to show. `function` is an SQL_API_ number. */
bool gvds_list_nothing(struct gvds_stmt *stmt, SQLUSMALLINT function);

#define GVDS_TEXT_COLUMN(title, options)                                                           \
    {                                                                                              \
        .name = title, .type = {GVDS_TEXT, GVDS_NAME_CHARS, 0}, .flags = options                   \
    }
#define GVDS_SHORT_COLUMN(title, options)                                                          \
    {                                                                                              \
        .name = title, .type = {GVDS_INT16, 0, 0}, .flags = options                                \
    }
#define GVDS_INT_COLUMN(title, options)                                                            \
    {                                                                                              \
        .name = title, .type = {GVDS_INT32, 0, 0}, .flags = options                                \
    }
#define GVDS_TABLE_COLUMNS(prefix)                                                                 \
    GVDS_TEXT_COLUMN(prefix "_CAT", 0), GVDS_TEXT_COLUMN(prefix "_SCHEM", 0),                      \
        GVDS_TEXT_COLUMN(prefix "_NAME", GVDS_COLUMN_NOT_NULL)
#define GVDS_TYPE_COLUMNS                                                                          \
    GVDS_SHORT_COLUMN("DATA_TYPE", GVDS_COLUMN_NOT_NULL),                                          \
        GVDS_TEXT_COLUMN("TYPE_NAME", GVDS_COLUMN_NOT_NULL), GVDS_INT_COLUMN("COLUMN_SIZE", 0),    \
        GVDS_INT_COLUMN("BUFFER_LENGTH", 0), GVDS_SHORT_COLUMN("DECIMAL_DIGITS", 0)
#define GVDS_DETAIL_COLUMNS                                                                        \
    GVDS_SHORT_COLUMN("NUM_PREC_RADIX", 0), GVDS_SHORT_COLUMN("NULLABLE", GVDS_COLUMN_NOT_NULL),   \
        GVDS_TEXT_COLUMN("REMARKS", 0), GVDS_TEXT_COLUMN("COLUMN_DEF", 0),                         \
        GVDS_SHORT_COLUMN("SQL_DATA_TYPE", GVDS_COLUMN_NOT_NULL),                                  \
        GVDS_SHORT_COLUMN("SQL_DATETIME_SUB", 0), GVDS_INT_COLUMN("CHAR_OCTET_LENGTH", 0),         \
        GVDS_INT_COLUMN("ORDINAL_POSITION", GVDS_COLUMN_NOT_NULL),                                 \
        GVDS_TEXT_COLUMN("IS_NULLABLE", 0)
/* The values for GVDS_TABLE_COLUMNS and for GVDS_TYPE_COLUMNS. */
#define GVDS_TABLE_VALUES(found)                                                                   \
    gvds_string((found)->catalog), gvds_string((found)->entry.schema),                             \
        gvds_string((found)->entry.name)
#define GVDS_TYPE_VALUES(facts, dbc)                                                               \
    gvds_listed(gvds_code_for_application((facts).code, dbc)), gvds_string((facts).name),          \
        gvds_listed((facts).size), gvds_listed((facts).octet_length),                              \
        gvds_listed_if((facts).digits >= 0, (facts).digits)

void gvds_listing_start(struct gvds_stmt *stmt, const struct gvds_result_column *columns,
                        size_t count);
/* Copies the row. Each integer takes the kind of its column. */
bool gvds_listing_add(struct gvds_stmt *stmt, const struct gvds_value *row);
/* Sorts by the columns that `order` lists, from 1 and ending with 0, and opens the cursor. */
bool gvds_listing_finish(struct gvds_stmt *stmt, const uint8_t *order);

static inline struct gvds_value gvds_listed(int64_t number)
{
    return gvds_integer(GVDS_INT64, number);
}

static inline struct gvds_value gvds_listed_if(bool applies, int64_t number)
{
    return applies ? gvds_listed(number) : GVDS_NULL;
}

/* search.c: finding what the arguments name. All of it lives in the statement's scratch. */

struct gvds_pattern {
    const char *text;  /* NULL matches everything */
    const char *plain; /* with its escapes undone */
    bool has_wildcards, is_quoted;
};
struct gvds_table_pattern {
    struct gvds_pattern catalog, schema, table;
};

/* Of the names that an argument matches, only those that match best are wanted. */
enum gvds_fit {
    GVDS_FIT_NONE,
    GVDS_FIT_FOLDED,
    GVDS_FIT_PATTERN,
    GVDS_FIT_EXACT,
};
enum gvds_fit gvds_pattern_fit(const struct gvds_pattern *pattern, const char *name);

bool gvds_pattern_read(struct gvds_stmt *stmt, struct gvds_input input, bool allows_wildcards,
                       struct gvds_pattern *pattern);
bool gvds_table_pattern_read(struct gvds_stmt *stmt, const struct gvds_table_input *input,
                             bool allows_wildcards, struct gvds_table_pattern *pattern);

struct gvds_found {
    size_t source;
    const char *catalog;
    struct gvds_entry entry;
    struct gvds_table *table; /* once it is described */
};
struct gvds_finds GVDS_LIST(struct gvds_found);

/* System tables are left out unless they are `wanted`, or their schema is named. */
bool gvds_search_entries(struct gvds_stmt *stmt, const struct gvds_table_pattern *pattern,
                         bool wants_system, struct gvds_finds *finds);
/* Describes them too. A name with no catalog means the table that it would in a statement. */
bool gvds_search_tables(struct gvds_stmt *stmt, const struct gvds_table_pattern *pattern,
                        struct gvds_finds *finds);
