"""Carrying out the machine's commands as activities."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from teamrun.activities.catalogue import ACTIVITIES
from teamrun.activities.runner import SUPERSEDED
from teamrun.domain.run import events
from teamrun.domain.run.commands import Command, Deliver, Open, Result
from teamrun.domain.run.state import State
from teamrun.workflows import visibility

RETRY = RetryPolicy(initial_interval=timedelta(milliseconds=100), maximum_interval=timedelta(seconds=10))
RELAUNCHES_AHEAD = 2
"""The edition from which a relaunch goes ahead."""

_as_activity: Callable[..., Awaitable[Any]] = partial(
    workflow.execute_activity,
    start_to_close_timeout=timedelta(days=30),
    heartbeat_timeout=timedelta(seconds=10),
    retry_policy=RETRY,
)
_within_the_task: Callable[..., Awaitable[Any]] = partial(
    workflow.execute_local_activity,
    start_to_close_timeout=timedelta(seconds=3),
    retry_policy=RetryPolicy(maximum_attempts=1),
)


def is_superseded(error: Exception) -> bool:
    return any(isinstance(each, ApplicationError) and each.type == SUPERSEDED for each in (error, error.__cause__))


def may_go_ahead(state: State, event: events.Event, command: Command) -> bool:
    """Whether a text or a relaunch may go out before Temporal has written down the decision.

    That takes an event which must have the same effects if its workflow task is lost and done again. A completion
    must: its signal is in the history, signals come first in a task, and its snapshot is stored. So must the end
    of a turn. Only the time would differ, which counts while an alarm is set.
    """
    if state.wake_at:
        return False
    if isinstance(command, Open):
        return state.edition >= RELAUNCHES_AHEAD and isinstance(event, events.StateChanged)
    return isinstance(command, Deliver) and isinstance(event, events.Completion) and event.snapshot is not None


async def carry_out(command: Command, epoch: int, *, ahead: bool) -> Result | None:
    """None if a later execution has taken the run over."""
    order, summary = command.model_copy(update={"epoch": epoch}), visibility.describe(command)
    execute = _within_the_task if ahead else _as_activity
    while True:
        try:
            answer = await execute(ACTIVITIES[type(command)], order, summary=summary)
        except (ActivityError, ApplicationError) as error:
            if is_superseded(error):
                return None
        else:
            with suppress(ValidationError):  # anything but the command's own result came from a stranger
                if (result := Result.model_validate(answer)).key == command.key:
                    return result
        execute = _as_activity
