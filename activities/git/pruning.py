"""Letting go of a closed run's hidden refs. Git then collects what only they held. Branches are never touched."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from teamrun.activities.git.details import read_details
from teamrun.activities.git.errors import GitError, WorkspaceMissingError
from teamrun.activities.git.refs import namespace, pull_request_ref
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import inner_repository
from teamrun.activities.git.text import join_records
from teamrun.domain.snapshot import Snapshot

Refs = dict[Repository, list[str]]


@explained
def hidden_refs(project: Path, run: str, last: Snapshot | None) -> Refs:
    """In the project, and then in the submodules that its last snapshot knew."""
    repository = locate(project)
    owners = [repository]
    with suppress(GitError, WorkspaceMissingError):  # an earlier try let go of it already
        folders = read_details(repository, last).positions if last else {}
        owners += filter(None, (inner_repository(repository, folder) for folder in folders if folder))
    patterns = (f"{namespace(run)}/", pull_request_ref(run))
    return {each: each.line("for-each-ref", "--format=%(refname)", *patterns).split() for each in owners}


def holds_saved_work(run: str, refs: Refs) -> bool:
    return any(ref.startswith(f"{namespace(run)}/saved/") for names in refs.values() for ref in names)


@explained
def drop_refs(of_runs: Iterable[Refs]) -> None:
    """Those of many runs at once, since git writes all of its packed refs anew for each deletion."""
    together: Refs = {}
    for refs in of_runs:
        for owner, names in refs.items():
            together.setdefault(owner, []).extend(names)
    for owner, names in reversed(together.items()):  # the project's last, as they tell of the submodules
        with owner.locked("refs"):
            owner.run("update-ref", "--stdin", feed=join_records((f"delete {name}" for name in names), "\n"))
