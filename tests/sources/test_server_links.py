"""Logins, TLS, cancelling and lost links, on PostgreSQL, MariaDB and MySQL."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from support.odbc import connection_string, fails, rows
from support.sql_servers import KINDS, kill_sessions, series, sessions, sleep_call, wait_until


@pytest.fixture(params=KINDS)
def source(request, make_source):
    source = make_source(request.param)
    source.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 10)")
    return source


@contextmanager
def within(seconds):
    started = time.monotonic()
    yield
    assert time.monotonic() - started < seconds


def verified(source, **changes):
    return source.url_with(query=f"tls=true&tlsCAFile={source.ca_file}", **changes)


def add_beads(source, count):
    source.run("CREATE TABLE bead (id int PRIMARY KEY, pad char(200))",
               f"INSERT INTO bead SELECT n, repeat('b', 200) FROM {series(source, count)}")


def add_endless_view(source):
    """A thousand million rows, which no test could read to the end."""
    source.run(f"CREATE TABLE k AS SELECT n FROM {series(source, 1000)}",
               "CREATE VIEW endless AS SELECT a.n AS a, b.n AS b, c.n AS c FROM k a, k b, k c")


def test_bad_logins_are_explained(connect, source, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    with fails("28000"):
        try:
            rows(connect(s=source.url_with(password="not-the-secret")), "select * from t")
        except Exception as error:
            assert "not-the-secret" not in str(error)
            raise
    with fails("28000"):
        rows(connect(s=source.url_with(password="")), "select * from t")
    with fails("08001", "colour"):
        rows(connect(s=source.url_with(query="colour=red")), "select * from t")


def test_server_that_hangs_up_at_once(connect, relay, source):
    link = relay(source)
    link.is_refusing = True
    with fails("08001"):
        rows(connect(s=link), "select * from t")


def test_tls_encrypts(connect, relay, source):
    link = relay(source)
    db = connect(s=verified(source, port=link.port))
    db.execute("create table note (id int, body text)")
    body = "confidential " * 400_000
    db.execute("insert into note values (1, ?)", body)
    assert rows(db, "select body from note") == [(body,)]
    assert len(link.sent) > len(body) and b"confidential" not in link.sent


def test_tls_refuses_a_bad_certificate(connect, source):
    for url in (source.url_with(query="tls=true"), verified(source, host="localhost")):
        with fails("08001", "certificate"):
            rows(connect(s=url), "select * from t")


@pytest.mark.parametrize("tls", [False, True])
def test_link_that_was_closed_while_idle_is_replaced(connect, source, tls):
    db = connect(s=verified(source) if tls else source)
    for expected in (11, 12):
        assert rows(db, "select n from t") == [(expected - 1,)]
        kill_sessions(source)
        assert db.execute("update t set n = n + 1").rowcount == 1
        kill_sessions(source)
    assert source.run("SELECT n FROM t") == [(12,)]


def test_transaction_does_not_outlive_its_link(connect, source):
    db = connect(s=source, autocommit=False)
    db.execute("update t set n = 11")
    kill_sessions(source)
    with fails("08S01"):
        db.commit()
    assert rows(db, "select n from t") == [(10,)]


def test_write_of_unknown_outcome_is_reported_and_not_repeated(connect, relay, source):
    link = relay(source)
    db = connect(s=link)
    db.execute("update t set n = n + 1")
    link.cut_after(0)
    with fails("40003"):
        db.execute("update t set n = n + 1")
    assert rows(db, "select n from t") == [(12,)]

    db.autocommit = False
    db.execute("update t set n = n + 1")
    link.cut_after(0)
    with fails("08007"):
        db.commit()
    assert source.run("SELECT n FROM t") == [(13,)]


def test_dropped_connection_is_not_the_end_of_the_rows(connect, relay, source):
    add_beads(source, 10_000)
    link = relay(source)
    db = connect(s=link)
    link.cut_after(1_000_000)
    with fails("08S01"):
        rows(db, "select id, pad from bead")
    assert len(rows(db, "select id, pad from bead")) == 10_000


def test_timeout_stops_the_server_and_keeps_the_transaction(connect, source):
    source.run(f"CREATE VIEW slow AS SELECT {sleep_call(source)} AS n")
    db = connect(s=source, autocommit=False)
    db.execute("update t set n = 11")
    db.timeout = 1
    with within(5), fails("HYT00"):
        rows(db, "select n from slow")
    wait_until(lambda: not sessions(source, busy=True))
    db.commit()
    assert source.run("SELECT n FROM t") == [(11,)]


@pytest.mark.parametrize("tls", [False, True])
def test_cancel_stops_a_write_that_waits_for_a_lock(connect, source, tls):
    cursor = connect(s=verified(source) if tls else source).cursor()
    cursor.execute("update t set n = n + 1")
    source.run("BEGIN", "UPDATE t SET n = 50")
    timer = threading.Timer(0.2, cursor.cancel)
    timer.start()
    with within(5), fails("HY008"):
        cursor.execute("update t set n = n + 1")
    timer.join()
    source.run("COMMIT")
    assert rows(cursor, "select n from t") == [(50,)]


def test_dead_network_times_out(connect, relay, source):
    link = relay(source)
    db = connect(s=link)
    rows(db, "select n from t")
    db.timeout = 1
    link.freeze()
    with within(6), fails("HYT00"):
        rows(db, "select n from t")
    link.thaw()
    assert rows(db, "select n from t") == [(10,)]


@pytest.mark.parametrize("autocommit", [True, False])
def test_abandoning_a_result_is_quick(connect, source, autocommit):
    add_endless_view(source)
    db = connect(s=source, autocommit=autocommit)
    for _ in range(3):
        db.execute("update t set n = n + 1")
        cursor = db.execute("select * from endless")
        assert cursor.fetchone()
        with within(3):
            cursor.close()
    db.commit()
    assert source.run("SELECT n FROM t") == [(13,)]
    wait_until(lambda: not sessions(source, busy=True))


HOST_PROGRAM = """
import signal, sys, pyodbc
def ignored_signals():
    return next(line for line in open("/proc/self/status") if line.startswith("SigIgn"))
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
before = ignored_signals()
db = pyodbc.connect(sys.argv[1], autocommit=True)
db.execute("drop table if exists absent")
print("connected", flush=True)
input()
db.close()
assert ignored_signals() == before
"""


def test_host_keeps_its_signals_and_its_terminal(source):
    command = [sys.executable, "-c", HOST_PROGRAM, connection_string(s=verified(source))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as host:
        assert host.stdout.readline() == "connected\n"
        kill_sessions(source)
        assert host.communicate("\n")[0] == ""
    assert host.returncode == 0
