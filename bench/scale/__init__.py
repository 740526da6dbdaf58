"""Every command, route and tool, in a home of usual size and in one that holds ten times as much.

`python -m bench.scale` prints a summary, and `python -m bench.scale --all` every row too. Growth is judged by CPU
time, of the caller and the service together, which a busy machine disturbs less than it does the clock.
"""

import tempfile
from pathlib import Path

from bench.scale import backlog, libraries, machines, page, runs, service
from bench.scale.home import TIMES, filled_home
from bench.scale.inventory import LEFT_OUT, everything
from bench.scale.stopwatch import Stopwatch

SHOWN = 4
HEADLINE = (
    "teamrun runs",
    "teamrun show",
    "teamrun --help",
    "teamrun digest",
    "teamrun digest of all time",
    "teamrun stats",
)


def _time_all(times):
    with tempfile.TemporaryDirectory() as folder, filled_home(Path(folder), times) as home:
        watch, figures = Stopwatch(home), dict(home.hand_offs)
        with watch.serving():
            runs.look(watch, home)
            runs.add_up(watch)
            figures |= page.open_screens(home) if times == TIMES else {}
            for tour in (runs.use_agent_tools, runs.steer, libraries.tour, backlog.tour, service.tour, machines.tour):
                tour(watch, home)
        service.stop_and_restore(watch, home)
    return watch.timings, figures


def _row(usual, large):
    return f"{usual.ms:.0f} and {large.ms:.0f} ms, CPU x{large.growth_from(usual):.1f}"


def measure(*, every_row=False):
    (usual, usual_figures), (large, large_figures) = _time_all(1), _time_all(TIMES)

    def worst(title, key, names=large):
        return {f"{title}: {name}": _row(usual[name], large[name]) for name in sorted(names, key=key)[::-1][:SHOWN]}

    def growth(name):
        return large[name].growth_from(usual[name])

    untimed = everything() - {timing.subject for timing in large.values()}
    figures = {"Commands, routes, WebSockets and tools timed": f"{len(everything() - untimed)} of {len(everything())}"}
    figures |= {f"`{name}`, usual and ten times": _row(usual[name], large[name]) for name in HEADLINE}
    figures |= usual_figures | large_figures
    figures |= worst("Slowest", lambda name: large[name].ms)
    figures |= worst("Most growth, should not grow", growth, [name for name in large if not large[name].linear])
    figures |= worst("Most growth, linear work", growth, [name for name in large if large[name].linear])
    for why, names in LEFT_OUT.items():
        figures[f"Left out, {why}"] = ", ".join(name for name in names if name in untimed)
    figures["Left out for no reason"] = ", ".join(sorted(untimed.difference(*LEFT_OUT.values()))) or "none"
    for name, timing in large.items() if every_row else ():
        more = f"({usual[name].cpu_ms:.0f} and {timing.cpu_ms:.0f} ms)"
        figures[f"{name}{' (linear)' * timing.linear}"] = f"{_row(usual[name], timing)} {more}"
    return figures
