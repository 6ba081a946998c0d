"""Reads what EXPLAIN says of a statement."""

from typing import Any

from support.odbc import rows


def _steps(connection: Any, statement: str) -> list[str]:
    lines = [line.strip() for (line,) in rows(connection, f"EXPLAIN {statement}")]
    return [line for line in lines if not line.startswith(("Parameter ", "Cache: "))]


def sent(connection: Any, statement: str) -> str:
    """The text that the sources are sent, a line for each."""
    return "\n".join(step.split(": ", 1)[1] for step in _steps(connection, statement)
                     if step.startswith("Source "))


def is_pushed_whole(connection: Any, statement: str) -> bool:
    steps = _steps(connection, statement)
    return len(steps) == 1 and steps[0].startswith("Source ")
