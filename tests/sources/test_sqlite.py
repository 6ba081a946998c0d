"""The SQLite backend: its files, its loose types, its indexes and its locks."""

import datetime as dt
import os
import sqlite3
import threading
from contextlib import closing
from decimal import Decimal

import pytest

from support.odbc import fails, rows
from support.plans import sent

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


def test_only_a_write_creates_the_file(connect, tmp_path):
    path = tmp_path / "new.db"
    db, other = connect(s=f"sqlite:{path}"), connect(s=f"sqlite:{path}")
    assert db.cursor().tables(catalog="s").fetchall() == []
    with fails("42S02"):
        rows(other, "SELECT * FROM t")
    assert not path.exists()
    db.execute("CREATE TABLE t (n integer)")
    assert path.exists() and rows(other, "SELECT * FROM t") == []


def test_bad_paths_and_options(connect, tmp_path):
    (tmp_path / "text.db").write_text("not a database, but long enough to have a header" * 9)
    for path, cause in (("none/a.db", "folder"), ("text.db", "not a database"),
                        ("a.db?mode=x", "mode"), ("a.db?busy_timeout_ms=x", "milliseconds")):
        with fails("08001", cause):
            connect(s=f"sqlite:{tmp_path}/{path}").execute("CREATE TABLE t (n integer)")


def test_memory(connect):
    db = connect(s="sqlite::memory:", t="sqlite::memory:")
    db.execute("CREATE TABLE s.main.t (n integer)")
    db.execute("INSERT INTO t VALUES (1), (2)")
    assert rows(db, "SELECT sum(n) FROM t") == [(3,)]


def test_a_replaced_file_is_followed(make_source, connect):
    old, new = make_source("sqlite"), make_source("sqlite")
    old.run("CREATE TABLE t (n INTEGER)", "INSERT INTO t VALUES (1)")
    new.run("CREATE TABLE t (n INTEGER)", "INSERT INTO t VALUES (2)")
    db = connect(s=old)
    assert rows(db, "SELECT n FROM t") == [(1,)]
    os.replace(new.path, old.path)
    assert rows(db, "SELECT n FROM t") == [(2,)]


@pytest.mark.parametrize("declared, stored, shown", [
    ("INTEGER", "9007199254740993", 9007199254740993),
    ("NUMERIC(10,2)", "0.1 + 0.2", Decimal("0.30")),
    ("NUMERIC(10,2)", "3", Decimal("3.00")),
    ("NUMERIC(10,2)", "1.005", Decimal("1.005")),
    ("DATETIME", "'2009-01-01T02:00:00+02:00'", dt.datetime(2009, 1, 1)),
    ("DATETIME", "1230768000", 1230768000),
    ("DATE", "'2009-01-01 00:00:00'", dt.date(2009, 1, 1)),
    ("DATE", "'2009-01-01 12:00'", dt.datetime(2009, 1, 1, 12)),
    ("DATE", "'today'", "today"),
    ("BOOLEAN", "2", 2),
    ("VARCHAR(2)", "'long'", "long"),
    ("TEXT", "x'ff'", b"\xff"),
    ("INTEGER", "1.5", 1.5),
    ("", "1", 1),
    ("", "'1'", "1"),
    ("MONEY", "2.5", 2.5),
])
def test_a_filter_agrees_with_the_value_shown(sqlite, connect, declared, stored, shown):
    sqlite.run(f"CREATE TABLE t (v {declared})", "CREATE INDEX by_v ON t (v)",
               f"INSERT INTO t VALUES ({stored}), (NULL)")
    db = connect(s=sqlite)
    assert repr(rows(db, "SELECT v FROM t WHERE v IS NOT NULL")) == repr([(shown,)])
    for op, count in (("=", 1), ("<=", 1), (">=", 1), ("<", 0), (">", 0), ("<>", 0)):
        assert rows(db, f"SELECT count(*) FROM t WHERE v {op} ?", shown) == [(count,)]


