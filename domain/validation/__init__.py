"""Graph checks. Errors block saving and running; warnings do not. Every finding is reported at once."""

from collections.abc import Mapping

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.team import Team
from teamrun.domain.validation.conditions import check_conditions
from teamrun.domain.validation.connections import check_connections
from teamrun.domain.validation.findings import Finding, Findings, Severity
from teamrun.domain.validation.limits import check_size
from teamrun.domain.validation.parallel import check_fan_outs
from teamrun.domain.validation.paths import check_paths
from teamrun.domain.validation.placeholders import check_inputs, check_placeholders
from teamrun.domain.validation.steps import check_providers, check_steps, check_team_settings

__all__ = ["Finding", "Severity", "check_team"]


def check_team(team: Team, providers: Mapping[str, Capabilities], default_provider: str | None) -> list[Finding]:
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
    return found.all
