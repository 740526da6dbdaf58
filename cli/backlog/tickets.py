"""`teamrun tickets`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlencode

import click

from teamrun.cli.client import Client, Json, shell_environment
from teamrun.cli.output import emit, json_option, say, table
from teamrun.cli.runs.follow import Exit, exit_code
from teamrun.cli.runs.rendering import is_unmerged, loose_ends, show_outcome
from teamrun.cli.runs.sandboxing import post_start
from teamrun.cli.runs.start import Command, following_options, input_option, see_through
from teamrun.domain.errors import BadInputError
from teamrun.domain.text import shorten

COLUMNS = click.Choice(["backlog", "todo", "doing", "review", "done"], case_sensitive=False)
POLL_SECONDS = 0.5


def here(path: str, **query: object) -> str:
    """A route's path for the project that the command is run in."""
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode({'project': Path.cwd(), **given}, errors='replace')}"


def ticket_path(ticket: str, *more: str) -> str:
    if not ticket.removeprefix("#").isdecimal():
        raise BadInputError(f'"{ticket}" is no ticket\'s id. `teamrun tickets` lists them.')
    return "/".join(["/api/tickets", quote(ticket), *more])


def _anchored(_context: click.Context, _option: click.Parameter, team: str | None) -> str | None:
    return str(Path(team).absolute()) if team and "." in team and Path(team).is_file() else team


def assignee_options(command: Command) -> Command:
    team = click.option("--team", callback=_anchored, help="A team's name or path.")
    return team(click.option("--agent", help="Instead of a team: a saved agent, or a provider.")(command))


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _standing(run: Json) -> str:
    if not run:
        return ""
    detail = run["stalled"]["reason"] if run["stalled"] else run["outcome"]
    return f"{run['id']} {run['status']}" + (f" ({detail})" if detail else "")


def _waits(others: list[str]) -> str:
    return f"waits for {', '.join(others)}"


def _progress(ticket: Json) -> str:
    last = ticket["lastRun"]
    if ticket["waitingFor"] and not ticket["run"] and ticket["column"] != "done":
        return _waits(ticket["waitingFor"])
    if not ticket["run"] and last and is_unmerged(last):
        return f"{_standing(last)}, not merged: `teamrun merge {last['id']}`"
    return _standing(ticket["run"]) or (f"{_standing(last)}, work kept apart" if last and last["keptWork"] else "")


def _show_all(tickets: list[Json]) -> None:
    rows = [
        [t["id"], t["column"], shorten(t["title"], 60), t["team"] or t["agent"] or "", _progress(t)] for t in tickets
    ]
    table(["ID", "COLUMN", "TITLE", "ASSIGNED TO", "RUN"], rows)


def _show(ticket: Json) -> None:
    say(f"Ticket {ticket['id']}: {ticket['title']}", "bold")
    who = f"the team {ticket['team']}" if ticket["team"] else ticket["agent"] or "nobody"
    say(f"In {ticket['column']}, assigned to {who}{', with a worktree' if ticket['worktree'] else ''}.")
    if source := ticket["source"]:
        name = source["key"] or (source["number"] and f"#{source['number']}")
        say(f"Source: {' '.join(filter(None, [name, source['url']])) or source['kind']}")
    if others := [each if each in ticket["waitingFor"] else f"{each} (done)" for each in ticket["waitsFor"]]:
        say(f"It {_waits(others)}.")
    if ticket["problem"]:
        say(ticket["problem"], "yellow")
    if run := ticket["run"] or ticket["lastRun"]:
        say(f"Run {_standing(run)}, in {run['workspace'] or run['project']}.")
        show_outcome(run)
        for note in loose_ends(run):
            say(note, "yellow")
    for name, value in ticket["inputs"].items():
        say(f"Input {name}: {value}")
    if ticket["description"]:
        say(f"\n{ticket['description']}")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def tickets(context: click.Context, *, as_json: bool) -> None:
    """Keep this project's backlog, and work through it."""
    if not context.invoked_subcommand:
        context.invoke(list_tickets, as_json=as_json)


