"""The application: every route, behind the guard."""

from http import HTTPStatus

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from teamrun.api.dependencies import whole_text
from teamrun.api.middleware.guard import Guard
from teamrun.api.middleware.machine_routing import MachineRouter
from teamrun.api.page import Page
from teamrun.api.routes import (
    allowances,
    consoles,
    controls,
    devices,
    insights,
    items,
    landing,
    live,
    machines,
    notifications,
    operations,
    patches,
    projects,
    rehearsals,
    reports,
    runs,
    saved_items,
    setup,
    status,
    talking,
    teams,
    temporal,
    tickets,
    triggers,
)
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model, explain_errors
from teamrun.service.service import Service

MAX_BODY_BYTES = 16 * 2**20
_ROUTE_MODULES = (
    *(
        runs,
        reports,
        patches,
        insights,
        landing,
        talking,
        allowances,
        items,
        controls,
        consoles,
        live,
        status,
        temporal,
        projects,
        setup,
        teams,
        rehearsals,
    ),
    *(saved_items, devices, notifications, tickets, triggers, machines, operations),
)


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
    for module in _ROUTE_MODULES:
        app.include_router(module.router)
    # Nothing is ever pushed, and a stream left open only breaks at a restart, which some CLIs take for a lost server.
    app.router.routes.append(Route("/mcp", Response(status_code=405, headers={"Allow": "POST"}), methods=["GET"]))
    app.router.routes.append(Route("/mcp", tools))
    app.router.default = Page()
    for kind in (TeamrunError, RequestValidationError, HTTPException, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    return app


def whole_api() -> FastAPI:
    """Every route, with no service behind it: for its OpenAPI schema, and for the tests of its guard."""
    return _api(Response())


def create_routes(service: Service, mcp: StreamableHTTPSessionManager) -> ASGIApp:
    """The routes without the guard, for callers who are let in already."""
    app = _api(StreamableHTTPASGIApp(mcp))
    app.state.service = service
    return app


def guarded(routes: ASGIApp, service: Service) -> ASGIApp:
    return Guard(RequestBodyLimitMiddleware(MachineRouter(routes, service), MAX_BODY_BYTES), service)
