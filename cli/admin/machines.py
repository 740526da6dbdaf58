"""Commands about other machines."""

import json
import sys
import threading

import click

from teamrun.cli.client import Client, Json
from teamrun.cli.output import emit, json_option, say, table
from teamrun.domain.errors import TeamrunError
from teamrun.host import control


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def machines(context: click.Context, *, as_json: bool) -> None:
    """List, add and remove other machines."""
    if not context.invoked_subcommand:
        context.invoke(list_machines, as_json=as_json)


def _show(found: list[Json]) -> None:
    def link(machine: Json) -> str:
        return "-" if machine["via"] == "here" else "down" if machine["unreachable"] else "up"

    table(
        ["MACHINE", "VIA", "LINK", "OPEN RUNS", "ID"],
        [[each["name"], each["via"], link(each), each["openRuns"], each["id"]] for each in found],
    )
    for note in filter(None, (each["unreachable"] or each["note"] for each in found)):
        say(note, "yellow")


@machines.command("list")
@json_option
def list_machines(*, as_json: bool) -> None:
    """List this machine, its SSH hosts and the machines on its Temporal namespace."""
    found = Client().get("/api/machines")
    emit(found, as_json, lambda: _show(found))


@machines.command()
@click.argument("host")
@click.option("--name", help="What to call it here. Default: HOST.")
@click.option("--program", default="teamrun", help="Where teamrun is there, if not on the login shell's PATH.")
@json_option
def add(*, as_json: bool, **host: str | None) -> None:
    """Add HOST, which your `ssh` reaches without a prompt and which has teamrun installed."""
    added = Client().send("POST", "/api/machines", host)
    hint = f"Added. Start a run there with `teamrun run TEAM TASK --on {added['name']} --folder PATH`."
    emit(added, as_json, lambda: say(hint))


@machines.command()
@click.argument("name")
@json_option
def remove(name: str, *, as_json: bool) -> None:
    """Forget the machine NAME. Its runs go on there."""
    removed = Client().send("POST", "/api/machines/remove", {"name": name})
    emit(
        removed, as_json, lambda: say(f"Removed {removed['name']}. Open runs that go on there: {removed['openRuns']}.")
    )


@machines.command()
@json_option
def key(*, as_json: bool) -> None:
    """Print the key for your other machines on this Temporal namespace. Whoever has it can open your consoles."""
    found = Client().send("POST", "/api/machines/key", {})
    emit(found, as_json, lambda: say(found["key"]))


@machines.command()
@json_option
def join(*, as_json: bool) -> None:
    """Take the key that `teamrun machines key` printed on another machine, from standard input."""
    given = click.prompt("Key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline(200)
    client = Client()
    client.send("POST", "/api/machines/key", {"key": given.strip() or "none"})
    found = client.get("/api/machines")
    emit(found, as_json, lambda: _show(found))


@machines.command(hidden=True)
def bridge() -> None:
    """The remote end of an SSH connection: passes each line to the service, and its reply back."""
    home, writing = Client().home, threading.Lock()

    def reply(text: bytes) -> Json:
        client = Client()
        try:
            call = json.loads(text)
            by_a_person = (call["opening"] or {}).get("method") == "POST"
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return {"problem": "it cannot read the call, and may run another version of teamrun"}
        # A person's request starts teamrun, and so does a poll after a reboot. `teamrun stop` holds against a poll.
        if not (client.running or control.crashed(home) or by_a_person):
            return {"problem": "teamrun is stopped there"}
        try:
            return client.send("POST", "/api/machines/exchange", call, tries=1)
        except TeamrunError as error:
            return {"problem": str(error).rstrip(".")}

    def pass_on(line: bytes) -> None:
        number, _, call = line.rstrip().partition(b" ")
        answer = json.dumps(reply(call)).encode()
        with writing:
            click.echo(b"\n%b %b" % (number, answer))

    for line in sys.stdin.buffer:
        threading.Thread(target=pass_on, args=[line], daemon=True).start()
