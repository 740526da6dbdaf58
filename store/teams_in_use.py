"""Which team file each open run came from. It is in plain files, so a command can tell with no service up."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.store.files import write_atomically
from teamrun.store.home import Home

_MARK = ".team"


def _name(file: Path) -> bytes:
    return os.fsencode(file.parent.resolve() / file.name)


def remember(home: Home, run: str, file: Path) -> None:
    write_atomically(home.run_scratch(run) / _MARK, _name(file))


def files_in_use(home: Home) -> dict[str, Path]:
    files = {}
    for mark in sorted(home.scratch.glob(f"*/{_MARK}")):
        with suppress(FileNotFoundError):  # the run has just closed
            files[mark.parent.name] = Path(os.fsdecode(mark.read_bytes()))
    return files


def runs_among(in_use: Mapping[str, Path], files: Collection[Path]) -> list[str]:
    names = set(map(_name, files))
    return [run for run, file in in_use.items() if os.fsencode(file) in names]


def open_runs(home: Home, files: Collection[Path]) -> list[str]:
    return runs_among(files_in_use(home), files)
