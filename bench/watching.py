"""What watched pull requests cost while nothing happens on them. WATCHED=5 tries it at a small size."""

import os
import tempfile
import time
from pathlib import Path

from bench._readings import cpu_seconds
from teamrun.domain.run.flow.watching import LONGEST_PAUSE
from tests.support.hub import Hub
from tests.support.product import Product, chain, new_project, step, until

WATCHED = int(os.environ.get("WATCHED", "100"))
LOOKS = 3
"""Of each, while it is measured. The first pause is made short for that."""


def measure() -> dict:
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user")) as product:
        project = new_project(Path(folder, "project"))
        hub, definition = Hub(Path(folder, "hub"), project), chain(step("dev", {"run": "touch new"}), onEnd="watch")
        runs = []
        for _ in range(WATCHED):
            runs.append(run := product.start(definition, project, env=hub.env))
            run.wait()
        product.configure({"watchSeconds": 2})
        until(lambda: all("draft" in run.get()["pullRequest"]["waitsFor"] for run in runs), "the first looks", 600)
        asked, before = len(hub.requests), cpu_seconds(product)
        while len(hub.requests) < asked + LOOKS * WATCHED:
            time.sleep(0.5)
        each = (cpu_seconds(product) - before) / (len(hub.requests) - asked)
        consoles = sum(len(run.processes()) for run in runs)
    return {
        "CPU for one look that finds nothing, with gh and Temporal (ms)": round(1000 * each),
        "So for 100 quiet pull requests (% of a core)": round(100 * 100 * each / LONGEST_PAUSE.total_seconds(), 2),
        f"Processes held by {WATCHED} watched runs": consoles,
    }
