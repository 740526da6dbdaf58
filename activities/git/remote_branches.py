"""The remote's side of a pull request: what others have pushed, and what a push would change there."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.committer import Committer, make_commit
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.refs import write_refs
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import join_records, readable
from teamrun.activities.git.updates import Planned, plan_update
from teamrun.domain.github.jobs import configures_ci

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--recurse-submodules=no")


@dataclass(frozen=True)
class Remote:
    """As it says itself. The refs under refs/remotes may be stale, and a step in the checkout can write them."""

    name: str
    tips: Mapping[str, str]
    """By branch. Those that this repository has never fetched are left out."""


@dataclass(frozen=True)
class Rewrite:
    """A force-push."""

    branch: str
    before: str
    after: str


def _ask(repository: Repository, what: str, env: Mapping[str, str], *arguments: str, feed: bytes = b"") -> str:
    outcome = repository.as_user(*arguments, env={**env, "GIT_TERMINAL_PROMPT": "0"}, feed=feed)
    if outcome.status:
        raise GitError(f"{what}:\n{outcome.complaint}\nMend that and try again.")
    return os.fsdecode(outcome.output)


@explained
def read_remote(project: Path, name: str, env: Mapping[str, str], wanted: Iterable[str] = ()) -> Remote:
    """It fetches what is new on the branches that are tracked or `wanted`, and moves no ref."""
    repository, failure = locate(project), f"The remote {name} could not be read"
    listed = _ask(repository, failure, env, "ls-remote", "--heads", "--", name).split("\n")
    tips = {branch: tip for tip, _, branch in (line.partition("\trefs/heads/") for line in listed) if branch}
    lookup = ("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    present = set(repository.line(*lookup, feed=join_records(tips.values(), "\n")).split())
    prefix = f"refs/remotes/{name}/"
    tracked = (
        ref.removeprefix(prefix) for ref in repository.line("for-each-ref", "--format=%(refname)", prefix).split()
    )
    if behind := {branch for branch in (*tracked, *wanted) if branch in tips and tips[branch] not in present}:
        refs = join_records((f"refs/heads/{branch}" for branch in behind), "\n")
        _ask(repository, failure, env, *_FETCH, "--refmap=", "--stdin", "--", name, feed=refs)
        present = set(repository.line(*lookup, feed=join_records(tips.values(), "\n")).split())
    return Remote(name, {branch: tip for branch, tip in tips.items() if tip in present})


def address(project: Path, remote: str, env: Mapping[str, str]) -> str:
    return readable(locate(project).as_user("config", f"remote.{remote}.url", env=env).output).strip()


@explained
def fetch(project: Path, remote: str, branch: str, env: Mapping[str, str]) -> str:
    """The branch's tip there."""
    repository, ref = locate(project), f"refs/remotes/{remote}/{branch}"
    failure = f"{branch} could not be fetched from {remote}"
    with repository.locked("fetch"):
        _ask(repository, failure, env, *_FETCH, "--", remote, f"+refs/heads/{branch}:{ref}")
        return repository.line("rev-parse", "--verify", ref)


def holds(root: Path, commit: str, ancestor: str) -> bool:
    return locate(root).contains(commit, ancestor)


def fork_point(root: Path, one: str, other: str) -> str:
    return locate(root).line("merge-base", one, other)


def plan_taking_over(root: Path, commit: str) -> Planned:
    """For a worktree that has nothing of its own to lose: it becomes that commit."""
    repository = locate(root)
    return Planned(repository.line("rev-parse", "HEAD"), commit, repository.line("rev-parse", f"{commit}^{{tree}}"))


@explained
def plan_replay(run: str, root: Path, rewrite: Rewrite, base: str | None, committer: Committer) -> Planned:
    """The work that is not pushed yet becomes one commit on the rewritten branch, so that nothing removed comes back.

    `base` is the commit up to which the worktree holds the base branch.
    """
    repository, message = locate(root), os.fsencode(f"Go on after a force-push to {rewrite.branch}")
    as_one_change = make_commit(repository, f"{rewrite.after}^{{tree}}", [rewrite.before], b"Force-push", committer.env)
    merged = plan_update(run, root, as_one_change, rewrite.branch, committer)
    is_new = base and not any(repository.contains(each, base) for each in (rewrite.before, rewrite.after))
    parents = [rewrite.after, base] if base and is_new else [rewrite.after]
    commit = make_commit(repository, f"{merged.commit}^{{tree}}", parents, message, committer.env)
    write_refs(repository, run, {f"kept/{commit}": commit}, durably=True)
    return replace(merged, commit=commit)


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
