#include "tests/odbc/fixture.h"

#include <stdlib.h>
#include <unistd.h>

SQLHENV env;
SQLHDBC dbc;
SQLHSTMT stmt;
char folder[] = "/tmp/gvds-odbc-XXXXXX";
char source_url[64];

static const char *path_of(const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(path_of(name), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void remove_folder(void)
{
    const char *names[] = {"s.db", "s.db-wal", "s.db-shm", "odbc.ini", "odbcinst.ini"};
    for (size_t i = 0; i < COUNT(names); i++)
        unlink(path_of(names[i]));
    rmdir(folder);
}

static int open_as(SQLLEN version)
{
    if (!*source_url) {
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
        snprintf(source_url, sizeof source_url, "sqlite:%s/s.db", folder);
        setenv("ODBCSYSINI", folder, 1);
        setenv("ODBCINI", path_of("odbc.ini"), 1);
        unsetenv("ODBCINSTINI");
    }
    write_file("s.db", "");
    write_file("odbc.ini", "");
    write_file("odbcinst.ini", "[GvdsSQL]\nDriver=" DRIVER_PATH "\nSetup=" SETUP_PATH "\n");
    char string[256];
    snprintf(string, sizeof string, "Driver=GvdsSQL;Cache=off;Source.s=%s", source_url);
    SQLAllocHandle(SQL_HANDLE_ENV, NULL, &env);
    SQLSetEnvAttr(env, SQL_ATTR_ODBC_VERSION, number(version), 0);
    SQLAllocHandle(SQL_HANDLE_DBC, env, &dbc);
    ON(DBC, dbc, SQLDriverConnect(dbc, NULL, (SQLCHAR *)string, SQL_NTS, NULL, 0, NULL, 0),
       SQL_SUCCESS, NULL);
    return SQLAllocHandle(SQL_HANDLE_STMT, dbc, &stmt);
}

int open_odbc3(void **state)
{
    (void)state;
    return open_as(SQL_OV_ODBC3_80);
}

int open_odbc2(void **state)
{
    (void)state;
    return open_as(SQL_OV_ODBC2);
}

int close_all(void **state)
{
    (void)state;
    return SQLDisconnect(dbc) || SQLFreeHandle(SQL_HANDLE_DBC, dbc) ||
           SQLFreeHandle(SQL_HANDLE_ENV, env);
}

void check(SQLSMALLINT type, SQLHANDLE handle, SQLRETURN returned, SQLRETURN expected,
           const char *state, const char *file, int line)
{
    SQLCHAR found[6] = "", message[512] = "";
    if (returned != expected || state)
        SQLGetDiagRec(type, handle, 1, found, NULL, message, sizeof message, NULL);
    if (returned == expected && (!state || strcmp(state, (char *)found) == 0))
        return;
    print_error("expected %d %s, got %d %s %s\n", expected, state ? state : "", returned, found,
                message);
    _fail(file, line);
}

SQLPOINTER number(SQLLEN value)
{
    return (SQLPOINTER)value; // NOLINT(performance-no-int-to-ptr)
}

SQLRETURN run(const char *sql)
{
    SQLFreeStmt(stmt, SQL_CLOSE);
    return SQLExecDirect(stmt, (SQLCHAR *)sql, SQL_NTS);
}

SQLRETURN prepare(const char *sql)
{
    SQLFreeStmt(stmt, SQL_CLOSE);
    return SQLPrepare(stmt, (SQLCHAR *)sql, SQL_NTS);
}

static const char *text_of(SQLHSTMT statement, SQLUSMALLINT column)
{
    static char text[256];
    SQLLEN length = 0;
    ON(STMT, statement, SQLGetData(statement, column, SQL_C_CHAR, text, sizeof text, &length),
       SQL_SUCCESS, NULL);
    return length == SQL_NULL_DATA ? "NULL" : text;
}

const char *text_at(SQLUSMALLINT column)
{
    return text_of(stmt, column);
}

const char *column_of(const char *sql)
{
    static char joined[1024];
    SQLHSTMT own;
    SQLAllocHandle(SQL_HANDLE_STMT, dbc, &own);
    ON(STMT, own, SQLExecDirect(own, (SQLCHAR *)sql, SQL_NTS), SQL_SUCCESS, NULL);
    *joined = '\0';
    for (int rows = 0; SQLFetch(own) == SQL_SUCCESS; rows++) {
        size_t size = strlen(joined);
        snprintf(joined + size, sizeof joined - size, "%s%s", rows ? "," : "", text_of(own, 1));
    }
    SQLFreeHandle(SQL_HANDLE_STMT, own);
    return joined;
}

void make_numbers(int count)
{
    SQLINTEGER *numbers = calloc((size_t)count, sizeof *numbers);
    for (int i = 0; numbers && i < count; i++)
        numbers[i] = i + 1;
    OK(run("create table t (n integer primary key)"));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAMSET_SIZE, number(count), 0));
    OK(SQLBindParameter(stmt, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, numbers, 0,
                        NULL));
    OK(run("insert into t values (?)"));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAMSET_SIZE, number(1), 0));
    OK(SQLFreeStmt(stmt, SQL_RESET_PARAMS));
    OK(SQLFreeStmt(stmt, SQL_CLOSE));
    free(numbers);
}
