"""Committing a run's work, and telling whether the commit is what its check measured."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.git import publishing
from teamrun.activities.git.signing import sign_commits
from teamrun.activities.resources import Resources
from teamrun.activities.trails import all_in_worktree, files_now, trail_of
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run import outcome
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.results import Concluded
from teamrun.domain.run.state import State
from teamrun.domain.snapshot import Worktree
from teamrun.domain.spans import Trail
from teamrun.domain.text import printable, shorten

SUBJECT_LENGTH = 72
NOTHING_TO_COMMIT = "Nothing to commit."
CHANGED_SINCE_CHECK = "Its files were changed after the check had passed"


def commit_message(resources: Resources, run: str) -> str:
    team = resources.plan(run, 0).team.name
    inputs = resources.inputs(run)
    subject = shorten(printable(inputs.title or inputs.task).strip().partition("\n")[0] or team, SUBJECT_LENGTH)
    return f"{subject}\n\nMade by the team {team} in teamrun run {run}."


def own_worktree(state: State) -> Worktree | None:
    """None also where a step has moved the run elsewhere."""
    return state.worktree if state.worktree and state.worktree.path == state.workspace else None


def left_out(committed: git.Committed) -> list[str]:
    notes = []
    if committed.left_dirty:
        why = "as they were ignored or untracked before the run, or are in a submodule"
        notes.append(f"Left uncommitted, {why}: {listing(committed.left_dirty)}.")
    shared = sorted({*committed.left_to_others} & {*committed.files})
    if others := sorted({*committed.left_to_others} - {*shared}):
        notes.append(f"Left uncommitted, as no step of this run changed them: {listing(others)}.")
    if shared:
        notes.append(f"Only the run's own lines were committed in {listing(shared)}.")
    return notes


def doubt_about(*commits: git.Committed) -> str:
    """How the commits differ from the files that a check has measured."""
    if left := sorted({path for each in commits for path in each.left_dirty}):
        return f"The commit leaves out the run's changes to {listing(left)}"
    rewritten = sorted({path for each in commits for path in each.rewritten})
    return f"A commit hook changed {listing(rewritten)}" if rewritten else ""


def has_changed_since_check(state: State, worktree: Path) -> bool:
    """Whether the run's own worktree now holds other files than the check passed."""
    judgement = outcome.of_run(Run(state, datetime.now(UTC)))
    return bool(judgement and judgement.tree and git.snapshot(worktree).tree != judgement.tree)


def _in_words(committed: git.Committed, what: str = "") -> list[str]:
    return [f"Committed {committed.commit[:12]}{what}: {listing(committed.files)}."] if committed.commit else []


def commit(resources: Resources, state: State, root: Path, committer: git.Committer) -> Concluded:
    """Commits the run's work where it was done."""
    if worktree := own_worktree(state):
        git.return_to_branch(root, worktree.branch)
    notes = sign(resources, state, committer)
    made = _commit(resources, state, root, committer)
    return made.model_copy(update={"notes": [*notes, *made.notes]})


def sign(resources: Resources, state: State, committer: git.Committer) -> list[str]:
    """Signs the commits that confined steps made, if the user's commits are signed. Returns what to tell a person."""
    project, worktree, baseline = resources.project(state.run), own_worktree(state), state.baseline
    if not (committer.confine and baseline and state.workspace):
        return []
    root = Path(state.workspace) if Path(state.workspace).is_dir() else project
    if worktree:
        signed = sign_commits(root, worktree.branch, baseline.head, committer.env)
    elif now := files_now(resources, state.run, state.workspace):
        trail = trail_of(resources, state, now)
        moves = [(span.before.head, span.after.head) for span in trail.spans if span.after.head]
        signed = sign_commits(root, trail.branch, baseline.head, committer.env, only=moves)
    else:
        return []
    if signed.left:
        remedy = f"`git rebase --force-rebase --rebase-merges {(baseline.head or '--root')[:12]}` signs them all."
        return [f"{signed.left} commit(s) of the run stay unsigned, as other commits or refs build on them. {remedy}"]
    return [f"Signed {signed.count} commit(s) that the run's agents made."] if signed.count else []


def _commit(resources: Resources, state: State, root: Path, committer: git.Committer) -> Concluded:
    now, message = git.snapshot(root), commit_message(resources, state.run)
    trail = trail_of(resources, state, now)
    if not own_worktree(state):
        return _concluded(git.commit_run(root, trail, message, committer))
    # Nobody else's work belongs in the run's worktree, so an edit by hand mends the run's, and goes with it.
    own = []
    with suppress(git.MixedWorkError):
        own = [git.commit_run(root, trail, message, committer)]
        if not set(own[0].left_to_others) - _large_and_undone(trail):
            return _concluded(own[0])
        message = f"Edits made by hand in the worktree of teamrun run {state.run}"
    whole = all_in_worktree(resources, state, trail, git.snapshot(root))
    rest = git.commit_run(root, whole, message, committer, without=_large_and_undone(trail))
    notes = [note for each in own for note in _in_words(each)]
    notes += _in_words(rest, ", with the edits made by hand in the worktree") + left_out(rest)
    return Concluded(notes=notes, doubt=doubt_about(*own, rest))


def _concluded(committed: git.Committed) -> Concluded:
    notes = (_in_words(committed) or [NOTHING_TO_COMMIT]) + left_out(committed)
    return Concluded(notes=notes, doubt=doubt_about(committed))


def _large_and_undone(trail: Trail) -> set[str]:
    """A rewind leaves large files on the disk, and they are no more a person's edits than the run's work."""
    return {path for span in trail.spans if span.undone for path in span.after.large if path not in span.before.large}


def commit_the_rest(resources: Resources, state: State, worktree: Worktree, committer: git.Committer) -> Concluded:
    """In the run's worktree, where Finish may have committed all of it. `committer` is in the project."""
    project, root = resources.project(state.run), Path(worktree.path)
    if not root.is_dir():
        return Concluded()
    tip = git.branch_tip(project, worktree.branch)
    made = commit(
        resources, state, root, replace(committer, env=git.workspace_environment(committer.env, project, root))
    )
    return made if git.branch_tip(project, worktree.branch) != tip else Concluded(doubt=made.doubt)


def commit_aside(resources: Resources, state: State, committer: git.Committer) -> git.Committed:
    """The run's work as one commit on the one that it started from, with no branch or file touched."""
    run, now = state.run, files_now(resources, state.run, state.workspace)
    if not now:
        raise TeamrunError("The run has no workspace, so there is nothing to commit.")
    root, trail = Path(now.root), trail_of(resources, state, now)
    if not state.closed:
        git.require_branch(root, trail)
    root, message = root if root.is_dir() else resources.project(run), commit_message(resources, run)
    return publishing.commit_aside(root, run=run, trail=trail, now=now, message=message, committer=committer)
