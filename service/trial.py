"""Trying a team's set-up and checks before any agent is paid."""

import asyncio
import tempfile
import uuid
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from pydantic import computed_field

from teamrun.activities import git
from teamrun.activities.environment import find_secrets, inherited_environment, step_environment
from teamrun.domain.checks import Executed, setup_check
from teamrun.domain.team import Check, Node, Team
from teamrun.host import client as host
from teamrun.host.messages import Execute, Release
from teamrun.host.tails import last_words
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

TAIL_BYTES = 2000


class Tried(Executed):
    step: str
    command: str
    tail: str
    """The end of its output."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> str:
        return super().outcome


async def on_the_host(request: Execute) -> Executed:
    """The command ends when the wait for it does."""
    try:
        return await host.execute(request)
    finally:
        await host.call(Release(run=request.run))


async def try_checks(
    home: Home, team: Team, project: Path, shell: Mapping[str, str], execute: Callable[[Execute], Awaitable[Executed]]
) -> list[Tried]:
    """The set-up, and the checks of steps with their own checkout, run in a checkout that is then removed."""
    settings, name = load_settings(home, project), f"trial-{uuid.uuid4().hex[:8]}"
    steps = [step.model_copy(update={"account": None}) for step in team.nodes if step.check]
    secrets = find_secrets(shell, team.nodes, settings)

    async def attempt(step: Node | None, check: Check, root: Path) -> Tried:
        env = step_environment(shell, step, settings, inherited_environment(shell, "trial", project, root))
        with tempfile.TemporaryDirectory() as scratch:
            log, run = Path(scratch, "log"), f"{name}-{uuid.uuid4().hex[:8]}"
            done = await execute(
                Execute(run=run, key="", check=check, env=env, secrets=secrets, cwd=str(root), log=str(log))
            )
            tail = last_words(log, TAIL_BYTES)
        return Tried(**dict(done), step=step.id if step else "set-up", command=check.command, tail=tail)

    checkout = project
    try:
        if settings.setup or any(step.works_apart for step in steps):
            checkout = (await asyncio.to_thread(lambda: git.own_checkout(name, "checks", git.snapshot(project)))).path
        trials: list[tuple[Node | None, Check, Path]] = (
            [(None, setup_check(settings.setup), checkout)] if settings.setup else []
        )
        trials += [(step, step.check, checkout if step.works_apart else project) for step in steps if step.check]
        return [await attempt(*trial) for trial in trials]
    finally:
        await asyncio.to_thread(git.remove_checkouts, project, name)
