"""Reading and writing at the end of a log or a recording."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from teamrun.domain.masking import mask
from teamrun.domain.text import printable


def read_tail(path: Path, size: int) -> bytes:
    if not path.exists():
        return b""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read()


def last_words(path: Path, size: int) -> str:
    """The end of a log, as plain text."""
    return printable(read_tail(path, size).decode(errors="replace")).strip()


def append_masked(file: BinaryIO, data: bytes, secrets: Sequence[str]) -> None:
    """For a file opened as `a+b`. Nothing is held back: a secret that began in an earlier write is taken out again."""
    if secrets:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - max(len(secret.encode()) for secret in secrets)))
        tail = file.read()
        data = mask(tail + data, secrets)
        if data.startswith(tail):
            data = data[len(tail) :]
        else:
            file.truncate(start)
    file.write(data)
