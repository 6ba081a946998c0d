"""What is PostgreSQL's own: its types, its kinds of table, and its settings."""

import json
import math
from datetime import datetime
from decimal import Decimal

import pytest

from support.odbc import fails, rows

MANY_ROWS = ", ".join(f"({number})" for number in range(20))  # enough for COPY


@pytest.fixture
def db(connect, postgresql):
    return connect(s=postgresql)


def test_other_types_are_text(db, postgresql):
    values = {"mood": "glad", "inet": "10.0.0.1/8", "int4range": "[1,5)", "point": "(1,2)",
              "timetz": "01:02:03+04", "name": "n", "oid": "7", "bit(3)": "101", "xml": "<a/>"}
    postgresql.run("CREATE TYPE mood AS ENUM ('sad', 'glad')",
                   f"CREATE TABLE t ({', '.join(f'c{i} {t}' for i, t in enumerate(values))})")
    db.execute(f"insert into t values ({', '.join('?' * len(values))})", *values.values())
    assert rows(db, "select * from t") == [tuple(values.values())]
    assert rows(db, "select * from native('s', 'TABLE t')") == [tuple(values.values())]


def test_arrays_and_records_are_json(db, postgresql):
    postgresql.run("CREATE TYPE pair AS (a int, b text)", "CREATE TABLE t (v int[], p pair)",
                   "INSERT INTO t VALUES ('{{1,2},{3,NULL}}', (1, 'x'))")
    assert [json.loads(text) for text in rows(db, "select * from t")[0]] == [
        [[1, 2], [3, None]], {"a": 1, "b": "x"}]


def test_domains_have_their_base_type(db, postgresql):
    postgresql.run("CREATE DOMAIN price AS numeric(7,2) CHECK (VALUE > 0)",
                   "CREATE DOMAIN fee AS price", "CREATE TABLE t (amount fee)")
    db.execute("insert into t values (?)", Decimal("8.5"))
    cursor = db.execute("select amount from t")
    assert cursor.description[0][4:6] == (7, 2) and str(cursor.fetchval()) == "8.50"
    with fails("23000"):
        db.execute(f"insert into t values {MANY_ROWS}")


def test_extreme_values(connect, postgresql):
    wide = "1" * 60 + ".5"
    postgresql.run("CREATE TABLE t (id int, n numeric, f float8, d date, s timestamp, i interval)",
                   "INSERT INTO t VALUES (1, 'NaN', 'NaN', 'infinity', '-infinity', '1 mon -2 s'),"
                   f" (2, {wide}, '-Infinity', '0044-03-15 BC', '20000-01-01', '-1 day')")
    db = connect(s=postgresql, options={"Pushdown": "off"})
    assert rows(db, "select cast(n as text), cast(d as text), cast(s as text), cast(i as text)"
                    " from t order by id") == postgresql.run(
        "SELECT n::text, d::text, s::text, i::text FROM t ORDER BY id")
    (nan,), (infinity,) = rows(db, "select f from t order by id")
    assert math.isnan(nan) and infinity == -math.inf
    db.execute("insert into t select id + 2, n, f, d, s, i from t")
    assert postgresql.run("SELECT count(DISTINCT (n, f, d, s, i)), count(*) FROM t") == [(2, 4)]


def test_defaults_of_the_database_change_nothing(connect, postgresql):
    postgresql.run("CREATE TABLE t (s timestamptz, b bytea)",
                   "INSERT INTO t VALUES ('2031-07-01 23:30+00', 'a')",
                   *(f"ALTER DATABASE {postgresql.name} SET {setting}" for setting in (
                       "timezone = 'Asia/Tokyo'", "datestyle = 'German'", "bytea_output = escape",
                       "client_encoding = 'LATIN1'")))
    assert rows(connect(s=postgresql), "select s, cast(s as text) || cast(b as text) || 'é' from t"
                ) == [(datetime(2031, 7, 1, 23, 30), "2031-07-01 23:30:00+00\\x61é")]


