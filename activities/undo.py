"""Putting files back: a rewind, and the undoing of what a read-only step wrote."""

import asyncio
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.consoles import stop
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.workspace import other_run_in
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.commands import Restore, Rewind
from teamrun.domain.run.context import listing
from teamrun.domain.run.results import Done, Rewound
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.text import shorten


def _in_words(rewound: git.Rewound) -> str:
    put_back = f"Put back: {shorten(listing(rewound.paths), 2000)}." if rewound.paths else "No file had changed."
    return f"{put_back} {rewound.saved}".strip()


@command_activity
async def restore(_: Resources, command: Restore) -> Done:
    return Done(notes=[_in_words(await asyncio.to_thread(git.restore, command.run, command.before, command.after))])


@command_activity
async def rewind(resources: Resources, command: Rewind) -> Rewound:
    await stop(resources, command.stop.model_copy(update={"run": command.run}))
    result = Rewound(discarded=[])
    for files in command.files:
        result.discarded.append(await asyncio.to_thread(git.snapshot, Path(files.root)))
        result.notes.append(_in_words(await asyncio.to_thread(git.rewind, command.run, files)))
    for before in _kept_worktrees_before(resources, command):
        result.notes.append(await _rewind_kept(resources, command.run, before, result.discarded))
    return result


def _kept_worktrees_before(resources: Resources, command: Rewind) -> list[Snapshot]:
    """Each as the first of the undone steps to work there found it."""
    undone = filter(command.undone.covers, resources.runs.visits(command.run))
    found = {
        visit.before.root: visit.before for visit in reversed(list(undone)) if visit.keeps_worktree and visit.before
    }
    return [before for root, before in found.items() if root not in {files.root for files in command.files}]


async def _rewind_kept(resources: Resources, run: str, before: Snapshot, discarded: list[Snapshot]) -> str:
    root, name = Path(before.root), f"The kept worktree {before.root}"
    if other := other_run_in(resources, run, root):
        return f"{name} is not rewound: run {other} is at work in it."
    try:
        discarded.append(now := await asyncio.to_thread(git.snapshot, root))
        if now.branch != before.branch:
            return f"{name} is not rewound: it is no longer on the branch {before.branch}."
        return f"{name} is rewound too. {_in_words(await asyncio.to_thread(git.rewind, run, before))}"
    except git.WorkspaceMissingError:
        return f"{name} is gone, and its branch stays as it is."
    except TeamrunError as error:  # a failure would drop the notes on where the other trees' files were saved
        return f"{name} is not rewound: {error}"
