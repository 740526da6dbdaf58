"""A team in which every step has a role, and so an agent, of its own."""

import tempfile
import time
from pathlib import Path

from bench._readings import cpu_seconds, steps_entered
from tests.support.product import Product, chain, new_project, step

ROLES = 200
COMPARED = 30
FIRST = 15
"""By then each new console closes an old one, as it does at the end."""


def _cpu_ms(run, first):
    marks = []
    for goal in (first, first + COMPARED):
        while (entered := steps_entered(run)) < goal:
            time.sleep(0.1)
        marks.append((entered, cpu_seconds(run.product)))
    (began, before), (ended, after) = marks
    return 1000 * (after - before) / (ended - began)


def measure():
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user")) as product:
        team = chain(*(step(f"s{number}") for number in range(ROLES)), mode="team")
        run = product.start(team, new_project(Path(folder, "project")))
        early, late = _cpu_ms(run, FIRST), _cpu_ms(run, ROLES - COMPARED)
    return {f"CPU for a step and its agent among {ROLES} roles, early and late": f"{early:.0f} and {late:.0f} ms"}
