"""Takes a checkout as one tree, with the files of the repositories inside it in their places."""

import time
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.details import Details, read_details, store_details
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.scan import forget, scan
from teamrun.activities.git.text import joined, readable
from teamrun.domain.errors import BadInputError
from teamrun.domain.snapshot import Snapshot

_RETRIES = 5


@dataclass(frozen=True)
class Capture:
    snapshot: Snapshot
    details: Details


@explained
def snapshot(root: Path) -> Snapshot:
    """Changes neither index, stash, branch nor `git status`. Until it is kept, gc may collect it."""
    began = time.time()
    return capture(locate(root)).snapshot.model_copy(update={"taken_at": began})


def capture(repository: Repository) -> Capture:
    for _ in range(_RETRIES):
        try:
            return _capture(repository)
        except (GitError, OSError):
            # A file changed under git's hands, or gc took a blob that we remembered.
            forget(repository)
    return _capture(repository)


def recall(repository: Repository, taken: Snapshot) -> Capture:
    return Capture(taken, read_details(repository, taken))


def inner_repository(outer: Repository, folder: str) -> Repository | None:
    """The repository whose top is that folder of `outer`; "" is `outer` itself."""
    top = outer.root / folder
    if not (top / ".git").exists():
        return None
    try:
        inner = locate(top)
    except BadInputError:
        return None
    return inner if inner.root == top else None


def _capture(repository: Repository) -> Capture:
    with objects.scratch_index() as index:
        details, skipped = _gather(repository, index)
        tree = repository.line("write-tree", index=index)
    position = details.positions[""]
    taken = Snapshot(
        root=str(repository.root),
        tree=tree,
        head=position.head,
        branch=position.branch and readable(position.branch),
        skipped=sorted(map(readable, skipped)),
        large=sorted(map(readable, details.large)),
        details=store_details(repository, details),
    )
    return Capture(taken, details)


def _gather(repository: Repository, index: Path) -> tuple[Details, set[str]]:
    found = scan(repository, index)
    details = Details({"": found.position}, sorted(found.dirty), found.raw, sorted(found.ignored | found.unreadable))
    details.large, skipped = dict(found.large), set(found.unreadable)
    grafts = {}
    for folder in sorted(found.nested):
        inner = inner_repository(repository, folder)
        if inner and inner.common_folder == repository.common_folder:
            details.ignored.append(folder)
        elif inner and (taken := _gather_inner(repository, inner)):
            entries, its, its_skipped = taken
            grafts[folder] = objects.absent(repository)
            grafts |= {joined(folder, path): entry for path, entry in entries.items()}
            details.positions |= {joined(folder, path): at for path, at in its.positions.items()}
            details.raw |= {joined(folder, path): blob for path, blob in its.raw.items()}
            details.large |= {joined(folder, path): entry for path, entry in its.large.items()}
            details.dirty += [joined(folder, path) for path in its.dirty]
            details.ignored += [joined(folder, path) for path in its.ignored]
            skipped |= {joined(folder, path) for path in its_skipped}
        else:
            details.ignored.append(folder)
            skipped.add(folder)
    objects.set_entries(repository, index, grafts)
    return details, skipped


def _gather_inner(outer: Repository, inner: Repository) -> tuple[dict[str, objects.Entry], Details, set[str]] | None:
    if inner.hash_name != outer.hash_name or not inner.resolve("HEAD"):
        return None
    with objects.scratch_index() as index:
        details, skipped = _gather(inner, index)
        entries = objects.read_entries(inner, index)
    blobs = {objects.id_of(entry) for entry in entries.values() if objects.is_blob(entry)}
    try:
        objects.copy_blobs(inner, outer, blobs | set(details.raw.values()))
    except GitError:
        forget(inner)
        raise
    return entries, details, skipped
