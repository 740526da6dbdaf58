"""A hand-off with the real Claude Code: from the model reply that completes a step to the next step's first request.

For comparison, it also times what a shell script would do: `claude -p --resume` for each step in turn.
"""

import itertools
import json
import statistics
import subprocess
import uuid

from tests.support.playbook import Playbook, after, complete, real_rig, say, write
from tests.support.product import team

CYCLES = 3
ROUNDS = 4
THOUGHT_SECONDS = 0.5
"""The model takes this long over a step's last reply, for the loop too. It is outside the time that is measured."""
VISITS = [(name, cycle) for cycle in range(1, CYCLES + 1) for name in ("dev", "qa")]
EDGES = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"qaPassed": False}), ("qa", "end", {"qaPassed": True})]


def dev_and_qa(mode, *, relaunch=False):
    """The team that is timed. In relay mode a read-only QA would take a relaunch."""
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


def moves_of(project, name, last, thought=THOUGHT_SECONDS):
    edit = write(project / f"{uuid.uuid4().hex}.txt", "a change for QA to read\n")
    return [edit] * (name == "dev") + [after(thought, last)]


def _time_teamrun(product, project, mode, *, relaunch=False):
    def moves(name, cycle):
        return moves_of(project, name, complete(**{"qaPassed": cycle == CYCLES} if name == "qa" else {}))

    product.model.script = playbook = Playbook(moves)
    run = product.start(dev_and_qa(mode, relaunch=relaunch), project)
    assert run.wait()["path"] == [name for name, _ in VISITS], run.story()
    run.steer("finish")
    return gaps_of(playbook)


def time_loop(product, project):
    """Here the reply that completes a step is the model's last text."""
    product.model.script = playbook = Playbook(lambda name, _: moves_of(project, name, say()))
    conversations = {}
    for name, cycle in VISITS:
        resume = ["--resume", conversations[name]] if name in conversations else []
        command = ["claude", "-p", "--permission-mode=acceptEdits", "--output-format=json", *resume]
        done = subprocess.run(
            command, input=brief(name, cycle).encode(), cwd=project, env=product.env, capture_output=True, check=True
        )
        conversations[name] = json.loads(done.stdout)["session_id"]
    return gaps_of(playbook)


def measure(rounds=ROUNDS):
    timings = {
        "Team mode (s)": lambda *rig: _time_teamrun(*rig, "team"),
        "Relay mode (s)": lambda *rig: _time_teamrun(*rig, "relay"),
        "Relay mode with a relaunch (s)": lambda *rig: _time_teamrun(*rig, "relay", relaunch=True),
        "A `claude -p --resume` loop (s)": time_loop,
    }
    gaps = {label: [] for label in timings}
    with real_rig() as (product, project):
        for _ in range(rounds):
            for label, timing in timings.items():
                gaps[label] += timing(product, project)
    return {label: round(statistics.median(times), 3) for label, times in gaps.items()}
