"""Tells hits from misses, and gives the cache's tests one small table on every kind of source."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from support.odbc import rows

KINDS = ["postgresql", "mariadb", "mysql", "sqlite", "mongodb", "mongodb_rs", "redis", "opensearch"]
TOKENED_KINDS = ["postgresql", "sqlite", "mongodb_rs", "opensearch"]
LEASED = {"MaxStalenessMs": 600_000}
UNCACHED = {"Cache": "off"}

Rows = list[tuple[Any, ...]]


def figure(connection: Any, name: str) -> int:
    return int(rows(connection, f"SELECT {name} FROM gvds.cache_stats")[0][0])


def read(connection: Any, statement: str, *params: Any) -> tuple[Rows, bool]:
    """The rows, sorted, and whether they came from the cache."""
    before = figure(connection, "hits")
    result = rows(connection, statement, *params)
    return sorted(result, key=repr), figure(connection, "hits") > before


def hit(connection: Any, statement: str, *params: Any) -> Rows:
    result, is_hit = read(connection, statement, *params)
    assert is_hit, f"not served from the cache: {statement}"
    return result


def miss(connection: Any, statement: str, *params: Any) -> Rows:
    result, is_hit = read(connection, statement, *params)
    assert not is_hit, f"served from the cache: {statement}"
    return result


def warm(connection: Any, statement: str, *params: Any) -> Rows:
    """Repeats the statement until it hits. A server's own housekeeping can move its token."""
    for _ in range(300):
        result, is_hit = read(connection, statement, *params)
        if is_hit:
            return result
    raise AssertionError(f"{statement}\n{verdict(connection, statement, *params)}")


def verdict(connection: Any, statement: str, *params: Any) -> str:
    """What EXPLAIN says of the cache."""
    (line,) = rows(connection, f"EXPLAIN {statement}", *params)[-1]
    assert line.startswith("Cache: ")
    return str(line.removeprefix("Cache: "))


def wait_until(condition: Callable[[], object], timeout_s: float = 30) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.002)


class Shelf:
    """A table of text: the key `k`, then `v` and, except on Redis, `w`."""

    def __init__(self, source: Any, contents: Mapping[str, str], name: str = "shelf") -> None:
        self.source = source
        self.name = "db0" if source.kind == "redis" else source.table(name)
        self.columns = ["v"] if source.kind == "redis" else ["v", "w"]
        self.key = "_id" if source.kind.startswith(("mongodb", "opensearch")) else "k"
        if source.kind == "opensearch":
            source.create(name, dict.fromkeys(self.columns, "keyword"), refresh_interval=-1)
        elif hasattr(source, "run"):
            source.run(f"CREATE TABLE {name} (k varchar(20) PRIMARY KEY, v varchar(20), "
                       "w varchar(20))")
        for key, value in contents.items():
            self.put(key, value)

    def sql(self, template: str) -> str:
        """Fills in {t} and {k}."""
        return template.format(t=self.name, k=self.key)

    def put(self, key: str, value: str) -> None:
        """Sets every column of a row, with the source's own client."""
        source, document = self.source, dict.fromkeys(self.columns, value)
        if source.kind == "redis":
            source.client.set(key, value)
        elif source.kind == "opensearch":
            source.client.load(self.name, {key: document})
        elif source.kind.startswith("mongodb"):
            source.client[self.name].replace_one({"_id": key}, document, upsert=True)
        else:
            conflict = "DUPLICATE KEY UPDATE" if source.scheme == "mysql" else (
                "CONFLICT (k) DO UPDATE SET")
            source.run(f"INSERT INTO {self.name} VALUES ('{key}', '{value}', '{value}') "
                       f"ON {conflict} v = '{value}', w = '{value}'")
