"""Commands that start a run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import click

from teamrun.cli.client import Client, Json, run_path, shell_environment
from teamrun.cli.output import json_option, say
from teamrun.cli.runs.allow import names_of, require_a_person, warn_of
from teamrun.cli.runs.follow import Exit, Follower, at_its_end, conclude, exit_code
from teamrun.cli.runs.rendering import is_watching
from teamrun.cli.runs.sandboxing import post_start
from teamrun.cli.setup.command import offer_set_up
from teamrun.domain.errors import BadInputError, TeamrunError

CI_OUTPUT = "teamrun-results"
_CONTRADICTIONS = (
    *(("worktree", "share"), ("merge", "share"), ("pr", "merge"), ("watch", "merge")),
    *(("ci", "detach"), ("ci", "on"), ("ci", "watch")),
)
Command = TypeVar("Command", bound=Callable[..., Any])


def _read_inputs(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
    inputs: dict[str, str] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not (name and equals):
            raise BadInputError(f"--input takes NAME=VALUE, not {name + equals + value!r}.")
        if inputs.setdefault(name, value) != value:
            raise BadInputError(f"--input gives {name} twice. Give it once.")
    return inputs or None


input_option = click.option(
    "--input",
    "inputs",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_read_inputs,
    help="Give one of the team's inputs.",
)


def following_options(command: Command) -> Command:
    detach = click.option("--detach", is_flag=True, help="Return once the run has started.")
    finish = click.option("--finish", is_flag=True, help="Finish the run when it reaches an end.")
    merge = click.option("--merge", is_flag=True, help="Finish it, and merge its work.")
    return json_option(detach(finish(merge(command))))


def see_through(client: Client, run: Json, *, as_json: bool, **following: bool) -> None:
    """`following` are the flags of `following_options`."""
    detach, merge = following.get("detach", False), following.get("merge", False)
    finish = merge or following.get("finish", False)
    for warning in run["warnings"]:
        say(f"Warning: {warning}", "yellow", err=True)
    if finish:
        client.post(run_path(run["id"], "finish"), {"onceEnded": True, "merge": merge})
    if detach:
        for entry in client.get(run_path(run["id"], "timeline")) if run["branch"] else ():
            if entry["kind"] == "workspace":
                say(entry["text"], err=True)
        conclude(run, Exit.DONE, as_json=as_json)
    say(f"Following run {run['id']}. Ctrl-C detaches; the run goes on.", "dim", err=as_json)
    follower = Follower(client, run, as_json=as_json)
    try:
        run = follower.follow()
    except KeyboardInterrupt:
        say(f"\nDetached. `teamrun log {run['id']} --follow` follows it again.", err=True)
        conclude(follower.run, Exit.DONE, as_json=as_json)
    if finish and at_its_end(run) and run["outcome"] != "failed" and not is_watching(run):
        raise TeamrunError(f"Run {run['id']} has reached its end, and waits for you. {run['unfinishedBecause']}")
    conclude(run, exit_code(run), as_json=as_json)


def _folder(given: str | None, machine: str | None) -> str:
    """The folder to start in. Left out for another machine, it is the same place below the home folder there."""
    if given and machine:
        return given if given.startswith(("/", "~/")) else f"~/{given}"
    folder = Path(given or "").absolute()
    return f"~/{folder.relative_to(Path.home())}" if machine and folder.is_relative_to(Path.home()) else str(folder)


def check_locally(client: Client, launch: dict[str, Any], env: Mapping[str, str] | None = None) -> None:
    """With no service up, find what is wrong before anything is started."""
    if not client.running:
        from pydantic import ValidationError

        from teamrun.domain.launch import Launch
        from teamrun.domain.model import explain_errors
        from teamrun.service.runs import preflight
        from teamrun.store.offloading import offloaded
        from teamrun.store.settings import load_settings

        if offloaded(load_settings(client.home, None).offload, Path(launch["folder"])):
            return
        try:
            preflight.clear(client.home, Launch.model_validate(launch), env or shell_environment())
        except ValidationError as error:
            raise BadInputError(explain_errors(error.errors())) from None


def _refuse_contradictions(given: Mapping[str, object]) -> None:
    for one, other in _CONTRADICTIONS:
        if given[one] and given[other]:
            raise BadInputError(f"--{one} and --{other} contradict each other. Give one of them.")
    if given["output"] and not given["ci"]:
        raise BadInputError("--output is where --ci puts its results. Add --ci, or leave it out.")


@click.command()
@click.argument("team")
@click.argument("task", default="")
@click.option(
    "--task-file",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Read the task from a file, or from - .",
)
@click.option("--issue", metavar="N", help="Resolve this GitHub issue, by its number or address. TASK adds to it.")
@click.option("--pr", is_flag=True, help="Open a draft pull request at the end.")
@click.option(
    "--watch", is_flag=True, help="Open one, and see to its red jobs, reviews and conflicts until it is merged."
)
@input_option
@click.option("--worktree", is_flag=True, help="Work in a worktree, on a branch of the run's own, as --merge does.")
@click.option("--share", is_flag=True, help="Work in the project's tree even if another run does.")
@click.option("--provider", help="Use this CLI for every step.")
@click.option("--model", help="Use this model for every step.")
@click.option("--effort", help="Use this reasoning effort for every step.")
@click.option("--check", metavar="COMMAND", help="Use this as the project's check. An empty one means none.")
@click.option(
    "--allow", metavar="WHAT", multiple=True, help="Let this run use a host, port, socket, folder or variable."
)
@click.option("--no-sandbox", is_flag=True, help="Run agents and checks unconfined.")
@click.option("--on", "machine", metavar="MACHINE", help="Run it there, with that machine's CLIs and logins.")
@click.option("--folder", help="The project, if not this one. With --on: its path there, from the home folder.")
@click.option("--manual/--auto", default=None, help="Whether every hand-off waits for you, whatever the team says.")
@click.option("--ci", is_flag=True, help="Ask nothing, trust the project, write the results, and leave no process.")
@click.option("--output", metavar="FOLDER", help=f"With --ci: where the results go. Default: {CI_OUTPUT}.")
@following_options
def run(team: str, task: str, *, detach: bool, finish: bool, as_json: bool, **options: Any) -> None:  # noqa: ANN401
    """Run TEAM on TASK in this project, and follow it."""
    _refuse_contradictions(options | {"detach": detach, "on": options["machine"]})
    options["worktree"] |= options["merge"]
    launch = {
        "team": team,
        "task": "\n\n".join(filter(None, [task, options["task_file"] and options["task_file"].read()])),
        "folder": _folder(options["folder"], options["machine"]),
        "inputs": options["inputs"] or {},
        **{name: options[name] for name in ("provider", "model", "effort", "check", "issue")},
        "onEnd": next((name for name in ("watch", "pr") if options[name]), None),
        "handoff": {True: "manual", False: "auto", None: None}[options["manual"]],
        "workspace": next((name for name in ("worktree", "share") if options[name]), "auto"),
        "triggeredBy": {"kind": "command-line"},
    }
    if options["allow"]:
        require_a_person("--allow")
        launch["allow"] = list(options["allow"]) if options["machine"] else names_of(options["allow"])
        warn_of(launch["allow"])
    if options["no_sandbox"]:
        require_a_person("--no-sandbox")
        launch["noSandbox"] = True
    if options["ci"]:
        from teamrun.cli.ci.job import Job

        require_a_person("--ci")
        job = Job(Path(options["output"] or CI_OUTPUT), as_json=as_json)
        click.get_current_context().exit(job.run(launch, check_locally, merge=options["merge"]))
    client = Client()
    if options["machine"]:  # this shell's environment means nothing there, and its secrets stay here
        there = f"/api/runs?{urlencode({'machine': options['machine']}, errors='replace')}"
        started = post_start(client, there, launch, here=False)
    else:
        check_locally(client, launch)
        if launch["check"] is None and not as_json:
            offer_set_up(client.home, Path(launch["folder"]))
        started = post_start(client, "/api/runs", launch | {"env": shell_environment()})
    see_through(client, started, detach=detach, finish=finish, merge=options["merge"], as_json=as_json)


@click.command()
@click.argument("run")
@following_options
def again(run: str, **following: bool) -> None:
    """Start a new run with the same inputs as RUN, from the saved team."""
    client = Client()
    started = post_start(client, run_path(run, "again"), {"env": shell_environment()})
    see_through(client, started, **following)


@click.command()
@click.argument("run")
@click.argument("step")
@click.option("--cycle", type=click.IntRange(1), help="Which entry into the step. Default: the last.")
@following_options
def fork(run: str, step: str, cycle: int | None, **following: bool) -> None:
    """Start a new run from before STEP of RUN, in a worktree of its own."""
    client = Client()
    started = post_start(client, run_path(run, "fork"), {"step": step, "cycle": cycle, "env": shell_environment()})
    see_through(client, started, **following)
