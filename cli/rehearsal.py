"""`teamrun teams rehearse`: a team's run with scripted agents, in a copy of the project that is then removed."""

import os
import shlex
import shutil
import subprocess
import tempfile
from itertools import chain
from pathlib import Path

from teamrun.agents.scripted import way_out
from teamrun.cli.client import Client, Json, run_path, shell_environment
from teamrun.cli.following import Follower
from teamrun.cli.output import say
from teamrun.cli.scratch_repository import commit_as_new_repository
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.flags import Flags, spell
from teamrun.domain.graph import Graph
from teamrun.domain.routing import tested_flags
from teamrun.domain.team import Check, Node, NodeKind, OnEnd, Outcome, Team
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.teams.conventions import read_conventions

Given = dict[str, list[Flags]]
"""For each step, the flags of one cycle after another."""
MAX_QUESTIONS = 200


def read_outcomes(team: Team, options: tuple[str, ...]) -> Given:
    steps = [node.id for node in team.nodes if node.kind in {NodeKind.AGENT, NodeKind.WAIT}]
    known = [*tested_flags(team.edges), *(node.check.flag for node in team.nodes if node.check)]
    given: Given = {}
    for option in options:
        step, _, rest = option.partition(":")
        pairs = [pair.partition("=") for pair in rest.split(",")]
        if step not in steps or not all(name and sign for name, sign, _ in pairs):
            raise BadInputError(f"--outcome {option} is not STEP:FLAG=VALUE. The steps are: {', '.join(steps)}.")
        if unknown := [name for name, _, _ in pairs if name not in known]:
            raise BadInputError(f"Nothing in the team tests {unknown[0]}. It tests: {', '.join(known) or 'no flag'}.")
        given.setdefault(step, []).append({name: {"true": True, "false": False}.get(v, v) for name, _, v in pairs})
    return given


def _scripted(step: Node, given: list[Flags], scratch: Path, *, run_checks: bool) -> Node:
    script, check = [Outcome(flags=flags) for flags in given] or step.script, step.check
    said = [(outcome.flags or {}).get(check.flag) for outcome in script] if check else []
    if check and (not run_checks or any(value is not None for value in said)):
        # The agent leaves word of how its check is to end.
        word = shlex.quote(str(scratch / f"{step.id}-fails"))
        script = [outcome.model_copy() for outcome in script]
        for outcome, value in zip(script, said, strict=True):
            leave = f"touch {word}" if value is not None and spell(value) == "false" else f"rm -f {word}"
            outcome.run = "\n".join(filter(None, [leave, outcome.run]))
        check = Check(command=f"test ! -e {word}", flag=check.flag)
    return step.model_copy(update={"script": script, "check": check, "env": step.env if run_checks else {}})


def _copy(project: Path | None, team: Team, copy: Path) -> None:
    copy.mkdir()
    if project:
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.run(listing, cwd=project, capture_output=True, check=True).stdout
        for name in {*os.fsdecode(listed).split("\0"), team.conventions or ""}:
            if (project / name).is_file():  # a link is copied as its file, so nothing is written through it
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(project / name, copy / name)
        if (project / PROJECT_FOLDER / "skills").is_dir():
            shutil.copytree(project / PROJECT_FOLDER / "skills", copy / PROJECT_FOLDER / "skills", dirs_exist_ok=True)
        (copy / PROJECT_FOLDER / "settings.toml").unlink(missing_ok=True)
    commit_as_new_repository(copy, "Rehearse")


def _answers(team: Team, given: Given) -> Given:
    """A wait step with no outcome takes the shortest way to an end, but overrules no flag that an outcome sets."""
    graph = Graph(team)
    scripted = [outcome.flags or {} for node in team.nodes for outcome in node.script]
    decided = {name for flags in chain(scripted, *given.values()) for name in flags}
    return {
        step.id: [{name: value for name, value in way_out(graph, step).items() if name not in decided}]
        for step in graph.of_kind(NodeKind.WAIT)
    } | given


def _answer_all(client: Client, follower: Follower, given: Given) -> None:
    for _ in range(MAX_QUESTIONS):
        if not (question := follower.follow()["question"]):
            return
        answers = given.get(question["step"]) or [{}]
        flags = answers[min(follower.run["path"].count(question["step"]), len(answers)) - 1]
        answer = {"question": question["id"], "text": "yes", "flags": flags}
        try:
            client.post(run_path(follower.run["id"], "answer"), answer)
        except TeamrunError as refusal:
            say(str(refusal), "yellow", err=True)
            return


def rehearse(team: Team, project: Path | None, given: Given, *, run_checks: bool, as_json: bool) -> Json:
    """The run as it stood when it came to rest."""
    if project:
        read_conventions(team, project)  # so that a refusal names the project, not its copy
    client = Client()
    with tempfile.TemporaryDirectory(prefix="teamrun-rehearsal-") as folder:
        scratch = Path(folder).resolve()
        copy, file = scratch / "rehearsal", scratch / "team.json"
        _copy(project, team, copy)
        nodes = [
            _scripted(node, given.get(node.id, []), scratch, run_checks=run_checks)
            if node.kind is NodeKind.AGENT
            else node
            for node in team.nodes
        ]
        harmless = {"nodes": nodes, "budget": None, "on_end": OnEnd.WAIT, "block_unchanged_loops": False}
        file.write_text(team.model_copy(update=harmless).model_dump_json(exclude_defaults=True))
        launch = {"team": str(file), "folder": str(copy), "task": "A rehearsal", "provider": "scripted"}
        more = {"handoff": "auto", "env": shell_environment(), "triggeredBy": {"kind": "command-line"}}
        follower = Follower(client, client.post("/api/runs", launch | more), as_json=as_json, asks=False)
        try:
            _answer_all(client, follower, _answers(team, given))
        finally:
            client.post(run_path(follower.run["id"], "dismiss"))
            client.send("POST", "/api/projects/forget", {"path": str(copy)})
        return follower.run


def say_result(run: Json) -> None:
    say(f"Rehearsed {run['team']}: {' → '.join(run['path'])}", "bold")
    if question := run["question"]:
        say(f"It stopped at a question. Answer it with --outcome {question['step']}:FLAG=VALUE.", "yellow")
    elif stall := run["stalled"]:
        say(f"It stopped ({stall['reason']}): {stall['meaning']}", "yellow")
    else:
        say("It reached an end.", "green")
