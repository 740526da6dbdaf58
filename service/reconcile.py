"""Keeps the runs on record, Temporal's workflows and the host's processes in agreement."""

import asyncio
import logging
import shutil
from datetime import UTC, datetime, timedelta

from temporalio.client import Client, WorkflowExecutionStatus

from teamrun.activities.ending import release
from teamrun.activities.job import attempt
from teamrun.activities.recording import record, stored_state
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.run import machine
from teamrun.domain.run.commands import Release
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Action, Control
from teamrun.domain.run.stalls import Reason, Trouble
from teamrun.domain.run.state import State
from teamrun.domain.run.view import view, workflow_id
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.service.link import ClosedError, Link
from teamrun.store.history.runs import Record
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

SWEEP_SECONDS = 3
"""One look for the whole machine. A parked run costs nothing."""
VISIBILITY_LAG = timedelta(minutes=1)
FAILED_SWEEPS_TOLERATED = 2
FULL_DISK_BYTES = 2**20


class Reconciler:
    def __init__(self, resources: Resources, link: Link) -> None:
        self._resources = resources
        self._link = link
        self._lock = asyncio.Lock()
        self._since: datetime | None = None
        self._seen: set[str] = set()
        self.fault: Trouble | None = None
        """What keeps every run on this machine from moving."""

    async def run(self) -> None:
        failures = 0
        while True:
            problem = self._full_disk()
            try:
                await self._sweep()
                failures = 0
            except (TeamrunError, OSError) as error:
                failures += 1
                log.warning("Runs could not be reconciled: %s", error)
                problem = problem or (await self._explain(error) if failures > FAILED_SWEEPS_TOLERATED else None)
            if problem != (self.fault and self.fault.detail):
                self.fault = (
                    Trouble(reason=Reason.MACHINE_FAULT, since=datetime.now(UTC), detail=problem) if problem else None
                )
                self._resources.news.publish_all()
            await asyncio.sleep(SWEEP_SECONDS)

    def _full_disk(self) -> str | None:
        root = self._resources.home.root
        full = shutil.disk_usage(root).free < FULL_DISK_BYTES
        return f"The disk that holds {root} is full. Free some space, and runs go on by themselves." if full else None

    @staticmethod
    async def _explain(error: Exception) -> str:
        gave_up = (await host.status()).failures.get("temporal")
        return f"Temporal cannot start: {gave_up}" if gave_up and isinstance(error, UnavailableError) else str(error)

    async def _sweep(self) -> None:
        began = datetime.now(UTC)
        if self._since:
            closed = await self._list(f"CloseTime > '{(self._since - VISIBILITY_LAG).isoformat()}'")
            for run in {run for execution, run in closed.items() if execution not in self._seen}:
                await self.reconcile(run)
            self._seen = set(closed)
        else:
            await self._take_over()
        self._since = began

    async def _list(self, condition: str) -> dict[str, str]:
        """Runs by execution."""

        async def call(client: Client) -> dict[str, str]:
            found = client.list_workflows(f"TaskQueue = '{self._link.task_queue}' AND {condition}")
            return {each.run_id: each.id.removeprefix(workflow_id("")) async for each in found}

        return await self._link.call(call, patience=SWEEP_SECONDS * 2)

    async def _take_over(self) -> None:
        runs = self._resources.runs.open()
        moving = (self._link.fail_over(run.id) for run in runs if run.moving)
        await asyncio.gather(*moving, return_exceptions=True)  # only a shortcut: Temporal gets there by itself
        running = set((await self._list("ExecutionStatus = 'Running'")).values())
        for run in {*(run.id for run in runs), *(await host.status()).runs} - running:
            await self.reconcile(run)

    async def reconcile(self, run: str) -> bool:
        """Whether the run is open, with a workflow that runs."""
        async with self._lock:
            try:
                status = (await self._link.with_run(run, lambda handle: handle.describe())).status
            except ClosedError:
                status = None
            state = stored_state(self._resources, run)
            if not state:
                if run in (await host.status()).runs:
                    await host.call(messages.Release(run=run))
            elif status is None:  # Temporal never heard of it, or has lost it
                await self._link.start(state)
            elif status is WorkflowExecutionStatus.RUNNING:  # perhaps after a reset, which this makes it notice
                await self._link.with_run(run, lambda handle: handle.signal(TeamRun.console))
            else:
                await self._close(state, status)
            return bool(state) and status in {None, WorkflowExecutionStatus.RUNNING}

    async def _close(self, state: State, status: WorkflowExecutionStatus) -> None:
        """The workflow ended without cleaning up. Do here what it would have done on a cancel."""
        run = Run(state, datetime.now(UTC))
        run.log("control", f"The workflow was {status.name.lower().replace('_', ' ')} in Temporal")
        news = run.effects
        news.add(machine.step(state, Control(action=Action.CANCEL), run.now))
        for command in [each for each in state.pending.values() if isinstance(each, Release)]:
            result = await attempt(release(self._resources, command))
            news.add(machine.step(state, result.model_copy(update={"key": command.key}), run.now))
        await record(self._resources, Record.of(state, view(run), news))
