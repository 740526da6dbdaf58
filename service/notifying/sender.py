"""Carries notices to their receivers. Each has a task of its own, so a dead one delays no other."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from teamrun.activities.resources import Resources
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.run.state import digest
from teamrun.service.access.remote import Remote
from teamrun.service.notifying import apprise_urls, web_push
from teamrun.store.history.devices import Devices
from teamrun.store.history.notices import Notices, NumberedNotice
from teamrun.store.settings import load_settings

log = logging.getLogger(__name__)

LONGEST_SLEEP_SECONDS = 30
"""Timers stand still while the machine sleeps, and due times do not."""
Send = Callable[[NumberedNotice], Awaitable[None]]


class NoticeSender:
    def __init__(self, resources: Resources, notices: Notices, devices: Devices, remote: Remote) -> None:
        self._resources = resources
        self._notices = notices
        self._devices = devices
        self._remote = remote
        self._urls: list[str] = []
        self._rounds: dict[str, asyncio.Task[None]] = {}
        self._round_ended = asyncio.Event()

    def receivers(self) -> dict[str, Send]:
        """The receivers, each by a name that holds no secret."""
        with suppress(BadInputError):  # a slip in the settings stalls runs, which is when a notice is needed
            self._urls = load_settings(self._resources.home, None).notify
        urls = enumerate(self._urls, 1)
        return self.pushes() | {f"url {digest(url)}": partial(self._call, position, url) for position, url in urls}

    def pushes(self) -> dict[str, Send]:
        subscriptions = self._devices.subscriptions().items()
        return {f"push {device}": partial(self._push, device, to) for device, to in subscriptions}

    async def run(self) -> None:
        while True:
            self._round_ended.clear()
            wait = float(LONGEST_SLEEP_SECONDS)
            with suppress(TeamrunError):  # the database's fault is reported where runs meet it
                wait = min(wait, self.dispatch())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._round_ended.wait(), wait)

    def dispatch(self) -> float:
        """Starts on all that is due, and returns the seconds until more is."""
        waits = {name: due - time.time() for name, due in self._notices.schedule().items() if name not in self._rounds}
        for name in [name for name, wait in waits.items() if wait <= 0]:
            self._rounds[name] = asyncio.create_task(self._round(name))
        return min((wait for wait in waits.values() if wait > 0), default=LONGEST_SLEEP_SECONDS)

    async def at_rest(self) -> None:
        if self._rounds:
            await asyncio.wait(self._rounds.values(), timeout=2 * apprise_urls.PATIENCE_SECONDS)

    async def _round(self, receiver: str) -> None:
        try:
            while notice := self._notices.take(receiver, time.time()):
                await self._deliver(notice, receiver)
        except TeamrunError as error:
            log.warning("Deliveries could not be recorded: %s", error)
            await asyncio.sleep(LONGEST_SLEEP_SECONDS)
        finally:
            del self._rounds[receiver]
            self._round_ended.set()

    async def _deliver(self, notice: NumberedNotice, receiver: str) -> None:
        problem, send = None, self.receivers().get(receiver)
        if not send:
            self._notices.drop(notice.id, receiver)
            return
        try:
            await send(notice)
        except web_push.GoneError:
            self._notices.drop(notice.id, receiver)
            return
        except (TeamrunError, OSError) as error:
            problem = str(error)
        self._notices.settle(notice.id, receiver, problem)

    async def _push(self, device: str, subscription: str, notice: NumberedNotice) -> None:
        try:
            await web_push.send(self._resources.keys, subscription, notice, self._remote.settings.public_url)
        except web_push.GoneError:
            self._devices.unsubscribe(subscription)
            raise
        except TeamrunError as error:
            raise TeamrunError(f"The push to device {device} failed: {error}") from None

    async def _call(self, position: int, url: str, notice: NumberedNotice) -> None:
        page = next(iter(self._remote.status().urls), self._resources.url)
        try:
            await apprise_urls.send(url, notice.title, f"{notice.body}\n{page}{notice.url}")
        except TeamrunError as error:
            raise TeamrunError(f"URL {position} of `notify` failed: {error}") from None
