"""Writes, definitions and odd columns on the sources that share the SQL writer."""

import datetime as dt
import uuid
from decimal import Decimal

import pytest

from support.odbc import fails, rows
from support.plans import is_pushed_whole, sent


@pytest.fixture(params=["postgresql", "mysql", "mariadb", "sqlite"])
def source(request, make_source):
    return make_source(request.param)


@pytest.fixture(params=["mysql", "mariadb"])
def my(request, make_source):
    return make_source(request.param)


def test_every_type_reads_back(source, connect):
    db = connect(s=source)
    values = {
        "boolean": True, "smallint": -32768, "integer": 2**31 - 1, "bigint": -2**63,
        "numeric(9,2)": Decimal("2.50"),
        "numeric(30,10)": Decimal("12345678901234567890.0123456789"),
        "real": 0.5, "double precision": 0.1 + 0.2, "date": dt.date(1, 1, 1),
        "time": dt.time(23, 59, 59), "timestamp": dt.datetime(2031, 1, 2, 3, 4, 5, 250001),
        "timestamptz": dt.datetime(2050, 1, 2, 3, 4, 5), "text": "007 \\ ' 😀 ", "varchar(3)": "1e2",
        "char(4)": "ab  ", "bytea": b"\0\xff", "json": "1.5",
    }
    db.execute(f"CREATE TABLE t ({', '.join(f'c{i} {type}' for i, type in enumerate(values))})")
    db.execute(f"INSERT INTO t VALUES ({', '.join('?' * len(values))})", *values.values())
    db.execute("INSERT INTO t SELECT * FROM t")
    assert repr(rows(db, "SELECT * FROM t")) == repr([tuple(values.values())] * 2)
    for i, (type, value) in enumerate(values.items()):
        if type != "json":
            query = f"SELECT count(*) FROM t WHERE c{i} = CAST(? AS {type})"
            assert rows(db, query, value) == [(2,)]


def test_new_tables_behave_like_postgresqls(source, connect):
    db = connect(s=source)
    db.execute("CREATE TABLE tag (k text PRIMARY KEY, u uuid UNIQUE, v varchar(3) DEFAULT 'a''b',"
               " n numeric(5,2) DEFAULT 1.5 CHECK (n > 0), at timestamp DEFAULT current_timestamp)")
    db.execute("CREATE TABLE note (id serial PRIMARY KEY, body text CHECK (body LIKE 'a%'),"
               " k text REFERENCES tag (k) ON DELETE CASCADE)")
    db.execute("CREATE INDEX by_k ON note (k DESC, body)")
    db.execute("CREATE UNIQUE INDEX by_body ON note (body)")
    db.execute("INSERT INTO tag (k) VALUES ('a'), ('A'), ('a ')")
    db.execute("INSERT INTO note (body, k) VALUES ('ab', 'a'), ('aB', 'A')")
    for statement in ("INSERT INTO tag (k) VALUES ('a')", "INSERT INTO tag (k) VALUES (NULL)",
                      "INSERT INTO tag (k, n) VALUES ('b', 0)", "INSERT INTO note (k) VALUES ('z')",
                      "INSERT INTO note (body) VALUES ('ab')",
                      "INSERT INTO note (body) VALUES ('A')"):
        with fails("23000"):
            db.execute(statement)
    with fails("22001"):
        db.execute("UPDATE tag SET v = v || 'x'")
    with fails("22003"):
        db.execute("UPDATE tag SET n = n * 1000")
    key = uuid.uuid4()
    db.execute("UPDATE tag SET u = ?, n = n * 1.111, v = NULL WHERE k = 'A'", str(key).upper())
    db.execute("UPDATE tag SET v = DEFAULT")
    assert rows(db, "SELECT k, v, n, at IS NULL FROM tag WHERE u = ?", str(key)) == [
        ("A", "a'b", Decimal("1.67"), False)]
    assert db.execute("DELETE FROM tag WHERE k = 'a'").rowcount == 1
    assert rows(db, "SELECT id, k FROM note") == [(2, "A")]
    db.execute("DROP INDEX by_body ON note")
    db.execute("INSERT INTO note (body) VALUES ('aB')")


