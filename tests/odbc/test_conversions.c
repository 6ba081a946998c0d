/* Appendix D of the ODBC reference, in both directions. */
#include "tests/odbc/fixture.h"

#define BYTES(type, ...) &(type){__VA_ARGS__}, sizeof(type)
#define STRING(text) text, sizeof text
#define NOTHING NULL, 0
#define UUID "01234567-89ab-cdef-0123-456789abcdef"
#define GUID                                                                                       \
    BYTES(SQLGUID, 0x01234567, 0x89ab, 0xcdef, {1, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef})
#define DAYS(type, sign, ...) BYTES(SQL_INTERVAL_STRUCT, type, sign, {.day_second = {__VA_ARGS__}})
#define MONTHS(type, ...) BYTES(SQL_INTERVAL_STRUCT, type, 0, {.year_month = {__VA_ARGS__}})

static const struct output {
    const char *expression;
    SQLSMALLINT c_type;
    SQLLEN capacity;
    const char *state;
    const void *bytes;
    size_t size;
} outputs[] = {
    {"127", SQL_C_STINYINT, 0, NULL, BYTES(int8_t, 127)},
    {"128", SQL_C_STINYINT, 0, "22003", NOTHING},
    {"-128", SQL_C_TINYINT, 0, NULL, BYTES(int8_t, -128)},
    {"-1", SQL_C_USHORT, 0, "22003", NOTHING},
    {"4294967295", SQL_C_ULONG, 0, NULL, BYTES(uint32_t, UINT32_MAX)},
    {"4294967295", SQL_C_SLONG, 0, "22003", NOTHING},
    {"18446744073709551615", SQL_C_UBIGINT, 0, NULL, BYTES(uint64_t, UINT64_MAX)},
    {"18446744073709551615", SQL_C_SBIGINT, 0, "22003", NOTHING},
    {"-2.75", SQL_C_SLONG, 0, "01S07", BYTES(int32_t, -2)},
    {"2.75::float8", SQL_C_SSHORT, 0, "01S07", BYTES(int16_t, 2)},
    {"'NaN'::numeric", SQL_C_SLONG, 0, "22003", NOTHING},
    {"' 42 '", SQL_C_SLONG, 0, NULL, BYTES(int32_t, 42)},
    {"'forty'", SQL_C_SLONG, 0, "22018", NOTHING},
    {"true", SQL_C_BIT, 0, NULL, BYTES(uint8_t, 1)},
    {"1.5", SQL_C_BIT, 0, "01S07", BYTES(uint8_t, 1)},
    {"2", SQL_C_BIT, 0, "22003", NOTHING},
    {"true", SQL_C_DOUBLE, 0, NULL, BYTES(double, 1)},
    {"2.5", SQL_C_FLOAT, 0, NULL, BYTES(float, 2.5F)},
    {"1e300::float8", SQL_C_FLOAT, 0, "22003", NOTHING},
    {"-258", SQL_C_NUMERIC, 0, NULL, BYTES(SQL_NUMERIC_STRUCT, 38, 0, 0, {2, 1})},
    {"true", SQL_C_CHAR, 9, NULL, STRING("1")},
    {"123.456", SQL_C_CHAR, 6, "01004", STRING("123.4")},
    {"123.456", SQL_C_CHAR, 3, "22003", NOTHING},
    {"12", SQL_C_WCHAR, 6, NULL, STRING(u"12")},
    {"'a😀é and a run of ASCII'", SQL_C_WCHAR, 64, NULL, STRING(u"a😀é and a run of ASCII")},
    {"'\\x01ab'::bytea", SQL_C_CHAR, 9, NULL, STRING("01AB")},
    {"'\\x01ab'::bytea", SQL_C_SLONG, 0, "07006", NOTHING},
    {"7", SQL_C_BINARY, 4, NULL, BYTES(int32_t, 7)},
    {"7", SQL_C_BINARY, 3, "22003", NOTHING},
    {"7", SQL_C_DEFAULT, 0, NULL, BYTES(int32_t, 7)},
    {"7", SQL_C_TYPE_DATE, 0, "07006", NOTHING},
    {"date '2031-01-02'", SQL_C_CHAR, 10, "22003", NOTHING},
    {"date '2031-01-02'", SQL_C_TYPE_TIME, 0, "07006", NOTHING},
    {"date '2031-01-02'", SQL_C_TYPE_TIMESTAMP, 0, NULL,
     BYTES(SQL_TIMESTAMP_STRUCT, 2031, 1, 2, 0, 0, 0, 0)},
    {"date 'infinity'", SQL_C_TYPE_DATE, 0, "22008", NOTHING},
    {"timestamp '2031-01-02 03:04:05.25'", SQL_C_TYPE_TIMESTAMP, 0, NULL,
     BYTES(SQL_TIMESTAMP_STRUCT, 2031, 1, 2, 3, 4, 5, 250000000)},
    {"timestamp '1931-01-02 03:04:05'", SQL_C_TYPE_DATE, 0, "01S07",
     BYTES(SQL_DATE_STRUCT, 1931, 1, 2)},
    {"timestamp '2031-01-02 03:04:05.25'", SQL_C_TYPE_TIME, 0, "01S07",
     BYTES(SQL_TIME_STRUCT, 3, 4, 5)},
    {"timestamptz '2031-01-02 03:04:05+01'", SQL_C_CHAR, 30, NULL, STRING("2031-01-02 02:04:05")},
    {"'{d ''2031-01-02''}'", SQL_C_TYPE_DATE, 0, NULL, BYTES(SQL_DATE_STRUCT, 2031, 1, 2)},
    {"'03:04:05'", SQL_C_TYPE_TIME, 0, NULL, BYTES(SQL_TIME_STRUCT, 3, 4, 5)},
    {"'2031-02-30'", SQL_C_TYPE_DATE, 0, "22018", NOTHING},
    {"'" UUID "'::uuid", SQL_C_GUID, 0, NULL, GUID},
    {"'" UUID "'::uuid", SQL_C_CHAR, 36, "22003", NOTHING},
    {"interval '-1 day -02:03:04.5'", SQL_C_INTERVAL_DAY_TO_SECOND, 0, NULL,
     DAYS(SQL_IS_DAY_TO_SECOND, 1, 1, 2, 3, 4, 500000)},
    {"interval '1 day 02:03'", SQL_C_INTERVAL_HOUR, 0, "01S07",
     DAYS(SQL_IS_HOUR, 0, 0, 26, 0, 0, 0)},
    {"interval '14 months'", SQL_C_INTERVAL_YEAR_TO_MONTH, 0, NULL,
     MONTHS(SQL_IS_YEAR_TO_MONTH, 1, 2)},
    {"interval '1 month 1 day'", SQL_C_INTERVAL_DAY, 0, "22015", NOTHING},
    {"100", SQL_C_INTERVAL_DAY, 0, "22015", NOTHING},
    {"5", SQL_C_INTERVAL_YEAR, 0, NULL, MONTHS(SQL_IS_YEAR, 5, 0)},
    {"'3:20'", SQL_C_INTERVAL_MINUTE_TO_SECOND, 0, NULL,
     DAYS(SQL_IS_MINUTE_TO_SECOND, 0, 0, 0, 3, 20, 0)},
};

