"""Runs the project's own programs, which a sanitizer build also checks for leaks."""

import os
import subprocess
from pathlib import Path
from typing import Any

from support.odbc import BUILD

GVDS = BUILD / "gvds"


def environment(**changes: object) -> dict[str, str]:
    # GCC 12's leak checker can misjudge the thread-local block of a loaded module, and crash on it:
    # https://github.com/google/sanitizers/issues/1322
    options = ":detect_leaks=1:intercept_tls_get_addr=0"
    leaks = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + options}
    return os.environ | leaks | {name: str(value) for name, value in changes.items()}


def run(*command: str | Path, status: int = 0, script: str = "", env: dict[str, Any] | None = None,
        cwd: Path | None = None) -> "subprocess.CompletedProcess[str]":
    """Expects this exit status. The output's line ends are left as they are."""
    done = subprocess.run(command, input=script.encode(), capture_output=True, cwd=cwd,
                          env=environment(**env or {}), timeout=120)
    output, errors = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, f"exit status {done.returncode}:\n{errors[-6000:]}"
    return subprocess.CompletedProcess(command, status, output, errors)
