"""Finding, saving and deleting teams."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import Team
from teamrun.domain.validation.document import check_document
from teamrun.domain.validation.findings import Finding, Severity
from teamrun.store import edits
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.team_folders import DELETED_TEMPLATES, ROO_TEAMS, SUFFIXES, TEMPLATES
from teamrun.store.teams.calls import check_calls, resolve_calls
from teamrun.store.teams.conventions import check_conventions
from teamrun.store.teams.editing import rewrite
from teamrun.store.teams.file import Scope, TeamFile, TeamReader, may_be_named
from teamrun.store.teams.skills import FindSkill, check_skills

MAX_TEAMS = 500
_SLUG = re.compile(r"\w[\w-]{0,63}")
_STARTER = Path(__file__).with_name("starter.yaml")


def slug_of(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower()).strip("-")[:64]


class TeamLibrary:
    def __init__(
        self,
        home: Home,
        project: Path | None,
        providers: Mapping[str, Capabilities],
        default_provider: str | None,
        find_skill: FindSkill | None = None,
    ) -> None:
        self._home = home
        self._reader = TeamReader(providers, default_provider, project, find_skill)
        self._deleted_templates = home.root / DELETED_TEMPLATES
        # In order of precedence.
        self._folders = (
            {Scope.PROJECT: project / PROJECT_FOLDER / "teams", Scope.ROO: project / ROO_TEAMS} if project else {}
        )
        self._folders |= {Scope.GLOBAL: home.teams, Scope.TEMPLATE: TEMPLATES}

    def list_teams(self) -> list[TeamFile]:
        """Every team, faulty ones too, in order of precedence."""
        files = (self._reader.read(path, scope) for scope in self._folders for path in self._paths(scope))
        return [self._with_calls(file) for file in files]

    def find(self, reference: str, cwd: Path, scope: Scope | None = None) -> TeamFile:
        """A team by path, file stem or name.

        The nearest package's team wins, then the project's, its Roo file, a global team and a template.
        """
        return self._with_calls(self.find_alone(reference, cwd, scope), cwd)

    def _with_calls(self, file: TeamFile, cwd: Path | None = None) -> TeamFile:
        return file.with_findings(check_calls(self, file, cwd or file.path.parent))

    def find_alone(self, reference: str, cwd: Path, scope: Scope | None = None) -> TeamFile:
        """Without a look at the teams that it calls."""
        if "/" in reference or reference.lower().endswith(SUFFIXES):
            path = cwd / (Path.home() / reference[2:] if reference.startswith("~/") else reference)
            if _exists(path):
                return self._reader.read(path, self.scope_of(path))
        scopes = [known for known in self._folders if scope in {None, known}]
        places = [(Scope.FILE, folder) for folder in self._package_folders(cwd) if not scope]
        for candidate, folder in [*places, *((known, self._folders[known]) for known in scopes)]:
            if found := self._find_in(candidate, reference, folder):
                return found
        raise NotFoundError(self._explain_absence(reference, cwd, scopes))

    def get(self, scope: Scope, slug: str) -> TeamFile:
        """By file stem alone, so that nothing outside the folders of teams can be named."""
        if scope in self._folders and (found := _only(self._by_slug(scope, slug), slug)):
            return self._with_calls(found)
        raise NotFoundError(f"There is no {scope} team {slug!r}. See `teamrun teams list`.")

    def check(self, draft: dict[str, Any]) -> tuple[Team | None, list[Finding]]:
        """Takes the data of a team file, however faulty."""
        team, findings = check_document(draft, self._reader.providers, self._reader.default_provider)
        findings += check_conventions(team, self._reader.project, findings)
        unsaved = self._unsaved(team, findings)
        findings += check_calls(self, unsaved, unsaved.path.parent)
        return team, findings + check_skills(team, self._reader.find_skill)

    def _unsaved(self, team: Team | None, findings: list[Finding]) -> TeamFile:
        return TeamFile(Scope.FILE, next(iter(self._folders.values())) / "draft", "", "", "", team, findings)

    def whole(self, draft: Team) -> Team:
        """With each team that it names written in place."""
        unsaved = self._unsaved(draft, [])
        return resolve_calls(self, unsaved, unsaved.path.parent)

    def accept(self, draft: dict[str, Any]) -> Team:
        team, findings = self.check(draft)
        errors = [finding.message for finding in findings if finding.severity is Severity.ERROR]
        if errors or not team:
            raise BadInputError("\n".join(["The team has errors:", *errors]))
        return team

    def keep_one_off(self, team: Team, slug: str | None = None) -> TeamFile:
        """A file in no list, which a run and its repeats can name by its path. Its stem fills `{{team}}`."""
        content = edits.encode("team", rewrite("", team, _STARTER))
        stem = slug or slug_of(team.name) or "team"
        path = self._home.root / "one-off-teams" / edits.revision_of(content) / f"{stem}.yaml"
        with edits.changing(self._home):
            write_atomically(path, content)
        return self._reader.read(path, Scope.FILE)

    def save(
        self, team: Team, slug: str, scope: Scope, base_revision: str | None, *, dry_run: bool = False
    ) -> TeamFile:
        """Write a new team (no base revision) or change the one that was read at that revision."""
        with edits.changing(self._home):
            saved, content = self._drafted(team, slug, scope, base_revision, pattern="")
            return saved if dry_run else _written(saved, content)

    def save_from(self, pattern: str, team: Team, slug: str, scope: Scope, base_revision: str | None) -> TeamFile:
        """As `save`, with the comments of `pattern`: the text that the team was edited from, if not the file's own."""
        with edits.changing(self._home):
            return _written(*self._drafted(team, slug, scope, base_revision, pattern))

    def create(self, name: str, scope: Scope) -> TeamFile:
        """A small team to start from, with comments on what to add."""
        return self.duplicate(self._reader.read(_STARTER, Scope.FILE), name, scope)

    def duplicate(self, original: TeamFile, name: str, scope: Scope) -> TeamFile:
        """A copy under a new name, comments included."""
        return self.save_as(original.require(), name, scope, original.text)

    def save_as(self, team: Team, name: str, scope: Scope, pattern: str) -> TeamFile:
        if not slug_of(name):
            raise BadInputError(f"{name!r} cannot name a team. Put a letter or a digit in it.")
        return self.save_from(pattern, team.model_copy(update={"name": name.strip()}), slug_of(name), scope, None)

    def convert(self, original: TeamFile, scope: Scope) -> TeamFile:
        """A Roo file as a native team. It keeps the id, which `{{team}}` is filled with."""
        team = original.require()
        if not original.phased:
            raise BadInputError(f"{original.path} is a native team already. Edit it as it is.")
        return self.save(team, original.slug, scope, None)

    def delete(self, *files: TeamFile) -> None:
        for file in files:
            if file.scope is Scope.FILE:
                raise BadInputError(f"{file.path} is not in a folder of teams. Remove the file yourself.")
            if file.scope is Scope.ROO:
                raise BadInputError(f"{file.path} is a phased team, which teamrun only reads. Remove it yourself.")
        with edits.changing(self._home):
            for file in files:
                if file.scope is Scope.TEMPLATE:
                    write_atomically(self._deleted_templates / file.slug, "")
                else:
                    file.path.unlink(missing_ok=True)

    def restore_templates(self) -> list[TeamFile]:
        """Bring back the deleted templates."""
        with edits.changing(self._home):
            hidden = [path for path in sorted(TEMPLATES.glob("*.yaml")) if self._is_deleted(path.stem)]
            for path in hidden:
                (self._deleted_templates / path.stem).unlink()
        return [self._reader.read(path, Scope.TEMPLATE) for path in hidden]

    def _package_folders(self, cwd: Path) -> list[Path]:
        """The folders of teams between `cwd` and the project's top, as in a monorepo's packages. Nearest first."""
        project, start = self._reader.project, cwd.resolve()
        inside = (folder for folder in (start, *start.parents) if project and project.resolve() in folder.parents)
        return [folder / PROJECT_FOLDER / "teams" for folder in inside]

    def _paths(self, scope: Scope, folder: Path | None = None) -> list[Path]:
        return [
            path
            for path in sorted((folder or self._folders[scope]).glob("[!.]*"))
            if path.suffix.lower() in ((".json",) if scope is Scope.ROO else SUFFIXES)
            and not path.name.endswith(".schema.json")
            and not (scope is Scope.TEMPLATE and self._is_deleted(path.stem))
        ]

    def _is_deleted(self, template: str) -> bool:
        return _exists(self._deleted_templates / template)

    def scope_of(self, path: Path) -> Scope:
        folder = path.parent.resolve()
        return next((scope for scope, known in self._folders.items() if known.resolve() == folder), Scope.FILE)

    def _by_slug(self, scope: Scope, slug: str, folder: Path | None = None) -> list[TeamFile]:
        paths = self._paths(scope, folder)
        named = (path for path in paths if slug.casefold() in {path.stem.casefold(), path.name.casefold()})
        return [self._reader.read(path, scope) for path in named]

    def _find_in(self, scope: Scope, reference: str, folder: Path) -> TeamFile | None:
        files = (self._reader.read(path, scope) for path in self._paths(scope, folder) if may_be_named(path, reference))
        named = (file for file in files if file.name.casefold() == reference.casefold())
        return _only(self._by_slug(scope, reference, folder) or list(named), reference)

    def _explain_absence(self, reference: str, cwd: Path, scopes: list[Scope]) -> str:
        if "/" in reference:
            return f"There is no file {cwd / reference}. Check the path, or see `teamrun teams list`."
        if slug_of(reference) and self._is_deleted(slug_of(reference)):
            return f"The template {reference!r} was deleted. `teamrun teams restore` brings it back."
        slugs = dict.fromkeys(path.stem for scope in scopes for path in self._paths(scope))
        return f"There is no team {reference!r}. {suggest(reference, slugs, count=3)} See `teamrun teams list`."

    def _drafted(
        self, team: Team, slug: str, scope: Scope, base_revision: str | None, pattern: str
    ) -> tuple[TeamFile, bytes]:
        if scope is Scope.TEMPLATE:
            raise BadInputError(f"Templates are read-only. Make your own with `teamrun teams duplicate {slug}`.")
        if scope is Scope.ROO:
            raise BadInputError(
                f"teamrun does not write phased teams. Use `teamrun teams convert {slug}`, and edit that."
            )
        if scope not in self._folders:
            raise BadInputError("There is no project here for the team. Change to a git repository, or use --global.")
        current = _only(self._by_slug(scope, slug), slug)
        path = current.path if current else self._new_path(slug, scope)
        edits.check_base(f"team '{slug}'", path, current.revision if current else None, base_revision)
        if current and not current.text:
            current.require()  # it could not be read, so a save would discard what it holds
        text = (pattern or current.text) if current else _as_pattern(pattern)
        content = edits.encode("team", rewrite(text, team, path))
        saved = self._with_calls(self._reader.read(path, scope, content))
        if saved.require() != team:
            raise TeamrunError(
                f"{path} is written in a way that this edit would disturb, for example with YAML anchors. "
                "Nothing was saved: make the edit in the file itself."
            )
        return saved, content

    def _new_path(self, slug: str, scope: Scope) -> Path:
        if not _SLUG.fullmatch(slug):
            raise BadInputError(f"{slug!r} cannot name a team's file. Use up to 64 letters, digits, - and _.")
        if len(self._paths(scope)) >= MAX_TEAMS:
            raise TeamrunError(f"There are already {MAX_TEAMS} {scope} teams, which is the limit. Delete one first.")
        return self._folders[scope] / f"{slug}.yaml"


def _as_pattern(text: str) -> str:
    """A new file is YAML, and JSON has no comments to give it."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return ""


def _written(file: TeamFile, content: bytes) -> TeamFile:
    edits.replace(file.path, content)
    return file


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, also for a name that is too long."""
    try:
        path.lstat()
    except (OSError, ValueError):
        return False
    return True


def _only(files: list[TeamFile], reference: str) -> TeamFile | None:
    if len(files) > 1:
        paths = " and ".join(str(file.path) for file in files)
        raise BadInputError(f"{reference!r} is ambiguous: it names {paths}. Give the path, or rename one.")
    return files[0] if files else None
