"""What a hit and a miss cost in round trips, and how fresh a hit is."""

import time

import pytest

from support.caching import (KINDS, LEASED, TOKENED_KINDS, UNCACHED, Shelf, figure, hit, miss, read,
                             verdict, warm)
from support.odbc import rows

pytestmark = pytest.mark.usefixtures("fresh_cache")

CONTENTS = {"a": "ash", "b": "birch", "c": "cedar"}
SCAN = "SELECT v FROM {t} WHERE v < 'c'"
REMOTE_KINDS = [kind for kind in KINDS if kind != "sqlite"]
REMOTE_TOKENED_KINDS = [kind for kind in TOKENED_KINDS if kind != "sqlite"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_leased_hit_asks_nothing_of_the_source(make_source, relay, connect, kind):
    shelf = Shelf(make_source(kind), CONTENTS)
    link = shelf.source if kind == "sqlite" else relay(shelf.source)
    requests = "SELECT requests FROM gvds.sources WHERE name = 's'"
    cases = [(shelf.sql("SELECT v FROM {t} WHERE {k} = ?"), ["a"], [("ash",)]),
             (shelf.sql("SELECT v FROM {t} WHERE {k} = ?"), ["b"], [("birch",)]),
             (shelf.sql("SELECT v FROM {t} WHERE {k} = ?"), ["z"], []),
             (shelf.sql("SELECT v FROM {t} WHERE {k} = 'c'"), [], [("cedar",)]),
             (shelf.sql("SELECT count(*) FROM {t}"), [], [(3,)])]
    filler = connect(s=link, options=LEASED)
    for statement, params, expected in cases:
        assert miss(filler, statement, *params) == expected
    for db in (filler, connect(s=link, options=LEASED, autocommit=False)):
        if kind != "sqlite":
            link.reset()
        before = rows(db, requests)
        for statement, params, expected in cases:
            assert hit(db, statement, *params) == expected
            cursor = db.cursor()
            for _ in range(3):
                assert [tuple(row) for row in cursor.execute(statement, *params)] == expected
            db.commit()
        assert rows(db, requests) == before
        assert kind == "sqlite" or (link.round_trips, link.connections, link.sent) == (0, 0, b"")


@pytest.mark.parametrize("kind", KINDS)
def test_a_direct_write_is_seen_when_the_lease_ends(make_source, connect, kind):
    shelf = Shelf(make_source(kind), CONTENTS)
    patient, strict = (connect(s=shelf.source, options={"MaxStalenessMs": ms})
                       for ms in (600_000, 50))
    warm(patient, shelf.sql(SCAN))
    shelf.put("a", "alder")
    time.sleep(0.05)
    assert hit(patient, shelf.sql(SCAN)) == [("ash",), ("birch",)]
    assert miss(strict, shelf.sql(SCAN)) == [("alder",), ("birch",)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_is_never_given_what_a_lease_kept(make_source, connect, kind):
    shelf = Shelf(make_source(kind), CONTENTS)
    warm(connect(s=shelf.source, options=LEASED), shelf.sql(SCAN))
    shelf.put("a", "alder")
    assert miss(connect(s=shelf.source), shelf.sql(SCAN)) == [("alder",), ("birch",)]


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("kind", REMOTE_TOKENED_KINDS)
def test_a_verified_hit_or_a_miss_is_one_round_trip(quiet_source, relay, connect, kind, autocommit):
    shelf = Shelf(quiet_source(kind), CONTENTS)
    link = relay(shelf.source)
    db = connect(s=link, autocommit=autocommit)
    statement = shelf.sql("SELECT v FROM {t} WHERE v < ?")
    warm(db, statement, "b")
    link.reset()
    assert miss(db, statement, "c") == [("ash",), ("birch",)]
    assert link.round_trips == 1
    for _ in range(5):
        link.reset()
        if read(db, statement, "c") == ([("ash",), ("birch",)], True):
            break
    else:
        pytest.fail("no hit")
    assert link.round_trips == 1
    assert shelf.name.encode() not in link.sent or kind == "opensearch"
    shelf.put("a", "alder")
    assert miss(db, statement, "c") == [("alder",), ("birch",)]


@pytest.mark.parametrize("kind", TOKENED_KINDS)
def test_one_unchanged_token_renews_all_of_a_sources_entries(quiet_source, connect, kind):
    shelf = Shelf(quiet_source(kind), CONTENTS)
    db = connect(s=shelf.source, options={"MaxStalenessMs": 400})
    statement = shelf.sql("SELECT v FROM {t} WHERE v < ?")

    def requests_after_the_lease():
        for bound in "abcde":
            warm(db, statement, bound)
        time.sleep(0.4)
        ((before,),) = rows(db, "SELECT requests FROM gvds.sources WHERE name = 's'")
        for bound in "abcde":
            rows(db, statement, bound)
        return rows(db, "SELECT requests - ? FROM gvds.sources WHERE name = 's'", before)[0][0]

    assert any(requests_after_the_lease() == 1 for _ in range(4))


@pytest.mark.parametrize("kind", REMOTE_KINDS)
def test_a_new_process_needs_no_round_trip(make_source, relay, connect, other_process, kind):
    shelf = Shelf(make_source(kind), CONTENTS)
    link = relay(shelf.source)
    statement = shelf.sql("SELECT * FROM {t} WHERE {k} = 'a'")
    expected = warm(connect(s=link, options=LEASED), statement)
    link.reset()
    assert other_process(s=link, options=LEASED).rows(statement) == expected
    assert (link.round_trips, link.connections) == (0, 0)


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "mongodb", "opensearch"])
def test_a_new_process_does_not_fetch_metadata_again(make_source, relay, other_process, kind):
    shelf = Shelf(make_source(kind), CONTENTS)
    link = relay(shelf.source)

    def round_trips(bound, options=None):
        link.reset()
        statement = shelf.sql(f"SELECT v FROM {{t}} WHERE v < '{bound}'")
        assert other_process(s=link, options=options).rows(statement) == [("ash",)]
        return link.round_trips

    first = round_trips("b")
    assert round_trips("ba") <= first - 2  # the list of tables, and the table's columns
    assert round_trips("bb", UNCACHED) >= first - 1


