/* Arrays of parameters, and data at execution. */
#include "tests/odbc/fixture.h"

static SQLINTEGER ids[3];
static char kinds[3][8];
static SQLLEN lengths[3];
static SQLUSMALLINT statuses[3];
static SQLULEN processed;

static void bind_three_sets(SQLINTEGER second_id)
{
    memcpy(ids, (SQLINTEGER[]){1, second_id, 3}, sizeof ids);
    memcpy(kinds, (char[3][8]){"rye", "oat", ""}, sizeof kinds);
    memcpy(lengths, (SQLLEN[]){SQL_NTS, SQL_NULL_DATA, 0}, sizeof lengths);
    OK(run("create table seed (id integer primary key, kind text)"));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAMSET_SIZE, number(3), 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAMS_PROCESSED_PTR, &processed, 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAM_STATUS_PTR, statuses, 0));
    OK(SQLBindParameter(stmt, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, ids, 0, NULL));
    OK(SQLBindParameter(stmt, 2, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_VARCHAR, 0, 0, kinds, 8,
                        lengths));
    OK(prepare("insert into seed values (?, ?)"));
}

static void check_outcome(SQLUSMALLINT second_status, SQLLEN rows, const char *stored)
{
    SQLLEN count;
    OK(SQLRowCount(stmt, &count));
    assert_int_equal(count, rows);
    assert_int_equal(processed, 3);
    assert_memory_equal(statuses,
                        ((SQLUSMALLINT[]){SQL_PARAM_SUCCESS, second_status, SQL_PARAM_SUCCESS}),
                        sizeof statuses);
    assert_string_equal(column_of("select kind from seed order by id"), stored);
}

static void an_array_writes_every_set(void **state)
{
    (void)state;
    bind_three_sets(2);
    OK(SQLExecute(stmt));
    check_outcome(SQL_PARAM_SUCCESS, 3, "rye,NULL,");
}

static void a_set_can_be_ignored(void **state)
{
    (void)state;
    SQLUSMALLINT operations[] = {SQL_PARAM_PROCEED, SQL_PARAM_IGNORE, SQL_PARAM_PROCEED};
    bind_three_sets(2);
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAM_OPERATION_PTR, operations, 0));
    OK(SQLExecute(stmt));
    check_outcome(SQL_PARAM_UNUSED, 2, "rye,");
}

static void statuses_name_the_set_that_the_source_refused(void **state)
{
    (void)state;
    SQLLEN row;
    bind_three_sets(1);
    WARNS("23000", SQLExecute(stmt));
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 1, SQL_DIAG_ROW_NUMBER, &row, 0, NULL));
    assert_int_equal(row, 2);
    check_outcome(SQL_PARAM_ERROR, 2, "rye,");
}

static void statuses_name_the_set_that_does_not_convert(void **state)
{
    (void)state;
    bind_three_sets(2);
    kinds[1][0] = '\xff';
    lengths[1] = 3;
    WARNS("22021", SQLExecute(stmt));
    check_outcome(SQL_PARAM_ERROR, 2, "rye,");
}

static void without_statuses_a_bad_set_writes_nothing(void **state)
{
    (void)state;
    bind_three_sets(1);
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAM_STATUS_PTR, NULL, 0));
    FAILS("23000", SQLExecute(stmt));
    assert_string_equal(column_of("select count(*) from seed"), "0");
}

static void a_query_gives_a_result_for_each_set(void **state)
{
    (void)state;
    bind_three_sets(2);
    OK(run("select ?, ?"));
    memset(kinds, 'x', sizeof kinds);
    const char *expected[] = {"rye", "NULL", ""};
    for (size_t i = 0; i < 3; i++) {
        OK(SQLFetch(stmt));
        assert_string_equal(text_at(2), expected[i]);
        GIVES(i < 2 ? SQL_SUCCESS : SQL_NO_DATA, SQLMoreResults(stmt));
    }
}

