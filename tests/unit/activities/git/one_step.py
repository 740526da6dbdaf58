"""The operations on a run of one step, which began at a snapshot and has just ended."""

import os
import subprocess
from pathlib import Path

from teamrun.activities.git import READ_ONLY_MARK, Committer, Merge, commit_run, merges, reversal_of, reverse, snapshot
from teamrun.domain.spans import Span, Trail


def since(before, **marks):
    return Span(before=before, after=snapshot(Path(before.root)), **marks)


def as_read_only_step(root, *arguments):
    subprocess.run(["git", "-C", root, *arguments], env=os.environ | READ_ONLY_MARK, capture_output=True, check=True)


def trail_of(baseline, *spans):
    return Trail(baseline=baseline, branch=baseline.branch, spans=list(spans))


def take_back(*spans, heads=False):
    """Returns the paths that went back, and the note on where their content was saved."""
    reversal = reversal_of(spans, snapshot(Path(spans[0].before.root)), heads=heads)
    return [change.path for change in reversal.discarded], reverse("run", reversal)


def rewind(checkpoint):
    return take_back(since(checkpoint))


def commit_step(root, baseline, message, env):
    return commit_run(root, trail_of(baseline, since(baseline)), message, Committer(env))


def land(project, work, committer):
    """The new tip, or None if the branch has all the work already."""
    head = merges.target_tip(project, work, committer)
    result = merges.merged(project, work, head, committer)
    return result if result != head and merges.advance(project, work, head, result, committer) else None


def merge_worktree(project, worktree, env):
    return land(project, Merge("run", f"refs/heads/{worktree.branch}", worktree.target), Committer(env))
