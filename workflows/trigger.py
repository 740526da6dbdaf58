"""The workflow that a trigger's Schedule starts.

Anyone who reaches Temporal can trigger, backfill or rewrite a Schedule. So it carries nothing and decides nothing: it
ticks, and the service looks at its own clock and its own record of what is due.
"""

from datetime import timedelta
from typing import Any

from temporalio import workflow

TICK_ACTIVITY = "ring"
"""The name is stored in the histories of open workflows."""
PATIENCE = timedelta(minutes=5)


@workflow.defn(name="TeamRunTrigger")
class TriggerWorkflow:
    @workflow.run
    async def run(self, *_: Any) -> Any:  # noqa: ANN401 - whatever a stranger sends must not wedge it
        return await workflow.execute_activity(TICK_ACTIVITY, schedule_to_close_timeout=PATIENCE)
