"""`teamrun demo`: a whole run that needs no account."""

import shutil
import tempfile
from pathlib import Path

import click

from teamrun.cli.client import Client, run_path, shell_environment
from teamrun.cli.output import json_option, say
from teamrun.cli.runs.follow import Follower, at_its_end, conclude, exit_code
from teamrun.host import control
from teamrun.service.teams.scratch_repository import commit_as_new_repository

SAMPLE = Path(__file__).parent / "sample"
NEXT_STEPS = 'Next, in your own repository: teamrun init, then teamrun run build-then-verify "your task"'


def _sample_project(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    project = Path(shutil.copytree(SAMPLE, Path(tempfile.mkdtemp(dir=folder), "greet")))
    commit_as_new_repository(project, "Greet")
    return project


@click.command()
@json_option
def demo(*, as_json: bool) -> None:
    """Watch a whole run on a sample project, with scripted agents. Needs no account."""
    client = Client()
    was_running = client.running
    client.home.create()
    project = _sample_project(client.home.root / "demo")
    say(
        "A demo with scripted agents: no model is called. The consoles, git, the check and Temporal are real.",
        "bold",
        err=as_json,
    )
    launch = {"team": "./team.yaml", "task": "add a --verbose flag", "folder": str(project), "env": shell_environment()}
    # Only the sample's own scripts run, so the demo need not wait for a sandbox, nor fail where there is none.
    run = client.post("/api/runs", launch | {"noSandbox": True, "triggeredBy": {"kind": "command-line"}})
    follower = Follower(client, run, as_json=as_json)
    try:
        if follower.follow()["question"]:
            say("There is no terminal to ask on, so the demo answers for you.", "dim", err=as_json)
            client.post(run_path(run["id"], "answer"), {"text": "yes"})
        if at_its_end(follower.follow()):
            client.post(run_path(run["id"], "finish"))
        run = follower.follow()
    except KeyboardInterrupt:
        run = client.post(run_path(run["id"], "cancel"))
    if not was_running and not client.get("/api/inbox") and not any(each["moving"] for each in client.get("/api/runs")):
        control.stop(client.home)
    say(f"\n{NEXT_STEPS}\n", "bold", err=as_json)
    conclude(run, exit_code(run), as_json=as_json)
