"""Lets runs and items begin only as fast as the service gets their first briefs out.

In a burst, those under way then keep their pace, and the first to begin are the first to end.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

AT_ONCE = 2
LONGEST_SECONDS = 2
"""A first brief may be slow, or never come."""


class Starts:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(AT_ONCE)
        self._held: dict[tuple[str, str], asyncio.TimerHandle] = {}

    @asynccontextmanager
    async def place(self, run: str, agent: str) -> AsyncIterator[None]:
        """For a launch. One that succeeds keeps its place until `free_place`."""
        await self._places.acquire()
        self.free_place(run, agent)  # that of an earlier attempt
        self._held[run, agent] = asyncio.get_running_loop().call_later(LONGEST_SECONDS, self.free_place, run, agent)
        try:
            yield
        except BaseException:
            self.free_place(run, agent)
            raise

    def free_place(self, run: str, agent: str) -> None:
        if deadline := self._held.pop((run, agent), None):
            deadline.cancel()
            self._places.release()
