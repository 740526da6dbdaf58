"""Naming runs and teams on the command line: `last`, and what the shell completes."""

import os
from contextlib import suppress
from pathlib import Path

import click
from click.shell_completion import CompletionItem, get_completion_class

from teamrun.cli.client import Client
from teamrun.cli.output import emit, json_option
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.text import one_line, shorten
from teamrun.store.home import Home
from teamrun.store.project import find_project_if_any
from teamrun.store.team_folders import team_ids

LAST = "last"
SHELLS = ("bash", "zsh", "fish")
HINT_SHOWN = 60


def run_named(client: Client, name: str) -> str:
    """`last` is the newest run of this project, or outside a project the newest of all. No id begins like it."""
    if name.lower() != LAST:
        return name
    project = find_project_if_any(Path.cwd())
    if not (found := client.get("/api/runs", project=project, dismissed=True, limit=1)):
        where = f" in {project}" if project else ""
        raise NotFoundError(f"There has been no run{where} yet. `teamrun runs --all` lists those of every project.")
    return str(found[0]["id"])


def _project() -> Path | None:
    """A complaint would land in the middle of the line being typed."""
    with suppress(TeamrunError, OSError):
        return find_project_if_any(Path.cwd())
    return None


class _RunName(click.types.StringParamType):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        name = super().convert(value, param, ctx)
        return name if ctx and ctx.resilient_parsing else run_named(Client(), name)  # completing starts no service

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        from teamrun.store.history.recent_runs import recent_runs

        last = [CompletionItem(LAST, help="The newest run")] * LAST.startswith(incomplete)
        runs = recent_runs(Home.from_environment().history, _project(), incomplete.lower())
        return last + [
            CompletionItem(run.id, help=shorten(one_line(f"{run.team}: {run.task}"), HINT_SHOWN)) for run in runs
        ]


class _TeamName(click.types.StringParamType):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        if "/" in incomplete or incomplete.startswith((".", "~")):
            return [CompletionItem(incomplete, type="file")]
        names = []
        with suppress(OSError):
            names = team_ids(Home.from_environment(), _project(), Path.cwd())
        # A file's name comes from a repository, and some shells put it on the line unquoted.
        plain = (name for name in names if all(each.isalnum() or each in "._-" for each in name))
        return [CompletionItem(name) for name in plain if name.casefold().startswith(incomplete.casefold())]


_TYPES = {"run": _RunName(), "team": _TeamName()}


def recognize_names(command: click.Command) -> None:
    """Gives every text parameter called `run` or `team` its type, so that no command can be without."""
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _TYPES.get(parameter.name or "", click.STRING)
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        recognize_names(subcommand)


@click.command()
@click.argument("shell", type=click.Choice(SHELLS, case_sensitive=False), required=False)
@json_option
@click.pass_context
def completion(context: click.Context, shell: str | None, *, as_json: bool) -> None:
    """Print the script with which SHELL completes commands, teams and runs.

    \b
    bash: eval "$(teamrun completion bash)"  in ~/.bashrc
    zsh:  eval "$(teamrun completion zsh)"   in ~/.zshrc, after compinit
    fish: teamrun completion fish | source   in ~/.config/fish/config.fish
    """  # noqa: D301 - click reads the backspace
    name = shell or Path(os.environ.get("SHELL", "")).name
    if not (name in SHELLS and (kind := get_completion_class(name))):
        raise BadInputError(f"Name your shell, as in `teamrun completion zsh`. It may be {', '.join(SHELLS)}.")
    script = kind(context.find_root().command, {}, "teamrun", "_TEAMRUN_COMPLETE").source()
    emit({"shell": name, "script": script}, as_json, lambda: click.echo(script))
