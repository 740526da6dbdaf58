"""Answers requests on the host's socket."""

import asyncio
import json
import logging
import os
import socket
from collections.abc import Coroutine
from contextlib import aclosing
from typing import assert_never

from pydantic import BaseModel

from teamrun.domain.errors import TeamrunError
from teamrun.host import messages as m
from teamrun.host.checks import Checks
from teamrun.host.consoles import Consoles
from teamrun.host.control import SOCKET, own_module
from teamrun.host.daemons import Daemon
from teamrun.host.disk import disk_is_full
from teamrun.host.journal import Journal, RecordKind
from teamrun.host.listener import LOOPBACK
from teamrun.host.processes import Processes
from teamrun.host.sandbox.launch import clear_away
from teamrun.store.home import Home

log = logging.getLogger(__name__)

RELEASES_REMEMBERED = 1000
RETRY_SECONDS = 1


class Server:
    def __init__(self, home: Home, journal: Journal, processes: Processes, listener: socket.socket) -> None:
        self.stopped = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._home = home
        self._journal = journal
        self._processes = processes
        self._listener = listener  # held, so that it stays open
        self._url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        self._clear_sandboxes()
        self._checks = Checks(journal, processes, home.sandboxes)
        self._consoles = Consoles(home, journal, processes)
        self._consoles.report_lost()
        argv = [*own_module("teamrun.api"), str(listener.fileno())]
        self._service = Daemon(processes, argv, home.logs / "service.log", [listener.fileno()])
        self._daemons = {"service": self._service}

    def start(self) -> None:
        (self._home.private / SOCKET).unlink(missing_ok=True)
        self._spawn(self._accept(socket.create_server(SOCKET, family=socket.AF_UNIX, backlog=1024)))

    def _clear_sandboxes(self) -> None:
        for folder in self._home.sandboxes.glob("*"):
            clear_away(folder)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _accept(self, listener: socket.socket) -> None:
        """Out of descriptors, asyncio's own server would log, and set a timer, once for each place in the backlog."""
        listener.setblocking(False)  # noqa: FBT003 - takes no keyword
        while True:
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError as error:
                log.warning("Requests have to wait: %s", error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self._spawn(self._handle(connection))

    async def _handle(self, connection: socket.socket) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=m.MAX_MESSAGE_BYTES)
        try:
            request = m.REQUEST.validate_json(await reader.readline())
            if isinstance(request, m.Attach):
                await self._attach(request, reader, writer)
            elif isinstance(request, m.Follow):
                await self._follow(reader, writer)
            else:
                answer = await self._answer(request)
                writer.write((answer.model_dump_json() if answer else "{}").encode() + b"\n")
        except ConnectionError:
            pass
        except Exception as error:  # with no answer, the service would ask again for good
            if not isinstance(error, TeamrunError | OSError | ValueError):
                log.exception("A request failed")
            writer.write(json.dumps({"error": str(error)}).encode() + b"\n")
        finally:
            writer.close()

    async def stop(self) -> None:
        (self._home.private / SOCKET).unlink(missing_ok=True)
        try:
            await self._processes.stop()
            self._clear_sandboxes()
        finally:
            self.stopped.set()

    async def _answer(self, request: m.Call) -> BaseModel | None:  # noqa: C901, PLR0912 - one case for each request
        # With no room for its receipt, a text would be taken for lost and sent again.
        while isinstance(request, m.Write) and disk_is_full(self._home):  # noqa: ASYNC110 - nothing announces room
            await asyncio.sleep(RETRY_SECONDS)
        if isinstance(request, m.AgentAddress | m.Execute):
            self._refuse_released(request.run)
        match request:
            case m.Open():
                self._consoles.open(request)
            case m.Write():
                self._consoles.write(request)
            case m.Withdraw():
                self._consoles.withdraw(request)
            case m.Post():
                self._consoles.post(request)
            case m.Interrupt():
                if console := self._consoles.find(request):
                    console.interrupt()
            case m.Allow():
                if console := self._consoles.find(request):
                    console.allow(request.hosts, request.ports)
            case m.RefreshLayer() | m.ReadLayer():
                return await self._layer(request)
            case m.Close():
                await self._consoles.close(request)
            case m.Execute():
                return await self._checks.execute(request)
            case m.Abandon():
                await self._checks.release(request.run, request.key)
            case m.Release():
                await self._release(request.run)
            case m.Acknowledge():
                self._journal.acknowledge(request.run, request.seq)
            case m.Supervise():
                if request.name not in self._daemons:
                    log_file = self._home.logs / f"{request.name}.log"
                    self._daemons[request.name] = Daemon(self._processes, request.argv, log_file)
            case m.UsePython():
                self._service.argv[0] = request.python
            case m.Manage():
                return await self._manage(request)
            case _:
                assert_never(request)
        return None

    async def _layer(self, request: m.RefreshLayer | m.ReadLayer) -> m.Changed:
        console = self._consoles.terminal(request).console
        if console and console.sandbox:
            if isinstance(request, m.ReadLayer):
                return m.Changed(paths=await console.sandbox.layer_changes())
            await console.sandbox.refresh_layers(request.empty_for, request.dropped)
        return m.Changed()

    async def _manage(self, request: m.Manage) -> m.Status:
        if request.op == "stop":
            await self.stop()
        elif request.op == "serving":
            await self._service.report_serving()
        elif request.op == "restart":
            await self._service.restart()
        if request.op in {"restart", "await-serving"}:
            async with self._service.changed:
                await self._service.changed.wait_for(lambda: self._service.serving or self._service.failure)
            if self._service.failure:
                raise TeamrunError(f"The service cannot start: {self._service.failure}")
        failures = {name: each.failure for name, each in self._daemons.items()} | {"journal": self._journal.failure}
        return m.Status(
            url=self._url,
            pids={"host": os.getpid(), "temporal": None} | {name: each.pid for name, each in self._daemons.items()},
            supervised=list(self._daemons),
            failures={name: failure for name, failure in failures.items() if failure},
            runs=sorted(self._consoles.runs | self._checks.runs),
        )

    def _refuse_released(self, run: str) -> None:
        if self._journal.get(RecordKind.RELEASED, run) is not None:
            raise TeamrunError(f"Run {run} has ended.")

    async def _release(self, run: str) -> None:
        self._journal.put(RecordKind.RELEASED, run, run, "")
        self._journal.drop(RecordKind.RELEASED, list(self._journal.all(RecordKind.RELEASED))[:-RELEASES_REMEMBERED])
        await asyncio.gather(self._consoles.release(run), self._checks.release(run))

    async def _follow(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def stream() -> None:
            async with aclosing(self._journal.follow()) as events:
                async for event in events:
                    writer.write(event.model_dump_json().encode() + b"\n")

        streaming = asyncio.create_task(stream())
        try:
            await reader.read()
        finally:
            streaming.cancel()

    async def _attach(self, request: m.Attach, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._refuse_released(request.run)
        terminal = self._consoles.terminal(request)
        writer.write(b"{}\n")
        terminal.screen.watch(writer, (request.rows, request.columns))
        try:
            async for line in reader:
                typed = m.ViewerInput.model_validate_json(line)
                if typed.rows and typed.columns:
                    terminal.screen.watch(writer, (typed.rows, typed.columns))
                if typed.keys and terminal.console:
                    terminal.console.type(typed.keys)
        finally:
            terminal.screen.leave(writer)
