/* Block cursors and static cursors. */
#include "tests/odbc/fixture.h"

#include <stdlib.h>

static void a_rowset_may_span_batches(void **state)
{
    (void)state;
    enum {
        ROWS = 10000,
        SIZE = 3001,
    };
    static SQLINTEGER numbers[SIZE];
    static SQLUSMALLINT statuses[SIZE];
    SQLULEN count;
    make_numbers(ROWS);
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_ARRAY_SIZE, number(SIZE), 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROWS_FETCHED_PTR, &count, 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_STATUS_PTR, statuses, 0));
    OK(SQLBindCol(stmt, 1, SQL_C_SLONG, numbers, 0, NULL));
    OK(run("select n, cast(n as text) as digits from t order by n"));
    for (size_t done = 0; done < ROWS; done += count) {
        OK(SQLFetch(stmt));
        assert_int_equal(count, ROWS - done < SIZE ? ROWS - done : SIZE);
        assert_int_equal(statuses[SIZE - 1], count < SIZE ? SQL_ROW_NOROW : SQL_ROW_SUCCESS);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(numbers[i], done + i + 1);
            OK(SQLSetPos(stmt, i + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE));
            assert_int_equal(strtol(text_at(2), NULL, 10), numbers[i]);
        }
    }
    GIVES(SQL_NO_DATA, SQLFetch(stmt));
    assert_int_equal(count, 0);
}

static void each_row_has_its_own_status(void **state)
{
    (void)state;
    struct __attribute__((packed)) {
        int8_t small;
        SQLINTEGER other;
    } rows[4] = {0};
    SQLUSMALLINT statuses[3];
    SQLLEN offset = sizeof *rows, row;
    SQLINTEGER column;
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_ARRAY_SIZE, number(3), 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_BIND_TYPE, number(sizeof *rows), 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_BIND_OFFSET_PTR, &offset, 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_STATUS_PTR, statuses, 0));
    OK(SQLBindCol(stmt, 1, SQL_C_SLONG, (char *)rows + 1, 0, NULL));
    OK(SQLBindCol(stmt, 2, SQL_C_STINYINT, rows, 0, NULL));
    OK(run("values (7, 1), (8, 300), (9, 2.5)"));
    WARNS("22003", SQLFetch(stmt));
    assert_memory_equal(
        statuses, ((SQLUSMALLINT[]){SQL_ROW_SUCCESS, SQL_ROW_ERROR, SQL_ROW_SUCCESS_WITH_INFO}),
        sizeof statuses);
    assert_true(rows[1].other == 7 && rows[1].small == 1 && rows[3].other == 9 &&
                rows[3].small == 2);
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 1, SQL_DIAG_ROW_NUMBER, &row, 0, NULL));
    OK(SQLGetDiagField(SQL_HANDLE_STMT, stmt, 1, SQL_DIAG_COLUMN_NUMBER, &column, 0, NULL));
    assert_true(row == 2 && column == 2);
}

static void an_indicator_may_be_bound_alone(void **state)
{
    (void)state;
    SQLLEN length;
    OK(SQLBindCol(stmt, 1, SQL_C_CHAR, NULL, 0, &length));
    OK(run("values ('abc'), (null)"));
    OK(SQLFetch(stmt));
    assert_int_equal(length, 3);
    assert_string_equal(text_at(1), "abc");
    OK(SQLFetch(stmt));
    assert_int_equal(length, SQL_NULL_DATA);
}

static void bindings_serve_results_of_other_types(void **state)
{
    (void)state;
    double numbers[2] = {0};
    OK(SQLBindCol(stmt, 1, SQL_C_DOUBLE, &numbers[0], 0, NULL));
    OK(SQLBindCol(stmt, 2, SQL_C_DOUBLE, &numbers[1], 0, NULL));
    const char *queries[] = {"select 1::float8", "select 2::float8, 2", "select '3', 3.0",
                             "select 4"};
    const double seconds[] = {0, 2, 3, 3};
    for (int i = 0; i < 4; i++) {
        OK(run(queries[i]));
        OK(SQLFetch(stmt));
        assert_true(numbers[0] == i + 1 && numbers[1] == seconds[i]);
    }
}

/* Over 9000 rows in rowsets of 3. A `first` of 0 is SQL_NO_DATA. */
static const struct move {
    SQLSMALLINT direction;
    SQLINTEGER offset, first;
    const char *warning;
} moves[] = {
    {SQL_FETCH_PRIOR, 0, 0, NULL},        {SQL_FETCH_RELATIVE, 2, 2, NULL},
    {SQL_FETCH_PRIOR, 0, 1, "01S06"},     {SQL_FETCH_PRIOR, 0, 0, NULL},
    {SQL_FETCH_NEXT, 0, 1, NULL},         {SQL_FETCH_NEXT, 0, 4, NULL},
    {SQL_FETCH_LAST, 0, 8998, NULL},      {SQL_FETCH_NEXT, 0, 0, NULL},
    {SQL_FETCH_NEXT, 0, 0, NULL},         {SQL_FETCH_PRIOR, 0, 8998, NULL},
    {SQL_FETCH_ABSOLUTE, -1, 9000, NULL}, {SQL_FETCH_ABSOLUTE, 9001, 0, NULL},
    {SQL_FETCH_RELATIVE, -2, 8999, NULL}, {SQL_FETCH_ABSOLUTE, 4096, 4096, NULL},
    {SQL_FETCH_RELATIVE, 0, 4096, NULL},  {SQL_FETCH_RELATIVE, -5000, 0, NULL},
    {SQL_FETCH_ABSOLUTE, 0, 0, NULL},     {SQL_FETCH_FIRST, 0, 1, NULL},
};

