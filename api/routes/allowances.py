"""Routes that answer what the sandbox refused."""

from fastapi import APIRouter

from teamrun.api.dependencies import OfProject, RunId, TheService
from teamrun.domain.allowances import AllowanceChange, Allowances
from teamrun.service.runs.allowing import RunAllowanceChange
from teamrun.service.runs.controls import ControlResult
from teamrun.store.settings import load_settings

router = APIRouter(prefix="/api", tags=["sandbox"])


@router.get("/allowances")
def show_allowances(service: TheService, project: OfProject) -> Allowances:
    """The answers that your settings remember for a project."""
    return load_settings(service.resources.home, None).projects.get(str(project), Allowances())


@router.patch("/allowances")
async def change_allowances(service: TheService, project: OfProject, change: AllowanceChange) -> Allowances:
    """The project's open runs take the change too."""
    return await service.allowing.in_project(project, change)


@router.post("/runs/{run}/allow")
async def allow(service: TheService, run: RunId, change: RunAllowanceChange) -> ControlResult:
    """Answers the run's `refusals`, each by its `name`."""
    return await service.allowing.in_run(run, change)
