"""A private, empty place on a server, with its URL and the server's own client."""

import secrets
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from support import clients
from support.process import HOST, PASSWORD, USER, Server


class Source:
    scheme: str
    client: Any

    def __init__(self, server: Server) -> None:
        self.server = server
        self.kind = server.name
        self.host, self.port = HOST, server.port
        self.tls_port, self.ca_file = server.tls_port, server.ca_file
        self.name = f"t{secrets.token_hex(5)}"  # of the database, or the prefix of the indexes
        self.user, self.password = USER, PASSWORD
        self.path = f"/{self.name}"
        self.query = ""

    @property
    def url(self) -> str:
        return self.url_with()

    def url_with(self, **changes: Any) -> str:
        """The URL with another scheme, user, password, host, port, path or query."""
        parts = {key: changes.pop(key, getattr(self, key))
                 for key in ("scheme", "user", "password", "host", "port", "path", "query")}
        if changes:
            raise TypeError(f"a URL has no {min(changes)}")
        login = quote(parts["user"] or "", safe="")
        if parts["password"]:
            login += ":" + quote(parts["password"], safe="")
        return (f"{parts['scheme']}://{login and login + '@'}{parts['host']}:{parts['port']}"
                f"{parts['path']}{parts['query'] and '?' + parts['query']}")

    def table(self, name: str) -> str:
        """What to call a table so that it belongs to this test alone."""
        return name

    def close(self) -> None:
        self.client.close()


class SqlSource(Source):
    marker = "%s"

    def run(self, *statements: str) -> list[tuple[Any, ...]]:
        """Runs statements on the source itself, and returns the rows of the last."""
        with closing(self.client.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        rows = list(rows)
        markers = ", ".join([self.marker] * len(rows[0]))
        with closing(self.client.cursor()) as cursor:
            cursor.execute("BEGIN")
            cursor.executemany(f"INSERT INTO {table} VALUES ({markers})", rows)
            cursor.execute("COMMIT")


class PostgresqlSource(SqlSource):
    """A database with the C collation."""

    scheme = "postgresql"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self._administer(f"CREATE DATABASE {self.name}")
        self.client = clients.postgresql_client(self.port, self.name)

    def close(self) -> None:
        super().close()
        self._administer(f"DROP DATABASE {self.name} WITH (FORCE)")

    def _administer(self, statement: str) -> None:
        with closing(clients.postgresql_client(self.port)) as admin:
            admin.cursor().execute(statement)


class MysqlSource(SqlSource):
    """A database, and a login that sees only the databases whose names start with `name`."""

    scheme = "mysql"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.user = self.name
        self.client = clients.mysql_client(self.port)
        self.run(f"CREATE DATABASE {self.name}", f"USE {self.name}",
                 f"CREATE USER {self.user} IDENTIFIED BY '{self.password}'",
                 f"GRANT ALL ON `{self.name}%`.* TO {self.user}")

    def close(self) -> None:
        super().close()
        self.client = clients.mysql_client(self.port)
        self.run("SET foreign_key_checks = 0, lock_wait_timeout = 30", f"DROP USER {self.user}")
        for (database,) in self.run(f"SHOW DATABASES LIKE '{self.name}%'"):
            self.run(f"DROP DATABASE `{database.replace('`', '``')}`")
        super().close()


class SqliteSource(SqlSource):
    """A file."""

    scheme = "sqlite"
    marker = "?"

    def __init__(self, folder: Path) -> None:
        super().__init__(Server("sqlite", folder))
        self.path = str(folder / f"{self.name}.db")
        self.client = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        self.run("PRAGMA synchronous = OFF")

    def url_with(self, **changes: Any) -> str:
        return f"sqlite:{changes.get('path', self.path)}"


class MongodbSource(Source):
    """A database (`client`), and a login that sees no other. `admin` is the whole server."""

    scheme = "mongodb"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.admin = clients.mongodb_client(self.port)
        self.client = self.admin[self.name]
        self.client.command("createUser", self.user, pwd=self.password, roles=["dbOwner"],
                            mechanisms=["SCRAM-SHA-256"])

    def close(self) -> None:
        self.client.command("dropAllUsersFromDatabase")
        self.admin.drop_database(self.name)
        self.admin.close()


class RedisSource(Source):
    """A whole server, since its tables have fixed names. `client` is on db0."""

    scheme = "redis"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.path = ""
        self.client = clients.redis_client(self.port)


class OpensearchSource(Source):
    """The indexes whose names start with `name`. Those of other tests are visible too."""

    scheme = "elasticsearch+http"

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.user = self.password = self.path = ""
        self.client = clients.SearchClient(self.port)

    def table(self, name: str) -> str:
        return f"{self.name}_{name}"

    def create(self, name: str, fields: dict[str, Any], documents: dict[str, Any] | None = None,
               **settings: Any) -> str:
        """Makes an index and returns its name. A field is a mapping, or just a type."""
        index = self.table(name)
        properties = {field: {"type": mapping} if isinstance(mapping, str) else mapping
                      for field, mapping in fields.items()}
        self.client.request("PUT", f"/{index}", {
            "settings": {"number_of_replicas": 0, "translog.durability": "async", **settings},
            "mappings": {"properties": properties}})
        if documents:
            self.client.load(index, documents)
        return index

    def close(self) -> None:
        self.client.request("DELETE", f"/{self.name}*")


SOURCE_TYPES: dict[str, type[Source]] = {
    "postgresql": PostgresqlSource,
    "mariadb": MysqlSource,
    "mysql": MysqlSource,
    "mongodb": MongodbSource,
    "mongodb_rs": MongodbSource,
    "redis": RedisSource,
    "opensearch": OpensearchSource,
}
