"""`teamrun teams check --run`. It needs no service, so the commands are this process's own children."""

import asyncio
import os
import tempfile
from functools import partial
from pathlib import Path

from teamrun.activities.sandbox.policies import is_wanted
from teamrun.cli.client import Json
from teamrun.domain.errors import UnavailableError
from teamrun.domain.team import Team
from teamrun.host.checks import execute
from teamrun.host.journal import Journal
from teamrun.host.processes import Processes
from teamrun.host.sandbox.availability import why_unavailable
from teamrun.service.teams.check_trial import Tried, try_checks
from teamrun.store.home import Home
from teamrun.store.settings import load_settings


def try_here(team: Team, project: Path) -> list[Json]:
    home = Home.from_environment()
    if is_wanted(load_settings(home, project)):
        home.create()
        if problem := why_unavailable(show_progress=True):
            raise UnavailableError(problem)

    async def attempt(scratch: str) -> list[Tried]:
        run_it = partial(execute, processes=Processes(Journal(Path(scratch, "trial.db"))), sandboxes=Path(scratch))
        return await try_checks(home, team, project, os.environ, run_it)

    with tempfile.TemporaryDirectory() as scratch:
        return [tried.model_dump() for tried in asyncio.run(attempt(scratch))]
