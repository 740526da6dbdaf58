"""Whether a run can have its sandbox, and what its start says about that."""

from collections.abc import Mapping
from pathlib import Path

from teamrun.activities.environment import withheld_variables
from teamrun.activities.sandbox.facts import own_code_in
from teamrun.activities.sandbox.policies import is_wanted
from teamrun.domain.errors import BadInputError, NoSandboxError, TeamrunError
from teamrun.domain.run.context import listing
from teamrun.domain.settings import Settings
from teamrun.host.sandbox import runtime
from teamrun.host.sandbox.availability import why_unavailable
from teamrun.store.home import Home
from teamrun.store.settings import load_settings
from teamrun.store.settings_edits import change_settings

UNCONFINED = "The sandbox is off, so agents and checks can do all that you can."
_WITHHELD = "These variables look like secrets, so agents and checks get them only if you allow it: {names}."


def require_sandbox(home: Home, *, or_go_without: bool) -> None:
    """It fetches the sandbox at first use, and so may block for minutes."""
    if is_wanted(load_settings(home, None)) and (problem := why_unavailable()):
        if not or_go_without:
            raise NoSandboxError(problem)
        change_settings(home, None, "global", {"sandbox": {"enabled": False}})


def require_install_outside(home: Home, checkout: Path) -> None:
    """For a run that may work in this checkout."""
    if is_wanted(load_settings(home, None)) and (folder := own_code_in(checkout)):
        raise BadInputError(
            f"teamrun loads its own code from {folder}, so an agent in this checkout could have code run outside "
            "the sandbox. Add --worktree. Or install teamrun by itself, with pipx or `uv tool`, and run that "
            "one's `teamrun stop` first."
        )


def describe_sandbox(settings: Settings, env: Mapping[str, str]) -> str:
    """For `doctor`, which fetches nothing. It raises what is to be mended."""
    if not settings.sandbox.enabled:
        raise TeamrunError(f"{UNCONFINED} Take `enabled = false` out of [sandbox] in your settings to turn it on.")
    if not is_wanted(settings):
        raise TeamrunError('With permissions = "full", only read-only steps are confined.')
    if not runtime.is_fetched(env):
        return f"untried; {runtime.VERSION} is fetched at the first start"
    if problem := why_unavailable(env):
        raise TeamrunError(problem)
    return "works, but your settings let checks run outside it" if settings.sandbox.unconfined_checks else "works"


def start_notes(settings: Settings, shell: Mapping[str, str], needed: set[str]) -> list[str]:
    """`needed` are the variables that the team's steps and CLIs are given."""
    if not is_wanted(settings):
        return [] if settings.sandbox.enabled else [UNCONFINED]
    withheld = withheld_variables(shell, settings, needed)
    return [_WITHHELD.format(names=listing(withheld))] * bool(withheld)