def test_each_source_of_a_join_keeps_its_own_promise(quiet_source, mariadb, connect, tmp_path):
    exact, lax = Shelf(quiet_source("postgresql"), CONTENTS), Shelf(mariadb, CONTENTS)
    config = tmp_path / "gvds.conf"
    config.write_text(f'sources = ({{ name = "p"; url = "{exact.source.url}"; }}, '
                      f'{{ name = "m"; url = "{mariadb.url}"; max_staleness_ms = 600000; }});')
    db = connect(options={"Config": config})
    join = (f"SELECT p.v, m.v FROM p.public.shelf p JOIN m.{mariadb.name}.shelf m USING (k) "
            "WHERE p.v < 'b'")
    assert warm(db, join) == [("ash", "ash")]
    lax.put("a", "aspen")
    exact.put("a", "alder")
    assert miss(db, join) == [("alder", "aspen")]


def test_the_figures_count_what_happened(sqlite, connect):
    shelf = Shelf(sqlite, CONTENTS)
    db = connect(s=sqlite, options=LEASED)
    names = ["hits", "misses", "invalidations", "entries"]
    before = [figure(db, name) for name in names]
    for key in "aaab":
        rows(db, "SELECT v FROM shelf WHERE k = ?", key)
    db.execute("DELETE FROM shelf WHERE k = 'a'")
    assert [figure(db, name) - was for name, was in zip(names, before)] == [2, 2, 1, 1]
    assert rows(db, "SELECT executions, cache_hits FROM gvds.statements WHERE statement = ?",
                shelf.sql("SELECT v FROM {t} WHERE k = ?")) == [(4, 2)]


@pytest.mark.parametrize("kind", KINDS)
def test_explain_tells_the_truth_and_names_the_setting(quiet_source, connect, kind):
    shelf = Shelf(quiet_source(kind), CONTENTS)
    scan, look_up = shelf.sql(SCAN), shelf.sql("SELECT v FROM {t} WHERE {k} = 'a'")
    db = connect(s=shelf.source)
    if kind in TOKENED_KINDS:
        assert verdict(db, scan).startswith("cached, verified")
        warm(db, scan)
        assert "look-up by key" in verdict(db, look_up)
    else:
        assert "no sound change token" in verdict(db, scan)
    uncached = look_up if kind in TOKENED_KINDS else scan
    assert "max_staleness_ms" in verdict(db, uncached)
    for _ in range(4):
        miss(db, uncached)
    leased, off = (connect(s=shelf.source, options=LEASED | more) for more in ({}, UNCACHED))
    assert verdict(leased, uncached).startswith("cached, leased")
    warm(leased, uncached)
    assert "Cache = off" in verdict(off, uncached)
    miss(off, uncached)
