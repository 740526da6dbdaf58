"""Changing teams and skills as an agent, which may not touch those of a live run. It needs no service."""

import os
from collections.abc import Iterable
from pathlib import Path

from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.team_edits import TeamEdit, edited
from teamrun.store.home import Home
from teamrun.store.skills import run_that_loaded
from teamrun.store.teams import Scope, TeamFile, TeamLibrary
from teamrun.store.teams.library import slug_of
from teamrun.store.teams.values import as_written
from teamrun.store.teams_in_use import files_in_use


def called_from_a_run(home: Home) -> bool:
    """Whether this command comes from the shell of a run's agent. That guards against accidents only."""
    return os.environ.get("TEAMRUN_RUN") in files_in_use(home)


def refuse_if_loaded(home: Home, skill: Path) -> None:
    if run := run_that_loaded(home, skill):
        raise TeamrunError(
            f"The live run {run} has loaded the skill {skill.parent.name}, so an agent cannot replace or delete it. "
            "Nothing was changed. Wait until the run is finalized or cancelled, or use another name."
        )


class AgentEdits:
    def __init__(self, home: Home, library: TeamLibrary) -> None:
        self._home = home
        self._library = library

    def create(self, edit: TeamEdit, slug: str | None, scope: Scope, *, dry_run: bool) -> TeamFile:
        name = str(edit.name or edit.settings.get("name") or "")
        if not (slug := slug or slug_of(name)):
            raise BadInputError("Give `team` to change a team, or `name`, `nodes` and `edges` to create one.")
        self.refuse_if_live([slug, name])
        return self._library.save(self._library.accept(edited({}, edit)), slug, scope, None, dry_run=dry_run)

    def change(self, file: TeamFile, edit: TeamEdit, base_revision: str | None, *, dry_run: bool) -> TeamFile:
        _refuse_unlisted(file)
        self.refuse_if_live([file.slug, file.name, str(edit.name or edit.settings.get("name") or "")])
        rewritten = not file.team and edit.nodes is not None and edit.edges is not None
        before = {"name": file.name} if rewritten else as_written(file.team or file.require())
        team = self._library.accept(edited(before, edit))
        return self._library.save(team, file.slug, file.scope, base_revision or file.revision, dry_run=dry_run)

    def delete(self, files: list[TeamFile]) -> None:
        """Deletes all of the teams, or none."""
        self.refuse_deletion(files)
        self._library.delete(*files)

    def refuse_deletion(self, files: list[TeamFile]) -> None:
        for file in files:
            _refuse_unlisted(file)
            if file.scope is Scope.TEMPLATE:
                raise BadInputError(f"{file.slug} is a template, which only a person can delete. Nothing was deleted.")
            self.refuse_if_live([file.slug, file.name])

    def refuse_if_live(self, names: Iterable[str]) -> None:
        """Refuses a team with a live run, by name and in every scope, as a namesake would take its place next time."""
        wanted = {name.casefold() for name in names}
        for run, path in files_in_use(self._home).items():
            if self._library.scope_of(path) is not Scope.FILE and wanted & self._names_of(path):
                raise TeamrunError(
                    f"The team {path.stem} has a live run, {run}, so an agent cannot change, replace or delete it. "
                    "Nothing was changed. Wait until the run is finalized or cancelled, or save under another name."
                )

    def _names_of(self, path: Path) -> set[str]:
        name = self._library.find(str(path), path.parent).name if path.exists() else path.stem
        return {path.stem.casefold(), name.casefold()}


def _refuse_unlisted(file: TeamFile) -> None:
    if file.scope is Scope.FILE:
        raise BadInputError(f"{file.path} is not in a folder of teams. Name a team that teams_list shows.")
