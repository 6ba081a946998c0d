"""Compares outcomes, which are text, None or a Failure, with those of PostgreSQL."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import psycopg2

from support.sources import SqlSource

# ODBC has fewer SQLSTATEs than PostgreSQL.
ODBC_STATES = {
    "22P02": "22018", "22009": "22008", "22015": "22008", "22011": "22023", "2201B": "22023",
    "2201E": "22023", "2201F": "22023", "42883": "42000", "42846": "42000", "42804": "42000",
}
DIGITS = 38


@dataclass(frozen=True)
class Failure:
    state: str


Outcome = str | Failure | None


def expand(cases: list[Any]) -> Iterator[str]:
    for template, *lists in cases:
        for values in itertools.product(*lists):
            yield template.format(*values)


def postgresql_outcome(source: SqlSource, statement: str) -> Outcome:
    try:
        return source.run(statement)[0][0]
    except psycopg2.Error as error:
        return Failure(ODBC_STATES.get(error.pgcode, error.pgcode))


def agrees(ours: Outcome, theirs: Outcome) -> bool:
    """Past 38 digits a result may be refused, or have its fraction rounded."""
    if ours == theirs:
        return True
    if theirs == Failure("0A000") and ours == Failure("22003"):  # NaN or an infinity as an integer
        return True
    if not isinstance(theirs, str) or not re.fullmatch(r"-?\d+(\.\d+)?", theirs):
        return False
    exact = Decimal(theirs)
    if len(exact.as_tuple().digits) <= DIGITS:
        return False
    return ours == Failure("22003") or (
        isinstance(ours, str) and exact.adjusted() < DIGITS
        and Decimal(ours) == Context(DIGITS, ROUND_HALF_UP).plus(exact))
