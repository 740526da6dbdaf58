"""Graph checks. Errors block saving and running; warnings do not. Every finding is reported at once."""

from collections.abc import Mapping

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.items import MAX_NESTING
from teamrun.domain.team import Team, TeamStep
from teamrun.domain.validation.calls import check_team_step
from teamrun.domain.validation.conditions import check_conditions
from teamrun.domain.validation.connections import check_connections
from teamrun.domain.validation.findings import Code, Finding, Findings, Severity
from teamrun.domain.validation.limits import check_size
from teamrun.domain.validation.parallel import check_fan_outs
from teamrun.domain.validation.paths import check_paths
from teamrun.domain.validation.placeholders import check_inputs, check_placeholders
from teamrun.domain.validation.steps import check_providers, check_steps, check_team_settings

__all__ = ["Finding", "Severity", "check_team"]


def check_team(
    team: Team, providers: Mapping[str, Capabilities], default_provider: str | None, depth: int = 0
) -> list[Finding]:
    """A team that a step names is checked in its own file. `depth` counts the teams that this one is written in."""
    found = Findings(team)
    check_size(team, found)
    if found.all:  # the limits are what keeps the other checks fast
        return found.all
    check_team_settings(team, found)
    check_steps(team, found)
    check_inputs(team, found)
    check_placeholders(team, found)
    check_providers(team, found, providers, default_provider)
    check_connections(team, found)
    check_conditions(team, found)
    check_fan_outs(team, found)
    check_paths(team, found)
    for step in (node for node in team.nodes if isinstance(node, TeamStep)):
        check_team_step(team, step, found, providers)
        if depth >= MAX_NESTING:
            found.on_step(step, Code.TOO_LARGE, f"teams nest {MAX_NESTING} deep at most. Write it flatter.", "team")
        elif isinstance(step.team, Team):
            found.within(step, check_team(step.team, providers, default_provider, depth + 1), "team")
        if step.judge:
            alone = team.model_copy(update={"nodes": [step.judge]})
            of_judge = Findings(alone)
            check_steps(alone, of_judge)
            check_placeholders(alone, of_judge)
            check_providers(alone, of_judge, providers, default_provider)
            found.within(step, of_judge.all, "judge", skipping=2)
    return found.all
