"""A request or a WebSocket, carried to another machine's routes in exchanges. Client and server are both here.

The client opens a stream and keeps asking for what the route has sent. An exchange that fails ends its stream:
nothing is sent twice, and whoever was served connects again.
"""

import asyncio
import logging
import re
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, Field
from starlette.types import ASGIApp, Message

from teamrun.domain.errors import BadInputError, TeamrunError, UnavailableError
from teamrun.domain.model import Model

log = logging.getLogger(__name__)

SHARED_ROUTES = re.compile(r"/api/(runs|inbox|live|projects|providers|teams|health|machines/(self|teams))(/.*)?")
"""Logins, settings and upkeep are each machine's own."""
CHUNK_BYTES = 2**16
CHUNKS_PER_REPLY = 8
MAX_ANSWER_BYTES = 2**27
POLL_SECONDS = 10
GRACE_SECONDS = 8
"""How much longer than it asked to wait the client waits, before the link counts as down."""
ABANDONED_SECONDS = 60


class LinkDownError(UnavailableError):
    pass


class Frame(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: Literal["head", "accept", "data", "text", "end"]
    data: bytes = b""
    text: str = ""
    """A text message, or in a head the content type."""
    code: int = 0
    """An HTTP status, or a WebSocket's close code."""


class RequestLine(Model):
    method: str | None = None
    """The HTTP method, or None for a WebSocket."""
    path: str
    query: str = ""


class Exchange(Model):
    stream: str
    opening: RequestLine | None = None
    """The request that the stream carries, in the exchange that opens it."""
    frame: Frame | None = None
    wait: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Seconds to wait for the route's frames. None: only deliver."""

    @property
    def patience(self) -> float:
        return (self.wait or 0) + GRACE_SECONDS


class Reply(Model):
    frames: list[Frame] = []
    problem: str | None = None


UNREADABLE = "it runs a version of teamrun that this one cannot read"
Transport = Callable[[Exchange], Awaitable[Reply]]


class _ServerStream:
    """A stream as its route sees it."""

    def __init__(self, request_line: RequestLine) -> None:
        self._request_line = request_line
        self._kind = "http" if request_line.method else "websocket"
        self._inward: asyncio.Queue[Message] = asyncio.Queue()
        self._outward: asyncio.Queue[Frame] = asyncio.Queue(CHUNKS_PER_REPLY)
        self._abandoned = False
        self.expiry: asyncio.TimerHandle | None = None
        if not request_line.method:
            self._inward.put_nowait({"type": "websocket.connect"})

    async def serve(self, routes: ASGIApp) -> None:
        scope = {
            "type": self._kind,
            "asgi": {"version": "3.0"},
            "path": self._request_line.path,
            "query_string": self._request_line.query.encode(),
            "headers": [(b"content-type", b"application/json")],
        } | ({"method": self._request_line.method} if self._request_line.method else {})
        try:
            await routes(scope, self._inward.get, self._send)
        except Exception:  # as any server does for a route
            log.exception("A request from another machine failed")
        await self._put(Frame(kind="end", code=1011))

    def deliver(self, frame: Frame) -> None:
        self._inward.put_nowait(
            {"type": "http.request", "body": frame.data}
            if self._request_line.method
            else {"type": "websocket.receive", "text": frame.text}
        )

    def abandon(self) -> None:
        """The route is not cancelled: a change, once begun, is seen through."""
        self._abandoned = True
        self._inward.put_nowait({"type": f"{self._kind}.disconnect", "code": 1001})
        while not self._outward.empty():
            self._outward.get_nowait()

    async def collect(self, wait: float) -> list[Frame]:
        frames: list[Frame] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                frames.append(await self._outward.get())
        while not self._outward.empty():
            frames.append(self._outward.get_nowait())
        return frames

    async def _put(self, frame: Frame) -> None:
        if not self._abandoned:
            await self._outward.put(frame)

    async def _send(self, message: Message) -> None:
        match message["type"].removeprefix("websocket."):
            case "http.response.start":
                content_type = dict(message["headers"]).get(b"content-type", b"").decode()
                await self._put(Frame(kind="head", code=message["status"], text=content_type))
            case "accept":
                await self._put(Frame(kind="accept"))
            case "close":
                await self._put(Frame(kind="end", code=message.get("code", 1000)))
            case "send" if message.get("text") is not None:
                await self._put(Frame(kind="text", text=message["text"]))
            case _:
                data = message.get("body") or message.get("bytes") or b""
                for start in range(0, len(data), CHUNK_BYTES):
                    await self._put(Frame(kind="data", data=data[start : start + CHUNK_BYTES]))


class StreamServer:
    def __init__(self, routes: ASGIApp) -> None:
        self._routes = routes
        self._streams: dict[str, _ServerStream] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def exchange(self, call: Exchange) -> Reply:
        if call.opening and SHARED_ROUTES.fullmatch(call.opening.path):
            self._drop(call.stream)
            self._streams[call.stream] = _ServerStream(call.opening)
            self._tasks.add(task := asyncio.create_task(self._streams[call.stream].serve(self._routes)))
            task.add_done_callback(self._tasks.discard)
        if not (stream := self._streams.get(call.stream)):
            return Reply(problem="that route is not shared" if call.opening else "teamrun was restarted there")
        if stream.expiry:
            stream.expiry.cancel()
        stream.expiry = asyncio.get_running_loop().call_later(ABANDONED_SECONDS, self._drop, call.stream)
        if call.frame and call.frame.kind == "end":
            self._drop(call.stream)
        elif call.frame:
            stream.deliver(call.frame)
        frames = [] if call.wait is None else await stream.collect(min(call.wait, POLL_SECONDS))
        if any(frame.kind == "end" for frame in frames):
            self._drop(call.stream)
        return Reply(frames=frames)

    def _drop(self, name: str) -> None:
        if stream := self._streams.pop(name, None):
            stream.abandon()
            if stream.expiry:
                stream.expiry.cancel()


class Stream:
    """A stream as its client sees it."""

    def __init__(self, transport: Transport, request_line: RequestLine) -> None:
        if not SHARED_ROUTES.fullmatch(request_line.path):
            raise BadInputError(f"{request_line.path} is not served to other machines. Call it on that machine itself.")
        self._transport = transport
        self._request_line = request_line
        self._id = uuid.uuid4().hex

    async def frames(self, body: bytes | None = None) -> AsyncIterator[Frame]:
        """The frames, up to and including the end.

        The first wait is short, so that a machine that is off shows soon.
        """
        first = None if body is None else Frame(kind="data", data=body)
        call = Exchange(stream=self._id, opening=self._request_line, frame=first, wait=0.5)
        while True:
            for frame in await self._exchange(call):
                yield frame
                if frame.kind == "end":
                    return
            call = Exchange(stream=self._id, wait=POLL_SECONDS)

    async def send(self, frame: Frame) -> None:
        await self._exchange(Exchange(stream=self._id, frame=frame))

    async def _exchange(self, call: Exchange) -> list[Frame]:
        reply = await self._transport(call)
        if reply.problem:
            raise LinkDownError(reply.problem)
        return reply.frames


@dataclass(frozen=True)
class HttpResponse:
    status: int
    content_type: str
    body: bytes


async def fetch(transport: Transport, request_line: RequestLine, body: bytes = b"") -> HttpResponse:
    head, content = Frame(kind="head", code=502), bytearray()
    async for frame in Stream(transport, request_line).frames(body):
        head = frame if frame.kind == "head" else head
        content += frame.data
        if len(content) > MAX_ANSWER_BYTES:
            raise TeamrunError(f"The answer is over {MAX_ANSWER_BYTES >> 20} MiB. Read it on that machine itself.")
    return HttpResponse(head.code, head.text, bytes(content))
