"""A run of 2,000 hand-offs between scripted agents, with numbered signals sent all the while.

`python -m bench.long_run [HAND_OFFS]`. A hand-off is the time from one agent's brief to the next agent's. The
machine's speed drifts, so the run's last hundred take turns with the first hundred of a run in a fresh home.
"""

import itertools
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench._readings import look_up, steps_entered
from tests.support.product import Product, new_project, step, team

COMPARED = 100
TURN = 20
SIGNAL_SECONDS = 0.25


def executions(run):
    """How often the run's workflow has begun."""
    return look_up(run, "select epoch from runs where id = ?")


def _team(cycles):
    qa = step("qa", {"flags": {"good": False}})
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"good": False}), ("qa", "end", {"good": True})]
    return team([step("dev", {"run": "echo $$ > app.txt"}), qa], edges, mode="team", maxCycles=cycles)


class _Runner:
    """A run in a home of its own, which goes on only when it is its turn."""

    def __init__(self, product, cycles):
        self._cycles = cycles
        self.run = product.start(_team(cycles), new_project(product.folder / "project"))
        self.run.steer("pause")
        self.signals = 0
        self._timed = []

    def advance(self, steps):
        """Each signal adds one cycle, so the run's ceiling counts those that took effect."""
        goal = steps_entered(self.run) + steps
        self.run.steer("resume")
        while steps_entered(self.run) < goal:
            time.sleep(SIGNAL_SECONDS)
            self.signals += 1
            assert self.run.steer("add-cycles", id=f"signal-{self.signals}", count=1)["moving"], self.run.story()
        self.run.steer("pause")

    def time(self, steps):
        first = steps_entered(self.run)
        self.advance(steps)
        self._timed.append(slice(first, steps_entered(self.run)))

    def finish(self):
        """The median time of the timed steps, in ms, and the signals that took effect."""
        view, heard = self.run.steer("cancel"), self.run.acts("hear")
        steps = [act["step"] for act in heard]
        assert steps == view["path"][: len(steps)] == (["dev", "qa"] * len(steps))[: len(steps)], self.run.story()
        gaps = [b["at"] - a["at"] for turn in self._timed for a, b in itertools.pairwise(heard[turn])]
        return round(1000 * statistics.median(gaps)), view["maxCycles"] - self._cycles


def measure(hand_offs=2000) -> dict:
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(Path(folder, "old")) as old_home,
        Product(Path(folder, "new")) as new_home,
    ):
        old = _Runner(old_home, hand_offs // 2)
        old.advance(hand_offs - COMPARED)
        new = _Runner(new_home, hand_offs // 2)
        for _ in range(COMPARED // TURN):
            new.time(TURN)
            old.time(TURN)
        (first, _), (last, counted) = new.finish(), old.finish()
        return {
            "Hand-offs": steps_entered(old.run) - 1,
            "A scripted step with its hand-off, first hundred (ms)": first,
            "The same, last hundred (ms)": last,
            "Workflow executions": executions(old.run),
            "Signals sent": old.signals,
            "Signals counted": counted,
        }


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=2))
