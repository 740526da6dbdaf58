"""Routes about the user's projects, and what holds in one: providers, settings, changes on disk."""

import asyncio
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, WebSocket
from pydantic import Field
from starlette.responses import JSONResponse

from teamrun.api.dependencies import FOLDER, InProject, TheService
from teamrun.api.sockets import SOCKET_CLOSED
from teamrun.domain.model import Model
from teamrun.service import settings
from teamrun.service.agents.providers import ProviderView, list_providers
from teamrun.service.file_changes import watch
from teamrun.service.login_shell import login_environment
from teamrun.store.history.projects import Project
from teamrun.store.project import find_project
from teamrun.store.settings import SettingFault, SettingsError, load_settings
from teamrun.store.settings_edits import SettingsChange, SettingsView

router = APIRouter(prefix="/api", tags=["projects"])


class Folder(Model):
    path: str = Field(max_length=1000, pattern=FOLDER)
    """A folder anywhere inside a git repository. It begins with / or ~/."""


class SettingsRefusal(Model):
    error: str
    faults: list[SettingFault] = []


@router.get("/projects")
async def list_projects(service: TheService) -> list[Project]:
    """The known projects, last used first."""
    return service.projects.listing()


@router.post("/projects")
async def add_project(service: TheService, folder: Folder) -> Project:
    return service.projects.add(await asyncio.to_thread(find_project, Path(folder.path).expanduser()))  # noqa: ASYNC240


@router.post("/projects/forget")
async def forget_project(service: TheService, folder: Folder) -> list[Project]:
    """Takes a project off the list. Its files and runs stay. A new run in it brings it back."""
    service.projects.forget(folder.path)
    return service.projects.listing()


@router.get("/providers")
async def providers(service: TheService, project: InProject) -> list[ProviderView]:
    env = await login_environment(project or Path.home())
    return await asyncio.to_thread(lambda: list_providers(load_settings(service.resources.home, project), env))


@router.get("/settings")
def show_settings(service: TheService, project: InProject) -> SettingsView:
    return settings.show(service.resources.home, project)


@router.patch("/settings", response_model=SettingsView, responses={422: {"model": SettingsRefusal}})
async def save_settings(service: TheService, project: InProject, change: SettingsChange) -> SettingsView | JSONResponse:
    try:
        return await settings.save(service.resources.home, project, change)
    except SettingsError as error:
        return JSONResponse(SettingsRefusal(error=str(error), faults=error.faults).model_dump(), error.http_status)


@router.websocket("/files")
async def watch_files(socket: WebSocket, service: TheService, project: InProject) -> None:
    """Sends the versions of the teams, skills, prompts, agents and settings: at once, and whenever one changes."""

    async def tell() -> None:
        with suppress(*SOCKET_CLOSED):
            async for versions in watch(service.resources.home, project):
                await socket.send_text(versions.model_dump_json())

    await socket.accept()
    telling = asyncio.create_task(tell())
    try:
        await socket.receive()  # nothing is expected but the close
    finally:
        telling.cancel()
