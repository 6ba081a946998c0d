"""How MongoDB's documents read as rows, and which rows filters keep."""

import json
import math
import uuid
from datetime import datetime
from decimal import Decimal

import pyodbc
import pytest
from bson import Binary, Decimal128, Int64, ObjectId, Regex

from support.odbc import fails, rows

HEX = "65f0c1e2a4b5c6d7e8f90a1b"
BOTH = pytest.mark.parametrize("kind", ["mongodb", "mongodb_rs"])


def ids(db, statement, *params):
    return sorted(row[0] for row in rows(db, statement, *params))


def columns(db, table):
    cursor = db.execute(f"SELECT * FROM {table}")
    cursor.fetchall()
    return [column[0] for column in cursor.description]


@BOTH
def test_missing_field_is_null(make_source, connect, kind):
    source = make_source(kind)
    source.client.kite.insert_many([{"_id": 1, "hue": "red"}, {"_id": 2, "hue": None}, {"_id": 3}])
    db = connect(m=source)
    assert ids(db, "SELECT _id FROM kite WHERE hue IS NULL") == [2, 3]
    assert ids(db, "SELECT _id FROM kite WHERE hue <> 'blue'") == [1]
    assert ids(db, "SELECT _id FROM kite WHERE hue NOT IN ('blue', NULL)") == []
    assert ids(db, "SELECT _id FROM kite WHERE hue = ?", None) == []


@BOTH
def test_left_join_on_nested_field(make_source, connect, kind):
    source = make_source(kind)
    source.client.trip.insert_many(
        [{"_id": 1, "via": {"port": "P1"}}, {"_id": 2, "via": {"port": "P9"}}, {"_id": 3}])
    source.client.dock.insert_many([{"_id": 7, "code": "P1"}, {"_id": 8}])
    assert rows(connect(m=source), """SELECT t._id, d._id FROM trip t LEFT JOIN dock d
        ON d.code = t."via.port" ORDER BY 1""") == [(1, 7), (2, None), (3, None)]


@BOTH
def test_later_documents_add_columns(make_source, connect, kind):
    source = make_source(kind)
    source.client.boat.insert_many([{"_id": 1, "mast": None}, {"_id": 2, "mast": "tall"},
                                    {"_id": 3, "mast": "low", "oars": 4}])
    assert rows(connect(m=source), "SELECT * FROM boat ORDER BY _id") == [
        (1, None, None), (2, "tall", None), (3, "low", 4)]


@pytest.mark.parametrize("statement", [
    "SELECT _id FROM bolt WHERE grade > 4 AND grade < 6",
    "SELECT count(*) FROM bolt WHERE grade > 4 AND grade < 6",
    "DELETE FROM bolt WHERE grade > 4 AND grade < 6",
    "UPDATE bolt SET grade = 0 WHERE grade > 4 AND grade < 6",
])
def test_array_never_matches_by_its_elements(mongodb, connect, statement):
    mongodb.client.bolt.insert_one({"_id": 2, "grade": 5})
    db = connect(m=mongodb)
    assert rows(db, "SELECT grade FROM bolt") == [(5,)]
    mongodb.client.bolt.insert_one({"_id": 1, "grade": [2, 9]})
    with pytest.raises(pyodbc.Error):
        db.execute(statement).fetchall()
    assert rows(db, "SELECT grade FROM bolt ORDER BY _id") == [("[2,9]",), ("5",)]


def test_types(mongodb, connect):
    key = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    mongodb.client.t.insert_one({
        "_id": ObjectId(HEX), "i": 1, "l": Int64(2**62), "f": 0.1, "d": Decimal128("1.50"),
        "b": True, "at": datetime(1969, 12, 31, 23, 59, 59, 999000), "raw": b"\0\xff",
        "u": Binary(key.bytes, 4), "a": [1.0, "x\n", None], "e": {}, "r": Regex("a b", "i")})
    db = connect(m=mongodb)
    row = rows(db, "SELECT * FROM t")[0]
    assert row[:8] == (HEX, 1, 2**62, 0.1, Decimal("1.50"), True,
                       datetime(1969, 12, 31, 23, 59, 59, 999000), b"\0\xff")
    assert str(row[8]).lower() == str(key)
    assert row[9:] == ('[1.0,"x\\n",null]', "{}",
                       '{"$regularExpression":{"pattern":"a b","options":"i"}}')
    assert rows(db, f"SELECT i FROM t WHERE u = '{key}' AND raw = ? AND b", b"\0\xff") == [(1,)]
    assert json.loads(rows(db, "SELECT _doc FROM t")[0][0])["_id"] == {"$oid": HEX}


