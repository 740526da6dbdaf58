"""Trying a check on the files that a run began with, in a checkout that is then removed."""

import asyncio
import sys

from teamrun.activities import git
from teamrun.activities.checks import run_check, set_up
from teamrun.activities.git.checkouts import discard_checkout
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.domain.run.commands import CheckBaseline
from teamrun.domain.run.results import Checked


@command_activity
async def check_baseline(resources: Resources, command: CheckBaseline) -> Checked:
    run, project, name = command.run, resources.project(command.run), f"baseline-{command.key}"
    files = command.baseline.model_copy(update={"root": str(project)})  # a run's worktree may be gone
    folder = resources.settings(run).worktree_folder
    try:
        checkout = await asyncio.to_thread(git.own_checkout, run, name, files, folder=folder)
        setting_up = command.model_copy(update={"key": f"{command.key}-set-up"})
        await set_up(resources, setting_up, checkout.path, fresh=checkout.fresh)
        where = {"run": run, "key": command.key, "root": str(checkout.path)}
        return await run_check(resources, command.check.model_copy(update=where))
    finally:
        # The check outlives a restart of the service, which cancels this. What is left goes when the run closes.
        if not isinstance(sys.exception(), asyncio.CancelledError):
            await asyncio.to_thread(discard_checkout, project, run, name)
