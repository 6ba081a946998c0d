"""Measures GvdsSQL against its peers, and prints Markdown tables."""

import argparse
import os
import re
import statistics
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from bench import contenders, data
from bench.cases import CASES, FDW, FETCH_MEMORY_MB, NATIVE, OURS, TITLES, Case
from bench.contenders import Plan, Sample, WrongResult
from support import odbc
from support.process import Server
from support.programs import Missing
from support.relay import Relay
from support.segments import private_segment
from support.servers import ServerSet, scratch_servers

TRIP_STATEMENTS = 100


@dataclass
class Bench:
    options: argparse.Namespace
    servers: dict[str, Server]
    scratch: Path
    has_failed: bool = False

    def plan(self, case: Case) -> Plan:
        rows = self.options.rows
        if case.work == "fetch":
            return Plan(rows, 0, 1)
        if case.work == "insert-array":
            return Plan(rows, 1, max(1, rows // 5 // contenders.ARRAY_ROWS))
        count = min(self.options.statements, rows // 2)
        return Plan(rows, count // 10, count)

    def run(self, contender: str, case: Case, plan: Plan, port: int = 0) -> Sample:
        server = self.servers[case.server]
        port = port or self.servers["postgresql" if contender == FDW else case.server].port
        return contenders.run(contender, case, plan, server, port, self.scratch)

    def race(self, case: Case) -> dict[str, list[Sample]]:
        """Contenders take turns, each round led by the next. A first round only warms caches."""
        names = [OURS, *case.peers]
        samples: dict[str, list[Sample]] = {name: [] for name in names}
        for _ in range(self.options.rounds + 1):
            for name in names:
                samples[name].append(self.run(name, case, self.plan(case)))
            names.append(names.pop(0))
        return {name: taken[1:] for name, taken in samples.items()}

    def round_trips(self, contender: str, case: Case) -> float:
        """The difference between two runs leaves out connecting and preparing."""
        totals = []
        for count in (TRIP_STATEMENTS, 2 * TRIP_STATEMENTS):
            with closing(Relay(self.servers[case.server].port)) as relay:
                self.run(contender, case, Plan(self.options.rows, 10, count), relay.port)
                totals.append(relay.round_trips)
        return (totals[1] - totals[0]) / TRIP_STATEMENTS

    def report_failure(self, case: Case, error: WrongResult) -> None:
        self.has_failed = True
        print_row(case.title, TITLES[case.server], "**failed**")
        print(f"{case.name}: {error}", file=sys.stderr)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def median_rate(samples: list[Sample]) -> float:
    return statistics.median(sample.rate for sample in samples)


def print_speed(case: Case, samples: dict[str, list[Sample]]) -> None:
    peak_mb = {name: max(sample.peak_mb for sample in taken) for name, taken in samples.items()}
    for peer, target in case.peers.items():
        ours, theirs = median_rate(samples[OURS]), median_rate(samples[peer])
        ratios = [a.rate / b.rate for a, b in zip(samples[OURS], samples[peer])]
        verdicts = [verdict(f"{target}x", ours / theirs >= target)] if target else []
        if target and case.work == "fetch":
            verdicts.append(verdict(f"{FETCH_MEMORY_MB} MB", peak_mb[OURS] < FETCH_MEMORY_MB))
        print_row(case.title, TITLES[case.server], f"{ours:,.0f}", peer, f"{theirs:,.0f}",
                  f"{ours / theirs:.2f}x ({min(ratios):.2f}-{max(ratios):.2f})",
                  f"{peak_mb[OURS]:.0f} / {peak_mb[peer]:.0f}", "; ".join(verdicts))


def report_speeds(bench: Bench, cases: list[Case]) -> None:
    print_heading("Work", "Source", f"{OURS}, per s", "Peer", "Peer, per s", "Ratio (range)",
                  "Peak MB, ours / peer's", "Target")
    for case in cases:
        try:
            print_speed(case, bench.race(case))
        except WrongResult as error:
            bench.report_failure(case, error)


def report_round_trips(bench: Bench, cases: list[Case]) -> None:
    print_heading("Round trips of a warm statement", "Source", "Autocommit on", "Autocommit off",
                  "Native driver, on / off", "Target")
    for case in cases:
        modes = [case, replace(case, flags=f"{case.flags},manual")]
        try:
            ours = [bench.round_trips(OURS, mode) for mode in modes]
            theirs = [bench.round_trips(NATIVE[case.server], mode)
                      for mode in modes if case.server in NATIVE]
            print_row(case.title, TITLES[case.server], *(f"{trips:.2f}" for trips in ours),
                      " / ".join(f"{trips:.2f}" for trips in theirs), verdict("1", max(ours) <= 1))
        except WrongResult as error:
            bench.report_failure(case, error)


def set_up(servers: ServerSet, cases: list[Case], table_rows: int) -> dict[str, Server]:
    needs_fdw = any(FDW in case.peers for case in cases)
    names = {case.server for case in cases} | ({"postgresql"} if needs_fdw else set())
    ready = {}
    for name, server in servers.start_all(sorted(names)).items():
        if isinstance(server, Missing):
            print(f"Skipping {name}: {server}", file=sys.stderr)
            continue
        print(f"Filling {name}...", file=sys.stderr)
        data.ensure_loaded(server, table_rows)
        if name in NATIVE:  # an earlier run may have been interrupted
            contenders.restore(server, table_rows)
        ready[name] = server
    if needs_fdw:
        data.link_foreign_table(ready["postgresql"], ready["mariadb"])
    return ready


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("patterns", metavar="PATTERN", nargs="*", default=[""],
                        help="run the cases whose names hold one of these, such as point/mariadb")
    parser.add_argument("--list", action="store_true", help="only print the names of the cases")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in each table (%(default)s)")
    parser.add_argument("--statements", type=int, default=5000,
                        help="in a round of point statements or look-ups (%(default)s)")
    parser.add_argument("--rounds", type=int, default=5, help="for each case (%(default)s)")
    parser.add_argument("--servers", type=Path, metavar="DIR",
                        help="keep servers and data there, until `scripts/servers stop DIR`")
    options = parser.parse_args()
    if options.rows < 1000 or options.statements < 10 or options.rounds < 1:
        parser.error("the least sizes are --rows 1000, --statements 10 and --rounds 1")
    return options


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def main() -> int:
    options = parse_options()
    counted = [replace(case, group="trips") for case in CASES if case.group in ("point", "lookup")]
    cases = [case for case in CASES + counted
             if any(pattern in case.name for pattern in options.patterns)]
    if options.list or not cases:
        print("\n".join(case.name for case in cases) or "No case matches: see --list")
        return 0 if cases else 2

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gvds-bench-")))
        stack.enter_context(private_segment())
        odbc.use_private_ini_files(scratch)
        contenders.register_peers(scratch)
        servers = (ServerSet(options.servers) if options.servers
                   else stack.enter_context(scratch_servers()))
        bench = Bench(options, set_up(servers, cases, options.rows), scratch)
        cases = [case for case in cases if case.server in bench.servers]
        print(f"Tables of {options.rows:,} rows; medians of {options.rounds} rounds; {machine()}. "
              "Rates count statements, or rows for fetches and arrays.")
        if timed := [case for case in cases if case.group != "trips"]:
            report_speeds(bench, timed)
        if counted := [case for case in cases if case.group == "trips"]:
            report_round_trips(bench, counted)
    return int(bench.has_failed)


if __name__ == "__main__":
    sys.exit(main())