def test_views(source, connect):
    db = connect(s=source)
    db.execute("CREATE TABLE sale (w varchar(9), price numeric(7,2), n integer, day date)")
    db.execute("INSERT INTO sale VALUES ('a', 0.10, 3, '2031-01-02'), ('A', 0.2, 1, '2031-01-03'),"
               " ('a', 0.20, 1, '2030-01-01')")
    db.execute("CREATE VIEW total AS SELECT w FROM sale")
    db.execute("CREATE OR REPLACE VIEW total AS SELECT w, sum(price * n) AS sum, max(day) AS last"
               " FROM sale WHERE w LIKE 'a%' AND day > '2000-01-01' GROUP BY w")
    assert repr(rows(db, "SELECT * FROM total")) == repr(
        [("a", Decimal("0.50"), dt.date(2031, 1, 2))])
    assert source.run("SELECT w FROM total") == [("a",)]
    db.execute("DROP VIEW total")
    with fails("42S02"):
        rows(db, "SELECT * FROM total")


def test_writes_read_the_rows_as_they_were(source, connect):
    db = connect(s=source)
    db.execute("CREATE TABLE t0 (a integer, b integer, w text)")
    db.execute("INSERT INTO t0 VALUES (1, 2, 'x'), (3, NULL, 'X'), (3, NULL, 'X')")
    assert db.execute("UPDATE t0 SET a = b, b = a").rowcount == 3
    assert rows(db, "SELECT a, b FROM t0 ORDER BY b") == [(2, 1), (None, 3), (None, 3)]
    db.execute("UPDATE t0 SET b = (SELECT sum(b) FROM t0 o WHERE o.b <= t0.b)")
    assert rows(db, "SELECT b FROM t0 ORDER BY b") == [(1,), (7,), (7,)]
    assert db.execute("DELETE FROM t0 WHERE b = (SELECT max(b) FROM t0)").rowcount == 2


def test_names_and_literals_stay_text(source, connect):
    db = connect(s=source)
    name, text = '"a`""; -- $1 ?"', "'; \\' $1 ? --"
    literal = "'" + text.replace("'", "''") + "'"
    db.execute(f"CREATE TABLE {name} ({name} varchar(40) DEFAULT {literal}, n integer)")
    db.cursor().executemany(f"INSERT INTO {name} (n) VALUES (?)", [(1,), (2,)])
    assert db.execute(f"UPDATE {name} SET n = n + ? WHERE {name} = {literal}", 1).rowcount == 2
    assert rows(db, f"SELECT {name}, sum(n) FROM {name} GROUP BY 1") == [(text, 5)]


def test_long_text_is_told_apart_by_its_end(source, connect):
    db = connect(s=source)
    db.execute("CREATE TABLE t (w text, n integer)")
    db.cursor().executemany("INSERT INTO t VALUES (?, ?)",
                            [("q" * 9000 + end, n) for n, end in enumerate("baba")])
    assert rows(db, "SELECT n FROM t ORDER BY w, n") == [(1,), (3,), (0,), (2,)]
    assert rows(db, "SELECT sum(n) FROM t GROUP BY w ORDER BY 1") == [(2,), (4,)]
    assert rows(db, "SELECT count(DISTINCT w), right(min(w), 1) FROM t") == [(2, "a")]
    assert len(rows(db, "SELECT DISTINCT w FROM t")) == 2
    assert len(rows(db, "SELECT w FROM t UNION SELECT w FROM t")) == 2


@pytest.mark.parametrize("collation", ["utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_bin",
                                       "utf8mb3_general_ci", "latin1_swedish_ci", "gbk_chinese_ci"])
def test_mysql_collations_keep_their_index(my, connect, collation):
    my.run(f"CREATE TABLE tag (id INT, label VARCHAR(9), KEY (label)) COLLATE {collation}")
    extra = "oak😀" if collation.startswith("utf8mb4") else "oaké"
    my.insert("tag", [(1, "oak"), (2, "Oak"), (3, "oak "), (4, None), (5, extra)]
              + [(n, f"w{n}") for n in range(6, 500)])
    my.run("ANALYZE TABLE tag")
    db = connect(s=my)
    for condition, ids in (("= 'oak'", [1]), ("IN ('Oak', '😀')", [2]), (f"= '{extra}'", [5]),
                           ("LIKE 'oak%'", [1, 3, 5])):
        query = f"SELECT id FROM tag WHERE label {condition}"
        assert sorted(rows(db, query)) == [(id,) for id in ids]
        if collation.startswith("utf8") or "LIKE" not in condition:
            assert "using index condition" in str(
                my.run("EXPLAIN FORMAT=TRADITIONAL " + sent(db, query))).lower()
    assert rows(db, "SELECT id FROM tag WHERE label <> 'oak' AND id < 5 ORDER BY 1") == [(2,), (3,)]
    assert db.execute("DELETE FROM tag WHERE label = ?", "😀").rowcount == 0
    assert db.execute("UPDATE tag SET id = 0 WHERE label = ?", extra).rowcount == 1


