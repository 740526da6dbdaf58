"""Putting each team that a step names in that step's place, so that a run needs no other file."""

from pathlib import Path

from teamrun.domain.errors import BadInputError
from teamrun.domain.items import MAX_NESTING
from teamrun.domain.team import MAX_STEPS, CalledTeam, Judge, Keep, Node, Team, TeamStep
from teamrun.store.teams.file import TeamFile
from teamrun.store.teams.library import TeamLibrary


def resolve_calls(library: TeamLibrary, file: TeamFile, cwd: Path, team: Team | None = None) -> Team:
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
            found = library.find(node.team, callers[-1].path.parent if "/" in node.team else cwd)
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
