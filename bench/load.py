"""Many runs on one machine: fifty at work, and a thousand that wait for an answer.

`python -m bench.load [crowd|burst|parked]`. Agents are scripted. Memory is the plain sum of what the host, the service
and Temporal hold resident.
"""

import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench._readings import cpu_seconds, hand_off_seconds, resident_mb, seconds
from bench.watching import watch_pull_requests
from teamrun.domain.run.flow.watching import LONGEST_PAUSE
from tests.support.product import Product, chain, new_project, step, team

CROWD = 50
CYCLES = 2
WORK_SECONDS = (5, 15)
"""What an agent spends on a step, drawn evenly. A real one takes minutes, so this is several times the load."""
PARKED = 1000
VETERAN_CYCLES = 20
ANSWERS = 9
SETTLE_SECONDS = 40
IDLE_SECONDS = 30
ASK = {"id": "ask", "kind": "wait", "question": "Go on?"}


def _loop(works, before=(), after=()):
    """Dev edits a file and QA sends it back, until the times in `works` are used up. Other steps stand in line."""
    dev = [{"seconds": work, "run": "echo $$ > app.txt"} for work in works[::2]]
    qa = [{"seconds": work, "flags": {"good": n == len(dev)}} for n, work in enumerate(works[1::2], 1)]
    nodes = [*before, step("dev", *dev), step("qa", *qa), *after]
    line = itertools.pairwise(["start", *(node["id"] for node in nodes), "end"])
    edges = [(*edge, {"good": True}) if edge[0] == "qa" else edge for edge in line]
    return team(nodes, [*edges, ("qa", "dev", {"good": False})], mode="team", maxCycles=len(dev))


def _assert_whole(run):
    steps = ["dev", "qa"] * CYCLES
    assert run.wait()["path"] == ["ask", *steps], run.story()
    for did in ("hear", "work"):
        assert [act["step"] for act in run.acts(did)] == steps, run.story()


def _crowd(product, project, work):
    """Each run has a worktree of its own. They are let go together, once all have been started."""
    draw = random.Random(1)
    teams = [_loop([draw.uniform(*work) for _ in range(2 * CYCLES)], before=[ASK]) for _ in range(CROWD)]
    runs = [product.start(each, project, workspace="worktree") for each in teams]
    for run in runs:
        run.wait()
    began = time.time()
    with ThreadPoolExecutor(CROWD) as pool:
        list(pool.map(lambda run: run.steer("answer", text="Yes"), runs))
    for run in runs:
        _assert_whole(run)
    times = [each for run in runs for each in hand_off_seconds(run)]
    starts, ends = ([run.acts()[at]["at"] - began for run in runs] for at in (0, -1))
    return {
        "hand-offs, none lost or repeated": len(times),
        "median (s)": round(statistics.median(times), 3),
        "p95 (s)": round(statistics.quantiles(times, n=20)[-1], 3),
        "until the median run's first brief; the last's (s)": f"{statistics.median(starts):.1f}; {max(starts):.1f}",
        "until the median run's end; the last's (s)": f"{statistics.median(ends):.1f}; {max(ends):.1f}",
    }


def crowd(work=WORK_SECONDS, steps="steps of 5 to 15 s"):
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user"), {"maxAgents": 2 * CROWD}) as product:
        project = new_project(Path(folder, "project"))
        return {f"{CROWD} runs, {steps}: {label}": figure for label, figure in _crowd(product, project, work).items()}


def burst():
    return crowd((0, 0), "steps of no time")


def _answer_seconds(runs):
    """The median time from an answer until the run has moved on to its next question."""

    def answer(run):
        if run.steer("answer", text="Yes")["path"][-1] != "again":
            run.until(lambda now: now["path"][-1] == "again")

    return round(statistics.median(seconds(answer, run) for run in runs), 3)


def _at_rest(product):
    time.sleep(SETTLE_SECONDS)
    spent = cpu_seconds(product)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(product) - spent) / IDLE_SECONDS
    return {"CPU (% of a core)": round(100 * share, 2), "resident (MB)": resident_mb(product)}


def parked(count=PARKED):
    """The oldest have worked before they asked, and have long since left the worker's cache.

    A tenth watch a pull request. No look falls into the time measured: `watching` gives the cost of those.
    """
    questions, settings = [ASK, ASK | {"id": "again"}], {"watchSeconds": LONGEST_PAUSE.total_seconds()}
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user"), settings) as product:
        project = new_project(Path(folder, "project"))

        def park(definition):
            run = product.start(definition, project, workspace="share")
            run.wait()
            return run

        veterans = [park(_loop([0] * 2 * cycles, after=questions)) for cycles in (VETERAN_CYCLES // 2, VETERAN_CYCLES)]
        _, watched = watch_pull_requests(product, Path(folder), count // 10)
        with ThreadPoolExecutor(4) as pool:
            runs = list(pool.map(park, [chain(*questions)] * (count - len(veterans) - len(watched))))
        figures = _at_rest(product) | {
            "an answer moves one of the newest (s)": _answer_seconds(runs[-ANSWERS:]),
            "one of the oldest (s)": _answer_seconds(runs[:ANSWERS]),
            f"one with {VETERAN_CYCLES} steps behind it (s)": _answer_seconds(veterans[:1]),
            f"one with {2 * VETERAN_CYCLES} steps behind it (s)": _answer_seconds(veterans[1:]),
            **{
                f"`teamrun {command}` (s)": round(
                    statistics.median(seconds(product.cli, command, cwd=project) for _ in range(3)), 2
                )
                for command in ("runs", "inbox")
            },
            "`teamrun restart` (s)": round(seconds(product.cli, "restart"), 2),
            "an answer straight after that (s)": _answer_seconds(runs[ANSWERS : ANSWERS + 1]),
        }
        assert len(product.get("/api/inbox")) >= count - len(watched)
        return {
            f"{count:,} parked runs, {len(watched)} of them watching: {label}": figure
            for label, figure in figures.items()
        }


def measure() -> dict:
    return crowd() | burst() | parked()


if __name__ == "__main__":
    part = {"crowd": crowd, "burst": burst, "parked": parked}[sys.argv[1]] if sys.argv[1:] else measure
    print(json.dumps(part(*map(int, sys.argv[2:])), indent=2))
