"""Routes that steer a run. Each returns once it took effect."""

from fastapi import APIRouter
from pydantic import Field

from teamrun.api.dependencies import RunId, TheService
from teamrun.domain.run.events import Action, AddCycles, Answer, Control, ControlOptions
from teamrun.domain.run.events import Request as Identified
from teamrun.service.runs.controls import ControlResult
from teamrun.service.runs.going_back import WayBack

router = APIRouter(prefix="/api/runs/{run}", tags=["steering"])


class ControlRequest(ControlOptions):
    cycle: int | None = Field(default=None, ge=1)
    """For a rewind. Left out: the step's last."""


@router.post("/answer")
async def answer(service: TheService, run: RunId, answer: Answer) -> ControlResult:
    return await service.controls.request(run, answer)


@router.post("/add-cycles")
async def add_cycles(service: TheService, run: RunId, cycles: AddCycles) -> ControlResult:
    return await service.controls.request(run, cycles)


@router.post("/dismiss")
async def dismiss(service: TheService, run: RunId, request: Identified | None = None) -> ControlResult:
    return await service.controls.dismiss(run, request.id if request else "")


@router.post("/{action}")
async def control(
    service: TheService, run: RunId, action: Action, steering: ControlRequest | None = None
) -> ControlResult:
    steering = steering or ControlRequest()
    if action is Action.REWIND:
        way = WayBack("rewind", steering.step, steering.cycle, steering.text)
        return await service.going_back.rewind(run, way, steering.id)
    if action is Action.APPLY_EDIT:
        return await service.controls.apply_edit(run, steering.id)
    return await service.controls.request(run, Control(action=action, **steering.model_dump(exclude={"cycle"})))
