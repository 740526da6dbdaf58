"""A step's own checkout: made at each entry, put away with the run's consoles, and brought back for a console."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import set_up
from teamrun.activities.resources import Resources
from teamrun.domain.console import ConsoleState
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.run.commands import Open, Prepare, Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls.open_and_close_consoles import idle_checkouts
from teamrun.domain.run.state import digest
from teamrun.domain.snapshot import Snapshot
from teamrun.store.files import write_atomically


class _PutAway(Model):
    step: str
    files: Snapshot


def _mark(resources: Resources, run: str, checkout: Path) -> Path:
    return resources.home.run_scratch(run) / f".put-away-{digest(str(checkout))}"


def _lock(resources: Resources, run: str, step: str) -> asyncio.Lock:
    return resources.checking_out.setdefault((run, step), asyncio.Lock())


async def refresh(resources: Resources, command: Prepare, checkpoint: Snapshot) -> Snapshot:
    async with _lock(resources, command.run, command.step):
        folder = resources.settings(command.run).worktree_folder
        checkout = await asyncio.to_thread(git.own_checkout, command.run, command.step, checkpoint, folder=folder)
        _mark(resources, command.run, checkout.path).unlink(missing_ok=True)
        await set_up(resources, command, checkout.path, fresh=checkout.fresh)
        return await asyncio.to_thread(git.snapshot, checkout.path)


def _put_away(resources: Resources, run: str, step: str) -> list[str]:
    project = resources.project(run)
    if not (checkout := git.checkout_of(project, run, step)):
        return []
    files = git.snapshot(checkout)
    git.keep(run, files)
    # The checkout is made again from the run's workspace, which shares its objects and has its large files.
    workspace = resources.state(run).workspace
    source = workspace if workspace and Path(workspace).is_dir() else str(project)
    away = _PutAway(step=step, files=files.model_copy(update={"root": source}))
    write_atomically(_mark(resources, run, checkout), away.model_dump_json())
    notes = git.remove_checkouts(project, run, step)
    if not checkout.exists():
        notes.insert(0, f"The checkout of {step} comes back with its console, without its ignored files.")
    return notes


def _is_still_idle(resources: Resources, command: Stop, step: str) -> bool:
    """The run goes on while its consoles close, and may have come back to the step, or reopened its console."""
    run = Run(resources.state(command.run), datetime.now(UTC))
    alive = (agent for agent in run.state.agents.values() if agent.console is not ConsoleState.CLOSED)
    reopened = {agent.step.id for agent in alive if agent.generation != command.consoles.get(agent.id)}
    return step in idle_checkouts(run) and step not in reopened


async def put_away(resources: Resources, command: Stop) -> list[str]:
    """Returns a note on each that stays, and on work that was saved."""
    notes = []
    for step in command.checkouts:
        async with _lock(resources, command.run, step):
            try:
                if _is_still_idle(resources, command, step):
                    notes += await asyncio.to_thread(_put_away, resources, command.run, step)
            except TeamrunError as error:  # the consoles are closed all the same
                notes.append(f"Left the checkout of {step}: {error}")
    return notes


async def bring_back(resources: Resources, command: Open) -> None:
    """The console's folder, if that was put away: its files as they were then, and set up again."""
    checkout = Path(command.profile.cwd)
    mark = _mark(resources, command.run, checkout)
    async with _lock(resources, command.run, command.step):
        if not mark.exists():
            return
        away = _PutAway.model_validate_json(mark.read_bytes())
        if gone := not await asyncio.to_thread(git.checkout_of, Path(away.files.root), command.run, away.step):
            await asyncio.to_thread(git.own_checkout, command.run, away.step, away.files, former=checkout)
        await set_up(resources, command, checkout, fresh=gone)
        mark.unlink(missing_ok=True)
