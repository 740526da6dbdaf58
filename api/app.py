"""The application: every route, behind the guard."""

from http import HTTPStatus

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from teamrun.api import consoles, live, machine, runs, steering, temporal
from teamrun.api.guard import Guard, LoginCodes
from teamrun.api.page import Page
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import explain_errors
from teamrun.service.service import Service

MAX_BODY_BYTES = 16 * 2**20


async def _explain(_: HTTPConnection, error: Exception) -> JSONResponse:
    match error:
        case TeamrunError():
            status, message = error.http_status, str(error)
        case RequestValidationError():
            status, message = HTTPStatus.UNPROCESSABLE_ENTITY, explain_errors(error.errors())
        case HTTPException():
            status, message = error.status_code, error.detail
        case _:
            status, message = HTTPStatus.SERVICE_UNAVAILABLE, str(error)
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


def create_app(service: Service, mcp: StreamableHTTPSessionManager) -> ASGIApp:
    app = FastAPI(title="teamrun", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.state.service, app.state.codes = service, LoginCodes()
    app.router.routes.append(Route("/mcp", StreamableHTTPASGIApp(mcp)))
    for module in (runs, steering, consoles, live, machine, temporal):
        app.include_router(module.router)
    app.router.default = Page()
    for kind in (TeamrunError, RequestValidationError, HTTPException, OSError):
        app.add_exception_handler(kind, _explain)
    limited = RequestBodyLimitMiddleware(app, MAX_BODY_BYTES)
    return Guard(limited, service.resources.keys, service.resources.url, app.state.codes, "/")
