"""What all of a run's activities have in common."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar, get_type_hints

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from teamrun.activities.resources import RESOURCES, Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.commands import Job, Order, Result
from teamrun.domain.text import printable, shorten

log = logging.getLogger(__name__)

SUPERSEDED = "Superseded"
HEARTBEAT_SECONDS = 3
MAX_FAILURE = 4000

Given = TypeVar("Given", bound=Order)
Work = Callable[[Resources, Given], Coroutine[Any, Any, Result]]
ACTIVITIES: dict[type[Order], Callable[[Any], Awaitable[Any]]] = {}
"""Each returns a `Result`, untyped: the workflow must survive whatever a stranger puts in its place."""


def _refuse_superseded(resources: Resources, order: Order) -> None:
    """Only the newest execution acts. One that a reset or a replayed start made would repeat finished steps."""
    execution = activity.info().workflow_run_id or ""
    known = resources.executions.get(order.run) or resources.runs.execution(order.run)
    if known and order.epoch > known[0]:
        resources.runs.set_execution(order.run, order.epoch, execution)
    elif known != (order.epoch, execution):
        raise ApplicationError(
            "A later execution has run this workflow.",
            type=SUPERSEDED,
            non_retryable=True,
            category=ApplicationErrorCategory.BENIGN,
        )
    resources.executions[order.run] = (order.epoch, execution)


async def attempt(work: Awaitable[Result]) -> Result:
    """A failure is a result, for the run to stall on. Only the host's absence is left to Temporal to retry."""
    try:
        return await work
    except (ConnectionError, ApplicationError):
        raise
    except (TeamrunError, OSError) as error:
        failure = str(error)
    except Exception as error:
        log.exception("An activity failed")
        failure = f"teamrun failed unexpectedly ({type(error).__name__}: {error}). Its service.log has the details."
    return Result(failure=shorten(printable(failure), MAX_FAILURE))


async def _once(resources: Resources, job: Job, start: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    """A retry joins the attempt that still runs, as after the machine slept past a heartbeat."""
    key = (job.run, job.epoch, job.key)
    if not (task := resources.jobs.get(key)):
        task = resources.jobs[key] = asyncio.create_task(start())
        task.add_done_callback(lambda _: resources.jobs.pop(key))
    try:
        while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
            activity.heartbeat()
        return task.result().model_copy(update={"key": job.key})
    except (asyncio.CancelledError, ConnectionError) as error:  # an ordinary cause for a retry, and no fault to log
        raise ApplicationError(f"Left to the next attempt: {error}", category=ApplicationErrorCategory.BENIGN) from None


def command_activity(work: Work[Given]) -> Work[Given]:
    """Make a function the activity for the kind of order that it takes."""
    kind: type[Given] = get_type_hints(work)["order"]

    async def run(order: Given) -> Any:  # noqa: ANN401 - see ACTIVITIES
        resources = RESOURCES.get()

        async def guarded() -> Result:
            _refuse_superseded(resources, order)
            return await work(resources, order)

        if isinstance(order, Job):
            return await _once(resources, order, lambda: attempt(guarded()))
        return await attempt(guarded())

    run.__annotations__["order"] = kind
    ACTIVITIES[kind] = activity.defn(name=work.__name__)(run)
    return work
