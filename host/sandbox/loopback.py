"""Joins a sandbox's loopback to the machine's, port by port. Linux only.

Programs skip a proxy for loopback, and many, such as psql, know no proxy at all.
"""

import ctypes
import re
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from teamrun.host.sandbox.namespaces import Network

LOOK_ANYWAY_SECONDS = 10
_ADDRESSES = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))
_PROXY_PORTS = {1080, 3128}
"""The runtime's own, inside."""
_FIRST_UNPRIVILEGED = 1024
_LISTENING = "0A"
_ATTACH_FILTER = 26
_IPV4_HEADER = 20
Opener = Callable[[int], socket.socket]


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def listening(pid: int | str) -> set[int]:
    """The ports that are served in a process's network."""
    ports = set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            rows = map(str.split, Path(f"/proc/{pid}/net/{table}").read_text().splitlines())
            ports |= {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}
    return ports


def _socket_counts(pid: int) -> list[str]:
    """Unlike the list of ports, which takes milliseconds, these cost nothing to read."""
    counts = []
    for table in ("sockstat", "sockstat6"):
        with suppress(OSError):
            counts += re.findall(r"TCP6?: inuse (\d+)", Path(f"/proc/{pid}/net/{table}").read_text())
    return counts


def _copy(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(2**16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


def _relay(client: socket.socket, port: int, far: Opener) -> None:
    with client:
        for family, address in _ADDRESSES:
            with suppress(OSError), far(family) as server:
                server.connect((address, port))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                answers = in_background(_copy, server, client)
                _copy(client, server)
                answers.join()
                return


def _accept(listener: socket.socket, port: int, far: Opener) -> None:
    with listener, suppress(OSError):
        while True:
            in_background(_relay, listener.accept()[0], port, far)


def _forward(port: int, near: Opener, far: Opener) -> list[socket.socket]:
    """The listeners, which are none if the port is taken."""
    listeners = []
    for family, address in _ADDRESSES:
        with suppress(OSError, OverflowError):
            listener = near(family)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((address, port))
            listener.listen(socket.SOMAXCONN)
            listeners.append(listener)
            in_background(_accept, listener, port, far)
    return listeners


def _withdraw(forwards: dict[int, list[socket.socket]], wanted: set[int]) -> None:
    for port in forwards.keys() - wanted:
        for listener in forwards.pop(port):
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # unlike a close, this wakes its thread


def _take_only_resets(watcher: socket.socket, start: int) -> None:
    """A packet filter: pass what has the flags RST and ACK and the sequence number 0, as a refused connection has."""
    load_byte, load_word, skip_unless, answer = 0x30, 0x20, 0x15, 0x06
    steps = [
        *((load_byte, 0, 0, start + 13), (skip_unless, 0, 3, 0x14)),
        *((load_word, 0, 0, start + 4), (skip_unless, 0, 1, 0)),
        *((answer, 0, 0, 64), (answer, 0, 0, 0)),
    ]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    watcher.setsockopt(socket.SOL_SOCKET, _ATTACH_FILTER, struct.pack("HP", len(steps), ctypes.addressof(program)))


class Loopback:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._network = Network(pid)
        self._allowed: dict[int, list[socket.socket]] = {}
        self._published: dict[int, list[socket.socket]] = {}
        self._counts: list[str] = []
        self._looked = 0.0
        self.watchers: dict[socket.socket, int] = {}
        """Each is readable after a connection was refused inside. With it, where a packet's TCP header starts."""
        self._watch(socket.AF_INET, _IPV4_HEADER)
        with suppress(OSError):  # IPv6 may be off
            self._watch(socket.AF_INET6, 0)

    def _watch(self, family: int, start: int) -> None:
        watcher = self._network.open(family, socket.SOCK_RAW, socket.IPPROTO_TCP)
        _take_only_resets(watcher, start)
        self.watchers[watcher] = start

    def allow(self, ports: Iterable[int]) -> None:
        _withdraw(self._allowed, wanted := set(ports))
        _withdraw(self._published, self._published.keys() - wanted)
        for port in wanted - self._allowed.keys():
            self._allowed[port] = _forward(port, self._network.open, socket.socket)

    def publish(self) -> None:
        """Let the machine reach the servers inside, on ports that it does not serve itself."""
        counts = _socket_counts(self._pid)
        if counts == self._counts and time.monotonic() - self._looked < LOOK_ANYWAY_SECONDS:
            return
        self._counts, self._looked = counts, time.monotonic()
        served = {port for port in listening(self._pid) if port >= _FIRST_UNPRIVILEGED}
        served -= _PROXY_PORTS | self._allowed.keys()
        _withdraw(self._published, served)
        if new := served - self._published.keys():
            for port in new - listening("self"):
                self._published[port] = _forward(port, socket.socket, self._network.open)

    def refused(self, watcher: socket.socket) -> int | None:
        """The port, if the machine serves it. Any other would have been refused without a sandbox too."""
        port: int = struct.unpack_from("!H", watcher.recv(64), self.watchers[watcher])[0]
        return port if port not in self._published and port in listening("self") else None

    def close(self) -> None:
        self._network.close()
