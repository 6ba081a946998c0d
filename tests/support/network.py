"""Hosts in network namespaces of their own, joined only by a hub that a test can disturb."""

import ctypes
import os
import select
import socket
import struct
import subprocess
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

GROUP = "239.255.71.68"
PORT = 7168
INTERFACE = "gvds0"  # exists only inside the namespaces, so nothing can leave by a real one
CLONE_NEWNET = 0x40000000

# Given a packet's sender, its receiver and the packet, what to deliver in its place.
Policy = Callable[[int, int, bytes], Iterable[bytes]]


class NoNamespaces(Exception):
    """This user, or this system, cannot make them."""


def ip(*arguments: str) -> None:
    try:
        subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True, env={
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    except (OSError, subprocess.CalledProcessError) as error:
        reason = getattr(error, "stderr", error)
        raise NoNamespaces(f"cannot make network namespaces: {reason}") from error


def deliver(sender: int, receiver: int, packet: bytes) -> Iterable[bytes]:
    return [packet]


def hub_socket(namespace: str, interface: str) -> socket.socket:
    """Moves the calling thread into the namespace for good."""
    with open(f"/run/netns/{namespace}") as file:
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET):
            raise NoNamespaces(f"cannot enter a namespace: {os.strerror(ctypes.get_errno())}")
    end = socket.socket(type=socket.SOCK_DGRAM)
    request = socket.inet_aton(GROUP) + struct.pack("4xi", socket.if_nametoindex(interface))
    end.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
    end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    end.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, request)
    end.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_LOOP, 0)
    end.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, request)
    end.bind((GROUP, PORT))
    return end


class Network:
    def __init__(self, namespaces: list[str], ends: list[socket.socket]) -> None:
        self.namespaces = namespaces
        self.policy: Policy = deliver
        self.recorded: list[tuple[int, bytes]] = []  # every packet, after its sender
        self.is_running = True
        self._ends = ends

    def command(self, host: int) -> list[str]:
        """What to put before a command so that it runs on this host."""
        return ["ip", "netns", "exec", self.namespaces[host]]

    def inject(self, receiver: int, packet: bytes) -> None:
        self._ends[receiver].sendto(packet, (GROUP, PORT))

    def sent_by(self, host: int) -> list[bytes]:
        return [packet for sender, packet in self.recorded if sender == host]

    def forward(self) -> None:
        while self.is_running:
            for end in select.select(self._ends, [], [], 0.05)[0]:
                sender, packet = self._ends.index(end), end.recv(1 << 16)
                self.recorded.append((sender, packet))
                for receiver in set(range(len(self._ends))) - {sender}:
                    for passed in self.policy(sender, receiver, packet):
                        self.inject(receiver, passed)


@contextmanager
def private_network(host_count: int) -> Iterator[Network]:
    hub = f"gvds-{uuid.uuid4().hex[:8]}"
    hosts = [f"{hub}-{number}" for number in range(host_count)]
    with ExitStack() as stack:
        for name in (hub, *hosts):
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
        ends = []
        for number, name in enumerate(hosts):
            port = f"port{number}"
            ip("-n", hub, "link", "add", port, "type", "veth", "peer", INTERFACE, "netns", name)
            for last, (namespace, device) in enumerate([(hub, port), (name, INTERFACE)], 1):
                ip("-n", namespace, "address", "add", f"10.71.{number}.{last}/24", "dev", device)
                ip("-n", namespace, "link", "set", device, "up")
            with ThreadPoolExecutor(1) as thread:
                ends.append(stack.enter_context(thread.submit(hub_socket, hub, port).result()))
        network = Network(hosts, ends)
        forwarder = threading.Thread(target=network.forward)
        forwarder.start()
        try:
            yield network
        finally:
            network.is_running = False
            forwarder.join()
