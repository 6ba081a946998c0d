"""What must not be kept, and who must not be given what was."""

import os
import time
from pathlib import Path

import pyodbc
import pytest

from support.caching import KINDS, LEASED, Shelf, figure, hit, miss, read, verdict, warm
from support.odbc import fails, rows

pytestmark = pytest.mark.usefixtures("fresh_cache")

ANYWHERE = {
    "SELECT random() FROM shelf": "volatile",
    "SELECT v, now() FROM shelf": "volatile",
    "SELECT v FROM shelf WHERE current_date > DATE '2020-01-01'": "volatile",
    "SELECT v FROM shelf ORDER BY random()": "volatile",
    "SELECT v FROM shelf LIMIT CAST(random() AS int) + 1": "volatile",
    "SELECT (SELECT random() FROM shelf) FROM shelf": "volatile",
    "SELECT a.v FROM shelf a JOIN shelf b ON random() < 2": "volatile",
    "SELECT sum(random()) FROM shelf": "volatile",
    "WITH w AS (SELECT {fn NOW()} AS t) SELECT t FROM w, shelf": "volatile",
    "SELECT v FROM shelf UNION ALL SELECT CAST(localtime AS text)": "volatile",
    "SELECT age(TIMESTAMP '2020-01-01 00:00') IS NULL FROM shelf": "volatile",
    "SELECT v FROM shelf FOR UPDATE": "locks rows",
    "SELECT executions FROM shelf, gvds.statements": "can change without a write",
    "SELECT * FROM native('s', 'SELECT v FROM shelf')": "native text",
}


def assert_never_cached(db, statement, reason="can change without a write"):
    for _ in range(3):
        miss(db, statement)
    assert reason in verdict(db, statement), statement


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "sqlite"])
def test_statements_that_are_never_cached(make_source, connect, kind):
    Shelf(source := make_source(kind), {"a": "ash"})
    db = connect(s=source, options=LEASED)
    warm(db, "SELECT v FROM shelf")
    for statement, reason in ANYWHERE.items():
        assert_never_cached(db, statement, reason)


UNSTEADY = {
    "postgresql": [
        "CREATE SEQUENCE numbers",
        "CREATE VIEW counted AS SELECT nextval('numbers')",
        "CREATE VIEW last AS SELECT last_value FROM numbers",
        "CREATE VIEW dated AS SELECT current_timestamp",
        "CREATE VIEW dated_twice AS SELECT * FROM dated",
        "CREATE VIEW parsed AS SELECT CAST(v AS date) FROM (VALUES ('today')) AS t (v)",
        "CREATE VIEW drawn AS SELECT k FROM shelf WHERE random() < 2",
        "CREATE VIEW sampled AS SELECT k FROM shelf TABLESAMPLE BERNOULLI (50)",
        "CREATE FUNCTION clock() RETURNS timestamptz STABLE LANGUAGE sql AS 'SELECT now()'",
        "CREATE VIEW called AS SELECT clock()",
        "CREATE VIEW watched AS SELECT count(*) FROM pg_stat_activity",
        "CREATE EXTENSION file_fdw", "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
        "CREATE FOREIGN TABLE abroad (k text) SERVER files OPTIONS (filename 'PG_VERSION')",
        "CREATE VIEW via_abroad AS SELECT * FROM abroad",
        "CREATE TABLE mixed (k text)", "ALTER FOREIGN TABLE abroad INHERIT mixed"],
    "mariadb": [
        "CREATE SEQUENCE numbers",
        "CREATE VIEW counted AS SELECT nextval(numbers) AS n",
        "CREATE VIEW dated AS SELECT now() AS t",
        "CREATE TABLE aging (n int, t datetime AS (now()) VIRTUAL)"],
    "sqlite": [
        "CREATE VIEW dated AS SELECT datetime('now') AS t",
        "CREATE VIEW dated_twice AS SELECT * FROM dated",
        "CREATE VIEW stamped AS SELECT current_timestamp AS t",
        "CREATE VIEW drawn AS SELECT k FROM shelf WHERE random() <> 0"],
}
SYSTEM_TABLES = {"postgresql": ["pg_catalog.pg_locks"], "sqlite": [],
                 "mariadb": ["information_schema.processlist"]}


