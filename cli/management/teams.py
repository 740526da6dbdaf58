"""Tools for teams. Each function's docstring and argument model are what the agent is shown."""

import json
import os
from typing import Literal

from pydantic import Field

from teamrun.cli.management.call import Call
from teamrun.domain import team_edits
from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.model import Model
from teamrun.domain.phases import phases_of
from teamrun.domain.team_edits import Data, TeamEdit
from teamrun.service.teams import views
from teamrun.service.teams.agent_edits import AgentEdits
from teamrun.service.teams.capabilities import describe_capabilities
from teamrun.store.settings import load_settings
from teamrun.store.teams import Scope, TeamFile
from teamrun.store.teams.library import MAX_TEAMS
from teamrun.store.teams.values import as_written
from teamrun.store.teams_in_use import files_in_use, open_runs, runs_among

FITS_A_RESULT = 50_000
"""Characters. Agent CLIs cut off a tool's result not far above this."""
DESCRIPTION_LISTED = 200
View = Literal["structure", "whole"]


class Nothing(Model):
    pass


class GetTeam(Model):
    team: str = Field(max_length=4096)
    """The team's id or name."""
    scope: Literal["project", "roo", "global", "template"] | None = None
    view: View | None = None
    """`structure` replaces instructions by their size and a preview. Left out: whole, if that fits."""
    node: str | None = None
    """Return only this step, whole, with its connections."""


class SaveTeam(TeamEdit):
    team: str | None = Field(default=None, max_length=4096)
    """The id or name of the team to change. Left out: a new team."""
    scope: Literal["project", "global"] | None = None
    """Where to save the team. Left out: where the team is, or the project."""
    base_revision: str | None = None
    """The revision that you read. The save is refused if the team has changed since."""
    dry_run: bool = False
    view: View = "structure"


class DeleteTeams(Model):
    team_ids: list[str] = Field(min_length=1, max_length=MAX_TEAMS)
    scope: Literal["project", "roo", "global"] | None = None


def _find(call: Call, team: str, scope: str | None) -> TeamFile:
    return call.library.find(team, call.folder, Scope(scope) if scope else None)


def _head(call: Call, file: TeamFile) -> Data:
    return views.summary(file).model_dump(mode="json", exclude={"description"}) | {
        "liveRuns": open_runs(call.client.home, [file.path]),
        "errors": [finding.describe(file.path.name) for finding in file.errors],
        "warnings": [finding.message for finding in file.warnings],
    }


def _shown(call: Call, file: TeamFile, view: View | None) -> Data:
    shown = _head(call, file)
    if file.phased:  # what an orchestrator needs for run_team_phase
        shown["roo"] = file.phased.model_dump(exclude={"phases": {"__all__": {"agents"}}})
    if not file.team:
        return shown
    whole = as_written(file.team)
    fits = len(json.dumps(shown | whole, ensure_ascii=False)) <= FITS_A_RESULT
    view = view or ("whole" if fits else "structure")
    return shown | {"view": view, "team": whole if view == "whole" else team_edits.structure(whole)}


def capabilities_get(call: Call, _: Nothing) -> Data:
    """Read this before you build a team: kinds of step, their keys, routing and validation rules, and examples."""
    return describe_capabilities(call.library, load_settings(call.client.home, call.project), os.environ)


def teams_list(call: Call, _: Nothing) -> list[Data]:
    """The project's teams, the user's global ones and the templates. An id means the first team that has it."""
    live = files_in_use(call.client.home)
    return [
        views.summary(file).model_dump(mode="json", include={"id", "name", "scope", "errors"})
        | {"description": file.team.description[:DESCRIPTION_LISTED] if file.team else ""}
        | ({"phases": phases_of(file.team)} if file.team and any(node.phase for node in file.team.nodes) else {})
        | ({"liveRuns": runs} if (runs := runs_among(live, [file.path])) else {})
        for file in call.library.list_teams()
    ]


def teams_get(call: Call, wanted: GetTeam) -> Data:
    """One team, with its errors, warnings and live runs."""
    file = _find(call, wanted.team, wanted.scope)
    if wanted.node is None:
        return _shown(call, file, wanted.view)
    if wanted.view:
        raise BadInputError("`node` gives one step whole. Leave out `view`, or `node`.")
    return _head(call, file) | team_edits.one_step(as_written(file.team or file.require()), wanted.node)


def teams_save(call: Call, save: SaveTeam) -> Data:
    """Create a team from name, nodes and edges, or change one, whole or by parts: removals, additions, then patches.

    The result is checked, and nothing is saved if it has errors. Refused while the team has a live run.
    """
    edits = AgentEdits(call.client.home, call.library)
    try:
        file = _find(call, save.team, save.scope) if save.team else None
    except NotFoundError:
        if not (save.name and save.nodes) or save.base_revision:
            raise
        file = None
    if file:
        saved = edits.change(file, save, save.base_revision, dry_run=save.dry_run)
    else:
        saved = edits.create(save, save.team, Scope(save.scope or "project"), dry_run=save.dry_run)
    shown = {"saved": not save.dry_run} | _shown(call, saved, save.view)
    return shown | ({"revision": file.revision if file else None} if save.dry_run else {})


def teams_delete(call: Call, doomed: DeleteTeams) -> Data:
    """Delete teams: all of them, or none. Refused for a template, and for a team with a live run."""
    files = [_find(call, team, doomed.scope) for team in doomed.team_ids]
    AgentEdits(call.client.home, call.library).delete(files)
    return {"deleted": list(dict.fromkeys(file.slug for file in files))}


TOOLS = [capabilities_get, teams_list, teams_get, teams_save, teams_delete]
