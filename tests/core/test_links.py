"""Round trips, the pool, reconnection, and several cursors on one link."""

import os

import pytest

from support.odbc import fails, rows

SERVERS = ["postgresql", "mariadb", "mysql", "mongodb", "redis", "opensearch"]


@pytest.mark.parametrize("kind", SERVERS)
@pytest.mark.parametrize("autocommit", [True, False])
def test_a_warm_statement_is_one_round_trip(connect, relay, pairs, kind, autocommit):
    source, table = pairs(kind)
    link = relay(source)
    db = connect(s=link, autocommit=autocommit)
    statements = [f"INSERT INTO {table} (k, v) VALUES (?, 'new')",
                  f"SELECT v FROM {table} WHERE k = ?",
                  f"DELETE FROM {table} WHERE k = ?"]
    counts = []
    for key in "ab":
        counts.clear()
        for statement in statements:
            link.reset()
            db.execute(statement, key)
            counts.append(link.round_trips)
            db.commit()
    # Elasticsearch deletes by a declared key only after reading the document's version.
    assert counts == [1, 1, 2 if kind == "opensearch" and autocommit else 1]


def test_a_repeated_statement_is_planned_once(connect, sqlite):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    db = connect(s=sqlite)
    for n in (1, None, 3):
        db.execute("INSERT INTO t VALUES (?)", n)
    assert rows(db, "SELECT executions, rows FROM gvds.statements "
                    "WHERE statement LIKE 'INSERT%' AND plans <= 2") == [(3, 3)]


@pytest.mark.parametrize("kind", SERVERS)
def test_a_lost_link_is_replaced(connect, relay, pairs, kind):
    source, table = pairs(kind)
    link = relay(source)
    db = connect(s=link)
    db.execute(f"INSERT INTO {table} (k, v) VALUES ('a', '1')")
    link.cut()
    assert rows(db, f"SELECT v FROM {table}") == [("1",)]


def test_a_lost_link_does_not_pass_for_a_committed_transaction(connect, relay, pairs):
    source, table = pairs("mariadb")
    link = relay(source)
    db = connect(s=link, autocommit=False)
    db.execute(f"INSERT INTO {table} VALUES ('a', '1')")
    link.cut()
    with fails("08S01"):
        db.execute(f"INSERT INTO {table} VALUES ('b', '2')")
    with fails("40000"):
        db.commit()
    assert rows(db, f"SELECT k FROM {table}") == []


def test_connections_share_links_until_the_last_one_closes(connect, relay, postgresql):
    postgresql.run("CREATE TABLE t AS SELECT 1 AS n")
    link = relay(postgresql)
    keeper = connect(s=link)
    rows(keeper, "SELECT n FROM t")
    for _ in range(5):
        db = connect(s=link, autocommit=False)
        assert db.execute("UPDATE t SET n = n + 1").rowcount == 1
        db.close()
    assert link.connections == 2
    assert rows(keeper, "SELECT n FROM t") == [(1,)]


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mariadb"])
def test_an_open_cursor_survives_other_statements_and_a_commit(connect, make_source, kind):
    source, count = make_source(kind), 60_000
    source.run("CREATE TABLE t (n integer, pad text)")
    db = connect(s=source, autocommit=False, options={"Cache": "off"})
    writer = db.cursor()
    writer.fast_executemany = True
    writer.executemany("INSERT INTO t VALUES (?, ?)", [(n, f"{n:080}") for n in range(count)])
    reader = db.execute("SELECT n, pad FROM t ORDER BY n")
    first = reader.fetchmany(10)
    assert db.execute("DELETE FROM t").rowcount == count
    db.commit()
    assert [tuple(row) for row in first + reader.fetchall()] == [
        (n, f"{n:080}") for n in range(count)]


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "redis"])
def test_a_forked_child_leaves_its_parents_link_alone(connect, relay, pairs, kind):
    source, table = pairs(kind)
    link = relay(source)
    db = connect(s=link)
    db.execute(f"INSERT INTO {table} (k, v) VALUES ('a', '1')")
    child = os.fork()
    if not child:
        try:
            is_right = rows(db, f"SELECT v FROM {table}") == [("1",)]
            db.close()
            os._exit(not is_right)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert rows(db, f"SELECT k FROM {table}") == [("a",)]
    assert rows(db, "SELECT connects FROM gvds.sources") == [(1,)]
