"""Transactions mean the same on every kind of source."""

import threading

import pytest

from support.odbc import fails, rows

SQL_KINDS = ["sqlite", "postgresql", "mariadb"]
RECORD_KINDS = ["mongodb", "redis", "opensearch"]
every_kind = pytest.mark.parametrize("kind", SQL_KINDS + RECORD_KINDS)


class Shop:
    """A table with the keys a and b, seen by a connection with autocommit and by one without."""

    def __init__(self, source, table, connect):
        self.source, self.table = source, table
        self.other, self.db = connect(s=source), connect(s=source, autocommit=False)
        self.other.execute(f"INSERT INTO {table} (k, v) VALUES ('a', '1'), ('b', '2')")

    def run(self, statement, db=None):
        return (db or self.db).execute(statement.format(t=self.table))

    def contents(self, db):
        return dict(rows(db, f"SELECT k, v FROM {self.table}"))


@pytest.fixture
def shop(pairs, connect, kind):
    return Shop(*pairs(kind), connect)


@every_kind
@pytest.mark.parametrize("commits", [True, False])
def test_writes_are_private_until_the_commit(shop, commits):
    before, after = {"a": "1", "b": "2"}, {"a": "1!", "c": "3!"}
    shop.run("INSERT INTO {t} (k, v) VALUES ('c', '3')")
    assert shop.run("DELETE FROM {t} WHERE k = 'b'").rowcount == 1
    assert shop.run("UPDATE {t} SET v = v || '!'").rowcount == 2
    assert (shop.contents(shop.db), shop.contents(shop.other)) == (after, before)
    assert shop.run("SELECT count(*) FROM {t} WHERE v = '3!' OR v = '1'").fetchval() == 1
    (shop.db.commit if commits else shop.db.rollback)()
    assert shop.contents(shop.db) == shop.contents(shop.other) == (after if commits else before)


@every_kind
def test_begin_and_rollback_work_as_statements(shop):
    for statement in ("BEGIN", "DELETE FROM {t}", "ROLLBACK", "DELETE FROM {t} WHERE k = 'a'"):
        shop.run(statement, shop.other)
    assert shop.contents(shop.db) == {"b": "2"}


@every_kind
@pytest.mark.parametrize("autocommit", [True, False])
def test_a_failed_statement_leaves_nothing(shop, autocommit):
    shop.db.autocommit = autocommit
    with fails("23000"):
        shop.run("INSERT INTO {t} (k, v) VALUES ('c', '3'), ('a', '4'), ('d', '5')")
    with fails("22012"):
        shop.run("UPDATE {t} SET v = CAST(10 / (2 - CAST(v AS int)) AS text)")
    shop.db.commit()
    assert shop.contents(shop.other) == {"a": "1", "b": "2"}


@every_kind
def test_a_key_can_change_but_not_onto_another(shop):
    shop.run("UPDATE {t} SET k = 'z' WHERE k = 'a'", shop.other)
    with fails("23000"):
        shop.run("UPDATE {t} SET k = 'b' WHERE k = 'z'", shop.other)
    assert shop.contents(shop.db) == {"z": "1", "b": "2"}


