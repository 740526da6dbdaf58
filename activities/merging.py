"""Checking a merged tree, and landing a run's items."""

import asyncio
import time
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import SetUpError, run_check, set_up, set_up_mark
from teamrun.activities.git.applying import apply
from teamrun.activities.git.checkouts import folder_name
from teamrun.activities.git.items import scratch_checkout
from teamrun.activities.resources import Resources
from teamrun.domain.candidates import Combined
from teamrun.domain.checks import CheckResult
from teamrun.domain.run.commands import Command, RunCheck
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Span
from teamrun.store.files import write_atomically


async def check_merged(resources: Resources, command: RunCheck, name: str, files: Snapshot) -> CheckResult:
    """Runs set-up and the check on `files`, in the run's scratch checkout `name`. A failed set-up is a red result."""
    checkout = await asyncio.to_thread(_filled, resources, command, name, files)
    result = await set_up_and_check(resources, command.model_copy(update={"root": str(checkout)}))
    return result.model_copy(update={"tree": files.tree})


async def set_up_and_check(resources: Resources, command: RunCheck) -> CheckResult:
    try:
        await set_up(resources, Command(run=command.run, key=f"{command.key}-set-up"), Path(command.root), fresh=False)
    except SetUpError as error:
        return CheckResult(command=error.command, executed=error.executed, tree="", log=str(error.log))
    return (await run_check(resources, command)).check


def _filled(resources: Resources, command: RunCheck, name: str, files: Snapshot) -> Path:
    """One that was filled for this very command is left alone: its check may have outlived the service."""
    run = command.run
    mark = resources.home.run_scratch(run) / f"filled-{folder_name(name)}"
    filled_for = f"{command.key} {files.tree}"
    if mark.exists():
        if mark.read_text() == filled_for and (path := git.checkout_of(Path(files.root), run, name)):
            return path
        # Python's bytecode and many builds miss a file that is rewritten within the same second.
        time.sleep(min(1, max(0, int(mark.stat().st_mtime) + 1 - time.time())))
        mark.unlink()
    checkout = scratch_checkout(run, name, files, folder=resources.settings(run).worktree_folder)
    set_up_mark(resources, run, checkout).unlink(missing_ok=True)
    write_atomically(mark, filled_for)
    return checkout


async def land_items(resources: Resources, run: str, key: str, combined: Combined, *, insist: bool) -> Span | None:
    """None if the workspace has changed since the merge. With the same `key`, it finishes what it began."""
    journal = resources.home.run_scratch(run) / f"landing-{key}"
    return await asyncio.to_thread(apply, run, combined, journal, insist=insist)
