"""Reading and writing Redis."""

import pytest

from support.clients import redis_client
from support.odbc import fails, rows


@pytest.fixture(scope="module")
def server(make_module_source):
    return make_module_source("redis")


@pytest.fixture
def store(server):
    server.client.flushall()
    return server.client


@pytest.fixture(params=["on", "off"])
def db(request, server, store, connect):
    return connect(kv=server, options={"Pushdown": request.param})


def contents(client):
    return {key.decode(): client.get(key).decode() for key in client.scan_iter(_type="string")}


def test_every_database_is_a_table(db):
    names = [table.table_name for table in db.cursor().tables(catalog="kv")]
    assert sorted(names) == sorted(f"db{number}" for number in range(16))
    assert [column.column_name for column in db.cursor().columns(table="db3")] == ["k", "v"]
    assert [key.column_name for key in db.cursor().primaryKeys("db3")] == ["k"]
    with fails("42S02"):
        db.execute("select * from db16")


def test_statements_by_key(db, store):
    assert db.execute("INSERT INTO db0 (k, v) VALUES ('key', 'one')").rowcount == 1
    assert rows(db, "select v from db0 where k = 'key'") == [("one",)]
    assert db.execute("UPDATE db0 SET v = 'two' WHERE k = 'key'").rowcount == 1
    assert db.execute("UPDATE db0 SET v = 'two' WHERE k = 'other'").rowcount == 0
    assert contents(store) == {"key": "two"}
    assert db.execute("DELETE FROM db0 WHERE k = 'key'").rowcount == 1
    assert db.execute("DELETE FROM db0 WHERE k = 'key'").rowcount == 0
    assert contents(store) == {}


def test_awkward_text_stays_text(db, store):
    pairs = {"": "", "a b\r\nDEL x": "$5\r\n", "😀": "é", "=": "=", "big": "x" * 3_000_000}
    db.cursor().executemany("insert into db0 values (?, ?)", list(pairs.items()))
    assert contents(store) == pairs
    assert dict(rows(db, "select * from db0")) == pairs
    assert db.execute("update db0 set v = v || '!'").rowcount == len(pairs)
    for key, value in pairs.items():
        assert rows(db, "select v from db0 where k = ?", key) == [(value + "!",)]


def test_keys_of_other_types_are_skipped_and_kept(db, store):
    store.mset({"pet:1": "cat", "pet:2": "dog", "pet:4": "eel"})
    store.rpush("pet:3", "stray")
    named = "k in ('pet:1', 'pet:2', 'pet:3', 'pet:4', 'pet:5', 'pet:1')"
    for where in ("true", named, "k like 'pet:%'"):
        assert rows(db, f"select v from db0 where {where} order by v") == [
            ("cat",), ("dog",), ("eel",)]
        assert rows(db, f"select count(*) from db0 where {where}") == [(3,)]
    with fails("23000"):
        db.execute("insert into db0 values ('pet:3', 'x')")
    with fails("23000"):
        db.execute("update db0 set k = 'pet:3' where k = 'pet:1'")
    assert db.execute("update db0 set v = 'x' where k = 'pet:3'").rowcount == 0
    assert db.execute("delete from db0 where k = 'pet:3'").rowcount == 0
    assert db.execute(f"update db0 set v = 'x' where {named}").rowcount == 3
    assert db.execute(f"delete from db0 where {named}").rowcount == 3
    assert store.keys() == [b"pet:3"] and store.lrange("pet:3", 0, -1) == [b"stray"]


@pytest.mark.parametrize("where, keys", [
    ("k like 'a*%'", ["a*", "a*b"]),
    ("k like 'a[b]%'", ["a[b]"]),
    ("k like 'a?%'", ["a?"]),
    ("k like 'a\\\\%'", ["a\\"]),
    ("k like 'a!%%' escape '!'", ["a%"]),
    ("k like 'a_b'", ["a*b"]),
    ("k like 'ab'", ["ab"]),
    ("k like 'A%' or k = 'ab'", ["Ab", "ab"]),
    ("k in ('ab', 'Ab', null) and k like 'a%'", ["ab"]),
    ("k = null", []),
    ("k not like 'a%'", ["Ab"]),
])
def test_filters_on_keys(db, store, where, keys):
    store.mset(dict.fromkeys(["a*", "a*b", "a[b]", "a?", "a\\", "a%", "ab", "Ab"], "x"))
    assert rows(db, f"select k from db0 where {where} order by k") == [(key,) for key in keys]


def test_a_scan_gives_each_key_once_while_the_database_shrinks(server, store, connect):
    store.execute_command("DEBUG", "POPULATE", 100_000, "gone")
    store.execute_command("DEBUG", "POPULATE", 3000, "kept")
    cursor = connect(kv=server).execute("select k, v from db0")
    found = cursor.fetchmany(5000)
    store.eval("for i = 0, 99999 do redis.call('DEL', 'gone:' .. i) end", 0)
    keys = [row.k for row in found + cursor.fetchall()]
    assert len(keys) == len(set(keys))
    assert sum(key.startswith("kept") for key in keys) == 3000


