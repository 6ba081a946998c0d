"""Starts and stops throw-away database servers, on free loopback ports, with data under DIR."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from support.process import HOST, PASSWORD, USER, Server, StartError, account, hand_over
from support.programs import Missing
from support.recipes import RECIPES

URLS = {
    "postgresql": "postgresql://{login}@{address}/postgres",
    "mariadb": "mysql://{login}@{address}",
    "mysql": "mysql://{login}@{address}",
    "mongodb": "mongodb://{login}@{address}",
    "mongodb_rs": "mongodb://{login}@{address}",
    "redis": "redis://{login}@{address}",
    "opensearch": "elasticsearch+http://{address}",
}


def make_certificates(folder: Path) -> None:
    """ca.pem, and server.pem with its key, which is valid for 127.0.0.1 but not for localhost."""
    def issue(name: str, *options: str) -> None:
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-days", "30", "-subj",
                        f"/O=GvdsSQL tests/CN={name}", "-keyout", f"{name}.key", "-out",
                        f"{name}.pem", *options], cwd=folder, check=True, capture_output=True)

    folder.mkdir()
    issue("ca")
    issue(HOST, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName=IP:{HOST}",
          "-addext", "basicConstraints=CA:FALSE")
    identity = folder / "server.pem"
    identity.touch(0o600)
    identity.write_text("".join((folder / f"{HOST}.{part}").read_text() for part in ("pem", "key")))
    hand_over(folder)


class ServerSet:
    """The servers under one folder. Any process can find them there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if subprocess.run(["test", "-x", self.folder], **account()).returncode != 0:
            raise StartError(f"root's servers run as nobody, who cannot enter {self.folder}: "
                             "choose another folder, such as one under /tmp")
        if not (self.folder / "tls").exists():
            make_certificates(self.folder / "tls")

    def find(self, name: str) -> Server | None:
        server = Server.load(name, self.folder / name)
        return server if server is not None and server.is_running() else None

    def start(self, name: str) -> Server:
        """Returns the server, starting it unless it runs already."""
        if server := self.find(name):
            return server
        self.prepare()
        self.stop(name)
        server = Server(name, self.folder / name)
        if server.folder.exists():
            raise StartError(f"{server.folder} is in the way: choose another folder")
        server.folder.mkdir()
        server.save()
        try:
            RECIPES[name](server)
        except BaseException:
            server.stop()
            raise
        return server

    def start_all(self, names: list[str]) -> dict[str, Server | Missing]:
        """Starts servers side by side."""
        def attempt(name: str) -> Server | Missing:
            try:
                return self.start(name)
            except Missing as missing:
                return missing

        self.prepare()
        with ThreadPoolExecutor(len(RECIPES)) as pool:
            return dict(zip(names, pool.map(attempt, names)))

    def stop(self, *names: str) -> None:
        for name in names:
            if server := Server.load(name, self.folder / name):
                server.stop()


@contextmanager
def scratch_servers() -> Iterator[ServerSet]:
    """An empty set. Whatever is started in it is stopped and removed on leaving."""
    servers = ServerSet(Path(tempfile.mkdtemp(prefix="gvds-servers-")))
    servers.folder.chmod(0o755)
    try:
        yield servers
    finally:
        servers.stop(*RECIPES)
        shutil.rmtree(servers.folder)


def start(servers: ServerSet, names: list[str]) -> int:
    status = 0
    for name, server in servers.start_all(names).items():
        if isinstance(server, Missing):
            print(f"{name:11} skipped: {server}", file=sys.stderr)
            status = 1 if os.environ.get("CI") else status
        else:
            url = URLS[name].format(login=f"{USER}:{PASSWORD}", address=f"{HOST}:{server.port}")
            print(f"{name:11} {url}")
    return status


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/servers", description=__doc__)
    parser.add_argument("action", choices=["start", "stop"], help="stop also removes the data")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*",
                        help=f"any of {', '.join(RECIPES)}; all by default")
    arguments = parser.parse_args()
    names = list(dict.fromkeys(arguments.names or RECIPES))
    if unknown := set(names) - set(RECIPES):
        parser.error(f"unknown server {min(unknown)}: choose from {', '.join(RECIPES)}")
    os.umask(0o022)
    servers = ServerSet(arguments.folder)
    if arguments.action == "stop":
        servers.stop(*names)
        return 0
    try:
        return start(servers, names)
    except StartError as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
