"""What MongoDB, Elasticsearch, Redis and SQLite let the cache keep, and for how long."""

import os
import sqlite3
import threading
import time
from contextlib import closing
from datetime import datetime

import pytest
from pymongo import WriteConcern

from support.odbc import rows

pytestmark = pytest.mark.usefixtures("fresh_cache")

LEASE = {"MaxStalenessMs": 600_000}
SUM = "SELECT sum(n) FROM {}"


def explain(db, statement):
    return "\n".join(line for (line,) in rows(db, f"EXPLAIN {statement}"))


def settle(db, statement):
    """Runs the statement until it is cached, and returns its rows."""
    return [rows(db, statement) for _ in range(3)][-1]


def hit(db, link, statement, request):
    """The rows and the round trips of a hit. A source may move its token once by itself."""
    for _ in range(2):
        settle(db, statement)
        link.reset()
        result = rows(db, statement)
        if request not in link.sent:
            return result, link.round_trips
    raise AssertionError(f"not cached: {statement}\n{explain(db, statement)}")


# MongoDB

@pytest.fixture
def primary(make_module_source):
    """A replica set's database, with a collection t."""
    source = make_module_source("mongodb_rs")
    source.client.t.insert_many([{"_id": i, "n": i} for i in range(4)])
    return source


def test_mongodb_hit_is_one_round_trip_and_sees_every_write(primary, connect, relay):
    link, t = relay(primary), primary.client.t
    db = connect(m=link)

    def in_transaction():
        with primary.admin.start_session() as session, session.start_transaction():
            t.insert_one({"n": 100}, session=session)

    def recreate():
        t.drop()
        t.insert_one({"_id": 1, "n": 7})

    assert hit(db, link, SUM.format("t"), b"find") == ([(6,)], 1)
    for write, expected in (
            (lambda: t.update_one({"_id": 0}, {"$set": {"n": 10}}), 16),
            (in_transaction, 116),
            (lambda: t.aggregate([{"$set": {"n": 1}}, {"$merge": "t"}]), 5),
            (recreate, 7)):
        write()
        assert rows(db, SUM.format("t")) == [(expected,)]
        assert hit(db, link, SUM.format("t"), b"find") == ([(expected,)], 1)


def test_mongodb_token_holds_on_a_new_link(primary, connect, relay):
    link = relay(primary)
    db = connect(m=link)
    for _ in range(2):  # the set may log a no-op meanwhile
        settle(db, SUM.format("t"))
        link.cut()
        link.reset()
        assert rows(db, SUM.format("t")) == [(6,)]
        if b"find" not in link.sent:
            break
    assert link.connections == 1 and b"find" not in link.sent


def test_mongodb_miss_waits_for_its_token_in_one_round_trip(primary, connect, relay):
    link = relay(primary)
    db = connect(m=link)
    rows(db, "SELECT n FROM t WHERE n > ?", 0)
    link.reset()
    assert rows(db, "SELECT n FROM t WHERE n > ?", 2) == [(3,)]
    assert link.round_trips == 1
    assert b"afterClusterTime" in link.sent


def test_mongodb_write_that_commits_out_of_order_is_seen(primary, connect):
    database = primary.client.with_options(write_concern=WriteConcern(w=1, j=False))
    database.u.insert_one({})
    db = connect(m=primary)
    assert settle(db, SUM.format("t")) == [(6,)]

    def hold(mode):
        return primary.admin.admin.command(
            "configureFailPoint", "hangAfterCollectionInserts", mode=mode,
            data={"collectionNS": database.t.full_name})["count"]

    writer = threading.Thread(target=database.t.insert_one, args=({"n": 10},))
    release = threading.Timer(0.3, hold, ("off",))
    entered = hold("alwaysOn")
    try:
        writer.start()
        primary.admin.admin.command("waitForFailPoint", "hangAfterCollectionInserts",
                                    timesEntered=entered + 1, maxTimeMS=10_000)
        database.u.insert_one({})  # the token now stays, whenever the earlier write commits
        release.start()
        settle(db, SUM.format("t"))
    finally:
        hold("off")
    writer.join()
    release.join()
    assert rows(db, SUM.format("t")) == [(16,)]


