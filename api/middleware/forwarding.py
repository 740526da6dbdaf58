"""Passes a request on to the machine that it is for. While that is away, answers what can be answered without it."""

import asyncio
import json
import uuid
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.status import WS_1000_NORMAL_CLOSURE, WS_1012_SERVICE_RESTART
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket

from teamrun.api.sockets import SOCKET_CLOSED, texts_from
from teamrun.domain.errors import BadInputError, TeamrunError, UnavailableError
from teamrun.domain.model import explain_errors
from teamrun.domain.run.events import Action, AddCycles, Answer, Control
from teamrun.domain.run.state import digest
from teamrun.service.fleet import offline, streams
from teamrun.service.fleet.fleet import Fleet
from teamrun.service.fleet.peer import Peer
from teamrun.service.fleet.streams import Frame, LinkDownError, RequestLine, Stream
from teamrun.service.runs.queries import Changes
from teamrun.store.history.runs import RunDetail

POLL_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
_AWAY = "away-"
_STATUSES_OF_ROUTES = {HTTPStatus.OK, *(status for status in HTTPStatus if status >= HTTPStatus.BAD_REQUEST)}


async def forward(fleet: Fleet, machine: str | None, prefix: str | None, call: tuple[Scope, Receive, Send]) -> bool:
    """Serves the request from another machine. Returns False if it is this machine's after all."""
    scope = call[0]
    try:
        found = await fleet.locate(prefix) if prefix else None
        peer, run = found or (await fleet.named(machine) if machine else None, None)
        if not peer:
            return False
        request_line = RequestLine(
            method=scope.get("method"), path=scope["path"], query=scope["query_string"].decode("latin-1")
        )
        if scope["type"] == "websocket":
            await _join(peer, request_line, WebSocket(*call))
            return True
        response = await _respond(fleet, peer, run, request_line, Request(*call))
    except TeamrunError as error:
        response = JSONResponse({"error": str(error)}, error.http_status)
    await response(*call)
    return True


async def _respond(
    fleet: Fleet, peer: Peer, run: RunDetail | None, request_line: RequestLine, request: Request
) -> Response:
    body, part = await request.body(), "/".join(request_line.path.split("/")[4:])
    if run and request_line.method == "POST":
        body = _prepared(body)
    if peer.connected or not run or (peer.ssh and request_line.method == "POST"):
        try:
            if peer.ssh and (request_line.method, request_line.path) == ("POST", "/api/runs"):
                await peer.fetch(RequestLine(method="POST", path="/api/machines/self"))  # it may have been stopped
                await fleet.send_teams(peer)
            return _passed_on(peer, await peer.fetch(request_line, body))
        except LinkDownError:
            if not run:
                raise
    if request_line.method == "POST" and (event := _signal(part, body)):
        return _json(await offline.steer(fleet, peer, run, event))
    if (request_line.method, part) == ("GET", ""):
        return _json(await offline.last_known(fleet, peer, run))
    if (request_line.method, part) == ("GET", "changes"):
        return _json(await _changes(fleet, peer, run, request))
    raise UnavailableError(peer.unreachable or f"The link to {peer.name} dropped. Try again.")


def _json(model: BaseModel) -> Response:
    return Response(model.model_dump_json(), media_type="application/json")


def _prepared(body: bytes) -> bytes:
    """The body with a request id, so that a signal sent after a dropped link counts once with it.

    The environment of a shell here stays here.
    """
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(body or "{}"), dict):
            fields.pop("env", None)
            return json.dumps(fields | {"id": fields.get("id") or uuid.uuid4().hex}).encode()
    raise BadInputError("The body must be a JSON object.")


def _signal(action: str, body: bytes) -> Answer | AddCycles | Control | None:
    fields = json.loads(body)
    try:
        if action in list(Action):
            return Control.model_validate({"action": action} | {k: v for k, v in fields.items() if k != "cycle"})
        kinds: dict[str, type[Answer | AddCycles]] = {"answer": Answer, "add-cycles": AddCycles}
        return kinds[action].model_validate(fields) if action in kinds else None
    except ValidationError as error:
        raise BadInputError(explain_errors(error.errors())) from None


async def _changes(fleet: Fleet, peer: Peer, run: RunDetail, request: Request) -> Changes:
    """A long poll that reports the link as down, and then waits for it to return."""
    try:
        wait = min(MAX_WAIT_SECONDS, float(request.query_params.get("wait", MAX_WAIT_SECONDS)))
    except ValueError:
        raise BadInputError("wait: it must be a number of seconds") from None
    deadline = asyncio.get_running_loop().time() + wait
    while True:
        run = await offline.last_known(fleet, peer, run)
        version = _AWAY + digest(run.model_dump_json())
        if version != request.query_params.get("version") or asyncio.get_running_loop().time() >= deadline:
            return Changes(run=run, version=version, entries=[])
        await asyncio.sleep(POLL_SECONDS)


def _label(peer: Peer, value: Any) -> None:  # noqa: ANN401 - any JSON
    for each in value if isinstance(value, list) else [value]:
        run = each.get("run", each) if isinstance(each, dict) else None
        if isinstance(run, dict) and "workflowId" in run and not run.get("machine"):
            run["machine"] = peer.name


def _passed_on(peer: Peer, answer: streams.HttpResponse) -> Response:
    """The other machine's response, as JSON or plain text only, so that it never runs as a page of ours."""
    status = answer.status if answer.status in _STATUSES_OF_ROUTES else HTTPStatus.BAD_GATEWAY
    if answer.content_type == "application/json":
        with suppress(ValueError, RecursionError):
            _label(peer, value := json.loads(answer.body))
            return Response(json.dumps(value), status, media_type="application/json")
    return Response(answer.body, status, {"X-Content-Type-Options": "nosniff"}, "text/plain")


async def _pass_keys(socket: WebSocket, stream: Stream) -> None:
    with suppress(LinkDownError):
        with suppress(KeyError):  # a binary frame
            async for text in texts_from(socket):
                await stream.send(Frame(kind="text", text=text))
        await stream.send(Frame(kind="end"))


async def _show(socket: WebSocket, stream: Stream, accepted: asyncio.Event) -> None:
    code = WS_1012_SERVICE_RESTART
    with suppress(*SOCKET_CLOSED):
        with suppress(LinkDownError):
            async for frame in stream.frames():
                if frame.kind == "accept" and not accepted.is_set():
                    await socket.accept()
                    accepted.set()
                elif frame.kind == "end":
                    code = frame.code if frame.code == WS_1000_NORMAL_CLOSURE else code
                elif accepted.is_set() and frame.kind in {"text", "data"}:
                    await (socket.send_text(frame.text) if frame.kind == "text" else socket.send_bytes(frame.data))
        await socket.close(code)


async def _join(peer: Peer, request_line: RequestLine, socket: WebSocket) -> None:
    if not (peer.transport and peer.connected):
        raise UnavailableError(peer.unreachable)
    stream, accepted = Stream(peer.transport, request_line), asyncio.Event()

    async def pass_keys() -> None:
        await accepted.wait()
        await _pass_keys(socket, stream)

    tasks = [asyncio.create_task(_show(socket, stream, accepted)), asyncio.create_task(pass_keys())]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
