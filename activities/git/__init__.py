"""Everything teamrun does with git. Each function may be repeated, killed, or run beside the others."""

from teamrun.activities.git.checkouts import Checkout, checkout_of, own_checkout, remove_checkouts
from teamrun.activities.git.commits import Committed, commit_run
from teamrun.activities.git.diffs import Diff, changes, diff, inspect_read_only
from teamrun.activities.git.environment import workspace_environment
from teamrun.activities.git.errors import GitError, WorkspaceMissingError
from teamrun.activities.git.kept import kept_worktree
from teamrun.activities.git.merges import merge_worktree
from teamrun.activities.git.places import Layout, layout, worktree_of
from teamrun.activities.git.refs import keep, runs_with_refs
from teamrun.activities.git.snapshots import snapshot
from teamrun.activities.git.undo import Rewound, restore, rewind
from teamrun.activities.git.worktrees import add_worktree, has_worktree, remove_worktree

__all__ = [
    "Checkout",
    "Committed",
    "Diff",
    "GitError",
    "Layout",
    "Rewound",
    "WorkspaceMissingError",
    "add_worktree",
    "changes",
    "checkout_of",
    "commit_run",
    "diff",
    "has_worktree",
    "inspect_read_only",
    "keep",
    "kept_worktree",
    "layout",
    "merge_worktree",
    "own_checkout",
    "remove_checkouts",
    "remove_worktree",
    "restore",
    "rewind",
    "runs_with_refs",
    "snapshot",
    "workspace_environment",
    "worktree_of",
]
