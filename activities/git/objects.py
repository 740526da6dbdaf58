"""Blobs, trees and scratch indexes."""

import hashlib
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import join_records, quoted, split_records

Entry = str
"""What a tree or an index holds at a path: `MODE ID`."""

FILE, EXECUTABLE, SYMLINK, GITLINK, ABSENT = "100644", "100755", "120000", "160000", "000000"
_FEW = 20
_NOBODY = {f"GIT_{who}_{part}": "teamrun" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
DURABLY = {"GIT_CONFIG_PARAMETERS": "'core.fsync=loose-object,reference' 'core.fsyncMethod=batch'"}


def mode_of(entry: Entry) -> str:
    return entry[:6]


def id_of(entry: Entry) -> str:
    return entry[7:]


def is_blob(entry: Entry) -> bool:
    return mode_of(entry) not in {ABSENT, GITLINK}


def absent(repository: Repository) -> Entry:
    return f"{ABSENT} {'0' * len(empty_tree(repository))}"


def empty_tree(repository: Repository) -> str:
    return hashlib.new(repository.hash_name, b"tree 0\0").hexdigest()


def id_of_file(repository: Repository, path: str) -> str:
    """The id that the file's bytes have as a blob, with no conversion."""
    with (repository.root / path).open("rb", buffering=0) as file:
        digest = hashlib.new(repository.hash_name, b"blob %d\0" % os.fstat(file.fileno()).st_size)
        while chunk := file.read(1 << 16):
            digest.update(chunk)
    return digest.hexdigest()


def store_bytes(repository: Repository, content: bytes) -> str:
    return repository.run("hash-object", "-w", "--stdin", feed=content, env=DURABLY).decode().strip()


def store_files(repository: Repository, paths: Collection[str]) -> dict[str, str]:
    """Stores each file's bytes as they are."""
    if not paths:
        return {}
    names = join_records(map(quoted, paths), "\n")
    blobs = repository.run("hash-object", "-w", "--no-filters", "--stdin-paths", feed=names, env=DURABLY)
    return dict(zip(paths, blobs.decode().split(), strict=True))


def copy_blobs(source: Repository, target: Repository, blobs: Collection[str]) -> None:
    answers = target.run("cat-file", "--batch-check", feed=join_records(blobs, "\n"), env={"GIT_NO_LAZY_FETCH": "1"})
    missing = [line.split()[0] for line in answers.decode().splitlines() if line.endswith(" missing")]
    if missing:
        pack = target.common_folder / "objects" / "pack" / "pack"
        source.run("pack-objects", "--quiet", "--window=0", str(pack), feed=join_records(missing, "\n"))


@contextmanager
def scratch_index(copy_of: Repository | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="teamrun-index-") as folder:
        index = Path(folder, "index")
        if copy_of:
            with suppress(FileNotFoundError):
                write_dated(index, *read_dated(copy_of.own_folder / "index"))
        yield index


def read_dated(index: Path) -> tuple[bytes, int]:
    """An index with its time, which tells git which entries are too recent to trust."""
    with index.open("rb") as file:
        return file.read(), os.fstat(file.fileno()).st_mtime_ns


def write_dated(index: Path, content: bytes, time: int) -> None:
    index.write_bytes(content)
    os.utime(index, ns=(time, time))


def set_entries(repository: Repository, index: Path, entries: Mapping[str, Entry], files: Collection[str] = ()) -> None:
    """Sets these entries, and takes `files` from the disk as `git add` would."""
    update = ("update-index", "--add", "--remove", "--replace", "-z")
    named = _as_arguments(files)
    if entries or named:
        # Removals go first, so that a file can take the place of a folder.
        ordered = sorted(entries, key=lambda path: (mode_of(entries[path]) != ABSENT, path))
        records = join_records(f"{entries[path]}\t{path}" for path in ordered)
        repository.run(*update, *named, "--index-info", feed=records, index=index)
    if files and not named:
        repository.run(*update, "--stdin", feed=join_records(files), index=index)


def read_entries(repository: Repository, index: Path, wanted: Collection[str] = ()) -> dict[str, Entry]:
    """The entries of the `wanted` paths at least; by default, all."""
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    records = split_records(
        repository.run("ls-files", "-z", "--stage", *_as_arguments(wanted), index=index, env=literal)
    )
    tab = len(absent(repository)) + 2
    return {record[tab + 1 :]: record[: tab - 2] for record in records}


def _as_arguments(paths: Collection[str]) -> list[str]:
    """Naming a few paths spares a pass over the whole index; many would overflow the command line."""
    return [f"./{path}" for path in paths] if len(paths) <= _FEW else []


def store_tree(repository: Repository, entries: Mapping[str, Entry]) -> str:
    with scratch_index() as index:
        set_entries(repository, index, entries)
        return repository.run("write-tree", index=index, env=DURABLY).decode().strip()


def scratch_commit(repository: Repository, tree: str, parent: str | None) -> str:
    """For where git wants a commit. No branch is to hold it."""
    parents = ("-p", parent) if parent else ()
    return repository.run("commit-tree", *parents, "-m", "-", tree, env=_NOBODY).decode().strip()


def compare(repository: Repository, old: str | None, new: str | None) -> dict[str, tuple[Entry, Entry]]:
    """The old and new entry of each path that differs between two trees or commits. None is empty."""
    if old == new:
        return {}
    sides = [side or empty_tree(repository) for side in (old, new)]
    records = split_records(repository.run("diff-tree", "-r", "-z", "--ignore-submodules=none", *sides, "--"))
    differences = {}
    for header, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header[1:].split()
        differences[path] = (f"{old_mode} {old_id}", f"{new_mode} {new_id}")
    return differences