@tickets.command("list")
@click.option("--column", type=COLUMNS)
@json_option
def list_tickets(column: str | None, *, as_json: bool) -> None:
    """List the tickets, in the order in which they are started."""
    found = Client().send("GET", here("/api/tickets", column=column))
    emit(found, as_json, lambda: _show_all(found) if found else say("No tickets. Try `teamrun tickets add TITLE`."))


def _ids(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    ids = [each for value in values for each in value.replace(",", " ").split() if each.casefold() != "none"]
    return ids if values else None


def _ticket_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        json_option,
        click.option("--worktree/--no-worktree", default=None, help="Work in a worktree of the ticket's own."),
        click.option("--watch/--no-watch", default=None, help="Open a pull request, and watch it until it is merged."),
        click.option(
            "--waits-for",
            "waitsFor",
            metavar="IDS",
            multiple=True,
            callback=_ids,
            help="Tickets that must be done first, as 3,7. `none` takes them all off.",
        ),
        click.option("--column", type=COLUMNS),
        input_option,
        assignee_options,
        click.option("--description", "-d"),
    ]
    for option in options:
        command = option(command)
    return command


@tickets.command()
@click.argument("title")
@_ticket_options
def add(*, as_json: bool, **fields: object) -> None:
    """Add a ticket, to `todo` unless you name a column."""
    ticket = Client().post(here("/api/tickets"), given(fields))
    emit(ticket, as_json, lambda: _show(ticket))


@tickets.command()
@click.argument("ticket")
@click.option("--title")
@_ticket_options
def edit(ticket: str, *, as_json: bool, **fields: object) -> None:
    """Change, assign or move a ticket."""
    changed = Client().send("PATCH", ticket_path(ticket), given(fields))
    emit(changed, as_json, lambda: _show(changed))


@tickets.command()
@click.argument("ids", metavar="TICKET...", nargs=-1, required=True)
@click.option("--before", metavar="TICKET", help="Just ahead of this one, in its column.")
@click.option("--after", metavar="TICKET", help="Just behind this one, in its column.")
@click.option("--first", is_flag=True, help="Ahead of all.")
@click.option("--column", type=COLUMNS)
@json_option
def move(ids: tuple[str, ...], *, as_json: bool, **place: object) -> None:
    """Change the order in which tickets are started. With no place given, they go last."""
    moved = Client().send("POST", "/api/tickets/move", given(place) | {"tickets": ids})
    emit(moved, as_json, lambda: _show_all(moved))


@tickets.command()
@click.argument("ticket")
@json_option
def show(ticket: str, *, as_json: bool) -> None:
    """Print a ticket, with its run."""
    found = Client().get(ticket_path(ticket))
    emit(found, as_json, lambda: _show(found))


@tickets.command()
@click.argument("ticket")
@json_option
def delete(ticket: str, *, as_json: bool) -> None:
    """Delete a ticket. Work in its worktree stays."""
    deleted = Client().send("DELETE", ticket_path(ticket))
    emit(deleted, as_json, lambda: say(f"Deleted ticket {deleted['id']}. {deleted['note']}".strip()))


def _account_for(imported: Json) -> None:
    """On standard error, so that it is also told with --json."""
    done = sum(each["column"] == "done" for each in imported["tickets"])
    counts = f"{imported['new']} new, {len(imported['tickets']) - imported['new']} already there"
    say(f"{counts}, {len(imported['leftOut'])} left out.{f' {done} in done.' if done else ''}", "dim", err=True)
    for each in imported["leftOut"]:
        say(f"Left out, as it is {each['reason']}: {each['title']}", err=True)
    if fields := imported["omittedFields"]:
        say(f"Fields left out: {', '.join(fields)}.", "dim", err=True)
    for note in imported["notes"]:
        say(note, "yellow", err=True)


