"""Keeps tests and benchmarks out of the user's own cache."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def private_segment() -> Iterator[str]:
    """
    Gives a new cache name to the connections and child processes that start meanwhile. On leaving,
    removes its segment, and those whose names extend it.
    """
    name = f"t{secrets.token_hex(6)}"
    try:
        with mock.patch.dict(os.environ, GVDS_CACHE_NAME=name):
            yield name
    finally:
        for path in Path(f"/dev/shm/gvds-{os.geteuid()}").glob(f"{name}*"):
            path.unlink(missing_ok=True)
