"""A TCP relay in front of a loopback port, which counts round trips and injects faults."""

import socket
import threading
import time
from contextlib import suppress

from support.process import HOST


class Link:
    """One relayed connection."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client, self.server = client, server
        self.awaits_reply = False
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def cut(self) -> None:
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay:
    """A round trip is counted whenever the server speaks after the client has."""

    def __init__(self, target_port: int) -> None:
        self.url = ""  # of the source behind, through the relay; for the creator to fill in
        self.delay_s = 0.0  # added to each round trip
        self.is_refusing = False  # new connections are closed at once
        self.round_trips = self.connections = self.received_bytes = 0
        self.sent = bytearray()  # all that clients have sent
        self._target_port = target_port
        self._budget_bytes: int | None = None
        self._links: list[Link] = []
        self._lock = threading.Lock()
        self._flowing = threading.Event()
        self._flowing.set()
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def reset(self) -> None:
        """Zeroes the counts."""
        with self._lock:
            self.round_trips = self.connections = self.received_bytes = 0
            self.sent.clear()

    def cut(self) -> None:
        """Drops every open connection. New ones still work."""
        for link in list(self._links):
            link.cut()

    def cut_after(self, size_bytes: int) -> None:
        """Drops, once, the connection on which the server goes past `size_bytes` more."""
        self._budget_bytes = size_bytes

    def freeze(self) -> None:
        """Holds back all traffic, as a dead network would."""
        self._flowing.clear()

    def thaw(self) -> None:
        self._flowing.set()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
        self.thaw()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            if self.is_refusing:
                return
            with socket.create_connection((HOST, self._target_port)) as server:
                link = Link(client, server)
                with self._lock:
                    self.connections += 1
                    self._links.append(link)
                replies = threading.Thread(target=self._pass_replies, args=(link,), daemon=True)
                replies.start()
                self._pass_requests(link)
                replies.join()
                self._links.remove(link)

    def _pass_requests(self, link: Link) -> None:
        with suppress(OSError):
            while data := link.client.recv(1 << 16):
                self._flowing.wait()
                with self._lock:
                    link.awaits_reply = True
                    self.sent += data
                link.server.sendall(data)
        link.cut()

    def _pass_replies(self, link: Link) -> None:
        with suppress(OSError):
            while data := link.server.recv(1 << 16):
                self._flowing.wait()
                with self._lock:
                    is_first, link.awaits_reply = link.awaits_reply, False
                    self.round_trips += is_first
                    allowed = self._spend(len(data))
                if is_first and self.delay_s:
                    time.sleep(self.delay_s)
                link.client.sendall(data[:allowed])
                if allowed < len(data):
                    break
        link.cut()

    def _spend(self, size_bytes: int) -> int:
        """How many of these bytes from the server may pass."""
        if self._budget_bytes is not None:
            if size_bytes > self._budget_bytes:
                size_bytes, self._budget_bytes = self._budget_bytes, None
            else:
                self._budget_bytes -= size_bytes
        self.received_bytes += size_bytes
        return size_bytes
