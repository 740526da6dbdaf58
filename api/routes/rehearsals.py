"""Routes that try a team out, and call no model."""

import asyncio

from fastapi import APIRouter, Request

from teamrun.activities.unowned import on_the_host
from teamrun.api.dependencies import InProject, OfProject, RunId, TheService
from teamrun.api.hanging_up import until_hung_up
from teamrun.api.routes.runs import origin_of
from teamrun.api.routes.teams import Draft, Library
from teamrun.service.runs.start import Caller
from teamrun.service.teams import check_trial, rehearsal
from teamrun.store.history.runs import RunDetail

router = APIRouter(prefix="/api", tags=["teams"])


class NewRehearsal(Draft, rehearsal.Rehearsal):
    pass


class Trial(Draft, Caller):
    pass


@router.post("/rehearsals")
async def rehearse(
    service: TheService, project: InProject, library: Library, new: NewRehearsal, request: Request
) -> RunDetail:
    """Starts the team with scripted agents, in a copy of the project. Dismissing the run removes the copy."""
    new.triggered_by = origin_of(request, new.triggered_by)
    team = await asyncio.to_thread(lambda: library.whole(library.accept(new.team)))
    return await rehearsal.begin(service, team, project, new)


@router.post("/rehearsals/{run}")
async def go_on_rehearsing(service: TheService, run: RunId) -> rehearsal.Rehearsed:
    """Waits up to 30 s for the rehearsal to rest, and answers its question. Repeat this until there is a verdict."""
    return await rehearsal.go_on(service, run)


@router.post("/teams/try")
async def try_checks(
    service: TheService, project: OfProject, library: Library, wanted: Trial, request: Request
) -> list[check_trial.Tried]:
    """Runs the project's set-up and each step's check. Hanging up ends them."""
    team = await asyncio.to_thread(lambda: library.whole(library.accept(wanted.team)))
    trier = check_trial.Trier(service.resources.home, project, await wanted.environment(project), on_the_host)
    return await until_hung_up(request, check_trial.try_checks(trier, team))
