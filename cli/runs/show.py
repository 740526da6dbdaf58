"""Commands that look at runs."""

import sys
import time
from functools import partial
from pathlib import Path

import click

from teamrun.cli.client import Client, Json, run_path
from teamrun.cli.output import emit, json_option, say
from teamrun.cli.runs.follow import POLL_SECONDS, conclude, exit_code
from teamrun.cli.runs.rendering import (
    is_unmerged,
    local_time,
    loose_ends,
    needs,
    show_entry,
    show_outcome,
    show_run,
    show_runs,
    title,
)
from teamrun.cli.runs.start import see_through
from teamrun.cli.teams.commands import open_library
from teamrun.store.project import find_project_if_any

NO_ENTRIES = 2**53
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}


@click.command()
@click.option("--all", "everything", is_flag=True, help="Those of every project, and dismissed ones.")
@click.option("--team", help="Only those of this team.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=50, show_default=True)
@json_option
def runs(*, everything: bool, team: str | None, limit: int, as_json: bool) -> None:
    """List this project's runs, newest first."""
    project = None if everything else find_project_if_any(Path.cwd())
    listed = partial(Client().get, "/api/runs", project=project, dismissed=everything, limit=limit)
    found = listed(team=team)
    if team and not found:  # runs are kept under their team's name, which outlives its file
        found = listed(team=open_library().find(team, Path.cwd()).name)
    emit(found, as_json, lambda: show_runs(found, "No runs yet. Start one with `teamrun run TEAM TASK`."))


@click.command()
@click.argument("run")
@json_option
def show(run: str, *, as_json: bool) -> None:
    """Show where RUN is, and what it needs."""
    found = Client().get(run_path(run))
    emit(found, as_json, lambda: show_run(found))


@click.command()
@click.argument("run")
@click.option("--timeout", type=click.FloatRange(0), default=float("inf"), help="Give up after this many seconds.")
@json_option
def wait(run: str, timeout: float, *, as_json: bool) -> None:
    """Return when RUN no longer moves by itself."""
    client, deadline, version = Client(), time.monotonic() + timeout, ""
    while True:
        left = max(0, deadline - time.monotonic())
        changes = client.get(run_path(run, "changes"), after=NO_ENTRIES, version=version, wait=min(left, POLL_SECONDS))
        version = changes["version"]
        if not (changes["run"]["moving"] and left):
            conclude(changes["run"], exit_code(changes["run"]), as_json=as_json)


@click.command()
@click.argument("run")
@click.option("--follow", is_flag=True, help="Go on following it, as `teamrun run` does.")
@json_option
def log(run: str, *, follow: bool, as_json: bool) -> None:
    """Print the timeline of RUN."""
    client = Client()
    if follow:
        see_through(client, client.get(run_path(run)), as_json=as_json)
    entries: list[Json] = []
    while page := client.get(run_path(run, "timeline"), after=entries[-1]["id"] if entries else 0):
        entries += page

    def render() -> None:
        for entry in entries:
            show_entry(entry)

    emit(entries, as_json, render)


@click.command()
@click.argument("run")
@click.argument("step", required=False)
@click.option("--cycle", type=click.IntRange(1), help="Which entry into the step. Default: the last.")
@json_option
def diff(run: str, step: str | None, cycle: int | None, *, as_json: bool) -> None:
    """Show what RUN, or one STEP of it, changed."""
    found = Client().get(run_path(run, "diff"), step=step, cycle=cycle)

    def render() -> None:
        if found["patch"] is None:
            say("\n".join(f"{change['status']} {change['path']}" for change in found["changedFiles"]))
        elif sys.stdout.isatty():
            for line in found["patch"].removesuffix("\n").split("\n") if found["patch"] else ["Nothing has changed."]:
                say(line.removesuffix("\r"), _DIFF_STYLES.get(line[:1], ""))
        else:
            sys.stdout.write(found["patch"])
        if found["mixed"]:
            files = ", ".join(found["mixed"])
            say(
                f"A step changed lines that were not the run's, so its earlier changes are not shown: {files}",
                "yellow",
                err=True,
            )

    emit(found, as_json, render)


@click.command()
@json_option
def inbox(*, as_json: bool) -> None:
    """List all that needs you, in every project."""
    found = Client().get("/api/inbox")

    def render() -> None:
        for run in found:
            say(f"{run['id']}  {title(run)} in {run['project']}: {run['status']}", "bold")
            if run["task"]:
                say(f"Task: {run['task']}")
            show_outcome(run)
            say("\n".join(loose_ends(run) if is_unmerged(run) else needs(run)) + "\n")
        if not found:
            say("Nothing needs you.")

    emit(found, as_json, render)


@click.command()
@click.argument("run")
@click.option("--offset", type=click.IntRange(0), default=0, help="Characters to leave out at the end.")
@json_option
def notes(run: str, offset: int, *, as_json: bool) -> None:
    """Print the last of the notes that the agents of RUN share."""
    found = Client().get(run_path(run, "notes"), offset=offset)
    emit(found, as_json, lambda: say(found["text"].rstrip()))


@click.command()
@click.argument("run")
@json_option
def messages(run: str, *, as_json: bool) -> None:
    """Print what the agents of RUN wrote to each other."""
    found = Client().get(run_path(run, "messages"))

    def render() -> None:
        for each in found:
            say(f"{local_time(each['at'])} {each['sender']} to {', '.join(each['to'])}", "bold")
            say(f"{each['text']}\n")
        if not found:
            say("No messages.")

    emit(found, as_json, render)


@click.command()
@click.argument("run")
@click.argument("step", required=False)
def attach(run: str, step: str | None) -> None:
    """Open an agent's console here, to watch and type. Ctrl-] detaches."""
    from teamrun.cli.runs.attach import attach_to

    attach_to(Client(), run, step)
