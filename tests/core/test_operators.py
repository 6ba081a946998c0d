"""Local operators over tables in different sources, held to PostgreSQL's answers."""

import random

import pytest

from support.odbc import fails, rows

ROWS = 30_000
QUERIES = [
    "SELECT a.id, b.id FROM a JOIN b ON a.k = b.k",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND b.g < 3 WHERE a.g <> 1",
    "SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k AND a.t < b.t",
    "SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.g = b.g",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k WHERE b.id IS NULL",
    "SELECT a.id, b.id FROM a JOIN b ON a.g < b.g WHERE a.id < 40 AND b.id < 40",
    "SELECT x.g, count(*), sum(z.k) FROM a x, b y, a z WHERE x.k = y.id AND y.k = z.id GROUP BY 1",
    "SELECT t, count(*), min(k), avg(g), count(DISTINCT g) FROM {both} u GROUP BY t",
    "SELECT g, string_agg(t, ',' ORDER BY t DESC) FILTER (WHERE k < 90) FROM {both} u GROUP BY g",
    "SELECT count(*), max(t) FROM {both} u WHERE k < 0",
    "SELECT DISTINCT k, g FROM {both} u",
    "SELECT t, k FROM {both} u ORDER BY t DESC NULLS LAST, k NULLS FIRST",
    "SELECT t, k FROM {both} u ORDER BY k DESC, t LIMIT 700 OFFSET 5",
    "SELECT k FROM a UNION SELECT k FROM b",
    "SELECT k FROM a INTERSECT ALL SELECT k FROM b",
    "SELECT k, g FROM a EXCEPT SELECT k, g FROM b",
    "SELECT g FROM a EXCEPT ALL SELECT g FROM b",
    "SELECT id FROM a WHERE k IN (SELECT k FROM b WHERE g = 2)",
    "SELECT id, k NOT IN (SELECT k FROM b WHERE id < 500) FROM a",
    "SELECT id FROM a WHERE g > ALL (SELECT g FROM b WHERE g < 4)",
    "SELECT id FROM a WHERE k = (SELECT max(k) - 1 FROM b)",
    "SELECT id FROM a WHERE id < 300 AND NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k)",
    "SELECT id, (SELECT sum(b.id) FROM b WHERE b.k = a.k AND b.g > a.g) FROM a WHERE id < 200",
]


@pytest.fixture(scope="module")
def tables(make_module_source):
    """PostgreSQL holding both tables, and a file holding each."""
    oracle, files = make_module_source("postgresql"), {}
    chance = random.Random(7)

    def sometimes(value):
        return None if chance.random() < 0.05 else value

    for name in "ab":
        data = [(n, sometimes(chance.randrange(ROWS)), sometimes(chance.randrange(6)),
                 sometimes(f"{chance.randrange(ROWS):x}".ljust(40, "."))) for n in range(ROWS)]
        files[f"s{name}"] = make_module_source("sqlite")
        for source in (oracle, files[f"s{name}"]):
            source.run(f"CREATE TABLE {name} (id bigint PRIMARY KEY, k bigint, g bigint, t text)")
        files[f"s{name}"].insert(name, data)
        oracle.client.cursor().execute(
            f"INSERT INTO {name} VALUES " + ",".join(["%s"] * ROWS), data)
    oracle.run("CREATE INDEX ON b (k)", "ANALYZE")
    return oracle, files


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("memory_mb", [512, 1])
def test_the_answer_is_postgresqls_in_memory_and_spilled(connect, tables, tmp_path, query,
                                                         memory_mb):
    oracle, files = tables
    query = query.format(both="(SELECT * FROM a UNION ALL SELECT * FROM b)")
    (tmp_path / "c").write_text(f"memory_limit_mb = {memory_mb};")
    ours = rows(connect(**files, options={"Config": tmp_path / "c", "Cache": "off"}), query)
    arrange = list if " u ORDER BY" in query else lambda found: sorted(found, key=repr)
    assert arrange(ours) == arrange(oracle.run(query))


def test_a_subquery_with_several_rows_is_an_error_only_if_it_is_used(connect, tables):
    db = connect(**tables[1])
    with fails("21000"):
        rows(db, "SELECT (SELECT k FROM b) FROM a")
    assert rows(db, "SELECT CASE WHEN id < 0 THEN (SELECT k FROM b) END FROM a WHERE id = 1") == [
        (None,)]


