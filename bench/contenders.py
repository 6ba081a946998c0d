"""Runs one contender on one case, and checks that it did the work."""

import functools
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench import data
from bench.cases import BARE, FDW, MARIADB_ODBC, OURS, PSQLODBC, Case
from support.odbc import BUILD, connection_string
from support.process import HOST, PASSWORD, USER, Server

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


def odbc_string(contender: str, case: Case, port: int) -> str:
    """No contender uses TLS, and each prepares on the server."""
    if contender == OURS:
        return connection_string({"Cache": "off"}, bench=url(case.server, port))
    login = f"Server={HOST};Port={port};UID={USER};PWD={PASSWORD}"
    if contender == MARIADB_ODBC:
        return f"Driver={MARIADB_ODBC};{login};Database=bench;Charset=utf8mb4"
    width = "wide" if "wide" in case.flags or case.client == "python" else "narrow"
    # Protocol=7.4-1 spares it a savepoint for each statement in a transaction.
    return (f"Driver={PSQLODBC} {width};{login};Database=bench{'_fdw' * (contender == FDW)};"
            f"SSLmode=disable;UseServerSidePrepare=1;Protocol=7.4-1;BatchSize={ARRAY_ROWS}")


def command(contender: str, case: Case, plan: Plan, port: int) -> list[str]:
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
    return [*program, *sizes, odbc_string(contender, case, port), case.work, case.sql, case.flags]


def rows_per_operation(work: str, plan: Plan) -> int:
    return {"fetch": plan.table_rows, "insert-array": ARRAY_ROWS}.get(work, 1)


@functools.cache
def expected_checksum(work: str, plan: Plan) -> int:
    if work == "fetch":
        return plan.count * sum(map(data.row_checksum, range(plan.table_rows)))
    keys = (data.scattered_key(plan.table_rows, plan.warm_up + i) for i in range(plan.count))
    if work == "select":
        return sum(map(data.row_checksum, keys))
    if work == "look-up":
        return sum(data.name_checksum(data.name_of(key)) for key in keys)
    return plan.count * rows_per_operation(work, plan)


def csv_checksum(path: Path) -> int:
    checksum = 0
    with open(path) as lines:
        next(lines)
        for line in lines:
            key, quantity, price, name, created = re.split("[,\t]", line)
            hours, minutes, seconds = map(int, created[11:19].split(":"))
            checksum += (int(key) + int(quantity) + int(float(price) * 4) + data.name_checksum(name)
                         + hours * 3600 + minutes * 60 + seconds)
    return checksum


def restore(server: Server, table_rows: int) -> None:
    data.run(server, f"DELETE FROM items WHERE id >= {table_rows}",
             "UPDATE items SET quantity = id % 1000 WHERE quantity < 0",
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


def run(contender: str, case: Case, plan: Plan, server: Server, port: int, scratch: Path) -> Sample:
    """`server` holds the table, and the contender connects to `port`."""
    writes = case.work in ("update", "insert", "delete", "insert-array")
    if case.work == "delete":
        rows = data.generated_rows(server, plan.table_rows, plan.warm_up + plan.count)
        data.run(server, f"INSERT INTO items {rows}")
    try:
        with open(scratch / "output", "w") as output:
            start = time.perf_counter()
            # A child of ours would report our own peak as its least, so GNU time stands between.
            done = subprocess.run(["time", "--format=%M", *command(contender, case, plan, port)],
                                  stdout=output, stderr=subprocess.PIPE, text=True,
                                  env=os.environ | {"LC_ALL": "C.UTF-8"})
            seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise WrongResult(f"{contender} failed: {done.stderr.strip()}")
        if case.client == "shell":
            checksum = csv_checksum(scratch / "output")
        else:
            words = (scratch / "output").read_text().split()
            seconds, checksum = float(words[0]), int(words[1])
        if checksum != expected_checksum(case.work, plan):
            raise WrongResult(f"{contender} gave a wrong checksum")
        if writes and not has_written(server, case.work, plan):
            raise WrongResult(f"{contender} left the wrong rows in the table")
    finally:
        if writes:
            restore(server, plan.table_rows)
    return Sample(plan.count * rows_per_operation(case.work, plan) / seconds,
                  int(done.stderr.split()[-1]) / 1024)
