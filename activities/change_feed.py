"""Telling whoever waits that a run has changed."""

import asyncio
from collections.abc import Generator
from contextlib import contextmanager


class Follower:
    """Gathers the runs that change while its reader is busy. An empty id stands for all of them."""

    def __init__(self) -> None:
        self.woken = asyncio.Event()
        self._changed: set[str] = set()

    def tell(self, run: str) -> None:
        self._changed.add(run)
        self.woken.set()

    def take(self) -> set[str]:
        self.woken.clear()
        changed, self._changed = self._changed, set()
        return changed


class ChangeFeed:
    """Wakes whoever waits for a run to change."""

    def __init__(self) -> None:
        self._waiting: dict[str, set[asyncio.Future[None]]] = {}
        self._followers: set[Follower] = set()

    @property
    def followed(self) -> bool:
        return bool(self._followers)

    @contextmanager
    def following(self) -> Generator[Follower]:
        self._followers.add(follower := Follower())
        try:
            yield follower
        finally:
            self._followers.discard(follower)

    def publish(self, run: str) -> None:
        for follower in self._followers:
            follower.tell(run)
        for waiter in self._waiting.pop(run, set()) | self._waiting.pop("", set()):
            if not waiter.done():
                waiter.set_result(None)

    def publish_all(self) -> None:
        for run in ["", *self._waiting]:
            self.publish(run)

    async def next(self, run: str = "") -> None:
        """Of that run, or of any."""
        waiter = asyncio.get_running_loop().create_future()
        waiters = self._waiting.setdefault(run, set())
        waiters.add(waiter)
        try:
            await waiter
        finally:
            waiters.discard(waiter)
            if not waiters and self._waiting.get(run) is waiters:
                del self._waiting[run]
