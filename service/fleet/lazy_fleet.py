"""All that a machine on its own loads of the fleet."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from teamrun.activities.change_feed import ChangeFeed
from teamrun.activities.resources import Resources
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.store.history.runs import RunDetail
from teamrun.store.machines import hosts_file

if TYPE_CHECKING:
    from teamrun.service.fleet.fleet import Fleet


class LazyFleet:
    def __init__(self, resources: Resources, temporal: TemporalConnection, notifier: Notifier) -> None:
        self._resources = resources
        self._temporal = temporal
        self._notifier = notifier
        self._wanted = asyncio.Event()
        self._fleet: asyncio.Future[Fleet] = asyncio.Future()
        self.feed = ChangeFeed()
        """Of other machines' runs."""
        if not temporal.embedded or hosts_file(resources.home).exists():
            self._wanted.set()

    @property
    def in_use(self) -> bool:
        return self._wanted.is_set()

    async def run(self, routes: ASGIApp) -> None:
        await self._wanted.wait()
        module = await asyncio.to_thread(importlib.import_module, "teamrun.service.fleet.fleet")
        self._fleet.set_result(module.Fleet(self._resources, self._temporal, self._notifier, self.feed, routes))
        await self._fleet.result().run()

    async def open(self) -> "Fleet":
        self._wanted.set()
        return await asyncio.shield(self._fleet)

    async def _runs(self, *, own: bool) -> list[RunDetail]:
        return await (await self.open()).runs(own=own) if self.in_use else []

    async def inbox(self) -> list[RunDetail]:
        return [run for run in await self._runs(own=True) if run.needs_person]

    async def listing(self, ours: list[RunDetail], project: str | None, team: str | None) -> list[RunDetail]:
        """A project is known across machines by the name of its folder."""
        theirs = [
            run
            for run in await self._runs(own=False)
            if (not project or run.project.rpartition("/")[2] == project.rpartition("/")[2])
            and (not team or run.team.lower() == team.lower())
        ]
        return sorted([*ours, *theirs], key=lambda run: run.created_at, reverse=True)
