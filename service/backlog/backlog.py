"""The backlog's parts, wired together when they are first needed."""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import select

from teamrun.domain.errors import UnavailableError
from teamrun.store.history import tables

if TYPE_CHECKING:
    from teamrun.service.backlog.batches import Batches
    from teamrun.service.backlog.board import Board
    from teamrun.service.backlog.triggers import TriggerService
    from teamrun.service.service import Service

HEAD_START_SECONDS = 1
"""After a restart, the runs that were cut short go first."""


class Backlog:
    def __init__(self, service: "Service") -> None:
        self._service = service
        self._used = {tables.batches: asyncio.Event(), tables.triggers: asyncio.Event()}

    @cached_property
    def board(self) -> "Board":
        from teamrun.service.backlog.board import Board

        return Board(self._service.resources, self._service.queries, self._service.starter)

    @cached_property
    def batches(self) -> "Batches":
        from teamrun.service.backlog.batches import Batches

        self._used[tables.batches].set()
        return Batches(self._service.resources, self.board, self._service.controls, self._service.reconciler)

    @cached_property
    def triggers(self) -> "TriggerService":
        from teamrun.service.backlog.launcher import Launcher
        from teamrun.service.backlog.triggers import TriggerService

        self._used[tables.triggers].set()
        service = self._service
        launcher = Launcher(service.resources, service.starter, service.notifier)
        return TriggerService(service.resources, service.temporal, service.remote, launcher)

    async def run(self) -> None:
        await asyncio.sleep(HEAD_START_SECONDS)
        with suppress(UnavailableError), self._service.resources.database.transaction() as connection:
            for table, used in self._used.items():
                if connection.execute(select(table).limit(1)).first():
                    used.set()
        await asyncio.gather(self._run_batches(), self._run_clock())

    async def _run_batches(self) -> None:
        await self._used[tables.batches].wait()
        await self.batches.run()

    async def _run_clock(self) -> None:
        await self._used[tables.triggers].wait()
        await self.triggers.clock.run()
