"""Serves the application on the host's socket, beside the worker."""

import asyncio
import contextlib
import gc
import socket
from collections.abc import Generator

import uvicorn

from teamrun.api.app import create_app
from teamrun.api.mcp import session_manager
from teamrun.host import client as host
from teamrun.host.messages import Plain
from teamrun.service.service import Service
from teamrun.store.home import Home


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None]:
        """Nothing needs a graceful end, and waiting for long polls would only delay a restart."""
        yield


async def serve(home: Home, url: str, listener: socket.socket) -> None:
    service = Service(home, url)
    mcp = session_manager(service)
    config = uvicorn.Config(
        create_app(service, mcp), lifespan="off", log_config=None, access_log=False, timeout_keep_alive=3600
    )
    async with mcp.run(), asyncio.TaskGroup() as tasks:
        tasks.create_task(service.run())
        tasks.create_task(_Server(config).serve([listener]))
        gc.freeze()
        gc.enable()
        await host.call(Plain(op="serving"))