@pytest.mark.parametrize("kind", UNSTEADY)
def test_tables_that_change_without_a_write(make_source, connect, kind):
    Shelf(source := make_source(kind), {"a": "ash"})
    source.run(*UNSTEADY[kind])
    db = connect(s=source, options=LEASED)
    tables = [table.table_name for table in db.cursor().tables(tableType="TABLE,VIEW").fetchall()
              if table.table_cat == "s" and table.table_name != "shelf"]
    assert "dated" in tables
    for table in tables + SYSTEM_TABLES[kind]:
        assert_never_cached(db, f"SELECT count(*) FROM {table}")


def test_a_view_that_starts_to_read_the_clock(quiet_source, connect):
    source = quiet_source("postgresql")
    source.run("CREATE VIEW v AS SELECT 'fixed'::text AS t")
    db = connect(s=source)
    assert warm(db, "SELECT t FROM v") == [("fixed",)]
    source.run("CREATE OR REPLACE VIEW v AS SELECT clock_timestamp()::text AS t")
    assert len({rows(db, "SELECT t FROM v")[0] for _ in range(10)}) == 10


@pytest.mark.parametrize("kind, text", [
    ("sqlite", "CREATE TEMP TABLE shelf AS SELECT ''mine'' AS v"), ("postgresql", "SELECT hide()")])
def test_a_temporary_table_that_hides_a_cached_one(make_source, connect, kind, text):
    Shelf(source := make_source(kind), {"a": "shared"})
    if kind == "postgresql":
        source.run("CREATE FUNCTION hide() RETURNS void LANGUAGE sql AS "
                   "$$ CREATE TEMP TABLE shelf AS SELECT 'mine' AS v $$")
    db, other = (connect(s=source, options=LEASED) for _ in range(2))
    warm(other, "SELECT v FROM shelf")
    db.execute(f"SELECT * FROM native('s', '{text}')")
    assert_never_cached(db, "SELECT v FROM shelf", "on this connection")
    assert warm(other, "SELECT v FROM shelf") == [("shared",)]


def test_a_redis_value_is_not_served_past_its_expiry(redis, connect, sqlite):
    sqlite.run("CREATE TABLE wanted (k text)", "INSERT INTO wanted VALUES ('brief'), ('lasting')")
    db = connect(r=redis, s=sqlite, options=LEASED)
    statements = ["SELECT k FROM db0 WHERE k IN ('brief', 'lasting')", "SELECT k FROM db0",
                  "SELECT k FROM db0 WHERE v = '1'", "SELECT k FROM wanted JOIN db0 USING (k)",
                  "SELECT k FROM wanted w WHERE (SELECT v FROM db0 WHERE k = w.k LIMIT 1) = '1'"]
    rows(db, "SELECT 1 FROM wanted, db0 WHERE false")
    redis.client.set("lasting", 1)
    redis.client.set("brief", 1, px=700)
    for statement in statements:
        assert warm(db, statement) == [("brief",), ("lasting",)]
    assert warm(db, "SELECT count(*) FROM db0") == [(2,)]
    while redis.client.exists("brief"):
        time.sleep(0.001)
    for statement in statements:
        assert miss(db, statement) == [("lasting",)]
    assert miss(db, "SELECT count(*) FROM db0") == [(1,)]


BEADS = 60_000
FILL = {"postgresql": f"SELECT n, repeat('x', 200) FROM generate_series(1, {BEADS}) n",
        "mariadb": f"SELECT seq, repeat('x', 200) FROM seq_1_to_{BEADS}"}


@pytest.mark.parametrize("kind", FILL)
def test_a_result_that_was_cut_or_left_is_not_kept(make_source, relay, connect, kind):
    source = make_source(kind)
    source.run("CREATE TABLE bead (id int PRIMARY KEY, pad char(200))",
               f"INSERT INTO bead {FILL[kind]}")
    link = relay(source)
    db = connect(s=link, options=LEASED)
    statement = "SELECT id, pad FROM bead"
    verdict(db, statement)
    stores = figure(db, "stores")
    for size_bytes in (1 << 20, 10 << 20):
        link.cut_after(size_bytes)
        with fails("08S01"):
            rows(db, statement)
    with db.execute(statement) as left:
        left.fetchone()
    left.close()
    assert figure(db, "stores") == stores
    assert len(rows(db, statement)) == BEADS
    link.reset()
    assert sorted(key for key, _ in rows(db, statement)) == list(range(1, BEADS + 1))
    assert link.round_trips == 0


