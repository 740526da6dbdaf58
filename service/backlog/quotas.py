"""The user's quota rules, judged on the first step of a triggered launch."""

from datetime import UTC, datetime, timedelta

from teamrun.activities.resources import Resources
from teamrun.domain.amounts import dollars
from teamrun.domain.graph import Graph
from teamrun.domain.run.logins import limits_on
from teamrun.domain.settings import Quota
from teamrun.domain.team import AgentStep, StartNode, Team
from teamrun.domain.usage import Entry, Usage, add_up
from teamrun.store.history.runs import RunDetail
from teamrun.store.settings import load_settings


def _first_steps(team: Team) -> list[AgentStep]:
    """The agent steps that a run can reach before any other."""
    graph = Graph(team)
    steps = {step.id: step for step in graph.of_kind(AgentStep)}
    return [steps[name] for name in graph.distances(graph.of_kind(StartNode)[0].id, steps) if name in steps]


def _covered(rule: Quota, team: Team) -> list[AgentStep]:
    return [step for step in _first_steps(team) if rule.covers(step.provider, step.account)]


def _spent(resources: Resources, rule: Quota, runs: list[RunDetail], since: datetime) -> Usage:
    ledger: list[Entry] = []
    for run in runs:
        agents = resources.runs.state(run.id).agents.values()
        if covered := {agent.id for agent in agents if rule.covers(agent.profile.provider, agent.profile.account)}:
            entries = (each for each in resources.documents.every(run.id, Entry) if each.agent in covered)
            ledger += [
                Entry(agent=f"{run.id} {each.agent}", fact=each.fact) for each in entries if each.fact.at > since
            ]
    return add_up(ledger, {}, ()).total


def _breach(resources: Resources, rule: Quota, team: Team) -> str | None:
    now = datetime.now(UTC)
    since, period = now - timedelta(hours=rule.hours), f"in the last {rule.hours:g} h"
    for step in _covered(rule, team) if rule.not_at_limit else ():
        for login, limit in limits_on(step, resources.limits, now).items():
            return f"{login} is at its usage limit until {limit.until.astimezone():%a %R %Z}"
    runs = resources.runs.open_since(since)
    if rule.launches is not None:
        triggered = (run for run in runs if run.triggered_by.kind == "trigger" and run.created_at > since)
        count = sum(bool(_covered(rule, resources.plan(run.id, 0).team)) for run in triggered)
        if count >= rule.launches:
            return f"triggers have started {count} of {rule.launches} runs {period}"
    spent = _spent(resources, rule, runs, since) if rule.tokens or rule.cost_usd else Usage()
    if rule.tokens and spent.tokens and spent.tokens >= rule.tokens:
        return f"{spent.tokens:,} of {rule.tokens:,} tokens were spent {period}"
    if rule.cost_usd and spent.cost_usd and spent.cost_usd >= rule.cost_usd:
        return f"{dollars(spent.cost_usd)} of {dollars(rule.cost_usd)} was spent {period}"
    return None


def objection(resources: Resources, team: Team) -> str | None:
    for number, rule in enumerate(load_settings(resources.home, None).quotas, 1):
        if _covered(rule, team) and (breach := _breach(resources, rule, team)):
            whose = " ".join(filter(None, [rule.provider, rule.account])) or "every provider"
            return f"Quota rule {number} ({whose}) blocks it: {breach}. Wait, or change `quotas` in your settings."
    return None