static void columns_convert_to_c_types(void **state)
{
    (void)state;
    for (const struct output *test = outputs; test < outputs + COUNT(outputs); test++) {
        char sql[128], data[64] = "";
        SQLLEN length;
        snprintf(sql, sizeof sql, "select %s", test->expression);
        OK(run(sql));
        OK(SQLFetch(stmt));
        SQLRETURN expected = !test->state  ? SQL_SUCCESS
                             : test->bytes ? SQL_SUCCESS_WITH_INFO
                                           : SQL_ERROR;
        check(SQL_HANDLE_STMT, stmt,
              SQLGetData(stmt, 1, test->c_type, data, test->capacity, &length), expected,
              test->state, sql, test->c_type);
        if (test->bytes && memcmp(data, test->bytes, test->size) != 0)
            fail_msg("%s as C type %d", sql, test->c_type);
    }
}

#define UNENDED(text) text, sizeof text - sizeof *text

/* `result` is the value as text, or an SQLSTATE after an exclamation mark. */
static const struct input {
    SQLSMALLINT c_type, sql_type;
    const void *bytes;
    SQLLEN size;
    const char *result;
} inputs[] = {
    {SQL_C_CHAR, SQL_INTEGER, UNENDED(" 12 "), "12"},
    {SQL_C_CHAR, SQL_INTEGER, UNENDED("12.5"), "!22001"},
    {SQL_C_CHAR, SQL_SMALLINT, UNENDED("40000"), "!22003"},
    {SQL_C_CHAR, SQL_DOUBLE, UNENDED("x"), "!22018"},
    {SQL_C_CHAR, SQL_DECIMAL, UNENDED("1.23456"), "1.23456"},
    {SQL_C_CHAR, SQL_BIT, UNENDED("1"), "true"},
    {SQL_C_CHAR, SQL_VARBINARY, UNENDED("01aB"), "\\x01ab"},
    {SQL_C_CHAR, SQL_VARCHAR, UNENDED("\xff"), "!22021"},
    {SQL_C_CHAR, SQL_TYPE_TIMESTAMP, UNENDED("{ts '2031-01-02 03:04:05'}"), "2031-01-02 03:04:05"},
    {SQL_C_CHAR, SQL_TYPE_DATE, UNENDED("2031-01-02 03:04:05"), "!22008"},
    {SQL_C_CHAR, SQL_INTERVAL_HOUR_TO_MINUTE, UNENDED("INTERVAL -'1:30' HOUR(2) TO MINUTE"),
     "-01:30:00"},
    {SQL_C_WCHAR, SQL_WVARCHAR, UNENDED(u"a run of ASCII, €é😀"), "a run of ASCII, €é😀"},
    {SQL_C_WCHAR, SQL_WVARCHAR, BYTES(SQLWCHAR, 0xD83D), "!22021"},
    {SQL_C_BINARY, SQL_VARCHAR, UNENDED("abc"), "abc"},
    {SQL_C_BINARY, SQL_INTEGER, BYTES(int32_t, 7), "7"},
    {SQL_C_UTINYINT, SQL_TINYINT, BYTES(uint8_t, 200), "200"},
    {SQL_C_UBIGINT, SQL_DECIMAL, BYTES(uint64_t, UINT64_MAX), "18446744073709551615"},
    {SQL_C_UBIGINT, SQL_BIGINT, BYTES(uint64_t, UINT64_MAX), "!22003"},
    {SQL_C_SLONG, SQL_VARCHAR, BYTES(int32_t, -7), "-7"},
    {SQL_C_SLONG, SQL_BIT, BYTES(int32_t, 2), "!22003"},
    {SQL_C_SLONG, SQL_INTERVAL_DAY, BYTES(int32_t, 3), "3 days"},
    {SQL_C_DEFAULT, SQL_SMALLINT, BYTES(int16_t, -7), "-7"},
    {SQL_C_DOUBLE, SQL_INTEGER, BYTES(double, 2.5), "!22001"},
    {SQL_C_DOUBLE, SQL_DECIMAL, BYTES(double, 0.30000000000000004), "0.30000000000000004"},
    {SQL_C_NUMERIC, SQL_NUMERIC, BYTES(SQL_NUMERIC_STRUCT, 9, 2, 0, {250}), "-2.50"},
    {SQL_C_TYPE_DATE, SQL_TYPE_TIMESTAMP, BYTES(SQL_DATE_STRUCT, 2031, 1, 2),
     "2031-01-02 00:00:00"},
    {SQL_C_TYPE_DATE, SQL_TYPE_DATE, BYTES(SQL_DATE_STRUCT, 2031, 2, 30), "!22007"},
    {SQL_C_TYPE_DATE, SQL_INTEGER, BYTES(SQL_DATE_STRUCT, 2031, 1, 2), "!07006"},
    {SQL_C_TYPE_TIME, SQL_TYPE_TIME, BYTES(SQL_TIME_STRUCT, 3, 4, 5), "03:04:05"},
    {SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP,
     BYTES(SQL_TIMESTAMP_STRUCT, 2031, 1, 2, 3, 4, 5, 249999600), "2031-01-02 03:04:05.25"},
    {SQL_C_GUID, SQL_GUID, GUID, UUID},
    {SQL_C_INTERVAL_DAY_TO_SECOND, SQL_INTERVAL_DAY_TO_SECOND,
     DAYS(SQL_IS_DAY_TO_SECOND, 0, 1, 2, 3, 4, 500000), "1 day 02:03:04.5"},
    {SQL_C_INTERVAL_YEAR, SQL_INTEGER, MONTHS(SQL_IS_YEAR, 5, 0), "5"},
};

