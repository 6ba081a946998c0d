"""Runs a statement through the driver and on PostgreSQL, and says how the outcomes differ."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import psycopg2
import pyodbc

from support.sources import SqlSource

TYPE_NAMES = {float: "double precision", Decimal: "numeric", datetime: "timestamp", date: "date"}


def literal(value: Any) -> str:
    """SQL for the value, with the type that it has as a parameter."""
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, int) or (isinstance(value, Decimal) and "." in str(value)):
        return f"({value})" if value < 0 else str(value)
    return f"CAST('{value}' AS {TYPE_NAMES[type(value)]})"


@dataclass
class Statement:
    text: str  # in which every ? is a marker
    params: list[Any] = field(default_factory=list)

    def inlined(self) -> str:
        values = [*map(literal, self.params), ""]
        return "".join(part + value for part, value in zip(self.text.split("?"), values))


@dataclass
class Outcome:
    rows: list[tuple[Any, ...]] | None = None
    changed: int | None = None
    error_class: str | None = None  # the two standards agree only on a SQLSTATE's class
    message: str = field(default="", compare=False)

    def __str__(self) -> str:
        if self.error_class:
            return f"error {self.message}"
        return f"{self.changed} changed" if self.rows is None else f"{len(self.rows)} rows"


def comparable(value: Any) -> Any:
    """NaN equals itself, and an integer, a decimal and a float never equal one another."""
    return "NaN" if value != value else (type(value).__name__, value)


def outcome_of(cursor: Any) -> Outcome:
    if cursor.description is None:
        return Outcome(changed=cursor.rowcount)
    return Outcome(rows=[tuple(map(comparable, row)) for row in cursor.fetchall()])


def ask_driver(connection: Any, statement: Statement) -> Outcome:
    try:
        return outcome_of(connection.execute(statement.text, *statement.params))
    except pyodbc.Error as error:
        return Outcome(error_class=error.args[0][:2], message=error.args[-1])


def ask_oracle(oracle: SqlSource, statement: Statement) -> Outcome:
    """Raises unless the statement is valid: only bad data and constraints may fail it."""
    try:
        with oracle.client.cursor() as cursor:
            cursor.execute(statement.inlined())
            return outcome_of(cursor)
    except (psycopg2.DataError, psycopg2.IntegrityError) as error:
        return Outcome(error_class=error.pgcode[:2], message=str(error).strip())


def difference(statement: Statement, actual: Outcome, expected: Outcome) -> str | None:
    """A report, or None if they agree. The order of rows counts after an ORDER BY."""
    if actual == expected:
        return None
    detail = ""
    if actual.rows is not None and expected.rows is not None:
        ours, theirs = Counter(actual.rows), Counter(expected.rows)
        if ours != theirs:
            detail = f"\n  extra {list(ours - theirs)[:3]}\n  missing {list(theirs - ours)[:3]}"
        elif "ORDER BY" in statement.text:
            first = next(pair for pair in zip(actual.rows, expected.rows) if pair[0] != pair[1])
            detail = f"\n  in another order: {first[0]} in the place of {first[1]}"
        else:
            return None
    return (f"{statement.text}\n  parameters {statement.params}\n"
            f"  driver: {actual}\n  PostgreSQL: {expected}{detail}")


def compare(connection: Any, oracle: SqlSource, statement: Statement) -> str | None:
    return difference(statement, ask_driver(connection, statement), ask_oracle(oracle, statement))
