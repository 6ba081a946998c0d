"""Writes, transactions and definitions on MongoDB."""

from datetime import date, datetime, time
from decimal import Decimal

import bson
import pytest
from bson import Decimal128, Int64, ObjectId

from support.odbc import fails, rows

BOTH = pytest.mark.parametrize("kind", ["mongodb", "mongodb_rs"])


def stored(source):
    return list(source.client.t.find().sort("_id"))


@BOTH
def test_insert_update_delete(make_source, connect, kind):
    source = make_source(kind)
    source.client.t.insert_one({"_id": 1, "n": 1, "s": "a"})
    db = connect(m=source)
    assert db.execute("INSERT INTO t VALUES (2, 2, '$s'), (3, NULL, 'c')").rowcount == 2
    assert db.execute("UPDATE t SET s = '$n' WHERE n < 2").rowcount == 1
    assert db.execute("UPDATE t SET n = n + 10").rowcount == 3
    assert db.execute("DELETE FROM t WHERE n IS NULL").rowcount == 1
    assert stored(source) == [{"_id": 1, "n": 11, "s": "$n"}, {"_id": 2, "n": 12, "s": "$s"}]
    assert db.execute("DELETE FROM t WHERE length(s) = 2").rowcount == 2
    assert stored(source) == []


@pytest.mark.parametrize("autocommit", [True, False])
def test_update_keeps_the_rest_of_the_document(mongodb, connect, autocommit):
    document = {"_id": 1, "z": Int64(1), "a": {"y": 2.0, "b": 1}, "$k": [Decimal128("1.0")]}
    mongodb.client.command("insert", "t", documents=[document, {"_id": 2, "a": None}, {"_id": 3}])
    db = connect(m=mongodb, autocommit=autocommit)
    assert db.execute('UPDATE t SET "a.b" = 7').rowcount == 3
    db.commit()
    expected = [document | {"a": {"y": 2.0, "b": 7}}, {"_id": 2, "a": {"b": 7}},
                {"_id": 3, "a": {"b": 7}}]
    assert list(map(bson.encode, stored(mongodb))) == list(map(bson.encode, expected))


def test_whole_documents(mongodb, connect):
    mongodb.client.create_collection("t")
    db = connect(m=mongodb)
    db.execute("INSERT INTO t (_doc) VALUES (?)",
               '{"zz": 1, "a": {"$gt": 0.1}, "at": {"$date": "2020-01-02T03:04:05Z"}}')
    [document] = stored(mongodb)
    key = document.pop("_id")
    assert isinstance(key, ObjectId)
    assert list(document.items()) == [
        ("zz", 1), ("a", {"$gt": 0.1}), ("at", datetime(2020, 1, 2, 3, 4, 5))]
    db.execute("""UPDATE t SET _doc = '{"b": true}' WHERE _id = ?""", str(key))
    assert stored(mongodb) == [{"_id": key, "b": True}]
    assert rows(db, "SELECT b FROM t") == [(True,)]
    with fails("22000", "object"):
        db.execute("INSERT INTO t (_doc) VALUES ('[1]')")


def test_new_field_and_new_key(mongodb, connect):
    mongodb.client.t.insert_one({"_id": 1})
    db = connect(m=mongodb)
    db.execute("UPDATE t SET _id = 2, fresh = 5")
    assert stored(mongodb) == [{"_id": 2, "fresh": 5}]
    assert rows(db, "SELECT fresh FROM t") == [(5,)]
    with fails("23000", "_id"):
        db.execute("INSERT INTO t (fresh) VALUES (1)")


@pytest.mark.parametrize("sqlstate, assignment", [
    ("22008", "t = '2020-01-01 00:00:00.000001'"),
    ("22008", "t = 'infinity'"),
    ("22003", "d = 1.0000000000000000000000000000000001"),
    ("22003", "j = '[0.12345678901234567890123]'"),
    ("22000", "j = 'null'"),
])
def test_value_that_would_change_is_refused(mongodb, connect, sqlstate, assignment):
    document = {"_id": 1, "t": datetime(2020, 1, 1), "d": Decimal128("1"), "j": []}
    mongodb.client.t.insert_one(document)
    with fails(sqlstate):
        connect(m=mongodb).execute(f"UPDATE t SET {assignment}")
    assert stored(mongodb) == [document]


@BOTH
def test_duplicates(make_source, connect, kind):
    source = make_source(kind)
    source.client.t.insert_many([{"_id": 1, "u": 1}, {"_id": 2, "u": 2}])
    source.client.t.create_index("u", unique=True)
    db = connect(m=source)
    for statement in ("INSERT INTO t VALUES (1, 9)", "INSERT INTO t VALUES (9, 1)",
                      "UPDATE t SET u = 1 WHERE _id = 2", "UPDATE t SET u = u - 1 WHERE _id = 2"):
        with fails("23000"):
            db.execute(statement)
    assert stored(source) == [{"_id": 1, "u": 1}, {"_id": 2, "u": 2}]