static void parameters_convert_from_c_types(void **state)
{
    (void)state;
    for (const struct input *test = inputs; test < inputs + COUNT(inputs); test++) {
        SQLLEN length = test->size;
        bool fails = *test->result == '!';
        OK(SQLBindParameter(stmt, 1, SQL_PARAM_INPUT, test->c_type, test->sql_type, 0, -1,
                            (SQLPOINTER)test->bytes, 0, &length));
        check(SQL_HANDLE_STMT, stmt, run("select cast(? as text)"), fails ? SQL_ERROR : SQL_SUCCESS,
              fails ? test->result + 1 : NULL, "inputs", (int)(test - inputs));
        if (fails)
            continue;
        OK(SQLFetch(stmt));
        assert_string_equal(text_at(1), test->result);
    }
}

static void numeric_takes_its_scale_from_the_descriptor(void **state)
{
    (void)state;
    SQL_NUMERIC_STRUCT numeric;
    SQLHDESC ard;
    OK(run("values (2.50), (250.00), (2.505), (12345678.00)"));
    OK(SQLGetStmtAttr(stmt, SQL_ATTR_APP_ROW_DESC, &ard, 0, NULL));
    OK(SQLSetDescRec(ard, 1, SQL_C_NUMERIC, 0, sizeof numeric, 9, 2, &numeric, NULL, NULL));
    OK(SQLFetch(stmt));
    assert_memory_equal(&numeric, (&(SQL_NUMERIC_STRUCT){9, 2, 1, {250}}), sizeof numeric);
    OK(SQLFetch(stmt));
    assert_int_equal(numeric.val[0] + 256 * numeric.val[1], 25000);
    WARNS("01S07", SQLFetch(stmt));
    FAILS("22003", SQLFetch(stmt));
}

