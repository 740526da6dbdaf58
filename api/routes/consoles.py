"""A console over a WebSocket: its output as binary frames; keys and sizes as JSON text frames."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, WebSocket, status
from pydantic import ValidationError

from teamrun.api.dependencies import RunId, TheService
from teamrun.api.sockets import SOCKET_CLOSED, texts_from
from teamrun.domain.console import COLUMNS, ROWS, ConsoleState
from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.domain.run.events import Action, Control
from teamrun.domain.run.view import RunView
from teamrun.host import client as host
from teamrun.host.control import NoAnswerError
from teamrun.host.log_files import read_tail
from teamrun.host.messages import Attach, ViewerInput
from teamrun.host.screen import SCROLLBACK_BYTES
from teamrun.service.service import Service

router = APIRouter()
Size = Annotated[int, Query(ge=1, le=1000)]
CHUNK_BYTES = 2**16
LAST_KEYS_SECONDS = 5


async def _show(reader: asyncio.StreamReader, socket: WebSocket) -> None:
    with suppress(ConnectionError):  # a host that closes with keys unread resets the connection
        while data := await reader.read(CHUNK_BYTES):
            with suppress(*SOCKET_CLOSED):
                await socket.send_bytes(data)
    with suppress(*SOCKET_CLOSED):
        await socket.close(status.WS_1012_SERVICE_RESTART)


def _is_closed(service: Service, agent: str, at_first: RunView) -> bool:
    """Asked at every key. A run without a record in memory has not moved since `at_first`, or has ended."""
    latest = service.resources.latest.get(at_first.id)
    agents = (latest.view if latest else at_first).agents
    return any(each.id == agent and each.console is ConsoleState.CLOSED for each in agents)


async def _offer_to_reopen(socket: WebSocket, service: Service, attach: Attach, keys: str) -> None:
    """Only Enter counts, since a terminal sends keys of its own as it is shown the scrollback."""
    if "\r" in keys:
        await socket.send_bytes(b"\r\x1b[K")
        await service.controls.request(attach.run, Control(action=Action.OPEN_CONSOLE, agent=attach.agent))
    else:
        await socket.send_bytes(b"\r\x1b[KThis console is closed. Enter reopens it on its conversation.")


async def _bridge(socket: WebSocket, service: Service, attach: Attach, at_first: RunView) -> None:
    async with host.connect(attach) as (reader, writer):
        await host.read(reader)
        showing = asyncio.create_task(_show(reader, socket))
        try:
            async for text in texts_from(socket):
                typed = ViewerInput.model_validate_json(text)
                if typed.keys and _is_closed(service, attach.agent, at_first):
                    await _offer_to_reopen(socket, service, attach, typed.keys)
                elif not writer.is_closing():  # the viewer is told once it has been shown the rest
                    writer.write(typed.model_dump_json().encode() + b"\n")
            if not writer.is_closing():  # hung up on, the host would drop the keys that it has not read yet
                writer.write_eof()
                await asyncio.wait([showing], timeout=LAST_KEYS_SECONDS)
        except (ValidationError, KeyError):
            await socket.close(
                status.WS_1003_UNSUPPORTED_DATA, 'Send {"keys": …} or {"rows": …, "columns": …} as text.'
            )
        finally:
            showing.cancel()


@router.websocket("/api/runs/{run}/consoles/{agent}")
async def console(  # noqa: PLR0913 - the route's parameters
    socket: WebSocket, service: TheService, run: RunId, agent: str, *, rows: Size = ROWS, columns: Size = COLUMNS
) -> None:
    """For a closed run or item it sends the recording and closes normally. On any other close, connect again.

    Enter reopens a console of a live run that was closed.
    """
    detail = service.queries.detail(run)
    is_current = agent in {each.id for each in detail.agents}
    if not (
        is_current or await asyncio.to_thread(lambda: agent in {v.agent for v in service.resources.runs.visits(run)})
    ):
        raise NotFoundError(f'Run {run} has no agent "{agent}".')
    await socket.accept()
    with suppress(ConnectionError, *SOCKET_CLOSED):
        if is_current and not detail.status.closed:
            with suppress(TeamrunError):  # the run has closed this moment
                try:
                    await _bridge(socket, service, Attach(run=run, agent=agent, rows=rows, columns=columns), detail)
                except NoAnswerError:
                    await socket.close(status.WS_1013_TRY_AGAIN_LATER)
                return
        await socket.send_bytes(read_tail(service.resources.home.recording(run, agent), SCROLLBACK_BYTES))
        await socket.close()
