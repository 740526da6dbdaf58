"""A team in which every step has a role, and so an agent, of its own.

The machine's speed drifts, so the last steps of one run take turns with early steps of a run in another home.
"""

import tempfile
import time
from pathlib import Path

from bench._readings import cpu_seconds, steps_entered
from tests.support.product import Product, chain, new_project, step

ROLES = 200
TURNS, TURN = 4, 8
FIRST = 15
"""By then each new console closes an old one, as it does at the end."""
LAST = 10
"""Left over, since a turn may take a step or two more."""


def _take(run, steps):
    """And pause. Returns how many it took, and their CPU."""
    first, spent = steps_entered(run), cpu_seconds(run.product)
    run.steer("resume")
    while steps_entered(run) < first + steps:
        time.sleep(0.02)
    run.steer("pause")
    return steps_entered(run) - first, cpu_seconds(run.product) - spent


def _run_until(product, entered):
    team = chain(*(step(f"s{number}") for number in range(ROLES)), mode="team")
    run = product.start(team, new_project(product.folder / "project"))
    run.steer("pause")
    _take(run, entered - steps_entered(run))
    return run


def _cpu_ms(turns):
    steps, cpu = map(sum, zip(*turns, strict=True))
    return round(1000 * cpu / steps)


def measure():
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(Path(folder, "old")) as old_home,
        Product(Path(folder, "new")) as new_home,
    ):
        old, new = _run_until(old_home, ROLES - LAST - TURNS * TURN), _run_until(new_home, FIRST)
        early, late = map(_cpu_ms, zip(*((_take(new, TURN), _take(old, TURN)) for _ in range(TURNS)), strict=True))
    return {f"CPU for a step and its agent among {ROLES} roles, early and late": f"{early} and {late} ms"}
