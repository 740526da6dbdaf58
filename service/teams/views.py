"""Teams as every surface shows them. It needs no service."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from teamrun.agents.registry import capabilities, default_provider
from teamrun.domain.model import Model
from teamrun.domain.team import Team
from teamrun.domain.team_parts import MAX_CONNECTIONS, MAX_STEPS
from teamrun.domain.validation.findings import Finding
from teamrun.store.home import Home
from teamrun.store.settings import load_settings
from teamrun.store.skills import find_skill
from teamrun.store.teams import Scope, TeamFile, TeamLibrary
from teamrun.store.teams.library import MAX_TEAMS

NEAR_LIMIT = 0.9
_NEVER = datetime.min.replace(tzinfo=UTC)


class Fill(Model):
    what: str
    count: int
    limit: int
    near: bool
    """Whether a limit is near enough for a warning."""

    @classmethod
    def of(cls, what: str, count: int, limit: int) -> "Fill":
        return cls(what=what, count=count, limit=limit, near=count >= limit * NEAR_LIMIT)


class TeamSummary(Model):
    id: str
    name: str
    description: str
    scope: Scope
    path: str
    revision: str
    errors: int
    warnings: int


class ListedTeam(TeamSummary):
    steps: int
    hidden: bool
    """Whether a team of the same id comes before this one."""
    last_used: datetime | None


class TeamListing(Model):
    teams: list[ListedTeam]
    fill: list[Fill]


class Judgement(Model):
    findings: list[Finding]
    fill: list[Fill]


class TeamDocument(TeamSummary, Judgement):
    team: Team | None
    """The team, or None where the file does not fit the model."""
    text: str


def open_library(home: Home, project: Path | None, env: Mapping[str, str]) -> TeamLibrary:
    settings = load_settings(home, project)
    skills = partial(find_skill, home, project) if project else None
    return TeamLibrary(home, project, capabilities(settings, env), default_provider(settings, env), skills)


def summary(file: TeamFile) -> TeamSummary:
    return TeamSummary(
        id=file.slug,
        name=file.name,
        description=file.team.description if file.team else "",
        scope=file.scope,
        path=str(file.path),
        revision=file.revision,
        errors=len(file.errors),
        warnings=len(file.warnings),
    )


def judgement(team: Team | None, findings: list[Finding]) -> Judgement:
    sizes = [("steps", len(team.nodes), MAX_STEPS), ("connections", len(team.edges), MAX_CONNECTIONS)] if team else []
    return Judgement(findings=findings, fill=[Fill.of(*size) for size in sizes])


def document(file: TeamFile) -> TeamDocument:
    judged = judgement(file.team, file.findings)
    return TeamDocument(**dict(summary(file)), **dict(judged), team=file.team, text=file.text)


def listing(library: TeamLibrary, uses: Mapping[str, datetime]) -> TeamListing:
    """The teams, last used first, then in order of precedence. `uses` goes by a team's name."""
    files = library.list_teams()
    first_scope = {file.slug.casefold(): file.scope for file in reversed(files)}
    teams = [
        ListedTeam(
            **dict(summary(file)),
            steps=len(file.team.nodes) if file.team else 0,
            hidden=(hidden := first_scope[file.slug.casefold()] is not file.scope),
            last_used=None if hidden else uses.get(file.name),
        )
        for file in files
    ]
    counts = {scope: sum(file.scope is scope for file in files) for scope in (Scope.PROJECT, Scope.GLOBAL)}
    return TeamListing(
        teams=sorted(teams, key=lambda team: team.last_used or _NEVER, reverse=True),
        fill=[Fill.of(f"{scope} teams", count, MAX_TEAMS) for scope, count in counts.items()],
    )
