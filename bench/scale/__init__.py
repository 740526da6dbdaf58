"""Every command, route and tool, in a home of usual size and in one that holds ten times as much.

`python -m bench.scale [PART...]` prints a summary, and `--all` every row too. Growth is judged by CPU time, of the
caller, the service and the page together, which a busy machine disturbs less than it does the clock.
"""

import tempfile
import time
from pathlib import Path

from bench.scale import backlog, libraries, machines, morning, reviewing, runs, service, setting_up, splitting
from bench.scale.home import TIMES, filled_home
from bench.scale.inventory import LEFT_OUT, everything
from bench.scale.stopwatch import Stopwatch

PARTS = {
    part.__name__.rpartition(".")[2]: part.tour
    for part in (setting_up, morning, splitting, reviewing, runs, libraries, backlog, machines, service)
}
"""In the order in which they run. The last stops the service."""
SHOWN = 6
HEADLINE = (
    "teamrun runs",
    "teamrun show",
    "teamrun --help",
    "teamrun digest",
    "teamrun digest of all time",
    "teamrun stats",
)


def _time_all(parts, times):
    seconds, began = {}, time.monotonic()
    with tempfile.TemporaryDirectory() as folder, filled_home(Path(folder), times) as home:
        watch = Stopwatch(home)
        with watch.serving():
            for name in (name for name in PARTS if name in parts):
                PARTS[name](watch, home)
                seconds[name] = time.monotonic() - began - sum(seconds.values())
    took = ", ".join(f"{name} {spent:.0f}" for name, spent in seconds.items())
    return watch.timings, home.figures | {f"Seconds that the parts took, at {times} times the usual size": took}


def _row(usual, large):
    return f"{usual.ms:.0f} and {large.ms:.0f} ms, CPU x{large.growth_from(usual):.1f}"


def measure(parts=PARTS, *, every_row=False):
    (usual, usual_figures), (large, large_figures) = _time_all(parts, 1), _time_all(parts, TIMES)

    def worst(title, key, names=large):
        return {f"{title}: {name}": _row(usual[name], large[name]) for name in sorted(names, key=key)[::-1][:SHOWN]}

    def growth(name):
        return large[name].growth_from(usual[name])

    untimed = everything() - {timing.subject for timing in large.values()}
    figures = {"Commands, routes, WebSockets and tools timed": f"{len(everything() - untimed)} of {len(everything())}"}
    figures |= {f"`{name}`, usual and ten times": _row(usual[name], large[name]) for name in HEADLINE if name in large}
    figures |= usual_figures | large_figures
    figures |= worst("Slowest", lambda name: large[name].ms)
    figures |= worst("Most growth, should not grow", growth, [name for name in large if not large[name].linear])
    figures |= worst("Most growth, linear work", growth, [name for name in large if large[name].linear])
    if set(parts) == set(PARTS):
        for why, names in LEFT_OUT.items():
            figures[f"Left out, {why}"] = ", ".join(name for name in names if name in untimed)
        figures["Left out for no reason"] = ", ".join(sorted(untimed.difference(*LEFT_OUT.values()))) or "none"
    for name, timing in large.items() if every_row else ():
        more = f"({usual[name].cpu_ms:.0f} and {timing.cpu_ms:.0f} ms)"
        figures[f"{name}{' (linear)' * timing.linear}"] = f"{_row(usual[name], timing)} {more}"
    return figures
