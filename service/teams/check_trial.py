"""Trying a team's set-up and checks before any agent is paid."""

import asyncio
import tempfile
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path

from pydantic import computed_field

from teamrun.activities import git
from teamrun.activities.environment import (
    confined_environment,
    find_secrets,
    inherited_environment,
    step_environment,
    withheld_variables,
)
from teamrun.activities.git.checkouts import discard_checkout
from teamrun.activities.git.pruning import drop_refs, hidden_refs
from teamrun.activities.project_secrets import of_project_files
from teamrun.activities.refusals import missed_variables
from teamrun.activities.sandbox.grants import grants_in
from teamrun.activities.sandbox.policies import is_wanted, policy_of
from teamrun.domain.checks import Executed, project_check, setup_check
from teamrun.domain.inputs import variables
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.secrets import in_masking_order
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import AgentStep, Team, teams_within
from teamrun.domain.team_parts import Check
from teamrun.host.cleanup import run_to_end
from teamrun.host.log_files import last_words
from teamrun.host.messages import Execute
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

TAIL_BYTES = 2000


class Tried(Executed):
    step: str
    command: str
    tail: str
    """The end of the command's output."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> str:
        return super().outcome


def _discard(project: Path, name: str, files: Snapshot) -> None:
    discard_checkout(project, name, "checks")
    drop_refs([hidden_refs(project, name, files)])  # they belong to no run, so no prune would find them


@asynccontextmanager
async def _checkout(project: Path, name: str, folder: str | None) -> AsyncIterator[Path]:
    files = await asyncio.to_thread(git.snapshot, project)
    making = asyncio.create_task(asyncio.to_thread(git.own_checkout, name, "checks", files, folder=folder))

    async def discard() -> None:
        await asyncio.wait([making])  # git goes on after a cancel
        await asyncio.to_thread(_discard, project, name, files)

    try:
        yield (await asyncio.shield(making)).path
    finally:
        await run_to_end(discard())


Executor = Callable[[Execute], Awaitable[Executed]]


class Trier:
    """Runs commands outside any run, with the variables and the sandbox that a run would give them."""

    def __init__(self, home: Home, project: Path, shell: Mapping[str, str], execute: Executor) -> None:
        loaded = load_settings(home, project)
        kept = KeptSettings.of(loaded, str(project))
        self.project, self.settings, self.allowances = project, kept.over(loaded), kept.allowances
        self.steps: list[AgentStep] = []
        """Those whose secrets are masked."""
        self.inputs: dict[str, str] = {}
        self._home, self._shell, self._execute = home, shell, execute
        self._name = f"trial-{uuid.uuid4().hex[:8]}"

    def checkout(self) -> AbstractAsyncContextManager[Path]:
        """A copy of the project's files as they are, which is then removed."""
        return _checkout(self.project, self._name, self.settings.worktree_folder)

    async def attempt(self, step: AgentStep | None, check: Check, root: Path) -> Tried:
        """Without a step it is the set-up."""
        shell, settings = self._shell, self.settings
        of_its_own = await asyncio.to_thread(of_project_files, self.project, self._name)
        secrets = in_masking_order([*find_secrets(shell, self.steps, settings), *of_its_own])
        inherited = inherited_environment(shell, "trial", self.project, root) | variables(self.inputs)
        env = whole = step_environment(shell, step, settings, inherited)
        policy = None
        if is_wanted(settings) and not (step and settings.sandbox.unconfined_checks):
            policy = await asyncio.to_thread(policy_of, self._home, shell, root, grants_in(settings))
            env = confined_environment(whole, withheld_variables(shell, settings), step)
        with tempfile.TemporaryDirectory() as scratch:
            log, run = Path(scratch, "log"), f"{self._name}-{uuid.uuid4().hex[:8]}"
            done = await self._execute(
                Execute(
                    run=run, key="", check=check, env=env, secrets=secrets, cwd=str(root), log=str(log), sandbox=policy
                )
            )
            done.refusals += [] if done.passed else missed_variables(whole.keys() - env.keys(), log)
            tail = last_words(log, TAIL_BYTES)
        return Tried(**dict(done), step=step.id if step else "set-up", command=check.command, tail=tail)


async def try_checks(trier: Trier, team: Team) -> list[Tried]:
    """The set-up, and the checks of steps with their own checkout, run in a checkout that is then removed."""
    project, setup, of_project = trier.project, trier.settings.setup, project_check(trier.settings.check)
    trier.inputs = {name: each.default or "" for name, each in team.inputs.items()}
    trier.steps = [
        step.model_copy(update={"id": place + step.id})
        for place, part in teams_within(team.with_project_check(of_project))
        for step in part.agent_steps
    ]
    steps = [step.model_copy(update={"account": None}) for step in trier.steps if step.check]
    apart = setup or any(step.works_apart for step in steps)
    async with trier.checkout() if apart else nullcontext(project) as checkout:
        trials: list[tuple[AgentStep | None, Check, Path]] = [(None, setup_check(setup), checkout)] if setup else []
        trials += [(s, s.own_check, checkout if s.works_apart else project) for s in steps if s.own_check]
        if of_project and of_project not in [step.check for step in steps]:
            trials.append((AgentStep(id="project"), of_project, project))
        return [await trier.attempt(*trial) for trial in trials]
