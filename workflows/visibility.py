"""How a run reads in Temporal's own tools."""

import json
import re

from temporalio.common import SearchAttributeKey

from teamrun.domain.amounts import tally
from teamrun.domain.run import commands
from teamrun.domain.run.context import Entry
from teamrun.domain.run.search_attributes import SEARCH_ATTRIBUTE_NAMES
from teamrun.domain.run.state import State
from teamrun.domain.run.view import RunView
from teamrun.domain.text import last_of, one_line, shorten

SEARCH_ATTRIBUTES = {name: SearchAttributeKey.for_keyword(name) for name in SEARCH_ATTRIBUTE_NAMES}
PATH_SHOWN = 30
SEARCH_VALUE_BYTES = 2000
"""As JSON, where an emoji takes twelve. Temporal refuses a larger value, and the workflow with it."""


def plain(text: str, length: int = 1000) -> str:
    """Temporal's UI reads summaries and details as Markdown."""
    return re.sub(r"([\\`*_\[\]<>|~&#!])", r"\\\1", shorten(one_line(text), length))


def _searchable(value: str) -> str:
    shorter = (shorten(value, length) for length in range(250, 0, -10))
    return next(each for each in shorter if len(json.dumps(each)) <= SEARCH_VALUE_BYTES)


def search_values(state: State, view: RunView) -> dict[str, str]:
    steps = ",".join(step.id for step in view.steps if "/" not in step.id)
    values = (view.status, view.team, view.project, steps or "-", state.machine)
    return {name: _searchable(value) for name, value in zip(SEARCH_ATTRIBUTES, values, strict=True)}


def summary(state: State) -> str:
    return plain(f"{state.team.name} in {state.project.rpartition('/')[2]} on {state.machine}", 100)


def details(view: RunView) -> str:
    path = last_of(view.path, PATH_SHOWN)
    items = tally((item.step, item.status) for item in view.items)
    lines = [
        f"**Status:** {view.status}",
        *([f"**Outcome:** {view.outcome}. {plain(view.outcome_reason)}"] if view.outcome else []),
        f"**Path:** {plain(' → '.join(path))}",
        *(f"**Items of {plain(step)}:** {counts}" for step, counts in items.items()),
        *(f"**Question {question.id}:** {plain(question.text)}" for question in view.questions),
        *(
            f"**Stalled ({stall.reason}):** {plain(stall.meaning)} {plain(stall.remedy.replace('`', ''))}"
            for stall in view.stalls
        ),
        f"**Workspace:** {plain(view.workspace or 'not chosen yet')}",
    ]
    return "\n\n".join(lines)


def headline(entries: list[Entry]) -> str | None:
    return shorten(" · ".join(one_line(entry.text) for entry in entries), 100) or None


def describe(command: commands.AnyCommand) -> str | None:
    match command:
        case commands.Deliver():
            cycle = f", cycle {command.assignment.cycle}" if command.assignment else ""
            return plain(f"{command.delivery.purpose} to {command.step}{cycle}")
        case commands.Open():
            return plain(f"{command.profile.provider} for {command.step}")
        case commands.RunCheck():
            return plain(f"{command.step}: {command.check.command}", 100)
        case commands.CheckBaseline():
            return plain(f"before the run: {command.check.check.command}", 100)
        case commands.Prepare() | commands.OpenCall() | commands.SumUp():
            return plain(command.step)
        case _:
            return plain(_about_items(command), 100) or None


def _about_items(command: commands.AnyCommand) -> str:
    match command:
        case commands.CutItem() | commands.CloseItem():
            return f"{command.step}/{command.item}"
        case commands.Combine():
            return ", ".join(command.candidates)
        case commands.Verify():
            return f"{command.subject}: {command.check.check.command}"
        case commands.Land():
            return ", ".join(command.items)
        case _:
            return ""
