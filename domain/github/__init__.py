"""What GitHub's issues, jobs and reviews mean to a run, and what a run writes there."""
