"""What routes are given."""

from typing import Annotated

from fastapi import Depends, Path, Query
from starlette.requests import HTTPConnection
from starlette.websockets import WebSocketDisconnect, WebSocketDisconnected

from teamrun.service.service import Service

SOCKET_CLOSED = (WebSocketDisconnect, WebSocketDisconnected)
"""The first task to find a WebSocket closed gets the one, and any other task on it the other."""


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Here = Annotated[bool, Query(description="Leave out the runs of other machines")]


async def _run(
    service: TheService, run: Annotated[str, Path(max_length=100, description="An id or a unique prefix")]
) -> str:
    return service.lookout.resolve(run)


RunId = Annotated[str, Depends(_run)]
