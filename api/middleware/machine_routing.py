"""Tells which requests are for another machine: those that name one, or are about a run or a project of its."""

import re
from contextlib import suppress

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from teamrun.api.middleware import offloading
from teamrun.api.middleware.forwarding import forward
from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.service.service import Service

_OF_A_RUN = re.compile(r"/api/runs/([\w-]{1,100})(/.*)?")


class MachineRouter:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    def _foreign_run(self, path: str) -> str | None:
        if found := _OF_A_RUN.fullmatch(path):
            with suppress(TeamrunError):  # its route meets the same, and names it
                try:
                    self._service.queries.resolve(found[1])
                except NotFoundError:
                    return found[1]
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        names_one = scope["path"].startswith("/api/") and b"machine=" in scope["query_string"]
        machine = HTTPConnection(scope).query_params.get("machine") if names_one else None
        if not machine and (scope.get("method"), scope["path"]) == ("POST", "/api/runs"):
            machine, receive = await offloading.redirect(self._service.resources.home, scope, receive)
        run = self._foreign_run(scope["path"])
        if not (machine or run) or not await forward(self._service.fleet, machine, run, (scope, receive, send)):
            await self._app(scope, receive, send)
