"""Runs one contender on one case, and checks that it did the work."""

import functools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import data, pgpool
from bench.cases import BARE, FDW, MARIADB_ODBC, NO_CACHE, OURS, PGPOOL, PSQLODBC, TABLE_LEVEL, Case
from support.odbc import BUILD, connection_string
from support.process import HOST, PASSWORD, USER, Server
from support.segments import private_segment

ARRAY_ROWS = 1000  # as in odbc_client.c
URLS = {
    "postgresql": "postgresql://{login}@{address}/bench",
    "mariadb": "mysql://{login}@{address}/bench",
    "mongodb": "mongodb://{login}@{address}/bench?authSource=admin",
    "redis": "redis://{login}@{address}",
    "opensearch": "elasticsearch+http://{address}",
}
PEER_DRIVERS = {"psqlODBC narrow": "psqlodbca.so", "psqlODBC wide": "psqlodbcw.so",
                MARIADB_ODBC: "libmaodbc.so"}
CACHE_KEYS: dict[str, dict[str, str]] = {
    "off": {"Cache": "off"}, "default": {}, "leased": {"MaxStalenessMs": "3600000"}}
# With Cache=off alone, writes would still invalidate.
CACHE_SETTINGS = {OURS: "", NO_CACHE: "size_mb = 0;", TABLE_LEVEL: 'invalidation = "table";'}


class WrongResult(Exception):
    """A contender failed, or did other work than the rest."""


@dataclass(frozen=True)
class Plan:
    table_rows: int
    warm_up: int
    count: int


@dataclass
class Sample:
    rate: float  # statements or rows a second
    peak_mb: float


def url(server: str, port: int) -> str:
    return URLS[server].format(login=f"{USER}:{PASSWORD}", address=f"{HOST}:{port}")


def register_peers(odbc_folder: Path) -> None:
    with open(odbc_folder / "odbcinst.ini", "a") as ini:
        for name, library in PEER_DRIVERS.items():
            ini.write(f"[{name}]\nDriver = {library}\nThreading = 0\n")


def odbc_string(contender: str, case: Case, port: int, scratch: Path) -> str:
    """No contender uses TLS. Each prepares on the server, but pgpool-II is faster without."""
    if contender in CACHE_SETTINGS:
        keys = CACHE_KEYS["off" if contender == NO_CACHE else case.cache]
        config = scratch / "gvds.conf"
        config.write_text(f"cache = {{ {CACHE_SETTINGS[contender]} }};\n")
        return connection_string(keys | {"Config": str(config)}, bench=url(case.server, port))
    login = f"Server={HOST};Port={port};UID={USER};PWD={PASSWORD}"
    if contender == MARIADB_ODBC:
        return f"Driver={MARIADB_ODBC};{login};Database=bench;Charset=utf8mb4"
    width = "wide" if "wide" in case.flags or case.client == "python" else "narrow"
    # Protocol=7.4-1 spares it a savepoint for each statement in a transaction.
    return (f"Driver={PSQLODBC} {width};{login};Database=bench{'_fdw' * (contender == FDW)};"
            f"SSLmode=disable;UseServerSidePrepare={int(contender != PGPOOL)};Protocol=7.4-1;"
            f"BatchSize={ARRAY_ROWS}")


def command(contender: str, case: Case, plan: Plan, port: int, scratch: Path) -> list[str]:
    sizes = [str(plan.table_rows), str(plan.warm_up), str(plan.count)]
    if case.client == "shell":
        return {
            OURS: [f"{BUILD}/gvds", "sql", "-s", f"bench={url(case.server, port)}", "-f", "csv"],
            "psql": ["psql", "-X", "--csv", f"{url(case.server, port)}?sslmode=disable", "-c"],
            "mariadb": ["mariadb", "--no-defaults", "--batch", "--quick", "--skip-ssl", f"-h{HOST}",
                        f"-P{port}", f"-u{USER}", f"-p{PASSWORD}", "bench", "-e"],
        }[contender] + [case.sql]
    if contender == BARE:
        place = {"redis": [str(port), PASSWORD], "mongodb": [url("mongodb", port), "items"],
                 "opensearch": [f"http://{HOST}:{port}", "items"]}
        return [f"{BUILD}/bench/bare_client", *sizes, case.server, *place[case.server]]
    program = ([sys.executable, "-m", "bench.python_client"] if case.client == "python"
               else [f"{BUILD}/bench/odbc_client"])
    return [*program, *sizes, odbc_string(contender, case, port, scratch), case.work, case.sql,
            case.flags]


def rows_per_operation(work: str, plan: Plan) -> int:
    return {"fetch": plan.table_rows, "insert-array": ARRAY_ROWS}.get(work, 1)


@functools.cache
def table_checksum(table_rows: int) -> int:
    return sum(map(data.row_checksum, range(table_rows)))


@functools.cache
def expected_checksum(work: str, plan: Plan) -> int:
    if work == "fetch":
        return plan.count * table_checksum(plan.table_rows)
    if work == "aggregate":
        return plan.count * (plan.table_rows + 999 + sum(range(plan.table_rows)))
    keys = (data.scattered_key(plan.table_rows, plan.warm_up + i) for i in range(plan.count))
    if work == "select":
        return sum(map(data.row_checksum, keys))
    if work == "look-up":
        return sum(data.name_checksum(data.name_of(key)) for key in keys)
    return plan.count * rows_per_operation(work, plan)


