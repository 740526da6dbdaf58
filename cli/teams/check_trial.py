"""Trials for `teams check --run` and `init`. They need no service, so the commands are this process's own children."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from teamrun.activities.sandbox.policies import is_wanted
from teamrun.cli.client import Json
from teamrun.domain.errors import UnavailableError
from teamrun.domain.team import Team
from teamrun.host.checks import execute
from teamrun.host.journal import Journal
from teamrun.host.processes import Processes
from teamrun.host.sandbox.availability import why_unavailable
from teamrun.service.teams.check_trial import Trier, try_checks
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

Result = TypeVar("Result")


def with_trier(project: Path, work: Callable[[Trier], Awaitable[Result]]) -> Result:
    home = Home.from_environment()
    if is_wanted(load_settings(home, project)):
        home.create()
        if problem := why_unavailable(show_progress=True):
            raise UnavailableError(problem)

    async def attempt(scratch: str) -> Result:
        run_it = partial(execute, processes=Processes(Journal(Path(scratch, "trial.db"))), sandboxes=Path(scratch))
        return await work(Trier(home, project, os.environ, run_it))

    with tempfile.TemporaryDirectory() as scratch:
        return asyncio.run(attempt(scratch))


def try_here(team: Team, project: Path) -> list[Json]:
    return [tried.model_dump() for tried in with_trier(project, lambda trier: try_checks(trier, team))]
