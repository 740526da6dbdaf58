"""Writes tree entries over the files of a checkout."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from teamrun.activities.git import objects
from teamrun.activities.git.disk import facts_of, is_folder, remove_tree
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.objects import Entry
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.snapshots import inner_repository
from teamrun.activities.git.text import folders_above, join_records, readable

_CHUNK = 1 << 20


def in_the_way(repository: Repository, entries: Mapping[str, Entry]) -> set[str]:
    """Every file that writing these entries would replace or delete, ignored ones included."""
    root, found = repository.root, set()
    above = {folder for path in entries for folder in folders_above(path)}
    not_folders = {folder for folder in above if (facts := facts_of(root / folder)) and not is_folder(facts)}
    for path, entry in entries.items():
        # Only the outermost counts: what lies beyond a symlink is not in this checkout.
        if blocker := next((folder for folder in folders_above(path) if folder in not_folders), None):
            found |= {blocker} if objects.is_blob(entry) else set()
        elif not is_folder(facts := facts_of(root / path)):
            found |= {path} if facts else set()
        elif objects.is_blob(entry):
            found.update(_files_under(root, path))
    return found


def holds(repository: Repository, path: str, entry: Entry) -> bool:
    """Whether the file has exactly the bytes and the mode of that entry."""
    file = repository.root / path
    facts = facts_of(file)
    if facts is None or not stat.S_ISREG(facts.st_mode) or file.resolve() != file:
        return False
    mode = objects.EXECUTABLE if facts.st_mode & stat.S_IXUSR else objects.FILE
    return entry == f"{mode} {objects.id_of_file(repository, path)}"


def write_files(
    repository: Repository,
    entries: Mapping[str, Entry],
    doomed: Collection[str],
    exact: Collection[str] = (),
    inner_folders: Collection[str] = (),
) -> None:
    """Deletes `doomed`, then writes the entries: `exact` paths byte for byte, others as a checkout would."""
    root = repository.root
    blobs = {path: entry for path, entry in entries.items() if objects.is_blob(entry)}
    _require(repository, blobs)
    previous = {path: facts_of(root / path) for path in doomed}
    for path in doomed:
        (root / path).unlink(missing_ok=True)
    for path in blobs:
        if is_folder(facts_of(root / path)):
            remove_tree(root / path)
    verbatim = {path: e for path, e in blobs.items() if path in exact and objects.mode_of(e) != objects.SYMLINK}
    _write_verbatim(repository, verbatim, previous)
    _check_out(repository, {path: entry for path, entry in blobs.items() if path not in verbatim}, inner_folders)
    for folder in sorted({folder for path in {*doomed} - {*blobs} for folder in folders_above(path)}, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()
    for path, entry in entries.items():
        if objects.mode_of(entry) == objects.GITLINK:
            (root / path).mkdir(parents=True, exist_ok=True)


def _files_under(root: Path, folder: str) -> Iterator[str]:
    for child in (root / folder).iterdir():
        path = f"{folder}/{child.name}"
        if child.name == ".git":
            raise GitError(readable(f"The repository {root / folder} is where a file belongs. Move it and try again."))
        yield from _files_under(root, path) if is_folder(facts_of(child)) else [path]


def _require(repository: Repository, blobs: Mapping[str, Entry]) -> None:
    """No file is deleted for the sake of content that is not there."""
    names = join_records(map(objects.id_of, blobs.values()), "\n")
    if names and b" missing\n" in repository.run("cat-file", "--batch-check", "--buffer", feed=names):
        raise GitError("Git no longer has some of the content to write, so no file was changed. Run `git fsck`.")


def _write_verbatim(
    repository: Repository, entries: Mapping[str, Entry], previous: Mapping[str, os.stat_result | None]
) -> None:
    if not entries:
        return
    names = join_records(map(objects.id_of, entries.values()), "\n")
    with repository.stream("cat-file", "--batch=%(objectsize)", "--buffer", feed=names) as process:
        source = cast("IO[bytes]", process.stdout)
        for path, entry in entries.items():
            file = repository.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            size = source.readline().strip()
            descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _permissions(entry, previous.get(path)))
            with os.fdopen(descriptor, "wb") as sink:
                if not (size.isdigit() and _copy(source, sink, int(size))):
                    raise repository.failure("cat-file", f"the content of {readable(path)} cannot be read")
            source.read(1)


def _permissions(entry: Entry, previous: os.stat_result | None) -> int:
    """Git records only the executable bit, so the rest is taken from the file being replaced."""
    plain = previous.st_mode & 0o666 if previous and stat.S_ISREG(previous.st_mode) else 0o666
    return plain | (plain & 0o444) >> 2 if objects.mode_of(entry) == objects.EXECUTABLE else plain


def _copy(source: IO[bytes], sink: IO[bytes], size: int) -> bool:
    while size and (chunk := source.read(min(size, _CHUNK))):
        size -= sink.write(chunk)
    return size == 0


def _check_out(repository: Repository, entries: Mapping[str, Entry], inner_folders: Collection[str]) -> None:
    """Each file is written by the repository that owns it, which has its filters and its LFS objects."""
    owners = {folder: owner for folder in inner_folders if (owner := inner_repository(repository, folder))}
    shares: dict[Repository, dict[str, Entry]] = defaultdict(dict)
    for path, entry in entries.items():
        folder = max((folder for folder in folders_above(path) if folder in owners), default="")
        shares[owners.get(folder, repository)][path.removeprefix(f"{folder}/")] = entry
    for owner, share in shares.items():
        if owner != repository:
            objects.copy_blobs(repository, owner, set(map(objects.id_of, share.values())))
        with objects.scratch_index() as index:
            objects.set_entries(owner, index, share)
            owner.run("checkout-index", "--all", index=index)
