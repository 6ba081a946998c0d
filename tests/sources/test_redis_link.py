"""Logins, TLS, round trips and failures of the link to Redis."""

import threading

import pytest

from support.odbc import fails, rows
from support.process import PASSWORD

LOOK_UP = "select v from kv.main.db0 where k = 'a'"


@pytest.fixture(scope="module")
def server(make_module_source):
    return make_module_source("redis")


@pytest.fixture(autouse=True)
def store(server):
    server.client.flushall()
    server.client.set("a", "1")
    return server.client


@pytest.fixture
def link(server, relay):
    return relay(server)


@pytest.fixture
def db(link, connect):
    db = connect(kv=link)
    assert rows(db, LOOK_UP) == [("1",)]
    return db


def test_logins(server, connect):
    assert rows(connect(kv=server.url_with(user="")), LOOK_UP) == [("1",)]
    for login in ({"password": "wrong-secret"}, {"user": "", "password": ""}):
        with fails("28000"):
            rows(connect(kv=server.url_with(**login)), LOOK_UP)


def test_users_with_few_rights(server, store, connect):
    def connect_with(*rights):
        store.execute_command("ACL", "SETUSER", "few", "reset", "on", f">{PASSWORD}", *rights)
        return connect(kv=server.url_with(user="few"))

    db = connect_with("~*", "+@all", "-@dangerous", "-del")
    assert len(db.cursor().tables(catalog="kv").fetchall()) == 16
    with fails("42000"):
        db.execute("update db0 set k = 'b'")
    assert store.keys() == [b"a"]

    db = connect_with("~a", "+@read")
    assert [table.table_name for table in db.cursor().tables(catalog="kv")] == ["db0"]
    with fails("42000"):
        rows(db, "select v from db0 where k = 'b'")
    with fails("42000"):
        db.execute("delete from db0 where k = 'a'")
    assert rows(db, LOOK_UP) == [("1",)]


def test_tls_is_verified(server, store, connect):
    def url(**changes):
        return server.url_with(**{"scheme": "rediss", "port": server.tls_port,
                                  "query": f"tlsCAFile={server.ca_file}", **changes})

    db = connect(kv=url())
    db.execute("insert into db0 values ('big', ?)", "x" * 1_000_000)
    assert rows(db, "select length(v) from db0 order by k") == [(1,), (1_000_000,)]
    store.execute_command("CLIENT", "KILL", "USER", server.user)
    assert db.execute("delete from db0 where k = 'big'").rowcount == 1
    for wrong in (url(query=""), url(host="localhost")):
        with fails("08001", "certificate"):
            rows(connect(kv=wrong), LOOK_UP)
    with fails("08001", "TLS"):
        rows(connect(kv=url(scheme="redis", query="")), LOOK_UP)


@pytest.mark.parametrize("statement", [
    "select v from {} where k = ?",
    "select * from {} where k in ('a', 'b', ?)",
    "insert into {} values (?, 'new')",
    "update {} set v = 'new' where k = ?",
    "update {} set v = 'new' where k in ('a', ?)",
    "delete from {} where k = ?",
])
def test_work_by_key_takes_one_round_trip_in_any_database(db, link, statement):
    for key in ("warm", "counted"):
        link.reset()
        for table in ("db1", "db0"):
            db.execute(statement.format(table), key)
    assert (link.round_trips, link.connections) == (2, 0)


def test_a_scan_takes_one_round_trip_a_page_and_matches_on_the_server(db, link, store):
    store.execute_command("DEBUG", "POPULATE", 5000)
    link.reset()
    assert len(rows(db, "select * from db0")) == 5001
    assert link.round_trips <= 7
    link.reset()
    assert len(rows(db, "select * from db0 where k like 'key:499%'")) == 11
    assert link.received_bytes < 1000
    assert len(rows(db, "select * from db0 limit 3")) == 3
    assert rows(db, LOOK_UP) == [("1",)] and link.connections == 0


@pytest.mark.parametrize("statement", [
    LOOK_UP, "select * from db0", "insert into db0 values ('b', '2')",
    "delete from db0 where k = 'a'", "select * from native('kv', 'INCR a')"])
def test_a_link_that_was_closed_while_idle_is_replaced(db, link, statement):
    link.cut()
    cursor = db.execute(statement)
    assert (len(cursor.fetchall()) if cursor.description else cursor.rowcount) == 1


@pytest.mark.parametrize("statement", [
    "insert into db0 values ('b', '2')", "update db0 set v = '2' where k = 'a'",
    "insert into db0 values ('b', '2'), ('c', '3')"])
def test_a_write_without_a_reply_is_not_retried(db, link, statement):
    link.reset()
    link.cut_after(0)
    with fails("40003"):
        db.execute(statement)
    assert link.connections == 0
    assert len(rows(db, LOOK_UP)) == 1


def test_a_scan_that_is_cut_fails(db, link, store):
    store.execute_command("DEBUG", "POPULATE", 10_000)
    link.cut_after(200_000)
    with fails("08S01"):
        rows(db, "select * from db0")
    assert len(rows(db, "select * from db0")) == 10_001


def test_waits_time_out_and_can_be_cancelled(db, link):
    cursor = db.cursor()
    timer = threading.Timer(0.3, cursor.cancel)
    timer.start()
    with fails("HY008"):
        cursor.execute("select * from native('kv', 'BLPOP nothing 0')").fetchall()
    timer.join()
    db.timeout = 1
    link.freeze()
    with fails("HYT00"):
        rows(db, LOOK_UP)
    link.thaw()
    assert rows(db, LOOK_UP) == [("1",)]
