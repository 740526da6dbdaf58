"""Commands about the service."""

import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

import click

from teamrun.cli.client import Client, Json, start_service
from teamrun.cli.output import emit, json_option, say
from teamrun.domain.errors import TeamrunError
from teamrun.host import control
from teamrun.store.environments import EXPORTS_MARKER
from teamrun.store.keys import Keys
from teamrun.store.project import find_project_if_any

_NOT_RUNNING = {
    "url": None,
    "pids": dict.fromkeys(("host", "service", "temporal")),
    "temporal": {"address": None, "ui": None},
}
_REPLACED = (
    "The teamrun that ran could not switch to an install at another path, so all of it was stopped and started. "
    "Consoles reopen on their conversations, and checks that were under way run again."
)


def _show_status(status: Json) -> None:
    if not status["url"]:
        say("teamrun is not running. The first command that needs it starts it.")
        return
    say(f"teamrun serves {status['url']}", "bold")
    say(f"  Temporal   {status['temporal']['address']}")
    if status["temporal"]["ui"]:
        say(f"  Its UI     {status['temporal']['ui']} (log in with `teamrun ui`)")
    say(f"  Processes  {', '.join(f'{name} {pid}' for name, pid in status['pids'].items() if pid)}")
    say(f"  Logs       {status['logs']}")
    for warning in status["warnings"]:
        say(warning, "yellow")
    if status["problem"]:
        say(status["problem"], "red")


@click.command()
@json_option
def status(*, as_json: bool) -> None:
    """Say whether the service runs, and where."""
    client = Client()
    found = client.get("/api/status") if client.running else _NOT_RUNNING
    emit(found, as_json, lambda: _show_status(found))


@click.command()
@json_option
def restart(*, as_json: bool) -> None:
    """Restart the service from this install, as after an upgrade. No agent or check is interrupted.

    Only a teamrun 0.2 that was installed at another path is stopped whole.
    """
    from teamrun.store.settings import load_settings

    client = Client()
    home = client.home
    if not client.running:
        start_service(home)
    host = control.use_this_install(home)
    if replaced := host is None:
        load_settings(home, None)  # what works is not ended for a service that could not start
        control.stop(home)
        start_service(home)
        host = control.use_this_install(home)
    control.ask(home, "restart")
    found = client.get("/api/status")
    if found["pids"]["host"] != host:
        raise TeamrunError("teamrun was started anew meanwhile, perhaps from the old install. Restart it again.")
    if replaced:
        found["warnings"].append(_REPLACED)
    emit(found, as_json, lambda: _show_status(found))


@click.command()
@json_option
def stop(*, as_json: bool) -> None:
    """End every process of teamrun, agents included. Runs go on at the next start."""
    stopped = control.stop(Client().home)
    emit({"stopped": stopped}, as_json, lambda: say("Stopped." if stopped else "teamrun was not running."))


@click.command()
@json_option
def serve(*, as_json: bool) -> None:
    """Run the service until Ctrl-C or SIGTERM, as under a service manager."""
    client = Client()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        found = client.get("/api/status")
        emit(found, as_json, lambda: _show_status(found))
        sys.stdout.flush()
        with suppress(TeamrunError):  # until `teamrun stop`; after a crash this starts it again
            while client.url:
                control.await_exit(client.home)
    except KeyboardInterrupt:
        control.stop(client.home)


@click.command()
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@json_option
def ui(*, no_browser: bool, as_json: bool) -> None:
    """Open the page in the browser, logged in."""
    project = find_project_if_any(Path.cwd())
    link = Client().post("/api/login-links", {"project": project and str(project)})
    emit(link, as_json, lambda: say(f"This link logs one browser in, within two minutes:\n{link['url']}"))
    if not (no_browser or as_json):
        click.launch(link["url"])


@click.command()
@click.option("--monitoring", is_flag=True, help="One that opens only /api/health and /api/metrics.")
@json_option
def token(*, monitoring: bool, as_json: bool) -> None:
    """Print the bearer token for the API."""
    client = Client()
    url, keys = client.url, Keys(client.home)
    found = {"url": url, "token": keys.monitoring_token if monitoring else keys.user_token}
    emit(found, as_json, lambda: say(found["token"]))


@click.command()
@json_option
def env(*, as_json: bool) -> None:
    """Print the exports that the stock `temporal` CLI needs: eval "$(teamrun env)"."""
    client = Client()
    found = client.get("/api/status")
    temporal = found["temporal"]
    exports = (
        {"TEMPORAL_ADDRESS": temporal["address"], "TEMPORAL_NAMESPACE": temporal["namespace"]} if temporal["ui"] else {}
    )
    if temporal["sealed"]:
        exports["TEMPORAL_CODEC_ENDPOINT"] = f"{found['url']}/codec"
        exports["TEMPORAL_CODEC_AUTH"] = f"Bearer {Keys(client.home).codec_token}"
    exports[EXPORTS_MARKER] = " ".join(exports)
    lines = [f"export {name}={shlex.quote(value)}" for name, value in exports.items()]
    if program := temporal["binary"]:
        lines.append(f'command -v temporal >/dev/null || export PATH="$PATH":{shlex.quote(program.rpartition("/")[0])}')
    emit(exports, as_json, lambda: click.echo("\n".join(lines)))
