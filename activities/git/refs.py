"""A run's hidden refs, under refs/teamrun/RUN/.

They point at trees and blobs, which `git log --all` passes over. Only a commit needs a ref to a commit.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.details import read_details
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import inner_repository
from teamrun.activities.git.text import join_records, readable
from teamrun.domain.errors import BadInputError
from teamrun.domain.snapshot import Snapshot


def checked_run(run: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", run):
        raise BadInputError(f"{readable(run)!r} cannot name a run. Use up to 100 letters, digits, - and _.")
    return run


def namespace(run: str) -> str:
    return f"refs/teamrun/{checked_run(run)}"


def pull_request_ref(run: str) -> str:
    return f"refs/teamrun-pr/{checked_run(run)}"


@explained
def runs_with_refs(project: Path, runs: Iterable[str]) -> set[str]:
    """Those of `runs` that left a ref in this repository. `project` must be the top of a checkout."""
    repository = locate(project)
    if repository.root != project:
        return set()
    refs = repository.line("for-each-ref", "--format=%(refname:lstrip=2)", *map(namespace, runs))
    return {ref.partition("/")[0] for ref in refs.split()}


@explained
def keep(run: str, snapshot: Snapshot) -> None:
    """Protects from gc everything that a diff, a rewind or a fork of this snapshot needs."""
    repository = locate(snapshot.root)
    ours = {snapshot.tree, snapshot.head, snapshot.details}
    details = read_details(repository, snapshot)
    # The checkout itself goes last: its refs stand for the whole snapshot being kept.
    for folder, position in reversed(details.positions.items()):
        if owner := inner_repository(repository, folder):
            blobs = set(map(objects.id_of, position.staged_blobs().values()))
            blobs |= set() if folder else set(details.raw.values())
            targets = [_bundle(owner, blobs), position.head, *(() if folder else ours)]
            write_refs(owner, run, {f"kept/{target}": target for target in targets if target})


def write_refs(repository: Repository, run: str, targets: Mapping[str, str], *, durably: bool = False) -> None:
    """Each name is made from its target, so writing a ref again changes nothing."""
    refs = {f"{namespace(run)}/{name}": target for name, target in targets.items()}
    if not durably and all(_is_written(repository.common_folder / ref, target) for ref, target in refs.items()):
        return
    with repository.locked("refs"):
        for ref in refs:
            # Only we write these refs and we hold the lock, so this one was left by a kill.
            (repository.common_folder / f"{ref}.lock").unlink(missing_ok=True)
        commands = join_records((f"update {ref} {target}" for ref, target in refs.items()), "\n")
        repository.run("update-ref", "--stdin", feed=commands, env=objects.DURABLY if durably else None)


def _is_written(ref: Path, target: str) -> bool:
    """Each record of a visit asks for its refs again, and this spares git a start."""
    with suppress(OSError):
        return ref.is_file() and ref.read_bytes() == f"{target}\n".encode()
    return False


def _bundle(repository: Repository, blobs: set[str]) -> str | None:
    listing = join_records(f"{objects.FILE} blob {blob}\t{blob}" for blob in blobs)
    return repository.line("mktree", "-z", feed=listing) if blobs else None
