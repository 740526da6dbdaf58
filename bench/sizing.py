"""What a hand-off adds to Temporal and to the home, with the real Claude Code: a long run less a short one."""

import json
import sqlite3
import uuid
from contextlib import closing

import psutil

from bench.handoff import EDGES
from tests.support.playbook import Playbook, complete, real_rig, write
from tests.support.product import team
from tests.support.temporal import stock_cli

CYCLES = (2, 17)
EDITS_PER_STEP = 3


def _database_bytes(product):
    with closing(sqlite3.connect(product.home.history)) as database:
        return database.execute("select page_count * page_size from pragma_page_count, pragma_page_size").fetchone()[0]


def _executions(env, workflow):
    """The workflow continues as new, so it has several."""
    which = ["-w", workflow]
    while True:
        yield json.loads(stock_cli(env, "workflow", "describe", *which, "-o", "json").stdout)["workflowExecutionInfo"]
        first = json.loads(stock_cli(env, "workflow", "show", *which, "-o", "json").stdout)["events"][0]
        if not (earlier := first["workflowExecutionStartedEventAttributes"].get("continuedExecutionRunId")):
            return
        which = ["-w", workflow, "-r", earlier]


def _cost(product, project, cycles):
    def moves(step, cycle):
        edits = [write(project / f"{uuid.uuid4().hex}.txt", "a change\n") for _ in range(EDITS_PER_STEP)]
        return [*edits, complete(**{"qaPassed": cycle == cycles} if step == "qa" else {})]

    product.model.script = Playbook(moves)
    env = {"TEMPORAL_ADDRESS": product.get("/api/status")["temporal"]["address"], "HOME": "/nonexistent"}
    server = psutil.Process(product.pid("temporal"))
    cpu, stored = sum(server.cpu_times()[:2]), _database_bytes(product)
    steps = [{"id": name, "provider": "claude"} for name in ("dev", "qa")]
    run = product.start(team(steps, EDGES, mode="team", maxCycles=cycles), project)
    assert len(run.wait()["path"]) == 2 * cycles, run.story()
    cpu = sum(server.cpu_times()[:2]) - cpu
    executions = list(_executions(env, run.get()["workflowId"]))
    run.steer("finish")
    return {
        "Temporal events": sum(int(info["historyLength"]) for info in executions),
        "Temporal state transitions": sum(int(info["stateTransitionCount"]) for info in executions),
        "Temporal history (kB)": sum(int(info["historySizeBytes"]) for info in executions) / 1000,
        "Temporal CPU (ms)": cpu * 1000,
        "History database (kB)": (_database_bytes(product) - stored) / 1000,
    }


def measure():
    with real_rig() as (product, project):
        short, long = (_cost(product, project, cycles) for cycles in CYCLES)
    hand_offs = 2 * (CYCLES[1] - CYCLES[0])
    return {f"{name} per hand-off": round((long[name] - short[name]) / hand_offs, 1) for name in long}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