def test_bytes_that_are_not_text_widen_the_column(redis, connect):
    redis.client.execute_command("DEBUG", "POPULATE", 5000)
    redis.client.set("last", b"\xff\x00")
    db = connect(kv=redis)
    keys = "".join(f"'key:{n}', " for n in range(5000))
    query = f"select k, v from db0 where k in ({keys} 'last')"
    with fails("22018", "key last", '"v"'):
        rows(db, query)
    assert dict(rows(db, query))["last"] == b"\xff\x00"
    db.execute("insert into db0 values ('more', ?)", b"\xfe")
    assert redis.client.get("more") == b"\xfe"


@pytest.mark.parametrize("statement, key", [
    ("update db0 set v = 'new' where k = 'a'", "a"),
    ("update db0 set v = 'new' where k in ('a', 'z')", "a"),
    ("update db0 set v = 'new' where v = 'old'", "a"),
    ("update db0 set k = 'b', v = 'new' where k = 'a'", "b"),
])
def test_an_update_keeps_the_expiry(db, store, statement, key):
    store.set("a", "old", ex=1000)
    expiry = store.execute_command("PEXPIRETIME", "a")
    assert db.execute(statement).rowcount == 1
    assert contents(store) == {key: "new"}
    assert store.execute_command("PEXPIRETIME", key) == expiry


def test_a_refused_write_changes_nothing(db, store):
    store.set("a", "1")
    for statement in ("insert into db0 values ('b', '2'), ('a', '2'), ('c', '2')",
                      "insert into db0 values ('b', '2'), ('b', '3')",
                      "insert into db0 values ('b', null)",
                      "insert into db0 (v) values ('2')",
                      "update db0 set v = null where k = 'a'"):
        with fails("23000"):
            db.execute(statement)
    assert db.execute("update db0 set v = null where k = 'none'").rowcount == 0
    assert contents(store) == {"a": "1"}


def test_databases_are_apart(db, server, store):
    for number in (3, 0, 15):
        db.execute(f"insert into db{number} values ('k', '{number}')")
    db.execute("update db3 set v = 'three' where k = 'k'")
    assert rows(db, "select a.v, b.v from db3 a join db15 b on a.k = b.k") == [("three", "15")]
    db.execute("delete from db0 where k = 'k'")
    with redis_client(server.port, 3) as third:
        assert (contents(store), contents(third)) == ({}, {"k": "three"})


def test_a_transaction_reads_its_writes_and_rolls_back(server, store, connect):
    store.mset({"a": "1", "b": "2"})
    store.expire("b", 1000)
    db = connect(kv=server, autocommit=False)
    for finish, left in ((db.rollback, {"a": "1", "b": "2"}),
                         (db.commit, {"a": "1!", "b": "again", "c": "3!"})):
        db.execute("insert into db0 values ('c', '3')")
        db.execute("delete from db0 where k = 'b'")
        db.execute("update db0 set v = v || '!'")
        db.execute("insert into db0 values ('b', 'again')")
        assert dict(rows(db, "select * from db0")) == {"a": "1!", "b": "again", "c": "3!"}
        assert contents(store) == {"a": "1", "b": "2"}
        finish()
        assert contents(store) == left
    assert store.ttl("b") == -1


def test_a_conflict_undoes_the_whole_commit(server, store, connect):
    store.mset({"a": "1", "b": "2"})
    db = connect(kv=server, autocommit=False)
    db.execute("update db0 set v = 'ours'")
    db.execute("insert into db1 values ('c', 'ours')")
    store.set("b", "theirs")
    with fails("40001"):
        db.commit()
    assert contents(store) == {"a": "1", "b": "theirs"}
    assert rows(db, "select * from db1") == []


@pytest.mark.parametrize("statement", [
    "create table t (a int)", "drop table db0", "create index i on db0 (v)"])
def test_definitions_are_refused(db, statement):
    with fails("0A000"):
        db.execute(statement)


def test_native_commands(db, store):
    store.hset("my hash", mapping={"a": "1", "b": "2"})
    db.execute("select * from db5").fetchall()
    assert rows(db, """select v from native('kv', 'HMGET "my hash" b none a')""") == [
        ("2",), (None,), ("1",)]
    assert rows(db, "select v from native('kv', 'INCRBY n 7')") == [("7",)]
    assert store.get("n") == b"7"
    for state, command in (("0A000", "select 2"), ("0A000", "SUBSCRIBE c"), ("42000", "NOSUCH"),
                           ("42000", 'GET "a'), ("22000", 'GET "my hash"')):
        with fails(state):
            rows(db, f"select * from native('kv', '{command}')")
