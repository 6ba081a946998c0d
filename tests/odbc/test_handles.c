/* Descriptors, diagnostics, connections and the setup library. */
#include "tests/odbc/fixture.h"

#include <odbcinstext.h>

static SQLHDESC descriptor(SQLINTEGER attribute)
{
    SQLHDESC desc;
    OK(SQLGetStmtAttr(stmt, attribute, &desc, 0, NULL));
    return desc;
}

static SQLSMALLINT short_field(SQLHDESC desc, SQLSMALLINT record, SQLSMALLINT id)
{
    SQLSMALLINT value = -99;
    ON(DESC, desc, SQLGetDescField(desc, record, id, &value, 0, NULL), SQL_SUCCESS, NULL);
    return value;
}

static void a_prepared_statement_is_described(void **state)
{
    (void)state;
    SQLSMALLINT length, type, subtype, precision, scale, nullable;
    SQLLEN octets, attribute;
    SQLWCHAR wide[8];
    char name[8];
    OK(run("create table bill (note varchar(40) not null, paid timestamp)"));
    OK(prepare("select note as remark, paid from bill"));
    SQLHDESC ird = descriptor(SQL_ATTR_IMP_ROW_DESC);
    assert_int_equal(short_field(ird, 0, SQL_DESC_COUNT), 2);
    assert_int_equal(short_field(ird, 1, SQL_DESC_CONCISE_TYPE), SQL_WVARCHAR);
    assert_int_equal(short_field(ird, 1, SQL_DESC_NULLABLE), SQL_NO_NULLS);
    OK(SQLGetDescRec(ird, 2, (SQLCHAR *)name, sizeof name, &length, &type, &subtype, &octets,
                     &precision, &scale, &nullable));
    assert_string_equal(name, "paid");
    assert_true(type == SQL_DATETIME && subtype == SQL_CODE_TIMESTAMP && precision == 6);
    GIVES(SQL_NO_DATA, SQLGetDescField(ird, 3, SQL_DESC_TYPE, &type, 0, NULL));
    ON(DESC, ird, SQLSetDescField(ird, 1, SQL_DESC_TYPE, number(SQL_CHAR), 0), SQL_ERROR, "HY016");
    OK(SQLColAttribute(stmt, 1, SQL_DESC_DISPLAY_SIZE, NULL, 0, NULL, &attribute));
    assert_int_equal(attribute, 160);
    OK(SQLColAttributeW(stmt, 1, SQL_DESC_BASE_COLUMN_NAME, wide, sizeof wide, &length, NULL));
    assert_int_equal(length, 8);
    assert_memory_equal(wide, u"note", sizeof u"note");
    WARNS("01004", SQLDescribeColW(stmt, 1, wide, 4, &length, NULL, NULL, NULL, NULL));
    assert_int_equal(length, 6);
}

static void an_explicit_descriptor_binds_and_is_copied(void **state)
{
    (void)state;
    SQLHDESC own = descriptor(SQL_ATTR_APP_ROW_DESC), desc;
    SQLINTEGER value = 0;
    SQLPOINTER data;
    OK(SQLAllocHandle(SQL_HANDLE_DESC, dbc, &desc));
    assert_int_equal(short_field(desc, 0, SQL_DESC_ALLOC_TYPE), SQL_DESC_ALLOC_USER);
    OK(SQLBindCol(stmt, 1, SQL_C_SLONG, &value, 0, NULL));
    OK(SQLCopyDesc(own, desc));
    OK(SQLFreeStmt(stmt, SQL_UNBIND));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_APP_ROW_DESC, desc, 0));
    OK(run("values (1), (2), (3)"));
    OK(SQLFetch(stmt));
    assert_int_equal(value, 1);

    OK(SQLSetDescField(desc, 1, SQL_DESC_TYPE, number(SQL_DATETIME), 0));
    OK(SQLGetDescField(desc, 1, SQL_DESC_DATA_PTR, &data, 0, NULL));
    assert_null(data);
    ON(DESC, desc, SQLSetDescField(desc, 1, SQL_DESC_DATA_PTR, &value, 0), SQL_ERROR, "HY021");
    OK(SQLSetDescField(desc, 1, SQL_DESC_DATETIME_INTERVAL_CODE, number(SQL_CODE_TIME), 0));
    assert_int_equal(short_field(desc, 1, SQL_DESC_CONCISE_TYPE), SQL_C_TYPE_TIME);
    OK(SQLFetch(stmt));

    OK(SQLFreeHandle(SQL_HANDLE_DESC, desc));
    OK(SQLFetch(stmt));
    assert_int_equal(value, 1);
}

