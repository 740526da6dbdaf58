"""`teamrun teams rehearse`: asking the service for a rehearsal, and following it."""

from pathlib import Path
from urllib.parse import urlencode

from teamrun.cli.client import Client, Json, run_path, shell_environment
from teamrun.cli.output import say
from teamrun.cli.runs.follow import Follower, at_its_end
from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Team
from teamrun.store.teams.values import as_written

Outcomes = dict[str, list[dict[str, str]]]


def read_outcomes(options: tuple[str, ...]) -> Outcomes:
    given: Outcomes = {}
    for option in options:
        step, _, rest = option.partition(":")
        pairs = [pair.partition("=") for pair in rest.split(",")]
        if not all(name and sign for name, sign, _ in pairs):
            raise BadInputError(f"--outcome {option} is not STEP:FLAG=VALUE. Write it like qa:qaPassed=false.")
        given.setdefault(step, []).append({name: value for name, _, value in pairs})
    return given


def rehearse(team: Team, project: Path | None, options: Json, *, as_json: bool) -> Json:
    """The rehearsal's verdict, with the run as it stood when it came to rest."""
    client, query = Client(), urlencode({"project": project} if project else {}, errors="replace")
    wanted = {"team": as_written(team)} | options
    origin = {"env": shell_environment(), "triggeredBy": {"kind": "command-line"}}
    run = client.post(f"/api/rehearsals?{query}", wanted | origin)
    follower = Follower(client, run, as_json=as_json, asks=False)
    try:
        while True:
            follower.follow()
            if (rehearsed := client.send("POST", f"/api/rehearsals/{run['id']}"))["verdict"]:
                return rehearsed
    except KeyboardInterrupt:
        client.post(run_path(run["id"], "dismiss"))
        raise


def say_result(rehearsed: Json) -> None:
    run = rehearsed["run"]
    say(f"Rehearsed {run['team']}: {' → '.join(run['path'])}", "bold")
    say(rehearsed["verdict"], "green" if at_its_end(run) else "yellow")
