"""Run worktrees: a whole run's workspace, on a branch of its own."""

from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.filling import fill, given_to, save_for_removal
from teamrun.activities.git.ref_moves import note_own_move
from teamrun.activities.git.refs import checked_run, keep
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.rollback import changed_paths
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.sites import Record, Site
from teamrun.activities.git.snapshots import Capture, capture, recall
from teamrun.activities.git.text import joined, readable, some_of
from teamrun.domain.errors import BadInputError
from teamrun.domain.snapshot import Snapshot, Worktree

_BRANCHES = "teamrun/"


@explained
def add_worktree(
    project: Path, run: str, base: str | None = None, snapshot: Snapshot | None = None, *, folder: str | None = None
) -> Worktree:
    """Cut from HEAD, from `base`, or as a fork from `snapshot`: its head plus its uncommitted work.

    A second call returns the same worktree untouched; if that was deleted, its branch is checked out again,
    and if the branch was deleted too, as after a merge, it is cut afresh. `folder` is the setting `worktreeFolder`.
    """
    source = locate(project)
    site, branch = Site(source, checked_run(run), folder), _BRANCHES + run
    with source.exclusively(site.path):
        record = site.claim()
        if not record.ready:
            if site.read() is None or not source.resolve(f"refs/heads/{branch}"):
                record.start, record.target = _origin(source, base, snapshot)
            build_on_branch(site, record, branch, (run, snapshot) if snapshot else None)
    return Worktree(path=str(site.path), branch=branch, target=record.target and readable(record.target))


@explained
def has_worktree(project: Path, name: str) -> bool:
    """Whether `add_worktree` would return an earlier one, with its work."""
    return Site(locate(project), checked_run(name)).read() is not None


@explained
def branch_meant_by(project: Path, base: str) -> str | None:
    """The branch that work which is cut from `base` is meant for."""
    return (target := _origin(locate(project), base, None)[1]) and readable(target)


@explained
def remove_worktree(project: Path, worktree: Worktree, run: str, merged: str | None = None) -> str | None:
    """Removes the worktree and its branch if that discards nothing. Returns a note on work that stays or is saved.

    `merged` is a commit whose changes have landed elsewhere, as those of a squashed pull request have.
    """
    source = locate(project)
    site = Site(source, checked_run(run))
    with source.exclusively(site.path):
        record, tip = site.read(), source.resolve(f"refs/heads/{worktree.branch}")
        if record is None or site.path != Path(worktree.path):
            is_there = tip or Path(worktree.path).exists()
            return (
                f"Left {worktree.path} and branch {worktree.branch}: this run did not make them." if is_there else None
            )
        left = f"Left {site.label} on branch {worktree.branch}"
        if reason := site.hold(record):
            return f"{left}: {reason}."
        now = capture(locate(site.path)) if record.ready and site.path.exists() else None
        if now and (reason := _work_in(site, record, now, tip)):
            return f"{left}: {reason}."
        if tip and tip != merged and not _is_safe(source, record, tip):
            if not now:
                site.demolish(record)
            place = f", checked out in {site.label}" if now else ""
            return f"The work is on branch {worktree.branch}{place}. It is not merged."
        reason, saved = _save(site, record, run, now) if now else (None, "")
        if reason:
            return f"{left}: {reason}."
        site.demolish(record)
        return " ".join(filter(None, [saved, _forget(site, worktree.branch if tip else None)])) or None


def _save(site: Site, record: Record, run: str, now: Capture) -> tuple[str | None, str]:
    """Why the site must stay, and a note on what was saved of it."""
    saves = Saves(run, locate(site.path))
    if record.inner:
        # Commits made in a submodule are on no branch of it.
        keep(run, now.snapshot)
    try:
        reason = save_for_removal(record, now, saves)
    except (GitError, OSError) as error:
        reason = f"its ignored files could not be saved ({readable(str(error))})"
    return reason, f"Removed {site.label}. {saves}" if saves.notes else ""


def _forget(site: Site, branch: str | None) -> str | None:
    if branch:
        note_own_move(site.source, f"refs/heads/{branch}", None)
        with site.source.locked("worktrees"):
            outcome = site.source.attempt("branch", "--delete", "--force", branch)
        if outcome.status:
            return f"Left branch {branch}: {outcome.complaint}"
    site.forget()
    return None


def _origin(source: Repository, base: str | None, snapshot: Snapshot | None) -> tuple[str | None, str | None]:
    """The commit to start from, and the branch that the work is meant for."""
    start, target = source.resolve("HEAD"), source.branch()
    if base:
        start = source.resolve(f"{base}^{{commit}}")
        if start is None:
            raise BadInputError(f"The base branch {base!r} does not exist. Create or fetch it, or name another.")
        full_name = source.line("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", base)
        # A base such as origin/main stands for the local main.
        if full_name.startswith("refs/remotes/") and not full_name.endswith("/HEAD"):
            target = full_name.split("/", 3)[-1]
        elif full_name.startswith("refs/heads/"):
            target = full_name.removeprefix("refs/heads/")
    return (snapshot.head if snapshot else start), target


def build_on_branch(site: Site, record: Record, branch: str, fork: tuple[str, Snapshot] | None = None) -> None:
    """`fork` is a run, with the snapshot that its worktree is filled from."""
    source, ref = site.source, f"refs/heads/{branch}"
    run, snapshot = fork or ("", None)
    tip = source.resolve(ref)
    commit = tip or record.start
    made = site.build(record, commit)
    if snapshot and commit == snapshot.head:
        fill(site, record, recall(source, snapshot), None)
        keep(run, snapshot.model_copy(update={"root": str(site.path)}))
    else:
        record.given = None
        attach_submodules(site, record, made, "")
    site.bring_ignored_files(record)
    if commit and not tip:
        # The branch is new and this site's alone, so a lock on it was left by a kill.
        (source.common_folder / f"{ref}.lock").unlink(missing_ok=True)
        source.run("update-ref", "-m", "teamrun: start", ref, commit, "")
    made.run("symbolic-ref", "HEAD", ref)
    record.ready = True
    site.write(record)


def attach_submodules(site: Site, record: Record, checkout: Repository, folder: str) -> None:
    for path, entry in objects.read_entries(checkout, checkout.own_folder / "index").items():
        if objects.mode_of(entry) == objects.GITLINK:
            inner_folder = joined(folder, path)
            if inner := site.attach(record, inner_folder, objects.id_of(entry)):
                attach_submodules(site, record, inner, inner_folder)


def _work_in(site: Site, record: Record, now: Capture, tip: str | None) -> str | None:
    checkout = locate(site.path)
    positions = now.details.positions.values()
    as_given = (
        record.given
        and not any(position.staged for position in positions)
        and not changed_paths(checkout, given_to(checkout, record), now)
    )
    if now.details.dirty and not as_given:
        return f"it has uncommitted work ({some_of(now.details.dirty)})"
    head = now.snapshot.head
    if head and head != tip and not _is_safe(site.source, record, head):
        return f"its HEAD, {head[:12]}, has commits that are not merged"
    return None


def _is_safe(source: Repository, record: Record, commit: str) -> bool:
    """Whether the run added nothing to the commit's history, or the user's own branches hold it."""
    if commit == record.start or source.contains("HEAD", commit):
        return True
    holders = source.line("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, "refs/heads")
    return any(not branch.startswith(_BRANCHES) for branch in holders.split())