static void diagnostics_have_their_fields(void **state)
{
    (void)state;
    char text[128];
    SQLINTEGER code;
    SQLLEN count;
    make_numbers(3);
    OK(run("update t set n = n + 10"));
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 0, SQL_DIAG_ROW_COUNT, &count, 0, NULL));
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 0, SQL_DIAG_DYNAMIC_FUNCTION_CODE, &code, 0, NULL));
    assert_true(count == 3 && code == SQL_DIAG_UPDATE_WHERE);
    FAILS("42S02", run("select * from missing"));
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 1, SQL_DIAG_SUBCLASS_ORIGIN, text, sizeof text,
                       NULL));
    assert_string_equal(text, "ODBC 3.0");
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 1, SQL_DIAG_MESSAGE_TEXT, text, sizeof text, NULL));
    assert_true(strstr(text, "[GvdsSQL]") && strstr(text, "missing"));
    GIVES(SQL_NO_DATA, SQLGetDiagRec(SQL_HANDLE_STMT, stmt, 2, NULL, NULL, NULL, 0, NULL));
}

static void cursors_have_names(void **state)
{
    (void)state;
    char name[32];
    SQLHSTMT other;
    OK(SQLAllocHandle(SQL_HANDLE_STMT, dbc, &other));
    OK(SQLGetCursorName(stmt, (SQLCHAR *)name, sizeof name, NULL));
    assert_string_equal(name, "SQL_CUR1");
    OK(SQLSetCursorName(other, (SQLCHAR *)"mine", SQL_NTS));
    FAILS("3C000", SQLSetCursorName(stmt, (SQLCHAR *)"mine", SQL_NTS));
    FAILS("34000", SQLSetCursorName(stmt, (SQLCHAR *)"sql_cur9", SQL_NTS));
}

static void pending_writes_keep_the_connection_open(void **state)
{
    (void)state;
    make_numbers(1);
    OK(SQLSetConnectAttr(dbc, SQL_ATTR_AUTOCOMMIT, number(SQL_AUTOCOMMIT_OFF), 0));
    OK(run("insert into t values (2)"));
    ON(DBC, dbc, SQLDisconnect(dbc), SQL_ERROR, "25000");
    OK(SQLEndTran(SQL_HANDLE_ENV, env, SQL_ROLLBACK));
    assert_string_equal(column_of("select n from t"), "1");
}

static void capabilities_are_reported(void **state)
{
    (void)state;
    SQLUSMALLINT functions[SQL_API_ODBC3_ALL_FUNCTIONS_SIZE];
    OK(SQLGetFunctions(dbc, SQL_API_ODBC3_ALL_FUNCTIONS, functions));
    assert_true(SQL_FUNC_EXISTS(functions, SQL_API_SQLCOPYDESC));
    assert_false(SQL_FUNC_EXISTS(functions, SQL_API_SQLBULKOPERATIONS));
    /* Every type up to the last of ODBC 3, but for the driver manager's own and unused numbers. */
    char answer[256];
    for (SQLUSMALLINT type = SQL_DRIVER_NAME; type <= SQL_CONVERT_GUID; type++)
        if (type != SQL_DRIVER_HDESC)
            check(SQL_HANDLE_DBC, dbc, SQLGetInfo(dbc, type, answer, sizeof answer, NULL),
                  SQL_SUCCESS, NULL, "information type", type);
    ON(DBC, dbc, SQLGetInfo(dbc, 180, answer, sizeof answer, NULL), SQL_ERROR, "HY096");
}

