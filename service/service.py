"""The service's parts, wired together."""

import asyncio

from teamrun.activities.resources import RESOURCES, Resources
from teamrun.host import control
from teamrun.service.access import Access
from teamrun.service.accountant import Accountant
from teamrun.service.awake import keep_awake
from teamrun.service.backlog.wiring import Backlog
from teamrun.service.fleet.door import Door
from teamrun.service.link import Link
from teamrun.service.lookout import Lookout
from teamrun.service.notifying.courier import Courier
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.reconcile import Reconciler
from teamrun.service.relay import Relay
from teamrun.service.remote import Remote
from teamrun.service.shared_limits import SharedLimits
from teamrun.service.starting import Starter
from teamrun.service.steering import Helm
from teamrun.service.unwatched_rehearsals import UnwatchedRehearsals
from teamrun.store.history.devices import Devices
from teamrun.store.history.notices import Notices
from teamrun.store.history.projects import Projects
from teamrun.store.home import Home
from teamrun.store.settings import load_settings


class Service:
    def __init__(self, home: Home, url: str) -> None:
        self.resources = Resources(home, url)
        self.projects = Projects(self.resources.database)
        self.link = Link(home, load_settings(home, None))
        self.reconciler = Reconciler(self.resources, self.link)
        self.lookout = Lookout(self.resources, self.link, self.reconciler)
        self.accountant = Accountant(self.resources, self.link)
        self.starter = Starter(self.resources, self.link, self.lookout)
        self.helm = Helm(self.resources, self.link, self.lookout, self.reconciler)
        devices, notices = Devices(self.resources.database), Notices(self.resources.database)
        self.access = Access(devices)
        self.remote = Remote(home, url, self.access)
        self._courier = Courier(self.resources, notices, devices, self.remote)
        self.notifier = Notifier(self.resources, self.lookout, notices, self._courier)
        self.fleet = Door(self.resources, self.link, self.notifier)
        self.backlog = Backlog(self)

    async def run(self) -> None:
        """Never returns. When the host dies this starts the next, which ends this service and starts another."""
        RESOURCES.set(self.resources)
        try:
            await self.reconciler.report_forgotten_consoles()
        except ConnectionError:  # unwinding would answer the requests under way with errors
            control.hand_over(self.resources.home)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._work())
            tasks.create_task(self.reconciler.run())
            tasks.create_task(self.notifier.run())
            tasks.create_task(self.accountant.run())
            tasks.create_task(SharedLimits(self.resources, self.link, self.notifier).run())
            tasks.create_task(self._courier.run())
            tasks.create_task(self.backlog.run())
            tasks.create_task(UnwatchedRehearsals(self.resources.home, self.lookout, self.helm).run())
            tasks.create_task(keep_awake(self.resources, self.link))
            await Relay(self.resources, self.link, self.reconciler, self.accountant).run(tasks)
            control.hand_over(self.resources.home)

    async def _work(self) -> None:
        await (await self.link.connect()).run()
