"""What Temporal itself knows of the machines on a namespace and of their runs. None of it needs the owner to be on."""

import asyncio
import dataclasses
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from temporalio.client import Client, WorkflowExecution, WorkflowExecutionStatus, WorkflowQueryFailedError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import PayloadCodec
from temporalio.service import RPCError, RPCStatusCode

from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.run.agents.agent import Verdict
from teamrun.domain.run.events import AddCycles, Answer, Control
from teamrun.domain.run.state import Status
from teamrun.domain.run.view import workflow_id
from teamrun.domain.team_parts import Mode
from teamrun.service.fleet.temporal_transport import MAX_SEALED_BYTES, SharedCipher, data_of, machine_queue
from teamrun.service.runs.controls import SIGNALS
from teamrun.store.history.runs import RunDetail
from teamrun.store.teams.sync import LEDGER, Ledger
from teamrun.workflows.visibility import SEARCH_ATTRIBUTES

MACHINE_WORKFLOW = "TeamRunMachine"
LISTED = 1000
PATIENCE = timedelta(seconds=10)
QUERY_SECONDS = 4
_TEAMS = b"teams"


class Announcement(Model):
    """What a machine says of itself, to anyone on the namespace."""

    name: str
    sealed: bool
    key: str | None
    """The fingerprint of its shared key."""
    teams: str | None
    """A digest of its global teams, which are its workflow's input."""


@dataclasses.dataclass(frozen=True)
class Row:
    """A run in Temporal's listing."""

    run: RunDetail
    """The run, as far as the search attributes tell."""
    searchable: bool
    steps: str
    closed_at: datetime | None


def _row(execution: WorkflowExecution) -> Row:
    status, team, project, steps, _ = (execution.typed_search_attributes.get(key) for key in SEARCH_ATTRIBUTES.values())
    known = Status(status) if status in list(Status) else Status.RUNNING
    if execution.status is not WorkflowExecutionStatus.RUNNING and not known.closed:
        known = Status.FINISHED if execution.status is WorkflowExecutionStatus.COMPLETED else Status.CANCELLED
    run = RunDetail(
        **{name: [] for name in ("warnings", "path", "steps", "agents", "questions", "stalls")},
        **dict.fromkeys(("workspace", "branch", "question", "stalled")),
        id=execution.id.removeprefix(workflow_id("")),
        workflow_id=execution.id,
        task="",
        created_at=execution.start_time,
        triggered_by=TriggeredBy(),
        team=str(team or "Unknown team"),
        mode=Mode.RELAY,
        project=str(project or ""),
        status=known,
        moving=known is Status.RUNNING,
        max_cycles=0,
    )
    return Row(run, bool(status), str(steps), execution.close_time)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND:
            raise TeamrunError("It has ended.") from None
        raise UnavailableError(f"Temporal is not available: {error.message}. Check TEMPORAL_ADDRESS.") from None


def _with_codec(client: Client, codec: PayloadCodec | None) -> Client:
    config = client.config()
    config["data_converter"] = dataclasses.replace(pydantic_data_converter, payload_codec=codec)
    return Client(**config)


class Namespace:
    def __init__(self, client: Client, machine: str) -> None:
        self.client = _with_codec(client, None)
        self._machine = machine

    async def announcements(self) -> dict[str, Announcement]:
        """The announcements by machine, this one included."""
        announcements = {}
        for execution in await self._list(f"WorkflowType = '{MACHINE_WORKFLOW}' AND ExecutionStatus = 'Running'"):
            with suppress(KeyError, ValueError, RuntimeError):  # anyone may start a workflow of that name
                announcement = Announcement.model_validate(await execution.memo_value("plate"), extra="ignore")
                announcements[execution.id.removesuffix(machine_queue(""))] = announcement
        return announcements

    async def rows(self) -> dict[str, dict[str, Row]]:
        """Other machines' runs, by machine and run. Temporal lists open runs first, and then the last to close."""
        found: dict[str, dict[str, Row]] = {}
        condition = (
            f"WorkflowType = 'TeamRun' AND TaskQueue != '{self._machine}' AND ExecutionStatus != 'ContinuedAsNew'"
        )
        for execution in await self._list(condition):
            row = _row(execution)
            found.setdefault(execution.task_queue, {}).setdefault(row.run.id, row)
        return found

    async def _list(self, condition: str) -> list[WorkflowExecution]:
        with _explained():
            return [each async for each in self.client.list_workflows(condition, limit=LISTED, rpc_timeout=PATIENCE)]

    async def announce(self, announcement: Announcement, teams: Ledger, cipher: SharedCipher | None) -> bool:
        """Publishes this machine's announcement. Returns whether the teams were small enough to go with it."""
        sealed = cipher.seal(zlib.compress(LEDGER.dump_json(teams)), _TEAMS) if cipher else b""
        fits = len(sealed) <= MAX_SEALED_BYTES
        with _explained():
            await self.client.start_workflow(
                MACHINE_WORKFLOW,
                sealed if fits else b"",
                id=machine_queue(self._machine),
                task_queue=machine_queue(self._machine),
                id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
                memo={"plate": announcement},
                static_summary=f"teamrun on {announcement.name}",
                rpc_timeout=PATIENCE,
            )
        return fits

    async def withdraw(self, machine: str) -> None:
        with _explained():
            await self.client.get_workflow_handle(machine_queue(machine)).terminate(rpc_timeout=PATIENCE)

    async def teams_of(self, machine: str, cipher: SharedCipher) -> Ledger:
        with _explained():
            events = self.client.get_workflow_handle(machine_queue(machine)).fetch_history_events(rpc_timeout=PATIENCE)
            payloads = (await anext(events)).workflow_execution_started_event_attributes.input
        opened = cipher.open(data_of(payloads), _TEAMS)
        return LEDGER.validate_json(zlib.decompress(opened), extra="ignore") if opened else {}

    async def signal(self, run: str, event: Answer | AddCycles | Control, codec: PayloadCodec | None) -> None:
        with _explained():
            handle = _with_codec(self.client, codec).get_workflow_handle(workflow_id(run))
            await handle.signal(SIGNALS[type(event)], event, rpc_timeout=PATIENCE)

    async def view(self, row: Row) -> RunDetail | None:
        """The run's view from the owner's worker, if that is on and its payloads are plain."""
        with suppress(ValueError):
            if view := await self._query(row.run.id, "state"):
                return RunDetail.model_validate(row.run.model_dump() | view, extra="ignore")
        return None

    async def verdict(self, run: str, request: str) -> Verdict | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE.total_seconds()):
                while state := await self._query(run, "machine_state"):
                    for verdict in state["verdicts"]:
                        if verdict["id"] == request:
                            return Verdict.model_validate(verdict, extra="ignore")
                    await asyncio.sleep(0.2)
        return None

    async def _query(self, run: str, name: str) -> dict[str, Any] | None:
        with suppress(RPCError, WorkflowQueryFailedError, TimeoutError):
            async with asyncio.timeout(QUERY_SECONDS):
                found: dict[str, Any] | None = await self.client.get_workflow_handle(workflow_id(run)).query(name)
                return found
        return None
