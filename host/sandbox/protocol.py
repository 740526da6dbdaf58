"""The files through which a supervisor and its owner talk."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

SPEC = "spec.json"
"""The policy and the runtime's folder."""
REPORTS = "reports"
"""A file or a FIFO, with a line of JSON for each `started` and `refused`."""
ORDERS = "orders"
"""A FIFO that only a console has, with a line of JSON for each new list of `hosts` and `ports`."""
NOT_STARTED = 125
"""The supervisor's exit code when the command never ran."""


class Lines:
    """Lines of JSON, as they arrive."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._held = b""
        self.ended = False

    def fileno(self) -> int:
        return self._descriptor

    def read(self) -> Iterator[Any]:
        data = b""
        with suppress(ConnectionError):
            data = os.read(self._descriptor, 2**16)
        self.ended = not data
        *lines, self._held = (self._held + data).split(b"\n")
        return map(json.loads, lines)
