"""Routes about team files. Those that are not `async` run in a thread, as they read and write files."""

import asyncio
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from anyio import from_thread
from fastapi import APIRouter, Depends, Response
from pydantic import Field, JsonValue

from teamrun.api.dependencies import InProject, TheService
from teamrun.domain.errors import NotFoundError
from teamrun.domain.model import Model
from teamrun.domain.run.events import Action, Control
from teamrun.domain.team import Team
from teamrun.domain.team_merging import Merged, merge_teams
from teamrun.domain.validation.document import read_team
from teamrun.service.login_shell import known_environment
from teamrun.service.teams import views
from teamrun.service.teams.deletion import DeletedTeam, delete_teams
from teamrun.service.teams.views import Judgement, TeamDocument, TeamListing, TeamSummary, document
from teamrun.store.saved_items import Place
from teamrun.store.teams import OutdatedError, Scope, TeamLibrary
from teamrun.store.teams.library import MAX_TEAMS
from teamrun.store.text import MAX_FILE_BYTES

router = APIRouter(prefix="/api/teams", tags=["teams"])


async def library_of_project(service: TheService, project: InProject) -> TeamLibrary:
    env = known_environment(project or Path.home())
    return await asyncio.to_thread(views.open_library, service.resources.home, project, env)


Library = Annotated[TeamLibrary, Depends(library_of_project)]


class Draft(Model):
    team: dict[str, JsonValue]
    """The team, as in its file. It may be half-formed."""


FileText = Annotated[str, Field(max_length=MAX_FILE_BYTES)]


class OneOff(Draft):
    id: str | None = Field(default=None, max_length=200, pattern=r"^[^./\x00][^/\x00]*$")
    """That of the team which it is a draft of. It fills `{{team}}`. Left out: made from its name."""


class Versions(Model):
    base: Team
    """The file's team when the draft was begun."""
    mine: dict[str, JsonValue]
    """The draft. It may be half-formed."""
    theirs: Team
    """The file's team now."""


class TeamSave(Draft):
    base_text: FileText = ""
    """The text that the team was edited from, whose comments it gets. Left out: the file's own."""
    base_revision: str | None = None
    """The revision that was edited. Left out: the team is new."""


class TeamConflict(Model):
    error: str
    current: TeamDocument | None = None
    """What is on disk now. To overwrite it, save again on its revision."""


class TeamReference(Model):
    scope: Scope
    id: str


class Deletion(Model):
    teams: list[TeamReference] = Field(max_length=3 * MAX_TEAMS)


class NewTeam(Model):
    name: str = Field(max_length=200)
    scope: Place = "project"
    copy_of: TeamReference | None = None
    """The team to copy. Left out: a small team to start from."""


class DraftCopy(Draft):
    name: str = Field(max_length=200)
    scope: Place = "project"
    base_text: FileText = ""
    """The text of the file that the draft was edited from, whose comments the copy gets."""


class Conversion(Model):
    scope: Place = "project"


@router.get("")
async def list_teams(service: TheService, project: InProject, library: Library) -> TeamListing:
    return await asyncio.to_thread(views.listing, library, service.projects.team_uses(project))


@router.post("")
def create_team(library: Library, new: NewTeam) -> TeamDocument:
    if new.copy_of:
        return document(library.duplicate(library.get(new.copy_of.scope, new.copy_of.id), new.name, Scope(new.scope)))
    return document(library.create(new.name, Scope(new.scope)))


@router.post("/copy")
def copy_draft(library: Library, copy: DraftCopy) -> TeamDocument:
    """Saves a draft as a new team."""
    return document(library.save_as(library.accept(copy.team), copy.name, Scope(copy.scope), copy.base_text))


@router.post("/merge")
def merge_draft(versions: Versions) -> Merged:
    """Merges a draft with what has become of its file. It saves nothing."""
    draft, _ = read_team(versions.mine)
    mine = draft.model_dump(mode="json") if draft else versions.mine
    return merge_teams(versions.base.model_dump(mode="json"), mine, versions.theirs.model_dump(mode="json"))


@router.post("/whole")
def whole_team(library: Library, team: Team) -> Team:
    """The team with each team that it names written in place."""
    return library.whole(team)


@router.post("/check")
def check_draft(library: Library, draft: Draft) -> Judgement:
    return views.judgement(*library.check(draft.team))


@router.post("/one-off")
def keep_one_off(library: Library, draft: OneOff) -> TeamDocument:
    """Keeps a team outside every list. Start a run with its `path` as the team."""
    return document(library.keep_one_off(library.whole(library.accept(draft.team)), draft.id))


@router.post("/delete")
def delete(service: TheService, library: Library, deletion: Deletion) -> list[DeletedTeam]:
    """Deletes teams and cancels their live runs. If one is unknown, none is deleted."""

    async def cancel(run: str) -> None:
        await service.controls.request(service.queries.resolve(run), Control(action=Action.CANCEL))

    files = [library.get(team.scope, team.id) for team in deletion.teams]
    return delete_teams(service.resources.home, library, files, lambda run: from_thread.run(cancel, run))


@router.post("/restore")
def restore_templates(library: Library) -> list[TeamSummary]:
    return [views.summary(file) for file in library.restore_templates()]


@router.post("/roo/{team}/convert")
def convert_team(library: Library, team: str, conversion: Conversion) -> TeamDocument:
    """Writes a phased team from `.roo/teams` as a native one of the same id. The original file stays."""
    return document(library.convert(library.get(Scope.ROO, team), Scope(conversion.scope)))


@router.get("/{scope}/{team}")
def show_team(library: Library, scope: Scope, team: str) -> TeamDocument:
    return document(library.get(scope, team))


@router.put("/{scope}/{team}", response_model=TeamDocument, responses={409: {"model": TeamConflict}})
def save_team(library: Library, scope: Scope, team: str, save: TeamSave) -> TeamDocument | Response:
    try:
        return document(library.save_from(save.base_text, library.accept(save.team), team, scope, save.base_revision))
    except OutdatedError as error:
        try:
            current = document(library.get(scope, team))
        except NotFoundError:
            current = None
        conflict = TeamConflict(error=str(error), current=current)
        return Response(conflict.model_dump_json(), HTTPStatus.CONFLICT, media_type="application/json")
