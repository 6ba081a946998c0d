"""Connecting, values through pyodbc, cancelling, and threads."""

import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime
from datetime import time as time_of_day
from decimal import Decimal

import pyodbc
import pytest

from support.odbc import DRIVER, connection_string, fails, rows


def default_source(string):
    with closing(pyodbc.connect(string)) as db:
        return db.getinfo(pyodbc.SQL_DATABASE_NAME)


def test_a_string_wins_over_its_dsn_which_is_read_afresh(odbc_folder, sqlite):
    sources = "".join(f"Source.s{i}_{'x' * 50} = {sqlite.url}\n" for i in range(100))
    for default in "ab":
        (odbc_folder / "odbc.ini").write_text(
            f"[many]\nDriver = GvdsSQL\n{sources}Source.a = {sqlite.url}\n"
            f"Source.b = {sqlite.url}\nDefaultSource = {default}\n")
        assert default_source("DSN=many;DefaultSource=") == default
    assert default_source("DSN=many; defaultsource = {a} ") == "a"


def test_a_dsn_line_that_would_be_cut_is_refused(odbc_folder):
    (odbc_folder / "odbc.ini").write_text(f"[long]\nDriver = GvdsSQL\nConfig = /{'x' * 2000}\n")
    with fails("08001", "longer than"):
        pyodbc.connect("DSN=long")


def test_braces_hold_any_value(tmp_path):
    path = tmp_path / "a;b}c=.db"
    path.touch()
    with closing(pyodbc.connect(connection_string(s=f"sqlite:{path}"), autocommit=True)) as db:
        db.execute("create table t (n integer)")
    assert path.stat().st_size


@pytest.mark.parametrize("keys, fragment", [
    ("ReadOnly=maybe", "ReadOnly must be on or off"),
    ("Cache=2", "Cache must be on or off"),
    ("MaxStalenessMs=-1", "whole number"),
    ("PWD={hush}x", "must end with }"),
])
def test_bad_keys(sqlite, keys, fragment):
    with pytest.raises(pyodbc.Error, match=fragment) as error:
        pyodbc.connect(f"{connection_string(s=sqlite)};{keys}")
    assert error.value.args[0] == "08001" and "hush" not in error.value.args[1]


def test_only_odbc_symbols_are_exported():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", DRIVER], text=True)
    others = {name for name in listing.split()[2::3] if not name.startswith("SQL")}
    assert others == {"ConfigDSN", "ODBCINSTGetProperties"}


VALUES = {
    "boolean": True, "smallint": -7, "bigint": 2**63 - 1, "numeric(20,4)": Decimal("-1234.5600"),
    "float8": 1e300, "varchar(40)": "😀" * 20, "text": "é😀x" * 40000,
    "bytea": bytes(range(256)) * 99, "date": date(2031, 1, 2), "time": time_of_day(3, 4, 5),
    "timestamp": datetime(2031, 1, 2, 3, 4, 5, 678901),
    "timestamptz": datetime(1931, 1, 2, 3, 4, 5), "json": '"%s"' % ("m" * 598),
}


@pytest.mark.parametrize("fast", [False, True])
def test_values_make_the_round_trip(connect, postgresql, fast):
    postgresql.run("create table t (%s)" % ", ".join(f"c{i} {t}" for i, t in enumerate(VALUES)))
    cursor = connect(s=postgresql).cursor()
    cursor.fast_executemany = fast
    sent = [tuple(VALUES.values()), (None,) * len(VALUES)]
    cursor.executemany("insert into t values (%s)" % ",".join("?" * len(VALUES)), sent)
    assert rows(cursor, "select * from t order by c0") == sent


def test_a_uuid_makes_the_round_trip(connect, sqlite):
    value = uuid.uuid4()
    assert rows(connect(s=sqlite), "select ?", value) == [(str(value),)]


@pytest.fixture
def stalled(connect, postgresql, relay):
    """A connection whose source has stopped answering, until `link.thaw()`."""
    postgresql.run("create table t (n integer)", "insert into t values (1)")
    link = relay(postgresql)
    db = connect(s=link, options={"Cache": "off"})
    assert rows(db, "select n from t") == [(1,)]
    link.freeze()
    return db, link


def test_cancel_from_another_thread(stalled):
    db, link = stalled
    cursor = db.cursor()
    threading.Timer(0.3, cursor.cancel).start()
    with fails("HY008"):
        cursor.execute("select n from t")
    link.thaw()
    cursor.cancel()
    assert rows(cursor, "select n from t") == [(1,)]


def test_query_timeout(stalled):
    db, _ = stalled
    db.timeout = 1
    started = time.monotonic()
    with fails("HYT00"):
        db.execute("select n from t")
    assert 0.9 < time.monotonic() - started < 10


def test_login_timeout(postgresql, relay):
    link = relay(postgresql)
    link.freeze()
    started = time.monotonic()
    with closing(pyodbc.connect(connection_string(s=link), timeout=1)) as db:
        with pytest.raises(pyodbc.OperationalError):
            db.execute("select * from t")
    assert 0.9 < time.monotonic() - started < 5


def test_threads_share_a_connection(connect, sqlite):
    sqlite.run("create table t (n integer primary key)")
    db = connect(s=sqlite)

    def work(n):
        db.execute("insert into t values (?)", n)
        return rows(db, "select n from t where n = ?", n)[0][0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(200))) == list(range(200))
