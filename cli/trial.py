"""Trying a team's set-up and checks before any agent is paid."""

import asyncio
import os
import tempfile
import uuid
from pathlib import Path
from typing import Any

from teamrun.activities import git
from teamrun.activities.environment import find_secrets, inherited_environment, step_environment
from teamrun.domain.checks import setup_check
from teamrun.domain.settings import Settings
from teamrun.domain.team import Check, Node, Team
from teamrun.host.commands import execute
from teamrun.host.journal import Journal
from teamrun.host.messages import Execute
from teamrun.host.processes import Processes
from teamrun.host.tails import last_words
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

TAIL_BYTES = 2000
Trial = tuple[Node | None, Check, Path]


async def _try(
    trials: list[Trial], project: Path, settings: Settings, scratch: Path, secrets: list[str]
) -> list[dict[str, Any]]:
    processes, log, results = Processes(Journal(scratch / "trial.db")), scratch / "log", []
    for step, check, root in trials:
        env = step_environment(os.environ, step, settings, inherited_environment(os.environ, "trial", project, root))
        request = Execute(run="trial", key="", check=check, env=env, secrets=secrets, cwd=str(root), log=str(log))
        executed = await execute(request, processes)
        result = {"step": step.id if step else "set-up", "command": check.command, "outcome": executed.outcome}
        results.append(result | executed.model_dump() | {"tail": last_words(log, TAIL_BYTES)})
    return results


def try_checks(team: Team, project: Path) -> list[dict[str, Any]]:
    """The set-up, and the checks of steps with their own checkout, run in a checkout that is then removed."""
    settings, name = load_settings(Home.from_environment(), project), f"trial-{uuid.uuid4().hex[:8]}"
    steps = [step.model_copy(update={"account": None}) for step in team.nodes]
    apart = settings.setup or any(step.works_apart and step.check for step in steps)
    checkout = git.own_checkout(name, "checks", git.snapshot(project)).path if apart else project
    trials: list[Trial] = [(None, setup_check(settings.setup), checkout)] if settings.setup else []
    trials += [(step, step.check, checkout if step.works_apart else project) for step in steps if step.check]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return asyncio.run(
                _try(trials, project, settings, Path(scratch), find_secrets(os.environ, team.nodes, settings))
            )
    finally:
        if apart:
            git.remove_checkouts(project, name)
