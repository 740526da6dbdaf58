"""The user's quota rules, judged on the first step of a triggered launch."""

from datetime import UTC, datetime, timedelta

from teamrun.activities.resources import Resources
from teamrun.domain.graph import Graph
from teamrun.domain.settings import Quota
from teamrun.domain.team import Node, NodeKind, Team
from teamrun.store.settings import load_settings


def first_steps(team: Team) -> list[Node]:
    """The agent steps that a run can reach before any other."""
    graph = Graph(team)
    steps = {step.id: step for step in graph.of_kind(NodeKind.AGENT)}
    return [steps[name] for name in graph.distances(graph.of_kind(NodeKind.START)[0].id, steps) if name in steps]


def _governs(rule: Quota, team: Team) -> bool:
    return any(rule.covers(step.provider, step.account) for step in first_steps(team))


def _breach(resources: Resources, rule: Quota) -> str | None:
    since, period = datetime.now(UTC) - timedelta(hours=rule.hours), f"in the last {rule.hours:g} h"
    if rule.launches is not None:
        triggered = (run for run in resources.runs.created_since(since) if run.triggered_by.kind == "trigger")
        count = sum(_governs(rule, resources.plan(run.id, 0).team) for run in triggered)
        if count >= rule.launches:
            return f"triggers have started {count} of {rule.launches} runs {period}"
    return None


def objection(resources: Resources, team: Team) -> str | None:
    for number, rule in enumerate(load_settings(resources.home, None).quotas, 1):
        if _governs(rule, team) and (breach := _breach(resources, rule)):
            whose = " ".join(filter(None, [rule.provider, rule.account])) or "every provider"
            return f"Quota rule {number} ({whose}) blocks it: {breach}. Wait, or change `quotas` in your settings."
    return None
