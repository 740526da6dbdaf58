"""Putting files back: a rewind, and the undoing of what a read-only step wrote."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from teamrun.activities import git, reversal_plans
from teamrun.activities.consoles import stop
from teamrun.activities.git.refs import namespace
from teamrun.activities.resources import Resources
from teamrun.activities.reversal_plans import Plan
from teamrun.activities.runner import command_activity
from teamrun.activities.trails import recorded_state
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.commands import Restore, Rewind
from teamrun.domain.run.context import listing
from teamrun.domain.run.results import Done, Rewound
from teamrun.domain.spans import Reversal, Span, TakenBack
from teamrun.domain.text import shorten


@command_activity
async def restore(resources: Resources, command: Restore) -> Done:
    state = await recorded_state(resources, command)
    plan = partial(reversal_plans.for_restore, resources, state, command.before, command.after)
    blank = TakenBack(number=int(command.key), visit=command.visit or 0, is_restore=True)
    return Done(notes=(await _take_back(resources, command.run, command.key, blank, plan)).notes)


@command_activity
async def rewind(resources: Resources, command: Rewind) -> Rewound:
    await stop(resources, command.stop.model_copy(update={"run": command.run}))
    state = await recorded_state(resources, command)
    plan = partial(reversal_plans.for_rewind, resources, state, command.files, command.undone)
    blank = TakenBack(number=int(command.key), visit=command.visit or 0)
    taken = await _take_back(resources, command.run, command.key, blank, plan)
    return Rewound(discarded=[reversal.found for reversal in taken.reversals], notes=taken.notes)


async def undo_restore(resources: Resources, run: str, last: TakenBack, request: str) -> list[str]:
    blank = TakenBack(number=last.number, visit=last.visit, is_restore=True)
    plan = partial(reversal_plans.for_undoing, last)
    return (await _take_back(resources, run, f"undo {request}", blank, plan)).notes


async def _take_back(resources: Resources, run: str, key: str, blank: TakenBack, plan: Callable[[], Plan]) -> TakenBack:
    """The plan is stored before a file is touched: a retry would take half-written files for a person's edits."""
    if not (taken := resources.documents.find(run, TakenBack, key)):
        planned = await asyncio.to_thread(plan)
        taken = blank.model_copy(update={"reversals": planned.reversals, "notes": planned.notes})
        taken.steps = planned.steps
        resources.documents.put(run, taken, key)
    if taken.is_done:
        return taken
    carried_out, failures, has_saved = [], [], False
    for reversal in taken.reversals:
        try:
            has_saved |= bool(await asyncio.to_thread(git.reverse, run, reversal))
            carried_out.append(reversal)
        except TeamrunError as error:
            if not taken.done:
                raise
            failures.append(f"{reversal.found.root} is not rewound: {error}")  # the others are, and that must be told
        after = await asyncio.to_thread(git.snapshot, Path(reversal.found.root))
        await asyncio.to_thread(git.keep, run, after)
        taken.done.append(Span(before=reversal.found, after=after, read_only=taken.is_restore, undone=True))
    steps = [f"Undone: {listing(taken.steps)}."] if taken.steps else []
    saved = f"What was discarded is saved under {namespace(run)}/saved. " if has_saved else ""
    summary, way_back = " ".join([*steps, *_in_words(carried_out)]), f"{saved}`teamrun undo {run}` undoes this."
    taken.notes, taken.is_done = [summary, *failures, *taken.notes, way_back], True
    resources.documents.put(run, taken, key)
    return taken


def _in_words(reversals: list[Reversal]) -> list[str]:
    """A file that parallel steps changed, each in its own checkout, is named once."""
    paths = sorted({change.path for each in reversals for change in each.discarded})
    parts = [f"Put back: {shorten(listing(paths), 2000)}." if paths else "No file had changed."]
    if commits := [commit for each in reversals for commit in each.commits]:
        parts.append(f"Taken off the branch: {listing(commits)}.")
    if large := sorted({path for each in reversals for path in each.large}):
        parts.append(f"Too large for a checkpoint, and so not put back: {listing(large)}.")
    return parts