@functools.lru_cache(maxsize=2)  # each round of a contender prints the same text
def csv_checksum(text: str) -> int:
    checksum = 0
    for line in text.replace("\t", ",").splitlines()[1:]:
        key, quantity, price, name, created = line.split(",")
        hours, minutes, seconds = map(int, created[11:19].split(":"))
        checksum += (int(key) + int(quantity) + int(float(price) * 4) + data.name_checksum(name)
                     + hours * 3600 + minutes * 60 + seconds)
    return checksum


def restore(server: Server, table_rows: int, was_updated: bool = True) -> None:
    data.run(server, f"DELETE FROM items WHERE id >= {table_rows}",
             f"UPDATE items SET quantity = id % 1000 WHERE quantity < 0 AND {was_updated}",
             "VACUUM items" if server.name == "postgresql"
             else "SET GLOBAL innodb_max_purge_lag_wait = 0")  # waits for the purge


def has_written(server: Server, work: str, plan: Plan) -> bool:
    count = (plan.warm_up + plan.count) * rows_per_operation(work, plan)
    added = f"SELECT * FROM items WHERE id >= {plan.table_rows}"
    if work == "update":
        return data.run(server, "SELECT COUNT(*) FROM items WHERE quantity < 0") == [(count,)]
    if work == "delete":
        return not data.run(server, added)
    wanted = data.generated_rows(server, plan.table_rows, count)
    return data.run(server, f"SELECT COUNT(*) FROM ({added} INTERSECT {wanted}) t") == [(count,)]


def cache_hits(contender: str, port: int) -> int:
    if contender == PGPOOL:
        return pgpool.hits(port)
    stats = subprocess.check_output([f"{BUILD}/gvds", "cache", "stats", "--format=json"])
    return next(row["value"] for row in json.loads(stats) if row["figure"] == "hits")


@contextmanager
def checking_hits(contender: str, case: Case, plan: Plan, port: int) -> Iterator[None]:
    if case.cache == "off" or contender not in (OURS, PGPOOL):
        yield
        return
    before = cache_hits(contender, port)
    yield
    hits, count = cache_hits(contender, port) - before, plan.count * case.processes
    if hits < 0.99 * count if case.hits else hits > 0:
        raise WrongResult(f"{hits} hits in {count} timed statements")


def launch(command: list[str], output: int = subprocess.PIPE) -> "subprocess.Popen[str]":
    # A child of ours would report our own peak as its least, so GNU time stands between.
    return subprocess.Popen(["time", "--format=%M", *command], stdin=subprocess.PIPE, stdout=output,
                            stderr=subprocess.PIPE, text=True,
                            env=os.environ | {"LC_ALL": "C.UTF-8"})


def finish(client: "subprocess.Popen[str]") -> float:
    """Returns its peak, in MB."""
    assert client.stderr
    errors = client.stderr.read()
    if client.wait() != 0:
        raise WrongResult(errors.strip())
    return int(errors.split()[-1]) / 1024


def time_shell(command: list[str], output: Path) -> tuple[float, set[int], float]:
    with open(output, "w") as file:
        start = time.perf_counter()
        with launch(command, file.fileno()) as shell:
            peak_mb = finish(shell)
        seconds = time.perf_counter() - start
    return seconds, {csv_checksum(output.read_text())}, peak_mb


def time_clients(command: list[str], count: int) -> tuple[float, set[int], float]:
    """Starts them together, as client.h describes. Returns seconds, checksums and a peak in MB."""
    with ExitStack() as stack:
        clients: list[Any] = [stack.enter_context(launch(command)) for _ in range(count)]
        for client in clients:
            client.stdout.readline()
        start = time.perf_counter()
        for client in clients:
            client.stdin.close()
        lines = [client.stdout.readline().split() for client in clients]
        together_s = time.perf_counter() - start
        peak_mb = max(map(finish, clients))
    seconds = together_s if count > 1 else float(lines[0][0])
    return seconds, {int(line[1]) for line in lines}, peak_mb


def run(contender: str, case: Case, plan: Plan, server: Server, port: int, scratch: Path) -> Sample:
    """`server` holds the table, and the contender connects to `port`. Our cache starts empty."""
    writes = case.work in ("update", "insert", "delete", "insert-array")
    if case.work == "delete":
        rows = data.generated_rows(server, plan.table_rows, plan.warm_up + plan.count)
        data.run(server, f"INSERT INTO items {rows}")
    try:
        with private_segment(), checking_hits(contender, case, plan, port):
            words = command(contender, case, plan, port, scratch)
            seconds, checksums, peak_mb = (time_shell(words, scratch / "output")
                                           if case.client == "shell"
                                           else time_clients(words, case.processes))
        if checksums != {expected_checksum(case.work, plan)}:
            raise WrongResult("the checksum is wrong")
        if writes and not has_written(server, case.work, plan):
            raise WrongResult("the wrong rows were left in the table")
    except WrongResult as error:
        raise WrongResult(f"{contender}: {error}") from None
    finally:
        if writes:
            restore(server, plan.table_rows, was_updated=case.work == "update")
    done = case.processes * plan.count * rows_per_operation(case.work, plan)
    return Sample(done / seconds, peak_mb)
