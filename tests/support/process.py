"""One server process: its folder, its ports, and the record through which others find it."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HOST = "127.0.0.1"
USER = "gvds"
PASSWORD = "gvds-secret"
START_TIMEOUT_S = 300

T = TypeVar("T")


class StartError(Exception):
    """A server is installed, but did not come up."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def start_time(pid: int) -> str | None:
    """Tells a process from a later one with the same id. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def account() -> dict[str, Any]:
    """Who runs the servers, as arguments for Popen. Several refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder: Path) -> None:
    if owner := account():
        for path in (folder, *folder.rglob("*")):
            os.chown(path, owner["user"], owner["group"])


@dataclass
class Server:
    name: str
    folder: Path
    port: int = 0
    tls_port: int = 0  # 0 if the server has no TLS; only Redis has a second port for it
    pid: int = 0
    started: str | None = None

    @classmethod
    def load(cls, name: str, folder: Path) -> "Server | None":
        try:
            record = json.loads((folder / "server.json").read_text())
        except FileNotFoundError:
            return None
        return cls(name, folder, **record)

    def save(self) -> None:
        record = {key: getattr(self, key) for key in ("port", "tls_port", "pid", "started")}
        (self.folder / "server.json").write_text(json.dumps(record))

    @property
    def ca_file(self) -> Path:
        return self.folder.parent / "tls" / "ca.pem"

    @property
    def identity_file(self) -> Path:
        """The certificate, for 127.0.0.1 and no host name, followed by its key."""
        return self.folder.parent / "tls" / "server.pem"

    def is_running(self) -> bool:
        return self.started is not None and start_time(self.pid) == self.started

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o600)
        return path

    def run(self, *command: str | Path) -> None:
        """Runs a step that prepares the server's data."""
        if self._popen(command, {}).wait() != 0:
            raise self._failure(f"could not be prepared by {command[0]}")

    def spawn(self, *command: str | Path, **environment: str) -> None:
        self.pid = self._popen(command, environment).pid
        self.started = start_time(self.pid)
        self.save()

    def wait_for(self, probe: Callable[[], T]) -> T:
        """Calls `probe` until it neither raises nor returns False."""
        deadline = time.monotonic() + START_TIMEOUT_S
        pause_s = 0.005
        cause = None
        while self.is_running() and time.monotonic() < deadline:
            try:
                if (result := probe()) is not False:
                    return result
            except Exception as error:  # every client library has its own "not yet"
                cause = error
            time.sleep(pause_s)
            pause_s = min(pause_s * 1.5, 0.3)
        raise self._failure(f"did not start ({cause})")

    def stop(self) -> None:
        """Ends the process at once and removes its data."""
        if self.is_running():
            # These must get the chance to end their children and free their shared memory.
            is_gentle = self.name in ("postgresql", "pgpool")
            os.killpg(self.pid, signal.SIGQUIT if is_gentle else signal.SIGKILL)
            while self.is_running():
                time.sleep(0.005)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _popen(self, command: tuple[str | Path, ...],
               environment: dict[str, str]) -> "subprocess.Popen[bytes]":
        hand_over(self.folder)
        # A fresh environment keeps out a preloaded sanitizer and the caller's own client settings.
        basics = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "TZ": "UTC",
                  "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(command, cwd=self.folder, env=basics | environment,
                                    stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                    start_new_session=True, **account())

    def _failure(self, what: str) -> StartError:
        tail = (self.folder / "log").read_text(errors="replace").splitlines()[-20:]
        return StartError("\n".join([f"{self.name} {what}. Its log ends:", *tail]))
