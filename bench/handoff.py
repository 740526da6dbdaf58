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
ROUNDS = 4
THOUGHT_SECONDS = 0.5
VISITS = [(step, cycle) for cycle in range(1, CYCLES + 1) for step in ("dev", "qa")]


def _team(mode):
    steps = [{"id": "dev", "provider": "claude"}, {"id": "qa", "provider": "claude", "readOnly": mode == "team"}]
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"qaPassed": False}), ("qa", "end", {"qaPassed": True})]
    return team(steps, edges, mode=mode)


def _gaps(playbook, completing_move):
    return [
        playbook.requests[later][0].at - playbook.replied_at[earlier][completing_move(earlier[0])]
        for earlier, later in itertools.pairwise(VISITS)
    ]


def _moves(project, step, last, thought):
    edit = write(project / f"{uuid.uuid4().hex}.txt", "a change for QA to read\n")
    return [edit] * (step == "dev") + [after(thought, last)]


def _time_teamrun(product, project, mode, thought=THOUGHT_SECONDS):
    def moves(step, cycle):
        return _moves(project, step, complete(**{"qaPassed": cycle == CYCLES} if step == "qa" else {}), thought)

    product.model.script = playbook = Playbook(moves)
    run = product.start(_team(mode), project)
    assert run.wait()["path"] == [step for step, _ in VISITS], run.story()
    run.steer("finish")
    return _gaps(playbook, lambda step: 1 if step == "dev" else 0)


def _time_loop(product, project, thought=THOUGHT_SECONDS):
    """Here the reply that completes a step is the model's last text."""
    product.model.script = playbook = Playbook(lambda step, _: _moves(project, step, say(), thought))
    conversations = {}
    for step, cycle in VISITS:
        resume = ["--resume", conversations[step]] if step in conversations else []
        command = ["claude", "-p", "--permission-mode=acceptEdits", "--output-format=json", *resume]
        brief = f"Do your part (step {step}, cycle {cycle} of {CYCLES})."
        done = subprocess.run(
            command, input=brief.encode(), cwd=project, env=product.env, capture_output=True, check=True
        )
        conversations[step] = json.loads(done.stdout)["session_id"]
    return _gaps(playbook, lambda step: 1 if step == "dev" else 0)


def measure(rounds=ROUNDS):
    gaps = {"team": [], "relay": [], "loop": []}
    with tempfile.TemporaryDirectory() as folder:
        project = new_project(Path(folder, "project"))
        with real_product(Path(folder, "user"), None, [project]) as product:
            for _ in range(rounds):
                gaps["team"] += _time_teamrun(product, project, "team")
                gaps["loop"] += _time_loop(product, project)
                gaps["relay"] += _time_teamrun(product, project, "relay")
    median = {name: statistics.median(times) for name, times in gaps.items()}
    return {
        "Hand-off, team mode (s)": round(median["team"], 3),
        "Hand-off, relay mode (s)": round(median["relay"], 3),
        "Hand-off, a `claude -p --resume` loop (s)": round(median["loop"], 3),
        "Team mode over the loop": round(median["team"] / median["loop"], 2),
        "Relay mode over the loop": round(median["relay"] / median["loop"], 2),
        "Each hand-off of the last team run (s)": [round(gap, 3) for gap in gaps["team"][1 - len(VISITS) :]],
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
