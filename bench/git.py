"""What git adds to a hand-off, and what an own checkout costs. Run it with `python -m bench.git`."""

import json
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from teamrun.activities.git import diff, keep, own_checkout, snapshot
from tests.support.repositories import git, initialize, write

FILES = 20_000
ROUNDS = 7
PATCH_LIMIT = 20_000


def measure() -> dict:
    """Seconds of wall time. Hand-offs are medians, each after a step that edited ten files."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = _repository(Path(folder, "small"), 50), _repository(Path(folder, "large"), FILES)
        results = {"Git in a hand-off, 50 files (s)": _hand_off(small), "The same, 20,000 files (s)": _hand_off(large)}
        results |= _checkouts(large)
        _edit(large, range(0, FILES, 10), "dirty")
        write(large, {f"untracked/{number // 100}/{number}.py": f"new {number}\n" * 40 for number in range(2000)})
        results["The first snapshot with 4,000 of them dirty or untracked (s)"] = _seconds(snapshot, large)
        results["A hand-off after that (s)"] = _hand_off(large)
    return {name: round(value, 3) for name, value in results.items()}


def _repository(folder, files):
    root = initialize(folder)
    _edit(root, range(files), "committed")
    git(root, "add", "--all")
    git(root, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Start")
    git(root, "gc", "--quiet")
    return root


def _edit(root, numbers, text):
    write(root, {f"src/{n // 1000}/{n // 50}/{n}.py": f"{text} {n}\n" * 40 for n in numbers})


def _seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def _hand_off(root):
    baseline = snapshot(root)

    def hand_off():
        now = snapshot(root)
        diff(root, baseline, now, PATCH_LIMIT)
        keep("bench", now)

    times = []
    for number in range(ROUNDS):
        _edit(root, range(10), f"step {number}")
        times.append(_seconds(hand_off))
    return statistics.median(times)


def _checkouts(root):
    making, refreshing, cut = [], [], partial(own_checkout, folder=str(root.parent / "worktrees"))
    for run in ("a", "b", "c"):
        making.append(_seconds(cut, run, "qa", snapshot(root)))
        _edit(root, range(0, FILES, FILES // 100), f"cycle {run}")
        refreshing.append(_seconds(cut, run, "qa", snapshot(root)))
    make, refresh = statistics.median(making), statistics.median(refreshing)
    return {"Making an own checkout (s)": make, "Refreshing it (s)": refresh, "Refreshing over making": refresh / make}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
