"""Clean-ups that a cancellation cannot cut short."""

import asyncio
from collections.abc import Awaitable


async def run_to_end(cleanup: Awaitable[object]) -> None:
    """A cancellation that comes meanwhile is raised afterwards. `asyncio.shield` alone would raise it at once."""
    task = asyncio.ensure_future(cleanup)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    task.result()
    if cancelled:
        raise cancelled