@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_an_error_is_not_kept(postgresql, connect, pushdown):
    postgresql.run("CREATE TABLE t AS SELECT generate_series(5000, 0, -1) AS n")
    db = connect(s=postgresql, options=LEASED | {"Pushdown": pushdown})
    for _ in range(2):
        with fails("22012"):
            rows(db, "SELECT 1 / n FROM t")


def test_parameters_that_differ_have_their_own_entries(sqlite, connect):
    Shelf(sqlite, {"a": "ash"})
    db = connect(s=sqlite, options=LEASED)
    sets = [("ab", "c"), ("a", "bc"), ("", "abc"), (None, "abc"), ("abc", None), ("1", "2"), (1, 2),
            (1.5, 2), (0.0, 2), (-0.0, 2), (True, 2), (b"ab", b"c")]
    statement = "SELECT CAST(? AS text), CAST(? AS text) FROM shelf"
    results = [miss(db, statement, *params) for params in sets]
    assert [hit(db, statement, *params) for params in sets] == results


@pytest.mark.parametrize("kind", ["mariadb", "mysql"])
def test_one_user_is_not_served_anothers_result(make_source, connect, kind):
    north, south = make_source(kind), make_source(kind)
    for source, cash in ((north, 11), (south, 22)):
        source.run("CREATE TABLE till (cash int)", f"INSERT INTO till VALUES ({cash})")
    n, s = (connect(s=source, options=LEASED) for source in (north, south))
    assert warm(n, "SELECT cash FROM till") == [(11,)]
    assert miss(s, "SELECT cash FROM till") == [(22,)]
    assert warm(n, f"SELECT cash FROM {north.name}.till") == [(11,)]
    with pytest.raises(pyodbc.ProgrammingError):
        rows(s, f"SELECT cash FROM {north.name}.till")


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "mongodb", "redis"])
def test_a_wrong_password_is_served_nothing(make_source, connect, kind):
    shelf = Shelf(source := make_source(kind), {"a": "ash"})
    anonymous = source.url_with(user="", password="")
    statement = shelf.sql("SELECT v FROM {t}")
    warm(connect(s=anonymous, options=LEASED | {"UID": source.user, "PWD": source.password}),
         statement)
    with fails("28000"):
        rows(connect(s=anonymous, options=LEASED | {"UID": source.user, "PWD": "no"}), statement)


def test_the_environment_cannot_borrow_anothers_result(make_source, other_process, monkeypatch):
    first, second = (Shelf(make_source("postgresql"), {"a": v}).source for v in ("one", "two"))
    second.run("CREATE SCHEMA aside", "CREATE TABLE aside.shelf AS SELECT 'three' AS v")
    for database, options, expected in [(first.name, "", "one"), (second.name, "", "two"),
                                        (second.name, "-c search_path=aside", "three")]:
        monkeypatch.setenv("PGDATABASE", database)
        monkeypatch.setenv("PGOPTIONS", options)
        process = other_process(s=first.url_with(path=""), options=LEASED)
        assert process.rows("SELECT v FROM shelf") == [(expected,)]


def test_a_relative_path_is_not_taken_for_anothers_file(make_source, connect, monkeypatch):
    for value in ("one", "two"):
        path = Path(Shelf(make_source("sqlite"), {"a": value}).source.path)
        path.rename(path.with_name("same.db"))
        monkeypatch.chdir(path.parent)
        assert read(connect(s="sqlite:same.db", options=LEASED), "SELECT v FROM shelf") == (
            [(value,)], False)


def test_the_segment_is_private_and_holds_no_password(fresh_cache, make_source, connect):
    sources = [make_source(kind) for kind in KINDS]
    for source in sources:
        shelf = Shelf(source, {"a": f"in {source.kind}"})
        warm(connect(s=source, options=LEASED), shelf.sql("SELECT v FROM {t}"))
    (segment,) = Path(f"/dev/shm/gvds-{os.geteuid()}").glob(f"{fresh_cache}.v*")
    assert segment.stat().st_mode & 0o777 == 0o600
    contents = segment.read_bytes()
    assert all(f"in {source.kind}".encode() in contents for source in sources)
    assert sources[0].password.encode() not in contents
