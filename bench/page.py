"""How fast the page is, in Chromium against the real service. Run it with `python -m bench.page`."""

import json
import os
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import psutil
from playwright.sync_api import expect

from tests.page.browser import chromium, expect_status, visit
from tests.support.product import Product, chain, new_project, step

PAST_RUNS = 5000
FLOOD_BYTES = 50_000_000
BURSTS = 5
QUIET_SECONDS = 2.5
AFTERMATH_MILLISECONDS = 300
"""The page still draws the end of a burst, so this counts as neither quiet nor flooded."""

_NEXT_CHANGE = """(element) => { window.changed = new Promise((done) => new MutationObserver(() => done(Date.now()))
  .observe(element, {attributes: true})) }"""
_NEXT_ECHO = """(rows) => { window.echoed = new Promise((done) => {
  const before = rows.textContent.trim();
  addEventListener("keydown", ({timeStamp}) => new MutationObserver((_, observer) => {
    if (rows.textContent.trim() !== before) observer.disconnect(), done(performance.now() - timeStamp);
  }).observe(rows, {childList: true, subtree: true}), {once: true, capture: true});
}) }"""
_FIRST_ROW = """window.listed = new Promise((done) => new MutationObserver(() => document.querySelector("[data-run]") &&
  requestAnimationFrame(() => done(performance.now()))).observe(document, {childList: true, subtree: true}))"""


def _change(page, run, action):
    """Milliseconds from the time that the workflow gives the change to the page's new status."""
    page.locator("main > .bar [data-status]").evaluate(_NEXT_CHANGE)
    run.steer(action)
    shown = page.evaluate("window.changed")
    page.wait_for_timeout(400)
    return shown - datetime.fromisoformat(run.timeline()[-1]["at"]).timestamp() * 1000


def _echo(page):
    page.locator(".xterm-rows").first.evaluate(_NEXT_ECHO)
    page.keyboard.press("x")
    return page.evaluate("window.echoed")


@dataclass
class _Phase:
    """Readings under one condition. Taking them costs CPU too, so it is done alike with and without the flood."""

    spans: list = field(default_factory=list)
    echoes: list = field(default_factory=list)
    memory: list = field(default_factory=list)
    heap: float = 0

    def watch(self, page, daemons, over):
        began = time.time()
        while not over(time.time() - began):
            self.echoes.append(_echo(page))
            self.memory.append(sum(daemon.memory_info().rss for daemon in daemons))
            self.heap = max(self.heap, page.evaluate("performance.memory.usedJSHeapSize"))
            page.wait_for_timeout(100)
        self.spans.append((began, time.time()))


def _flood(page, product, gate, printed):
    """Bursts take turns with quiet, so that a machine that drifts slows both alike."""
    quiet, flooded = _Phase(), _Phase()
    daemons = [psutil.Process(product.pid(name)) for name in ("host", "service")]
    quiet.watch(page, daemons, lambda seconds: seconds > QUIET_SECONDS)
    for _ in range(BURSTS):
        gate.write_text("go\n")
        flooded.watch(page, daemons, lambda _: printed.exists())
        printed.unlink()
        page.wait_for_timeout(AFTERMATH_MILLISECONDS)
        quiet.watch(page, daemons, lambda seconds: seconds > QUIET_SECONDS)
    return quiet, flooded


def _live(page, product, folder):
    gate, printed = folder / "gate", folder / "printed"
    os.mkfifo(gate)
    burst = f"read go < {gate}; yes {'flood ' * 13} | head -c {FLOOD_BYTES // BURSTS} > /dev/tty; touch {printed}"
    loud = step("loud", {"run": f"for _ in $(seq {BURSTS}); do {burst}; done; read go < {gate}"})
    run = product.start(chain(step("quiet"), loud, mode="team"), new_project(folder / "a"))
    page.goto(f"/runs/{run.id}?agent=*")
    expect(page.locator(".console[data-standing=live]")).to_have_count(2)
    page.locator(".xterm").first.click()
    quiet, flooded = _flood(page, product, gate, printed)
    gate.write_text("go\n")
    expect_status(page, "awaiting-finalization")
    changes = [_change(page, run, action) for action in ("pause", "resume") * 5]
    run.steer("finish")
    return run, {
        "a change in a run reaches the page, ms": statistics.median(changes),
        "a keystroke echoes, ms": statistics.median(quiet.echoes),
        "the same beside a console that prints 50 MB, ms": statistics.median(flooded.echoes),
        "the 50 MB take, ms": 1000 * sum(ended - began for began, ended in flooded.spans),
        "host and service grow meanwhile by, MB": (max(flooded.memory) - quiet.memory[0]) / 1e6,
        "the page's script heap peaks at, MB": flooded.heap / 1e6,
    }


def _listing(browser, product, run):
    with closing(sqlite3.connect(product.home.private / "history.db")) as database, database:
        database.executemany(
            "insert into runs (id, created, project, team, status, dismissed, epoch, card, view) select :copy, "
            "created, project, team, status, 0, 0, card, replace(view, id, :copy) from runs where id = :run",
            [{"copy": f"past{number:06}", "run": run.id} for number in range(PAST_RUNS)],
        )
    times = []
    for _ in range(3):
        with visit(browser, product, before=_FIRST_ROW) as page:
            times.append(page.evaluate("window.listed"))
    return statistics.median(times)


def measure() -> dict:
    """Medians."""
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user")) as product, chromium() as browser:
        with visit(browser, product) as page:
            run, figures = _live(page, product, Path(folder))
        figures["the list shows, with 5,000 past runs and an empty cache, ms"] = _listing(browser, product, run)
    return {label: round(figure) for label, figure in figures.items()}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