def test_mongodb_view_follows_its_collections_and_definition(primary, connect, relay):
    primary.client.u.insert_one({"n": 10})
    primary.client.command("create", "inner", viewOn="t", pipeline=[{"$unionWith": "u"}])
    primary.client.command("create", "v", viewOn="inner", pipeline=[{"$project": {"_id": 0}}])
    link = relay(primary)
    db, leased = connect(m=link), connect(m=link, options=LEASE)
    assert hit(db, link, SUM.format("v"), b"find") == ([(16,)], 1)
    primary.client.command("collMod", "inner", viewOn="u", pipeline=[])
    assert rows(db, SUM.format("v")) == [(10,)]
    assert hit(leased, link, SUM.format("v"), b"find") == ([(10,)], 0)
    db.execute("UPDATE u SET n = 11")
    assert rows(leased, SUM.format("v")) == [(11,)]


def test_mongodb_views_that_change_by_themselves_are_never_cached(mongodb, connect):
    mongodb.client.t.insert_one({"n": 1})
    views = {
        "clock": ("t", [{"$set": {"n": {"$toLong": "$$NOW"}}}]),
        "dice": ("t", [{"$match": {"$expr": {"$lt": [{"$rand": {}}, 2]}}}]),
        "sampled": ("t", [{"$sample": {"size": 1}}]),
        "counted": ("t", [{"$collStats": {"count": {}}}]),
        "script": ("t", [{"$set": {"n": {"$function": {"body": "function() { return 1 }",
                                                       "args": [], "lang": "js"}}}}]),
        "stacked": ("clock", []),
        "joined": ("t", [{"$lookup": {"from": "stacked", "as": "x", "pipeline": []}}]),
        "united": ("t", [{"$unionWith": {"coll": "t", "pipeline": [{"$unionWith": "dice"}]}}]),
        "faceted": ("t", [{"$facet": {"x": [{"$sample": {"size": 1}}]}}]),
        "profiled": ("system.profile", []),
    }
    for name, (base, pipeline) in views.items():
        mongodb.client.command("create", name, viewOn=base, pipeline=pipeline)
    db = connect(m=mongodb, options=LEASE)
    for name in views:
        assert "never cached" in explain(db, f"SELECT _doc FROM {name}"), name


def test_standalone_mongodb_needs_a_lease(mongodb, connect, relay):
    mongodb.client.t.insert_many([{"_id": i, "n": i} for i in range(4)])
    link = relay(mongodb)
    db, leased = connect(m=mongodb), connect(m=link, options=LEASE)
    assert "not the primary of a replica set" in explain(db, SUM.format("t"))
    assert hit(leased, link, "SELECT n FROM t WHERE _id = 1", b"find") == ([(1,)], 0)
    assert settle(leased, "SELECT _id FROM t WHERE n = 9") == []
    db.execute("UPDATE t SET n = 9 WHERE _id = 2")
    link.reset()
    assert rows(leased, "SELECT n FROM t WHERE _id = 1") == [(1,)]
    assert link.round_trips == 0
    assert rows(leased, "SELECT _id FROM t WHERE n = 9") == [(2,)]


def test_insert_into_capped_collection_drops_the_rows_it_pushes_out(mongodb, connect):
    mongodb.client.create_collection("t", capped=True, size=4096, max=1).insert_one({"n": 1})
    db = connect(m=mongodb, options=LEASE)
    assert settle(db, "SELECT n FROM t WHERE n = 1") == [(1,)]
    db.execute("INSERT INTO t (n) VALUES (2)")
    assert rows(db, "SELECT n FROM t WHERE n = 1") == []


