"""Reading what earlier steps reported."""

from collections.abc import Sequence

from teamrun.activities.copies import given_to
from teamrun.activities.resources import Resources
from teamrun.domain.inputs import placeholders
from teamrun.domain.launch import Plan
from teamrun.domain.report import Report
from teamrun.domain.results import Results, as_json, by_phase
from teamrun.domain.run.visit import ResultReference
from teamrun.domain.team import AgentStep


def read_results(resources: Resources, run: str, plan: Plan, gathered: Sequence[ResultReference]) -> Results:
    keys = [each.report for each in gathered if each.report]
    return by_phase(plan.team, gathered, resources.documents.several(run, Report, keys) if keys else {})


def template_values(resources: Resources, run: str, plan: Plan, step: AgentStep, results: Results) -> dict[str, str]:
    inputs = resources.inputs(run)
    earlier = {phase: each for phase, each in results.items() if phase != step.phase_name}
    context = inputs.context or as_json(earlier)
    given = given_to(resources, run, plan, step.id)
    values = {"task": given.task, "context": context, "phase": step.phase_name, "team": plan.slug}
    return values | placeholders(given.inputs)
