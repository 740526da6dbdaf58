"""The application: every route, behind the guard."""

import asyncio
from http import HTTPStatus

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from teamrun.api.dependencies import whole_text
from teamrun.api.middleware.guard import Guard
from teamrun.api.middleware.machine_routing import MachineRouter
from teamrun.api.page import Page
from teamrun.api.routes import consoles, controls, live, reports, runs, status, temporal
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model, explain_errors
from teamrun.service.service import Service

MAX_BODY_BYTES = 16 * 2**20
_SERVED_AT_ONCE = ("/api/runs", "/api/status", "/api/inbox", "/api/live", "/api/login-links")


class Problem(Model):
    error: str
    """The cause and the remedy."""


async def _explain(_: HTTPConnection, error: Exception) -> JSONResponse:
    match error:
        case TeamrunError():
            code, message = error.http_status, str(error)
        case RequestValidationError():
            code, message = HTTPStatus.UNPROCESSABLE_ENTITY, explain_errors(error.errors())
        case HTTPException():
            code, message = error.status_code, error.detail
        case _:
            code, message = HTTPStatus.SERVICE_UNAVAILABLE, str(error)
    return JSONResponse({"error": message.encode(errors="replace").decode()}, code)


def _api(tools: ASGIApp) -> FastAPI:
    app = FastAPI(
        title="teamrun",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(whole_text)],
        responses={code: {"model": Problem} for code in ("4XX", "503")},
    )
    for module in (runs, reports, controls, consoles, live, status, temporal):
        app.include_router(module.router)
    # Nothing is ever pushed, and a stream left open only breaks at a restart, which some CLIs take for a lost server.
    app.router.routes.append(Route("/mcp", Response(status_code=405, headers={"Allow": "POST"}), methods=["GET"]))
    app.router.routes.append(Route("/mcp", tools))
    app.router.default = Page()
    for kind in (TeamrunError, RequestValidationError, HTTPException, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    return app


def _later_routers() -> list[APIRouter]:
    from teamrun.api.routes import (
        devices,
        machines,
        notifications,
        operations,
        projects,
        rehearsals,
        saved_items,
        teams,
        tickets,
        triggers,
    )

    modules = (
        projects,
        teams,
        rehearsals,
        saved_items,
        devices,
        notifications,
        tickets,
        triggers,
        machines,
        operations,
    )
    return [module.router for module in modules]


def whole_api() -> FastAPI:
    """Every route, with no service behind it: for its OpenAPI schema, and for the tests of its guard."""
    app = _api(Response())
    for router in _later_routers():
        app.include_router(router)
    return app


class _Completing:
    """Adds the routes that no run needs at the first request that may be for one, so that the service starts sooner."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._whole = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._whole and scope["path"].startswith("/api/") and not scope["path"].startswith(_SERVED_AT_ONCE):
            routers = await asyncio.to_thread(_later_routers)
            for router in [] if self._whole else routers:
                self._app.include_router(router)
            self._whole = True
        if scope["path"] == self._app.openapi_url:  # FastAPI would build it on the event loop, for half a second
            await asyncio.to_thread(self._app.openapi)
        await self._app(scope, receive, send)


def create_routes(service: Service, mcp: StreamableHTTPSessionManager) -> ASGIApp:
    """For callers who are let in already."""
    app = _api(StreamableHTTPASGIApp(mcp))
    app.state.service = service
    return _Completing(app)


def guarded(routes: ASGIApp, service: Service) -> ASGIApp:
    return Guard(RequestBodyLimitMiddleware(MachineRouter(routes, service), MAX_BODY_BYTES), service)
