"""The host's end of a pseudo-terminal, read and written without ever blocking."""

import asyncio
import math
import os
from collections.abc import Callable

CHUNK_BYTES = 2**16
DRAIN_CHUNKS = 64
"""The most that is read at the end: more than a terminal buffers, yet a limit for a child that never stops."""
PACE_SECONDS = 0.01
BURST_SECONDS = 0.1


class Pty:
    def __init__(self, descriptor: int, received: Callable[[bytes], None], bytes_per_second: float = math.inf) -> None:
        """A program that prints faster than `bytes_per_second` is made to wait, as on any terminal."""
        self._descriptor = descriptor
        self._received = received
        self._unsent = bytearray()
        self._loop = asyncio.get_running_loop()
        self._attached = True
        self._bytes_per_second = bytes_per_second
        self._paid_until = 0.0
        os.set_blocking(descriptor, False)
        os.set_inheritable(descriptor, False)  # noqa: FBT003 - takes no keyword
        self._loop.add_reader(descriptor, self._read)

    def write(self, data: bytes) -> None:
        if self._attached and data:
            self._unsent += data
            self._send()

    def drain(self) -> None:
        for _ in range(DRAIN_CHUNKS):
            if not self._read():
                break

    def detach(self) -> None:
        """Take what is left to read, then let go. The descriptor stays its owner's to close."""
        try:
            self.drain()
        finally:  # left with the loop, the descriptor's number would never be read for its next owner
            self._attached = False
            self._loop.remove_reader(self._descriptor)
            self._loop.remove_writer(self._descriptor)

    def _read(self) -> bool:
        try:
            data = os.read(self._descriptor, CHUNK_BYTES)
        except BlockingIOError:
            return False
        except OSError:  # how Linux says that the other end is closed
            data = b""
        if data:
            self._received(data)
            self._pace(len(data))
        else:
            self._loop.remove_reader(self._descriptor)
        return bool(data)

    def _pace(self, size: int) -> None:
        now = self._loop.time()
        self._paid_until = max(self._paid_until, now - BURST_SECONDS) + size / self._bytes_per_second
        if self._paid_until > now + PACE_SECONDS:
            self._loop.remove_reader(self._descriptor)
            self._loop.call_at(self._paid_until, self._read_on)

    def _read_on(self) -> None:
        if self._attached:
            self._loop.add_reader(self._descriptor, self._read)

    def _send(self) -> None:
        try:
            del self._unsent[: os.write(self._descriptor, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self._descriptor, self._send)
        else:
            self._loop.remove_writer(self._descriptor)
