"""The file that a team gives to every agent."""

from pathlib import Path

from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Team
from teamrun.store.text import decode, read_bytes


def read_conventions(team: Team, project: Path) -> str:
    if not team.conventions:
        return ""
    path = project / team.conventions
    if not path.resolve().is_relative_to(project.resolve()) or not path.is_file():
        raise BadInputError(
            f"The team's conventions file, {team.conventions}, is not a file in {project}. "
            "Write it, or take `conventions` out of the team."
        )
    return decode(path, read_bytes(path))
