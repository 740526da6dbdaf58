"""What runs did, in SQLite. It outlives every worktree and Temporal's retention."""