def test_search_path_orders_the_schemas(connect, postgresql):
    postgresql.run("CREATE SCHEMA first", "CREATE TABLE first.t AS SELECT 1 AS n",
                   "CREATE TABLE public.t AS SELECT 2 AS n")
    url = postgresql.url_with(query="options=-csearch_path%3Dfirst,public")
    assert rows(connect(s=url), "select n from t") == [(1,)]
    assert rows(connect(s=postgresql), "select n from t") == [(2,)]


def test_many_rows_are_inserted_as_one_would_be(db, postgresql):
    postgresql.run(
        "CREATE TABLE plain (n int, serial serial, twice int GENERATED ALWAYS AS (n * 2) STORED)",
        "CREATE VIEW shown AS SELECT n FROM plain", "CREATE TABLE ruled (n int)",
        "CREATE RULE divert AS ON INSERT TO ruled DO INSTEAD INSERT INTO plain VALUES (NEW.n)",
        "CREATE TABLE numbered (n int GENERATED ALWAYS AS IDENTITY)")
    for table in ("plain", "shown", "ruled"):
        assert db.execute(f"insert into {table} (n) values {MANY_ROWS}").rowcount == 20
    assert postgresql.run("SELECT max(serial), sum(twice) FROM plain") == [(60, 1140)]
    with fails("42000"):
        db.execute(f"insert into numbered values {MANY_ROWS}")


def test_key_of_a_parent_does_not_identify_its_childrens_rows(connect, postgresql):
    postgresql.run("CREATE TABLE t (id int PRIMARY KEY, n int)", "CREATE TABLE u () INHERITS (t)",
                   "INSERT INTO t VALUES (1, 1)", "INSERT INTO u VALUES (1, 2)")
    db = connect(s=postgresql, options={"Pushdown": "off"})
    assert db.execute("delete from t where n = 2").rowcount == 1
    assert postgresql.run("TABLE t") == [(1, 1)]


def test_failed_read_keeps_the_transaction_and_failed_write_ends_it(connect, postgresql):
    postgresql.run("CREATE TABLE t (id int PRIMARY KEY)")
    db = connect(s=postgresql, autocommit=False)
    db.execute("insert into t values (0)")
    with fails("22012"):
        rows(db, "select 1 / id from t")
    db.commit()
    db.execute("insert into t values (1)")
    with fails("23000"):
        db.execute("insert into t values (0)")
    with fails("40000"):
        db.commit()
    assert rows(db, "select id from t") == [(0,)]


def test_second_host_is_tried(connect, relay, postgresql):
    closed = relay(postgresql)
    closed.close()
    postgresql.run("CREATE TABLE t AS SELECT 1 AS n")
    url = postgresql.url_with(host=f"{postgresql.host}:{closed.port},{postgresql.host}")
    assert rows(connect(s=url), "select n from t") == [(1,)]


def test_an_address_reads_as_postgresql_shows_it(connect, postgresql):
    postgresql.run("CREATE TABLE t (a inet)", "INSERT INTO t VALUES ('10.0.0.1'), ('10.0.0.0/8')")
    query = "SELECT a FROM t WHERE a IN ('10.0.0.1', '10.0.0.0/8') ORDER BY a"
    assert rows(connect(s=postgresql), query) == [("10.0.0.0/8",), ("10.0.0.1",)]


@pytest.mark.parametrize("new_type", ["float8", "int4", "numeric"])
def test_a_binary_copy_is_not_misread_after_a_change_of_type(connect, postgresql, new_type):
    postgresql.run("CREATE DOMAIN code AS varchar(9)",
                   'CREATE TABLE "a b" (n int8, "c""d" code, at timestamp(3))')
    cursor = connect(pg=postgresql).cursor()
    cursor.fast_executemany = True
    data = [(n, "x\ty" if n % 2 else None, datetime(2031, 1, 2)) for n in range(300)]
    cursor.executemany('INSERT INTO "a b" VALUES (?, ?, ?)', data)
    postgresql.run(f'ALTER TABLE "a b" ALTER n TYPE {new_type}')
    cursor.executemany('INSERT INTO "a b" VALUES (?, ?, ?)', data)
    assert postgresql.run('SELECT * FROM "a b" ORDER BY n') == sorted(data * 2)
