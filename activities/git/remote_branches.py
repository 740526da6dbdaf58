"""The remote's side of a pull request: what others have pushed, and what a push would change there."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.text import readable
from teamrun.activities.git.updates import Planned
from teamrun.domain.github.jobs import configures_ci


def address(project: Path, remote: str, env: Mapping[str, str]) -> str:
    return readable(locate(project).as_user("config", f"remote.{remote}.url", env=env).output).strip()


@explained
def fetch(project: Path, remote: str, branch: str, env: Mapping[str, str]) -> str:
    """The branch's tip there."""
    repository, ref = locate(project), f"refs/remotes/{remote}/{branch}"
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--recurse-submodules=no")
    with repository.locked("fetch"):
        outcome = repository.as_user(
            "fetch", *options, "--", remote, f"+refs/heads/{branch}:{ref}", env={**env, "GIT_TERMINAL_PROMPT": "0"}
        )
    if outcome.status or not (tip := repository.resolve(ref)):
        raise GitError(f"{branch} could not be fetched from {remote}:\n{outcome.complaint}\nMend that and try again.")
    return tip


def holds(root: Path, commit: str, ancestor: str) -> bool:
    return locate(root).contains(commit, ancestor)


def fork_point(root: Path, one: str, other: str) -> str:
    return locate(root).line("merge-base", one, other)


def plan_taking_over(root: Path, commit: str) -> Planned:
    """For a worktree that has nothing of its own to lose: it becomes that commit."""
    repository = locate(root)
    return Planned(repository.line("rev-parse", "HEAD"), commit, repository.line("rev-parse", f"{commit}^{{tree}}"))


def changes_to_ci(project: Path, commit: str, start: str | None, published: Iterable[str]) -> dict[str, str]:
    """The entries of CI's own files that `commit` has otherwise than `start` and each `published` commit.

    So what came in from the base, or from a person's push to the pull request, does not count.
    """
    repository = locate(project)
    changed = objects.compare(repository, start, commit)
    found = {path: new for path, (_, new) in changed.items() if configures_ci(path)}
    for other in published if found else ():
        met = repository.attempt("merge-base", commit, other).output.decode().strip()
        if met:
            differing = objects.compare(repository, met, commit)
            found = {path: entry for path, entry in found.items() if path in differing}
    return {readable(path): entry for path, entry in found.items()}
