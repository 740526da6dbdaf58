"""What the routes that serve a WebSocket have in common."""

import asyncio
import logging
from collections.abc import AsyncIterator

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketDisconnected

SOCKET_CLOSED = (WebSocketDisconnect, WebSocketDisconnected)
"""The first task to find a WebSocket closed gets the one, and any other task on it the other."""


async def texts_from(socket: WebSocket) -> AsyncIterator[str]:
    """All texts that the client sent, where `iter_text` stops once a send has failed. A binary frame is a KeyError."""
    while (message := await socket.receive())["type"] != "websocket.disconnect":
        yield message["text"]
        await asyncio.sleep(0)  # thousands may be waiting, and would otherwise hold up every run


def closed_by_the_server_too(app: ASGIApp) -> ASGIApp:
    """Uvicorn closes a WebSocket itself after a malformed frame or an unanswered ping, as of a phone asleep.

    It then takes a send for the route's own mistake. This makes that one of `SOCKET_CLOSED`, like any other close.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_closed(message: Message) -> None:
            try:
                await send(message)
            except RuntimeError as error:
                raise ConnectionError from error

        await app(scope, receive, send_unless_closed if scope["type"] == "websocket" else send)

    return serve


def is_no_fault_of_a_client(record: logging.LogRecord) -> bool:
    """A filter for Uvicorn's log, which has a traceback for each text frame that is not UTF-8."""
    return not str(record.msg).startswith("Invalid UTF-8")
