"""A console's sandbox, which reports each refusal at once and can be widened while it runs."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

from teamrun.domain.sandbox import Policy, Refusal
from teamrun.host.sandbox.complaints import refusals_in
from teamrun.host.sandbox.launch import Sandbox
from teamrun.host.sandbox.layers import Layers
from teamrun.host.sandbox.protocol import ORDERS, REPORTS, Lines

Result = TypeVar("Result")


def _fifo(path: Path) -> int:
    os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


class AttendedSandbox(Sandbox):
    def __init__(self, policy: Policy, folder: Path, refused: Callable[[Refusal], None]) -> None:
        super().__init__(policy, folder)
        self._refused = refused
        self._lines = Lines(_fifo(folder / REPORTS))
        self._command: int | None = None
        self._emptied_for: str | None = None
        self._told: set[Refusal] = set()
        self._orders = _fifo(folder / ORDERS)
        asyncio.get_running_loop().add_reader(self._lines, self.drain)

    def drain(self) -> None:
        with suppress(BlockingIOError):
            for report in self._lines.read():
                if "refused" in report:
                    self._tell(Refusal(**report["refused"]))
                else:
                    self._command = report["started"]["pid"]

    def read_complaints(self, output: str) -> None:
        for refusal in refusals_in(output, self.policy):
            self._tell(refusal)

    def _tell(self, refusal: Refusal) -> None:
        if refusal not in self._told:
            self._told.add(refusal)
            self._refused(refusal)

    async def refresh_layers(self, empty_for: str | None, dropped: list[str]) -> None:
        if empty_for and empty_for != self._emptied_for:
            self._emptied_for, dropped = empty_for, self.policy.layered
        await self._on_layers(lambda layers: layers.refresh(dropped))

    async def layer_changes(self) -> list[str]:
        return await self._on_layers(Layers.changes) or []

    async def _on_layers(self, work: Callable[[Layers], Result]) -> Result | None:
        """None if it has none, or if its command has not begun or has ended."""
        self.drain()
        if not (self.policy.layered and self._command):
            return None
        try:
            return await asyncio.to_thread(work, Layers(self.policy.layered, self.folder.resolve(), self._command))
        except (psutil.Error, OSError):
            if psutil.pid_exists(self._command):
                raise
            return None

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
