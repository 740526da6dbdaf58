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
from teamrun.store.home import Home
from teamrun.store.project import find_project


def require_a_person(what: str) -> None:
    """No run's agent may widen a sandbox, not even that of another run, which it could have started."""
    if os.environ.get("TEAMRUN_RUN"):
        raise TeamrunError(
            f"`{what}` is for a person, and this was started from inside a run. "
            "Say what you need when you complete your step: the user decides, from a terminal of their own."
        )


def _placed(text: str) -> str:
    """As this shell means a path: it may be relative or hold a link, and only the disk says which is a socket."""
    from teamrun.domain.allowances import kind_and_value

    kind, value = kind_and_value(text)
    first, slash, _ = value.partition("/")
    is_path = value.startswith(("/", "~")) or first in {".", ".."} or (slash and os.path.isdir(first))  # noqa: PTH112 - never raises
    if not (value and (kind in {"folder", "socket"} or (is_path and not kind))):
        return text
    path = Path(os.path.realpath(os.path.expanduser(value)))  # noqa: PTH111 - never raises
    if os.path.exists(path):  # noqa: PTH110 - never raises
        kind = "socket" if path.is_socket() else kind or "folder"
    return f"{kind}:{path}" if kind else str(path)


def names_of(given: Iterable[str]) -> list[str]:
    from teamrun.domain.allowances import canonical

    try:
        return [canonical(_placed(text.strip())) for text in given]
    except ValueError as error:
        raise BadInputError(f"{error}.") from None


def _doubt(name: str) -> str:
    """What only this machine can tell of a path."""
    kind, _, path = name.partition(":")
    if kind in {"folder", "socket"} and Path(path).is_relative_to(Home.from_environment().root.resolve()):
        return "This opens nothing, since teamrun's home stays closed."
    if kind == "folder" and not os.path.exists(path):  # noqa: PTH110 - never raises
        return "There is no such folder. The next sandbox makes it."
    return ""


def warn_of(names: Iterable[str]) -> None:
    from teamrun.domain.allowances import warning

    for name in names:
        if words := warning(name) or _doubt(name):
            say(f"Warning, {name}: {words}", "yellow", err=True)


def _show(allowances: Json) -> None:
    rows = [[name, answer] for answer in ("allowed", "ignored") for name in allowances[answer]]
    if rows:
        table(["WHAT", "ANSWER"], rows)
    if allowances["unconfinedChecks"]:
        say("This project's checks run outside the sandbox.", "yellow")
    elif not rows:
        say("Nothing is allowed for this project beyond the defaults. Add to them with `teamrun allow WHAT`.")


def _require_answered(names: Iterable[str], allowances: Json) -> None:
    for name in names:
        if name not in (*allowances["allowed"], *allowances["ignored"]):
            raise BadInputError(
                f"This project has no answer for {name}, so nothing was removed. `teamrun allow` lists its answers. "
                "What holds for every project is under [sandbox] in your settings."
            )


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
    if verb == "remove":
        _require_answered(names, client.send("GET", path))
    allowances = client.send("PATCH", path, change) if change else client.send("GET", path)
    emit(allowances, as_json, lambda: _show(allowances))
