"""The skills that a team's steps name."""

from collections.abc import Callable
from pathlib import Path

from teamrun.domain.errors import NotFoundError
from teamrun.domain.team import Team, TeamStep
from teamrun.domain.validation.findings import Code, Finding, Findings
from teamrun.domain.validation.steps import SKILL_NAME

FindSkill = Callable[[str], Path]
"""Gives a skill's file, or raises NotFoundError."""


def check_skills(team: Team | None, find_skill: FindSkill | None) -> list[Finding]:
    """A finding for each skill that is not there. Only warnings, since the team may be meant for another project."""
    if not (team and find_skill):
        return []
    found = Findings(team)
    for step in team.agent_steps:
        for position, name in enumerate(step.skills):
            try:
                if SKILL_NAME.fullmatch(name):  # any other name is an error already
                    find_skill(name)
            except NotFoundError as error:
                found.on_step(step, Code.NO_SKILL, f"no run can start here. {error}", "skills", position)
                found.all[-1].problem = f"there is no skill “{name}”, so no run can start. Add it in the Library."
    for call in (node for node in team.nodes if isinstance(node, TeamStep)):
        found.within(call, check_skills(call.team if isinstance(call.team, Team) else None, find_skill), "team")
    return found.all
