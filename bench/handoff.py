"""A hand-off with the real Claude Code: from the model reply that completes a step to the next step's first request.

The yardstick is what a shell script would do: `claude -p --resume` for each step in turn, against the same model.
"""

import itertools
import json
import statistics
import subprocess
import tempfile
import uuid
from pathlib import Path

from tests.support.playbook import Playbook, after, complete, real_product, say, write
from tests.support.product import new_project, team

CYCLES = 3
ROUNDS = 8
THOUGHT_SECONDS = 0.5
"""The model takes this long over a step's last reply, for the loop too. It is outside the time that is measured."""
LABELS = {"team": "Team mode", "relay": "Relay mode", "rushed": "Team mode, with a model that takes no time"}
VISITS = [(step, cycle) for cycle in range(1, CYCLES + 1) for step in ("dev", "qa")]


def dev_and_qa(mode):
    steps = [{"id": "dev", "provider": "claude"}, {"id": "qa", "provider": "claude", "readOnly": mode == "team"}]
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"qaPassed": False}), ("qa", "end", {"qaPassed": True})]
    return team(steps, edges, mode=mode)


def gaps_of(playbook, completing_move):
    return [
        playbook.requests[later][0].at - playbook.replied_at[earlier][completing_move(earlier[0])]
        for earlier, later in itertools.pairwise(VISITS)
    ]


def moves_of(project, step, last, thought):
    edit = write(project / f"{uuid.uuid4().hex}.txt", "a change for QA to read\n")
    return [edit] * (step == "dev") + [after(thought, last)]


def _time_teamrun(product, project, mode, thought=THOUGHT_SECONDS):
    def moves(step, cycle):
        return moves_of(project, step, complete(**{"qaPassed": cycle == CYCLES} if step == "qa" else {}), thought)

    product.model.script = playbook = Playbook(moves)
    run = product.start(dev_and_qa(mode), project)
    assert run.wait()["path"] == [step for step, _ in VISITS], run.story()
    run.steer("finish")
    return gaps_of(playbook, lambda step: 1 if step == "dev" else 0)


def time_loop(product, project, thought=THOUGHT_SECONDS):
    """Here the reply that completes a step is the model's last text."""
    product.model.script = playbook = Playbook(lambda step, _: moves_of(project, step, say(), thought))
    conversations = {}
    for step, cycle in VISITS:
        resume = ["--resume", conversations[step]] if step in conversations else []
        command = ["claude", "-p", "--permission-mode=acceptEdits", "--output-format=json", *resume]
        brief = f"Do your part (step {step}, cycle {cycle} of {CYCLES})."
        done = subprocess.run(
            command, input=brief.encode(), cwd=project, env=product.env, capture_output=True, check=True
        )
        conversations[step] = json.loads(done.stdout)["session_id"]
    return gaps_of(playbook, lambda step: 1 if step == "dev" else 0)


def measure(rounds=ROUNDS):
    timings = {
        "team": lambda *rig: _time_teamrun(*rig, "team"),
        "loop": time_loop,
        "relay": lambda *rig: _time_teamrun(*rig, "relay"),
        "rushed": lambda *rig: _time_teamrun(*rig, "team", thought=0),
    }
    gaps = {name: [] for name in timings}
    with tempfile.TemporaryDirectory() as folder:
        project = new_project(Path(folder, "project"))
        with real_product(Path(folder, "user"), None, [project]) as product:
            for _, name in itertools.product(range(rounds), timings):
                gaps[name] += timings[name](product, project)
    median = {name: statistics.median(times) for name, times in gaps.items()}
    return {
        "A `claude -p --resume` loop (s)": round(median["loop"], 3),
        **{
            f"{label} (s; over the loop)": f"{median[name]:.3f}; {median[name] / median['loop']:.2f}"
            for name, label in LABELS.items()
        },
        "The slowest hand-off in team mode (s)": round(max(gaps["team"]), 3),
    }
