"""Errors, round trips, parameter arrays and changing tables, on PostgreSQL, MariaDB and MySQL."""

import threading
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyodbc
import pytest

from support.odbc import fails, rows
from support.sql_servers import KINDS, series


@pytest.fixture(params=KINDS)
def source(request, make_source):
    source = make_source(request.param)
    source.run("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, s varchar(5), CHECK (n >= 0))",
               "INSERT INTO t VALUES (1, 10, 'one'), (2, 20, 'two')")
    return source


def execute_array(db, statement, parameters):
    cursor = db.cursor()
    cursor.fast_executemany = True
    cursor.executemany(statement, parameters)


def change_type(source, column, new_type):
    clause = "ALTER {} TYPE {}" if source.kind == "postgresql" else "MODIFY {} {}"
    source.run("ALTER TABLE t " + clause.format(column, new_type))


KEPT = {
    "boolean": [True, False],
    "smallint": [-32768, 32767],
    "integer": [-2**31, 2**31 - 1],
    "bigint": [-2**63, 2**63 - 1],
    # pyodbc rounds the decimals of an array to the 28 digits of its own context.
    "numeric(38,10)": [Decimal("-123456789012345678.0123456789"), Decimal("0.5")],
    "real": [-0.15625, 2.0**100],
    "double precision": [0.1, -1.7976931348623157e308],
    "date": [date(1, 1, 1), date(9999, 12, 31)],
    "time": [time(0, 0, 0), time(23, 59, 59)],
    "timestamp": [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(9999, 1, 2, 3, 4, 5)],
    "timestamptz": [datetime(1900, 1, 1), datetime(2131, 7, 1, 23, 30)],
    "text": ["", "\\N\t\\.\n\r'\"\\ \U0001F40D "],
    "char(3)": ["a  ", "   "],
    "bytea": [b"", bytes(range(256))],
    "uuid": [str(UUID(int=1)), str(UUID(int=2**128 - 1))],
    "json": ['{"a": [1, "\\t"]}', "null"],
}


@pytest.mark.parametrize("as_array", [False, True])
def test_every_kind_comes_back(connect, source, as_array):
    db = connect(s=source)
    db.execute("create table kept (id int, "
               + ", ".join(f"c{i} {name}" for i, name in enumerate(KEPT)) + ")")
    samples = [*zip(*KEPT.values()), [None] * len(KEPT)] * 4
    expected = [(number, *sample) for number, sample in enumerate(samples)]
    insert = f"insert into kept values (?{', ?' * len(KEPT)})"
    if as_array:
        execute_array(db, insert, expected)
    else:
        db.cursor().executemany(insert, expected)
    uuid = list(KEPT).index("uuid") + 1
    assert [(*row[:uuid], row[uuid] and row[uuid].lower(), *row[uuid + 1:])
            for row in rows(db, "select * from kept order by id")] == expected


def test_long_values(connect, source):
    db = connect(s=source)
    db.execute("create table essay (id int primary key, body text)")
    # MySQL's packets end at 2**24 - 1 bytes.
    bodies = ["a", "q" * 90_000, "r" * (2**24 - 11), "s" * (2**24 + 5), "c"]
    for number, body in enumerate(bodies):
        db.execute("insert into essay values (?, ?)", number, body)
    found = [body for _, body in rows(db, "select id, body from essay order by id")]
    assert [len(body) for body in found] == [len(body) for body in bodies]
    assert found == bodies


def test_errors_have_the_states_of_odbc(connect, source):
    db = connect(s=source)
    db.execute("create index by_n on t (n)")
    for state, statement in [
        ("23000", "insert into t values (1, 0, 'x')"),
        ("23000", "insert into t values (3, null, 'x')"),
        ("23000", "insert into t (id) values (3)"),
        ("23000", "update t set n = -1"),
        ("22001", "update t set s = s || 'long'"),
        ("22003", "update t set n = n * 2000000000"),
        ("42S01", "create table t (id int)"),
        ("42S11", "create index by_n on t (n)"),
        ("42S02", "select * from native('s', 'select * from absent')"),
        ("42S22", "select * from native('s', 'select absent from t')"),
        ("42000", "select * from native('s', 'select 1; delete from t')"),
        ("42000", "select * from native('s', 'delete from t')"),
    ]:
        with fails(state):
            db.execute(statement)
    db.execute("create index if not exists by_n on t (n)")
    assert rows(db, "select * from t order by id") == [(1, 10, "one"), (2, 20, "two")]


def test_rows_changed_are_rows_matched(connect, source):
    assert connect(s=source).execute("update t set n = 10").rowcount == 2


def test_native_text(connect, source):
    db = connect(s=source)
    assert rows(db, "select s, id from native('s', 'select * from t where id = 2')") == [("two", 2)]
    assert rows(db, "select count(*) from native('s', 'select * from t') where n > 10") == [(1,)]


def test_keys_are_described(connect, source):
    source.run("CREATE TABLE pair (a int, b int, owner int, PRIMARY KEY (b, a), CONSTRAINT owned"
               " FOREIGN KEY (owner) REFERENCES t (id) ON DELETE CASCADE ON UPDATE SET NULL)",
               "CREATE UNIQUE INDEX by_owner ON pair (owner, a)")
    cursor = connect(s=source).cursor()
    assert [key.column_name for key in cursor.primaryKeys("pair")] == ["b", "a"]
    assert [(key[2], key[3], key[7], key[9], key[10], key[11])
            for key in cursor.foreignKeys(foreignTable="pair")] == [
        ("t", "id", "owner", 2, 0, "owned")]
    assert [index.column_name for index in cursor.statistics("pair", unique=True)
            if index.index_name == "by_owner"] == ["owner", "a"]


