"""Writing to OpenSearch, and making and dropping its indexes."""

import json
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from support.odbc import fails, rows


@pytest.fixture
def articles(opensearch):
    return opensearch.create("articles", {"title": "keyword", "n": "long"},
                             {"1": {"title": "one", "n": 1}, "2": {"title": "two", "n": 2}})


@pytest.fixture
def db(opensearch, articles, connect):
    return connect(s=opensearch)


def stored(source, index):
    hits = source.client.request("GET", f"/{index}/_search?size=100")["hits"]["hits"]
    return {hit["_id"]: hit["_source"] for hit in hits}


def test_whole_documents(db, articles):
    db.execute(f"""INSERT INTO {articles} (id, _doc) VALUES ('7', '{{"title":\n"seven"}}')""")
    db.execute(f"""INSERT INTO {articles} (_doc) VALUES ('{{"n": 8}}'), ('{{"_id": 9, "n": 9}}')""")
    assert rows(db, f"select _doc from {articles} where id = '7'") == [('{"title": "seven"}',)]
    assert rows(db, f"select count(*) from {articles} where n = 8 and length(id) = 32") == [(1,)]
    assert rows(db, f"select _doc from {articles} where id = '9'") == [('{"n":9}',)]
    assert db.execute(f"""UPDATE {articles} SET _doc = '{{"n": 7}}' WHERE id = '7'""").rowcount == 1
    assert rows(db, f"select id, title from {articles} where n = 7") == [("7", None)]
    assert db.execute(f"DELETE FROM {articles} WHERE id in ('7', '9', 'none')").rowcount == 2
    assert db.execute(f"DELETE FROM {articles} WHERE n > 1").rowcount == 2
    assert rows(db, f"select * from {articles}") == [("1", 1, "one")]
    with fails("22000", "object"):
        db.execute(f"insert into {articles} (_doc) values ('[1]')")


def test_a_write_may_add_a_field(db, articles):
    db.execute(f"update {articles} set pages = 12 where id = '1'")
    assert rows(db, f"select id from {articles} where pages = 12") == [("1",)]


def test_an_update_keeps_what_it_does_not_assign(opensearch, connect):
    index = opensearch.create("t", {"a": {"properties": {"b": {"type": "long"},
                                                         "c": {"type": "long"}}}})
    kept = '"price":1.10,"long":0.12345678901234567890123,"text":"\\u00e9","list":[1.0, 2.50]'
    opensearch.client.request("PUT", f"/{index}/_doc/1?refresh=true",
                              f'{{{kept},"a.b":1,"a":{{"d":1e2}}}}'.encode())
    db = connect(s=opensearch)
    assert db.execute(f'update {index} set "a.b" = "a.b" + 1, "a.c" = 3').rowcount == 1
    assert rows(db, f"select _doc from {index}") == [(f'{{{kept},"a.b":2,"a":{{"d":1e2,"c":3}}}}',)]


def test_ids_and_names_stay_text(opensearch, connect):
    index = opensearch.create("t", {"n": "long"}).replace("_t", "_é%41+&")
    db = connect(s=opensearch)
    db.execute(f'create table "{index}" (n int)')
    keys = ["..", "a/b?c#d", "_search", '"}\n{', "é 😀+%2F", "\\"]
    for n, key in enumerate(keys):
        db.execute(f'insert into "{index}" (id, n) values (?, ?)', key, n)
    for n, key in enumerate(keys):
        assert rows(db, f'select _id, n from "{index}" where id = ?', key) == [(key, n)]
        assert db.execute(f'delete from "{index}" where id = ?', key).rowcount == 1
    for key in ("", "x" * 513):
        assert rows(db, f'select n from "{index}" where id = ?', key) == []
        with fails("23000"):
            db.execute(f'insert into "{index}" (id) values (?)', key)


def test_a_duplicate_key_changes_nothing(db, opensearch, articles):
    before = stored(opensearch, articles)
    for statement in ("insert into {} (id, n) values ('1', 5)",
                      "insert into {} (id, n) values ('3', 5), ('1', 5)",
                      "update {} set id = '2' where id = '1'"):
        with fails("23000"):
            db.execute(statement.format(articles))
    assert stored(opensearch, articles) == before
    db.execute(f"update {articles} set id = '3' where id = '1'")
    assert stored(opensearch, articles) == {"3": before["1"], "2": before["2"]}


def test_every_item_of_a_bulk_write_is_checked(db, articles):
    with fails("22000", "id 4", "[n]"):
        db.execute(f"insert into {articles} (id, _doc) values ('3', '{{}}'), ('4', ?)",
                   json.dumps({"n": "many"}))


def test_routing_is_kept(opensearch, connect):
    index = opensearch.create("t", {"n": "long"}, number_of_shards=3)
    for n in range(4):
        opensearch.client.request("PUT", f"/{index}/_doc/{n}?routing=r&refresh=true", {"n": n})
    db = connect(s=opensearch)
    assert db.execute(f"update {index} set n = n + 10").rowcount == 4
    assert db.execute(f"delete from {index} where id in ('0', '1', '2')").rowcount == 3
    assert stored(opensearch, index) == {"3": {"n": 13}}
    assert opensearch.client.request("GET", f"/{index}/_doc/3?routing=r")["_routing"] == "r"


