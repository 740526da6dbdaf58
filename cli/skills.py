"""`teamrun skills`. None of these commands needs the service."""

from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from teamrun.cli.output import emit, json_option, say, table
from teamrun.store.home import Home
from teamrun.store.project import find_project_if_any

if TYPE_CHECKING:
    from teamrun.store.saved_items import Place, SavedItems

_STARTER = "---\nname: {name}\ndescription: Say here when an agent should use it.\n---\n\nSay here what to do.\n"


def _skills() -> "SavedItems":
    from teamrun.store.saved_items import Kind, SavedItems

    return SavedItems(Home.from_environment(), find_project_if_any(Path.cwd()), Kind.SKILLS)


def _refuse_an_agent(name: str, scope: "Place | None") -> None:
    from teamrun.service.teams.agent_edits import called_from_a_run, refuse_if_loaded

    home = Home.from_environment()
    if called_from_a_run(home) and (skill := _skills().paths(scope).get(name)):
        refuse_if_loaded(home, skill)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def skills(context: click.Context, *, as_json: bool) -> None:
    """List, add and delete the skills that steps can load."""
    if not context.invoked_subcommand:
        context.invoke(list_skills, as_json=as_json)


@skills.command("list")
@json_option
def list_skills(*, as_json: bool) -> None:
    """List the project's skills and your global ones."""
    items = _skills().items()
    rows = [[i.id, i.scope, "(hidden by the project's)" if i.hidden else i.problem or i.description] for i in items]
    emit(
        [item.model_dump(exclude={"text"}) for item in items],
        as_json,
        lambda: table(["ID", "SCOPE", "ABOUT"], rows) if rows else say("No skills. Try `teamrun skills add NAME`."),
    )


@skills.command()
@click.argument("name")
@json_option
def show(name: str, *, as_json: bool) -> None:
    """Print a skill's SKILL.md."""
    item = _skills().find(name)
    emit(item.model_dump(), as_json, lambda: say(item.problem or item.text.rstrip()))


@skills.command()
@click.argument("name")
@click.argument("file", type=click.File(encoding="utf-8-sig", errors="replace"), required=False)
@click.option("--global", "is_global", is_flag=True, help="For all your projects, not only this one.")
@json_option
def add(name: str, file: TextIO | None, *, is_global: bool, as_json: bool) -> None:
    """Add a skill, with the text of FILE (or - ), or else an outline to fill in."""
    _refuse_an_agent(name, "global" if is_global else None)
    text = file.read() if file else _STARTER.format(name=name)
    item = _skills().save(name, "global" if is_global else "project", None, lambda _: text)
    emit(item.model_dump(), as_json, lambda: say(f"Created {item.path}\nA step loads it with `skills: [{name}]`."))


@skills.command()
@click.argument("name")
@click.option("--global", "is_global", is_flag=True, help="The global one, even if the project has one of that name.")
@json_option
def delete(name: str, *, is_global: bool, as_json: bool) -> None:
    """Delete a skill's SKILL.md. Other files in its folder stay."""
    _refuse_an_agent(name, "global" if is_global else None)
    item = _skills().delete(name, "global" if is_global else None)
    emit(item.model_dump(), as_json, lambda: say(f"Deleted {item.path}."))
