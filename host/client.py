"""The service's side of the host's socket. Every wait for an answer has a deadline.

What may rightly take long is asked again instead of failing, in case the host never read it. Meanwhile the
reconciler, whose `status` does fail, shows a silent host as a stall of every run.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from teamrun.domain.checks import Executed
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.host import messages as m
from teamrun.host.clock import awake_timeout
from teamrun.host.control import SOCKET, NoAnswerError, read_answer

ANSWER_SECONDS = 30
STATUS_SECONDS = 10
ENDING_SECONDS = 300
"""The time for ending processes. Giving up early would leave agents at work."""
OLD_HOST = "The host process is from before the upgrade, and has no sandbox. Run `teamrun stop`, then resume the run."

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@asynccontextmanager
async def _deadline(seconds: float) -> AsyncIterator[None]:
    try:
        async with awake_timeout(seconds):
            yield
    except TimeoutError:
        raise NoAnswerError from None


async def _open() -> Connection:
    """Connect to the host. The service runs in the socket's folder."""
    async with _deadline(STATUS_SECONDS):
        while True:
            try:
                return await asyncio.open_unix_connection(SOCKET, limit=m.MAX_MESSAGE_BYTES)
            except FileNotFoundError:  # to be tried again with the next host, like any other absence
                raise ConnectionRefusedError("teamrun is stopping.") from None
            except BlockingIOError:  # the socket's backlog is full
                await asyncio.sleep(1)


@asynccontextmanager
async def connect(request: m.Request) -> AsyncIterator[Connection]:
    reader, writer = await _open()
    with closing(writer):
        writer.write(request.model_dump_json().encode() + b"\n")
        yield reader, writer


async def read(reader: asyncio.StreamReader, seconds: float = ANSWER_SECONDS) -> dict[str, Any]:
    async with _deadline(seconds):
        line = await reader.readline()
    if not line.endswith(b"\n"):
        raise ConnectionResetError("The host ended the request.")
    return read_answer(line)


def _longest_work(request: m.Call) -> float:
    if isinstance(request, m.Execute):
        return request.check.budget_seconds + ANSWER_SECONDS
    if isinstance(request, m.RefreshLayer | m.ReadLayer | m.Close | m.Abandon | m.Release):
        return ENDING_SECONDS
    return math.inf if isinstance(request, m.Write) else 0  # a write waits while the disk is full, which is shown


async def call(request: m.Call) -> dict[str, Any]:
    seconds = STATUS_SECONDS if request.op == "status" else ANSWER_SECONDS
    while True:
        try:
            async with connect(request) as (reader, _):
                return await read(reader, seconds)
        except NoAnswerError:
            if seconds > _longest_work(request):
                raise
            seconds *= 2  # the host keeps each connection until the work ends, so there must be few
        except TeamrunError as error:
            if isinstance(request, m.Open | m.Execute) and request.sandbox and "extra_forbidden" in str(error):
                raise UnavailableError(OLD_HOST) from None
            raise


async def status() -> m.Status:
    return m.Status.model_validate(await call(m.Manage(op="status")))


async def execute(request: m.Execute) -> Executed:
    return Executed.model_validate(await call(request))


async def layer(request: m.RefreshLayer | m.ReadLayer) -> list[str]:
    try:
        return m.Changed.model_validate(await call(request)).paths
    except TeamrunError as error:
        if "union_tag_invalid" in str(error):  # a 0.2 host, whose consoles have no layer
            return []
        raise


async def events() -> AsyncIterator[m.Event]:
    """The events, until the host ends. Only an event shows that the request was read, so until then it is repeated."""
    while True:
        with suppress(NoAnswerError):
            async with connect(m.Follow()) as (reader, _):
                yield m.Event.model_validate(await read(reader, ANSWER_SECONDS))
                async for line in reader:
                    if line.endswith(b"\n"):
                        yield m.Event.model_validate_json(line)
                return