def test_mysql_groups_keep_case_and_casts(my, connect):
    my.run("CREATE TABLE crate (fruit VARCHAR(9), qty INT) COLLATE utf8mb4_general_ci",
           "INSERT INTO crate VALUES ('fig', 1), ('Fig', 2), ('FIG', 4), ('fig', 8)",
           "CREATE TABLE dial (v DOUBLE)", "INSERT INTO dial VALUES (3.0), (3.25), (6.25)")
    db = connect(s=my)
    for query, expected in {
        "SELECT fruit, SUM(qty) FROM crate GROUP BY fruit ORDER BY fruit":
            [("FIG", 4), ("Fig", 2), ("fig", 9)],
        "SELECT COUNT(DISTINCT fruit) FROM crate": [(3,)],
        "SELECT CAST(v AS INTEGER), COUNT(*) FROM dial GROUP BY CAST(v AS INTEGER) ORDER BY 1":
            [(3, 2), (6, 1)],
    }.items():
        assert rows(db, query) == expected
        assert is_pushed_whole(db, query)


def test_mysql_unsigned_enums_and_zero_dates(my, connect):
    my.run("SET sql_mode = ''",
           "CREATE TABLE tally (a INT UNSIGNED, b BIGINT UNSIGNED, e ENUM('z', 'a'), y YEAR,"
           " d DATE NOT NULL PRIMARY KEY)",
           "INSERT INTO tally VALUES (4000000000, 18446744073709551615, 'z', 1999, '0000-00-00'),"
           " (5, 5, 'a', 2005, '2031-01-02')")
    db = connect(s=my)
    assert rows(db, "SELECT a, b FROM tally WHERE a > 5") == [(4000000000, 2**64 - 1)]
    assert rows(db, "SELECT a - 6, b - 6, -b FROM tally WHERE a = 5") == [(-1, -1, -5)]
    assert rows(db, "SELECT e FROM tally ORDER BY e") == [("a",), ("z",)]
    assert rows(db, "SELECT a FROM tally WHERE y = 99 OR e = 'A'") == []
    assert rows(db, "SELECT a FROM tally WHERE d < '2040-01-01'") == [(5,)]
    assert rows(db, "SELECT e FROM tally WHERE d IS NULL") == [("z",)]
    assert rows(db, "SELECT e FROM tally ORDER BY d") == [("a",), ("z",)]
    assert rows(db, "SELECT count(d), min(d) FROM tally") == [(1, dt.date(2031, 1, 2))]
    assert db.execute("UPDATE tally SET a = 1 WHERE upper(e) = 'Z'").rowcount == 1