def test_row_counts_may_be_parameters(connect, tables):
    db = connect(**tables[1])
    query = "SELECT id FROM a WHERE id < 3 ORDER BY id LIMIT ? OFFSET ?"
    assert rows(db, query, 1, 1) == [(1,)]
    assert rows(db, query, None, None) == [(0,), (1,), (2,)]
    with fails("22023", "negative"):
        rows(db, query, -1, 0)


def test_a_parameter_keeps_its_own_type(connect, tables):
    db = connect(**tables[1])
    assert [rows(db, "SELECT id FROM a WHERE id = ?", key) for key in (2, 1.5, "2", 2.0)] == [
        [(2,)], [], [(2,)], [(2,)]]


def test_explain_shows_what_is_sent_and_what_stays(connect, tables):
    db = connect(**tables[1])
    query = "SELECT count(*) FROM a JOIN b ON a.k = b.id WHERE a.id < 10"
    plan = "\n".join(line for line, in rows(db, f"EXPLAIN {query}"))
    assert all(step in plan for step in ("Aggregate", "Hash join", "Source sa: SELECT", "sb: "))
    assert "Filter" not in plan
    assert "; 1 rows in" in rows(db, f"EXPLAIN ANALYZE {query}")[0][0]


def test_a_filter_that_is_never_true_reads_nothing(connect, tables):
    db = connect(**tables[1])
    assert rows(db, "SELECT * FROM (SELECT * FROM a, b) q WHERE 0 = 1") == []
    assert rows(db, "SELECT count(*) FROM a WHERE 0 = 1") == [(0,)]
    assert rows(db, "SELECT sum(rows_read) FROM gvds.sources") == [(0,)]


def test_an_unknown_function_goes_to_the_source_of_its_columns(connect, tables):
    oracle, files = tables
    db = connect(pg=oracle, sb=files["sb"])
    for join in ("sb.b JOIN pg.a ON a.id = b.k", "sb.b LEFT JOIN pg.a ON a.id = b.k"):
        query = f"SELECT b.id, quote_nullable(a.t) FROM {join} WHERE b.id < 60 ORDER BY 1"
        assert rows(db, query) == oracle.run(query.replace("sb.", "").replace("pg.", ""))


def test_writes_may_read_other_sources(connect, tables, sqlite):
    sqlite.run("CREATE TABLE c (id INTEGER PRIMARY KEY, k INTEGER)")
    db = connect(**tables[1], sc=sqlite)
    assert db.execute("INSERT INTO c SELECT id, k FROM a").rowcount == ROWS
    db.execute("DELETE FROM c WHERE id IN (SELECT k FROM b)")
    db.execute("UPDATE c SET k = (SELECT g FROM b WHERE b.id = c.id)")
    assert rows(db, "SELECT id, k FROM c ORDER BY id") == tables[0].run(
        "SELECT id, g FROM b WHERE NOT EXISTS (SELECT FROM b x WHERE x.k = b.id) ORDER BY id")


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mariadb", "mongodb", "redis"])
@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_a_small_side_sends_its_keys(connect, pairs, sqlite, kind, join):
    source, table = pairs(kind)
    sqlite.run("CREATE TABLE wanted (k TEXT)",
               "INSERT INTO wanted VALUES ('k7'), ('k7'), ('K8'), ('k900'), (NULL)")
    db = connect(s=source, w=sqlite)
    db.execute(f"INSERT INTO {table} (k, v) VALUES "
               + ",".join(f"('k{n}', 'v{n}')" for n in range(5000)))
    found = rows(db, f"SELECT v FROM wanted w {join} {table} t ON t.k = w.k ORDER BY v")
    assert found == [("v7",), ("v7",), ("v900",)] + [(None,)] * 2 * (join != "JOIN")
    assert rows(db, "SELECT rows_read FROM gvds.sources WHERE name = 's'") == [(2,)]


def test_a_long_list_of_parameters_is_hashed(connect, sqlite):
    sqlite.run("CREATE TABLE t (n int)", "INSERT INTO t VALUES (1), (50), (NULL)")
    db = connect(s=sqlite, options={"Pushdown": "off"})
    query = f"SELECT n IN ({', '.join('?' * 40)}) FROM t ORDER BY n"
    assert rows(db, query, *range(40)) == [(True,), (False,), (None,)]
    assert rows(db, query, None, *range(20, 59)) == [(None,), (True,), (None,)]
    assert "#1" in str(rows(db, "EXPLAIN " + query, *range(40)))
