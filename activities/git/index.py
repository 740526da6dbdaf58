"""Changes the user's real index.

The new index is prepared aside, so index.lock is held for one rename. The lock is a hard link
to our draft, which tells a lock that a kill left behind from one that belongs to someone else.
"""

import time
from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.disk import Signature, facts_of, signature
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import readable

_PATIENCE_SECONDS = 3
_TRIES = 20


def await_index(repository: Repository) -> None:
    """Call it with the checkout's lock held."""
    lock, draft = _lock_and_draft(repository)
    theirs, ours = facts_of(lock), facts_of(draft)
    if theirs and ours and theirs.st_ino == ours.st_ino:
        lock.unlink()
    draft.unlink(missing_ok=True)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            raise GitError(
                f"Another git command holds {readable(str(lock))}. "
                "Let it end, or delete that file if none is running, then try again."
            )
        time.sleep(0.02)


def edit_index(repository: Repository, entries: Mapping[str, objects.Entry]) -> None:
    if not entries:
        return
    lock, draft = _lock_and_draft(repository)
    for _ in range(_TRIES):
        await_index(repository)
        original = _version(repository)
        with objects.scratch_index(repository) as index:
            objects.set_entries(repository, index, entries)
            repository.attempt("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh", index=index)
            content, written = objects.read_dated(index)
        objects.write_dated(draft, content, written)
        try:
            lock.hardlink_to(draft)
        except FileExistsError:
            continue
        if _version(repository) == original:
            lock.replace(repository.own_folder / "index")
            draft.unlink()
            return
    await_index(repository)
    raise GitError(f"Something keeps rewriting the index of {readable(str(repository.root))}. Stop it and try again.")


def _lock_and_draft(repository: Repository) -> tuple[Path, Path]:
    return repository.own_folder / "index.lock", repository.own_folder / "teamrun-index"


def _version(repository: Repository) -> Signature | None:
    facts = facts_of(repository.own_folder / "index")
    return signature(facts) if facts else None
