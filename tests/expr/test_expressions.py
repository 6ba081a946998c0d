"""The local evaluator, through the driver, against PostgreSQL."""

import datetime
import uuid

import pyodbc
import pytest

from support.expression_cases import AGGREGATED, AGGREGATES, CASES
from support.expression_oracle import Failure, agrees, expand, postgresql_outcome
from support.odbc import fails, rows


@pytest.fixture(scope="module")
def oracle(make_module_source):
    source = make_module_source("postgresql")
    source.run("CREATE EXTENSION fuzzystrmatch")
    return source


@pytest.fixture
def db(connect, sqlite):
    return connect(local=sqlite, options={"Pushdown": "off"})


def value(db, expression, *params):
    return rows(db, f"SELECT {expression}", *params)[0][0]


def outcome(db, statement):
    try:
        return rows(db, statement)[0][0]
    except pyodbc.Error as error:
        return Failure(error.args[0])


def assert_same_outcomes(db, oracle, statements):
    outcomes = ((statement, outcome(db, statement), postgresql_outcome(oracle, statement))
                for statement in statements)
    assert [case for case in outcomes if not agrees(*case[1:])] == []


@pytest.mark.parametrize("group", CASES)
def test_expressions_match_postgresql(db, oracle, group):
    assert_same_outcomes(
        db, oracle, (f"SELECT CAST(({expression}) AS text)" for expression in expand(CASES[group])))


@pytest.mark.parametrize("aggregate", AGGREGATES)
def test_aggregates_match_postgresql(db, oracle, aggregate):
    assert_same_outcomes(db, oracle, (
        f"SELECT CAST({aggregate}(v) AS text) FROM (VALUES ({'), ('.join(values)})) t (v)"
        for values in AGGREGATED))


def test_string_and_boolean_aggregates_match_postgresql(db, oracle):
    table = "(VALUES ('a', ',', true), (NULL, ';', NULL), ('', NULL, false), ('é', '--', true))"
    assert_same_outcomes(db, oracle, (
        f"SELECT CAST({call} AS text) FROM {table} t (v, s, b) WHERE {condition}"
        for call in ("string_agg(v, s)", "bool_and(b)", "bool_or(b)", "every(b)", "count(*)")
        for condition in ("true", "b", "NOT b", "false")))


@pytest.mark.parametrize("call, expected", [
    ("CHAR(233)", "é"),
    ("CONCAT('a', 1)", "a1"),
    ("INSERT('abcdef', 2, 3, 'X')", "aXef"),
    ("LCASE('AÉ')", "aÉ"),
    ("UCASE('aé')", "Aé"),
    ("LENGTH(' é  ')", 2),
    ("CHAR_LENGTH(' é  ')", 4),
    ("LOCATE('a', 'éaba')", 2),
    ("LOCATE('a', 'éaba', 3)", 4),
    ("LOCATE('a', 'éaba', 5)", 0),
    ("SPACE(2)", "  "),
    ("CEILING(1.5)", 2),
    ("LOG(EXP(2))", 2.0),
    ("LOG10(1000)", 3.0),
    ("MOD(-7, 3)", -1),
    ("ROUND(CAST(1.255 AS float8), 2)", 1.26),
    ("ROUND(1250, -2)", 1300),
    ("TRUNCATE(CAST(-1.259 AS float8), 2)", -1.25),
    ("IFNULL(NULL, 'b')", "b"),
    ("DAYNAME({d '2024-03-01'})", "Friday"),
    ("MONTHNAME('2024-03-01')", "March"),
    ("DAYOFMONTH({d '2024-03-01'})", 1),
    ("DAYOFWEEK({d '2024-03-03'})", 1),
    ("DAYOFYEAR({d '2024-03-01'})", 61),
    ("WEEK({d '2024-03-01'})", 9),
    ("QUARTER({d '2024-04-01'})", 2),
    ("MONTH({ts '2024-04-01 01:02:03'})", 4),
    ("YEAR('2024-04-01 01:02:03')", 2024),
    ("HOUR({d '2024-04-01'})", 0),
    ("MINUTE('01:02:03')", 2),
    ("SECOND({ts '2024-04-01 01:02:59.9'})", 59),
    ("TIMESTAMPADD(SQL_TSI_MONTH, 1, {d '2024-01-31'})", datetime.datetime(2024, 2, 29)),
    ("TIMESTAMPADD(SQL_TSI_FRAC_SECOND, 5000, {ts '2024-01-31 00:00:00'})",
     datetime.datetime(2024, 1, 31, 0, 0, 0, 5)),
    ("TIMESTAMPDIFF(SQL_TSI_YEAR, {d '2020-03-02'}, {d '2024-03-01'})", 3),
    ("TIMESTAMPDIFF(SQL_TSI_HOUR, {ts '2024-03-02 00:30:00'}, {d '2024-03-01'})", -24),
])
def test_odbc_function(db, call, expected):
    assert value(db, f"{{fn {call}}}") == expected


def test_clock_functions_give_one_instant_in_utc(db):
    now, day, whole = rows(db, "SELECT localtimestamp, {fn CURDATE()}, localtimestamp(0)")[0]
    utc = datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None)
    assert abs(now - utc) < datetime.timedelta(minutes=1)
    assert day == now.date()
    assert whole == (now + datetime.timedelta(seconds=0.5)).replace(microsecond=0)


def test_random_values_differ_by_row(db):
    found = rows(db, "SELECT random(), CAST(gen_random_uuid() AS text) FROM (VALUES (1), (2)) t")
    assert all(first != second for first, second in zip(*found))
    assert all(0 <= number < 1 and uuid.UUID(text).version == 4 for number, text in found)


def test_arithmetic_stops_at_38_digits(db):
    assert value(db, f"CAST({'9' * 37}8 + 1 AS text)") == "9" * 38
    assert value(db, f"CAST(1{'0' * 36}.0 / 0.3 AS text)") == "3" * 37 + ".3"
    with fails("22003", "38 digits"):
        value(db, f"{'9' * 38} + 1")
    with fails("22003", "38 digits"):
        value(db, "power(1e300, 2)")


def test_costly_input_ends_quickly(db):
    assert value(db, "repeat('a', 5000) LIKE repeat('%a', 200) || 'b'") is False
    with fails("54000", "regular expression"):
        value(db, "repeat('a', 60) || '!' ~ '^(a+)+$'")
    with fails("54000", "larger than"):
        value(db, "repeat('abc', 2000000000)")
    with fails("54000", "nests"):
        value(db, "CAST(repeat('[', 100000) || repeat(']', 100000) AS json) -> 0")
