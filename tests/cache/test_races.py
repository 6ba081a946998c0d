"""
Verified hits against the moments at which a change token could lie. GVDS_RACE_SECONDS sets the
length of each race.
"""

import os
import random
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from pymongo import WriteConcern

from support import clients
from support.caching import Shelf, hit, miss, read, verdict, wait_until, warm
from support.odbc import fails, rows
from support.process import HOST, Server, free_port
from support.programs import debian_program

pytestmark = pytest.mark.usefixtures("fresh_cache")

SECONDS = float(os.environ.get("GVDS_RACE_SECONDS", "1.5"))


@contextmanager
def on_one_core(policy, *tasks):
    """
    Runs the tasks (0 is this thread) on the first core under a scheduling policy. The kernel may
    compare idle priority only within a session, and each PostgreSQL backend has its own, so readers
    also ask for real-time priority. Without the privilege, the race is only less severe.
    """
    def schedule(cores, policy):
        for task in tasks:
            os.sched_setaffinity(task, cores)
            with suppress(PermissionError):
                os.sched_setscheduler(task, policy | os.SCHED_RESET_ON_FORK,
                                      os.sched_param(os.sched_get_priority_min(policy)))

    cores = os.sched_getaffinity(os.getppid())
    schedule({min(cores)}, policy)
    try:
        yield
    finally:
        schedule(cores, os.SCHED_OTHER)


def race(db, statement, writers):
    """Each writer is a function that sets one row of the result to the trial's number."""
    chance, trial, deadline = random.Random(1), 0, time.monotonic() + SECONDS
    with ThreadPoolExecutor(len(writers)) as pool, on_one_core(os.SCHED_FIFO, 0):
        while trial < 3 or time.monotonic() < deadline:
            trial += 1
            writing = [pool.submit(writer, trial) for writer in writers]
            while not all(future.done() for future in writing):
                rows(db, statement)
                time.sleep(chance.uniform(0, 0.00015))
            for future in writing:
                future.result()
            expected = [(trial,)] * len(writers)
            assert rows(db, statement) == expected
            assert warm(db, statement) == expected
    print(f"{trial} trials")


POSTGRESQL_WRITES = {
    "update": "UPDATE t SET n = {n} WHERE id = {id}",
    "two-phase": "BEGIN; UPDATE t SET n = {n} WHERE id = {id}; PREPARE TRANSACTION 'race {id}'\n"
                 "COMMIT PREPARED 'race {id}'",
    "function": "CREATE OR REPLACE FUNCTION f{id}() RETURNS int IMMUTABLE LANGUAGE sql RETURN {n}",
}


@pytest.mark.parametrize("name", POSTGRESQL_WRITES)
def test_postgresql_with_starved_writers(quiet_source, connect, name):
    source, write = quiet_source("postgresql"), POSTGRESQL_WRITES[name]
    source.run("CREATE TABLE t AS SELECT id, 0 AS n FROM generate_series(0, 1) id",
               "ALTER TABLE t SET (autovacuum_enabled = off)",
               *(POSTGRESQL_WRITES["function"].format(id=key, n=0) for key in range(2)),
               "CREATE VIEW calls AS SELECT f0() AS n UNION ALL SELECT f1()")
    statement = f"SELECT n FROM {'calls' if name == 'function' else 't'}"
    rows(db := connect(s=source), statement)
    (readers,) = source.run("SELECT pid FROM pg_stat_activity WHERE datname = current_database() "
                            "AND application_name = 'GvdsSQL'")
    links = [clients.postgresql_client(source.port, source.name) for _ in range(2)]

    def writer(key):
        return lambda n: [links[key].cursor().execute(text)
                          for text in write.format(id=key, n=n).splitlines()]

    with (closing(links[0]), closing(links[1]), on_one_core(os.SCHED_FIFO, *readers),
          on_one_core(os.SCHED_IDLE, *(link.get_backend_pid() for link in links))):
        race(db, statement, [writer(0), writer(1)])


def test_mongodb_with_starved_writers(quiet_source, connect):
    source = quiet_source("mongodb_rs")
    source.client.t.insert_many([{"_id": key, "n": 0} for key in range(2)])
    links = [clients.mongodb_client(source.port) for _ in range(2)]

    def thread_of(link):
        name = f"conn{link.admin.command('hello')['connectionId']}\n"
        (task,) = (task for task in Path(f"/proc/{source.server.pid}/task").iterdir()
                   if (task / "comm").read_text() == name)
        return int(task.name)

    def writer(key):
        table = links[key][source.name].t.with_options(write_concern=WriteConcern(w=1))
        return lambda n: table.update_one({"_id": key}, {"$set": {"n": n}})

    with links[0], links[1], on_one_core(os.SCHED_IDLE, *map(thread_of, links)):
        race(connect(s=source), "SELECT n FROM t", [writer(0), writer(1)])


def test_sqlite_with_a_starved_writer(sqlite, connect):
    sqlite.run("PRAGMA journal_mode = WAL", "CREATE TABLE t (n int)", "INSERT INTO t VALUES (0)")

    def writer(n):
        with on_one_core(os.SCHED_IDLE, 0):
            sqlite.run(f"UPDATE t SET n = {n}")

    race(connect(s=sqlite), "SELECT n FROM t", [writer])


