"""Finds known secrets in what a run adds to a repository: in any version of any file, and in commit messages.

What is searched is what git stores, so a file that git-crypt encrypts holds none, and what Git LFS stores for it.
"""

import io
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, cast

from teamrun.activities.git import lfs, objects
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import join_records, readable, some_of
from teamrun.domain.secrets import Leak

_CHUNK = 1 << 20


class SecretError(GitError):
    """The run's work holds a secret."""


def refuse_leaks(
    repository: Repository, secrets: Sequence[str], work: str, start: str | None, known: Sequence[str] = ()
) -> None:
    """`work` is a tree or a commit, and `start` the run's baseline. What `known` revisions hold is not searched."""
    leaks = _find(repository, secrets, [work], start, known)
    if not leaks:
        return
    latest = {objects.id_of(new) for _, new in objects.compare(repository, None, work).values()}
    parts = []
    if present := {leak.place for leak in leaks if leak.object in latest}:
        parts.append(f"The run's work adds a secret to {some_of(present)}.")
    if past := {leak.place for leak in leaks if leak.object not in latest}:
        parts.append(f"The run's commits carry a secret in their history, in {some_of(past)}.")
    if repository.resolve(f"{work}^{{commit}}"):
        undo = (
            f": on the run's branch, `git reset --soft {start[:12]}` undoes them and keeps the files" if start else ""
        )
        raise SecretError(f"{' '.join(parts)} Nothing was merged or pushed. Take it out of the commits{undo}.")
    raise SecretError(f"{' '.join(parts)} Nothing was committed. Take it out, then try again.")


@explained
def find_leaks(root: Path, secrets: Sequence[str], works: Sequence[str], start: str | None) -> list[Leak]:
    """One place for each secret."""
    return _find(locate(root), secrets, works, start, (), once=True)


@explained
def leaked_secrets(root: Path, leaks: Iterable[Leak]) -> list[str]:
    """Read back from the objects that hold them."""
    repository, secrets = locate(root), []
    for leak in leaks:
        content = repository.attempt("cat-file", "--batch=", feed=leak.object.encode()).output
        if content.startswith(leak.object.encode()):  # git would answer so, had it collected the object
            continue
        if not leak.in_lfs:
            secrets.append(os.fsdecode(content[1:][leak.offset : leak.offset + leak.length]))
        elif file := lfs.file_in(lfs.store_of(repository), lfs.pointed_at(content[1:-1]) or ""):
            with file.open("rb") as source:
                source.seek(leak.offset)
                secrets.append(os.fsdecode(source.read(leak.length)))
    return secrets


def _find(  # noqa: PLR0913
    repository: Repository,
    secrets: Sequence[str],
    works: Sequence[str],
    start: str | None,
    known: Sequence[str],
    *,
    once: bool = False,
) -> list[Leak]:
    if not secrets:
        return []
    old = [*([start, f"{start}^{{tree}}"] if start else []), *known]
    listing = repository.line("rev-list", "--objects", "--missing=allow-any", *works, "--not", *old, "--")
    paths = dict(line.partition(" ")[::2] for line in listing.split("\n") if line)
    found: dict[bytes, list[Leak]] = {}
    for name, secret, offset, in_lfs in _search(repository, paths, [os.fsencode(secret) for secret in secrets]):
        place = readable(paths[name]) or f"the message of {name[:12]}"
        leak = Leak(place=place, object=name, offset=offset, length=len(secret), in_lfs=in_lfs)
        found.setdefault(secret, []).append(leak)

    def was_there(secret: bytes) -> bool:
        large = {paths[leak.object] for leak in found[secret] if leak.in_lfs}
        return bool(start and _holds(repository, start, secret, large))

    return [leak for secret, leaks in found.items() if not was_there(secret) for leak in leaks[: 1 if once else None]]


def _search(
    repository: Repository, names: Collection[str], secrets: list[bytes]
) -> Iterator[tuple[str, bytes, int, bool]]:
    """The object, the secret, its offset, and whether that is in the LFS file to which the object points."""
    pointers: dict[str, str] = {}
    with repository.stream("cat-file", "--batch", "--buffer", feed=join_records(names, "\n")) as process:
        source = cast("IO[bytes]", process.stdout)
        for name in names:
            header = source.readline().split()
            if len(header) != len(("name", "type", "size")):
                raise repository.failure("cat-file", f"{name} cannot be read, and so not searched for secrets")
            size, content = int(header[2]), source
            if size <= lfs.LONGEST_POINTER:
                content = io.BytesIO(whole := source.read(size))
                pointers |= {name: oid} if (oid := lfs.pointed_at(whole)) else {}
            yield from ((name, *each, False) for each in _offsets(content, size, secrets))
            source.read(1)
    if not pointers:
        return
    store = lfs.store_of(repository)
    for name, oid in pointers.items():
        if file := lfs.file_in(store, oid):
            with file.open("rb") as content:
                yield from ((name, *each, True) for each in _offsets(content, file.stat().st_size, secrets))


def _offsets(source: IO[bytes], size: int, secrets: list[bytes]) -> Iterable[tuple[bytes, int]]:
    overlap, done, window, offsets = max(map(len, secrets)), 0, b"", dict[bytes, int]()
    while done < size and (chunk := source.read(min(size - done, _CHUNK))):
        window, done = window[-overlap:] + chunk, done + len(chunk)
        offsets |= {each: done - len(window) + at for each in secrets if (at := window.find(each)) >= 0}
    return offsets.items()


def _holds(repository: Repository, commit: str, secret: bytes, large: Iterable[str]) -> bool:
    """Of the LFS files, which may be gigabytes, only those named in `large` are read."""
    search = ("grep", "--quiet", "--fixed-strings", "--no-textconv", "-f", "-", commit, "--")
    if repository.attempt(*search, feed=secret).status == 0:
        return True
    earlier = [name for path in large if (name := repository.resolve(f"{commit}:{path}"))]
    return bool(earlier and list(_search(repository, earlier, [secret])))