def test_mongodb_expiry_moves_the_token(primary, connect):
    t = primary.client.t
    t.create_index("at", expireAfterSeconds=0)
    primary.admin.admin.command("setParameter", ttlMonitorSleepSecs=1, ttlMonitorEnabled=False)
    db = connect(m=primary)
    try:
        t.insert_one({"_id": 9, "n": 9, "at": datetime(2000, 1, 1)})
        assert settle(db, SUM.format("t")) == [(15,)]
    finally:
        primary.admin.admin.command("setParameter", ttlMonitorEnabled=True)
    deadline = time.monotonic() + 70
    while t.find_one(9) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert rows(db, SUM.format("t")) == [(6,)]


# Elasticsearch

def put(source, index, key, n):
    source.client.request("PUT", f"/{index}/_doc/{key}?refresh=true", {"n": n})


def point_alias(source, alias, index, **definition):
    source.client.request("PUT", f"/{index}/_alias/{alias}", definition)


@pytest.fixture
def index(opensearch):
    return opensearch.create("t", {"n": "integer"}, {"a": {"n": 1}, "b": {"n": 2}})


def test_search_hit_is_one_round_trip_and_sees_every_write(opensearch, index, connect, relay):
    link = relay(opensearch)
    db, statement = connect(e=link), SUM.format(index)
    assert hit(db, link, statement, b"/_search") == ([(3,)], 1)
    put(opensearch, index, "c", 4)
    assert rows(db, statement) == [(7,)]
    assert hit(db, link, statement, b"/_search") == ([(7,)], 1)
    opensearch.client.request("DELETE", f"/{index}")
    opensearch.create("t", {"n": "integer"}, {"a": {"n": 10}, "b": {"n": 20}})
    assert rows(db, statement) == [(30,)]


def test_search_sees_a_refresh_and_get_needs_none(opensearch, index, connect):
    opensearch.client.request("PUT", f"/{index}/_settings", {"refresh_interval": "-1"})
    db = connect(e=opensearch)
    keys = ", ".join(f"'{key}'" for key in "abcdefgh")
    by_id = f"{SUM.format(index)} WHERE _id IN ({keys})"
    assert settle(db, by_id) == [(3,)]
    opensearch.client.request("PUT", f"/{index}/_doc/c", {"n": 4})
    assert rows(db, by_id) == [(7,)]
    assert settle(db, SUM.format(index)) == [(3,)]
    opensearch.client.request("POST", f"/{index}/_refresh")
    assert rows(db, SUM.format(index)) == [(7,)]


def test_alias_follows_its_filter_and_its_index(opensearch, index, connect, relay):
    alias, link = opensearch.table("v"), relay(opensearch)
    point_alias(opensearch, alias, index, filter={"term": {"n": 1}})
    db, statement = connect(e=link), SUM.format(alias)
    assert hit(db, link, statement, b"/_search") == ([(1,)], 2)

    # This is stamped with the token of the first filter, which must not come back with it.
    point_alias(opensearch, alias, index, filter={"term": {"n": 2}})
    assert rows(db, f"SELECT max(n) FROM {alias}") == [(2,)]
    point_alias(opensearch, alias, index, filter={"term": {"n": 1}})
    assert rows(db, f"SELECT max(n) FROM {alias}") == [(1,)]

    leased = connect(e=link, options=LEASE)
    assert hit(leased, link, statement, b"/_search") == ([(1,)], 0)
    db.execute(f"INSERT INTO {index} (_id, n) VALUES ('c', 1)")
    assert rows(leased, statement) == [(2,)]


def test_indexes_that_the_token_does_not_cover(opensearch, index, connect):
    recent = opensearch.table("recent")
    point_alias(opensearch, recent, index, filter={"range": {"at": {"gte": "now-1d"}}})
    opensearch.client.request("PUT", f"/{index}/_settings", {"search.idle.after": "100ms"})
    db = connect(e=opensearch)
    assert "never cached" in explain(db, SUM.format(recent))
    assert "does not cover" in explain(db, SUM.format(index))


