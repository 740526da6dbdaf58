"""Routes about the service itself."""

import asyncio
import os
from pathlib import Path

from fastapi import APIRouter

from teamrun.api.dependencies import TheService
from teamrun.domain.model import Model
from teamrun.domain.run.events import Request as Identified
from teamrun.host import client as host
from teamrun.service.temporal import embedded
from teamrun.store.project import find_project

router = APIRouter(prefix="/api", tags=["service"])


class TemporalStatus(Model):
    address: str
    namespace: str
    ui: str | None
    sealed: bool
    binary: str | None


class ServiceStatus(Model):
    url: str
    pids: dict[str, int | None]
    temporal: TemporalStatus
    logs: str
    problem: str | None
    machine: str
    warnings: list[str]


class Login(Identified):
    project: str | None = None
    """A project's root, to remember."""


class LoginLink(Model):
    url: str


@router.get("/status")
async def status(service: TheService) -> ServiceStatus:
    link, url, fault = service.temporal, service.resources.url, service.reconciler.fault
    return ServiceStatus(
        url=url,
        pids=(await host.status()).pids,
        temporal=TemporalStatus(
            address=link.address,
            namespace=link.config.get("namespace") or "default",
            ui=f"{url}{embedded.UI_PATH}/" if link.embedded else None,
            sealed=link.sealer is not None,
            binary=str(embedded.binary(service.resources.home, os.environ)) if link.embedded else None,
        ),
        logs=str(service.resources.home.logs),
        problem=fault.detail if fault else None,
        machine=link.machine,
        warnings=link.warnings,
    )


@router.post("/login-links")
async def login_link(service: TheService, login: Login | None = None) -> LoginLink:
    """A link that logs one browser in, within two minutes."""
    if login and login.project:
        service.projects.add(await asyncio.to_thread(find_project, Path(login.project)))
    return LoginLink(url=f"{service.resources.url}/login?code={service.access.issue('browser')}")
