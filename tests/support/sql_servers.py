"""What the tests of PostgreSQL, MariaDB and MySQL ask of those servers."""

import time
from collections.abc import Callable
from typing import Any

KINDS = ["postgresql", "mariadb", "mysql"]


def series(source: Any, count: int) -> str:
    """A table of the numbers `n` from 1 to `count`, in the source's own SQL."""
    if source.kind == "postgresql":
        return f"generate_series(1, {count}) AS series (n)"
    digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    places = range(len(str(count - 1)))
    number = " + ".join(f"p{place}.d * {10 ** place}" for place in places)
    tables = ", ".join(f"({digits}) p{place}" for place in places)
    return f"(SELECT 1 + {number} AS n FROM {tables} WHERE {number} < {count}) AS series"


def sleep_call(source: Any) -> str:
    """An integer expression that takes half a minute."""
    return "length(pg_sleep(30)::text)" if source.kind == "postgresql" else "sleep(30)"


def sessions(source: Any, busy: bool = False) -> list[int]:
    """The driver's sessions on the source, or just those that are running a statement."""
    if source.kind == "postgresql":
        query = ("SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
                 " AND application_name = 'GvdsSQL'" + " AND state = 'active'" * busy)
    else:
        query = (f"SELECT id FROM information_schema.processlist WHERE user = '{source.user}'"
                 + " AND command <> 'Sleep'" * busy)
    return [number for (number,) in source.run(query)]


def wait_until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline, "the condition did not come true"
        time.sleep(0.01)


def kill_sessions(source: Any) -> None:
    command = "SELECT pg_terminate_backend({})" if source.kind == "postgresql" else "KILL {}"
    killed = sessions(source)
    assert killed
    for number in killed:
        source.run(command.format(number))
    wait_until(lambda: not set(killed) & set(sessions(source)))
