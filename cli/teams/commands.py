"""`teamrun teams`: team files. Only what concerns their runs needs the service."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from teamrun.cli.client import Client, run_path
from teamrun.cli.output import emit, json_option, say
from teamrun.cli.runs.start import input_option
from teamrun.cli.teams import rendering
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.store.home import Home
from teamrun.store.project import find_project, find_project_if_any

if TYPE_CHECKING:
    from teamrun.service.teams.agent_edits import AgentEdits
    from teamrun.store.teams import Scope, TeamFile, TeamLibrary

_global_option = click.option("--global", "is_global", is_flag=True, help="For all your projects, not only this one.")

_recent_option = click.option("--recent", is_flag=True, help="Last used first, with when each last ran here.")


@click.group(invoke_without_command=True)
@_recent_option
@json_option
@click.pass_context
def teams(context: click.Context, *, recent: bool, as_json: bool) -> None:
    """List, check, create and delete teams.

    TEAM is a team's id (the name of its file), its name, or a path.
    """
    if not context.invoked_subcommand:
        context.invoke(list_teams, recent=recent, as_json=as_json)


@teams.command("list")
@_recent_option
@json_option
def list_teams(*, recent: bool, as_json: bool) -> None:
    """List the project's teams, your global ones and the templates."""
    from teamrun.service.teams.views import TeamListing, listing

    if recent:
        found = TeamListing.model_validate(Client().get("/api/teams", project=find_project_if_any(Path.cwd())))
    else:
        found = listing(open_library(), {})
    rows = [team.model_dump(mode="json", exclude=None if recent else {"last_used"}) for team in found.teams]
    emit(rows, as_json, lambda: rendering.show_listing(found, recent=recent))


@teams.command()
@click.argument("team")
@json_option
def show(team: str, *, as_json: bool) -> None:
    """Show a team's steps and connections."""
    file = open_library().find(team, Path.cwd())
    shown = file.team or file.require()
    whole = _summary(file) | shown.model_dump(mode="json") | {"findings": _findings(file)}
    emit(whole, as_json, lambda: rendering.show_team(file, shown))


@teams.command()
@click.argument("team")
@click.option("--run", "run_checks", is_flag=True, help="Also try the project's set-up and the steps' check commands.")
@json_option
def check(team: str, *, run_checks: bool, as_json: bool) -> None:
    """Report every error and warning in a team. Exits 2 on errors, and 1 if a command tried by --run fails."""
    from teamrun.domain.worst_case import most_steps, most_steps_per_item
    from teamrun.service.teams.views import judgement
    from teamrun.store.teams.calls import resolve_calls

    file = (library := open_library()).find(team, Path.cwd())
    whole = None if file.errors else resolve_calls(library, file, Path.cwd())
    trials: list[dict[str, Any]] | None = None
    if run_checks and whole:
        from teamrun.cli.teams.check_trial import try_here

        trials = try_here(whole, find_project(Path.cwd()))
    most, per_item = (most_steps(whole), most_steps_per_item(whole)) if whole else (None, {})
    failed = any(trial["outcome"] != "passed" for trial in trials or [])

    def render() -> None:
        rendering.show_verdict(file)
        if most is not None:
            rendering.show_size(judgement(file.team, file.findings).fill, most, per_item)
        if trials is not None:
            rendering.show_trials(trials)

    result = {"ok": not (file.errors or failed), "findings": _findings(file), "checks": trials, "worstCaseSteps": most}
    emit(_summary(file) | result | {"worstCaseStepsPerItem": per_item}, as_json, render)
    if file.errors or failed:
        click.get_current_context().exit((BadInputError if file.errors else TeamrunError).exit_code)


@teams.command()
@click.argument("team")
@click.option(
    "--outcome",
    "outcomes",
    multiple=True,
    metavar="STEP:FLAG=VALUE,...",
    help="What a step reports. Repeat it for each cycle; the last one holds from then on.",
)
@click.option("--run", "run_checks", is_flag=True, help="Really run the checks and commands that no outcome decides.")
@input_option
@json_option
def rehearse(
    team: str, outcomes: tuple[str, ...], inputs: dict[str, str] | None, *, run_checks: bool, as_json: bool
) -> None:
    """Run TEAM with scripted agents in a throwaway copy of the project. No model is called."""
    from teamrun.cli.runs.follow import exit_code
    from teamrun.cli.teams import rehearsal
    from teamrun.store.teams.calls import resolve_calls

    found = resolve_calls(library := open_library(), library.find(team, Path.cwd()), Path.cwd())
    options = {"outcomes": rehearsal.read_outcomes(outcomes), "inputs": inputs or {}, "runChecks": run_checks}
    ended = rehearsal.rehearse(found, find_project_if_any(Path.cwd()), options, as_json=as_json)
    emit(ended["run"], as_json, lambda: rehearsal.say_result(ended))
    click.get_current_context().exit(exit_code(ended["run"]))


