"""One WebSocket that tells a page of every change to a run, so that it never polls."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket

from teamrun.api.dependencies import Here, TheService
from teamrun.api.sockets import SOCKET_CLOSED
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
    """The ids of the `runs` that need a person."""
    everything: bool = False
    """Anything may have changed: read it all again."""


def _update(runs: list[RunDetail], changed: set[str]) -> Update:
    return Update(runs=runs, inbox=[run.id for run in runs if run.is_in_inbox], everything="" in changed)


async def _send_own_changes(socket: WebSocket, service: Service) -> None:
    with service.resources.feed.following() as follower, suppress(*SOCKET_CLOSED):
        changed = {""}
        while True:
            runs = list(service.queries.details(changed).values())  # without any that was pruned meanwhile
            await socket.send_text(_update(runs, changed).model_dump_json())
            await asyncio.sleep(GATHER_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(follower.woken.wait(), HEARTBEAT_SECONDS)
            changed = follower.take()


async def _send_fleet_changes(socket: WebSocket, service: Service) -> None:
    with service.fleet.feed.following() as follower, suppress(*SOCKET_CLOSED):
        while await follower.woken.wait():
            await asyncio.sleep(GATHER_SECONDS)
            changed = follower.take()
            await socket.send_text(_update(service.fleet.mirrored(changed), changed).model_dump_json())


@router.websocket("/api/live")
async def live(socket: WebSocket, service: TheService, *, here: Here = False) -> None:
    await socket.accept()
    async with asyncio.TaskGroup() as tasks:
        senders = [_send_own_changes] if here else [_send_own_changes, _send_fleet_changes]
        sending = [tasks.create_task(send(socket, service)) for send in senders]
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
        for task in sending:
            task.cancel()
