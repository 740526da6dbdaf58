"""What watched pull requests cost while nothing happens on them."""

import tempfile
import time
from datetime import timedelta
from pathlib import Path

from bench._readings import cpu_seconds
from teamrun.domain.run.flow.watching import LONGEST_PAUSE, QUIET_PER_PAUSE
from tests.support.hub import Hub
from tests.support.product import Product, chain, new_project, step, until

WATCHED = 10
LOOKS = 5
"""Of each, while it is measured. The first pause is made short for that."""


def watch_pull_requests(product, folder, count):
    project = new_project(folder / "watched")
    hub, definition = Hub(folder / "hub", project), chain(step("dev", {"run": "touch new"}), onEnd="watch")
    runs = []
    for _ in range(count):
        runs.append(run := product.start(definition, project, env=hub.env))
        assert run.wait()["pullRequest"], run.story()
    return hub, runs


def measure() -> dict:
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user"), {"watchSeconds": 2}) as product:
        hub, runs = watch_pull_requests(product, Path(folder), WATCHED)
        until(lambda: all("draft" in run.get()["pullRequest"]["waitsFor"] for run in runs), "the first looks", 600)
        asked, before = len(hub.requests), cpu_seconds(product)
        while len(hub.requests) < asked + LOOKS * WATCHED:
            time.sleep(0.5)
        each = (cpu_seconds(product) - before) / (len(hub.requests) - asked)
        consoles = sum(len(run.processes()) for run in runs)
    return {
        "CPU for one look that finds nothing, with gh and Temporal (ms)": round(1000 * each),
        **{
            f"So for 100 pull requests that have been quiet for {quiet} (% of a core)": round(
                100 * 100 * each / min(quiet / QUIET_PER_PAUSE, LONGEST_PAUSE).total_seconds(), 2
            )
            for quiet in (timedelta(minutes=10), timedelta(hours=1), timedelta(hours=5))
        },
        f"Processes held by {WATCHED} watched runs": consoles,
    }
