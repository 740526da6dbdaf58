"""Time that passes only while the machine is awake."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

TICK_SECONDS = 1.0


class Countdown:
    """Counts in ticks, and a tick that comes late counts as one, so sleep or a freeze costs a tick at most."""

    def __init__(self, seconds: float, expired: Callable[[], object]) -> None:
        self._seconds = seconds
        self._expired = expired
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._counted = 0.0
        self._counted_at = 0.0

    @property
    def running(self) -> bool:
        return self._timer is not None

    @property
    def elapsed(self) -> float:
        return self._counted + min(self._loop.time() - self._counted_at, TICK_SECONDS)

    def restart(self) -> None:
        self._counted, self._counted_at = 0.0, self._loop.time()
        if not self.running:
            self._schedule()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _schedule(self) -> None:
        self._timer = self._loop.call_later(min(self._seconds - self._counted, TICK_SECONDS), self._tick)

    def _tick(self) -> None:
        self._counted, self._counted_at = self.elapsed, self._loop.time()
        if self._counted < self._seconds:
            self._schedule()
        else:
            self._timer = None
            self._expired()


@asynccontextmanager
async def awake_timeout(seconds: float) -> AsyncIterator[None]:
    """`asyncio.timeout`, on a countdown."""
    async with asyncio.timeout(None) as timeout:
        countdown = Countdown(seconds, lambda: timeout.reschedule(0))
        countdown.restart()
        try:
            yield
        finally:
            countdown.stop()
