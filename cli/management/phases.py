"""One phase of a team, for an outside orchestrator."""

import json
import math
from itertools import count
from typing import Annotated

from pydantic import Field, JsonValue

from teamrun.cli.client import Json, run_path
from teamrun.cli.management import runs
from teamrun.cli.management.call import Call
from teamrun.cli.runs.follow import at_its_end
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.launch import MAX_TASK
from teamrun.domain.model import Model
from teamrun.domain.run.state import Status, digest


class RunPhase(Model):
    team_slug: Annotated[str, Field(alias="team_slug", max_length=4096)]
    phase_name: Annotated[str, Field(alias="phase_name", min_length=1, max_length=200)]
    task: str = Field(max_length=MAX_TASK)
    """The task, the same for every phase."""
    inputs: GivenInputs = {}
    """Values for the inputs that the team declares."""
    context: JsonValue = None
    """The earlier phases' results: the `context` that the last call returned. null at first."""
    provider: str | None = None
    """Use this CLI for every agent."""
    wait_seconds: Annotated[float | None, Field(alias="wait_seconds", ge=0)] = None
    """Return after this long even if the phase still runs."""


def _start_or_join(call: Call, launch: dict[str, Json]) -> Json:
    """The same call makes the same request id, and the service starts nothing twice under one id."""
    key = digest(json.dumps([str(call.project), launch], sort_keys=True))
    attempts = (runs.start(call, launch, f"phase/{key}/{number}") for number in count())
    return next(run for run in attempts if not Status(run["status"]).closed)


def _earlier(context: JsonValue) -> JsonValue:
    try:
        return json.loads(context or "null") if isinstance(context, str) else context
    except ValueError:
        return context


def run_team_phase(call: Call, wanted: RunPhase) -> Json:
    """Run one phase of a phased team and return `context` with its results added under its name.

    It asks for no approval: where teams_get shows requireApproval, ask the user first.
    If the call times out or returns early, repeat it unchanged to join the phase that is running.
    """
    earlier = _earlier(wanted.context)
    launch = {
        "team": wanted.team_slug,
        "phase": wanted.phase_name,
        "task": wanted.task,
        "inputs": wanted.inputs,
        "context": earlier if isinstance(earlier, str) else json.dumps(earlier, ensure_ascii=False),
        "provider": wanted.provider,
        # An orchestrator's own run is at work in this tree, and its phases must see one another's files.
        "workspace": "share" if call.caller.run else "auto",
    }
    started = _start_or_join(call, launch)
    run = runs.follow(call, started["id"], math.inf if wanted.wait_seconds is None else wanted.wait_seconds)
    if not (at_its_end(run) or Status(run["status"]).closed):
        advice = "The phase still runs." if run["moving"] else "The phase needs a person: tell the user."
        return {"done": False, "next": f"{advice} Repeat this call to join it.", "run": runs.shown(run)}
    results = call.client.get(run_path(run["id"], "results")).get(wanted.phase_name, [])
    if at_its_end(run):  # under one id, as other calls may have joined
        run = call.client.post(run_path(run["id"], "finish"), {"id": "phase-done", "onlyAtEnd": True})
    known = earlier if isinstance(earlier, dict) else {"earlier": earlier} if earlier else {}
    return {
        "done": run["status"] == Status.FINISHED,
        "run": {key: run[key] for key in ("id", "status", "workspace", "warnings", "message") if key in run},
        "context": known | {wanted.phase_name: results},
    }


TOOLS = [run_team_phase]
