"""The service's parts, wired together."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from teamrun.activities.confined_git import recall_projects
from teamrun.activities.resources import RESOURCES, Resources
from teamrun.host import control
from teamrun.service.access.login import IDLE_LIMIT, Access
from teamrun.service.access.remote import Remote
from teamrun.service.agents.host_events import HostEventForwarder
from teamrun.service.backlog.batches import Batches
from teamrun.service.backlog.board import Board
from teamrun.service.backlog.launcher import Launcher
from teamrun.service.backlog.triggers import TriggerService
from teamrun.service.fleet.fleet import Fleet
from teamrun.service.insights.reports import Insights
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.notifying.sender import NoticeSender
from teamrun.service.runs.allowing import Allowing
from teamrun.service.runs.controls import RunControls
from teamrun.service.runs.follow_ups import FollowUps
from teamrun.service.runs.going_back import GoingBack
from teamrun.service.runs.keep_awake import keep_awake
from teamrun.service.runs.landing import RunLanding
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import RunStarter
from teamrun.service.runs.talking import Talking
from teamrun.service.teams.unwatched_rehearsals import UnwatchedRehearsals
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.service.temporal.upgrade import upgrade_runs
from teamrun.service.usage.shared_limits import SharedLimits
from teamrun.service.usage.tracker import UsageTracker
from teamrun.store.history.devices import Devices
from teamrun.store.history.notices import Notices
from teamrun.store.history.projects import Projects
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

THREADS = 64
"""They mostly wait for git or a hook. With Python's six on two cores, a few slow commits would hold up every run."""


class Service:
    def __init__(self, home: Home, url: str) -> None:
        self.resources = Resources(home, url)
        recall_projects(self.resources)
        self.projects = Projects(self.resources.database)
        self.temporal = TemporalConnection(home, load_settings(home, None))
        self.reconciler = Reconciler(self.resources, self.temporal)
        self.queries = RunQueries(self.resources, self.temporal, self.reconciler)
        self.usage = UsageTracker(self.resources, self.temporal)
        self.resources.add_up_usage = self.usage.catch_up
        self.starter = RunStarter(self.resources, self.temporal, self.queries)
        self.controls = RunControls(self.resources, self.temporal, self.queries, self.reconciler)
        self.allowing = Allowing(self.resources, self.queries, self.controls)
        self.landing = RunLanding(self.resources, self.queries, self.controls)
        self.follow_ups = FollowUps(self.resources, self.queries, self.starter)
        self.talking = Talking(self.resources, self.queries, self.controls, self.follow_ups)
        self.going_back = GoingBack(self.resources, self.queries, self.controls)
        devices, notices = Devices(self.resources.database, IDLE_LIMIT), Notices(self.resources.database)
        self.access = Access(devices)
        self.remote = Remote(home, url, self.access)
        self._sender = NoticeSender(self.resources, notices, devices, self.remote)
        self.notifier = Notifier(self.resources, self.queries, notices, self._sender)
        self.fleet = Fleet(self.resources, self.temporal, self.notifier)
        self.insights = Insights(self.resources, self.queries)
        self.board = Board(self.resources, self.queries, self.starter)
        self.batches = Batches(self.resources, self.board, self.controls, self.reconciler, self.notifier)
        launcher = Launcher(self.resources, self.starter, self.notifier)
        self.triggers = TriggerService(self.resources, self.temporal, self.remote, launcher)

    async def run(self) -> None:
        """Never returns. When the host dies this starts the next, which ends this service and starts another."""
        RESOURCES.set(self.resources)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        try:
            await self.reconciler.report_forgotten_consoles()
        except ConnectionError:  # unwinding would answer the requests under way with errors
            control.hand_over(self.resources.home)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._work())
            tasks.create_task(self.reconciler.run())
            tasks.create_task(self.notifier.run())
            tasks.create_task(self.usage.run())
            tasks.create_task(self.insights.tallier.run())
            tasks.create_task(SharedLimits(self.resources, self.temporal, self.notifier).run())
            tasks.create_task(self._sender.run())
            tasks.create_task(self.batches.run())
            tasks.create_task(self.triggers.scheduler.run())
            tasks.create_task(UnwatchedRehearsals(self.resources.home, self.queries, self.controls).run())
            tasks.create_task(keep_awake(self.resources, self.temporal))
            await HostEventForwarder(self.resources, self.temporal, self.reconciler, self.usage).run(tasks)
            control.hand_over(self.resources.home)

    async def _work(self) -> None:
        await (await self.temporal.connect(partial(upgrade_runs, self.resources, self.temporal))).run()
