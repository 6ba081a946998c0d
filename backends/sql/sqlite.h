/*
 * What the SQLite dialect expects of a connection.
 *
 * Any column can hold anything, so an exact form is not what is stored. In it, booleans, integers,
 * dates and times are integers; floats are reals, with the text 'NaN'; bytea is a blob; and all
 * else is its text, compared under one of the collations below.
 *
 * The first argument of each function is a position in the program's `calls`. An argument that is a
 * table's column comes as it is stored.
 */
#pragma once

/* (call, stored): the exact form of a column or of a function of SQLite's own; fails on a misfit.
 */
#define GVDS_SQLITE_READ "gvds_read"
/* (call, exact): the value as the call's column stores it. */
#define GVDS_SQLITE_STORE "gvds_store"
/* (call, label, arguments...): our own evaluator and aggregates. The label is for people. */
#define GVDS_SQLITE_EVAL "gvds_eval"
#define GVDS_SQLITE_AGGREGATE "gvds_aggregate"
/* (call, exact) or (call, pattern, escape): bounds on the stored values that are equal or match. */
#define GVDS_SQLITE_FLOOR "gvds_floor"
#define GVDS_SQLITE_CEILING "gvds_ceiling"
/* (exact): an aggregate that fails on a second row. */
#define GVDS_SQLITE_ONLY "gvds_only"

#define GVDS_SQLITE_TEXT_ORDER "gvds_text" /* UTF-8's, even in a UTF-16 file */
#define GVDS_SQLITE_CHAR_ORDER "gvds_character"
#define GVDS_SQLITE_NUMERIC_ORDER "gvds_numeric"
#define GVDS_SQLITE_JSON_ORDER "gvds_json"
#define GVDS_SQLITE_INTERVAL_ORDER "gvds_interval"

/* Follows the name of a view, then the declared type of each column or nothing, each with a `;`. */
#define GVDS_SQLITE_VIEW_NOTE " /* types: "
