"""Work that lasts only as long as its caller waits for it."""

import asyncio
from collections.abc import Coroutine
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

Result = TypeVar("Result")


async def until_hung_up(request: Request, work: Coroutine[None, None, Result]) -> Result:
    working = asyncio.create_task(work)
    hung_up = asyncio.ensure_future(request.receive())
    hung_up.add_done_callback(lambda _: working.cancel())
    await asyncio.wait([working])
    hung_up.cancel()
    if working.cancelled():
        raise ClientDisconnect
    return working.result()