def test_search_lease_is_invalidated_narrowly(opensearch, index, connect, relay):
    link = relay(opensearch)
    db = connect(e=link, options=LEASE)
    read = f"SELECT n FROM {index} WHERE _id = '{{}}'"
    assert (settle(db, read.format("a")), settle(db, read.format("b"))) == ([(1,)], [(2,)])
    db.execute(f"UPDATE {index} SET n = 5 WHERE _id = 'b'")
    link.reset()
    assert (rows(db, read.format("a")), link.round_trips) == ([(1,)], 0)
    assert rows(db, read.format("b")) == [(5,)]
    db.execute(f"UPDATE {index} SET n = 6 WHERE id = 'a'")
    assert rows(db, read.format("a")) == [(6,)]


# Redis

def test_redis_needs_a_lease(redis, connect, relay):
    redis.client.mset({"a": "1", "b": "2"})
    link = relay(redis)
    db, leased = connect(r=redis), connect(r=link, options=LEASE)
    read = "SELECT v FROM db0 WHERE k = ?"
    assert "max_staleness_ms" in explain(db, "SELECT v FROM db0")
    assert rows(leased, read, "a") == [("1",)]
    link.reset()
    assert (rows(leased, read, "b"), rows(leased, read, "c")) == ([("2",)], [])
    assert link.round_trips == 2
    db.execute("UPDATE db0 SET v = '3' WHERE k = 'b'")
    link.reset()
    assert (rows(leased, read, "a"), rows(leased, read, "c")) == ([("1",)], [])
    assert link.round_trips == 0
    db.execute("INSERT INTO db0 VALUES ('c', '4')")
    assert (rows(leased, read, "b"), rows(leased, read, "c")) == ([("3",)], [("4",)])


def test_redis_results_end_with_their_first_key(redis, connect, relay):
    link = relay(redis)
    db = connect(r=link, options=LEASE)
    statements = ("SELECT v FROM db0 WHERE k IN ('0', 'brief', 'none')",
                  "SELECT v FROM db0 WHERE k LIKE 'b%' OR k = '0'",
                  "SELECT k FROM db0 WHERE length(k) = 5 OR k = '0'")
    redis.client.mset({str(i): "x" for i in range(2500)})
    redis.client.set("0", "x", ex=1000)
    rows(db, "SELECT 1 FROM db0 WHERE k = ''")
    redis.client.set("brief", "x", px=2000)
    assert [len(rows(db, statement)) for statement in statements] == [2, 2, 2]
    link.reset()
    assert [len(rows(db, statement)) for statement in statements] == [2, 2, 2]
    assert link.round_trips == 0
    while redis.client.exists("brief"):
        time.sleep(0.001)
    assert [len(rows(db, statement)) for statement in statements] == [1, 1, 1]


def test_redis_login_that_may_not_ask_for_expiry_is_not_cached(redis, connect):
    redis.client.execute_command("ACL", "SETUSER", "reader", "on", ">pw", "~*", "+mget", "+scan")
    db = connect(r=redis.url_with(user="reader", password="pw"), options=LEASE)
    for value in "12":
        redis.client.set("a", value)
        assert settle(db, "SELECT v FROM db0 WHERE k = 'a'") == [(value,)]


# SQLite

def bytes_read():
    with open("/proc/self/io") as counters:
        return int(counters.readline().split()[1])


