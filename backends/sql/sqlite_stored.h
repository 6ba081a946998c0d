/* What SQLite's two dialects share. */
#pragma once

#include "backends/sql/writer.h"

extern const struct gvds_sql_dialect gvds_sql_sqlite_stored;

/* Its parser's stack holds 100 symbols. */
#define GVDS_SQLITE_SYNTAX                                                                         \
    .name = "SQLite",                                                                              \
    .features = GVDS_SQL_HAS_NULLS_ORDER | GVDS_SQL_HAS_FILTER | GVDS_SQL_ISOLATES_KEYS,           \
    .max_depth = 95, .max_tables = 64, .max_outputs = 2000, .max_params = 32766, .quote = '"',     \
    .marker = '?', .not_distinct = " IS ", .no_limit = "-1", .default_row = " DEFAULT VALUES"
