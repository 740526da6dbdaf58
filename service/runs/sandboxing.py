"""Whether a run can have its sandbox, and what its start says about that."""

from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.environment import withheld_variables
from teamrun.activities.sandbox.policies import is_wanted
from teamrun.domain.errors import NoSandboxError
from teamrun.domain.run.context import listing
from teamrun.domain.settings import Settings
from teamrun.host.sandbox.availability import why_unavailable
from teamrun.store.home import Home
from teamrun.store.settings import load_settings
from teamrun.store.settings_edits import change_settings

UNCONFINED = "The sandbox is off, so agents and checks can do all that you can."


def require_sandbox(home: Home, *, or_go_without: bool) -> None:
    """It fetches the sandbox at first use, and so may block for minutes."""
    if is_wanted(load_settings(home, None)) and (problem := why_unavailable()):
        if not or_go_without:
            raise NoSandboxError(problem)
        change_settings(home, None, "global", {"sandbox": {"enabled": False}})


def start_notes(settings: Settings, shell: Mapping[str, str], project: Path, needed: set[str]) -> list[str]:
    """`needed` are the variables that the team's steps and CLIs are given."""
    if not is_wanted(settings):
        return [] if settings.sandbox.enabled else [UNCONFINED]
    if withheld := withheld_variables(shell, settings, project, {*needed, *settings.sandbox.variables}):
        return [
            f"Agents and checks do not get these variables: {listing(withheld)}. `teamrun allow NAME` passes one on."
        ]
    return []
