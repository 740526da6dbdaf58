"""The folder that a console's hooks write to: one file for each, announced through a FIFO."""

import asyncio
import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from teamrun.domain.masking import mask
from teamrun.store.files import write_atomically

Received = Callable[[dict[str, Any], str], None]
"""Takes a hook's payload, parsed with its secrets masked, and as raw text, which must not be kept."""
_SECRETS = "secrets"
"""The file of secrets, one a line, with which the next host masks the hooks that this one leaves."""


def _take(files: Iterable[Path], secrets: Sequence[str], received: Received) -> None:
    for file in files:
        with suppress(FileNotFoundError, json.JSONDecodeError):  # the hook was killed in mid-write
            text = file.read_text(errors="replace")
            if isinstance(payload := json.loads(text), dict):
                received(mask(payload, secrets), text)
        file.unlink(missing_ok=True)


def sweep(folder: Path, received: Received) -> None:
    """Take the hooks that were written but never announced, and remove the folder."""
    secrets = (folder / _SECRETS).read_text().splitlines() if (folder / _SECRETS).exists() else []
    _take(sorted(folder.glob("[0-9]*"), key=lambda file: file.stat().st_mtime_ns), secrets, received)
    shutil.rmtree(folder, ignore_errors=True)


class HookFolder:
    def __init__(self, path: Path, secrets: Sequence[str], received: Received) -> None:
        self.path = path
        self._secrets = secrets
        self._received = received
        path.mkdir(parents=True)
        if secrets:
            write_atomically(path / _SECRETS, "\n".join(secrets))
        os.mkfifo(path / "bell")
        self._bell = os.open(path / "bell", os.O_RDWR | os.O_NONBLOCK)
        asyncio.get_running_loop().add_reader(self._bell, self.drain)

    def drain(self) -> None:
        with suppress(BlockingIOError):
            names = os.read(self._bell, 2**16).split()
            _take((self.path / name.decode() for name in names if name.isdigit()), self._secrets, self._received)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._bell)
        try:
            self.drain()
        finally:
            os.close(self._bell)
        sweep(self.path, self._received)
