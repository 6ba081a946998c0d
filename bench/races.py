"""Compares the rates of contenders, and counts their round trips."""

import argparse
import statistics
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from bench import contenders, data
from bench.cases import FDW, FETCH_MEMORY_MB, NATIVE, OURS, PGPOOL, TITLES, Case
from bench.contenders import Plan, Sample, WrongResult
from bench.tables import print_failure, print_heading, print_row, verdict
from support.process import Server
from support.relay import Relay

TRIP_STATEMENTS = 100
HOT_KEYS = 1000


@dataclass
class Bench:
    options: argparse.Namespace
    servers: dict[str, Server]
    scratch: Path

    def plan(self, contender: str, case: Case) -> Plan:
        """Slow contenders get less to do, and fast ones more, to keep runs of a useful length."""
        rows = data.table_rows(case.server, self.options.rows)
        count = min(self.options.statements, rows // 2)
        if case.hits and case.work == "select":
            return Plan(HOT_KEYS, 2 * HOT_KEYS, count * (50 if contender == OURS else 2))
        if case.hits and contender == OURS:
            return Plan(rows, 3, count if case.work == "aggregate" else 5)
        if case.work in ("fetch", "aggregate"):
            return Plan(rows, 0, 1) if case.work == "fetch" else Plan(rows, 1, 3)
        if case.work == "insert-array":
            return Plan(rows, 1, max(1, rows // 5 // contenders.ARRAY_ROWS))
        if case.label.startswith("non-key"):
            rows = min(rows, data.SMALL_TABLE_ROWS)
            count = min(count, rows // 2)
        if contender == FDW or case.server == "opensearch":
            count //= 4
        return Plan(rows, count // 10, count)

    def run(self, contender: str, case: Case, plan: Plan, port: int = 0) -> Sample:
        front = {FDW: "postgresql", PGPOOL: "pgpool"}.get(contender, case.server)
        return contenders.run(contender, case, plan, self.servers[case.server],
                              port or self.servers[front].port, self.scratch)

    def race(self, case: Case) -> dict[str, list[Sample]]:
        """Contenders take turns, each round led by the next."""
        names = [OURS, *case.peers]
        samples: dict[str, list[Sample]] = {name: [] for name in names}
        if case.server == "opensearch":  # or the first contender would pay for the JVM's warm-up
            for name in names * 3:
                self.run(name, case, self.plan(name, case))
        # It takes more rounds to tell a difference of 3% from noise.
        for _ in range(self.options.rounds * (3 if case.group == "miss" else 1)):
            for name in names:
                samples[name].append(self.run(name, case, self.plan(name, case)))
            names.append(names.pop(0))
        return samples

    def round_trips(self, contender: str, case: Case) -> float:
        """The difference between two runs leaves out connecting and preparing."""
        totals = []
        for count in (TRIP_STATEMENTS, 2 * TRIP_STATEMENTS):
            with closing(Relay(self.servers[case.server].port)) as relay:
                plan = replace(self.plan(contender, case), count=count)
                self.run(contender, case, plan, relay.port)
                totals.append(relay.round_trips)
        return (totals[1] - totals[0]) / TRIP_STATEMENTS

    def report_speeds(self, cases: list[Case]) -> bool:
        print_heading("Work", "Source", f"{OURS}, per s", "Peer", "Peer, per s", "Ratio (range)",
                      "Peak MB, ours / peer's", "Target")
        is_right = True
        for case in cases:
            try:
                print_speed(case, self.race(case))
            except WrongResult as error:
                print_failure(case.name, error)
                is_right = False
        return is_right

    def print_round_trips(self, case: Case) -> None:
        modes = [case, replace(case, flags=f"{case.flags},manual")]
        ours = [self.round_trips(OURS, mode) for mode in modes]
        theirs = [self.round_trips(NATIVE[case.server], mode)
                  for mode in modes if case.server in NATIVE and not case.hits]
        most = 0 if case.cache == "leased" else 1
        print_row(case.title, TITLES[case.server], *(f"{trips:.2f}" for trips in ours),
                  " / ".join(f"{trips:.2f}" for trips in theirs),
                  verdict(str(most), max(ours) <= most))

    def report_round_trips(self, cases: list[Case]) -> bool:
        print_heading("Round trips of a warm statement", "Source", "Autocommit on",
                      "Autocommit off", "Native driver, on / off", "Target")
        is_right = True
        for case in cases:
            try:
                self.print_round_trips(case)
            except WrongResult as error:
                print_failure(case.name, error)
                is_right = False
        return is_right


def median_rate(samples: list[Sample]) -> float:
    return statistics.median(sample.rate for sample in samples)


def print_speed(case: Case, samples: dict[str, list[Sample]]) -> None:
    peak_mb = {name: max(sample.peak_mb for sample in taken) for name, taken in samples.items()}
    for peer, target in case.peers.items():
        ours, theirs = median_rate(samples[OURS]), median_rate(samples[peer])
        ratios = [a.rate / b.rate for a, b in zip(samples[OURS], samples[peer])]
        verdicts = [verdict(f"{target:g}x", ours / theirs >= target)] if target else []
        if target and case.group == "fetch":
            verdicts.append(verdict(f"{FETCH_MEMORY_MB} MB", peak_mb[OURS] < FETCH_MEMORY_MB))
        print_row(case.title, TITLES[case.server], f"{ours:,.0f}", peer, f"{theirs:,.0f}",
                  f"{ours / theirs:.2f}x ({min(ratios):.2f}-{max(ratios):.2f})",
                  f"{peak_mb[OURS]:.0f} / {peak_mb[peer]:.0f}", "; ".join(verdicts))
