"""Programs that run unconfined beside a console. A connection to a socket starts one, and is its input and output."""

import asyncio
import logging
import socket
import subprocess
from pathlib import Path

from teamrun.host import control, descriptors
from teamrun.host.messages import OutsideServer
from teamrun.host.processes import Child, Processes, Spawned

log = logging.getLogger(__name__)
MOST_AT_ONCE = 16
"""Of each console. A CLI may start a server again for each of its subagents."""


class OutsideServers:
    def __init__(self, run: str, processes: Processes) -> None:
        self._run, self._processes = run, processes
        self._listeners: list[socket.socket] = []
        self._children: list[Child] = []

    def offer(self, server: OutsideServer) -> None:
        path, listener = Path(server.socket), socket.socket(socket.AF_UNIX)
        self._listeners.append(listener)
        path.unlink(missing_ok=True)
        with control.inside(path.parent):  # the whole path may be too long for a socket
            listener.bind(path.name)
        listener.listen()
        listener.setblocking(False)  # noqa: FBT003 - takes no keyword
        asyncio.get_running_loop().add_reader(listener, self._accept, listener, server)

    def _accept(self, listener: socket.socket, server: OutsideServer) -> None:
        try:
            with listener.accept()[0] as connection:
                connection.setblocking(True)  # noqa: FBT003
                if sum(not child.exited.done() for child in self._children) < MOST_AT_ONCE:
                    child = self._processes.start(self._run, server.env, lambda env: _spawn(server, env, connection))
                    self._children.append(child)
        except OSError as error:
            log.warning("The MCP server %s cannot be started: %s", server.argv[0], error)

    async def close(self) -> None:
        for listener in self._listeners:
            asyncio.get_running_loop().remove_reader(listener)
            listener.close()
        await asyncio.gather(*map(self._processes.end, self._children))


def _spawn(server: OutsideServer, env: dict[str, str], connection: socket.socket) -> Spawned:
    process = subprocess.Popen(
        server.argv,
        cwd=server.cwd,
        env=env,
        stdin=connection.fileno(),
        stdout=connection.fileno(),
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=descriptors.restore_limit,  # noqa: PLW1509 - it takes no lock
    )
    return Spawned(process.pid, process.poll)