def test_sqlite_hit_reads_no_rows_and_sees_every_write(sqlite, connect, tmp_path):
    sqlite.run("CREATE TABLE t (n integer, filler blob)")
    sqlite.insert("t", [(1, bytes(3000))] * 2000)  # more than SQLite's own cache holds
    db = connect(s=sqlite)
    assert settle(db, SUM.format("t")) == [(2000,)]
    before = bytes_read()
    assert rows(db, SUM.format("t")) == [(2000,)]
    assert bytes_read() - before < 100_000
    sqlite.run("UPDATE t SET n = 2 WHERE rowid = 1")
    assert rows(db, SUM.format("t")) == [(2001,)]
    for n in (5, 6):  # two fresh files have the same data version
        with closing(sqlite3.connect(tmp_path / "new.db")) as new:
            new.executescript(f"CREATE TABLE t (n integer, filler blob);"
                              f"INSERT INTO t VALUES ({n}, NULL)")
        os.replace(tmp_path / "new.db", sqlite.path)
        assert rows(db, SUM.format("t")) == settle(db, SUM.format("t")) == [(n,)]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite_view_sees_writes_of_any_connection(sqlite, connect, journal):
    sqlite.run(f"PRAGMA journal_mode = {journal}", "CREATE TABLE t (n integer)",
               "INSERT INTO t VALUES (1)", "CREATE VIEW v AS SELECT abs(n) AS n FROM t")
    db = connect(s=sqlite)
    assert "verified" in explain(db, SUM.format("v"))
    for n, write in enumerate((sqlite.run, db.execute, connect(s=sqlite).execute), 1):
        assert settle(db, SUM.format("v")) == [(n,)]
        write("UPDATE t SET n = n + 1")
        assert rows(db, SUM.format("v")) == [(n + 1,)]


@pytest.mark.parametrize("definitions, write", [
    ("CREATE TABLE t (n integer); CREATE TABLE u (n integer);"
     "CREATE TRIGGER wipe AFTER INSERT ON U BEGIN DELETE FROM t; END", "INSERT INTO u VALUES (2)"),
    ("CREATE TABLE u (n integer PRIMARY KEY); INSERT INTO u VALUES (1);"
     "CREATE TABLE t (n integer REFERENCES U ON DELETE CASCADE)", "DELETE FROM u"),
    ("CREATE TABLE t (n integer, k integer DEFAULT 0 UNIQUE ON CONFLICT REPLACE)",
     "INSERT INTO t (n) VALUES (2)"),
    ("CREATE TABLE t (k integer, n integer AS (k))", "UPDATE t SET k = 2"),
    ("CREATE TABLE u (n integer); INSERT INTO u VALUES (1); CREATE VIEW t AS SELECT n FROM u;"
     "CREATE TRIGGER skip INSTEAD OF INSERT ON t BEGIN SELECT 1; END", "DELETE FROM u"),
], ids=["trigger", "cascade", "replace", "generated", "view"])
def test_sqlite_write_drops_its_indirect_changes(sqlite, connect, tmp_path, definitions, write):
    sqlite.client.executescript(definitions)
    sqlite.run("INSERT INTO t VALUES (1, 0)" if "REPLACE" in definitions
               else "INSERT INTO t VALUES (1)")
    db = connect(s=sqlite, options=LEASE)
    assert "leased" in explain(db, "SELECT n FROM t WHERE n = 1")
    assert settle(db, "SELECT n FROM t WHERE n = 1") == [(1,)]
    (tmp_path / "other.db").symlink_to(sqlite.path)
    connect(other=sqlite.url_with(path=tmp_path / "other.db")).execute(write)
    assert rows(db, "SELECT n FROM t WHERE n = 1") == []


def test_sqlite_tables_that_are_never_cached(sqlite, connect):
    views = {
        "clock": "SELECT julianday('now') AS n",
        "stamp": "SELECT CURRENT_TIMESTAMP AS n",
        "dice": "SELECT n FROM t ORDER BY RANDOM()",
        "stacked": "SELECT count(*) AS n FROM t WHERE EXISTS (SELECT 1 FROM dice)",
        "searched": "SELECT count(*) AS n FROM words",
        "settings": "SELECT cache_size AS n FROM pragma_cache_size",
    }
    sqlite.run("CREATE TABLE t (n integer PRIMARY KEY AUTOINCREMENT)",
               "CREATE VIRTUAL TABLE words USING fts5(word)",
               *(f"CREATE VIEW {name} AS {query}" for name, query in views.items()))
    db = connect(s=sqlite, options=LEASE)
    for name in (*views, "words", "main.sqlite_sequence"):
        assert "never cached" in explain(db, f"SELECT * FROM {name}"), name
