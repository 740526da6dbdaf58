"""Checks of one step at a time, and of the team's own settings."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.flags import CHECK_TIMED_OUT, NEEDS_INPUT
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import AgentStep, Node, Team, WorkStep, check_key
from teamrun.domain.team_parts import Fallback, Mode
from teamrun.domain.templating import names_a_branch
from teamrun.domain.validation.findings import Code, Findings

STEP_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
SKILL_NAME = re.compile(r"\w[\w. -]{0,63}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def check_team_settings(team: Team, found: Findings) -> None:
    if team.compact_between_steps and team.mode is Mode.TEAM:
        message = "`compactBetweenSteps` does nothing in team mode. Remove it, or set `mode: relay`."
        found.on_team(Code.NO_EFFECT, message, "compactBetweenSteps")
    if team.free_form and team.mode is Mode.RELAY:
        found.on_team(
            Code.NO_EFFECT, "`freeForm` does nothing in relay mode. Remove it, or set `mode: team`.", "freeForm"
        )
    if team.conventions and (team.conventions.startswith(("/", "~")) or ".." in PurePosixPath(team.conventions).parts):
        message = "conventions must be a file inside the project. Give its path from the project's top folder."
        found.on_team(Code.BAD_VALUE, message, "conventions")


def check_steps(team: Team, found: Findings) -> None:
    first_with_id: dict[str, Node] = {}
    for node in team.nodes:
        if not STEP_ID.fullmatch(node.id):
            message = (
                "an id names folders and git refs, so it must be up to 64 of a-z, A-Z, 0-9, - and _, starting with a "
                "letter or digit. Put free text in `role`."
            )
            found.on_step(node, Code.BAD_ID, message, "id")
        # Folders and refs that differ only in case are the same on macOS.
        if (first := first_with_id.setdefault(node.id.casefold(), node)) is not node:
            found.on_step(node, Code.DUPLICATE_ID, f"an earlier step has the id '{first.id}'. Rename one.", "id")
        if isinstance(node, WorkStep):
            _check_names(node, found)
        if isinstance(node, AgentStep):
            _check_worktree(node, found)


def _check_names(node: WorkStep, found: Findings) -> None:
    for name in node.env:
        if not _VARIABLE.fullmatch(name):
            message = f"{name!r} cannot name a variable. Use letters, digits and _, with no digit first."
            found.on_step(node, Code.BAD_VALUE, message, "env", name)
    for position, skill in enumerate(node.skills if isinstance(node, AgentStep) else []):
        if not SKILL_NAME.fullmatch(skill):
            message = f"{skill!r} cannot name a skill. Give the name of its folder, not a path."
            found.on_step(node, Code.BAD_VALUE, message, "skills", position)
    if node.own_check and node.own_check.flag in {NEEDS_INPUT, CHECK_TIMED_OUT}:
        message = f"the flag {node.own_check.flag} has a meaning of its own. Give the check another flag."
        found.on_step(node, Code.BAD_VALUE, message, check_key(node), "flag")


def _check_worktree(node: AgentStep, found: Findings) -> None:
    if node.worktree and node.own_worktree:
        message = "`worktree` keeps the step's work, and `ownWorktree` throws it away. Remove one."
        found.on_step(node, Code.BAD_VALUE, message, "worktree")
    elif node.worktree and not names_a_branch(node.worktree):
        message = f"git refuses {node.worktree!r} as a branch name. Write `auto`, or a name such as feature/api."
        found.on_step(node, Code.BAD_VALUE, message, "worktree")


def check_providers(team: Team, found: Findings, providers: Mapping[str, Capabilities], default: str | None) -> None:
    needs_default = any(not node.provider for node in team.agent_steps)
    if default and needs_default and default not in providers:
        message = f"Your default provider, {default!r}, does not exist. {suggest(default, providers)}"
        found.on_team(Code.UNKNOWN_PROVIDER, message)
    for node in team.agent_steps:
        if node.provider and node.provider not in providers:
            message = f"there is no provider {node.provider!r}. {suggest(node.provider, providers)}"
            found.on_step(node, Code.UNKNOWN_PROVIDER, message, "provider")
        elif cli := providers.get(node.provider or default or ""):
            _check_capabilities(node, found, cli)
        if node.fallback:
            _check_fallback(node, node.fallback, found, providers, default)


def _check_fallback(
    node: AgentStep, fallback: Fallback, found: Findings, providers: Mapping[str, Capabilities], default: str | None
) -> None:
    if not (cli := providers.get(fallback.provider)):
        message = f"there is no provider {fallback.provider!r}. {suggest(fallback.provider, providers)}"
        found.on_step(node, Code.UNKNOWN_PROVIDER, message, "fallback")
    elif (fallback.provider, fallback.account, fallback.model) == (node.provider or default, node.account, node.model):
        message = "its fallback has the same login and model, and so the same limits. Name another of either."
        found.on_step(node, Code.NO_EFFECT, message, "fallback")
    elif fallback.effort and fallback.effort not in cli.efforts:
        message = f"{cli.title} has no effort {fallback.effort!r}. {suggest(fallback.effort, cli.efforts)}"
        found.on_step(node, Code.UNKNOWN_EFFORT, message, "fallback")


def _check_capabilities(node: AgentStep, found: Findings, cli: Capabilities) -> None:
    if node.effort and not cli.efforts:
        found.on_step(node, Code.NO_EFFECT, f"{cli.title} has no reasoning effort. Remove `effort`.", "effort")
    elif node.effort and node.effort not in cli.efforts:
        message = f"{cli.title} has no effort {node.effort!r}. {suggest(node.effort, cli.efforts)}"
        found.on_step(node, Code.UNKNOWN_EFFORT, message, "effort")
