"""One team file as it was read: its team, its findings and its revision."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError
from teamrun.domain.roo import PhasedTeam
from teamrun.domain.team import Team
from teamrun.domain.validation.document import check_document
from teamrun.domain.validation.findings import Code, Finding, Severity
from teamrun.domain.validation.roo import check_phased, is_phased
from teamrun.store.edits import revision_of
from teamrun.store.teams.conventions import check_conventions
from teamrun.store.teams.parsing import Document, ParseError, parse
from teamrun.store.teams.skills import FindSkill, check_skills
from teamrun.store.text import UnreadableError, decode, read_bytes

FILES_REMEMBERED = 1000
_SPELT_OTHERWISE = re.compile(r"\\[^\"nt\\]")
"""An escape by which a file may hold a word without its letters."""


class Scope(StrEnum):
    PROJECT = "project"
    ROO = "roo"
    """The project's phased teams, in `.roo/teams`."""
    GLOBAL = "global"
    TEMPLATE = "template"
    FILE = "file"
    """Named by its path, outside the folders of teams."""


@dataclass(frozen=True)
class TeamFile:
    scope: Scope
    path: Path
    revision: str
    """Changes with every byte of the file. A save names the revision that it is based on."""
    text: str
    name: str
    """The team's name, also where the rest is faulty; failing that, the slug."""
    team: Team | None
    """None where the file does not fit the model. A team may still have errors in its graph."""
    findings: list[Finding]
    phased: PhasedTeam | None = None
    """Of a phased team's file. `team` is its conversion."""

    @property
    def slug(self) -> str:
        return self.path.stem

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is Severity.ERROR]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is Severity.WARNING]

    def with_findings(self, more: list[Finding]) -> "TeamFile":
        if not more:
            return self
        document = _parser_of(self.path)(self.text)
        placed = [finding.model_copy(update={"line": document.line_of(finding.location)}) for finding in more]
        return replace(self, findings=sorted(self.findings + placed, key=lambda finding: finding.line or 0))

    def require(self) -> Team:
        """The team, fit to run."""
        if self.team is None or self.errors:
            listing = "\n".join(finding.describe(self.path) for finding in self.errors)
            raise BadInputError(f"The team '{self.slug}' has errors:\n{listing}")
        return self.team


@lru_cache(FILES_REMEMBERED)
def _parser_of(_: Path) -> Callable[[str], Document]:
    """It remembers the file's last text, since parsing is most of a read. Nobody may change what it returns."""
    return lru_cache(1)(parse)


def may_be_named(path: Path, name: str) -> bool:
    """Rules most files out, far faster than parsing them would."""
    try:
        text = decode(path, read_bytes(path))
    except UnreadableError:
        return False
    folded = text.casefold()
    return all(word in folded for word in re.findall(r"[\w-]+", name.casefold())) or bool(_SPELT_OTHERWISE.search(text))


@dataclass(frozen=True)
class TeamReader:
    providers: Mapping[str, Capabilities]
    default_provider: str | None
    project: Path | None = None
    find_skill: FindSkill | None = None

    def read(self, path: Path, scope: Scope, content: bytes | None = None) -> TeamFile:
        """Never raises for what is in the file. `content` stands in for it, to try a save before it is made."""
        revision, text, name, team, phased = "", "", path.stem, None, None
        try:
            content = read_bytes(path) if content is None else content
            revision = revision_of(content)
            text = decode(path, content)
            document = _parser_of(path)(text)
        except UnreadableError as error:
            findings = [Finding.at((), Code.UNREADABLE, error.reason)]
        except ParseError as error:
            findings = [error.finding]
        else:
            if scope is Scope.ROO or is_phased(document.data):
                phased, team, unplaced = check_phased(document.data, path, self.providers, self.default_provider)
            else:
                team, unplaced = check_document(document.data, self.providers, self.default_provider)
            unplaced += check_conventions(team, self.project, unplaced) + check_skills(team, self.find_skill)
            placed = [finding.model_copy(update={"line": document.line_of(finding.location)}) for finding in unplaced]
            findings = sorted(document.findings + placed, key=lambda finding: finding.line or 0)
            if isinstance(written := document.data.get("name"), str | int | float):
                name = str(written)
        return TeamFile(scope, path, revision, text, name, team, findings, phased)
