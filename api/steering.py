"""Routes that steer a run. Each returns once it took effect."""

from fastapi import APIRouter
from pydantic import Field

from teamrun.api.dependencies import RunId, TheService
from teamrun.domain.run.events import Action, AddCycles, Answer, Control, Steer
from teamrun.domain.run.events import Request as Identified
from teamrun.service.steering import Steered

router = APIRouter(prefix="/api/runs/{run}", tags=["steering"])


class Steering(Steer):
    cycle: int | None = Field(default=None, ge=1)
    """For a rewind. Left out: the step's last."""


@router.post("/answer")
async def answer(service: TheService, run: RunId, answer: Answer) -> Steered:
    return await service.helm.request(run, answer)


@router.post("/add-cycles")
async def add_cycles(service: TheService, run: RunId, cycles: AddCycles) -> Steered:
    return await service.helm.request(run, cycles)


@router.post("/dismiss")
async def dismiss(service: TheService, run: RunId, request: Identified | None = None) -> Steered:
    return await service.helm.dismiss(run, request.id if request else "")


@router.post("/{action}")
async def control(service: TheService, run: RunId, action: Action, steering: Steering | None = None) -> Steered:
    steering = steering or Steering()
    if action is Action.REWIND:
        return await service.helm.rewind(run, steering.step or "", steering.cycle, steering.id)
    if action is Action.APPLY_EDIT:
        return await service.helm.apply_edit(run, steering.id)
    return await service.helm.request(run, Control(action=action, **steering.model_dump(exclude={"cycle"})))
