"""What is measured, against whom, and what it must reach."""

from dataclasses import dataclass

from bench.data import COLUMNS

OURS = "GvdsSQL"
PSQLODBC, MARIADB_ODBC, FDW, BARE = "psqlODBC", "MariaDB ODBC", "mysql_fdw", "bare C loop"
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

    @property
    def name(self) -> str:
        return f"{self.group}/{self.server}/{self.flags if self.group == 'fetch' else self.work}"


def sql_cases(server: str) -> list[Case]:
    native = NATIVE[server]
    point, fetch, array = (1.15, 2.5, 5.0) if server == "postgresql" else (1.0, 1.3, 1.0)
    cases = []
    for work, sql in POINT_STATEMENTS.items():
        peers: dict[str, float | None] = {native: point}
        if server == "mariadb":
            peers[FDW] = 3.0 if work == "insert" else 8.0
        cases.append(Case("point", f"Point {work.upper()}", server, work, sql, peers))
    return cases + [
        Case("fetch", "Fetch, bound columns", server, "fetch", FETCH, {native: fetch}, "bound"),
        Case("fetch", "Fetch, wide text", server, "fetch", FETCH, {native: None}, "wide"),
        Case("fetch", "Fetch, blocks of 1,000", server, "fetch", FETCH, {native: None}, "block"),
        Case("fetch", "Fetch, SQLGetData", server, "fetch", FETCH, {native: None}, "get-data"),
        Case("fetch", "Fetch, SQLGetData, wide", server, "fetch", FETCH, {native: None},
             "get-data,wide"),
        Case("array", "INSERT, arrays of 1,000", server, "insert-array", POINT_STATEMENTS["insert"],
             {native: array}, "manual"),
        Case("pyodbc", "pyodbc, point SELECT", server, "select", POINT_STATEMENTS["select"],
             {native: None}, client="python"),
        Case("pyodbc", "pyodbc, fetch", server, "fetch", FETCH, {native: None}, client="python"),
        Case("shell", "`gvds sql`, to CSV", server, "fetch", FETCH, {SHELLS[server]: None},
             client="shell"),
    ]


CASES = [*sql_cases("mariadb"), *sql_cases("postgresql"),
         *(Case("lookup", "Key look-up", server, "look-up", sql, {BARE: 0.9},
                "" if server == "mongodb" else "text-key") for server, sql in LOOK_UPS.items())]
