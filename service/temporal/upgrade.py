"""Giving each open run of an earlier version a new execution, so that the workflow needs none of the old rules.

The stored state has been converted by then. The old execution is ended, and its history is read for the signals that
the state does not reflect, such as an answer that came while the service was off. Every part may be repeated.
"""

import asyncio
from contextlib import suppress

from pydantic import TypeAdapter
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.converter import DataConverter, WorkflowSerializationContext
from temporalio.service import RPCError, RPCStatusCode

from teamrun.activities.recording import stored_state
from teamrun.activities.resources import Resources
from teamrun.domain.run import events
from teamrun.domain.run.execution import WORKFLOW_VERSION, Execution, Inbox, Signal, read_signal
from teamrun.domain.run.state import State
from teamrun.domain.run.view import workflow_id
from teamrun.domain.snapshot import Snapshot
from teamrun.service.temporal.connection import VERSION_MEMO, TemporalConnection

REASON = "teamrun was upgraded. The run goes on in a new execution."
AT_ONCE = 10
_INBOX = TypeAdapter(Inbox)


async def upgrade_runs(resources: Resources, temporal: TemporalConnection, client: Client) -> None:
    async def upgrade(run: str) -> None:
        state = stored_state(resources, run)
        if state and (history := await _end_old_execution(client, run)) is not None:
            context = WorkflowSerializationContext(namespace=client.namespace, workflow_id=workflow_id(run))
            inbox = await _unhandled(state, history, client.data_converter.with_context(context))
            for event in inbox:
                if isinstance(event, events.Completion):  # with it, the hand-off is numbered as the old execution's was
                    event.snapshot = event.snapshot or resources.documents.find(run, Snapshot, event.id or "-")
            await temporal.start_on(client, Execution(state=state, inbox=inbox))
        resources.runs.mark_upgraded(run)

    runs = resources.runs.outdated()
    for start in range(0, len(runs), AT_ONCE):
        await asyncio.gather(*map(upgrade, runs[start : start + AT_ONCE]))


async def _end_old_execution(client: Client, run: str) -> list[HistoryEvent] | None:
    """Its history. None if the run has its new execution already, or if somebody else has ended the old."""
    handle = client.get_workflow_handle(workflow_id(run))
    try:
        described = await handle.describe()
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND:  # as after the restore of a backup
            return []
        raise
    if await described.memo_value(VERSION_MEMO, None) == WORKFLOW_VERSION:
        return None
    if described.status is WorkflowExecutionStatus.RUNNING:
        await handle.terminate(reason=REASON)
    history = list((await handle.fetch_history()).events)
    return history if history[-1].workflow_execution_terminated_event_attributes.reason == REASON else None


def _last_record(history: list[HistoryEvent]) -> int:
    """The id of the event by which the stored state was written. 0.2 wrote it in a local activity."""
    completed = {event.activity_task_completed_event_attributes.scheduled_event_id for event in history}
    return max(
        (
            event.event_id
            for event in history
            if event.HasField("marker_recorded_event_attributes")
            or (
                event.activity_task_scheduled_event_attributes.activity_type.name == "record"
                and event.event_id in completed
            )
        ),
        default=0,
    )


async def _signals_in(event: HistoryEvent, converter: DataConverter) -> list[Signal]:
    if event.HasField("workflow_execution_signaled_event_attributes"):
        signalled = event.workflow_execution_signaled_event_attributes
        with suppress(Exception):  # a payload that cannot be decoded never reached the old execution either
            return read_signal(signalled.signal_name, await converter.decode(signalled.input.payloads), strict=False)
    if event.HasField("workflow_execution_started_event_attributes"):
        (start,) = await converter.decode(event.workflow_execution_started_event_attributes.input.payloads[:1]) or [
            None
        ]
        return _INBOX.validate_python(start.get("inbox") or start.get("untaken") or [], extra="ignore") if start else []
    if event.HasField("workflow_execution_cancel_requested_event_attributes"):
        return [events.Control(id=f"cancel-{event.event_id}", action=events.Action.CANCEL)]
    return []


async def _unhandled(state: State, history: list[HistoryEvent], converter: DataConverter) -> list[Signal]:
    """A signal with a number or an id is known by that. One without is new if no record came after it."""
    recorded, inbox = _last_record(history), []
    for event in history:
        for signal in await _signals_in(event, converter):
            if isinstance(signal, events.Journalled) and signal.seq:
                is_new = signal.seq > state.seen
            elif isinstance(signal, events.Request) and signal.id:
                is_new = signal.id not in state.requests
            else:
                is_new = event.event_id > recorded
            inbox += [signal] * is_new
    return inbox
