"""Reaches the built driver through the driver manager."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyodbc

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("GVDS_BUILD", "build")).resolve()
DRIVER = BUILD / "libgvdsodbc.so"


def use_private_ini_files(folder: Path) -> None:
    """Registers the driver for this process and its children. Call it before connecting."""
    (folder / "odbcinst.ini").write_text(f"[GvdsSQL]\nDriver = {DRIVER}\nThreading = 0\n")
    (folder / "odbc.ini").touch()
    os.environ.update(ODBCSYSINI=str(folder), ODBCINI=str(folder / "odbc.ini"))
    os.environ.pop("ODBCINSTINI", None)
    pyodbc.pooling = False


def connection_string(options: Mapping[str, object] | None = None, **sources: Any) -> str:
    """A source is a URL, or anything with a `url`."""
    keys = {f"Source.{name}": getattr(source, "url", source) for name, source in sources.items()}
    keys.update(options or {})
    return "Driver=GvdsSQL" + "".join(
        f";{key}={{{str(value).replace('}', '}}')}}}" for key, value in keys.items())


def rows(connection: Any, statement: str, *params: Any) -> list[tuple[Any, ...]]:
    return [tuple(row) for row in connection.execute(statement, *params).fetchall()]


@contextmanager
def fails(sqlstate: str, *fragments: str) -> Iterator[None]:
    """Expects an ODBC error with this SQLSTATE, whose message holds every fragment."""
    try:
        yield
    except pyodbc.Error as error:
        assert error.args[0] == sqlstate, f"expected {sqlstate}, got {error}"
        for fragment in fragments:
            assert fragment in error.args[1], f"expected {fragment!r} in {error}"
    else:
        raise AssertionError(f"expected {sqlstate}, got no error")