def test_a_write_between_two_requests_of_one_statement(quiet_source, relay, connect):
    source = quiet_source("postgresql")
    source.run("CREATE TABLE t AS SELECT 0 AS n")
    link = relay(source)
    db = connect(s=link, options={"Pushdown": "off"})
    statement = "SELECT n FROM t WHERE n < ? UNION ALL SELECT n FROM t"
    warm(db, statement, 5)
    link.reset()
    link.delay_s = 0.1
    with ThreadPoolExecutor(1) as pool:
        filling = pool.submit(rows, db, statement, 4)
        wait_until(lambda: link.round_trips)
        source.run("UPDATE t SET n = 1")
        filling.result()
    link.delay_s = 0
    assert rows(db, statement, 4) == [(1,), (1,)]


def test_changes_that_are_not_logged_rows(quiet_source, connect):
    source = quiet_source("postgresql")
    source.run("CREATE UNLOGGED TABLE t AS SELECT 1 AS n", "CREATE MATERIALIZED VIEW m AS TABLE t",
               f"CREATE ROLE {source.name} LOGIN PASSWORD '{source.password}'",
               f"GRANT SELECT ON t, m TO {source.name}")
    db = connect(s=source.url_with(user=source.name))
    statement = "SELECT n FROM t UNION ALL SELECT -n FROM m"
    for change in ("UPDATE t SET n = 2", "REFRESH MATERIALIZED VIEW m",
                   "TRUNCATE t"):
        before = warm(db, statement)
        source.run(change)
        assert before != miss(db, statement) == sorted(source.run(statement)), change
    warm(db, statement)
    source.run(f"REVOKE SELECT ON t FROM {source.name}")
    with fails("42000", "permission denied"):
        rows(db, statement)


def test_a_crash_that_empties_an_unlogged_table(quiet_source, connect):
    source = quiet_source("postgresql")
    source.run("SET synchronous_commit = on", "CREATE UNLOGGED TABLE t AS SELECT 1 AS n",
               "CHECKPOINT")
    db = connect(s=source)
    assert warm(db, "SELECT n FROM t") == [(1,)]
    bystander = clients.postgresql_client(source.port)
    os.kill(source.client.get_backend_pid(), signal.SIGKILL)
    select.select([bystander], [], [], 30)  # which the server tells of the crash
    source.server.wait_for(lambda: clients.postgresql_client(source.port)).close()
    assert miss(db, "SELECT n FROM t") == []


@pytest.fixture
def replicated(quiet_source):
    """A primary with a shelf, the URL of its streaming standby, and a cursor on the standby."""
    primary = Shelf(quiet_source("postgresql"), {"a": "0", "b": "0"}).source
    standby = Server("postgresql", primary.server.folder.with_name("standby"), free_port())
    standby.folder.mkdir()
    try:
        standby.run(debian_program("pg_basebackup", "postgresql-15"), "--pgdata=data", "--no-sync",
                    "--checkpoint=fast", "--write-recovery-conf", f"--dbname={primary.url}")
        standby.spawn(debian_program("postgres", "postgresql-15"), "-D", "data", "--fsync=off",
                      f"--listen_addresses={HOST}", f"--port={standby.port}",
                      "--unix_socket_directories=", "--max_connections=300",
                      "--max_prepared_transactions=20")
        client = standby.wait_for(lambda: clients.postgresql_client(standby.port, primary.name))
        with closing(client):
            yield primary, primary.url_with(port=standby.port), client.cursor()
    finally:
        standby.stop()


def test_a_streaming_standby(replicated, connect):
    primary, url, standby = replicated
    statement = "SELECT v FROM shelf"

    def replay(values):
        def has_arrived():
            standby.execute(f"{statement} ORDER BY k")
            return standby.fetchall() == values
        wait_until(has_arrived)
        return values

    db = connect(s=url)
    primary.run("SET synchronous_commit = on")
    assert verdict(db, statement).startswith("cached, verified")
    assert warm(db, statement) == [("0",), ("0",)]

    # The older transaction commits last, which does not move a standby's snapshot.
    with closing(clients.postgresql_client(primary.port, primary.name)) as older:
        older.cursor().execute("SET synchronous_commit = on; BEGIN; "
                               "UPDATE shelf SET v = '1' WHERE k = 'a'")
        primary.run("UPDATE shelf SET v = '2' WHERE k = 'b'")
        assert replay([("0",), ("2",)]) == miss(db, statement) == warm(db, statement)
        older.cursor().execute("COMMIT")
    assert replay([("1",), ("2",)]) == miss(db, statement) == warm(db, statement)

    # What the standby gave while it lagged is served neither later nor to the primary's clients.
    standby.execute("SELECT pg_wal_replay_pause()")
    wait_until(lambda: standby.execute("SELECT pg_get_wal_replay_pause_state()")
               or standby.fetchone() == ("paused",))
    writer = connect(s=primary)
    writer.execute("UPDATE shelf SET v = '3'")
    assert warm(db, statement) == hit(db, statement) == [("1",), ("2",)]
    assert read(writer, statement) == ([("3",), ("3",)], False)
    standby.execute("SELECT pg_wal_replay_resume()")
    assert replay([("3",), ("3",)]) == miss(db, statement)
