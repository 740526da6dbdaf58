"""Turns a start in a project that the user has offloaded into a start on the other machine."""

import json
from contextlib import suppress
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope

from teamrun.domain.errors import TeamrunError
from teamrun.store.home import Home
from teamrun.store.offloading import offloaded
from teamrun.store.settings import load_settings


async def redirect(home: Home, scope: Scope, receive: Receive) -> tuple[str | None, Receive]:
    """The machine to start on, if any, and the request to go on with. A bad request is left to its route."""
    try:
        if not (projects := load_settings(home, None).offload):
            return None, receive
        body = await Request(scope, receive).body()
    except (TeamrunError, ClientDisconnect):
        return None, receive
    machine = None
    with suppress(ValueError, RecursionError, LookupError, TypeError, RuntimeError, OSError):
        start = json.loads(body)
        if there := offloaded(projects, Path(start["folder"])):
            start.pop("env", None)  # this shell's secrets stay here
            machine, body = there.machine, json.dumps(start | {"folder": there.folder}).encode()
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return machine, receive_again
