"""`gvds cache`, and what `gvds check` says of the cache."""

import json

import pytest

from support.odbc import rows

pytestmark = pytest.mark.usefixtures("fresh_cache")


@pytest.fixture
def stats(gvds):
    return lambda: {row["figure"]: row["value"]
                    for row in json.loads(gvds("cache", "stats", "-f", "json").stdout)}


@pytest.fixture
def db(mariadb, connect):
    """Has three results under a lease, all of which a direct write has made stale."""
    mariadb.run("CREATE TABLE a AS SELECT 1 AS n", "CREATE TABLE `B.b` AS SELECT 1 AS n")
    db = connect(shop=mariadb, options={"MaxStalenessMs": 600_000})
    assert read(db) == [1, 1, 1]
    mariadb.run("UPDATE a SET n = 2", "UPDATE `B.b` SET n = 2")
    return db


def read(db):
    return [rows(db, statement)[0][0]
            for statement in ("select n from a", "select max(n) from a", 'select n from "B.b"')]


def test_stats_count_other_processes(db, stats):
    assert read(db) == [1, 1, 1]
    figures = stats()
    assert [figures[name] for name in ("hits", "misses", "stores", "entries")] == [3, 3, 3, 3]
    assert 0 < figures["bytes"] < figures["capacity_bytes"]


def test_clear_drops_everything(db, gvds, stats):
    assert gvds("cache", "clear").stdout == "Dropped 3 results\n"
    assert stats()["entries"] == 0
    assert read(db) == [2, 2, 2]


@pytest.mark.parametrize("table, said, after", [
    ("A", "Dropped 2 results\n", [2, 2, 1]),
    ('other."B.b"', "Dropped 1 result\n", [1, 1, 2]),
])
def test_clear_drops_one_table(db, gvds, mariadb, table, said, after):
    assert gvds("cache", "clear", "-s", f"other={mariadb.url}", table).stdout == said
    assert read(db) == after


@pytest.mark.parametrize("table, message", [
    ("absent", "42S02"), ('a, "B.b"', "one table"), ("a; drop table a", "error"), ("", "error")])
def test_clear_refuses_what_is_no_table(db, gvds, mariadb, table, message):
    assert message in gvds("cache", "clear", "-s", f"shop={mariadb.url}", table, status=1).stderr
    assert read(db) == [1, 1, 1]


@pytest.mark.parametrize("action", ["stats", "clear"])
def test_a_cache_that_is_off(gvds, home, action):
    (home["HOME"] / "off.conf").write_text("cache = { size_mb = 0; };")
    done = gvds("cache", action, "-c", "off.conf", "-s", "a=sqlite:a.db", status=1)
    assert "size_mb = 0" in done.stderr


def test_keygen_makes_private_keys_and_never_overwrites(gvds, home):
    usual, named = home["HOME"] / ".config/gvds/cache.key", home["HOME"] / "named.key"
    assert str(usual) in gvds("cache", "keygen").stdout
    gvds("cache", "keygen", "named.key")
    key = named.read_text()
    assert key != usual.read_text() and len(bytes.fromhex(key)) == 32
    assert (usual.stat().st_mode | named.stat().st_mode) & 0o077 == 0
    assert "named.key" in gvds("cache", "keygen", "named.key", status=1).stderr
    assert named.read_text() == key


def test_check_says_how_each_source_is_cached(gvds, home, postgresql, mariadb):
    def advice(keys):
        home["ODBCINI"].write_text(f"[d]\nDriver = GvdsSQL\nSource.p = {postgresql.url}\n"
                                   f"Source.m = {mariadb.url}\n{keys}\n")
        found = json.loads(gvds("check", "-d", "d", "-f", "json").stdout)
        return {row["source"]: row["cache"] for row in found}

    usual = advice("")
    assert usual["p"].startswith("cached, verified")
    assert usual["m"].startswith("not cached") and "max_staleness_ms" in usual["m"]
    assert advice("MaxStalenessMs = 750")["m"].startswith("cached, leased")
    assert "Cache" in advice("Cache = off")["p"]