@BOTH
def test_transaction_reads_its_writes_and_rolls_back(make_source, connect, kind):
    source = make_source(kind)
    documents = [{"_id": 1, "n": 1}, {"_id": 2, "n": 2}]
    source.client.t.insert_many(documents)
    db = connect(m=source, autocommit=False)
    for end, expected in ((db.rollback, documents),
                          (db.commit, [{"_id": 2, "n": 20}, {"_id": 3, "n": 30}])):
        db.execute("INSERT INTO t VALUES (3, 3)")
        db.execute("DELETE FROM t WHERE _id = 1")
        db.execute("UPDATE t SET n = n * 10")
        assert rows(db, "SELECT _id, n FROM t WHERE n > 5 ORDER BY _id") == [(2, 20), (3, 30)]
        assert stored(source) == documents
        end()
        assert stored(source) == expected


@pytest.mark.parametrize("collation", [{"locale": "simple"}, {"locale": "en", "strength": 1}])
@pytest.mark.parametrize("is_gone", [False, True])
@pytest.mark.parametrize("statement", ["UPDATE t SET n = 5", "DELETE FROM t"])
def test_concurrent_change_is_a_conflict(mongodb, connect, statement, is_gone, collation):
    mongodb.client.create_collection("t", collation=collation)
    mongodb.client.t.insert_many([{"_id": i, "n": 1, "s": "a"} for i in (1, 2)])
    db = connect(m=mongodb, autocommit=False)
    db.execute(statement)
    if is_gone:
        mongodb.client.t.delete_one({"_id": 2})
    else:
        mongodb.client.t.update_one({"_id": 2}, {"$set": {"s": "A"}})
    with fails("40001"):
        db.commit()
    assert mongodb.client.t.find_one(2) == (None if is_gone else {"_id": 2, "n": 1, "s": "A"})


@BOTH
def test_declared_table(make_source, connect, kind):
    source = make_source(kind)
    connect(m=source).execute("""CREATE TABLE t (id int PRIMARY KEY, name varchar(5) NOT NULL,
        price numeric(7,2), born date, wakes time, weight real, tag text UNIQUE, extra json)""")
    db = connect(m=source)
    described = db.execute("SELECT * FROM t").description
    assert [(column[0], column[1]) for column in described] == [
        ("id", int), ("name", str), ("price", Decimal), ("born", date), ("wakes", time),
        ("weight", float), ("tag", str), ("extra", str)]
    assert described[2][4:6] == (7, 2)
    assert [key.column_name for key in db.cursor().primaryKeys("t")] == ["id"]
    row = (1, "ash", Decimal("2.50"), date(1900, 1, 2), time(7, 8, 9), 0.5, None, '{"a":1}')
    db.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    db.execute("INSERT INTO t (id, name) VALUES (2, 'elm')")
    assert rows(connect(m=source), "SELECT * FROM t WHERE born < '1900-01-03'") == [row]
    for statement in ("INSERT INTO t (id, name) VALUES (1, 'x')", "INSERT INTO t (id) VALUES (3)",
                      "UPDATE t SET name = NULL"):
        with fails("23000"):
            db.execute(statement)
    with fails("42S01"):
        db.execute("CREATE TABLE t (id int)")
    db.execute("DROP TABLE t")
    assert "t" not in source.client.list_collection_names()
    with fails("42S02"):
        db.execute("DROP TABLE t")


@pytest.mark.parametrize("column", ["n int DEFAULT 1", "n int CHECK (n > 0)", '"$n" int'])
def test_table_that_cannot_be_enforced(mongodb, connect, column):
    with fails("0A000"):
        connect(m=mongodb).execute(f"CREATE TABLE t ({column})")
    assert mongodb.client.list_collection_names() == []


def test_indexes(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": 1, "n": 1}, {"_id": 2}, {"_id": 3, "n": None}])
    db = connect(m=mongodb)
    db.execute("CREATE UNIQUE INDEX by_n ON t (n DESC)")
    assert mongodb.client.t.index_information()["by_n"]["key"] == [("n", -1)]
    with fails("23000"):
        db.execute("INSERT INTO t VALUES (4, 1)")
    with fails("42S11"):
        db.execute("CREATE INDEX by_n ON t (n)")
    db.execute("DROP INDEX by_n")
    with fails("42S12"):
        db.execute("DROP INDEX by_n")


def test_views(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": 1, "a": {"b": 1}}, {"_id": 2, "a": {"b": 5}}])
    db = connect(m=mongodb)
    db.execute('CREATE VIEW v AS SELECT _id AS id, "a.b" AS b FROM t WHERE "a.b" > 2')
    assert rows(db, "SELECT * FROM v") == [(2, 5)]
    db.execute("CREATE OR REPLACE VIEW v AS SELECT _id FROM t WHERE _id = 1")
    assert rows(db, "SELECT * FROM v") == [(1,)]
    with fails("0A000"):
        db.execute("CREATE VIEW w AS SELECT count(*) AS n FROM t")
    with fails("42000"):
        db.execute("DROP TABLE v")
    db.execute("DROP VIEW v")
    assert "v" not in mongodb.client.list_collection_names()


def test_a_field_that_was_only_null_takes_a_number(mongodb, connect):
    mongodb.client.t.insert_one({"_id": 1, "n": None})
    db = connect(m=mongodb)
    db.execute("UPDATE t SET n = 5 WHERE n IS NULL")
    assert mongodb.client.t.find_one() == {"_id": 1, "n": 5}
    assert rows(db, "SELECT n + 1 FROM t") == [(6,)]
