"""Keeps the runs on record, Temporal's workflows and the host's processes in agreement."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from temporalio.client import Client, WorkflowExecutionStatus

from teamrun.activities import unowned
from teamrun.activities.finish import release
from teamrun.activities.recording import stored_state, write_record
from teamrun.activities.resources import Resources
from teamrun.activities.runner import attempt
from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.run import machine
from teamrun.domain.run.commands import Open, Release
from teamrun.domain.run.context import News, Run
from teamrun.domain.run.events import Action, Control, Ended
from teamrun.domain.run.execution import Execution, Record
from teamrun.domain.run.stalls import Reason, Stall
from teamrun.domain.run.state import State
from teamrun.domain.run.view import workflow_id
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.host.disk import disk_is_full
from teamrun.service.temporal.connection import ClosedError, TemporalConnection
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

SWEEP_SECONDS = 3
"""One look for the whole machine. A parked run costs nothing."""
VISIBILITY_LAG = timedelta(minutes=1)
FAILED_SWEEPS_TOLERATED = 2
ROLL_CALL = timedelta(seconds=30)
"""How often runs at work are looked for in Temporal, which may have lost them or missed their start."""
NAMES_PER_CALL = 200


class Reconciler:
    def __init__(self, resources: Resources, temporal: TemporalConnection) -> None:
        self._resources = resources
        self._temporal = temporal
        self._lock = asyncio.Lock()
        self._swept: datetime | None = None
        self._closed: set[str] = set()
        """The executions that the last sweep found closed."""
        self._called: datetime | None = None
        self._temporal_pid: int | None = None
        """The process id of the embedded server at the last roll call."""
        self._failures = 0
        self.fault: Stall | None = None
        """What keeps every run on this machine from moving."""

    async def run(self) -> None:
        while True:
            self._show(await self._try_sweep())
            await asyncio.sleep(SWEEP_SECONDS)

    async def _try_sweep(self) -> str | None:
        """What keeps runs from moving, if anything."""
        problem, status = None, None
        try:
            problem = self._full_disk()
            status = await host.status()
            problem = problem or status.failures.get("journal")
            await self._sweep(status)
            self._failures = 0
        except (TeamrunError, OSError) as error:
            self._failures += 1
            log.warning("Runs could not be reconciled: %s", error)
            gave_up = status.failures.get("temporal") if status and isinstance(error, UnavailableError) else None
            if gave_up or self._failures > FAILED_SWEEPS_TOLERATED:
                problem = problem or (self._explain_temporal(gave_up) if gave_up else str(error))
        return problem

    def _show(self, problem: str | None) -> None:
        if problem != (self.fault and self.fault.detail):
            now = datetime.now(UTC)
            self.fault = Stall(reason=Reason.MACHINE_FAULT, since=now, detail=problem) if problem else None
            self._resources.feed.publish_all()

    def _full_disk(self) -> str | None:
        home = self._resources.home
        return f"The disk that holds {home.root} is full. Free some space." if disk_is_full(home) else None

    def _explain_temporal(self, failure: str) -> str:
        database = self._resources.home.private / "temporal.db"
        return (
            f"Temporal cannot start: {failure}. If {database} is damaged, move it away: "
            "runs then go on from their history."
        )

    async def report_forgotten_consoles(self) -> None:
        """A host that lost its journal cannot say which consoles died. Call this before any run acts."""
        known = set((await host.status()).runs)
        with suppress(TeamrunError):  # the sweep names it
            unknown = (run for run in self._resources.runs.open() if run.id not in known and run.agents)
            for state in [self._resources.runs.state(run.id) for run in unknown]:
                opening = {command.agent for command in state.pending.values() if isinstance(command, Open)}
                for agent in state.agents.values():
                    if agent.console is not ConsoleState.CLOSED and agent.id not in opening:
                        lost = Ended(agent=agent.id, generation=agent.generation, ending=Ending.LOST)
                        post = messages.Post(run=state.run, agent=agent.id, payload=lost.model_dump(mode="json"))
                        await host.call(post)

    async def _sweep(self, status: messages.Status) -> None:
        began, runs = datetime.now(UTC), self._resources.runs
        moving = runs.moving()  # read at every sweep, so that a history which cannot be read is shown
        if self._swept:
            await self._follow_closings(self._swept - VISIBILITY_LAG, began + timedelta(days=1))
        else:
            await self._take_over(moving)
        if not self._called or status.pids["temporal"] != self._temporal_pid:
            await self._call_roll({*(run.id for run in runs.open()), *status.runs} - unowned.under_way)
        elif began - self._called > ROLL_CALL:
            await self._call_roll(moving)
        self._swept, self._temporal_pid = began, status.pids["temporal"]

    async def _take_over(self, moving: set[str]) -> None:
        """From the service before. Runs at work are loaded, ready for their next hand-off; parked ones are left."""
        await self._temporal.call(lambda client: client.service_client.check_health(), patience=SWEEP_SECONDS * 2)
        # Only a shortcut: Temporal gets there by itself.
        await asyncio.gather(*map(self._temporal.fail_over, moving), return_exceptions=True)
        for run in moving:
            await self.reconcile(run)

    async def _follow_closings(self, since: datetime, until: datetime) -> None:
        """The span needs an end: to Temporal's SQL stores, a workflow that still runs closes in the year 9999."""
        span = f"CloseTime BETWEEN '{since.isoformat()}' AND '{until.isoformat()}'"
        closed = await self._list(f"{span} AND ExecutionStatus != 'ContinuedAsNew'")
        for run in {run for execution, run in closed.items() if execution not in self._closed}:
            await self.reconcile(run)
        self._closed = set(closed)

    async def _list(self, condition: str) -> dict[str, str]:
        """Runs by execution."""

        async def call(client: Client) -> dict[str, str]:
            found = client.list_workflows(f"TaskQueue = '{self._temporal.task_queue}' AND {condition}")
            return {each.run_id: each.id.removeprefix(workflow_id("")) async for each in found}

        return await self._temporal.call(call, patience=SWEEP_SECONDS * 2)

    async def _call_roll(self, runs: set[str]) -> None:
        names = sorted(runs)
        for start in range(0, len(names), NAMES_PER_CALL):
            called = names[start : start + NAMES_PER_CALL]
            ids = ", ".join(f"'{workflow_id(run)}'" for run in called)
            present = await self._list(f"ExecutionStatus = 'Running' AND WorkflowId IN ({ids})")
            for run in set(called) - set(present.values()):
                await self.reconcile(run)
        self._called = datetime.now(UTC)

    async def reconcile(self, run: str) -> bool:
        """Whether the run is open, with a workflow that runs."""
        async with self._lock:
            try:
                status = (await self._temporal.with_run(run, lambda handle: handle.describe())).status
            except ClosedError:
                status = None
            state = stored_state(self._resources, run)
            if not state:
                if run in (await host.status()).runs:
                    await host.call(messages.Release(run=run))
            elif status is None:  # Temporal never heard of it, or has lost it
                await self._temporal.start(Execution(state=state))
            elif status is WorkflowExecutionStatus.RUNNING:  # perhaps after a reset, which this makes it notice
                await self._temporal.with_run(run, lambda handle: handle.signal(TeamRun.console))
            else:
                await self._close(state, status)
            return bool(state) and status in {None, WorkflowExecutionStatus.RUNNING}

    async def _close(self, state: State, status: WorkflowExecutionStatus) -> None:
        """The workflow ended without cleaning up. Do here what it would have done on a cancel."""
        run = Run(state, datetime.now(UTC))
        run.log("control", f"The workflow was {status.name.lower().replace('_', ' ')} in Temporal")
        news = News()
        news.add(run.effects)
        news.add(machine.step(state, Control(action=Action.CANCEL), run.now))
        for command in [each for each in state.pending.values() if isinstance(each, Release)]:
            result = await attempt(release(self._resources, command))
            news.add(machine.step(state, result.model_copy(update={"key": command.key}), run.now))
        await write_record(self._resources, Record(state=state, news=news))
