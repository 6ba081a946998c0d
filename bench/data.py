"""The benchmark's table, in every server. Each value follows from its row's id."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any

import bson

from support import clients
from support.process import HOST, PASSWORD, USER, Server

COLUMNS = "id, quantity, price, name, created"
DEFINITION = ("id bigint {key}, quantity integer, price double precision, name varchar(40), "
              "created {timestamp}")
CHUNK_ROWS = 10_000
SMALL_TABLE_ROWS = 100_000


def table_rows(server: str, wanted: int) -> int:
    """The stores are only asked for single keys, and are slow to fill."""
    return wanted if LOADERS[server] is load_sql else min(wanted, SMALL_TABLE_ROWS)


def name_of(key: int) -> str:
    return f"item number {key}"


def name_checksum(name: str) -> int:
    return len(name) + ord(name[-1])


def row_checksum(key: int) -> int:
    return key + key % 1000 + key + name_checksum(name_of(key)) + key % 86400


def scattered_key(table_rows: int, number: int) -> int:
    return number * 2147483647 % table_rows


def document(key: int) -> dict[str, Any]:
    created = datetime(2024, 1, 1) + timedelta(seconds=key % 86400)
    return {"quantity": key % 1000, "price": key / 4, "name": name_of(key), "created": created}


def chunks(count: int) -> Iterator[range]:
    return (range(start, min(start + CHUNK_ROWS, count)) for start in range(0, count, CHUNK_ROWS))


def run(server: Server, *statements: str, database: str = "bench") -> list[tuple[Any, ...]]:
    """Runs statements on a SQL server, and returns the rows of the last."""
    if server.name == "postgresql":
        client = clients.postgresql_client(server.port, database or "postgres")
    else:
        client = clients.mysql_client(server.port)
        statements = (f"USE {database or 'mysql'}", *statements)
    with closing(client), client.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []


def generated_rows(server: Server, start: int, count: int) -> str:
    """A query for the rows from `start`."""
    last = start + count - 1
    if server.name == "postgresql":
        ids, created = f"generate_series({start}, {last}) seq", "seq % 86400 * INTERVAL '1 second'"
    else:
        ids, created = f"seq_{start}_to_{last}", "INTERVAL seq % 86400 SECOND"
    return ("SELECT seq, seq % 1000, seq / 4.0, CONCAT('item number ', seq), "
            f"TIMESTAMP '2024-01-01 00:00:00' + {created} FROM {ids}")


def load_sql(server: Server, count: int) -> None:
    is_postgresql = server.name == "postgresql"
    definition = DEFINITION.format(key="PRIMARY KEY",
                                   timestamp="timestamp" if is_postgresql else "datetime")
    run(server, "DROP DATABASE IF EXISTS bench", "CREATE DATABASE bench", database="")
    # The benchmark vacuums between runs, so that this does not happen in the middle of one.
    options = "WITH (autovacuum_enabled = off)" if is_postgresql else ""
    run(server, f"CREATE TABLE items ({definition}) {options}",
        f"INSERT INTO items {generated_rows(server, 0, count)}",
        f"CREATE TABLE keyless {options} AS SELECT * FROM items WHERE id < {SMALL_TABLE_ROWS}",
        "CREATE INDEX keyless_id ON keyless (id)",
        f"{'VACUUM ANALYZE' if is_postgresql else 'ANALYZE TABLE'} items, keyless")


def load_mongodb(server: Server, count: int) -> None:
    with clients.mongodb_client(server.port) as client:
        client.drop_database("bench")
        for keys in chunks(count):
            client.bench.items.insert_many({"_id": bson.Int64(k), **document(k)} for k in keys)


def load_redis(server: Server, count: int) -> None:
    with clients.redis_client(server.port) as client:
        client.flushdb()
        for keys in chunks(count):
            client.mset({key: name_of(key) for key in keys})


def load_opensearch(server: Server, count: int) -> None:
    client = clients.SearchClient(server.port)
    types = {"quantity": "integer", "price": "double", "name": "keyword", "created": "date"}
    client.request("DELETE", "/items?ignore_unavailable=true")
    client.request("PUT", "/items", {
        "settings": {"number_of_replicas": 0},
        "mappings": {"properties": {name: {"type": kind} for name, kind in types.items()}}})
    for keys in chunks(count):
        documents = {str(key): document(key) for key in keys}
        for fields in documents.values():
            fields["created"] = fields["created"].isoformat()
        client.load("items", documents)
    client.request("POST", "/items/_forcemerge?max_num_segments=1")
    client.request("POST", "/items/_refresh")


LOADERS = {"postgresql": load_sql, "mariadb": load_sql, "mongodb": load_mongodb,
           "redis": load_redis, "opensearch": load_opensearch}


def ensure_loaded(server: Server, count: int) -> None:
    marker = server.folder / "bench-rows"
    if not marker.exists() or marker.read_text() != str(count):
        marker.unlink(missing_ok=True)
        LOADERS[server.name](server, count)
        marker.write_text(str(count))


def link_foreign_table(postgresql: Server, mariadb_port: int) -> None:
    """Makes MariaDB's table the `items` of PostgreSQL's database bench_fdw."""
    run(postgresql, "DROP DATABASE IF EXISTS bench_fdw", "CREATE DATABASE bench_fdw", database="")
    run(postgresql, "CREATE EXTENSION mysql_fdw",
        "CREATE SERVER mariadb FOREIGN DATA WRAPPER mysql_fdw "
        f"OPTIONS (host '{HOST}', port '{mariadb_port}')",
        "CREATE USER MAPPING FOR PUBLIC SERVER mariadb "
        f"OPTIONS (username '{USER}', password '{PASSWORD}')",
        f"CREATE FOREIGN TABLE items ({DEFINITION.format(key='', timestamp='timestamp')}) "
        "SERVER mariadb OPTIONS (dbname 'bench', table_name 'items')", database="bench_fdw")
