"""Routes that land a run's work, or take it back."""

from typing import Annotated

from fastapi import APIRouter, Depends

from teamrun.api.dependencies import RunId, TheService
from teamrun.domain.landing import Discards
from teamrun.domain.run.events import Request as Identified
from teamrun.service.runs.controls import ControlResult
from teamrun.service.runs.going_back import WayBack
from teamrun.service.runs.landing import MergeRequest, PullRequestOffer

router = APIRouter(prefix="/api/runs/{run}", tags=["landing"])


@router.post("/merge")
async def merge(service: TheService, run: RunId, request: MergeRequest | None = None) -> ControlResult:
    """Lands the run's work on the branch that it was cut from, or on `into`. An open run is finished too."""
    return await service.landing.merge(run, request or MergeRequest())


@router.post("/pr")
async def pull_request(service: TheService, run: RunId, offer: PullRequestOffer | None = None) -> ControlResult:
    """Commits the run's work, pushes it to the run's own branch and opens a draft. Repeated, it adds to that."""
    await service.usage.catch_up(run)
    return await service.landing.pull_request(run, offer or PullRequestOffer())


@router.get("/discards")
async def discards(service: TheService, run: RunId, way: Annotated[WayBack, Depends()]) -> Discards:
    """What a rewind, a restore or an undo would discard now. It changes nothing."""
    return await service.going_back.discards(run, way)


@router.post("/undo")
async def undo(service: TheService, run: RunId, request: Identified | None = None) -> ControlResult:
    """Undoes the last rewind or restore. An undo can be undone in turn."""
    return await service.going_back.undo(run, request.id if request else "")
