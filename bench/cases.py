"""What is measured, against whom, and what it must reach."""

from dataclasses import dataclass, replace

from bench.data import COLUMNS

OURS = "GvdsSQL"
PSQLODBC, MARIADB_ODBC, FDW, BARE = "psqlODBC", "MariaDB ODBC", "mysql_fdw", "bare C loop"
PGPOOL, NO_CACHE, TABLE_LEVEL = "pgpool-II's cache", "no cache", "table-level invalidation"
NATIVE = {"postgresql": PSQLODBC, "mariadb": MARIADB_ODBC}
SHELLS = {"postgresql": "psql", "mariadb": "mariadb"}
TITLES = {"postgresql": "PostgreSQL", "mariadb": "MariaDB", "redis": "Redis", "mongodb": "MongoDB",
          "opensearch": "OpenSearch"}
FETCH_MEMORY_MB = 64

POINT_STATEMENTS = {
    "select": f"SELECT {COLUMNS} FROM items WHERE id = ?",
    "update": "UPDATE items SET quantity = ? WHERE id = ?",
    "insert": f"INSERT INTO items ({COLUMNS}) VALUES (?, ?, ?, ?, ?)",
    "delete": "DELETE FROM items WHERE id = ?",
}
FETCH = f"SELECT {COLUMNS} FROM items"
FETCH_STYLES = {"bound": "bound columns", "wide": "wide text", "block": "blocks of 1,000",
                "get-data": "SQLGetData", "get-data,wide": "SQLGetData, wide"}
NON_KEY_SELECT = f"SELECT {COLUMNS} FROM keyless WHERE id = ?"
AGGREGATE = "SELECT COUNT(*), MAX(quantity), SUM(price) FROM items"
LOOK_UPS = {
    "redis": "SELECT v FROM db0 WHERE k = ?",
    "mongodb": "SELECT name FROM items WHERE _id = ?",
    "opensearch": "SELECT name FROM items WHERE _id = ?",
}


@dataclass
class Case:
    group: str
    title: str
    server: str
    work: str  # one of odbc_client.c's
    sql: str
    peers: dict[str, float | None]  # the ratio to reach, if there is one
    flags: str = ""  # odbc_client.c's
    client: str = "odbc"  # or "python" or "shell"
    label: str = ""  # ends its name, where the work does not tell it apart
    cache: str = "off"  # or "default" or "leased"
    hits: bool = False  # whether the timed statements must come from the cache, or must not
    processes: int = 1
    update_percent: int = 0

    @property
    def name(self) -> str:
        return f"{self.group}/{self.server}/{self.label or self.work}"


def sql_cases(server: str) -> list[Case]:
    native = NATIVE[server]
    point, fetch, array = (1.15, 2.5, 5.0) if server == "postgresql" else (1.0, 1.3, 1.0)
    cases = []
    for work, sql in POINT_STATEMENTS.items():
        peers: dict[str, float | None] = {native: point}
        if server == "mariadb":
            peers[FDW] = 3.0 if work == "insert" else 8.0
        cases.append(Case("point", f"Point {work.upper()}", server, work, sql, peers))
    for flags, title in FETCH_STYLES.items():
        cases.append(Case("fetch", f"Fetch, {title}", server, "fetch", FETCH,
                          {native: fetch if flags == "bound" else None}, flags, label=flags))
    return cases + [
        Case("array", "INSERT, arrays of 1,000", server, "insert-array", POINT_STATEMENTS["insert"],
             {native: array}, "manual"),
        Case("pyodbc", "pyodbc, point SELECT", server, "select", POINT_STATEMENTS["select"],
             {native: None}, client="python"),
        Case("pyodbc", "pyodbc, fetch", server, "fetch", FETCH, {native: None}, client="python"),
        Case("shell", "`gvds sql`, to CSV", server, "fetch", FETCH, {SHELLS[server]: None},
             client="shell"),
    ]


def hit_cases() -> list[Case]:
    point = Case("leased", "Leased point hit", "postgresql", "select", POINT_STATEMENTS["select"],
                 {PSQLODBC: 30, PGPOOL: 30}, label="one", cache="leased", hits=True)
    return [
        point,
        replace(point, title=f"{point.title}, two processes", label="two", processes=2),
        *(Case("cached", f"Cached fetch, {FETCH_STYLES[flags]}", server, "fetch", FETCH,
               {native: 10}, flags, label=flags, cache="leased", hits=True)
          for server, native in NATIVE.items() for flags in ("bound", "block")),
        Case("verified", "Verified hit, aggregate", "postgresql", "aggregate", AGGREGATE,
             {NO_CACHE: 100}, cache="default", hits=True),
    ]


def miss_cases(server: str, cache: str) -> list[Case]:
    works = [("point", "point SELECT", "select", POINT_STATEMENTS["select"]),
             ("non-key", "non-key SELECT", "select", NON_KEY_SELECT),
             ("update", "point UPDATE", "update", POINT_STATEMENTS["update"])]
    return [Case("miss", f"Never hits: {title}, {cache}", server, work, sql, {NO_CACHE: 0.97},
                 label=f"{label},{cache}", cache=cache) for label, title, work, sql in works]


def trip_case(case: Case) -> Case:
    return replace(case, group="trips", label=case.group if case.hits else case.work)


RACES = [*sql_cases("mariadb"), *sql_cases("postgresql"),
         *(Case("lookup", "Key look-up", server, "look-up", sql, {BARE: 0.9},
                "" if server == "mongodb" else "text-key") for server, sql in LOOK_UPS.items()),
         *hit_cases(), *miss_cases("postgresql", "default"), *miss_cases("mariadb", "leased")]
TRIPS = [trip_case(case) for case in RACES
         if case.group in ("point", "lookup", "leased", "verified") and case.processes == 1]
MIXES = [Case("mixed", f"{percent}% updates", "mariadb", "select", POINT_STATEMENTS["select"],
              {TABLE_LEVEL: None, FDW: None}, label=str(percent), cache="leased",
              update_percent=percent) for percent in (25, 50, 75)]
