"""What all of a run's activities have in common."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar, get_type_hints

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from teamrun.activities.refusals import with_refusals
from teamrun.activities.resources import RESOURCES, Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.commands import Command
from teamrun.domain.run.results import Failed, Result
from teamrun.domain.text import printable, shorten

log = logging.getLogger(__name__)

SUPERSEDED = "Superseded"
HEARTBEAT_SECONDS = 3
MAX_FAILURE = 4000

Given = TypeVar("Given", bound=Command)
Outcome = TypeVar("Outcome", bound=Result)
Work = Callable[[Resources, Given], Coroutine[Any, Any, Outcome]]
ACTIVITIES: dict[type[Command], Callable[..., Awaitable[Any]]] = {}
"""Each returns its result untyped: the workflow must survive whatever a stranger puts in its place."""


def refuse_superseded(resources: Resources, run: str, epoch: int) -> None:
    """Only the newest execution acts. One that a reset or a replayed start made would repeat finished steps."""
    execution = activity.info().workflow_run_id or ""
    known = resources.executions.get(run) or resources.runs.execution(run)
    if known and epoch > known[0]:
        resources.runs.set_execution(run, epoch, execution)
    elif known != (epoch, execution):
        raise ApplicationError(
            "A later execution has run this workflow.",
            type=SUPERSEDED,
            non_retryable=True,
            category=ApplicationErrorCategory.BENIGN,
        )
    resources.executions[run] = (epoch, execution)


async def attempt(work: Awaitable[Outcome]) -> Outcome | Failed:
    """A failure is a result, for the run to stall on. Only the host's absence is left to Temporal to retry."""
    try:
        return await work
    except (ConnectionError, ApplicationError):
        raise
    except (TeamrunError, OSError) as error:
        cause = str(error)
    except Exception as error:
        log.exception("An activity failed")
        cause = f"teamrun failed unexpectedly ({type(error).__name__}: {error}). Its service.log has the details."
    return Failed(cause=shorten(printable(cause), MAX_FAILURE))


async def heartbeating(task: asyncio.Task[Outcome]) -> Outcome:
    """The task goes on even if the activity is given up."""
    try:
        while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
            activity.heartbeat()
        return task.result()
    except (asyncio.CancelledError, ConnectionError) as error:  # an ordinary cause for a retry, and no fault to log
        raise ApplicationError(f"Left to the next attempt: {error}", category=ApplicationErrorCategory.BENIGN) from None


def command_activity(work: Work[Given, Outcome]) -> Work[Given, Outcome]:
    """Make a function the activity for the kind of command that it takes."""
    kind: type[Given] = get_type_hints(work)["command"]

    async def once(resources: Resources, command: Given, epoch: int) -> Result:
        """A retry, or the next execution, joins the attempt that still runs or takes its result."""
        refuse_superseded(resources, command.run, epoch)
        begun = resources.commands.setdefault(command.run, {})
        earlier, task = begun.get(command.key, (None, None))
        if not task or earlier != command or (task.done() and (task.cancelled() or task.exception())):
            task = asyncio.create_task(with_refusals(attempt(work(resources, command))))
            begun[command.key] = (command, task)
        return await heartbeating(task)

    async def run(command: Given, epoch: int) -> Any:  # noqa: ANN401 - see ACTIVITIES
        return (await attempt(once(RESOURCES.get(), command, epoch))).model_copy(update={"key": command.key})

    run.__annotations__["command"] = kind
    ACTIVITIES[kind] = activity.defn(name=work.__name__)(run)
    return work