def test_a_misfit_never_passes_a_filter(sqlite, connect):
    sqlite.run("CREATE TABLE lap (id INTEGER, secs INTEGER)",
               "INSERT INTO lap VALUES (1, 41), (2, ''), (3, 58)")
    db = connect(s=sqlite)
    assert rows(db, "SELECT id FROM lap") == [(1,), (2,), (3,)]
    with fails("22018", '"secs"', "rowid = 2"):
        rows(db, "SELECT id FROM lap WHERE secs > 50")
    assert rows(db, "SELECT secs FROM lap") == [("41",), ("",), ("58",)]
    assert rows(db, "SELECT id FROM lap WHERE secs = '41'") == [(1,)]
    with fails("22003", '"secs"'):
        db.execute("INSERT INTO lap VALUES (4, '007')")


def test_a_late_misfit_fails_once(sqlite, connect):
    sqlite.run("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)")
    sqlite.insert("t", [(id, id if id < 20000 else 0.5) for id in range(20001)])
    db = connect(s=sqlite, options={"Cache": "off"})  # a fill would read ahead, and plan again
    with fails("22018", '"n"', "id = 20000", "double precision"):
        rows(db, "SELECT n FROM t")
    assert rows(db, "SELECT n FROM t")[-2:] == [(19999.0,), (0.5,)]


def test_what_would_not_read_back_is_refused(sqlite, connect):
    sqlite.run("CREATE TABLE t (m NUMERIC(30,5), d DATE, f REAL)")
    db = connect(s=sqlite)
    with fails("22003", '"m"'):
        db.execute("INSERT INTO t (m) VALUES (1234567890123.45678)")
    with fails("22008", '"d"'):
        db.execute("INSERT INTO t (d) VALUES ('10000-01-01')")
    db.execute("INSERT INTO t VALUES (1234567890123456789, 'infinity', 'NaN')")
    assert rows(db, "SELECT m, CAST(f AS text) FROM t WHERE d > '2000-01-01' AND f > 1e308") == [
        (Decimal("1234567890123456789.00000"), "NaN")]


@pytest.mark.parametrize("condition", [
    "id = 5", "id > 5.5", "n IN (1, 2)", "n < 5", "w = 'a'", "w LIKE 'a%'", "w >= 'z'", "c = 'a'",
    "m = 1.5", "m IN (1, 2)", "ts >= '2031-01-01' AND ts < '2031-02-01'",
])
def test_indexes_are_used(sqlite, connect, condition):
    sqlite.run("CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, w TEXT, c TEXT COLLATE NOCASE,"
               " m NUMERIC(9,2), ts DATETIME)",
               *(f"CREATE INDEX by_{name} ON t ({name})" for name in ("n", "w", "c", "m", "ts")))
    text = sent(connect(s=sqlite), f"SELECT * FROM t WHERE {condition}")
    for name in ("read", "eval", "floor", "ceiling"):
        sqlite.client.create_function(f"gvds_{name}", -1, max, deterministic=True)
    sqlite.client.create_collation("gvds_numeric", max)
    plan = str(sqlite.run("EXPLAIN QUERY PLAN " + text))
    assert "SEARCH" in plan and "SCAN" not in plan


def test_utf16_files_sort_as_utf8(sqlite, connect):
    sqlite.run("PRAGMA encoding = 'UTF-16le'", "CREATE TABLE t (w TEXT PRIMARY KEY)",
               "INSERT INTO t VALUES ('😀'), ('Ā'), ('z'), ('～')")
    db = connect(s=sqlite)
    assert rows(db, "SELECT w FROM t WHERE w > 'a' ORDER BY w") == [("z",), ("Ā",), ("～",), ("😀",)]


