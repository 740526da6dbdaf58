"""`teamrun allow`: answering what the sandbox refuses."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlencode

import click

from teamrun.cli.client import Client, Json, run_path
from teamrun.cli.output import emit, json_option, say, table
from teamrun.cli.runs.rendering import needs
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.store.project import find_project


def require_a_person(what: str) -> None:
    """No run's agent may widen a sandbox, not even that of another run, which it could have started."""
    if os.environ.get("TEAMRUN_RUN"):
        raise TeamrunError(
            f"`{what}` is for a person, and this was started from inside a run. "
            "Say what you need when you complete your step: the user decides, from a terminal of their own."
        )


def names_of(given: Iterable[str]) -> list[str]:
    """As this shell means them: a path may be relative or hold a link, and only the disk says which is a socket."""
    from teamrun.domain.allowances import canonical

    def placed(text: str) -> str:
        if not text.startswith(("/", "~/", "./", "../")):
            return text
        path = Path(os.path.realpath(Path(text).expanduser()))
        return f"socket:{path}" if os.path.exists(path) and path.is_socket() else str(path)  # noqa: PTH110 - never raises

    try:
        return [canonical(placed(text)) for text in given]
    except ValueError as error:
        raise BadInputError(f"{error}.") from None


def warn_of(names: Iterable[str]) -> None:
    from teamrun.domain.allowances import warning

    for name in filter(warning, names):
        say(f"Warning, {name}: {warning(name)}", "yellow", err=True)


def _show(allowances: Json) -> None:
    rows = [[name, answer] for answer in ("allowed", "ignored") for name in allowances[answer]]
    if rows:
        table(["WHAT", "ANSWER"], rows)
    if allowances["unconfinedChecks"]:
        say("This project's checks run outside the sandbox.", "yellow")
    elif not rows:
        say("Nothing is allowed for this project beyond the defaults. Add to them with `teamrun allow WHAT`.")


def _in_run(client: Client, run: str, change: dict[str, object], *, as_json: bool) -> None:
    steered = client.post(run_path(run, "allow"), change)

    def render() -> None:
        say(steered["message"])
        for need in () if steered["deferred"] else needs(steered):
            say(need, "yellow")

    emit(steered, as_json, render)


@click.command()
@click.argument("what", nargs=-1)
@click.option("--run", metavar="RUN", help="Answer this run, from any folder.")
@click.option("--once", is_flag=True, help="With --run: for that run only, and not remembered.")
@click.option("--ignore", is_flag=True, help="Keep refusing WHAT, and do not ask again.")
@click.option("--remove", is_flag=True, help="Forget the answer.")
@click.option("--unconfined-checks", is_flag=True, help="Run the checks outside the sandbox.")
@json_option
def allow(what: tuple[str, ...], run: str | None, *, as_json: bool, **flags: bool) -> None:
    """Let this project's runs use a host, port, socket, folder or variable.

    WHAT is such as example.com, 5432, /srv/data or NPM_TOKEN; `socket:`, or another kind, may come before it.
    Without WHAT, list the answers so far.
    """
    names, verb = names_of(what), next((name for name in ("ignore", "remove") if flags[name]), "allow")
    if flags["ignore"] and (flags["remove"] or flags["unconfined_checks"]):
        raise BadInputError("--ignore contradicts --remove and --unconfined-checks. Give one of them.")
    if flags["once"] and not run:
        raise BadInputError("--once is for one run. Name it with --run.")
    change: dict[str, object] = {verb: names} if names else {}
    if flags["unconfined_checks"]:
        change["unconfinedChecks"] = not flags["remove"]
    if not change and (run or verb != "allow"):
        raise BadInputError(f"Name what to {verb}. `teamrun inbox` lists what was refused.")
    if change:
        require_a_person("teamrun allow")
        warn_of(names if verb == "allow" else [])
    client = Client()
    if run:
        _in_run(client, run, change | {"scope": "run" if flags["once"] else "project"}, as_json=as_json)
        return
    path = f"/api/allowances?{urlencode({'project': find_project(Path.cwd())}, errors='replace')}"
    allowances = client.send("PATCH", path, change) if change else client.send("GET", path)
    emit(allowances, as_json, lambda: _show(allowances))
