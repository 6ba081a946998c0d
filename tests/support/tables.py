"""Stores the same table in any kind of source, through the source's own client."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import bson

from support.sources import MongodbSource, OpensearchSource, Source, SqlSource

MYSQL_TYPES = {"timestamp": "datetime(6)"}
SEARCH_TYPES = {"integer": "integer", "bigint": "long", "double precision": "double",
                "text": "keyword", "varchar": "keyword", "timestamp": "date", "boolean": "boolean"}


@dataclass
class Table:
    name: str
    columns: dict[str, str]  # PostgreSQL's type for each name
    rows: list[tuple[Any, ...]]
    key: str | None = None
    native_types: dict[str, Any] = field(default_factory=dict)  # replace the usual ones


def load(source: Source, table: Table) -> None:
    """In a document, NULL is a missing field or a null one, by turns. Redis takes rows (k, v)."""
    if isinstance(source, SqlSource):
        load_sql(source, table)
    elif isinstance(source, MongodbSource):
        source.client[table.name].insert_many(documents(table, source.kind))
    elif isinstance(source, OpensearchSource):
        fields = {name: table.native_types.get(name) or SEARCH_TYPES[sql_type.partition("(")[0]]
                  for name, sql_type in table.columns.items() if name != "_id"}
        source.create(table.name.removeprefix(source.table("")), fields,
                      {document.pop("_id", str(number)): document
                       for number, document in enumerate(documents(table, source.kind))})
    else:
        commands = source.client.pipeline(transaction=False)
        commands.execute_command("SELECT", table.name.removeprefix("db"))
        commands.mset({row[0]: row[1] for row in table.rows})
        commands.execute_command("SELECT", 0).execute()


def load_sql(source: SqlSource, table: Table) -> None:
    renamed = MYSQL_TYPES if source.scheme == "mysql" else {}
    parts = [f"{name} {table.native_types.get(name) or renamed.get(sql_type, sql_type)}"
             for name, sql_type in table.columns.items()]
    if table.key:
        parts.append(f"PRIMARY KEY ({table.key})")
    source.run(f"CREATE TABLE {table.name} ({', '.join(parts)})")
    source.insert(table.name, ([stored(value, sql_type, source.kind) for value, sql_type
                                in zip(row, table.columns.values())] for row in table.rows))


def documents(table: Table, kind: str) -> list[dict[str, Any]]:
    return [{name: stored(value, sql_type, kind)
             for (name, sql_type), value in zip(table.columns.items(), row)
             if value is not None or number % 2} for number, row in enumerate(table.rows)]


def stored(value: Any, sql_type: str, kind: str) -> Any:
    """The value as the source's client must be given it."""
    if kind == "sqlite" and isinstance(value, (Decimal, date)):
        return str(value)
    if kind == "opensearch" and isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    if kind.startswith("mongodb") and isinstance(value, Decimal):
        return bson.Decimal128(value)
    if kind.startswith("mongodb") and sql_type == "bigint" and value is not None:
        return bson.Int64(value)
    return value
