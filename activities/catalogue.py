"""Every activity. Importing a module registers the ones that it holds."""

from teamrun.activities import (
    baseline_check,
    checks,
    consoles,
    delivery,
    finish,
    item_lists,
    items,
    pull_requests,
    recording,
    undo,
    watching,
    workspace,
)
from teamrun.activities.recording import record_activity, recover
from teamrun.activities.runner import ACTIVITIES
from teamrun.activities.sandbox import widening

__all__ = [
    "ACTIVITIES",
    "baseline_check",
    "checks",
    "consoles",
    "delivery",
    "finish",
    "item_lists",
    "items",
    "pull_requests",
    "record_activity",
    "recording",
    "recover",
    "undo",
    "watching",
    "widening",
    "workspace",
]
