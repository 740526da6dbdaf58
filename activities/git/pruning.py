"""Letting go of a closed run's hidden refs. Git then collects what only they held. Branches are never touched."""

from contextlib import suppress
from pathlib import Path

from teamrun.activities.git.details import read_details
from teamrun.activities.git.errors import GitError, WorkspaceMissingError
from teamrun.activities.git.refs import namespace
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import inner_repository
from teamrun.activities.git.text import join_records
from teamrun.domain.snapshot import Snapshot


def _refs(project: Path, run: str, last: Snapshot | None) -> list[tuple[Repository, list[str]]]:
    """In the project, and in the submodules that its last snapshot knew."""
    repository = locate(project)
    owners = [repository]
    with suppress(GitError, WorkspaceMissingError):  # an earlier try let go of it already
        folders = read_details(repository, last).positions if last else {}
        owners += filter(None, (inner_repository(repository, folder) for folder in folders if folder))
    return [(each, each.line("for-each-ref", "--format=%(refname)", f"{namespace(run)}/").split()) for each in owners]


@explained
def holds_saved_work(project: Path, run: str, last: Snapshot | None) -> bool:
    return any(ref.startswith(f"{namespace(run)}/saved/") for _, refs in _refs(project, run, last) for ref in refs)


@explained
def drop_refs(project: Path, run: str, last: Snapshot | None) -> None:
    for owner, refs in reversed(_refs(project, run, last)):
        with owner.locked("refs"):
            owner.run("update-ref", "--stdin", feed=join_records((f"delete {ref}" for ref in refs), "\n"))
