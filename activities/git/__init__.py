"""Everything teamrun does with git. Each function may be repeated, killed, or run beside the others."""

from teamrun.activities.git.branches import require_branch, return_to_branch
from teamrun.activities.git.checkouts import Checkout, checkout_of, own_checkout, remove_checkouts
from teamrun.activities.git.commits import Committed, commit_run
from teamrun.activities.git.committer import Committer
from teamrun.activities.git.diffs import Diff, changes, diff, inspect_read_only
from teamrun.activities.git.environment import workspace_environment
from teamrun.activities.git.errors import GitError, WorkspaceMissingError
from teamrun.activities.git.head_moves import READ_ONLY_MARK
from teamrun.activities.git.kept import kept_worktree
from teamrun.activities.git.merges import Merge, branch_tip, has_landed, has_same_files, not_landed
from teamrun.activities.git.own_work import MixedWorkError, Work, has_uncommitted_work, own_work
from teamrun.activities.git.places import Layout, layout, worktree_of
from teamrun.activities.git.refs import keep, runs_with_refs
from teamrun.activities.git.reversals import reversal_of
from teamrun.activities.git.snapshots import snapshot
from teamrun.activities.git.undo import reverse
from teamrun.activities.git.worktrees import add_worktree, has_worktree, remove_worktree

__all__ = [
    "READ_ONLY_MARK",
    "Checkout",
    "Committed",
    "Committer",
    "Diff",
    "GitError",
    "Layout",
    "Merge",
    "MixedWorkError",
    "Work",
    "WorkspaceMissingError",
    "add_worktree",
    "branch_tip",
    "changes",
    "checkout_of",
    "commit_run",
    "diff",
    "has_landed",
    "has_same_files",
    "has_uncommitted_work",
    "has_worktree",
    "inspect_read_only",
    "keep",
    "kept_worktree",
    "layout",
    "not_landed",
    "own_checkout",
    "own_work",
    "remove_checkouts",
    "remove_worktree",
    "require_branch",
    "return_to_branch",
    "reversal_of",
    "reverse",
    "runs_with_refs",
    "snapshot",
    "workspace_environment",
    "worktree_of",
]
