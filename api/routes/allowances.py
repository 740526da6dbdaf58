"""Routes about the sandbox, and answers to what it refused."""

from fastapi import APIRouter

from teamrun.activities.sandbox.policies import is_wanted
from teamrun.api.dependencies import OfProject, RunId, TheService
from teamrun.domain.allowances import AllowanceChange, Allowances
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.model import Model
from teamrun.host.sandbox import runtime
from teamrun.service.runs.allowing import RunAllowanceChange
from teamrun.service.runs.controls import ControlResult
from teamrun.store.settings import load_settings

router = APIRouter(prefix="/api", tags=["sandbox"])


class SandboxStatus(Model):
    to_fetch: bool
    """The next start fetches it, which can take minutes."""


class RunSandbox(Allowances):
    enabled: bool


@router.get("/sandbox")
def sandbox_status(service: TheService) -> SandboxStatus:
    return SandboxStatus(to_fetch=not runtime.is_fetched() and is_wanted(load_settings(service.resources.home, None)))


@router.get("/allowances")
def show_allowances(service: TheService, project: OfProject) -> Allowances:
    """The answers that your settings remember for a project."""
    return load_settings(service.resources.home, None).projects.get(str(project), Allowances())


@router.patch("/allowances")
async def change_allowances(service: TheService, project: OfProject, change: AllowanceChange) -> Allowances:
    """The project's open runs take the change too."""
    return await service.allowing.in_project(project, change)


@router.get("/runs/{run}/sandbox")
def sandbox_of_run(service: TheService, run: RunId) -> RunSandbox | None:
    """Whether the run is in the sandbox, and what a person has let through for it. None: 0.2 ran it."""
    kept = service.resources.documents.find(run, KeptSettings)
    return RunSandbox(**dict(kept.allowances), enabled=is_wanted(kept.settings)) if kept else None


@router.post("/runs/{run}/allow")
async def allow(service: TheService, run: RunId, change: RunAllowanceChange) -> ControlResult:
    """Answers the run's `refusals`, each by its `name`."""
    return await service.allowing.in_run(run, change)
