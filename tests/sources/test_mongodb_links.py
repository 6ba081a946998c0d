"""Reaching MongoDB: logins, TLS, round trips, and links that fail."""

import threading
import time

import pyodbc
import pytest

from support.odbc import fails, rows

COUNT = "SELECT count(*) FROM t"


@pytest.fixture(params=["mongodb", "mongodb_rs"])
def source(request, make_source):
    made = make_source(request.param)
    made.client.t.insert_many([{"_id": i, "n": i} for i in range(300)])
    return made


def test_wrong_password(source, connect, capfd):
    with pytest.raises(pyodbc.Error) as caught:
        rows(connect(m=source.url_with(password="not-this-one")), COUNT)
    assert caught.value.args[0] == "28000"
    assert "not-this-one" not in caught.value.args[1]
    assert capfd.readouterr().err == ""


def test_login_from_another_database(source, connect):
    url = source.url_with(query=f"authSource={source.name}")
    url = url.replace(f"/{source.name}?", "/?")
    assert rows(connect(m=url), COUNT) == [(300,)]


def test_unknown_option(mongodb, connect):
    with fails("08001", "authSource"):
        rows(connect(m=mongodb.url_with(query="authsorce=admin")), COUNT)


def test_tls_verifies_the_server(mongodb, connect):
    mongodb.client.t.insert_one({"_id": 1, "text": "x" * 100000})
    trusting = mongodb.url_with(query=f"tls=true&tlsCAFile={mongodb.ca_file}")
    assert rows(connect(m=trusting), "SELECT text FROM t") == [("x" * 100000,)]
    for url in (mongodb.url_with(query="tls=true"), trusting.replace("127.0.0.1", "localhost")):
        with fails("08001", "certificate"):
            rows(connect(m=url), COUNT)


def test_seed_list_skips_a_dead_host(mongodb_rs, connect, relay):
    mongodb_rs.client.t.insert_one({})
    dead = relay(mongodb_rs)
    dead.is_refusing = True
    url = mongodb_rs.url.replace("@", f"@127.0.0.1:{dead.port},")
    assert rows(connect(m=url), COUNT) == [(1,)]


def test_down_server_fails_at_once(mongodb, connect, relay):
    link = relay(mongodb)
    link.is_refusing = True
    started = time.monotonic()
    with fails("08001"):
        rows(connect(m=link), COUNT)
    assert time.monotonic() - started < 5


def test_warm_statements_take_one_round_trip(source, connect, relay):
    link = relay(source)
    db = connect(m=link)
    for statement in ("SELECT n FROM t WHERE _id = ?", "SELECT n FROM t WHERE _id IN (?, 7, 8)",
                      "SELECT * FROM t WHERE n > ?", "SELECT count(*) FROM t WHERE n > ?",
                      "SELECT n FROM t ORDER BY _id DESC LIMIT ?",
                      "UPDATE t SET n = 0 WHERE _id = ?", "UPDATE t SET n = 1 WHERE n > 200 + ?",
                      "DELETE FROM t WHERE _id = ?", "INSERT INTO t VALUES (?, 5)"):
        for value in (1, 2):
            link.reset()
            cursor = db.execute(statement, value)
            if cursor.description:
                assert cursor.fetchall()
        assert (link.round_trips, link.connections) == (1, 0), statement


def test_idle_link_that_was_cut_is_replaced(source, connect, relay):
    link = relay(source)
    db = connect(m=link)
    assert rows(db, COUNT) == [(300,)]
    link.cut()
    assert db.execute("DELETE FROM t WHERE _id = 1").rowcount == 1


def test_cut_scan_is_an_error(mongodb, connect, relay):
    mongodb.client.t.insert_many([{"_id": i} for i in range(25000)])
    link = relay(mongodb)
    db = connect(m=link)
    link.reset()
    assert len(rows(db, "SELECT _id FROM t LIMIT 1")) == 1
    link.reset()
    assert len(rows(db, "SELECT _id FROM t")) == 25000
    link.cut_after(link.received_bytes - 1000)
    with fails("08S01"):
        rows(db, "SELECT _id FROM t")
    assert rows(db, COUNT) == [(25000,)]


@pytest.mark.parametrize("statement, command", [("INSERT INTO t VALUES (-1, 0)", b"insert\0"),
                                                ("DELETE FROM t WHERE _id = 1", b"delete\0")])
def test_write_with_lost_reply_is_not_repeated(source, connect, relay, statement, command):
    link = relay(source)
    db = connect(m=link)
    rows(db, COUNT)
    link.cut_after(0)
    with fails("40003"):
        db.execute(statement)
    assert link.sent.count(command) == 1


def test_timeout_and_cancel_end_a_wait(mongodb, connect, relay):
    mongodb.client.t.insert_one({})
    link = relay(mongodb)
    db = connect(m=link)
    for sqlstate in ("HY008", "HYT00"):
        assert rows(db, COUNT) == [(1,)]
        db.timeout = 1 if sqlstate == "HYT00" else 0
        cursor = db.cursor()
        link.freeze()
        if sqlstate == "HY008":
            threading.Timer(0.2, cursor.cancel).start()
        with fails(sqlstate):
            cursor.execute(COUNT).fetchall()
        link.thaw()
        db.timeout = 0
    assert rows(db, COUNT) == [(1,)]
