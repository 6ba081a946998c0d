"""Finds the server programs, and installs those that come from conda-forge."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

DEBIAN_PATH = "/usr/lib/postgresql/15/bin:/usr/sbin:/usr/bin"
CONDA_PACKAGES = {
    "mongodb": ["mongodb=7"],
    "mysql": ["mysql-server=9"],
    "opensearch": ["opensearch=2.19", "openjdk=21"],
}


class Missing(Exception):
    """A server is not installed. The message gives the remedy."""


def debian_program(name: str, package: str) -> str:
    path = shutil.which(name, path=DEBIAN_PATH)
    if path is None:
        raise Missing(f"{name} is not installed: run `apt-get install {package}`")
    return path


def cache_folder() -> Path:
    if "GVDS_SERVER_CACHE" in os.environ:
        return Path(os.environ["GVDS_SERVER_CACHE"]).absolute()
    if os.geteuid() == 0:  # root's servers run as nobody, who cannot enter root's home
        return Path("/var/cache/gvds")
    return Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "gvds"


def conda_prefix(name: str) -> Path:
    """The folder that holds CONDA_PACKAGES[name], which are installed on first use."""
    prefix = cache_folder() / name
    marker = prefix / "complete"
    if marker.exists():
        return prefix
    if shutil.which("micromamba") is None:
        raise Missing(f"{name} comes from conda-forge: put micromamba on PATH "
                      "(https://mamba.readthedocs.io) and run again")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                            "--override-channels", "--channel", "conda-forge",
                            *CONDA_PACKAGES[name]], check=True, umask=0o022)
            marker.touch()
    return prefix
