"""All that a machine on its own loads of the fleet."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from teamrun.activities.news import News
from teamrun.activities.resources import Resources
from teamrun.service.link import Link
from teamrun.service.notifying.notifier import Notifier
from teamrun.store.history.runs import RunDetail
from teamrun.store.machines import hosts_file

if TYPE_CHECKING:
    from teamrun.service.fleet.fleet import Fleet


class Door:
    def __init__(self, resources: Resources, link: Link, notifier: Notifier) -> None:
        self._resources = resources
        self._link = link
        self._notifier = notifier
        self._wanted = asyncio.Event()
        self._fleet: asyncio.Future[Fleet] = asyncio.Future()
        self.news = News()
        """Of other machines' runs."""
        if not link.embedded or hosts_file(resources.home).exists():
            self._wanted.set()

    @property
    def in_use(self) -> bool:
        return self._wanted.is_set()

    async def run(self, routes: ASGIApp) -> None:
        await self._wanted.wait()
        module = await asyncio.to_thread(importlib.import_module, "teamrun.service.fleet.fleet")
        self._fleet.set_result(module.Fleet(self._resources, self._link, self._notifier, self.news, routes))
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
