"""The folder that a console's hooks write to: one file for each, announced through a FIFO."""

import asyncio
import json
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

Received = Callable[[dict[str, Any], str], None]
"""Takes a hook's payload, parsed and as text."""


def _take(files: Iterable[Path], received: Received) -> None:
    for file in files:
        with suppress(FileNotFoundError, json.JSONDecodeError):  # the hook was killed in mid-write
            text = file.read_text(errors="replace")
            if isinstance(payload := json.loads(text), dict):
                received(payload, text)
        file.unlink(missing_ok=True)


def sweep(folder: Path, received: Received) -> None:
    """Take the hooks that were written but never announced, and remove the folder."""
    _take(sorted(folder.glob("[0-9]*"), key=lambda file: file.stat().st_mtime_ns), received)
    shutil.rmtree(folder, ignore_errors=True)


class HookFolder:
    def __init__(self, path: Path, received: Received) -> None:
        self.path = path
        self._received = received
        path.mkdir(parents=True)
        os.mkfifo(path / "bell")
        self._bell = os.open(path / "bell", os.O_RDWR | os.O_NONBLOCK)
        asyncio.get_running_loop().add_reader(self._bell, self.drain)

    def drain(self) -> None:
        with suppress(BlockingIOError):
            names = os.read(self._bell, 2**16).split()
            _take((self.path / name.decode() for name in names if name.isdigit()), self._received)

    def close(self) -> None:
        self.drain()
        asyncio.get_running_loop().remove_reader(self._bell)
        os.close(self._bell)
        sweep(self.path, self._received)
