"""Routes that find, try and save a project's test and set-up commands."""

import asyncio

from fastapi import APIRouter, Request
from pydantic import Field

from teamrun.activities.unowned import on_the_host
from teamrun.api.dependencies import OfProject, TheService
from teamrun.api.hanging_up import until_hung_up
from teamrun.domain.model import Model
from teamrun.service.login_shell import login_environment
from teamrun.service.runs.sandboxing import require_sandbox
from teamrun.service.runs.start import Caller
from teamrun.service.setup import detection, trial
from teamrun.service.teams.check_trial import Trier

router = APIRouter(prefix="/api/setup", tags=["projects"])


class CandidatesToTry(Caller):
    candidates: list[detection.Commands] = Field(min_length=1, max_length=detection.MAX_CANDIDATES)


class SavedSetUp(Model):
    path: str
    """The project's settings file."""


@router.get("")
async def find_commands(service: TheService, project: OfProject) -> detection.Proposal:
    """Reads the project's files, and runs nothing."""
    return await asyncio.to_thread(detection.propose, service.resources.home, project, await login_environment(project))


@router.post("/try")
async def try_commands(
    service: TheService, project: OfProject, wanted: CandidatesToTry, request: Request
) -> trial.SetUpTrial:
    """Tries each in a new worktree and the sandbox, until one passes. Hanging up ends them."""
    home = service.resources.home
    await asyncio.to_thread(require_sandbox, home, or_go_without=wanted.accept_no_sandbox)
    trier = Trier(home, project, await wanted.environment(project), on_the_host)
    return await until_hung_up(request, trial.try_candidates(trier, wanted.candidates))


@router.put("")
def save_commands(service: TheService, project: OfProject, choice: trial.Choice) -> SavedSetUp:
    return SavedSetUp(path=str(trial.save(service.resources.home, project, choice)))
