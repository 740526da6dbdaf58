"""One WebSocket that tells a page of every change to a run, so that it never polls."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from teamrun.api.dependencies import TheService
from teamrun.domain.model import Model
from teamrun.service.service import Service
from teamrun.store.history.runs import RunDetail

router = APIRouter()
HEARTBEAT_SECONDS = 10
"""An empty update goes out this often, by which a page tells a quiet link from a dead one."""
GATHER_SECONDS = 0.02


class Update(Model):
    runs: list[RunDetail] = []
    inbox: list[str] = []
    """Those of `runs` that need a person."""
    everything: bool = False
    """Anything may have changed: read it all again."""


def _update(service: Service, changed: set[str]) -> Update:
    runs = [service.lookout.detail(run) for run in changed if run]
    return Update(runs=runs, inbox=[run.id for run in runs if run.needs_person], everything="" in changed)


async def _tell(socket: WebSocket, service: Service) -> None:
    with service.resources.news.following() as follower, suppress(WebSocketDisconnect):
        changed = {""}
        while True:
            await socket.send_text(_update(service, changed).model_dump_json())
            await asyncio.sleep(GATHER_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(follower.woken.wait(), HEARTBEAT_SECONDS)
            changed = follower.take()


@router.websocket("/api/live")
async def live(socket: WebSocket, service: TheService) -> None:
    await socket.accept()
    async with asyncio.TaskGroup() as tasks:
        telling = tasks.create_task(_tell(socket, service))
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
        telling.cancel()
