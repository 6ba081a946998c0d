/* A connection through the driver manager to an empty SQLite source named `s`. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>
#include <sqlext.h>

extern SQLHENV env;
extern SQLHDBC dbc;
extern SQLHSTMT stmt;
extern char folder[];     /* holds the database, odbc.ini and odbcinst.ini */
extern char source_url[]; /* of `s` */

int open_odbc3(void **state);
int open_odbc2(void **state);
int close_all(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, open_odbc3, close_all)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Checks the return code, and the SQLSTATE of the first record unless `state` is NULL. */
void check(SQLSMALLINT type, SQLHANDLE handle, SQLRETURN returned, SQLRETURN expected,
           const char *state, const char *file, int line);
#define ON(type, handle, call, expected, state)                                                    \
    check(SQL_HANDLE_##type, handle, call, expected, state, __FILE__, __LINE__)
#define OK(call) ON(STMT, stmt, call, SQL_SUCCESS, NULL)
#define GIVES(code, call) ON(STMT, stmt, call, code, NULL)
#define WARNS(state, call) ON(STMT, stmt, call, SQL_SUCCESS_WITH_INFO, state)
#define FAILS(state, call) ON(STMT, stmt, call, SQL_ERROR, state)

/* A number where ODBC takes a pointer. */
SQLPOINTER number(SQLLEN value);
/* Both close the cursor of `stmt` first. */
SQLRETURN run(const char *sql);
SQLRETURN prepare(const char *sql);
/* A column of the current row of `stmt` as text, or "NULL". Valid until the next call. */
const char *text_at(SQLUSMALLINT column);
/* The first column of a query's rows, joined by commas. It runs on a statement of its own. */
const char *column_of(const char *sql);
/* Makes the table `t (n)`, with the numbers from 1 to `count`. */
void make_numbers(int count);
