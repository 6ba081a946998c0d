/* The sizes past which input is refused with SQLSTATE 54000. docs/limits.md repeats them. */
#pragma once

enum {
    GVDS_MAX_STATEMENT_BYTES = 256 << 20,
    GVDS_MAX_VALUE_BYTES = 1 << 30,
    GVDS_MAX_NESTING = 200,  /* of expressions and queries, so that recursion is safe */
    GVDS_MAX_COLUMNS = 4096, /* in a result or a table */
    GVDS_MAX_TABLES = 256,   /* named by one statement */
    GVDS_MAX_LIST = 1000000, /* values after IN, or rows after VALUES */
    GVDS_MAX_PARAMS = 32767, /* ODBC counts them in 16 bits */
    GVDS_MAX_NAME_BYTES = 1024,
    GVDS_MAX_JSON_NESTING = 1000, /* in a value that a function takes apart */
};
