"""The host's end of a pseudo-terminal, read and written without ever blocking."""

import asyncio
import os
from collections.abc import Callable

CHUNK_BYTES = 2**16
DRAIN_CHUNKS = 64
"""More than a terminal buffers, yet an end for a child that never stops printing."""


class Pty:
    def __init__(self, descriptor: int, received: Callable[[bytes], None]) -> None:
        self._descriptor = descriptor
        self._received = received
        self._unsent = bytearray()
        self._loop = asyncio.get_running_loop()
        self._attached = True
        os.set_blocking(descriptor, False)
        os.set_inheritable(descriptor, False)  # noqa: FBT003 - takes no keyword
        self._loop.add_reader(descriptor, self._read)

    def write(self, data: bytes) -> None:
        if self._attached and data:
            self._unsent += data
            self._send()

    def detach(self) -> None:
        """Take what is left to read, then let go. The descriptor stays its owner's to close."""
        for _ in range(DRAIN_CHUNKS):
            if not self._read():
                break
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
        else:
            self._loop.remove_reader(self._descriptor)
        return bool(data)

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