def test_mixed_numbers_lose_nothing(mongodb, connect):
    mongodb.client.t.insert_many([
        {"_id": 1, "f": 1, "n": 2**53 + 1, "s": 1}, {"_id": 2, "f": 2.5, "n": 0.1 + 0.2, "s": "x"}])
    assert rows(connect(m=mongodb), "SELECT f, n, s FROM t ORDER BY _id") == [
        (1.0, Decimal(2**53 + 1), "1"), (2.5, Decimal("0.30000000000000004"), "x")]


def test_object_id_and_string_are_found_by_their_digits(mongodb, connect):
    other = HEX[:-1] + "c"
    mongodb.client.t.insert_many([{"_id": ObjectId(HEX), "n": 1}, {"_id": other, "n": 2}])
    db = connect(m=mongodb)
    assert ids(db, "SELECT n FROM t WHERE _id = ?", HEX) == [1]
    assert ids(db, "SELECT n FROM t WHERE _id IN (?, ?)", HEX, other) == [1, 2]
    assert ids(db, "SELECT n FROM t WHERE _id = ?", HEX.upper()) == []


@pytest.mark.parametrize("usual, other", [(ObjectId, str), (str, ObjectId)])
def test_key_is_sought_in_the_sampled_form_first(mongodb, connect, relay, usual, other):
    late, absent = HEX[:-1] + "c", HEX[:-1] + "d"
    mongodb.client.t.insert_one({"_id": usual(HEX), "n": 1})
    link = relay(mongodb)
    db = connect(m=link)
    assert ids(db, "SELECT n FROM t WHERE _id = ?", HEX) == [1]
    link.reset()
    assert ids(db, "SELECT n FROM t WHERE _id = ?", HEX) == [1]
    assert link.round_trips == 1 and b"$in" not in link.sent
    assert ids(db, "SELECT n FROM t WHERE _id = ?", absent) == []
    mongodb.client.t.insert_one({"_id": other(late), "n": 2})
    assert ids(db, "SELECT n FROM t WHERE _id = ?", late) == [2]


def test_awkward_names(mongodb, connect):
    mongodb.client.command(  # insert_one refuses such names
        "insert", "t", documents=[{"_id": 1, "a.b": 1, "a": {"b": 2}, "$x": 3, "_doc": 4}])
    db = connect(m=mongodb)
    assert columns(db, "t") == ["_id", "a\\.b", "a.b", "$x", "\\_doc"]
    assert rows(db, 'SELECT "a\\.b", "a.b", "\\_doc" FROM t WHERE "$x" = 3') == [(1, 2, 4)]


