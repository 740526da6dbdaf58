"""Every activity. Importing a module registers the ones that it holds."""

from teamrun.activities import checks, consoles, delivery, finish, pull_requests, recording, workspace
from teamrun.activities.recording import commit_point, recover
from teamrun.activities.runner import ACTIVITIES

__all__ = [
    "ACTIVITIES",
    "checks",
    "commit_point",
    "consoles",
    "delivery",
    "finish",
    "pull_requests",
    "recording",
    "recover",
    "workspace",
]
