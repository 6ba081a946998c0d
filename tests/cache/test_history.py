"""
Processes read and write at random, and every read is held to the promise of its setting.
GVDS_SEED and GVDS_HISTORY_SECONDS choose the operations and the length of each run.
"""

import multiprocessing
import os
import random
import time
from concurrent.futures import ProcessPoolExecutor

import pytest

from support.caching import KINDS, TOKENED_KINDS, Shelf
from support.history import (FIRST_VALUE, Client, History, Query, Read, Write, new_value,
                             violations)
from support.odbc import connection_string
from support.segments import private_segment

SEED = os.environ.get("GVDS_SEED", "1")
SECONDS = float(os.environ.get("GVDS_HISTORY_SECONDS", "1.2"))
LEASES_MS = [0, 60, 600_000]
KEYS = [f"k{number}" for number in range(8)]
WRITERS = len(LEASES_MS) + 1


@pytest.fixture(scope="module")
def pool():
    context = multiprocessing.get_context("spawn")
    with private_segment(), ProcessPoolExecutor(len(LEASES_MS), context) as pool:
        list(pool.map(time.sleep, [0.1] * len(LEASES_MS)))
        yield pool


def run_history(pool, source, options_of=lambda number: {}):
    """Returns the history of each lease's client, and the violations."""
    if source.kind == "sqlite":
        source.run("PRAGMA journal_mode = WAL")
    shelf = Shelf(source, dict.fromkeys(KEYS, FIRST_VALUE))
    first_rows = dict.fromkeys(KEYS, dict.fromkeys(shelf.columns, FIRST_VALUE))
    pause_s = 0.25 if source.kind == "opensearch" else 0.04
    running = []
    for number, lease_ms in enumerate(LEASES_MS):
        options = {"MaxStalenessMs": lease_ms} | options_of(number)
        client = Client(connection_string(options, s=source), shelf.name, shelf.key, shelf.columns,
                        KEYS, {key: first_rows[key] for key in KEYS[number::WRITERS]},
                        lease_ms / 1000, f"{SEED} {number}", pause_s,
                        needs_hits=bool(lease_ms) or source.kind in TOKENED_KINDS)
        running.append(pool.submit(client.run, SECONDS))
    chance, direct = random.Random(SEED), History()
    while not all(future.done() for future in running):
        key, value = chance.choice(KEYS[WRITERS - 1::WRITERS]), new_value(chance)
        start = time.monotonic()
        shelf.put(key, value)
        row = dict.fromkeys(shelf.columns, value)
        direct.writes.append(Write(key, row, start, time.monotonic(), is_direct=True))
        time.sleep(chance.expovariate(1 / pause_s))
    histories = [future.result() for future in running]
    print(*(f"{len(history.reads)} reads, {history.hits} hits, {len(history.writes)} writes;"
            for history in [*histories, direct]))
    return histories, list(violations(first_rows, [*histories, direct]))


@pytest.mark.parametrize("kind", KINDS)
def test_every_read_keeps_its_promise(pool, quiet_source, kind):
    histories, found = run_history(pool, quiet_source(kind))
    assert found[:3] == []
    assert [history.hits > 0 for history in histories] == [kind in TOKENED_KINDS, True, True]
    assert any(history.writes for history in histories)


def test_the_checker_catches_a_writer_that_does_not_invalidate(pool, sqlite, tmp_path):
    config = tmp_path / "gvds.conf"
    config.write_text(f'cache = {{ name = "{os.environ["GVDS_CACHE_NAME"]}apart"; size_mb = 8; }};')
    _, found = run_history(pool, sqlite, lambda number: {"Config": config} if number == 2 else {})
    assert found


@pytest.mark.parametrize("value, start, lease_s, is_direct, is_allowed", [
    ("old", 10.5, 0, False, True), ("new", 10.5, 0, False, True),  # during the write
    ("old", 11.1, 0, True, False), ("new", 9, 0, True, False),
    ("old", 12.9, 2, True, True), ("old", 13.1, 2, True, False),
    ("old", 11.1, 2, False, False), ("other", 10.5, 2, True, False), (None, 10.5, 2, True, False),
])
def test_the_checker_knows_the_promise(value, start, lease_s, is_direct, is_allowed):
    read = Read(Query("v", "k", "a", None), [("a", value)] * bool(value), start, start + 0.1,
                lease_s)
    history = History([Write("a", {"v": "new"}, 10, 11, is_direct)], [read])
    assert any(violations({"a": {"v": "old"}}, [history])) != is_allowed
