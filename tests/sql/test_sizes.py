"""Long statements work, and those that would exhaust the stack or the clock are refused."""

import pytest

from support.odbc import fails, rows

DEEP = 20000


def nest(template, innermost, times):
    before, after = template.split("@")
    return before * times + innermost + after * times


def terms(template, count, separator):
    return separator.join(template.format(i=i, next=i + 1) for i in range(count))


LONG = {
    "or": ("select n from t where " + terms("n = {i}", 5000, " or "), 1),
    "in": ("select n from t where n in (" + terms("{i}", 50000, ",") + ")", 1),
    "rows in": ("select n from t where (n, n) in (" + terms("({i}, 1)", 5000, ",") + ")", 1),
    "values": ("select count(*) from (values " + terms("({i})", 50000, ",") + ") v", 50000),
    "union": ("select count(*) from (" + terms("select {i}", 3000, " union ") + ") u", 3000),
    "case": ("select case n " + terms("when {i} then {next}", 3000, " ") + " end from t", 2),
    "columns": ("select distinct {0} from (select {1} from t) q group by {0} order by {0}".format(
        terms("c{next}", 1000, ","), terms("n + {i} as c{next}", 1000, ",")), 1),
    "sum": ("select n" + " + n" * 149 + " from t", 150),
}

TOO_MUCH = {
    "parentheses": "select " + nest("(@)", "1", DEEP),
    "not": "select " + "not " * DEEP + "true",
    "sum": "select 1" + " + 1" * DEEP,
    "casts": "select 1" + "::int" * DEEP,
    "subqueries": nest("select * from (@) q", "select 1", DEEP),
    "from": "select 1 from " + nest("(@)", "t", DEEP),
    "joins": "select 1 from " + terms("(select 1) q{i}", DEEP, ", "),
    "tables": terms("select n from t", 257, " union "),
    "sets": "select 1" + " union select 1 except select 1" * DEEP,
    "row order": "select ({0}) < ({0})".format(terms("{i}", DEEP, ",")),
    "between": "select " + nest("(@ between true and true)", "true", 60),
    "case": "select " + nest("case @ when 1 then 1 when 2 then 2 end", "1", 60),
    "with": "with w0 as (select 1), "
            + terms("w{next} as (select * from w{i} union select * from w{i})", 40, ", ")
            + " select * from w40",
    "columns": "select " + terms("1", 4097, ","),
    "name": "select " + "n" * 1025,
}


@pytest.fixture
def db(connect, sqlite):
    sqlite.run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)")
    return connect(s=sqlite)


@pytest.mark.parametrize("name", LONG)
def test_long_statement_runs(db, name):
    statement, first_value = LONG[name]
    assert [row[0] for row in rows(db, statement)] == [first_value]


@pytest.mark.parametrize("name", TOO_MUCH)
def test_statement_past_a_limit_is_refused(db, name):
    with fails("54000", "more than"):
        db.execute(TOO_MUCH[name])
