"""A machine as it is listed."""

from datetime import datetime
from typing import Literal

from teamrun.activities.resources import Resources
from teamrun.domain.model import Model
from teamrun.service.temporal.connection import TemporalConnection


class Machine(Model):
    id: str
    name: str
    via: Literal["here", "ssh", "temporal"]
    unreachable: str | None = None
    last_heard: datetime | None = None
    open_runs: int = 0
    note: str | None = None


def itself(resources: Resources, temporal: TemporalConnection, note: str | None = None) -> Machine:
    return Machine(
        id=temporal.task_queue, name=temporal.machine, via="here", open_runs=len(resources.runs.open()), note=note
    )