def test_keys_are_described_and_identify_rows(sqlite, connect):
    sqlite.run("CREATE TABLE a (k TEXT, n INT, rowid INT, PRIMARY KEY (k, n)) WITHOUT ROWID",
               "CREATE TABLE b (k TEXT, n INT, rowid INT, FOREIGN KEY (k, n) REFERENCES a)",
               "INSERT INTO a VALUES ('x', 1, 5), ('x', 2, 5)", "INSERT INTO b SELECT * FROM a")
    db = connect(s=sqlite)
    assert [key.column_name for key in db.cursor().primaryKeys("a")] == ["k", "n"]
    assert [key.pkcolumn_name for key in db.cursor().foreignKeys(foreignTable="b")] == ["k", "n"]
    for table in "ba":
        db.execute(f"DELETE FROM {table} WHERE n = (SELECT max(n) FROM {table})")
        assert rows(db, f"SELECT * FROM {table}") == [("x", 1, 5)]


def test_transactions_and_arrays_are_atomic(sqlite, connect):
    sqlite.run("CREATE TABLE t (id INTEGER PRIMARY KEY)")
    db = connect(s=sqlite, autocommit=False)
    db.execute("INSERT INTO t VALUES (1)")
    with fails("23000"):
        db.execute("INSERT INTO t VALUES (2), (3), (1)")
    assert sqlite.run("SELECT id FROM t") == []
    db.commit()
    db.execute("CREATE TABLE u (n integer)")
    db.execute("DELETE FROM t")
    db.rollback()
    assert sqlite.run("SELECT id FROM t") == [(1,)]
    assert sqlite.run("SELECT name FROM sqlite_schema") == [("t",)]


def test_a_lock_is_waited_for(sqlite, connect):
    sqlite.run("CREATE TABLE t (n INTEGER)", "BEGIN IMMEDIATE")
    with fails("HYT00", "locked"):
        connect(s=sqlite.url + "?busy_timeout_ms=50").execute("INSERT INTO t VALUES (1)")
    release = threading.Timer(0.2, sqlite.run, ["COMMIT"])
    release.start()
    connect(s=sqlite).execute("INSERT INTO t VALUES (2)")
    release.join()
    assert sqlite.run("SELECT n FROM t") == [(2,)]


def test_a_long_statement_can_be_stopped(sqlite, connect):
    sqlite.run(f"CREATE VIEW endless AS {ENDLESS}")
    db = connect(s=sqlite)
    cursor = db.cursor()
    threading.Timer(0.3, cursor.cancel).start()
    with fails("HY008"):
        cursor.execute("SELECT count(*) FROM endless").fetchall()
    db.timeout = 1
    with fails("HYT00"):
        rows(db, "SELECT count(*) FROM endless")
    assert rows(db, "SELECT i FROM endless LIMIT 1") == [(1,)]


def test_native_text(sqlite, connect):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    db = connect(s=sqlite)
    query = "SELECT name FROM native('s', 'PRAGMA table_info(t)') WHERE cid = 0"
    assert rows(db, query) == [("n",)]
    assert len(rows(db, "SELECT * FROM native('s', 'INSERT INTO t VALUES (4) RETURNING n')")) == 1
    assert sqlite.run("SELECT n FROM t") == [(4,)]
    for text in ("SELECT 1; SELECT 2", "SELEC 1", "SELECT gvds_read(0, 1)"):
        with fails("42000"):
            rows(db, f"SELECT * FROM native('s', '{text}')")


def test_the_file_needs_nothing_of_the_driver(sqlite, connect):
    db = connect(s=sqlite)
    db.execute("CREATE TABLE t (w varchar(2) CHECK (upper(w) <> 'NO'), m numeric CHECK (m > 9))")
    with closing(sqlite3.connect(sqlite.path, isolation_level=None)) as other:
        other.execute("INSERT INTO t VALUES ('ok', 10)")
        for values in ("'no', 10", "'long', 10", "'ok', 8"):
            with pytest.raises(sqlite3.IntegrityError):
                other.execute(f"INSERT INTO t VALUES ({values})")
    with fails("0A000"):
        db.execute("CREATE VIEW v AS SELECT m / 3 FROM t")
