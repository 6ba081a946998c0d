"""Skewed reads among evenly spread updates, from many threads, over a wide-area link."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import contenders, data
from bench.cases import FDW, OURS, POINT_STATEMENTS, TABLE_LEVEL, Case
from bench.contenders import WrongResult
from bench.tables import print_failure, print_heading, print_row, verdict
from support.odbc import BUILD
from support.process import Server
from support.segments import private_segment

ROUND_TRIP_MS, MB_PER_S = 20, 14
KEYS = 10_000


@dataclass
class Latency:
    read_ms: float
    overall_ms: float


@contextmanager
def wide_area_link(server: Server) -> Iterator[int]:
    """The port of a relay in front of the server."""
    command = [f"{BUILD}/bench/delay_relay", str(server.port), str(ROUND_TRIP_MS), str(MB_PER_S)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:
        assert relay.stdout
        yield int(relay.stdout.readline())


@dataclass
class Workload:
    servers: dict[str, Server]
    table_rows: int
    seconds: float
    scratch: Path

    def run(self, contender: str, case: Case, port: int) -> Latency:
        # Only narrow invalidation keeps entries for long enough to need time to settle.
        warm_up_s = self.seconds * (2 if contender == OURS else 0.3)
        numbers = (min(KEYS, self.table_rows), warm_up_s, self.seconds, case.update_percent)
        with private_segment():
            done = subprocess.run([f"{BUILD}/bench/odbc_client", "mixed", *map(str, numbers),
                                   contenders.odbc_string(contender, case, port, self.scratch),
                                   case.sql, POINT_STATEMENTS["update"]],
                                  capture_output=True, text=True)
        contenders.restore(self.servers[case.server], self.table_rows)
        if done.returncode != 0:
            raise WrongResult(f"{contender} failed: {done.stderr.strip()}")
        reads, read_s, updates, update_s = map(float, done.stdout.split())
        if not reads:
            raise WrongResult(f"{contender} finished no read: raise --seconds")
        return Latency(1000 * read_s / reads, 1000 * (read_s + update_s) / (reads + updates))

    def print_case(self, case: Case, port: int) -> None:
        ours, table = self.run(OURS, case, port), self.run(TABLE_LEVEL, case, port)
        fdw = self.run(FDW, case, self.servers["postgresql"].port)
        ratios = (ours.read_ms / table.read_ms, ours.overall_ms / fdw.overall_ms)
        print_row(case.title,
                  *(f"{each.read_ms:.2f} / {each.overall_ms:.2f}" for each in (ours, table, fdw)),
                  *(f"{ratio:.2f}x ({verdict('0.5x', ratio <= 0.5)})" for ratio in ratios))

    def report(self, cases: list[Case]) -> bool:
        print_heading(f"Mean ms, reads / overall; {ROUND_TRIP_MS} ms link to MariaDB", OURS,
                      TABLE_LEVEL, FDW, f"Reads, against {TABLE_LEVEL}", f"Overall, against {FDW}")
        is_right = True
        with wide_area_link(self.servers["mariadb"]) as port:
            data.link_foreign_table(self.servers["postgresql"], port)
            for case in cases:
                try:
                    self.print_case(case, port)
                except WrongResult as error:
                    print_failure(case.name, error)
                    is_right = False
        return is_right
