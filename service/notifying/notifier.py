"""Turns what runs need into notices."""

import asyncio
import logging
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.notices import OF_A_PERSON, Notice, occasions
from teamrun.domain.run.visit import Phase
from teamrun.service.notifying.sender import NoticeSender
from teamrun.service.runs.queries import RunQueries
from teamrun.store.history.notices import FeedItem, Notices
from teamrun.store.history.runs import RunDetail
from teamrun.store.history.tickets import Tickets

log = logging.getLogger(__name__)

SETTLE_SECONDS = 0.5
"""What passes by itself within this time is not worth a notice."""
AGAIN_SECONDS = 30


class Notifier:
    def __init__(self, resources: Resources, queries: RunQueries, notices: Notices, sender: NoticeSender) -> None:
        self._resources = resources
        self._queries = queries
        self._sender = sender
        self.notices = notices

    async def run(self) -> None:
        with self._resources.feed.following() as follower:
            again = {""}
            while True:
                await asyncio.sleep(SETTLE_SECONDS)
                runs = again | follower.take()
                try:
                    runs = {run.id for run in self._resources.runs.open()} if "" in runs else runs
                    again = {run for run in runs if await self._check(run)}
                except TeamrunError as error:
                    log.warning("Notices could not be written: %s", error)
                    again = runs
                with suppress(TimeoutError):
                    await asyncio.wait_for(follower.woken.wait(), AGAIN_SECONDS if again else None)

    async def _check(self, run: str) -> bool:
        """Posts the run's new notices. Returns whether it has a stall that may call for one with time alone."""
        await asyncio.sleep(0)  # a start may find thousands of parked runs
        if not (detail := self._queries.noteworthy(run)):
            return False
        if Path(detail.project).is_relative_to(self._resources.home.scratch.resolve()):  # a rehearsal answers itself
            return False
        ends = [visit.id for visit in self._resources.state(run).visits.values() if visit.phase is Phase.ENDED]
        found = occasions(detail, ends, detail.task, datetime.now(UTC))
        for key, notice in found.items():
            if not (self.notices.has(key) or (notice.kind == "ready" and self._a_batch_will_finish(detail))):
                self._post(key, notice)
                self._resources.feed.publish(run)
        return any(stall.reason in OF_A_PERSON for stall in detail.stalls)

    def _a_batch_will_finish(self, run: RunDetail) -> bool:
        if not run.ticket:
            return False
        batch = Tickets(self._resources.database).batch(run.project)
        return bool(batch and any(item.run == run.id and batch.will_finish(item) for item in batch.items))

    def tell(self, key: str, notice: Notice, *, urls: bool = True) -> None:
        """Posts a notice that is about no run of this machine, once for each key."""
        if not self.notices.has(key):
            self._post(key, notice, urls=urls)
            self._resources.feed.publish("")

    def _post(self, key: str, notice: Notice, *, urls: bool = True) -> int:
        number = self.notices.add(key, notice, self._sender.receivers() if urls else self._sender.pushes())
        self._sender.dispatch()
        return number

    async def test(self) -> FeedItem:
        """Sends a test notice, and returns once every receiver has had its first try."""
        body = "Notifications reach you here."
        notice = Notice(at=datetime.now(UTC), kind="test", run=None, title="A test from teamrun", body=body, url="/")
        number = self._post(uuid.uuid4().hex, notice)
        await self._sender.at_rest()
        return self.notices.feed(1, number)[0]
