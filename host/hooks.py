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
LONGEST_HOOK = 64 * 2**20


def _secrets_of(folder: Path) -> Path:
    """One a line, for the next host to mask the hooks that this one leaves. A sandbox can read the folder itself."""
    return folder.with_name(f"{folder.name}.secrets")


def _read(file: Path) -> str:
    """An agent can put anything there, such as a link to a key, or a FIFO that would hold up the host."""
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
        return (opened.read(LONGEST_HOOK) or b"").decode(errors="replace")


def _take(files: Iterable[Path], secrets: Sequence[str], received: Received) -> None:
    for file in files:
        payload = None
        with suppress(OSError, json.JSONDecodeError, RecursionError):  # the hook may have been killed in mid-write
            payload = json.loads(text := _read(file))
        if isinstance(payload, dict):
            received(mask(payload, secrets), text)
        with suppress(OSError):
            file.unlink()


def sweep(folder: Path, received: Received) -> None:
    """Take the hooks that were written but never announced, and remove the folder."""
    kept = [file for file in (_secrets_of(folder), folder / "secrets") if file.is_file()]  # a 0.2 host's lies inside
    secrets = [line for file in kept[:1] for line in file.read_text(errors="replace").splitlines()]
    _take(sorted(folder.glob("[0-9]*"), key=lambda file: file.lstat().st_mtime_ns), secrets, received)
    shutil.rmtree(folder, ignore_errors=True)
    _secrets_of(folder).unlink(missing_ok=True)


class HookFolder:
    def __init__(self, path: Path, secrets: Sequence[str], received: Received) -> None:
        self.path = path
        self._secrets = secrets
        self._received = received
        path.mkdir(parents=True)
        if secrets:
            write_atomically(_secrets_of(path), "\n".join(secrets))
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
