"""The file that a team gives to every agent."""

from pathlib import Path

from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Team
from teamrun.domain.validation.findings import Code, Finding
from teamrun.store.text import decode, read_bytes

_KEY = ("conventions",)


def read_conventions(team: Team, project: Path) -> str:
    if not team.conventions:
        return ""
    path = project / team.conventions
    if not (path.is_file() and path.resolve().is_relative_to(project.resolve())):
        raise BadInputError(
            f"The team's conventions file, {team.conventions}, is not a file in {project}. "
            "Write it, or take `conventions` out of the team."
        )
    return decode(path, read_bytes(path))


def check_conventions(team: Team | None, project: Path | None, findings: list[Finding]) -> list[Finding]:
    """Only a warning, since the team may be meant for another project."""
    if team and project and not any(finding.location == _KEY for finding in findings):
        try:
            read_conventions(team, project)
        except (BadInputError, OSError) as error:
            return [Finding.at(_KEY, Code.NO_CONVENTIONS, f"No run can start here. {error}")]
    return []
