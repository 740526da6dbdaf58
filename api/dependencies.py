"""What routes are given."""

import json
import re
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Path, Query
from starlette.requests import HTTPConnection, Request
from starlette.websockets import WebSocketDisconnect, WebSocketDisconnected

from teamrun.domain.errors import BadInputError
from teamrun.domain.model import NOT_UTF_8
from teamrun.service.service import Service

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")
SOCKET_CLOSED = (WebSocketDisconnect, WebSocketDisconnected)
"""The first task to find a WebSocket closed gets the one, and any other task on it the other."""


async def whole_text(connection: HTTPConnection) -> None:
    """JSON can spell half a character, which no file, database or answer can hold. No route is given one."""
    if isinstance(connection, Request) and connection.scope["route"].body_field and await connection.body():
        with suppress(ValueError, RecursionError):  # what is no JSON, the route refuses
            if _HALF_A_CHARACTER.search(json.dumps(await connection.json(), ensure_ascii=False)):
                raise BadInputError(f"The request is refused. {NOT_UTF_8}")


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
