"""
Random reads and writes of a Shelf, and the check that each read kept its promise.

Every row has one writer, so its states form a line. A read must show, for each row, a state that
was written no later than the read ended, and that nothing had replaced before the read began: at
once for a write through the driver, and `lease_s` earlier for a direct one.
"""

import random
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyodbc

Row = dict[str, str] | None  # by column; None while there is no such row
LETTERS = "abcd"
FIRST_VALUE = "a0"
NEVER = float("-inf")


@dataclass(frozen=True)
class Query:
    """SELECT key, `shown` WHERE `tested` is in [low, high), or equals `low` if `high` is None."""

    shown: str
    tested: str
    low: str
    high: str | None

    def view(self, key: str, row: Row) -> str | None:
        if row is None:
            return None
        value = row.get(self.tested, key)
        is_kept = value == self.low if self.high is None else self.low <= value < self.high
        return row[self.shown] if is_kept else None


@dataclass
class Write:
    key: str
    row: Row
    start: float
    end: float
    is_direct: bool = False


@dataclass
class Read:
    query: Query
    result: list[tuple[str, str]]
    start: float
    end: float
    lease_s: float
    pending: dict[str, Row] = field(default_factory=dict)  # the reader's uncommitted writes


@dataclass
class History:
    writes: list[Write] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    hits: int = 0


def violations(first_rows: dict[str, Row], histories: list[History]) -> Iterator[str]:
    lines = {key: [Write(key, row, NEVER, NEVER)] for key, row in first_rows.items()}
    for write in (write for history in histories for write in history.writes):
        lines[write.key].append(write)
    for read in (read for history in histories for read in history.reads):
        shown = dict(read.result)
        if len(shown) < len(read.result) or shown.keys() - lines.keys():
            yield f"rows that never were: {read}"
        for key, line in lines.items():
            settled = read.start - read.lease_s * line[-1].is_direct
            oldest = bisect_left(line, settled, key=lambda write: write.end) - 1
            newest = bisect_right(line, read.end, key=lambda write: write.start)
            allowed = ([read.pending[key]] if key in read.pending
                       else [write.row for write in line[oldest:newest]])
            if all(read.query.view(key, row) != shown.get(key) for row in allowed):
                yield f"{key} should be as one of {line[oldest:newest]} in {read}"


def new_value(chance: random.Random) -> str:
    return f"{chance.choice(LETTERS)}{chance.getrandbits(40)}"


@dataclass
class Client:
    """Reads and writes through the driver, in a process of its own."""

    connection_string: str
    table: str
    key: str
    columns: list[str]
    all_keys: list[str]
    own_rows: dict[str, Row]
    lease_s: float
    seed: str
    pause_s: float  # the mean time between writes
    needs_hits: bool

    def run(self, seconds: float) -> History:
        self.chance, self.history = random.Random(self.seed), History()
        self.db: Any = pyodbc.connect(self.connection_string, autocommit=True)
        self.cursor = self.db.cursor()
        deadline = time.monotonic() + seconds
        while (now := time.monotonic()) < deadline or not self.may_end(now - deadline):
            next_write = now + self.chance.expovariate(1 / self.pause_s)
            query = self.read({})
            while time.monotonic() < next_write:
                query = self.read({}, query if self.chance.random() < 0.6 else None)
                time.sleep(self.chance.choice([0, 0.001]))
            self.transact()
        self.db.close()
        return self.history

    def may_end(self, overtime_s: float) -> bool:
        """On a slow machine, a run that has had no hit yet goes on for a while."""
        self.cursor.execute("SELECT sum(cache_hits) FROM gvds.statements")
        self.history.hits = int(self.cursor.fetchall()[0][0])
        return bool(self.history.hits) or not self.needs_hits or overtime_s > 20

    def any_query(self) -> Query:
        shown, letter = self.chance.choice(self.columns), self.chance.choice(LETTERS)
        middle = self.all_keys[len(self.all_keys) // 2]
        return self.chance.choice([
            Query(shown, self.key, self.chance.choice(self.all_keys), None),
            Query(shown, self.key, *self.chance.choice([("a", middle), (middle, "z"), ("a", "z")])),
            Query(shown, self.chance.choice(self.columns), letter, chr(ord(letter) + 1))])

    def read(self, pending: dict[str, Row], query: Query | None = None) -> Query:
        query = query or self.any_query()
        test = "{0} = ?" if query.high is None else "{0} >= ? AND {0} < ?"
        start = time.monotonic()
        self.cursor.execute(f"SELECT {self.key}, {query.shown} FROM {self.table} "
                            f"WHERE {test.format(query.tested)}",
                            [query.low] if query.high is None else [query.low, query.high])
        result = [(key, value) for key, value in self.cursor.fetchall()]
        self.history.reads.append(
            Read(query, result, start, time.monotonic(), self.lease_s, dict(pending)))
        return query

    def write(self, pending: dict[str, Row]) -> None:
        key = self.chance.choice(list(self.own_rows))
        row = pending.get(key, self.own_rows[key])
        column, value = self.chance.choice(self.columns), new_value(self.chance)
        # A second test narrows what the write is known to touch.
        tested = self.chance.choice([self.key, *self.columns])
        where = f"WHERE {self.key} = '{key}' AND {tested} = '{(row or {}).get(tested, key)}'"
        if row is None:
            pending[key] = dict.fromkeys(self.columns, value)
            self.cursor.execute(f"INSERT INTO {self.table} ({self.key}, {', '.join(self.columns)}) "
                                f"VALUES (?{', ?' * len(self.columns)})",
                                key, *[value] * len(self.columns))
        elif self.chance.random() < 0.2:
            pending[key] = None
            self.cursor.execute(f"DELETE FROM {self.table} {where}")
        else:
            pending[key] = row | {column: value}
            self.cursor.execute(f"UPDATE {self.table} SET {column} = ? {where}", value)
        assert self.cursor.rowcount == 1

    def transact(self) -> None:
        pending: dict[str, Row] = {}
        self.db.autocommit = self.chance.random() < 0.5
        start = time.monotonic()
        self.write(pending)
        if not self.db.autocommit:
            for _ in range(self.chance.randrange(3)):
                self.read(pending)
                self.write(pending)
            if self.chance.random() < 0.25:
                self.db.rollback()
                return
            start = time.monotonic()
            self.db.commit()
        end = time.monotonic()
        self.own_rows |= pending
        self.history.writes += [Write(key, row, start, end) for key, row in pending.items()]