def test_round_trips_by_id(opensearch, articles, relay, connect):
    link = relay(opensearch)
    db = connect(s=link)
    rows(db, f"select * from {articles}")
    for statement, trips in (("insert into {} (id, n) values ('5', 5)", 1),
                             ("select _doc from {} where id = '5'", 1),
                             ("update {} set n = 6 where id = '5'", 2),
                             ("delete from {} where id = '5'", 1)):
        link.reset()
        db.execute(statement.format(articles))
        assert link.round_trips == trips, statement


def test_transactions(opensearch, articles, connect):
    db = connect(s=opensearch, autocommit=False)
    before = stored(opensearch, articles)
    after = {"1": {"title": "one", "n": 11}, "3": {"n": 13}}
    for finish, left in ((db.rollback, before), (db.commit, after)):
        db.execute(f"insert into {articles} (id, n) values ('3', 3)")
        db.execute(f"delete from {articles} where id = '2'")
        db.execute(f"update {articles} set n = n + 10")
        assert rows(db, f"select id, n from {articles} where n > 10 order by n") == [
            ("1", 11), ("3", 13)]
        assert rows(db, f"select count(*) from {articles}") == [(2,)]
        assert stored(opensearch, articles) == before
        finish()
        assert stored(opensearch, articles) == left
    db.execute(f"update {articles} set n = 0")
    opensearch.client.load(articles, {"3": {"n": 99}})
    with fails("40001"):
        db.commit()
    assert stored(opensearch, articles) == {**after, "3": {"n": 99}}


def test_a_created_table_reads_back_as_declared(db, opensearch):
    table = opensearch.table("made")
    db.execute(f"""create table {table} (z int primary key, name varchar(5) not null,
        price numeric(30,2), ratio double precision, day date, clock time, moment timestamp,
        flag boolean, bytes bytea, extra json, note text)""")
    row = (1, "é😀", Decimal("1234567890123456789012345678.90"), 0.1, date(1, 2, 3), time(4, 5, 6),
           datetime(1969, 12, 31, 23, 59, 59, 999999), True, b"\0\1", "[1.50]", "x" * 40_000)
    db.execute(f"insert into {table} values ({', '.join('?' * len(row))})", *row)
    cursor = db.execute(f"select * from {table} where price = ? and moment = ? and note = ?",
                        row[2], row[6], row[10])
    assert [column[0] for column in cursor.description] == [
        "z", "name", "price", "ratio", "day", "clock", "moment", "flag", "bytes", "extra", "note"]
    assert [tuple(found) for found in cursor] == [row]
    assert [key.column_name for key in db.cursor().primaryKeys(table)] == ["z"]
    for state, rest in (("23000", "(z, name) values (1, 'a')"), ("23000", "(z) values (2)"),
                        ("23000", "(name) values ('a')"),
                        ("22001", "(z, name) values (2, 'toolong')"),
                        ("42000", "(_id, z, name) values ('3', 2, 'a')"),
                        ("23000", """(_doc) values ('{"z": 1, "name": "a"}')"""),
                        ("22018", """(_doc) values ('{"z": [2], "name": "a"}')"""),
                        ("22003", "(z, name, ratio) values (2, 'a', 'NaN')")):
        with fails(state):
            db.execute(f"insert into {table} {rest}")
    db.execute(f"update {table} set z = 2")
    assert rows(db, f"select _id, z from {table}") == [("2", 2)]


def test_create_and_drop(db, opensearch, articles):
    table = opensearch.table("made")
    for columns in ("a int, b int, primary key (a, b)", "a int unique", "a int check (a > 0)",
                    "a int default 1", "a real primary key"):
        with fails("0A000"):
            db.execute(f"create table {table} ({columns})")
    with fails("0A000"):
        db.execute(f"create index i on {articles} (n)")
    with fails("42S01"):
        db.execute(f"create table {articles} (a int)")
    db.execute(f"create table if not exists {articles} (a int)")
    for pattern in (f"{articles}*", f"{articles},{table}"):
        with fails("42S02"):
            db.execute(f'drop table s.main."{pattern}"')
        with fails("42000"):
            db.execute(f'create table s.main."{pattern}" (a int)')
    assert rows(db, f"select count(*) from {articles}") == [(2,)]
    db.execute(f"drop table {articles}")
    db.execute(f"drop table if exists {articles}")
    for statement in ("drop table {}", "select * from {}"):
        with fails("42S02"):
            db.execute(statement.format(articles))


def test_a_stored_id_member_takes_over_the_name_at_once(opensearch, connect):
    index = opensearch.create("t", {"a": "integer"})
    db = connect(s=opensearch)
    db.execute(f"insert into {index} (_doc) values (?)", '{"id": "7", "a": 1}')
    assert rows(db, f"select a from {index} where id = '7'") == [(1,)]
