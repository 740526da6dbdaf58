"""Keyed writes to one agent: each attempt is written once, and none after its key is confirmed."""

from typing import Any

from teamrun.domain.model import Model
from teamrun.host.messages import Event, Kind, Open, Write


class Writes:
    def __init__(self) -> None:
        self._queue: list[Write] = []
        self._attempts: dict[str, tuple[int, int]] = {}
        self._confirmed: set[str] = set()

    def add(self, write: Write) -> None:
        attempt = (write.generation, write.attempt)
        if write.key not in self._confirmed and attempt > self._attempts.get(write.key, (-1, -1)):
            self._attempts[write.key] = attempt
            self._queue = [*(queued for queued in self._queue if queued.key != write.key), write]

    def waiting(self, generation: int) -> bool:
        """Whether this launch has a write to take. Those meant for an earlier launch are dropped."""
        self._queue = [write for write in self._queue if write.generation >= generation]
        return bool(self._queue) and self._queue[0].generation == generation

    def take(self) -> Write:
        return self._queue.pop(0)

    def confirm(self, key: str) -> None:
        self._confirmed.add(key)
        self._attempts.pop(key, None)
        self._queue = [write for write in self._queue if write.key != key]


class ConsoleRecord(Model):
    """What the next host needs to account for a console that died with this one."""

    spec: Open
    hooks: str
    receipts: dict[str, str] = {}
    """The receipts of the writes that are not confirmed yet, by key."""

    def redeem(self, hook: str) -> str | None:
        key = next((key for key, receipt in self.receipts.items() if receipt in hook), None)
        if key:
            del self.receipts[key]
        return key

    def event(self, kind: Kind, **details: Any) -> Event:  # noqa: ANN401 - checked by Event
        spec = self.spec
        return Event(run=spec.run, agent=spec.agent, generation=spec.generation, label=spec.label, kind=kind, **details)
