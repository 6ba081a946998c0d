"""Measures GvdsSQL against its peers, and prints Markdown tables."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench import contenders, data, pgpool
from bench.cases import FDW, MIXES, NATIVE, PGPOOL, RACES, TRIPS, Case
from bench.mixed import Workload
from bench.races import Bench
from support import odbc
from support.process import Server
from support.programs import Missing
from support.segments import private_segment
from support.servers import ServerSet, scratch_servers

# These need no server, and print their own tables.
PROGRAMS = {"store/hit-rate": "cache_queues", "store/costs": "cache_store"}


def set_up(servers: ServerSet, cases: list[Case], table_rows: int) -> dict[str, Server]:
    needs_fdw = any(FDW in case.peers for case in cases)
    names = {case.server for case in cases} | ({"postgresql"} if needs_fdw else set())
    ready = {}
    for name, server in servers.start_all(sorted(names)).items():
        if isinstance(server, Missing):
            print(f"Skipping {name}: {server}", file=sys.stderr)
            continue
        print(f"Filling {name}...", file=sys.stderr)
        data.ensure_loaded(server, data.table_rows(name, table_rows))
        if name in NATIVE:  # an earlier run may have been interrupted
            contenders.restore(server, table_rows)
        ready[name] = server
    if needs_fdw:
        data.link_foreign_table(ready["postgresql"], ready["mariadb"].port)
    return ready


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("patterns", metavar="PATTERN", nargs="*", default=[""],
                        help="run the cases whose names hold one of these, such as point/mariadb")
    parser.add_argument("--list", action="store_true", help="only print the names of the cases")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in each table (%(default)s)")
    parser.add_argument("--statements", type=int, default=5000,
                        help="in a round of point statements or look-ups (%(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="for each case (%(default)s)")
    parser.add_argument("--seconds", type=float, default=4,
                        help="timed in a run of the mixed workload (%(default)s)")
    parser.add_argument("--servers", type=Path, metavar="DIR",
                        help="keep servers and data there, until `scripts/servers stop DIR`")
    options = parser.parse_args()
    if (options.rows < 1000 or options.statements < 10 or options.rounds < 1
            or options.seconds < 0.5):
        parser.error("the least sizes are --rows 1000, --statements 10, --rounds 1 and "
                     "--seconds 0.5")
    return options


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def report(options: argparse.Namespace, cases: list[Case], stack: ExitStack) -> bool:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gvds-bench-")))
    odbc.use_private_ini_files(scratch)
    contenders.register_peers(scratch)
    servers = set_up(ServerSet(options.servers) if options.servers
                     else stack.enter_context(scratch_servers()), cases, options.rows)
    if any(PGPOOL in case.peers for case in cases):
        servers["pgpool"] = stack.enter_context(pgpool.running(servers["postgresql"]))
    print(f"Tables of {options.rows:,} rows; medians of {options.rounds} rounds; {machine()}. "
          "Rates count statements, or rows for fetches and arrays.")
    bench = Bench(options, servers, scratch)
    workload = Workload(servers, options.rows, options.seconds, scratch)
    is_right = True
    for kind, print_table in ((RACES, bench.report_speeds), (TRIPS, bench.report_round_trips),
                              (MIXES, workload.report)):
        if chosen := [case for case in cases if case in kind and case.server in servers]:
            is_right &= print_table(chosen)
    return is_right


def main() -> int:
    options = parse_options()
    every_case = RACES + TRIPS + MIXES
    names = [name for name in (*(case.name for case in every_case), *PROGRAMS)
             if any(pattern in name for pattern in options.patterns)]
    if options.list or not names:
        print("\n".join(names) or "No case matches: see --list")
        return 0 if names else 2

    start = time.monotonic()
    with private_segment(), ExitStack() as stack:
        cases = [case for case in every_case if case.name in names]
        is_right = not cases or report(options, cases, stack)
        for program in filter(None, map(PROGRAMS.get, names)):
            print(flush=True)
            is_right &= subprocess.run([odbc.BUILD / "bench" / program]).returncode == 0
    print(f"Finished in {time.monotonic() - start:.0f} s", file=sys.stderr)
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
