"""The transport to an SSH host: the user's own `ssh`, running `teamrun machines bridge` there.

Each line is a number, a space and an exchange or its reply. No port is forwarded, and no token leaves its machine.
"""

import asyncio
import itertools
import shlex
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Any

from teamrun.domain.text import printable, shorten
from teamrun.service.fleet.streams import Exchange, LinkDownError, Reply
from teamrun.store.ssh_hosts import SshHost

MAX_LINE_BYTES = 2**25
CONNECT_SECONDS = 150
"""The first exchange may start teamrun there, which may have to fetch Temporal."""
_OPTIONS = {
    "BatchMode": "yes",  # nobody is there to type a password or to accept a host key
    "ConnectTimeout": 10,
    "ServerAliveInterval": 5,
    "ServerAliveCountMax": 3,
    "ClearAllForwardings": "yes",
    "RemoteCommand": "none",
}


def command(host: SshHost) -> list[str]:
    program = "~/" + shlex.quote(host.program[2:]) if host.program.startswith("~/") else shlex.quote(host.program)
    there = f'exec "$SHELL" -lc {shlex.quote(f"exec {program} machines bridge")}'
    return ["ssh", "-T", *(f"-o{name}={value}" for name, value in _OPTIONS.items()), "--", host.host, there]


class _Connection:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._numbers = itertools.count()
        self._waiting: dict[bytes, asyncio.Future[Reply]] = {}
        self._stderr = b""
        self._answered = False
        self.reading = asyncio.create_task(self._read())

    async def _read(self) -> None:
        reading_stderr = asyncio.create_task(self._read_stderr())
        with suppress(ValueError):  # a line that is too long, or no reply
            while self._process.stdout and (line := await self._process.stdout.readline()):
                number, _, reply = line.partition(b" ")
                if (waiter := self._waiting.get(number)) and not waiter.done():  # a login may print anything
                    waiter.set_result(Reply.model_validate_json(reply))
        await asyncio.wait([reading_stderr], timeout=1)
        reading_stderr.cancel()
        self.close()

    async def _read_stderr(self) -> None:
        while self._process.stderr and (more := await self._process.stderr.read(4096)):
            self._stderr = (self._stderr + more)[-4096:]

    def close(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        self.reading.cancel()

    async def exchange(self, call: Exchange) -> Reply:
        number = f"#{next(self._numbers)}".encode()
        waiter = self._waiting[number] = asyncio.Future()
        try:
            with suppress(RuntimeError):  # it has ended, and why is about to be read
                if self._process.stdin:
                    self._process.stdin.write(b"%b %b\n" % (number, call.model_dump_json().encode()))
            patience = call.patience if self._answered else CONNECT_SECONDS
            either: list[asyncio.Future[Any]] = [waiter, self.reading]
            await asyncio.wait(either, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[number]
        if waiter.done():
            self._answered = not waiter.result().problem
            return waiter.result()
        said = printable(self._stderr.decode(errors="replace")).strip().rpartition("\n")[2]
        problem = (shorten(said, 300).rstrip(".") or "ssh ended") if self.reading.done() else "it does not answer"
        self.close()
        raise LinkDownError(problem)


class SshTransport:
    def __init__(self, host: SshHost) -> None:
        self.host = host
        self._connection: _Connection | None = None
        self._connecting = asyncio.Lock()

    async def __call__(self, call: Exchange) -> Reply:
        async with self._connecting:
            if not self._connection or self._connection.reading.done():
                self._connection = _Connection(await self._start())
        return await self._connection.exchange(call)

    async def _start(self) -> Process:
        try:
            return await asyncio.create_subprocess_exec(
                *command(self.host), stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=MAX_LINE_BYTES
            )
        except OSError as error:
            raise LinkDownError(f"ssh cannot be started ({error.strerror}); install OpenSSH's client") from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
