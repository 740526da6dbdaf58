"""The service's side of the host's socket."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from teamrun.domain.checks import Executed
from teamrun.host import messages as m
from teamrun.host.control import SOCKET, read_answer

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@asynccontextmanager
async def connect(request: m.Request) -> AsyncIterator[Connection]:
    """The service runs in the socket's folder."""
    try:
        reader, writer = await asyncio.open_unix_connection(SOCKET, limit=m.MAX_MESSAGE_BYTES)
    except FileNotFoundError:  # to be tried again with the next host, like any other absence
        raise ConnectionRefusedError("teamrun is stopping.") from None
    try:
        writer.write(request.model_dump_json().encode() + b"\n")
        yield reader, writer
    finally:
        writer.close()


async def read(reader: asyncio.StreamReader) -> dict[str, Any]:
    if line := await reader.readline():
        return read_answer(line)
    raise ConnectionResetError("The host ended the request.")


async def call(request: m.Call) -> dict[str, Any]:
    async with connect(request) as (reader, _):
        return await read(reader)


async def status() -> m.Status:
    return m.Status.model_validate(await call(m.Plain(op="status")))


async def execute(request: m.Execute) -> Executed:
    return Executed.model_validate(await call(request))


async def events() -> AsyncIterator[m.Event]:
    """Ends when the host does."""
    async with connect(m.Follow()) as (reader, _):
        async for line in reader:
            if line.endswith(b"\n"):
                yield m.Event.model_validate_json(line)
