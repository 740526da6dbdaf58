"""Putting a run's work on a remote, under the run's own name, without moving any branch of the user's."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.commits import Committed, described, moved_submodules
from teamrun.activities.git.committer import Committer, commit_hooks, make_commit, require_consent
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.guards import bring_guards
from teamrun.activities.git.hooks import Hooks
from teamrun.activities.git.large_files import with_content
from teamrun.activities.git.leaks import refuse_leaks
from teamrun.activities.git.own_work import share_on_baseline
from teamrun.activities.git.processes import Outcome
from teamrun.activities.git.refs import pull_request_ref
from teamrun.activities.git.remote_branches import Remote
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import join_records, readable, some_of
from teamrun.domain.errors import BadInputError
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Trail

_LFS_SETTINGS = ".lfsconfig"


@dataclass(frozen=True)
class Push:
    commit: str
    branch: str
    """Its name on the remote."""
    start: str | None
    """The commit that the run started from."""
    last: str | None = None
    """The branch's tip on the remote, when the run last pushed or fetched it."""


def continue_aside(project: Path, run: str, commit: str) -> None:
    """The next commit that `commit_aside` makes for the run follows this one."""
    locate(project).run("update-ref", pull_request_ref(run), commit)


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


def carried_along(project: Path, remote: Remote, commit: str, start: str | None, base: str | None) -> int:
    """How many commits of the branch `base` a push of `commit` would be the first to publish.

    It refuses where that would publish a branch that the remote does not have, be it `base` or one merged in since.
    """
    repository, known = locate(project), join_records((f"^{tip}" for tip in remote.tips.values()), "\n")

    def unpushed(*revisions: str) -> set[str]:
        return set(repository.line("rev-list", *revisions, "--stdin", feed=known).split())

    new, earlier = unpushed(commit), unpushed(start) if start else set()
    if earlier and base not in remote.tips:
        raise GitError(
            f"The run started from {base or 'a detached head'}, which is not on {remote.name}, so a pull request would "
            f"publish {len(earlier)} commit(s) that are not the run's. Nothing was pushed. Push them, then try again."
        )
    on_base = unpushed("--ignore-missing", f"refs/heads/{base}")
    private = unpushed("--exclude=teamrun/*", "--branches")
    if merged_in := new.intersection(private) - earlier - on_base:
        holders = repository.line("branch", "--format=%(refname:short)", "--contains", min(merged_in)).split()
        raise GitError(
            f"The run's branch holds {len(merged_in)} unpushed commit(s) of "
            f"{some_of(name for name in holders if not name.startswith('teamrun/'))}. "
            "Nothing was pushed. Push that branch, or take its commits out, then try again."
        )
    return len(new & (earlier | on_base))


@explained
def commit_aside(  # noqa: PLR0913 - those of `commit_run`, and what it would take from the checkout
    root: Path, *, run: str, trail: Trail, now: Snapshot, message: str, committer: Committer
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
            bring_guards(repository)
            require_consent(commit_hooks(repository, index, committer), "pre-commit")
            refuse_leaks(repository, committer.secrets, tree, start)
            commit = make_commit(repository, tree, [commit] if commit else [], os.fsencode(message), committer.env)
            repository.run("update-ref", ref, commit)
        return described(commit, entries, share)


@explained
def push(project: Path, remote: Remote, work: Push, committer: Committer) -> None:
    """Never forced, and of nothing else, whatever the user's configuration adds to a push."""
    repository, env = locate(project), {**committer.env, "GIT_TERMINAL_PROMPT": "0"}
    refuse_leaks(repository, committer.secrets, work.commit, work.start, list(remote.tips.values()))
    if work.last and (tip := remote.tips.get(work.branch)) and _brings_back(repository, work.commit, work.last, tip):
        raise GitError(
            f"Someone has force-pushed {work.branch}, and this push would bring back what they removed. Nothing was "
            "pushed. A run that watches its pull request from a worktree puts its new work on top of theirs."
        )

    def require(outcome: Outcome) -> None:
        if outcome.status:
            complaint = outcome.complaint or readable(outcome.output).strip()
            raise GitError(f"The push of {work.branch} to {remote.name} failed:\n{complaint}\nMend that and try again.")

    require(_before_push(Hooks(repository, env, committer.confine), remote, work))
    if committer.confine and any((repository.common_folder / "lfs/objects").glob("*")):
        _require_lfs_settings_of(repository, work.start)
        require(repository.as_user("lfs", "push", remote.name, work.commit, env=env))
    options = ("--no-follow-tags", "--recurse-submodules=no", "--", remote.name)
    require(repository.as_user("push", *options, f"{work.commit}:refs/heads/{work.branch}", env=env))


def _brings_back(repository: Repository, commit: str, last: str, tip: str) -> bool:
    return repository.contains(commit, last) and not repository.contains(tip, last)


def _require_lfs_settings_of(repository: Repository, start: str | None) -> None:
    """They say where Git LFS uploads to. It takes them from the file, else from the index, else from HEAD."""
    file = repository.root / _LFS_SETTINGS
    on_disk = repository.line("hash-object", "--no-filters", _LFS_SETTINGS) if file.is_file() else None
    now = on_disk or repository.resolve(f":{_LFS_SETTINGS}") or repository.resolve(f"HEAD:{_LFS_SETTINGS}")
    if now and now != (start and repository.resolve(f"{start}:{_LFS_SETTINGS}")):
        raise GitError(
            f"{readable(str(file))} is not as it was committed when the run started, so an agent may have chosen where "
            "Git LFS uploads to. Nothing was pushed. Put it back and try again, or push by hand."
        )


def _before_push(hooks: Hooks, remote: Remote, work: Push) -> Outcome:
    """In a sandbox, Git LFS's part of the hook has no login to upload with, so it is left to the caller."""
    repository, name = hooks.repository, remote.name
    url = readable(repository.as_user("remote", "get-url", "--push", "--", name, env=hooks.env).output).strip()
    pushed = remote.tips.get(work.branch) or "0" * len(work.commit)
    with tempfile.TemporaryDirectory(prefix="teamrun-push-") as folder:
        feed = Path(folder, "refs")
        feed.write_text(f"{work.commit} {work.commit} refs/heads/{work.branch} {pushed}\n")
        variables = {"GIT_LFS_SKIP_PUSH": "1"} if hooks.confine else {}
        return replace(hooks, variables=variables, writable=[feed.parent]).run("pre-push", name, url, feed=feed)
