"""File names and git's output, between bytes and text.

Inside this package a name is a str that may hold surrogates, as `os.fsdecode` makes them.
Whatever leaves the package goes through `readable`.
"""

import os
from collections.abc import Collection, Container, Iterable, Iterator


def readable(value: bytes | str) -> str:
    """Text that JSON can carry: a byte that is not UTF-8 is spelled as an escape."""
    return os.fsencode(value).decode(errors="backslashreplace")


def split_records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_records(records: Iterable[str], end: str = "\0") -> bytes:
    return os.fsencode("".join(record + end for record in records))


def quoted(path: str) -> str:
    """A path in C quotes, for the commands that read lines and have no -z."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def folders_above(path: str) -> Iterator[str]:
    """`a/b/c` gives `a`, then `a/b`."""
    end = path.find("/")
    while end > 0:
        yield path[:end]
        end = path.find("/", end + 1)


def joined(folder: str, path: str) -> str:
    """Either part may be empty."""
    return f"{folder}/{path}".strip("/")


def is_within(path: str, places: Container[str]) -> bool:
    return path in places or any(folder in places for folder in folders_above(path))


def overlapping(paths: Iterable[str], others: Collection[str]) -> set[str]:
    """Those of `paths` that are one of `others`, inside one, or a folder above one."""
    above = {folder for other in others for folder in folders_above(other)}
    return {path for path in paths if path in above or is_within(path, others)}


def some_of(paths: Iterable[str], most: int = 10) -> str:
    names = sorted(map(readable, paths))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
