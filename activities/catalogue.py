"""Every activity. Importing a module registers the ones that it holds."""

from teamrun.activities import briefing, consoles, ending, publishing, recording, shell, workspace
from teamrun.activities.head_start import tree_at_completion
from teamrun.activities.job import ACTIVITIES
from teamrun.activities.recording import commit_point, recover

__all__ = [
    "ACTIVITIES",
    "briefing",
    "commit_point",
    "consoles",
    "ending",
    "publishing",
    "recording",
    "recover",
    "shell",
    "tree_at_completion",
    "workspace",
]
