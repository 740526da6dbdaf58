"""Steps' results by phase, as later steps and outside orchestrators read them."""

from collections.abc import Iterable, Mapping

from pydantic import TypeAdapter, ValidationError

from teamrun.domain.addresses import RunGraph, place_of
from teamrun.domain.model import Model
from teamrun.domain.report import Report
from teamrun.domain.run.visit import ResultReference, StepStatus
from teamrun.domain.team import Team


class StepResult(Model):
    role: str
    status: StepStatus
    summary: str
    details: str = ""
    risks: list[str] = []
    branch: str | None = None
    worktree: str | None = None
    """Where the step's work is kept, committed or not."""


Results = dict[str, list[StepResult]]
_RESULTS = TypeAdapter(Results)


def by_phase(team: Team, gathered: Iterable[ResultReference], reports: Mapping[str, Report]) -> Results:
    """The results by phase, in the order of the team's steps, whichever finished first."""
    of_step = {each.step: each for each in gathered}
    results: Results = {}
    graph = RunGraph(team)
    for step in (node for place in sorted({"", *map(place_of, of_step)}) for node in graph.team_of(place).nodes):
        if each := of_step.get(step.id):
            report = reports.get(each.report or "")
            result = StepResult(
                role=step.title,
                status=each.status,
                summary=report.feature_summary if report else each.summary,
                details=report.details if report else "",
                risks=report.risks if report else [],
                branch=each.worktree.branch if each.worktree else None,
                worktree=each.worktree.path if each.worktree else None,
            )
            results.setdefault(step.phase_name, []).append(result)
    return results


def as_json(results: Results) -> str:
    return _RESULTS.dump_json(results, exclude_defaults=True, indent=1).decode() if results else "null"


def from_json(context: str) -> Results:
    """The results in a context. There are none in a context in an orchestrator's own words."""
    try:
        return _RESULTS.validate_json(context)
    except ValidationError:
        return {}