static void the_setup_library_keeps_dsns(void **state)
{
    (void)state;
    char attributes[128], text[8];
    snprintf(attributes, sizeof attributes, "DSN=made%cSource.s=%s%cReadOnly=on%c", 0, source_url,
             0, 0);
    assert_false(SQLConfigDataSource(NULL, ODBC_ADD_DSN, "GvdsSQL", "DSN=made\0ReadOnly=maybe\0"));
    assert_false(SQLConfigDataSource(NULL, ODBC_CONFIG_DSN, "GvdsSQL", "DSN=made\0"));
    assert_true(SQLConfigDataSource(NULL, ODBC_ADD_DSN, "GvdsSQL", attributes));
    for (const char *expected = "YN"; *expected; expected++) {
        OK(SQLDisconnect(dbc));
        ON(DBC, dbc, SQLConnect(dbc, (SQLCHAR *)"made", SQL_NTS, NULL, 0, NULL, 0), SQL_SUCCESS,
           NULL);
        OK(SQLGetInfo(dbc, SQL_DATA_SOURCE_READ_ONLY, text, sizeof text, NULL));
        assert_int_equal(*text, *expected);
        assert_true(SQLConfigDataSource(NULL, ODBC_CONFIG_DSN, "GvdsSQL", "DSN=made\0ReadOnly=\0"));
    }
    assert_true(SQLConfigDataSource(NULL, ODBC_REMOVE_DSN, "GvdsSQL", "DSN=made\0"));
    assert_false(SQLConfigDataSource(NULL, ODBC_REMOVE_DSN, "GvdsSQL", "DSN=made\0"));
}

static void the_setup_library_lists_its_keys(void **state)
{
    (void)state;
    HODBCINSTPROPERTY first;
    assert_int_equal(ODBCINSTConstructProperties("GvdsSQL", &first), ODBCINST_SUCCESS);
    HODBCINSTPROPERTY found = first;
    while (found && strcmp(found->szName, "Pushdown") != 0)
        found = found->pNext;
    assert_true(found && strcmp(found->szValue, "on") == 0 && found->aPromptData[1]);
    ODBCINSTDestructProperties(&first);
}

static void connecting_can_ask_and_warn(void **state)
{
    (void)state;
    char string[128], answer[256];
    OK(SQLDisconnect(dbc));
    ON(DBC, dbc,
       SQLBrowseConnect(dbc, (SQLCHAR *)"Driver=GvdsSQL", SQL_NTS, (SQLCHAR *)answer, sizeof answer,
                        NULL),
       SQL_NEED_DATA, NULL);
    assert_non_null(strstr(answer, "Config:"));
    snprintf(string, sizeof string, "Source.s=%s", source_url);
    OK(SQLBrowseConnect(dbc, (SQLCHAR *)string, SQL_NTS, (SQLCHAR *)answer, sizeof answer, NULL));
    OK(SQLDisconnect(dbc));

    snprintf(string, sizeof string, "Driver=GvdsSQL;Source.s=%s;ReadOnyl=on;PWD=a;secret=b",
             source_url);
    ON(DBC, dbc, SQLDriverConnect(dbc, NULL, (SQLCHAR *)string, SQL_NTS, NULL, 0, NULL, 0),
       SQL_SUCCESS_WITH_INFO, "01S00");
    bool suggests = false;
    for (SQLSMALLINT i = 1; i <= 2; i++) {
        OK(SQLGetDiagRec(SQL_HANDLE_DBC, dbc, i, NULL, NULL, (SQLCHAR *)answer, sizeof answer,
                         NULL));
        assert_null(strstr(answer, "secret"));
        suggests |= strstr(answer, "ReadOnyl is ignored; did you mean ReadOnly?") != NULL;
    }
    assert_true(suggests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_prepared_statement_is_described),
        TEST(an_explicit_descriptor_binds_and_is_copied),
        TEST(diagnostics_have_their_fields),
        TEST(cursors_have_names),
        TEST(pending_writes_keep_the_connection_open),
        TEST(capabilities_are_reported),
        TEST(the_setup_library_keeps_dsns),
        TEST(the_setup_library_lists_its_keys),
        TEST(connecting_can_ask_and_warn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
