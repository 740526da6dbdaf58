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
        self._followers: dict[Follower, str | None] = {}
        """Each follower with the one run that it waits for, or None for any."""

    @property
    def followed(self) -> bool:
        return bool(self._followers)

    @contextmanager
    def following(self, run: str | None = None) -> Generator[Follower]:
        self._followers[follower := Follower()] = run
        try:
            yield follower
        finally:
            del self._followers[follower]

    def publish(self, run: str) -> None:
        for follower, awaited in self._followers.items():
            if awaited in {None, run}:
                follower.tell(run)

    def publish_all(self) -> None:
        for follower in self._followers:
            follower.tell("")

    async def next(self, run: str) -> None:
        with self.following(run) as follower:
            await follower.woken.wait()
