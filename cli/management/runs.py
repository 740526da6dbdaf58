"""Tools for runs. None answers a question or lifts a cycle limit: those stay with a person."""

import math
import time
from typing import Literal

from pydantic import Field

from teamrun.cli.client import Json, run_path, shell_environment
from teamrun.cli.management.call import Call
from teamrun.cli.runs.follow import at_its_end
from teamrun.cli.runs.rendering import item_counts
from teamrun.cli.runs.start import check_locally
from teamrun.domain.errors import TeamrunError
from teamrun.domain.feedback import MAX_COMMENTS, LineComment
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.launch import MAX_TASK
from teamrun.domain.model import Model
from teamrun.domain.run.events import MAX_ANSWER
from teamrun.domain.team_parts import MAX_ADDRESS

HEARTBEAT_SECONDS = 10
MAX_NESTING = 3
"""The deepest nesting of runs that agents start. A team that starts itself would otherwise never stop."""
_SHOWN = (
    *("id", "team", "status", "moving", "workspace", "branch", "path", "question", "stalled", "triggeredBy"),
    *("outcome", "outcomeReason", "setbacks", "keptWork", "unfinishedBecause", "pullRequest", "source"),
)


class StartRun(Model):
    team: str = Field(max_length=4096)
    """The team's id or name."""
    task: str = Field(default="", max_length=MAX_TASK)
    issue: str | None = Field(default=None, max_length=2000)
    """A GitHub issue to resolve: its number or address."""
    on_end: Literal["pr", "watch"] | None = None
    """Only if the user asks: `pr` opens a draft pull request, and `watch` also sees it through CI and reviews."""
    inputs: GivenInputs = {}
    """Values for the inputs that the team declares."""
    provider: str | None = None
    """Use this CLI for every step."""
    model: str | None = None
    """Use this model for every step."""
    effort: str | None = None
    """Use this reasoning effort for every step."""
    workspace: Literal["auto", "worktree", "share"] = "auto"
    """`auto` is the project's own tree, unless another run is at work there."""


class NamedRun(Model):
    run: str = Field(max_length=100)
    """The run's id, or `last`."""


class GetRun(NamedRun):
    wait_seconds: float = Field(default=0, ge=0, le=3600)
    """Wait this long at most for the run to reach an end or need a person."""


class TellRun(NamedRun):
    text: str = Field(min_length=1, max_length=MAX_ANSWER)
    to: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """Only this step or item, such as qa or build/ITEM/dev."""
    comments: list[LineComment] = Field(default=[], max_length=MAX_COMMENTS)
    """On lines of the run's diff."""


class FollowUpRun(NamedRun):
    text: str = Field(min_length=1, max_length=MAX_ANSWER)


def shown(run: Json, *more: str) -> Json:
    return {key: run[key] for key in (*_SHOWN, *more)} | ({"items": item_counts(run)} if run["items"] else {})


def start(call: Call, launch: dict[str, Json], request: str | None = None) -> Json:
    launch = launch | {"folder": str(call.folder), "triggeredBy": call.caller.model_dump()}
    check_locally(call.client, launch)
    refuse_deep_nesting(call)
    return call.client.post("/api/runs", launch | {"env": shell_environment()} | ({"id": request} if request else {}))


def refuse_deep_nesting(call: Call) -> None:
    parent = call.caller.run
    for _ in range(MAX_NESTING):
        if not parent:
            return
        origin = call.client.get(run_path(parent))["triggeredBy"]
        parent = origin["run"] if origin["kind"] == "agent" else None
    raise TeamrunError(f"Runs started by agents nest {MAX_NESTING} deep at most. Do the work in your own step.")


def follow(call: Call, run: str, seconds: float = math.inf) -> Json:
    """Follows a run until it stops moving. Its timeline goes out as progress, or else a sign of life."""
    deadline, after, version = time.monotonic() + seconds, 0, ""
    while True:
        wait = max(0, min(HEARTBEAT_SECONDS, deadline - time.monotonic()))
        changes = call.client.get(run_path(run, "changes"), after=after, version=version, wait=f"{wait:.3f}")
        now, version, entries = changes["run"], changes["version"], changes["entries"]
        after = entries[-1]["id"] if entries else after
        lines = [entry["text"] for entry in entries if entry["kind"] != "tool"]
        call.report_progress("\n".join(lines[-5:]) or f"Run {now['id']} is {now['status']}")
        if not now["moving"] or time.monotonic() >= deadline:
            return now


def team_start_run(call: Call, wanted: StartRun) -> Json:
    """Start a team on a task in this project. It returns at once; follow the run with team_get_run."""
    return shown(start(call, wanted.model_dump()), "warnings")


def team_get_run(call: Call, wanted: GetRun) -> Json:
    """A run's status. If it has a question or is stalled, tell the user: only a person can answer or add cycles."""
    return shown(follow(call, wanted.run, wanted.wait_seconds), "usage")


def team_tell_run(call: Call, told: TellRun) -> Json:
    """Pass on what the user asks of an open run. Its agents hear it, and work that has reached its end goes back."""
    run = call.client.get(run_path(told.run))
    if call.caller.run and run["triggeredBy"]["run"] != call.caller.run:  # a tell speaks for the user, and adds cycles
        raise TeamrunError("A step may tell only the runs that its own run has started.")
    if run["status"] in {"finished", "cancelled"}:
        raise TeamrunError(f"Run {run['id']} is {run['status']}. Go on from it with team_follow_up_run.")
    body = told.model_dump(exclude={"run"} if told.comments else {"run", "comments"})
    return shown(call.client.post(run_path(run["id"], "review" if told.comments else "tell"), body), "message")


def team_follow_up_run(call: Call, wanted: FollowUpRun) -> Json:
    """Start a run on a closed run's work and conversations, to do more or to resolve its merge conflict."""
    if call.caller.run:  # its nesting could not be counted
        raise TeamrunError("A step cannot start a follow-up. Say in your report that one is needed.")
    body = {"text": wanted.text, "env": shell_environment()}
    return shown(call.client.post(run_path(wanted.run, "follow-up"), body), "message", "warnings")


def team_finalize_run(call: Call, named: NamedRun) -> Json:
    """Finish a run that has reached its end: close its consoles and, if the user's settings say so, commit."""
    run = call.client.get(run_path(named.run))
    if run["status"] not in {"finished", "cancelled"} and not at_its_end(run):
        why = f"stalled as {run['stalled']['reason']}" if run["stalled"] else run["status"]
        raise TeamrunError(
            f"Run {run['id']} has not reached an end: it is {why}. "
            "Wait for it with team_get_run, or end it with team_cancel_run, which keeps its work."
        )
    return shown(call.client.post(run_path(named.run, "finish"), {"onlyAtEnd": True}), "message")


def team_cancel_run(call: Call, named: NamedRun) -> Json:
    """End a run and its agents now. Nothing is committed, and no work is discarded."""
    return shown(call.client.post(run_path(named.run, "cancel")), "message")


TOOLS = [team_start_run, team_get_run, team_tell_run, team_follow_up_run, team_finalize_run, team_cancel_run]