static void read_in_pieces(SQLSMALLINT c_type, SQLLEN unit, SQLLEN piece_units)
{
    char data[256];
    SQLLEN length;
    OK(run("select repeat('0123456789', 70)"));
    OK(SQLFetch(stmt));
    for (SQLLEN done = 0; done < 700; done += piece_units) {
        bool is_last = 700 - done <= piece_units;
        ON(STMT, stmt, SQLGetData(stmt, 1, c_type, data, sizeof data, &length),
           is_last ? SQL_SUCCESS : SQL_SUCCESS_WITH_INFO, is_last ? NULL : "01004");
        assert_int_equal(length, (700 - done) * unit);
        assert_int_equal(data[0], '0' + done % 10);
    }
    GIVES(SQL_NO_DATA, SQLGetData(stmt, 1, c_type, data, sizeof data, &length));
}

static void long_values_come_in_pieces(void **state)
{
    (void)state;
    read_in_pieces(SQL_C_CHAR, 1, 255);
    read_in_pieces(SQL_C_WCHAR, 2, 127);
    read_in_pieces(SQL_C_BINARY, 1, 256);
}

static void columns_are_read_in_any_order(void **state)
{
    (void)state;
    char data[8];
    SQLLEN length;
    OK(run("select 'one', null, ''"));
    FAILS("24000", SQLGetData(stmt, 1, SQL_C_CHAR, data, sizeof data, &length));
    OK(SQLFetch(stmt));
    assert_string_equal(text_at(3), "");
    FAILS("22002", SQLGetData(stmt, 2, SQL_C_CHAR, data, sizeof data, NULL));
    assert_string_equal(text_at(2), "NULL");
    WARNS("01004", SQLGetData(stmt, 1, SQL_C_CHAR, data, 0, &length));
    assert_int_equal(length, 3);
    assert_string_equal(text_at(1), "one");
    FAILS("07009", SQLGetData(stmt, 4, SQL_C_CHAR, data, sizeof data, &length));
}

static void a_bound_column_is_cut_between_characters(void **state)
{
    (void)state;
    char narrow[4];
    SQLWCHAR wide[3];
    SQLLEN lengths[2];
    OK(SQLBindCol(stmt, 1, SQL_C_CHAR, narrow, sizeof narrow, &lengths[0]));
    OK(SQLBindCol(stmt, 2, SQL_C_WCHAR, wide, sizeof wide, &lengths[1]));
    OK(run("select 'a😀', 'a😀'"));
    WARNS("01004", SQLFetch(stmt));
    assert_memory_equal(narrow, "a\0\0", sizeof narrow);
    assert_memory_equal(wide, u"a\0", sizeof wide);
    assert_memory_equal(lengths, ((SQLLEN[]){5, 6}), sizeof lengths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(columns_convert_to_c_types),
        TEST(parameters_convert_from_c_types),
        TEST(numeric_takes_its_scale_from_the_descriptor),
        TEST(long_values_come_in_pieces),
        TEST(columns_are_read_in_any_order),
        TEST(a_bound_column_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
