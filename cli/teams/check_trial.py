"""`teamrun teams check --run`. It needs no service, so the commands are this process's own children."""

import asyncio
import os
import tempfile
from functools import partial
from pathlib import Path

from teamrun.cli.client import Json
from teamrun.domain.team import Team
from teamrun.host.checks import execute
from teamrun.host.journal import Journal
from teamrun.host.processes import Processes
from teamrun.service.teams.check_trial import Tried, try_checks
from teamrun.store.home import Home


def try_here(team: Team, project: Path) -> list[Json]:
    async def attempt(scratch: str) -> list[Tried]:
        run_it = partial(execute, processes=Processes(Journal(Path(scratch, "trial.db"))), sandboxes=Path(scratch))
        return await try_checks(Home.from_environment(), team, project, os.environ, run_it)

    with tempfile.TemporaryDirectory() as scratch:
        return [tried.model_dump() for tried in asyncio.run(attempt(scratch))]
