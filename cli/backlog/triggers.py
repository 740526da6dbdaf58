"""`teamrun triggers`."""

from datetime import datetime
from typing import Any
from urllib.parse import quote

import click

from teamrun.cli.backlog.tickets import assignee_options, given, here
from teamrun.cli.client import Client, Json
from teamrun.cli.output import emit, json_option, say, table
from teamrun.cli.runs.start import Command, input_option
from teamrun.domain.errors import NotFoundError, TeamrunError


def _path(trigger: str, *more: str) -> str:
    if not trigger or "/" in trigger:
        raise NotFoundError(f'There is no trigger "{trigger}". `teamrun triggers` lists them.')
    return "/".join(["/api/triggers", quote(trigger, errors="replace"), *more])


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%a %F %R %Z}"


def _when(trigger: Json) -> str:
    if trigger["cron"]:
        return f"{trigger['cron']} ({trigger['timezone']})"
    return f"{trigger['webhook']} webhook: {', '.join(trigger['events']) or 'any event'}"


def _next(trigger: Json) -> str:
    return "paused" if trigger["paused"] else _local(trigger["nextAt"]) if trigger["nextAt"] else ""


def _show(trigger: Json) -> None:
    say(f"Trigger {trigger['name']} ({trigger['id']})", "bold")
    where = f"a worktree of {trigger['project']}" if trigger["worktree"] else trigger["project"]
    lines = {
        "When": _when(trigger),
        "Next": ", ".join(map(_local, trigger["upcoming"])) or _next(trigger),
        "Starts": f"{trigger['team'] or trigger['agent']}, in {where}",
        "Task": trigger["task"],
        "Inputs": ", ".join(f"{name}={value}" for name, value in trigger["inputs"].items()),
        "URL": trigger["url"],
        "Secret": trigger.get("secret") and f"{trigger['secret']}  (shown this once)",
        "Refused": trigger["lastRefused"] and f"a wrong signature, last at {_local(trigger['lastRefused'])}",
    }
    for label, text in lines.items():
        if text:
            say(f"{label:8}{text}")
    if rows := [
        [_local(each["at"]), each["outcome"], each["run"] or "", f"{each['detail']} {each['subject']}"]
        for each in trigger["firings"]
    ]:
        table(["AT", "OUTCOME", "RUN", "DETAIL"], rows)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def triggers(context: click.Context, *, as_json: bool) -> None:
    """Start runs on a schedule or from a webhook."""
    if not context.invoked_subcommand:
        context.invoke(list_triggers, as_json=as_json)


@triggers.command("list")
@json_option
def list_triggers(*, as_json: bool) -> None:
    """List the triggers of all your projects."""
    found = Client().get("/api/triggers")
    rows = [
        [t["name"], _when(t), t["team"] or t["agent"], _next(t), t["firings"][0]["outcome"] if t["firings"] else ""]
        for t in found
    ]
    headers = ["NAME", "WHEN", "STARTS", "NEXT", "LAST"]
    emit(
        found, as_json, lambda: table(headers, rows) if rows else say("No triggers. See `teamrun triggers add --help`.")
    )


def _trigger_options(command: Command) -> Command:
    for option in [
        json_option,
        click.option("--max-open", "maxOpen", type=int, help="Start nothing while so many runs are open. Default: 10."),
        click.option("--per-minute", "perMinute", type=int, help="Deliveries taken in a minute. Default: 5."),
        click.option("--worktree/--no-worktree", default=None, help="Give each run a worktree."),
        click.option("--event", "events", multiple=True, help="Only this event, as issues.opened. May be repeated."),
        click.option("--catch-up/--no-catch-up", "catchUp", default=None, help="Run once for missed times (default)."),
        click.option("--timezone", help="As Europe/Paris. Default: this machine's."),
        click.option("--cron", help='As "0 3 * * mon-fri".'),
        click.option("--task", help="What its runs are asked to do."),
        input_option,
        assignee_options,
    ]:
        command = option(command)
    return command


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return given(fields | {"events": fields["events"] or None})


@triggers.command()
@click.argument("name")
@click.option("--webhook", type=click.Choice(["github", "standard"]), help="Instead of --cron: how it is signed.")
@_trigger_options
def add(*, as_json: bool, **fields: object) -> None:
    """Add a schedule or a webhook that starts a team or an agent in this project."""
    trigger = Client().send("POST", here("/api/triggers"), _given(fields))
    emit(trigger, as_json, lambda: _show(trigger))


@triggers.command()
@click.argument("trigger")
@click.option("--name")
@_trigger_options
def edit(trigger: str, *, as_json: bool, **fields: object) -> None:
    """Change a trigger. A webhook keeps its address and its secret."""
    changed = Client().send("PATCH", _path(trigger), _given(fields))
    emit(changed, as_json, lambda: _show(changed))


def _plain_command(name: str, method: str, tail: list[str], about: str) -> None:
    @triggers.command(name, help=about)
    @click.argument("trigger")
    @json_option
    def command(trigger: str, *, as_json: bool) -> None:
        found = Client().send(method, _path(trigger, *tail))
        emit(found, as_json, lambda: say(f"Deleted {found['name']}.") if method == "DELETE" else _show(found))


_plain_command("show", "GET", [], "Print a trigger, with what came of its last firings.")
_plain_command("pause", "POST", ["pause"], "Start nothing until it is resumed.")
_plain_command("resume", "POST", ["resume"], "Go on, without making up for the pause.")
_plain_command("rotate", "POST", ["rotate"], "Give a webhook a new secret. The old one stops working.")
_plain_command("delete", "DELETE", [], "Delete a trigger. Its runs go on.")


@triggers.command()
@click.argument("trigger")
@json_option
def fire(trigger: str, *, as_json: bool) -> None:
    """Fire a trigger now, under its limits and your quotas."""
    firing = Client().post(_path(trigger, "fire"))
    if firing["outcome"] == "pending":
        raise TeamrunError(f"It could not start yet, and will be tried again. See `teamrun triggers show {trigger}`.")
    if not firing["run"]:
        raise TeamrunError(f"It started nothing. {firing['detail']}")
    emit(firing, as_json, lambda: say(f"Started run {firing['run']}."))