def test_mysql_timestamps_do_not_shift(my, connect, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    my.run("SET time_zone = '+00:00'", "CREATE TABLE bell (rang TIMESTAMP NULL)",
           "CREATE TABLE echo (rang TIMESTAMP NULL)",
           "INSERT INTO bell VALUES ('2031-07-01 23:30')")
    db = connect(s=my)
    db.execute("INSERT INTO echo SELECT rang FROM bell")
    assert rows(db, "SELECT COUNT(*) FROM bell b JOIN echo e ON b.rang = e.rang") == [(1,)]
    assert my.run("SELECT rang FROM echo") == [(dt.datetime(2031, 7, 1, 23, 30),)]


def test_mysql_order_keeps_the_index_of_a_column_without_nulls(my, connect):
    my.run("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    db = connect(s=my)
    assert "NULL" not in sent(db, "SELECT id FROM t ORDER BY id DESC LIMIT 5")
    assert "NULL" not in sent(db, "SELECT id FROM t WHERE n > 0 ORDER BY n LIMIT 5")
    assert "IS NULL" in sent(db, "SELECT id FROM t ORDER BY n LIMIT 5")


def test_source_collation_is_the_sources_own(my, connect, tmp_path):
    my.run("CREATE TABLE t (w VARCHAR(9)) COLLATE utf8mb4_general_ci",
           "INSERT INTO t VALUES ('a'), ('B')")
    config = tmp_path / "gvds.conf"
    config.write_text(f'sources = ({{ name = "s"; url = "{my.url}"; collation = "source"; }});')
    db = connect(options={"Config": config})
    assert rows(db, "SELECT w FROM t WHERE w IN ('A', 'b') ORDER BY w") == [("a",), ("B",)]


def test_postgresql_collations(postgresql, connect):
    postgresql.run(
        "CREATE EXTENSION citext",
        "CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2',"
        " deterministic = false)",
        'CREATE TABLE beast (w text COLLATE "en-US-x-icu", f text COLLATE folded,'
        ' c citext, p text)',
        "INSERT INTO beast SELECT w, w, w, w FROM unnest('{ant,Bee,cow,Dog}'::text[]) w")
    db = connect(s=postgresql)
    for name in "wfcp":
        assert rows(db, f"SELECT {name} FROM beast WHERE {name} < 'a'") == [("Bee",), ("Dog",)]
        assert rows(db, f"SELECT {name} FROM beast ORDER BY 1 LIMIT 2") == [("Bee",), ("Dog",)]
        assert rows(db, f"SELECT MAX({name}) FROM beast") == [("cow",)]
        assert rows(db, f"SELECT w FROM beast WHERE {name} IN ('bee', 'cow')") == [("cow",)]
        assert rows(db, f"SELECT count(*) FROM beast WHERE {name} = w AND f LIKE '%o%'") == [(2,)]
    assert "COLLATE" not in sent(db, "SELECT w FROM beast WHERE w = 'ant' ORDER BY p")
    assert "t0.\"f\" = 'ant' AND" in sent(db, "SELECT w FROM beast WHERE f = 'ant'")
    assert "t0.\"c\" = 'ant'::" in sent(db, "SELECT w FROM beast WHERE c = 'ant'")


def test_postgresql_numerics_and_other_types(postgresql, connect):
    postgresql.run(
        "CREATE TYPE mood AS ENUM ('z', 'a')",
        "CREATE TABLE fee (id int, amt numeric(7,2), g numeric, e mood, l int[], j json)",
        "INSERT INTO fee VALUES (1, 8.50, 123456789012345678901234.5, 'z', '{1}', '{\"a\":  1}'),"
        " (2, 'NaN', 0.25, 'a', NULL, NULL), (3, 0, NULL, NULL, NULL, NULL)")
    db = connect(s=postgresql)
    assert rows(db, "SELECT id FROM fee WHERE amt = 0") == [(3,)]
    assert rows(db, "SELECT g FROM fee WHERE g > 1") == [(Decimal("123456789012345678901234.5"),)]
    assert rows(db, "SELECT SUM(g) FROM fee") == [(Decimal("123456789012345678901234.75"),)]
    assert rows(db, "SELECT id FROM fee WHERE e <> 'other' ORDER BY e") == [(2,), (1,)]
    assert rows(db, "SELECT j, j ->> 'a' FROM fee WHERE j = '{\"a\":1}'") == [('{"a":  1}', "1")]
    assert rows(db, "SELECT to_tsvector('english', e || ' cats') FROM fee WHERE id = 1") == [
        ("'cat':2 'z':1",)]
    db.execute("UPDATE fee SET e = ?, l = ? WHERE l = '[1]'", "a", "[2, null]")
    assert postgresql.run("SELECT e, l FROM fee WHERE id = 1") == [("a", [2, None])]


@pytest.mark.parametrize("collation", ["general_ci", "unicode_ci", "unicode_520_ci", "bin",
                                       "0900_bin nopad_bin", "0900_ai_ci uca1400_ai_ci"])
def test_mysql_prefix_finds_whatever_follows(my, connect, collation):
    tails = ["", "\0", "\t", " ", "z", "\uffff", "\ufffd", "😀", "😀\t", "😀" * 6, "\U0010ffff" * 6]
    name = collation.split()[-(my.kind == "mariadb")]
    my.run(f"CREATE TABLE t (w VARCHAR(9), n INT, KEY (w)) COLLATE utf8mb4_{name}")
    my.insert("t", [("oak" + tail, 1) for tail in tails] + [(f"w{n}", 1) for n in range(900)])
    my.run("ANALYZE TABLE t")
    db = connect(s=my)
    query = "SELECT sum(n) FROM t WHERE w LIKE 'oak%'"
    assert rows(db, query) == [(len(tails),)]
    assert "range" in my.run("EXPLAIN FORMAT=TRADITIONAL " + sent(db, query))[0]
    assert db.execute("DELETE FROM t WHERE w LIKE ?", "oa_%").rowcount == len(tails)


def test_mariadb_groups_by_a_floored_double(mariadb, connect):
    mariadb.run("CREATE TABLE t (f DOUBLE)", "INSERT INTO t VALUES (1e300), (1e299), (0.5)")
    assert rows(connect(s=mariadb), "SELECT floor(f), count(*) FROM t GROUP BY 1 ORDER BY 1") == [
        (0, 1), (1e299, 1), (1e300, 1)]
