"""What the routes that serve a WebSocket have in common."""

from collections.abc import AsyncIterator

from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketDisconnected

SOCKET_CLOSED = (WebSocketDisconnect, WebSocketDisconnected)
"""The first task to find a WebSocket closed gets the one, and any other task on it the other."""


async def texts_from(socket: WebSocket) -> AsyncIterator[str]:
    """All that the client sent, where `iter_text` stops once a send has failed. A binary frame is a KeyError."""
    while (message := await socket.receive())["type"] != "websocket.disconnect":
        yield message["text"]
