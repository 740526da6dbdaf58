"""A console's sandbox, which reports each refusal at once and can be widened while it runs."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from teamrun.domain.sandbox import Policy, Refusal
from teamrun.host.sandbox.launch import Sandbox
from teamrun.host.sandbox.protocol import ORDERS, REPORTS, Lines


def _fifo(path: Path) -> int:
    os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


class AttendedSandbox(Sandbox):
    def __init__(self, policy: Policy, folder: Path, refused: Callable[[Refusal], None]) -> None:
        super().__init__(policy, folder)
        self._refused = refused
        self._lines = Lines(_fifo(folder / REPORTS))
        self._orders = _fifo(folder / ORDERS)
        asyncio.get_running_loop().add_reader(self._lines, self.drain)

    def drain(self) -> None:
        with suppress(BlockingIOError):
            for report in self._lines.read():
                if "refused" in report:
                    self._refused(Refusal(**report["refused"]))

    def allow(self, hosts: list[str], ports: list[int]) -> None:
        os.write(self._orders, json.dumps({"hosts": hosts, "ports": ports}).encode() + b"\n")

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._lines)
        try:
            self.drain()
        finally:
            os.close(self._lines.fileno())
            os.close(self._orders)
            super().close()
