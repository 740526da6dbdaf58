"""Noting the times in which a visit is open and nobody works on it. What changes then is not the run's work.

A rest is only ever lengthened to a moment at which its agent is known not to have gone on.
"""

import asyncio
from contextlib import suppress

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.activities.trails import files_now
from teamrun.domain.console import ConsoleState
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.commands import Deliver, Open, Stop
from teamrun.domain.run.state import State
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Rest


async def _until_now(resources: Resources, run: str, visit: int, since: Snapshot | str, key: str) -> None:
    """With a workspace for `since`, the rest begins now. Trouble with git is left for the step to find."""
    with suppress(TeamrunError):
        if now := await asyncio.to_thread(files_now, resources, run, since if isinstance(since, str) else since.root):
            await asyncio.to_thread(git.keep, run, now)
            resources.documents.put(
                run, Rest(visit=visit, since=now if isinstance(since, str) else since, until=now), key
            )


def _left_to(state: State, agent: str) -> Visit | None:
    """The agent's visit, unless a teammate may be at work on it."""
    own = {visit.agent: visit for visit in state.visits.values() if visit.phase is Phase.WORKING}
    is_helped = any(each.in_turn or each.queue for each in state.agents.values() if each.id not in own)
    return None if is_helped else own.get(agent)


def _key(agent: str, generation: int) -> str:
    return f"closed {agent} {generation}"


async def after_closing(resources: Resources, stop: Stop) -> None:
    """Consoles close in mid-step at a usage limit, when the budget is spent, and at a person's word."""
    for agent, generation in stop.consoles.items():
        visit, key = _left_to(resources.state(stop.run), agent), _key(agent, generation)
        if visit and visit.root and not resources.documents.find(stop.run, Rest, key):
            await _until_now(resources, stop.run, visit.id, visit.root, key)


async def _lengthen(resources: Resources, run: str, agent: str, generation: int) -> None:
    if rest := resources.documents.find(run, Rest, key := _key(agent, generation)):
        visit = _left_to(resources.state(run), agent)
        if visit and visit.id == rest.visit:  # else a fallback has taken it over
            await _until_now(resources, run, visit.id, rest.since, key)


async def before_opening(resources: Resources, command: Open) -> None:
    if command.generation > 1:
        await _lengthen(resources, command.run, command.agent, command.generation - 1)


async def before_briefing(resources: Resources, command: Deliver) -> None:
    """Once only, since a brief that is sent again may have been worked on."""
    delivery, key = command.delivery, f"held {command.delivery.key}"
    is_held = delivery.was_held and not resources.documents.find(command.run, Rest, key)
    if is_held and delivery.visit and command.assignment:
        await _until_now(resources, command.run, delivery.visit, command.assignment.before, key)


async def note_waits(resources: Resources, state: State) -> None:
    """Before a person takes back or ends a step whose agent waits."""
    for agent in state.agents.values():
        if agent.console is ConsoleState.CLOSED:
            await _lengthen(resources, state.run, agent.id, agent.generation)
        visit = _left_to(state, agent.id)
        if visit and visit.before and any(each.was_held and not each.said for each in agent.queue):
            await _until_now(resources, state.run, visit.id, visit.before, f"unbriefed {visit.id}")


async def note_rests(resources: Resources, state: State) -> None:
    """Before a person lets a visit go on that has handed its work in."""
    for visit in state.visits.values():
        if (since := visit.after) and not visit.command:
            now = await asyncio.to_thread(files_now, resources, state.run, since.root)
            if now and now.differs_from(since):
                await asyncio.to_thread(git.keep, state.run, now)
                resources.documents.put(state.run, Rest(visit=visit.id, since=since, until=now), now.taken_at)