static void rows_are_bound_with_an_offset_and_put_in_pieces(void **state)
{
    (void)state;
    struct {
        SQLINTEGER id;
        SQLWCHAR kind[4];
        SQLLEN length;
    } rows[] = {
        {0}, {1, u"", SQL_DATA_AT_EXEC}, {2, u"oat", SQL_NTS}, {3, u"", SQL_LEN_DATA_AT_EXEC(0)}};
    SQLLEN offset = sizeof *rows;
    SQLPOINTER token;
    SQLWCHAR split[] = u"a😀b";
    bind_three_sets(2);
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAM_BIND_TYPE, number(sizeof *rows), 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_PARAM_BIND_OFFSET_PTR, &offset, 0));
    OK(SQLBindParameter(stmt, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &rows->id, 0,
                        NULL));
    OK(SQLBindParameter(stmt, 2, SQL_PARAM_INPUT, SQL_C_WCHAR, SQL_WVARCHAR, 0, 0, rows->kind, 8,
                        &rows->length));
    GIVES(SQL_NEED_DATA, SQLExecute(stmt));
    GIVES(SQL_NEED_DATA, SQLParamData(stmt, &token));
    assert_ptr_equal(token, rows[1].kind);
    OK(SQLPutData(stmt, split, 4));
    OK(SQLPutData(stmt, split + 2, SQL_NTS));
    GIVES(SQL_NEED_DATA, SQLParamData(stmt, &token));
    assert_ptr_equal(token, rows[3].kind);
    OK(SQLPutData(stmt, NULL, SQL_NULL_DATA));
    OK(SQLParamData(stmt, &token));
    check_outcome(SQL_PARAM_SUCCESS, 3, "a😀b,oat,NULL");
}

static void data_at_execution_can_be_cancelled_or_refused(void **state)
{
    (void)state;
    SQLLEN later = SQL_DATA_AT_EXEC;
    SQLPOINTER token;
    make_numbers(1);
    OK(SQLBindParameter(stmt, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, NULL, 0, &later));
    OK(prepare("insert into t values (?)"));
    for (SQLINTEGER attempt = 0; attempt < 3; attempt++) {
        GIVES(SQL_NEED_DATA, SQLExecute(stmt));
        GIVES(SQL_NEED_DATA, SQLParamData(stmt, &token));
        OK(SQLPutData(stmt, &attempt, 0));
        if (attempt == 0)
            OK(SQLCancel(stmt));
        else if (attempt == 1)
            FAILS("HY019", SQLPutData(stmt, &attempt, 0));
        else
            OK(SQLParamData(stmt, &token));
    }
    assert_string_equal(column_of("select n from t order by n"), "1,2");
}

static void parameters_are_described_by_their_places(void **state)
{
    (void)state;
    SQLINTEGER one = 1;
    SQLSMALLINT count, type, digits, nullable;
    SQLULEN size;
    OK(run("create table bill (amount numeric(9,2))"));
    OK(prepare("insert into bill values (?)"));
    OK(SQLNumParams(stmt, &count));
    assert_int_equal(count, 1);
    FAILS("07002", SQLExecute(stmt));
    OK(SQLBindParameter(stmt, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &one, 0, NULL));
    OK(SQLExecute(stmt));
    OK(SQLFreeStmt(stmt, SQL_CLOSE));
    OK(SQLDescribeParam(stmt, 1, &type, &size, &digits, &nullable));
    assert_true(type == SQL_DECIMAL && size == 9 && digits == 2);
    FAILS("07009", SQLDescribeParam(stmt, 2, &type, &size, &digits, &nullable));
    GIVES(SQL_NO_DATA, run("delete from bill where amount > ?"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_array_writes_every_set),
        TEST(a_set_can_be_ignored),
        TEST(statuses_name_the_set_that_the_source_refused),
        TEST(statuses_name_the_set_that_does_not_convert),
        TEST(without_statuses_a_bad_set_writes_nothing),
        TEST(a_query_gives_a_result_for_each_set),
        TEST(rows_are_bound_with_an_offset_and_put_in_pieces),
        TEST(data_at_execution_can_be_cancelled_or_refused),
        TEST(parameters_are_described_by_their_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
