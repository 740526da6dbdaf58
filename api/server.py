"""Serves the application on the host's socket, beside the worker."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Generator
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from teamrun.api.app import create_routes, guarded
from teamrun.api.mcp import session_manager
from teamrun.api.middleware.guard import on_second_listener
from teamrun.api.sockets import closed_by_the_server_too, is_no_fault_of_a_client
from teamrun.host import client as host
from teamrun.host.messages import Manage
from teamrun.service.service import Service
from teamrun.store.home import Home

OUTSIDE_CONNECTIONS = 200


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None]:
        """Nothing needs a graceful end, and waiting for long polls would only delay a restart."""
        yield


def _server(app: ASGIApp, **options: Any) -> _Server:  # noqa: ANN401 - uvicorn's own
    logging.getLogger("uvicorn.error").addFilter(is_no_fault_of_a_client)
    app = closed_by_the_server_too(app)
    return _Server(uvicorn.Config(app, lifespan="off", log_config=None, access_log=False, **options))


async def _serve_outside(app: ASGIApp, listener: socket.socket) -> None:
    """Serves the second listener until cancelled. It then waits for no request: one may be what turned it off."""
    server = _server(on_second_listener(app), limit_concurrency=OUTSIDE_CONNECTIONS, proxy_headers=False)
    try:
        await server.serve([listener])
    finally:
        for listening in server.servers if server.started else []:
            listening.close()
        for connection in list(server.server_state.connections):
            connection.shutdown()


async def serve(home: Home, url: str, listener: socket.socket) -> None:
    service = Service(home, url)
    mcp = session_manager(service)
    routes = create_routes(service, mcp)
    app = guarded(routes, service)
    async with mcp.run(), asyncio.TaskGroup() as tasks:
        tasks.create_task(service.run())
        tasks.create_task(_server(app, timeout_keep_alive=3600).serve([listener]))
        tasks.create_task(service.remote.run(partial(_serve_outside, app)))
        tasks.create_task(service.fleet.run(routes))
        with contextlib.suppress(ConnectionError):  # the service sees to a host that is gone, and fails no request
            await host.call(Manage(op="serving"))
