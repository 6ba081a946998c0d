"""What is MySQL's and MariaDB's own: their types, and their storage engines."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest

from support.odbc import fails, rows


@pytest.fixture(params=["mariadb", "mysql"])
def source(request, make_source):
    return make_source(request.param)


@pytest.fixture
def db(connect, source):
    return connect(s=source)


STORED = {
    "tinyint": -128,
    "tinyint unsigned": 255,
    "smallint unsigned": 65535,
    "mediumint": -8388608,
    "int unsigned": 4294967295,
    "int(4) zerofill": 7,
    "bigint unsigned": Decimal(2**64 - 1),
    "decimal(65,30)": Decimal("9" * 35 + "." + "1" * 30),
    "float(5,2)": 1.25,
    "bit(1)": True,
    "bit(12)": 2049,
    "bit(64)": Decimal(2**64 - 2),
    "year": 2155,
    "timestamp(6)": datetime(2031, 7, 1, 23, 30, 0, 250000),
    "enum('sad', 'glad')": "glad",
    "set('a', 'b', 'c')": "a,c",
    "varchar(3) character set latin1": "é",
    "tinytext character set utf16": "\U0001F40D",
    "binary(2)": b"\xff\x00",
    "blob": b"\x80",
}


def test_stored_types(db, source):
    source.run(f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(STORED))})")
    expected = tuple(STORED.values())
    db.execute(f"insert into t values ({', '.join('?' * len(STORED))})", *expected)
    assert rows(db, "select * from t") == [expected]
    assert rows(db, "select distinct * from t order by c0") == [expected]
    assert rows(db, "select * from native('s', 'SELECT * FROM t')") == [expected]


def test_geometry_is_binary(db, source):
    source.run("CREATE TABLE t (g point)", "INSERT INTO t VALUES (point(1, 2))")
    assert rows(db, "select g from t") == source.run("SELECT g FROM t")


def test_zero_dates_are_null(db, source):
    source.run("CREATE TABLE t (id int, d date NOT NULL, s datetime)", "SET sql_mode = ''",
               "INSERT INTO t VALUES (1, '0000-00-00', '2020-00-10'), (2, '2020-01-02', 0)")
    assert rows(db, "select d, s from t order by id") == [(None, None), (date(2020, 1, 2), None)]
    assert rows(db, "select id from t where d is null") == [(1,)]


def test_date_that_does_not_exist_is_an_error(db, source):
    source.run("CREATE TABLE t (d date)", "SET sql_mode = 'ALLOW_INVALID_DATES'",
               "INSERT INTO t VALUES ('2021-02-30')")
    with fails("22008", "column d", "2021-02-30"):
        rows(db, "select d from t")


def test_boolean_that_holds_two_becomes_a_number(db, source):
    source.run("CREATE TABLE t (flag tinyint(1))", "INSERT INTO t VALUES (1)")
    assert rows(db, "select flag from t")[0][0] is True
    source.run("INSERT INTO t VALUES (2)")
    assert sorted(rows(db, "select flag from t")) == [(1,), (2,)]


def test_time_beyond_a_day_becomes_an_interval(connect, source):
    source.run("CREATE TABLE t (id int, span time)", "INSERT INTO t VALUES (1, '01:02:03')")
    db = connect(s=source, options={"Pushdown": "off"})
    assert rows(db, "select span from t") == [(time(1, 2, 3),)]
    source.run("INSERT INTO t VALUES (2, '838:59:59'), (3, '-00:00:01')")
    db.execute("select span from t").close()
    db.execute("insert into t select id + 3, span from t")
    assert rows(db, "select cast(span as text) from t order by id") == [
        ("01:02:03",), ("838:59:59",), ("-00:00:01",)] * 2


def test_writes_are_strict(db, source):
    source.run("CREATE TABLE t (small tinyint, mood enum('sad'), id int AUTO_INCREMENT KEY)")
    with fails("22003"):
        db.execute("insert into t (small) values (200)")
    with fails("22018"):
        db.execute("insert into t (mood) values ('glad')")
    db.execute("insert into t (id) values (0)")
    assert source.run("SELECT id FROM t") == [(0,)]


def test_table_that_cannot_roll_back(connect, source):
    source.run("CREATE TABLE t (id int PRIMARY KEY) ENGINE = MyISAM")
    with fails("0A000", "cannot roll back"):
        connect(s=source, autocommit=False).execute("insert into t values (1)")
    db = connect(s=source)
    db.execute("insert into t values (1)")
    assert rows(db, "select id from t") == [(1,)]


def test_failed_statement_leaves_the_transaction_open(connect, source):
    source.run("CREATE TABLE t (id int PRIMARY KEY)")
    db = connect(s=source, autocommit=False)
    db.execute("insert into t values (1)")
    with fails("23000"):
        db.execute("insert into t values " + ", ".join(f"({n})" for n in range(100, 0, -1)))
    db.execute("insert into t values (2)")
    db.commit()
    assert source.run("SELECT id FROM t ORDER BY id") == [(1,), (2,)]


def test_names_that_differ_in_case_are_other_tables(db, source):
    source.run("CREATE TABLE `Pair` (a int)", "CREATE TABLE `pair` (b int)")
    assert [db.execute(f'select * from "{name}"').description[0][0]
            for name in ("Pair", "pair")] == ["a", "b"]


def test_a_derived_table_keeps_its_order(source, db):
    source.run("CREATE TABLE t (n int)", "INSERT INTO t VALUES (2), (3), (1)")
    assert rows(db, "SELECT * FROM (SELECT n FROM t ORDER BY 1) AS q") == [(1,), (2,), (3,)]


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_write_finds_a_key_with_zero_parts(connect, source, key):
    source.run("SET sql_mode = ''", f"CREATE TABLE t (d datetime(3) {key}, n int)",
               "INSERT INTO t VALUES (0, 1), ('2020-00-00', 2), ('2020-01-02 03:04:05.6', 3)")
    db = connect(s=source, options={"Pushdown": "off"})
    assert db.execute("UPDATE t SET n = n * 10 WHERE n > 1").rowcount == 2
    assert source.run("SELECT n FROM t ORDER BY d") == [(1,), (20,), (30,)]


def test_drop_index_finds_its_table(source, db):
    source.run("CREATE TABLE t (n int, KEY mine (n), KEY shared (n))",
               "CREATE TABLE u (n int, KEY shared (n))")
    db.execute("DROP INDEX mine")
    db.execute("DROP INDEX IF EXISTS mine")
    with fails("42S12", "mine"):
        db.execute("DROP INDEX mine")
    with fails("42000", '"t"', '"u"'):
        db.execute("DROP INDEX shared")


def test_a_boolean_column_takes_zero_and_one(source, db):
    source.run("CREATE TABLE t (n int, b tinyint(1) DEFAULT 0)")
    db.execute("INSERT INTO t VALUES (1, 1), (2, ?)", 0)
    assert rows(db, "SELECT n FROM t WHERE b = 1 AND b IN (0, 1)") == [(1,)]
    assert rows(db, "SELECT n FROM t WHERE ? = b", 0) == [(2,)]
    with fails("22018"):
        rows(db, "SELECT n FROM t WHERE b = ?", 2)