def test_misfit_is_reported_and_then_fits(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": i, "n": i} for i in range(5000)])
    db = connect(m=mongodb)
    assert len(rows(db, "SELECT n FROM t")) == 5000
    mongodb.client.t.update_one({"_id": 4500}, {"$set": {"n": "many"}})
    with fails("22018", '"n"', "4500"):
        rows(db, "SELECT n FROM t")
    assert rows(db, "SELECT n FROM t")[4499:4501] == [("4499",), ("many",)]


def test_filter_does_not_hide_a_misfit(mongodb, connect):
    mongodb.client.t.insert_one({"_id": 1, "n": 1, "s": "5"})
    db = connect(m=mongodb)
    assert ids(db, "SELECT _id FROM t WHERE s = '5'") == [1]
    mongodb.client.t.insert_one({"_id": 2, "n": 2.5, "s": 5})
    assert ids(db, "SELECT _id FROM t WHERE s = '5'") == [1, 2]


def test_limit_does_not_hide_a_stray_that_sorts_first(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": "1"}, {"_id": "2"}])
    db = connect(m=mongodb)
    assert rows(db, "SELECT _id FROM t ORDER BY _id DESC LIMIT 1") == [("2",)]
    mongodb.client.t.insert_one({"_id": 3})
    assert rows(db, "SELECT _id FROM t ORDER BY _id DESC LIMIT 1") == [("3",)]


def test_star_warns_of_new_fields(mongodb, connect):
    mongodb.client.t.insert_one({"_id": 1, "a": {"b": 1}})
    db = connect(m=mongodb)
    assert columns(db, "t") == ["_id", "a.b"]
    mongodb.client.t.insert_one({"_id": 2, "a": {"c": 2}, "d": 3})
    cursor = db.execute("SELECT * FROM t")
    assert [m for m in cursor.messages if "01000" in m[0] and '"a.c", "d"' in m[1]]
    cursor.fetchall()
    assert columns(db, "t") == ["_id", "a.b", "a.c", "d"]


def test_collation_does_not_leak(mongodb, connect):
    mongodb.client.create_collection("t", collation={"locale": "en", "strength": 1})
    mongodb.client.t.insert_many([{"_id": 1, "w": "oak"}, {"_id": 2, "w": "Oak"}])
    db = connect(m=mongodb)
    assert ids(db, "SELECT _id FROM t WHERE w = 'oak'") == [1]
    assert ids(db, "SELECT _id FROM t WHERE w <> 'oak'") == [2]
    assert db.execute("DELETE FROM t WHERE w = 'Oak'").rowcount == 1
    assert ids(db, "SELECT _id FROM t") == [1]


VALUES = {
    "i": [-3, 0, 2, Int64(2**40), None],
    "f": [-math.inf, -0.0, 2, 2.5, math.inf, math.nan, None],
    "d": [Decimal128("2.50"), Decimal128("NaN"), 2, Decimal128("-1E+3"), None],
    "x": [Decimal128("0.1"), 0.1, 3, None],
    "s": ["", "a", "a%", "ab", "A", "b", "é", "\U0010ffff", "$gt", None],
    "o": [ObjectId(HEX), ObjectId("0" * 24), ObjectId("f" * 24), None],
    "m": ["2", 2, 10, True, ObjectId(HEX), None],
    "t": [datetime(2020, 1, 1), datetime(2020, 1, 1, 0, 0, 0, 1000), datetime(1960, 1, 1), None],
}
NUMBERS = ["2", "2.5", "0.1", "-3", "1e30", "NULL"]
OPERANDS = {
    "i": NUMBERS, "x": NUMBERS, "f": NUMBERS + ["'NaN'", "'Infinity'"],
    "d": NUMBERS + ["'NaN'", "2.500000000000000000000000000000000001"],
    "s": ["''", "'a'", "'$gt'", "'é'"], "m": ["'2'", "'true'", f"'{HEX}'"],
    "o": [f"'{HEX}'", "'65f'", "''", "'g'", f"'{HEX}0'"],
    "t": ["'2020-01-01'", "'2020-01-01 00:00:00.0005'", "'infinity'", "'-infinity'"],
}


def conditions():
    for name, operands in OPERANDS.items():
        yield f"{name} IS NULL"
        yield f"{name} IN ({operands[0]}, {operands[1]})"
        for operand in operands:
            yield from (f"{name} {op} {operand}" for op in ("=", "<", ">"))
    for pattern in ("a%", "a\\%", "a_", "%", "é%", "\U0010ffff%", "65f%", "1%"):
        yield from (f"{name} LIKE '{pattern}'" for name in "som")
    yield from ("j IS NULL", "i > 0 OR s = 'a'", "i > 0 AND length(s) = 1 OR f < 0", "b",
                "b IS TRUE", '"p.q" = 1', '"p.q" IS NULL')


def test_pushed_filters_agree_with_local_ones(mongodb, connect):
    values = VALUES | {"j": [[], [None], None, {}], "b": [True, False, None],
                       "p": [{"q": 1}, {"q": 2}, 5, None, [{"q": 1}]]}
    mongodb.client.t.insert_many(
        [{"_id": n} | {name: each[n % len(each)] for name, each in values.items()}
         for n in range(20)] + [{"_id": 20}])
    db = connect(m=mongodb)
    for condition in conditions():
        truths = rows(db, f"SELECT _id, {condition} FROM t ORDER BY _id")
        for text, wanted in ((condition, True), (f"NOT ({condition})", False)):
            expected = [key for key, truth in truths if truth is wanted]
            assert ids(db, f"SELECT _id FROM t WHERE {text}") == expected, text
            assert rows(db, f"SELECT count(*) FROM t WHERE {text}") == [(len(expected),)], text


def test_order_and_limit(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": 1, "n": 2, "f": math.nan}, {"_id": 2, "f": 1.0},
                                  {"_id": 3, "n": 1, "f": 2.0}])
    db = connect(m=mongodb)
    for order, first in (("n", 3), ("n DESC", 2), ("n NULLS FIRST", 2), ("n DESC NULLS LAST", 1),
                         ("f NULLS FIRST", 2), ("_id DESC", 3)):
        assert rows(db, f"SELECT _id FROM t ORDER BY {order} LIMIT 1") == [(first,)], order
    assert rows(db, "SELECT _id FROM t ORDER BY _id LIMIT 0") == []
    assert rows(db, "SELECT _id FROM t ORDER BY _id LIMIT 5 OFFSET 2") == [(3,)]


def test_filters_use_indexes(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": i, "n": i, "s": f"k{i}"} for i in range(500)])
    mongodb.client.t.create_index("n")
    mongodb.client.t.create_index("s")
    db = connect(m=mongodb)
    rows(db, "SELECT 1 FROM t LIMIT 1")
    mongodb.client.command("profile", 2)
    for condition in ("n = 7", "n > 498", "s LIKE 'k499%'", "s = 'k7' AND n >= 0",
                      "_id IN (7, -1)"):
        assert len(rows(db, f"SELECT s FROM t WHERE {condition}")) == 1
    mongodb.client.command("profile", 0)
    examined = [entry["docsExamined"] for entry in mongodb.client.system.profile.find(
        {"command.find": "t"})]
    assert len(examined) == 5 and max(examined) <= 2


def test_long_scan_and_abandoned_cursor(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": i} for i in range(25000)])
    db = connect(m=mongodb)
    assert ids(db, "SELECT _id FROM t") == list(range(25000))
    cursor = db.execute("SELECT _id FROM t")
    cursor.fetchone()
    cursor.close()
    assert not list(mongodb.admin.admin.aggregate([
        {"$currentOp": {"idleCursors": True}}, {"$match": {"ns": f"{mongodb.name}.t"}}]))


def test_native_commands(mongodb, connect):
    mongodb.client.t.insert_many([{"_id": i} for i in range(3)])
    db = connect(m=mongodb)
    assert rows(db, """SELECT _doc FROM native('m', '{"find": "t", "batchSize": 1,
        "filter": {"_id": {"$gt": 0.5}}}')""") == [('{"_id":1}',), ('{"_id":2}',)]
    assert json.loads(rows(db, """SELECT * FROM native('m', '{"count": "t"}')""")[0][0])["n"] == 3
    with fails("42000", "nonsense"):
        rows(db, """SELECT * FROM native('m', '{"nonsense": 1}')""")


@pytest.mark.parametrize("query", ["SELECT _id FROM t", "SELECT count(*) FROM t"])
def test_a_dropped_collection_is_not_an_empty_one(mongodb, connect, query):
    mongodb.client.create_collection("t")
    db = connect(m=mongodb)
    assert rows(db, query) in ([], [(0,)])
    mongodb.client.t.drop()
    with fails("42S02"):
        rows(db, query)
