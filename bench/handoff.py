"""A hand-off with the real Claude Code: from the model reply that completes a step to the next step's first request.

The yardstick is what a shell script would do: `claude -p --resume` for each step in turn, against the same model.
"""

import itertools
import json
import statistics
import subprocess
import uuid

from bench._lone_cli import time_parts
from bench._readings import hand_off_seconds
from tests.support.playbook import Playbook, after, complete, real_rig, say, write
from tests.support.product import step, team

CYCLES = 3
ROUNDS = 8
THOUGHT_SECONDS = 0.5
"""The model takes this long over a step's last reply, for the loop too. It is outside the time that is measured."""
VISITS = [(name, cycle) for cycle in range(1, CYCLES + 1) for name in ("dev", "qa")]
EDGES = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"qaPassed": False}), ("qa", "end", {"qaPassed": True})]


def dev_and_qa(mode, *, relaunch=False):
    """In relay mode a read-only QA would take a relaunch."""
    qa = {"id": "qa", "provider": "claude", "readOnly": mode == "team" or relaunch}
    return team([{"id": "dev", "provider": "claude"}, qa], EDGES, mode=mode)


def brief(name, cycle):
    return f"Do your part (step {name}, cycle {cycle} of {CYCLES})."


def gaps_of(playbook):
    """Dev completes with its second reply, after its edit, and QA with its first."""
    return [
        playbook.requests[later][0].at - playbook.replied_at[earlier][1 if earlier[0] == "dev" else 0]
        for earlier, later in itertools.pairwise(VISITS)
    ]


def moves_of(project, name, last, thought):
    edit = write(project / f"{uuid.uuid4().hex}.txt", "a change for QA to read\n")
    return [edit] * (name == "dev") + [after(thought, last)]


def _play(product, project, definition):
    run = product.start(definition, project)
    assert run.wait()["path"] == [name for name, _ in VISITS], run.story()
    run.steer("finish")
    return run


def _time_teamrun(product, project, mode, thought=THOUGHT_SECONDS, *, relaunch=False):
    def moves(name, cycle):
        return moves_of(project, name, complete(**{"qaPassed": cycle == CYCLES} if name == "qa" else {}), thought)

    product.model.script = playbook = Playbook(moves)
    _play(product, project, dev_and_qa(mode, relaunch=relaunch))
    return gaps_of(playbook)


def time_loop(product, project, thought=THOUGHT_SECONDS):
    """Here the reply that completes a step is the model's last text."""
    product.model.script = playbook = Playbook(lambda name, _: moves_of(project, name, say(), thought))
    conversations = {}
    for name, cycle in VISITS:
        resume = ["--resume", conversations[name]] if name in conversations else []
        command = ["claude", "-p", "--permission-mode=acceptEdits", "--output-format=json", *resume]
        done = subprocess.run(
            command, input=brief(name, cycle).encode(), cwd=project, env=product.env, capture_output=True, check=True
        )
        conversations[name] = json.loads(done.stdout)["session_id"]
    return gaps_of(playbook)


def _time_own_share(product, project):
    """With scripted agents: from just before one calls team_complete_step to when the next has read its brief."""
    dev = step("dev", {"seconds": THOUGHT_SECONDS / 2, "run": "echo $$ > app.txt; sleep 0.1"})
    verdicts = ({"seconds": THOUGHT_SECONDS / 2, "flags": {"qaPassed": last}} for last in (False, False, True))
    run = _play(product, project, team([dev, step("qa", *verdicts, readOnly=True)], EDGES, mode="team"))
    return hand_off_seconds(run)


def measure(rounds=ROUNDS):
    timings = {
        "team": lambda *rig: _time_teamrun(*rig, "team"),
        "loop": time_loop,
        "relay": lambda *rig: _time_teamrun(*rig, "relay"),
        "own": _time_own_share,
        "rushed": lambda *rig: _time_teamrun(*rig, "team", thought=0),
        "relaunch": lambda *rig: _time_teamrun(*rig, "relay", relaunch=True),
    }
    taken = {name: [] for name in timings}
    alone = []
    with real_rig() as (product, project):
        for _ in range(rounds):
            for name, timing in timings.items():
                taken[name].append(timing(product, project))
            alone.append(time_parts(product, project, THOUGHT_SECONDS))
    gaps = {name: list(itertools.chain(*each)) for name, each in taken.items()}
    loop = statistics.median(gaps["loop"])

    def beside_the_loop(times):
        return f"{statistics.median(times):.3f}; {statistics.median(times) / loop:.2f}"

    def floor(*names):
        return [sum(parts[name] for name in names) for parts in alone]

    def spread(times):
        return f"{statistics.median(times):.3f}; {statistics.quantiles(times, n=20, method='inclusive')[-1]:.3f}"

    return {
        "A `claude -p --resume` loop (s)": round(loop, 3),
        "Team mode (s; over the loop)": beside_the_loop(gaps["team"]),
        "Of those, the first to a role (s; over the loop)": beside_the_loop([each[0] for each in taken["team"]]),
        "Team mode, with a model that takes no time (s; over the loop)": beside_the_loop(gaps["rushed"]),
        "Relay mode (s; over the loop)": beside_the_loop(gaps["relay"]),
        "Relay mode with a relaunch (s)": round(statistics.median(gaps["relaunch"]), 3),
        "teamrun's own share, with scripted agents (s: median; p95)": spread(gaps["own"]),
        **{f"Claude Code alone: {name} (s)": round(statistics.median(floor(name)), 3) for name in alone[0]},
        "Its floor in team mode (s; over the loop)": beside_the_loop(floor("call", "prompt after a rest")),
        "Its floor for the first to a role (s; over the loop)": beside_the_loop(floor("call", "first prompt")),
        "Its floor in relay mode (s; over the loop)": beside_the_loop(floor("call", "end of turn", "prompt at once")),
        "Its floor with a relaunch (s)": round(statistics.median(floor("call", "end of turn", "exit", "start")), 3),
    }