@pytest.mark.parametrize("kind", RECORD_KINDS)
def test_a_conflict_stores_nothing(shop):
    shop.run("UPDATE {t} SET v = 'mine'")
    shop.run("UPDATE {t} SET v = 'theirs' WHERE k = 'b'", shop.other)
    with fails("40001", "changed by someone else"):
        shop.db.commit()
    assert shop.contents(shop.db) == {"a": "1", "b": "theirs"}


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "mongodb", "redis"])
def test_concurrent_counters_lose_no_update(shop, connect):
    def count(db):
        for _ in range(25):
            shop.run("UPDATE {t} SET v = reverse(reverse(CAST(CAST(v AS int) + 1 AS text))) "
                     "WHERE k = 'a'", db)

    threads = [threading.Thread(target=count, args=(connect(s=shop.source),)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert shop.contents(shop.db)["a"] == "76"


def test_a_second_written_source_is_refused_before_it_is_written(connect, sqlite, redis):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    db = connect(notes=sqlite, kv=redis, autocommit=False)
    db.execute("INSERT INTO t VALUES (1)")
    with fails("25000", '"notes"', '"kv"'):
        db.execute("INSERT INTO db0 (k, v) VALUES ('a', '1')")
    db.commit()
    assert (sqlite.run("SELECT n FROM t"), redis.client.keys()) == ([(1,)], [])


@pytest.mark.parametrize("kind", ["mariadb"])
def test_ddl_that_would_commit_is_refused_while_writes_are_pending(shop):
    shop.run("DELETE FROM {t}")
    with fails("25000", "commit or roll back first"):
        shop.run("CREATE TABLE u (n int)")
    shop.db.rollback()
    assert len(shop.contents(shop.other)) == 2


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_ddl_is_rolled_back_where_it_can_be(shop):
    shop.run("CREATE TABLE u (n int)")
    shop.run("INSERT INTO u VALUES (1)")
    shop.db.rollback()
    with fails("42S02"):
        shop.run("SELECT n FROM u")


@pytest.mark.parametrize("kind", ["postgresql"])
def test_committing_an_aborted_transaction_is_an_error(shop):
    shop.run("DELETE FROM {t} WHERE k = 'b'")
    with fails("23000"):
        shop.run("INSERT INTO {t} VALUES ('a', 'again')")
    with fails("25000", "roll it back"):
        shop.run("SELECT 1 FROM {t}")
    with fails("40000", "rolled back"):
        shop.db.commit()
    assert shop.contents(shop.db) == {"a": "1", "b": "2"}


@pytest.mark.parametrize("kind", ["sqlite", "mariadb", "postgresql"])
def test_a_failed_statement_of_several_requests_keeps_earlier_work(shop, connect, make_source):
    feed = make_source("sqlite")
    feed.run("CREATE TABLE feed (k TEXT)", "INSERT INTO feed VALUES ('c'), ('a')")
    db = connect(s=shop.source, f=feed, autocommit=False)
    shop.run("DELETE FROM {t} WHERE k = 'b'", db)
    with fails("23000"):
        shop.run("INSERT INTO {t} SELECT k, 'fed' FROM feed", db)
    db.commit()
    assert shop.contents(shop.other) == {"a": "1"}


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_repeatable_read_holds_its_snapshot(shop):
    shop.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert len(shop.contents(shop.db)) == 2
    shop.run("DELETE FROM {t}", shop.other)
    assert len(shop.contents(shop.db)) == 2
    shop.db.commit()
    assert not shop.contents(shop.db)


def test_pending_writes_have_a_limit(connect, redis, tmp_path):
    (tmp_path / "c").write_text("pending_writes_mb = 1;")
    db = connect(kv=redis, autocommit=False, options={"Config": tmp_path / "c"})
    with fails("54000", "pending_writes_mb"):
        db.execute("INSERT INTO db0 (k, v) VALUES ('big', repeat('x', 2000000))")
    db.commit()
    assert not redis.client.keys()


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "mongodb"])
def test_create_table_as(connect, make_source, sqlite, kind, autocommit):
    sqlite.run("CREATE TABLE t (n int)", "INSERT INTO t VALUES (0), (1), (2)")
    db = connect(s=make_source(kind), old=sqlite, autocommit=autocommit,
                 options={"DefaultSource": "s"})
    with fails("22012"):
        db.execute("CREATE TABLE t AS SELECT 1 / n AS m FROM t")
    assert db.execute("CREATE TABLE t (m) AS SELECT n FROM t WHERE n > ?", 0).rowcount == 2
    assert rows(db, "SELECT m FROM s.t ORDER BY m") == [(1,), (2,)]


@pytest.mark.parametrize("kind", ["mongodb", "opensearch"])
def test_new_fields_of_pending_writes_can_be_read(connect, make_source, kind):
    source = make_source(kind)
    table = source.table("t")
    if kind == "mongodb":
        source.client.create_collection(table)
    else:
        source.create("t", {})
    db = connect(s=source, autocommit=False)
    cursor = db.cursor()
    cursor.executemany(f"INSERT INTO {table} (_id, late) VALUES (?, ?)", [("a", None), ("b", 1.5)])
    cursor.executemany(f"INSERT INTO {table} (_doc) VALUES (?)",
                       [('{"_id": "c", "x": {"n": 1}}',), ('{"_id": "d", "x": {"n": 2.5}}',)])
    for _ in ("pending", "committed"):
        assert rows(db, f"SELECT sum(late), sum(x.n) FROM {table}") == [(1.5, 3.5)]
        db.commit()
