"""Reading OpenSearch: types, filters and scans."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from support.odbc import fails, rows


def ids(db, index, where):
    return sorted(row[0] for row in rows(db, f"select _id from {index} where {where}"))


def test_values_come_from_the_source(opensearch, connect):
    index = opensearch.create("t", {
        "a": {"properties": {"b": {"type": "long"}}}, "bytes": "binary", "flag": "boolean",
        "day": {"type": "date", "format": "yyyy-MM-dd"}, "huge": "unsigned_long",
        "place": "geo_point", "real": "float", "time": "date",
    }, {
        "1": {"a": {"b": 2**63 - 1}, "bytes": "AP8=", "flag": True, "day": "1969-12-31",
              "huge": 2**64 - 1, "place": [1.5, 2], "real": 0.1234567891,
              "time": "2031-01-02T03:04:05.25+01:00"},
        "2": {"a.b": "7", "flag": "false", "real": None, "time": 86_400_001},
    })
    cursor = connect(s=opensearch).execute(f"select * from {index} order by id")
    assert [column[0] for column in cursor.description] == [
        "_id", "a.b", "bytes", "day", "flag", "huge", "place", "real", "time"]
    assert [tuple(row) for row in cursor] == [
        ("1", 2**63 - 1, b"\0\xff", date(1969, 12, 31), True, Decimal(2**64 - 1), "[1.5, 2]",
         0.1234567891, datetime(2031, 1, 2, 2, 4, 5, 250000)),
        ("2", 7, None, None, False, None, None, None, datetime(1970, 1, 2, 0, 0, 0, 1000))]


FIELDS = {
    "deck": "integer",
    "title": "text",
    "both": {"type": "text", "fields": {"raw": {"type": "keyword", "ignore_above": 5}}},
    "folded": {"type": "keyword", "normalizer": "lowercase"},
    "short": {"type": "keyword", "ignore_above": 3},
    "filled": {"type": "keyword", "null_value": "none"},
    "hidden": {"type": "keyword", "index": False, "doc_values": False},
    "real": "float",
    "half": "half_float",
    "cents": {"type": "scaled_float", "scaling_factor": 100},
    "zero": "double",
    "moment": "date",
    "nanos": "date_nanos",
    "seconds": {"type": "date", "format": "epoch_second"},
    "local": {"type": "date", "format": "dd/MM/yyyy"},
    "flag": "boolean",
}
DOCUMENTS = {
    "1": {"deck": 2, "title": "North-Gate Inn", "both": "North-Gate", "folded": "Oak",
          "short": "abcdef", "filled": None, "hidden": "x", "real": 0.1, "half": 1000.1,
          "cents": 1.004, "zero": -0.0, "moment": "2031-01-02T03:04:05.000400Z",
          "nanos": "2031-01-02T03:04:05.000400Z", "seconds": 86400, "local": "02/01/2031",
          "flag": True},
    "2": {"deck": 5, "title": "north gate inn", "both": "gate", "folded": "oak", "short": "abc",
          "filled": "none", "hidden": "y", "real": 0.100000001, "half": 1000.2, "cents": 1.001,
          "zero": 0.0, "moment": "2031-01-02T03:04:05.000100Z", "seconds": "172800",
          "local": "01/02/2030", "flag": "false"},
    "3": {"title": "gate", "both": "", "folded": "Zed", "short": 12, "moment": "1969-12-31"},
    "4": {"deck": None, "title": "--", "both": "------"},
    "5": {"deck": "9"},
}


@pytest.fixture(scope="module")
def awkward(make_module_source):
    source = make_module_source("opensearch")
    return source, source.create("t", FIELDS, DOCUMENTS, max_terms_count=4)


FILTERS = {
    "deck not in (2, 3)": "25", "not (deck < 4)": "25", "deck not in (2, null)": "",
    "deck is null": "34", "deck = 9": "5", "deck > 2 and deck < 9": "2", "deck < 2.5": "1",
    "deck < 3000000000": "125", "deck in (1, 2, 3, 4, 5, 6, 7, 8, 9)": "125",
    "title like '%North-Gate%'": "1", "title = 'gate'": "3", "title = '--'": "4",
    "title is not null": "1234", "title is null": "5", "title <> 'gate'": "124",
    '"both" = \'North-Gate\'': "1", '"both" = \'\'': "3", '"both" like \'--%\'': "4",
    '"both" < \'a\'': "134", '"both" is null': "5", '"both" is not null': "1234",
    "folded = 'Oak'": "1", "folded <> 'oak'": "13", "folded < 'a'": "13", "folded like 'O%'": "1",
    "short = 'abcdef'": "1", "short like 'abc%'": "12", "short > 'abc'": "1", "short = '12'": "3",
    "short is null": "45", "short is not null": "123", "short <> 'abc'": "13",
    "filled is null": "1345", "filled = 'none'": "2", "filled is not null": "2",
    "hidden = 'x'": "1", "hidden is null": "345",
    '"real" = 0.1': "1", '"real" > 0.1': "2", '"real" <> 0.1': "2", '"real" < 1e300': "12",
    "half > 1000.1": "2", "half = 1000.1": "1", "half < 1e6": "12",
    "cents > 1.002": "1", "cents = 1.001": "2", "cents in (1.004, 7)": "1", "cents < 1e30": "12",
    "zero = 0": "12", "zero >= 0": "12", "zero < 'NaN'": "12",
    "moment > '2031-01-02 03:04:05.0002'": "1", "moment = '2031-01-02 03:04:05.0001'": "2",
    "moment < '1970-01-01'": "3", "moment < 'infinity'": "123",
    "nanos = '2031-01-02 03:04:05.0004'": "1", "nanos > '1900-01-01'": "1",
    "nanos < '9000-01-01'": "1", "seconds > '1970-01-02'": "2", '"local" < \'02\'': "2",
    "flag": "1", "not flag": "2", "flag is not true": "2345",
    "_id in ('1', '') or deck = 5": "12", "_id = '' or deck = 5": "2",
    "id = '1' or deck = 5": "12", "_id in ('1', '2', '') and id in ('2', '3')": "2",
    "id in ('1', '2') and deck = 5": "2", "id <> '1'": "2345", "id = null": "",
    " or ".join(f"(deck = {n} and flag)" for n in range(1500)): "1",
}


@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_filters_agree_with_the_values_shown(awkward, connect, pushdown):
    source, index = awkward
    db = connect(s=source, options={"Pushdown": pushdown})
    assert {where: "".join(ids(db, index, where)) for where in FILTERS} == FILTERS


def test_values_that_the_index_does_not_hold(opensearch, connect):
    copied = opensearch.create("copied", {"a": {"type": "keyword", "copy_to": "b"}, "b": "keyword"},
                               {"1": {"a": "x"}})
    late = opensearch.create("late", {"t": "text"}, {"1": {"t": "x"}})
    opensearch.client.request("PUT", f"/{late}/_mapping", {
        "properties": {"t": {"type": "text", "fields": {"raw": {"type": "keyword"}}}}})
    db = connect(s=opensearch)
    assert (ids(db, copied, "b is null"), ids(db, copied, "b = 'x'")) == (["1"], [])
    assert ids(db, late, "t = 'x'") == ["1"]


def test_arrays_are_json(opensearch, connect):
    index = opensearch.create("bolt", {"grade": "integer", "n": "integer"}, {
        "1": {"grade": [2, 9], "n": 5.5, "parts": [{"x": 1}, {"x": 2}]},
        "2": {"grade": 5, "n": 5, "parts": {"x": 3}}})
    db = connect(s=opensearch)
    assert rows(db, f'select grade, n, "parts.x" from {index} order by id') == [
        ("[2, 9]", Decimal("5.5"), "[1,2]"), ("5", Decimal(5), "3")]
    assert ids(db, index, "grade > '4' and grade < '6'") == ["2"]
    assert ids(db, index, "n > 5") == ["1"]


def test_a_misfit_fails_once_and_widens_the_column(opensearch, connect):
    index = opensearch.create("bolt", {"grade": "integer"},
                              {str(n): {"grade": 5} for n in range(3000)})
    opensearch.client.load(index, {"last": {"grade": [2, 9]}})
    db = connect(s=opensearch, options={"Cache": "off"})  # a fill would read ahead, and plan again
    query = f"select id, grade from {index}"
    with fails("22018", "grade", "key last", "array"):
        rows(db, query)
    found = dict(rows(db, query))
    assert (found["0"], found["last"]) == ("5", "[2, 9]")


@pytest.fixture(scope="module")
def large(make_module_source):
    source = make_module_source("opensearch")
    documents = {str(n): {"n": n, "sku": f"s{n if n <= 2500 else 999}"} for n in range(1, 12_001)}
    return source, source.create("ping", {"n": "integer", "sku": "keyword"}, documents,
                                 number_of_shards=2)


def open_scrolls(source, index):
    return source.client.request("GET", f"/{index}/_stats/search")["_all"]["total"]["search"][
        "scroll_current"]


def test_no_window_or_bucket_cap_cuts_a_result(large, sqlite, connect):
    source, index = large
    sqlite.run("create table pick (n integer)", "insert into pick values (7), (10001), (12001)")
    db = connect(s=source, lite=sqlite)
    assert sorted(rows(db, f"select n from {index}")) == [(n,) for n in range(1, 12_001)]
    assert rows(db, f"select count(*) from {index}") == [(12_000,)]
    assert rows(db, f"select count(*) from (select sku from {index} group by sku) g") == [(2500,)]
    largest = f"select sku, count(*) c from {index} group by sku order by c desc limit 1"
    assert rows(db, largest) == [("s999", 9501)]
    assert rows(db, f"select n from pick where n in (select n from {index}) order by n") == [
        (7,), (10001,)]
    assert len(set(rows(db, f"select id from {index} limit 10500 offset 1000"))) == 10_500
    assert len(rows(db, f"select id from {index} offset 11990")) == 10
    many = ", ".join(f"'{n}'" for n in range(1000, 13_000))
    assert rows(db, f"select count(*) from {index} where id in ({many})") == [(11_001,)]
    cursor = db.execute(f"select * from {index}")
    cursor.fetchone()
    cursor.close()
    assert open_scrolls(source, index) == 0


@pytest.mark.parametrize("query, count", [
    ("select * from {} where id = '7'", 1), ("select * from {} where id in ('7', '8', 'x')", 2),
    ("select * from {} where n between 10 and 19", 10), ("select * from {} where sku = 's7'", 1),
    ("select * from {} limit 5", 5), ("select count(*) from {}", 1)])
def test_a_small_result_takes_one_small_round_trip(large, relay, connect, query, count):
    source, index = large
    link = relay(source)
    db = connect(s=link, options={"Cache": "off"})
    for _ in ("warm", "counted"):
        link.reset()
        assert len(rows(db, query.format(index))) == count
    assert link.round_trips == 1 and link.received_bytes < 3000


def test_a_scan_reads_one_snapshot(opensearch, connect):
    index = opensearch.create("t", {"n": "integer"}, {str(n): {"n": 0} for n in range(5000)},
                              max_result_window=500)
    cursor = connect(s=opensearch).execute(f"select id, n from {index}")
    found = cursor.fetchmany(1)
    opensearch.client.load(index, {str(n): {"n": 1} for n in range(4000, 6000)})
    found += cursor.fetchall()
    assert sorted((int(row.id), row.n) for row in found) == [(n, 0) for n in range(5000)]


def test_large_documents_come_in_small_pages(opensearch, connect):
    index = opensearch.create("t", {"pad": FIELDS["hidden"]},
                              {str(n): {"pad": "x" * 900_000} for n in range(20)})
    assert rows(connect(s=opensearch), f"select sum(length(pad)) from {index}") == [(18_000_000,)]


def test_aliases(opensearch, connect):
    old = opensearch.create("old", {"n": "integer"}, {"1": {"n": 1}, "2": {"n": 2}})
    new = opensearch.create("new", {"n": "keyword"}, {"1": {"n": "one"}})
    both, some = opensearch.table("both"), opensearch.table("some")
    opensearch.client.request("POST", "/_aliases", {"actions": [
        {"add": {"indices": [old, new], "alias": both}},
        {"add": {"index": old, "alias": some, "filter": {"term": {"n": 2}}}}]})
    db = connect(s=opensearch)
    assert rows(db, f"select n from {both} where id = '1' order by n") == [("1",), ("one",)]
    assert ids(db, some, "id in ('1', '2')") == ["2"]
    with fails("21000"):
        db.execute(f"update {both} set n = '5' where id = '1'")
    assert db.execute(f"delete from {some} where id in ('1', '2')").rowcount == 1
    assert ids(db, old, "true") == ["1"]


def test_data_streams_and_their_system_indexes(opensearch, connect):
    stream, request = opensearch.table("log"), opensearch.client.request
    request("PUT", f"/_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}})
    try:
        request("PUT", f"/_data_stream/{stream}")
        db = connect(s=opensearch)
        db.execute(f"""insert into {stream} ("@timestamp") values ('2031-01-02')""")
        assert rows(db, f'select "@timestamp" from {stream}') == [(datetime(2031, 1, 2),)]
        backing = request("GET", f"/_data_stream/{stream}")["data_streams"][0]["indices"][0]
        assert rows(db, f'select count(*) from main."{backing["index_name"]}"') == [(1,)]
        with fails("42S02"):
            rows(db, f'select * from "{backing["index_name"]}"')
    finally:
        request("DELETE", f"/_data_stream/{stream}*")
        request("DELETE", f"/_index_template/{stream}")


def test_native_searches(large, connect):
    source, index = large
    db = connect(s=source)

    def native(columns, body):
        return rows(db, f"select {columns} from native('s', '{index} {json.dumps(body)}')")

    assert native("count(*)", {"query": {"range": {"n": {"gt": 100}}}}) == [(11_900,)]
    assert native("_index, _id", {"size": 1, "sort": [{"n": "desc"}]}) == [(index, "12000")]
    assert native("_score > 0", {"query": {"match": {"sku": "s7"}}}) == [(True,)]
    (top,), = native("_doc", {"size": 0, "aggs": {"top": {"max": {"field": "n"}}}})
    assert json.loads(top) == {"top": {"value": 12000}}
    with fails("42000"):
        native("*", {"query": {"no_such_query": {}}})
    with fails("42000", "native text"):
        rows(db, "select * from native('s', 'select 1')")


def test_star_warns_of_new_fields_and_then_has_them(opensearch, connect):
    index = opensearch.create("t", {"a": "integer"}, {"1": {"a": 1, "none": None}})
    db = connect(s=opensearch)
    assert not db.execute(f"select * from {index}").messages
    opensearch.client.load(index, {"1": {"a": 1, "b": {"c": 2}}})
    [(state, text)] = db.execute(f"select * from {index}").messages
    assert "01000" in state and '"b.c"' in text
    assert rows(db, f"select * from {index}") == [("1", 1, 2)]
