"""Everything teamrun does with git. Each function may be repeated, killed, or run beside the others."""

from teamrun.activities.git.diffs import Diff, changes, diff, inspect_read_only
from teamrun.activities.git.errors import GitError, WorkspaceMissingError
from teamrun.activities.git.places import Layout, layout, worktree_of
from teamrun.activities.git.refs import keep
from teamrun.activities.git.snapshots import snapshot

__all__ = [
    "Diff",
    "GitError",
    "Layout",
    "WorkspaceMissingError",
    "changes",
    "diff",
    "inspect_read_only",
    "keep",
    "layout",
    "snapshot",
    "worktree_of",
]
