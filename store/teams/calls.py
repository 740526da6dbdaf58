"""Putting each team that a step names in that step's place, so that a run needs no other file.

What keeps that from being done is an error in the calling team.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.items import MAX_NESTING
from teamrun.domain.team import CalledTeam, Judge, Keep, Node, Team, TeamStep
from teamrun.domain.team_parts import MAX_STEPS
from teamrun.domain.validation.calls import faults_of_call
from teamrun.domain.validation.findings import Code, Finding, Findings
from teamrun.store.teams.file import TeamFile


class Library(Protocol):
    def find_alone(self, reference: str, cwd: Path) -> TeamFile: ...


def resolve_calls(library: Library, file: TeamFile, cwd: Path, team: Team | None = None) -> Team:
    """The file's team, or `team` cut from it, with every called team written in place and every judge named."""
    room = MAX_STEPS

    def resolved(team: Team, callers: list[TeamFile], depth: int) -> Team:
        nonlocal room
        room -= len(team.nodes) if depth else 0
        if room < 0:
            raise BadInputError(f"The teams that {file.slug} calls have more than {MAX_STEPS} steps together.")
        return team.model_copy(update={"nodes": [in_place(node, callers, depth) for node in team.nodes]})

    def in_place(node: Node, callers: list[TeamFile], depth: int) -> Node:
        if not isinstance(node, TeamStep):
            return node
        if isinstance(node.team, str):
            # A path is relative to the file that names it.
            found = library.find_alone(node.team, callers[-1].path.parent if "/" in node.team else cwd)
            if any(found.path.resolve() == caller.path.resolve() for caller in callers):
                chain = " calls ".join(each.slug for each in (*callers, found))
                raise BadInputError(f"A team cannot call itself: {chain}. Change `team` in step {node.id}.")
            called, callers = found.require(), [*callers, found]
        else:
            called = node.team
        if depth >= MAX_NESTING:
            raise BadInputError(f"Step {node.id} calls a team more than {MAX_NESTING} levels deep. Write it flatter.")
        judge = (node.judge or Judge()) if node.splits and node.keep is Keep.BEST else None
        team = CalledTeam(**dict(resolved(called, callers, depth + 1)))
        return node.model_copy(update={"team": team, "judge": judge})

    return resolved(team or file.require(), [file], 0)


def check_calls(library: Library, file: TeamFile, cwd: Path) -> list[Finding]:
    """Findings about the teams that the file's steps name."""
    if not (team := file.team) or any(finding.code is Code.TOO_LARGE for finding in file.findings):
        return []
    found = Findings(team)
    calls = [node for node in team.nodes if isinstance(node, TeamStep)]
    for step in calls:
        try:
            (resolved,) = resolve_calls(library, file, cwd, team.model_copy(update={"nodes": [step]})).nodes
        except (BadInputError, NotFoundError) as error:
            code = Code.UNKNOWN_TEAM if isinstance(error, NotFoundError) else Code.BAD_CALL
            found.on_step(step, code, f"its team cannot be run. {error}", "team")
            continue
        for inner in _named_calls(step, resolved):
            for code, message, within in faults_of_call(inner):
                if inner is resolved:
                    found.on_step(step, code, message, *within)
                else:
                    found.on_step(step, code, f"in its team: Step '{inner.id}': {message}", "team")
    if calls[1:] and not found.all:
        try:
            resolve_calls(library, file, cwd, team)
        except BadInputError as error:
            found.on_team(Code.TOO_LARGE, str(error), "nodes")
    return found.all


def _named_calls(written: Node, resolved: Node) -> Iterator[TeamStep]:
    """The steps that name their team, each with that team in place."""
    if isinstance(written, TeamStep) and isinstance(resolved, TeamStep):
        if isinstance(written.team, str):
            yield resolved
        else:
            for pair in zip(written.team.nodes, resolved.called.nodes, strict=True):
                yield from _named_calls(*pair)
