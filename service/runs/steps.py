"""A run's entries into steps, whole or as far as they have changed."""

from teamrun.activities.pull_requests import with_reports
from teamrun.activities.resources import Resources
from teamrun.domain.model import Model
from teamrun.domain.report import Report
from teamrun.domain.run.state import digest
from teamrun.domain.run.visit import Visit


class StepRecord(Model):
    visit: Visit
    report: Report | None
    undone: bool
    """A rewind has taken it back."""


class StepChanges(Model):
    steps: list[StepRecord]
    after: int
    version: str
    """With another than the one given, `steps` has them all: a rewind or its undo has changed the earlier ones."""


def step_changes(resources: Resources, run: str, after: int = 0, version: str = "") -> StepChanges:
    state = resources.state(run)
    current = digest("".join(rewind.model_dump_json() for rewind in state.undone))
    visits, last = resources.runs.visits_written_after(run, after if version == current else 0)
    steps = [
        StepRecord(visit=visit, report=report, undone=state.is_undone(visit))
        for visit, report in with_reports(resources, run, visits)
    ]
    return StepChanges(steps=steps, after=last, version=current)