@tickets.command("import")
@click.argument("file", type=click.File("rb"))
@assignee_options
@click.option("--column", type=COLUMNS, help="For tickets whose state is unknown or not given.")
@click.option("--worktree", is_flag=True, help="Give each a worktree of its own.")
@json_option
def import_tickets(file: BinaryIO, *, as_json: bool, **options: object) -> None:
    """Add the tickets of a CSV or JSON file (or - ), and name all that is left out."""
    from teamrun.domain.backlog.importing import MAX_IMPORT_BYTES

    if len(content := file.read(MAX_IMPORT_BYTES + 1)) > MAX_IMPORT_BYTES:
        raise BadInputError(f"The file is over the limit of {MAX_IMPORT_BYTES:,} bytes. Import it in parts.")
    added = Client().upload(here("/api/tickets/import", **options), content)
    emit(added["tickets"], as_json, lambda: _show_all(added["tickets"]))
    _account_for(added)


@tickets.command()
@click.argument("ticket")
@assignee_options
@click.option("--worktree", is_flag=True, help="In the ticket's worktree, even if it asks for none.")
@click.option("--anyway", is_flag=True, help="Even if it waits for another ticket.")
@click.option("--provider", help="Use this CLI for every step.")
@input_option
@following_options
def start(ticket: str, *, detach: bool, finish: bool, merge: bool, as_json: bool, **options: object) -> None:
    """Start a ticket's run, and follow it."""
    client, origin = Client(), {"triggeredBy": {"kind": "command-line"}, "env": shell_environment()}
    options["worktree"] = options["worktree"] or merge
    started = post_start(client, ticket_path(ticket, "start"), given(options) | origin)
    see_through(client, started, detach=detach, finish=finish, merge=merge, as_json=as_json)


def _follow(client: Client, *, err: bool) -> tuple[Json, Exit]:
    told: dict[str, str] = {}
    while True:
        batch = client.send("GET", here("/api/tickets/batch"))
        for item in batch["items"]:
            line = " ".join(filter(None, [_standing(run := batch["runs"].get(item["run"])), item["problem"]]))
            if line != told.get(item["ticket"], ""):
                told[item["ticket"]] = line
                name = f"Ticket {item['ticket']}"
                say(line if line.startswith(f"{name} ") else f"{name}: {'run ' if run else ''}{line}", err=err)
                for note in loose_ends(run) if run and not run["moving"] else ():
                    say(f"  {note}", "yellow", err=err)
        if not batch["moving"]:
            for ticket, others in batch["waiting"].items():
                say(f"Ticket {ticket} {_waits(others)}, and starts once that work is merged.", "yellow", err=err)
            codes = {exit_code(run) for run in batch["runs"].values()} | {Exit.NEEDS_A_PERSON for _ in batch["waiting"]}
            failed = Exit.FAILED in codes or any(item["problem"] for item in batch["items"])
            return batch, Exit.FAILED if failed else max(codes, default=Exit.DONE)
        time.sleep(POLL_SECONDS)


@tickets.command()
@click.argument("tickets", metavar="[TICKET]...", nargs=-1)
@click.option("--parallel", type=int, default=1, show_default=True, help="How many runs work at once.")
@click.option("--watch", is_flag=True, help="Open a pull request for each, and watch it until it is merged.")
@click.option("--column", type=COLUMNS, default="todo", show_default=True)
@assignee_options
@following_options
@click.pass_context
def run(context: click.Context, /, *, detach: bool, as_json: bool, **options: object) -> None:
    """Work through the tickets now in a column, or those named, each in a worktree.

    --team or --agent takes those that have none. A run that needs you frees its place. A ticket that waits for
    others starts once their work is merged, which --merge does by itself.
    """
    client, code = Client(), Exit.DONE
    batch = post_start(client, here("/api/tickets/batch"), given(options) | {"env": shell_environment()})
    say(f"Working through {len(batch['items'])} tickets. `teamrun tickets stop` starts no more.", "dim", err=as_json)
    try:
        batch, code = (batch, code) if detach else _follow(client, err=as_json)
    except KeyboardInterrupt:
        say("\nDetached. The work goes on; `teamrun tickets` shows it.", err=True)
    emit(batch, as_json, lambda: None if detach else say("`teamrun inbox` lists the runs that need you.", "dim"))
    context.exit(code)


@tickets.command()
@json_option
def stop(*, as_json: bool) -> None:
    """Start no more tickets of `tickets run`. Its runs go on, and are finished if they were to be."""
    emit(Client().send("DELETE", here("/api/tickets/batch")), as_json, lambda: say("No more tickets will be started."))