def test_table_without_a_key_is_written_row_by_row(connect, source):
    source.run("CREATE TABLE heap (n int, s varchar(5))",
               "INSERT INTO heap VALUES (1, 'a'), (1, 'a'), (1, 'A'), (2, NULL)")
    db = connect(s=source, options={"Pushdown": "off"})
    assert db.execute("update heap set n = n + 1 where s = 'a' or s is null").rowcount == 3
    assert db.execute("delete from heap where s = 'A'").rowcount == 1
    assert sorted(source.run("SELECT n FROM heap")) == [(2,), (2,), (3,)]


@pytest.mark.parametrize("autocommit", [True, False])
def test_statement_takes_one_round_trip(connect, relay, source, autocommit):
    link = relay(source)
    db = connect(s=link, autocommit=autocommit)
    rows(db, "select * from t")
    for _ in range(2):  # the first time prepares as well
        for statement in ("select n from t where id = ?", "insert into t values (?, 0, 'x')",
                          "select s from t where id = ?", "update t set n = 1 where id = ?",
                          "delete from t where id = ?"):
            link.reset()
            db.execute(statement, 3).close()
            assert link.round_trips == 1, statement
        link.reset()
        db.commit()
        assert link.round_trips == (not autocommit)


def test_prepared_statements_are_bounded(connect, source):
    db = connect(s=source)
    for width in [*range(1, 100), 1]:
        assert rows(db, f"select {', '.join(['n'] * width)} from t where id = 1") == [(10,) * width]
    if source.kind == "postgresql":
        count = "select count(*) from pg_prepared_statements"
        assert rows(db, f"select * from native('s', '{count}')") == [(64,)]


@pytest.mark.parametrize("autocommit", [True, False])
def test_arrays_take_few_round_trips(connect, relay, source, autocommit):
    link = relay(source)
    db = connect(s=link, autocommit=autocommit)
    keys = range(3, 5003)
    rows(db, "select * from t")
    link.reset()
    execute_array(db, "insert into t values (?, ?, 'x')", [(key, 0) for key in keys])
    execute_array(db, "update t set n = ? where id = ?", [(key * 2, key) for key in keys])
    execute_array(db, "delete from t where id = ?", [(key,) for key in keys[::2]])
    db.commit()
    assert link.round_trips < 200  # the relay counts one whenever streams cross
    assert source.run("SELECT count(*), sum(n) FROM t WHERE s = 'x'") == [
        (2500, 2 * sum(keys[1::2]))]


def test_failed_statement_of_many_rows_changes_nothing(connect, source):
    db = connect(s=source)
    with fails("23000"):
        db.execute("insert into t (id, n) values "
                   + ", ".join(f"({key}, 0)" for key in [*range(3, 700), 1]))
    source.run(f"INSERT INTO t SELECT n + 2, 30, 'x' FROM {series(source, 5000)}",
               "UPDATE t SET n = 0 WHERE id = 5000")
    with fails("23000"):
        connect(s=source, options={"Pushdown": "off"}).execute("update t set n = n - 1")
    assert source.run("SELECT count(*), sum(n) FROM t") == [(5002, 150_000)]


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("new_type, value", [("float4", 1.5), ("bigint", 2**40),
                                             ("decimal(6,2)", Decimal("2.25"))])
def test_changed_type_is_not_misread(connect, source, autocommit, new_type, value):
    db = connect(s=source, autocommit=autocommit)
    statements = ["select n from t where id = 1", "select min(n) from t where id = 1"]
    for statement in statements:
        assert rows(db, statement) == [(10,)]
    change_type(source, "n", new_type)
    source.run(f"UPDATE t SET n = {value}")
    for statement in statements:
        assert rows(db, statement) == [(value,)]


def test_changed_type_is_not_miswritten(connect, source):
    db = connect(s=source)
    insert = "insert into t values (?, ?, ?)"
    execute_array(db, insert, [(key, 7, "x") for key in range(10, 30)])
    change_type(source, "n", "float4")
    execute_array(db, insert, [(key, 7, "x") for key in range(30, 50)])
    assert source.run("SELECT count(*) FROM t WHERE n = 7") == [(40,)]


def test_dropped_column_and_table(connect, source):
    db = connect(s=source, autocommit=False)
    assert rows(db, "select * from t where id = 1") == [(1, 10, "one")]
    source.run("ALTER TABLE t DROP s")
    assert rows(db, "select * from t where id = 1") == [(1, 10)]
    source.run("DROP TABLE t")
    with fails("42S02"):
        rows(db, "select * from t where id = 1")


def test_reads_see_what_others_have_committed(connect, source):
    db = connect(s=source, autocommit=False)
    db.execute("update t set n = 11 where id = 1")
    assert rows(db, "select n from t order by id") == [(11,), (20,)]
    source.run("UPDATE t SET n = 21 WHERE id = 2")
    assert rows(db, "select n from t order by id") == [(11,), (21,)]
    db.rollback()
    assert rows(db, "select n from t order by id") == [(10,), (21,)]


def test_deadlock_ends_one_transaction_whole(connect, source):
    if source.kind == "postgresql":
        source.run(f"ALTER DATABASE {source.name} SET deadlock_timeout = 100")
    update = "update t set n = n + 1 where id = ?"
    pair = [connect(s=source, autocommit=False) for _ in range(2)]
    states = []

    def cross(db, key):
        try:
            db.execute(update, key)
            db.commit()
        except pyodbc.Error as error:
            states.append(error.args[0])
            with pytest.raises(pyodbc.Error):
                db.commit()

    for db, key in zip(pair, (1, 2)):
        db.execute(update, key)
    threads = [threading.Thread(target=cross, args=args) for args in zip(pair, (2, 1))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert states == ["40001"]
    assert source.run("SELECT n FROM t ORDER BY id") == [(11,), (21,)]