static void a_static_cursor_scrolls_over_a_snapshot(void **state)
{
    (void)state;
    SQLINTEGER numbers[3];
    SQLULEN position;
    SQLLEN count;
    SQLHSTMT other;
    make_numbers(9000);
    WARNS("01S02", SQLSetStmtAttr(stmt, SQL_ATTR_CURSOR_TYPE, number(SQL_CURSOR_DYNAMIC), 0));
    WARNS("01S02", SQLSetStmtAttr(stmt, SQL_ATTR_CONCURRENCY, number(SQL_CONCUR_VALUES), 0));
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_ROW_ARRAY_SIZE, number(3), 0));
    OK(SQLBindCol(stmt, 1, SQL_C_SLONG, numbers, 0, NULL));
    OK(run("select n from t order by n"));
    OK(SQLRowCount(stmt, &count));
    assert_int_equal(count, 9000);
    OK(SQLAllocHandle(SQL_HANDLE_STMT, dbc, &other));
    OK(SQLExecDirect(other, (SQLCHAR *)"delete from t", SQL_NTS));
    for (const struct move *move = moves; move < moves + COUNT(moves); move++) {
        SQLRETURN found = move->warning ? SQL_SUCCESS_WITH_INFO : SQL_SUCCESS;
        check(SQL_HANDLE_STMT, stmt, SQLFetchScroll(stmt, move->direction, move->offset),
              move->first ? found : SQL_NO_DATA, move->warning, "moves", (int)(move - moves));
        if (!move->first)
            continue;
        OK(SQLGetStmtAttr(stmt, SQL_ATTR_ROW_NUMBER, &position, 0, NULL));
        assert_int_equal(position, move->first);
        assert_int_equal(numbers[0], move->first);
        assert_int_equal(strtol(text_at(1), NULL, 10), move->first);
    }
}

static void max_rows_ends_a_forward_only_cursor(void **state)
{
    (void)state;
    make_numbers(5);
    OK(SQLSetStmtAttr(stmt, SQL_ATTR_MAX_ROWS, number(2), 0));
    OK(run("select n from t order by n"));
    FAILS("HY106", SQLFetchScroll(stmt, SQL_FETCH_LAST, 0));
    OK(SQLFetch(stmt));
    assert_string_equal(column_of("select max(n) from t"), "5");
    OK(SQLFetch(stmt));
    assert_string_equal(text_at(1), "2");
    GIVES(SQL_NO_DATA, SQLFetch(stmt));
}

static void a_result_that_fails_never_ends_quietly(void **state)
{
    (void)state;
    make_numbers(50000);
    OK(run("select 1 / (n - 50000) from t"));
    SQLRETURN returned;
    while ((returned = SQLFetch(stmt)) == SQL_SUCCESS)
        continue;
    FAILS("22012", returned);
    GIVES(SQL_ERROR, SQLFetch(stmt));
}

static void odbc2_has_its_own_codes(void **state)
{
    (void)state;
    SQL_DATE_STRUCT dates[2];
    SQLUSMALLINT statuses[2];
    SQLULEN count;
    SQLLEN type;
    make_numbers(3);
    OK(run("delete from t where n > 3"));
    FAILS("S0002", run("select * from missing"));
    OK(SQLSetStmtOption(stmt, SQL_CURSOR_TYPE, SQL_CURSOR_STATIC));
    OK(SQLSetStmtOption(stmt, SQL_ROWSET_SIZE, 2));
    OK(run("select date '2031-01-01' + n from t order by n"));
    OK(SQLColAttributes(stmt, 1, SQL_COLUMN_TYPE, NULL, 0, NULL, &type));
    assert_int_equal(type, SQL_DATE);
    OK(SQLBindCol(stmt, 1, SQL_C_DATE, dates, 0, NULL));
    OK(SQLExtendedFetch(stmt, SQL_FETCH_LAST, 0, &count, statuses));
    assert_true(count == 2 && dates[0].day == 3 && dates[1].day == 4);
    OK(SQLFreeStmt(stmt, SQL_CLOSE));
    OK(SQLFreeStmt(stmt, SQL_UNBIND));
    OK(SQLGetTypeInfo(stmt, SQL_TIMESTAMP));
    OK(SQLFetch(stmt));
    assert_string_equal(text_at(2), "11");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_rowset_may_span_batches),
        TEST(each_row_has_its_own_status),
        TEST(an_indicator_may_be_bound_alone),
        TEST(bindings_serve_results_of_other_types),
        TEST(a_static_cursor_scrolls_over_a_snapshot),
        TEST(max_rows_ends_a_forward_only_cursor),
        TEST(a_result_that_fails_never_ends_quietly),
        cmocka_unit_test_setup_teardown(odbc2_has_its_own_codes, open_odbc2, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
