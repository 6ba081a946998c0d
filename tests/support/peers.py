"""Drives tests/cache/peer_host.c, and speaks the hosts' protocol as docs/cache-hosts.md has it."""

import ctypes
import ctypes.util
import os
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from support.odbc import BUILD

PROGRAM = str(BUILD / "peer_host")
HEARTBEAT_S = 0.1
WRITES, HEARTBEAT, GOODBYE = range(3)


def eventually(condition: Callable[[], object], timeout_s: float = 10) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


class Stats(NamedTuple):
    peers: int
    sent: int
    received: int
    rejected: int
    gaps: int


class Process:
    """`greeting` is "ok" or "failed", and then the diagnostics of opening the cache."""

    def __init__(self, command: list[str]) -> None:
        self.popen = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      text=True, bufsize=1)
        assert self.popen.stdin and self.popen.stdout
        self._commands, self._answers = self.popen.stdin, self.popen.stdout
        self.greeting = self._answers.readline().strip()

    def do(self, *words: object) -> str:
        print(*words, file=self._commands)
        return str(self._answers.readline().strip())

    @property
    def stats(self) -> Stats:
        return Stats(*map(int, self.do("stats").split()))

    def trusts_new_entries(self) -> bool:
        self.do("fill", 999, 1)
        return self.do("look", 999, 1) == "trusted"

    def settle(self, peers: int) -> None:
        """Waits until it knows this many hosts, and has gone two heartbeats without a gap."""
        def is_calm() -> bool:
            if self.stats.peers != peers or not self.trusts_new_entries():
                return False
            time.sleep(2 * HEARTBEAT_S)
            return self.do("look", 999, 1) == "trusted"
        eventually(is_calm)

    def close(self) -> int:
        self._commands.close()
        self._answers.read()
        return self.popen.wait(10)

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()


class Impostor:
    """A host that has the key, and says whatever a test wants."""

    def __init__(self, key_file: Path, skew_s: float = 0) -> None:
        self._sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
        self._key = ctypes.create_string_buffer(32)
        self._sodium.crypto_kdf_derive_from_key(
            self._key, ctypes.c_size_t(32), ctypes.c_uint64(1), b"gvdspeer",
            bytes.fromhex(key_file.read_text()))
        self.host, self.number, self.skew_s = int.from_bytes(os.urandom(8), "little") | 1, 0, skew_s

    def seal(self, kind: int, *body: int, heartbeat_ms: int = 60000) -> bytes:
        self.number += 1
        sent_us = int((time.time() + self.skew_s) * 1e6)
        words = [kind, self.host, self.number, sent_us, heartbeat_ms, *body]
        plain, nonce = struct.pack(f"<{len(words)}Q", *words), os.urandom(24)
        sealed = ctypes.create_string_buffer(len(plain) + 16)
        self._sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(
            sealed, None, plain, ctypes.c_uint64(len(plain)), None, ctypes.c_uint64(0), None, nonce,
            self._key)
        return nonce + sealed.raw

    def unseal(self, packet: bytes) -> tuple[int, ...]:
        plain = ctypes.create_string_buffer(len(packet) - 40)
        assert self._sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(
            plain, None, None, packet[24:], ctypes.c_uint64(len(packet) - 24), None,
            ctypes.c_uint64(0), packet[:24], self._key) == 0
        return struct.unpack(f"<{len(plain) // 8}Q", plain.raw)
