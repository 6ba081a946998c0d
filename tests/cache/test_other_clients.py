"""Clients that ask at the same time, dawdle, or die at the worst moment."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.caching import LEASED, UNCACHED, Shelf, hit, miss, read, wait_until, warm
from support.odbc import fails, rows

pytestmark = pytest.mark.usefixtures("fresh_cache")

ROWS = 40_000
WIDE = "SELECT id, pad FROM wide"
SLOW = "SELECT count(*) FROM wide"


@pytest.fixture
def wide(postgresql):
    """Holds more than the driver reads ahead of its client."""
    postgresql.run("CREATE TABLE wide AS SELECT id, repeat('x', 200) AS pad "
                   f"FROM generate_series(1, {ROWS}) id")
    return postgresql


def is_anyone_blocked(source):
    return source.run("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")


def start_a_fill_that_waits(source, process):
    """It goes on after source.run("COMMIT")."""
    process.rows(f"EXPLAIN {SLOW}")
    source.run("BEGIN", "LOCK TABLE wide")
    process.send(SLOW)
    wait_until(lambda: is_anyone_blocked(source))


@pytest.mark.parametrize("options", [LEASED, {}], ids=["leased", "verified"])
def test_identical_misses_fetch_once(quiet_source, relay, other_process, options):
    source = Shelf(quiet_source("postgresql"), {"a": "ash"}).source
    link = relay(source)
    processes = [other_process(s=link, options=options) for _ in range(4)]
    for number, process in enumerate(processes):
        process.rows(f"SELECT v, {number} FROM shelf")
    link.reset()
    link.delay_s = 0.3
    for process in processes:
        process.send("SELECT v FROM shelf WHERE v <> 'marker'")
    assert [process.receive() for process in processes] == [[("ash",)]] * 4
    assert link.sent.count(b"marker") == 1


def test_a_slow_reader_holds_up_nobody(wide, connect, other_process):
    db = connect(s=wide, options=LEASED)
    db.timeout = 20
    filling, reading = (other_process(s=wide, options=LEASED) for _ in range(2))
    filling.rows(WIDE, 1)
    filling.stop()
    assert len(rows(db, WIDE)) == ROWS
    reading.rows(WIDE, 1)
    reading.stop()
    assert len(hit(db, WIDE)) == ROWS
    db.execute("DELETE FROM wide WHERE id = 1")
    assert len(miss(db, WIDE)) == ROWS - 1


def test_a_hit_stays_whole_while_its_entry_is_dropped(wide, connect):
    db, writer = (connect(s=wide, options=LEASED) for _ in range(2))
    rows(db, WIDE)
    cursor = db.execute(WIDE)
    first = cursor.fetchone()
    writer.execute("UPDATE wide SET pad = repeat('y', 200)")
    assert {pad[0] for _, pad in warm(writer, WIDE)} == {"y"}
    assert [tuple(row) for row in [first, *cursor]] == [(n + 1, "x" * 200) for n in range(ROWS)]


@pytest.mark.parametrize("options", [LEASED, {}], ids=["leased", "verified"])
def test_a_result_that_a_write_overtook_is_not_served(wide, connect, options):
    db = connect(s=wide, options=options)
    cursor = db.execute(WIDE)
    cursor.fetchone()
    connect(s=wide).execute("DELETE FROM wide WHERE id = 1")
    assert len(cursor.fetchall()) == ROWS - 1
    assert len(rows(db, WIDE)) == ROWS - 1


@pytest.mark.parametrize("mishap", ["kill", "stop"])
def test_a_client_that_is_lost_in_a_fill_holds_up_nobody(wide, connect, other_process, mishap):
    db, lost = connect(s=wide, options=LEASED), other_process(s=wide, options=LEASED)
    db.timeout = 20
    start_a_fill_that_waits(wide, lost)
    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(rows, db, SLOW)
        time.sleep(0.05)
        getattr(lost, mishap)()
        wide.run("COMMIT")
        assert waiter.result() == [(ROWS,)]
    assert warm(db, SLOW) == [(ROWS,)]


def test_waiting_for_anothers_fill_times_out(wide, connect, other_process):
    db = connect(s=wide, options=LEASED)
    db.timeout = 1
    start_a_fill_that_waits(wide, other_process(s=wide, options=LEASED))
    with fails("HYT00"):
        rows(db, SLOW)
    wide.run("COMMIT")


def test_killed_clients_give_back_what_they_held(wide, connect, other_process, tmp_path):
    config = tmp_path / "gvds.conf"
    config.write_text("cache = { size_mb = 32; };")
    options = LEASED | {"Config": config}
    db = connect(s=wide, options=options)
    for number in range(1, 5):
        for is_cached in (False, True):
            victim = other_process(s=wide, options=options)
            victim.rows(WIDE, 1 if is_cached else ROWS * 3 // 4)
            victim.kill()
            assert is_cached or len(rows(db, WIDE)) == ROWS - number + 1
        assert len(hit(db, WIDE)) == ROWS - number + 1
        db.execute("DELETE FROM wide WHERE id = ?", number)


UPDATE = "UPDATE {t} SET v = 'new' WHERE {k} = 'a'"


@pytest.mark.parametrize("mishap", ["none", "kill"])
@pytest.mark.parametrize("kind, before, last", [
    *(pytest.param(kind, ["BEGIN", UPDATE], "COMMIT", id=kind)
      for kind in ("postgresql", "mariadb", "mongodb", "redis", "opensearch")),
    *(pytest.param(kind, [UPDATE.replace("new", "old")], UPDATE, id=f"{kind} autocommit")
      for kind in ("postgresql", "mariadb")),
    pytest.param("redis", ["SELECT * FROM native('s', 'GET a')"],
                 "SELECT * FROM native('s', 'SET a new')", id="redis native"),
])
def test_a_commit_in_flight_leaves_nothing_stale(make_source, relay, connect, other_process, kind,
                                                 before, last, mishap):
    shelf = Shelf(source := make_source(kind), {"a": "old"})
    link, statement = relay(source), shelf.sql("SELECT v FROM {t}")
    db, oracle = connect(s=source, options=LEASED), connect(s=source, options=UNCACHED)
    writer = other_process(s=link)
    for text in before:
        writer.rows(shelf.sql(text))
    warm(db, statement)
    link.freeze()
    writer.send(shelf.sql(last))
    wait_until(lambda: not read(db, statement)[1], timeout_s=5)
    time.sleep(0.05)  # for the request to reach the relay
    if mishap == "kill":
        writer.kill()
    for _ in range(3):
        assert rows(db, statement) == [("old",)]
    link.thaw()
    wait_until(lambda: rows(oracle, statement) == [("new",)], timeout_s=5)
    assert rows(db, statement) == [("new",)]
    if mishap == "none":
        writer.receive()
        assert warm(db, statement) == [("new",)]


def test_a_write_whose_link_was_lost_may_still_commit(postgresql, relay, connect):
    Shelf(postgresql, {"a": "old"})
    link, statement = relay(postgresql), "SELECT v FROM shelf"
    db, writer = connect(s=postgresql, options=LEASED), connect(s=link)
    postgresql.run("BEGIN", "SELECT FROM shelf FOR UPDATE")
    with ThreadPoolExecutor(1) as pool, fails("40003"):
        writing = pool.submit(writer.execute, "UPDATE shelf SET v = 'new'")
        wait_until(lambda: is_anyone_blocked(postgresql))
        link.cut()
        writing.result()
    for _ in range(3):
        assert rows(db, statement) == [("old",)]
    postgresql.run("COMMIT")
    wait_until(lambda: postgresql.run(statement) == [("new",)])
    assert rows(db, statement) == [("new",)]