@teams.command()
@click.argument("name")
@_global_option
@json_option
def new(name: str, *, is_global: bool, as_json: bool) -> None:
    """Write a small team to start from."""
    library = open_library()
    _refuse_replacing(library, name)
    _say_created(library.create(name, _scope(is_global=is_global)), as_json=as_json)


@teams.command()
@click.argument("team")
@click.argument("name", required=False)
@_global_option
@json_option
def duplicate(team: str, name: str | None, *, is_global: bool, as_json: bool) -> None:
    """Copy a team or a template, to edit it. Without NAME, the copy is called "<its name> copy"."""
    library = open_library()
    original = library.find(team, Path.cwd())
    name = f"{original.name} copy" if name is None else name
    _refuse_replacing(library, name)
    _say_created(library.duplicate(original, name, _scope(is_global=is_global)), as_json=as_json)


@teams.command()
@click.argument("team")
@_global_option
@json_option
def convert(team: str, *, is_global: bool, as_json: bool) -> None:
    """Write a phased team from .roo/teams as a native one that behaves the same. The original file stays."""
    library = open_library()
    original = library.find(team, Path.cwd())
    _refuse_replacing(library, original.slug)
    _say_created(library.convert(original, _scope(is_global=is_global)), as_json=as_json)


@teams.command()
@click.argument("references", metavar="TEAM...", nargs=-1, required=True)
@json_option
def delete(references: tuple[str, ...], *, as_json: bool) -> None:
    """Delete teams or templates, and cancel their live runs. If one is unknown, none is deleted."""
    from teamrun.service.teams.deletion import delete_teams
    from teamrun.store.teams import Scope

    library, client = open_library(), Client()
    files = [library.find(team, Path.cwd()) for team in references]
    if edits := _edits_of_an_agent(library):
        edits.refuse_deletion(files)
    deleted = delete_teams(client.home, library, files, lambda run: client.post(run_path(run, "cancel")))

    def render() -> None:
        for team in deleted:
            if team.scope is Scope.TEMPLATE:
                say(f"Deleted the template {team.id}. `teamrun teams restore` brings it back.")
            else:
                say(f"Deleted {team.id} ({team.path}).")
            for run in team.cancelled_runs:
                say(f"Cancelled its run {run}. The work stays where it is.")

    emit([team.model_dump(mode="json") for team in deleted], as_json, render)


@teams.command()
@json_option
def restore(*, as_json: bool) -> None:
    """Bring back the templates that you deleted."""
    files = open_library().restore_templates()
    message = f"Restored {', '.join(file.slug for file in files)}." if files else "No template is deleted."
    emit([_summary(file) for file in files], as_json, lambda: say(message))


@teams.command()
@json_option
def schema(*, as_json: bool) -> None:
    """Print the JSON Schema of a team file, for editors."""
    from teamrun.store.teams.schema import team_schema

    value = team_schema()
    emit(value, as_json, lambda: click.echo(json.dumps(value, indent=2)))


def open_library() -> "TeamLibrary":
    from teamrun.service.teams import views

    return views.open_library(Home.from_environment(), find_project_if_any(Path.cwd()), os.environ)


def _edits_of_an_agent(library: "TeamLibrary") -> "AgentEdits | None":
    """An agent's shell is held to the rules of its tools."""
    from teamrun.service.teams.agent_edits import AgentEdits, called_from_a_run

    home = Home.from_environment()
    return AgentEdits(home, library) if called_from_a_run(home) else None


def _refuse_replacing(library: "TeamLibrary", name: str) -> None:
    from teamrun.store.teams.library import slug_of

    if edits := _edits_of_an_agent(library):
        edits.refuse_if_live([name, slug_of(name)])


def _scope(*, is_global: bool) -> "Scope":
    from teamrun.store.teams import Scope

    return Scope.GLOBAL if is_global else Scope.PROJECT


def _summary(file: "TeamFile") -> dict[str, Any]:
    from teamrun.service.teams.views import summary

    return summary(file).model_dump(mode="json")


def _findings(file: "TeamFile") -> list[dict[str, Any]]:
    return [finding.model_dump(mode="json") for finding in file.findings]


def _say_created(file: "TeamFile", *, as_json: bool) -> None:
    message = f'Created {file.slug} in {file.path}\nEdit it, then start it with: teamrun run {file.slug} "your task"'
    emit(_summary(file), as_json, lambda: say(message))
