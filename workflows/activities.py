"""Running an activity until it has given its own result."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from teamrun.activities.runner import SUPERSEDED
from teamrun.domain.run.results import RESULT, AnyResult

RETRY = RetryPolicy(initial_interval=timedelta(milliseconds=100), maximum_interval=timedelta(seconds=10))
HEARTBEAT_TIMEOUT = timedelta(seconds=10)


async def execute(
    activity: Callable[..., Awaitable[Any]], *arguments: object, key: str, summary: str | None
) -> AnyResult | None:
    """None if a later execution has taken the run over."""
    while True:
        try:
            answer = await workflow.execute_activity(
                activity,
                args=arguments,
                start_to_close_timeout=timedelta(days=30),
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=RETRY,
                summary=summary,
            )
        except ActivityError as error:
            if isinstance(error.cause, ApplicationError) and error.cause.type == SUPERSEDED:
                return None
        else:
            with suppress(ValidationError):  # anything but the activity's own result came from a stranger
                if (result := RESULT.validate_python(answer)).key == key:
                    return result
