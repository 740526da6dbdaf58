"""Putting a run's work on a remote, under the run's own name, without moving any branch of the user's."""

from collections.abc import Collection, Mapping
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.commits import Committed, own_entries
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.refs import pull_request_ref
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.rollback import changed_paths
from teamrun.activities.git.snapshots import recall
from teamrun.activities.git.text import readable
from teamrun.domain.errors import BadInputError
from teamrun.domain.snapshot import Snapshot


def push_remote(project: Path) -> str:
    repository = locate(project)
    remotes = repository.line("remote").split()
    preferred = readable(repository.attempt("config", "remote.pushDefault").output).strip()
    if chosen := next((name for name in (preferred, "origin") if name in remotes), None):
        return chosen
    if len(remotes) == 1:
        return remotes[0]
    remedy = (
        "Choose one with `git config remote.pushDefault NAME`" if remotes else "Add it: `git remote add origin URL`"
    )
    raise BadInputError(f"A pull request needs a remote to push to, and {project} names none for that. {remedy}.")


def is_on_remote(project: Path, remote: str, branch: str) -> bool:
    return locate(project).resolve(f"refs/remotes/{remote}/{branch}") is not None


def unpushed(project: Path, remote: str, commit: str | None) -> int:
    """How many commits of that history the remote is not known to have."""
    return int(locate(project).line("rev-list", "--count", commit, "--not", f"--remotes={remote}")) if commit else 0


def _as_user(repository: Repository, *arguments: str, env: Mapping[str, str], index: Path | None = None) -> str:
    outcome = repository.as_user(*arguments, env=env, index=index)
    if outcome.status:
        raise repository.failure(arguments[0], outcome.complaint or readable(outcome.output).strip())
    return readable(outcome.output).strip()


@explained
def commit_aside(  # noqa: PLR0913 - those of `commit_run`, and what it would take from the checkout
    root: Path,
    *,
    run: str,
    baseline: Snapshot,
    now: Snapshot,
    message: str,
    env: Mapping[str, str],
    only: Collection[str] | None,
) -> Committed:
    """Commits the run's files on top of `now`'s head, under a hidden ref. HEAD, the index and the files stay.

    A later commit follows the earlier one, so that no push has to be forced.
    """
    repository, ref = locate(root), pull_request_ref(run)
    with repository.exclusively(repository.root), objects.scratch_index() as index:
        before, after = recall(repository, baseline), recall(repository, now)
        changed = changed_paths(repository, before, after)
        entries, others = own_entries(repository, before, after, changed, only)
        left = (changed & set(after.details.dirty)) - entries.keys() - others
        repository.run("read-tree", now.head or "--empty", index=index)
        objects.set_entries(repository, index, entries)
        tree, tip = repository.line("write-tree", index=index), repository.resolve(ref)
        parents = [tip] if tip else []
        parents += [now.head] if now.head and not (tip and repository.contains(tip, now.head)) else []
        if len(parents) == 1 and repository.resolve(f"{parents[0]}^{{tree}}") == tree:
            commit = parents[0]
        elif parents or entries:
            repository.attempt("update-index", "-q", "--refresh", index=index)
            _as_user(repository, "hook", "run", "--ignore-missing", "pre-commit", env=env, index=index)
            options = [*(word for parent in parents for word in ("-p", parent)), *repository.signing(env)]
            commit = _as_user(repository, "commit-tree", *options, "-m", message, tree, env=env)
        else:
            return Committed(None, [], [])
        if commit != baseline.head:
            repository.run("update-ref", ref, commit)
        return Committed(commit, *(sorted(map(readable, paths)) for paths in (entries, left, others)))


@explained
def push(project: Path, remote: str, commit: str, branch: str, env: Mapping[str, str]) -> None:
    """Never forced, and of nothing else, whatever the user's configuration adds to a push."""
    options = ("--no-follow-tags", "--recurse-submodules=no", "--", remote, f"{commit}:refs/heads/{branch}")
    outcome = locate(project).as_user("push", *options, env={**env, "GIT_TERMINAL_PROMPT": "0"})
    if outcome.status:
        raise GitError(f"The push of {branch} to {remote} failed:\n{outcome.complaint}\nMend that and try again.")
