"""A home in one archive. It may be made while runs are at work.

Temporal's database and the host's journal are left out: they could not be copied at the same instant as the history,
and a run that Temporal does not know goes on from its history. Of a shell's environment, which holds the user's
secrets, only the file's name is saved. The hooks of open consoles are not masked yet, and are left out.
"""

import fcntl
import io
import os
import sqlite3
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from teamrun.domain.errors import BadInputError, TeamrunError, UnavailableError
from teamrun.domain.masking import mask
from teamrun.domain.model import Model
from teamrun.store import environments
from teamrun.store.home import Home

_ENVIRONMENTS = "private/environments"
_ASIDE = "before-restore-"
_STAYING = (".gitignore", "logs", "private/*.lock", "private/backups", f"private/{_ASIDE}*", "private/.restore-*")
"""Neither saved, nor touched by a restore."""
_LEFT_OUT = (
    *_STAYING,
    "private/*.db*",
    "private/temporal*",
    "private/temporary",
    "private/*.sock",
    "private/remote.json",
    "private/hooks",
)


class Backup(Model):
    path: str
    bytes: int
    runs: int


class Restored(Model):
    runs: int
    paused: list[str]
    replaced: str | None
    """Where the home's earlier contents were moved."""


def _stamp() -> str:
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")


def _matches(home: Home, path: Path, patterns: tuple[str, ...]) -> bool:
    name = path.relative_to(home.root)
    return any(name.match(each) and len(name.parts) == len(Path(each).parts) for each in patterns)


def _walk(home: Home, folder: Path) -> Iterator[Path]:
    with suppress(FileNotFoundError):
        for path in sorted(folder.iterdir()):
            if not _matches(home, path, _LEFT_OUT):
                yield path
                yield from _walk(home, path) if path.is_dir() and not path.is_symlink() else ()


def _add(archive: tarfile.TarFile, home: Home, path: Path) -> None:
    name = str(path.relative_to(home.root))
    with suppress(FileNotFoundError):  # a run that closes takes its scratch files with it
        if path.is_symlink() or path.is_dir():
            archive.add(path, name, recursive=False)
        elif path.parent == home.root / _ENVIRONMENTS:
            archive.addfile(tarfile.TarInfo(name))
        elif path.is_file():
            with path.open("rb") as file:  # sized once open, in case it is replaced meanwhile
                entry, secrets = archive.gettarinfo(arcname=name, fileobj=file), _secrets_for(home, path)
                archive.addfile(entry, io.BytesIO(mask(file.read(entry.size), secrets)) if secrets else file)


def _secrets_for(home: Home, path: Path) -> list[str]:
    """What a CLI writes into a run's scratch folder has not been masked."""
    is_scratch = path.is_relative_to(home.scratch)
    return environments.load_secrets(home, path.relative_to(home.scratch).parts[0]) if is_scratch else []


def create(home: Home, target: Path | None) -> Backup:
    if not home.history.exists():
        raise TeamrunError(f"{home.root} holds no history yet, so there is nothing to back up.")
    if not target:
        target = home.private / "backups" / f"teamrun-{_stamp()}.tar.gz"
        target.parent.mkdir(exist_ok=True)
    if target.exists() or not target.parent.is_dir():
        raise BadInputError(f"{target} exists, or its folder does not. Name a new file in a folder that exists.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        draft, history = Path(folder, "archive"), Path(folder, "history.db")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:  # noqa: PTH123 - for its mode
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=3) as archive:
                # Before the history and again after it, so that each run that is open in it has its environment.
                for path in _walk(home, home.root / _ENVIRONMENTS):
                    _add(archive, home, path)
                runs = _copy_history(home.history, history)
                archive.add(history, home.history.relative_to(home.root))
                for path in _walk(home, home.root):
                    if not path.resolve().is_relative_to(Path(folder).resolve()):
                        _add(archive, home, path)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    return Backup(path=str(target), bytes=target.stat().st_size, runs=runs)


def _copy_history(source: Path, copy: Path) -> int:
    try:
        with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(copy)) as still:
            live.backup(still)
            return int(still.execute("select count(*) from runs").fetchone()[0])
    except sqlite3.Error as error:
        raise TeamrunError(f"{source} cannot be copied: {error}. Check the disk, and free space on it.") from None


def restore(home: Home, source: Path, host_lock: Path, env: Mapping[str, str]) -> Restored:
    """Restores a backup into the home. Open runs go on in `env`."""
    from teamrun.store.history.restored import pause_open_runs

    home.create()
    with host_lock.open("a") as lock, tempfile.TemporaryDirectory(dir=home.private, prefix=".restore-") as folder:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TeamrunError("teamrun is running. Stop it with `teamrun stop`, then restore.") from None
        unpacked = Home(Path(folder))
        try:
            with tarfile.open(source, "r:gz") as archive:
                archive.getmember("private/key")
                archive.getmember("private/history.db")
                archive.extractall(unpacked.root, filter="tar")
            runs, paused = pause_open_runs(unpacked.history)
        except (tarfile.TarError, EOFError, KeyError, zlib.error, UnavailableError) as error:
            raise BadInputError(f"{source} is not a whole backup of teamrun ({error}). Nothing was changed.") from None
        for file in list((unpacked.root / _ENVIRONMENTS).glob("*.json")):
            environments.keep(unpacked, file.stem, env)
        aside = Home(home.private / f"{_ASIDE}{_stamp()}")
        replaced = _move(home, aside)
        _move(unpacked, home)
    return Restored(runs=runs, paused=paused, replaced=str(aside.root) if replaced else None)


def _move(source: Home, target: Home) -> bool:
    entries = [*source.root.iterdir(), *source.private.iterdir()]
    entries = [path for path in entries if path != source.private and not _matches(source, path, _STAYING)]
    for path in entries:
        target.private.mkdir(parents=True, exist_ok=True)
        path.rename(target.root / path.relative_to(source.root))
    return bool(entries)
