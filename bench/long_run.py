"""A run of 2,000 hand-offs between scripted agents, with numbered signals sent all the while.

`python -m bench.long_run [HAND_OFFS]`. A hand-off is the time from one agent's brief to the next agent's.
"""

import itertools
import json
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil

from tests.support.product import Product, new_project, step, team

COMPARED = 100
SIGNAL_SECONDS = 0.25


def executions(run):
    """How often its workflow has begun."""
    with closing(sqlite3.connect(run.product.home.private / "history.db")) as history:
        return history.execute("select epoch from runs where id = ?", [run.id]).fetchone()[0]


def _team(cycles):
    qa = step("qa", {"flags": {"good": False}})
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"good": False}), ("qa", "end", {"good": True})]
    return team([step("dev", {"run": "echo $$ > app.txt"}), qa], edges, mode="team", maxCycles=cycles)


def _signal_until(run, over):
    """Each adds one cycle, so the run's ceiling counts those that took effect."""
    sent = 0
    while not over.wait(SIGNAL_SECONDS):
        sent += 1
        run.steer("add-cycles", id=f"signal-{sent}", count=1)
    return sent


def _cpu_seconds(daemons):
    return sum(sum(daemon.cpu_times()[:4]) for daemon in daemons)


def _follow(run, hand_offs):
    """The CPU that teamrun's own processes spend on a hand-off, at the start and at the end."""
    daemons, marks = [psutil.Process(run.product.pid(name)) for name in ("host", "service", "temporal")], []
    for goal in [*range(0, hand_offs - COMPARED, COMPARED), hand_offs - COMPARED, hand_offs]:
        while (done := len((view := run.get())["path"])) < goal:
            assert view["moving"], run.story()
            time.sleep(0.5)
        marks.append((done, _cpu_seconds(daemons)))
    return [(later[1] - earlier[1]) / (later[0] - earlier[0]) for earlier, later in (marks[:2], marks[-2:])]


def measure(hand_offs=2000) -> dict:
    cycles, over = hand_offs // 2, threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(Path(folder, "user")) as product,
        ThreadPoolExecutor() as pool,
    ):
        run = product.start(_team(cycles), new_project(Path(folder, "project")))
        sending = pool.submit(_signal_until, run, over)
        try:
            cpu = _follow(run, hand_offs + 1)
        finally:
            over.set()
        sent, view, heard = sending.result(), run.steer("cancel"), run.acts("hear")[:hand_offs]
        assert [act["step"] for act in heard] == view["path"][:hand_offs] == ["dev", "qa"] * cycles, run.story()
        gaps = [later["at"] - earlier["at"] for earlier, later in itertools.pairwise(heard)]
        return {
            "Hand-offs": hand_offs,
            "A scripted step with its hand-off, first hundred (ms)": round(1000 * statistics.median(gaps[:COMPARED])),
            "The same, last hundred (ms)": round(1000 * statistics.median(gaps[-COMPARED:])),
            "teamrun's CPU for each, first hundred (ms)": round(1000 * cpu[0]),
            "The same CPU, last hundred (ms)": round(1000 * cpu[1]),
            "Workflow executions": executions(run),
            "Signals sent": sent,
            "Signals counted": view["maxCycles"] - cycles,
        }


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=2))
