"""Putting a run's work on a remote, under the run's own name, without moving any branch of the user's."""

from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.commits import Committed, described, moved_submodules
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.guards import bring_guards
from teamrun.activities.git.large_files import with_content
from teamrun.activities.git.own_work import share_on_baseline
from teamrun.activities.git.refs import pull_request_ref
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import readable, some_of
from teamrun.domain.errors import BadInputError
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Trail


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


def carried_along(project: Path, remote: str, commit: str, start: str | None, base: str | None) -> int:
    """How many commits of the branch `base` a push of `commit` would be the first to publish.

    It refuses where that would publish a branch that the remote does not have, be it `base` or one merged in since.
    """
    repository, known = locate(project), f"--remotes={remote}"
    new = set(repository.line("rev-list", commit, "--not", known).split())
    earlier = set(repository.line("rev-list", start, "--not", known).split()) if start else set()
    if earlier and not (base and is_on_remote(project, remote, base)):
        raise GitError(
            f"The run started from {base or 'a detached head'}, which is not on {remote}, so a pull request would "
            f"publish {len(earlier)} commit(s) that are not the run's. Nothing was pushed. Push them, then try again."
        )
    on_base = set(repository.line("rev-list", "--ignore-missing", f"refs/heads/{base}", "--not", known).split())
    private = repository.line("rev-list", "--exclude=teamrun/*", "--branches", "--not", known).split()
    if merged_in := new.intersection(private) - earlier - on_base:
        holders = repository.line("branch", "--format=%(refname:short)", "--contains", min(merged_in)).split()
        raise GitError(
            f"The run's branch holds {len(merged_in)} unpushed commit(s) of "
            f"{some_of(name for name in holders if not name.startswith('teamrun/'))}. "
            "Nothing was pushed. Push that branch, or take its commits out, then try again."
        )
    return len(new & (earlier | on_base))


def _as_user(repository: Repository, *arguments: str, env: Mapping[str, str], index: Path | None = None) -> str:
    outcome = repository.as_user(*arguments, env=env, index=index)
    if outcome.status:
        raise repository.failure(arguments[0], outcome.complaint or readable(outcome.output).strip())
    return readable(outcome.output).strip()


@explained
def commit_aside(  # noqa: PLR0913 - those of `commit_run`, and what it would take from the checkout
    root: Path, *, run: str, trail: Trail, now: Snapshot, message: str, env: Mapping[str, str]
) -> Committed:
    """Commits the run's work on top of the commit that it started from, under a hidden ref.

    So the result holds no commit that anyone made since, and HEAD, the index and the files stay.
    A later commit follows the earlier one, so that no push has to be forced.
    """
    repository, ref, start = locate(root), pull_request_ref(run), trail.baseline.head
    with repository.exclusively(repository.root), objects.scratch_index() as index:
        share = share_on_baseline(repository, trail, now)
        entries = with_content(repository, share.entries) | moved_submodules(repository, trail, start)
        if not (entries or repository.resolve(ref)):
            return described(None, entries, share)
        repository.run("read-tree", start or "--empty", index=index)
        objects.set_entries(repository, index, entries)
        tree, commit = repository.line("write-tree", index=index), repository.resolve(ref) or start
        if not commit or repository.resolve(f"{commit}^{{tree}}") != tree:
            repository.attempt("update-index", "-q", "--refresh", index=index)
            bring_guards(repository)
            _as_user(repository, "hook", "run", "--ignore-missing", "pre-commit", env=env, index=index)
            options = [*(("-p", commit) if commit else ()), *repository.signing(env)]
            commit = _as_user(repository, "commit-tree", *options, "-m", message, tree, env=env)
            repository.run("update-ref", ref, commit)
        return described(commit, entries, share)


@explained
def push(project: Path, remote: str, commit: str, branch: str, env: Mapping[str, str]) -> None:
    """Never forced, and of nothing else, whatever the user's configuration adds to a push."""
    options = ("--no-follow-tags", "--recurse-submodules=no", "--", remote, f"{commit}:refs/heads/{branch}")
    outcome = locate(project).as_user("push", *options, env={**env, "GIT_TERMINAL_PROMPT": "0"})
    if outcome.status:
        raise GitError(f"The push of {branch} to {remote} failed:\n{outcome.complaint}\nMend that and try again.")
