"""How fast the page is, in Chromium against the real service. Run it with `python -m bench.page`."""

import itertools
import json
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import psutil
from playwright.sync_api import expect

from tests.page.browser import chromium, expect_status, visit
from tests.support.product import Product, chain, new_project, step, until

PAST_RUNS = 5000
FLOOD_BYTES = 50_000_000
ROUNDS = 11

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
    """From the time that the workflow gives the change to the page's new status."""
    page.locator("main > .bar [data-status]").evaluate(_NEXT_CHANGE)
    run.steer(action)
    shown = page.evaluate("window.changed")
    page.wait_for_timeout(400)
    return shown - datetime.fromisoformat(run.timeline()[-1]["at"]).timestamp() * 1000


def _echo(page):
    page.locator(".xterm-rows").first.evaluate(_NEXT_ECHO)
    page.keyboard.press("x")
    return page.evaluate("window.echoed")


def _hand_off(run):
    return 1000 * statistics.median(b["at"] - a["at"] for a, b in itertools.pairwise(run.acts("work")))


def _relay(product, folder, gate):
    """Steps that do nothing, once the gate is open."""
    first = step("first", {"run": f"until [ -e {gate} ]; do sleep 0.05; done"})
    run = product.start(chain(first, *(step(f"step{n}") for n in range(ROUNDS))), new_project(folder))
    until(run.heard)
    return run


def _megabytes(product):
    return sum(psutil.Process(product.pid(name)).memory_info().rss for name in ("host", "service")) / 1e6


def _watch(page, product, over):
    """Types and takes readings. That costs CPU too, so the steps are timed under it with and without the flood."""
    echoes, peak, heap = [], 0, 0
    while not over():
        echoes.append(_echo(page))
        peak, heap = max(peak, _megabytes(product)), max(heap, page.evaluate("performance.memory.usedJSHeapSize"))
        page.wait_for_timeout(100)
    return echoes, peak, heap


def _live(page, product, folder):
    gate = folder / "gate"
    flood = f"until [ -e {gate} ]; do sleep 0.05; done; yes {'flood ' * 13} | head -c {FLOOD_BYTES} > /dev/tty"
    run = product.start(chain(step("quiet"), step("loud", {"run": flood}), mode="team"), new_project(folder / "a"))
    page.goto(f"/runs/{run.id}?agent=*")
    expect(page.locator(".console[data-standing=live]")).to_have_count(2)
    calm = folder / "calm"
    alone, beside = _relay(product, folder / "b", calm), _relay(product, folder / "c", gate)
    page.locator(".xterm").first.click()
    calm.touch()
    calm_echoes, memory, _ = _watch(page, product, lambda: alone.acts("complete", f"step{ROUNDS - 1}"))

    gate.touch()
    began = time.monotonic()
    echoes, peak, heap = _watch(page, product, lambda: run.acts("complete", "loud"))
    seconds = time.monotonic() - began
    beside.wait()
    expect_status(page, "awaiting-finalization")
    changes = [_change(page, run, action) for action in ("pause", "resume") * 5]
    run.steer("finish")
    return run, {
        "a change in a run reaches the page, ms": statistics.median(changes),
        "a keystroke echoes, ms": statistics.median(calm_echoes),
        "the same beside a console that prints 50 MB, ms": statistics.median(echoes),
        "a whole scripted step with its hand-off, ms": _hand_off(alone),
        "the same step beside that console, ms": _hand_off(beside),
        "the 50 MB take, ms": seconds * 1000,
        "host and service grow meanwhile by, MB": peak - memory,
        "the page's script heap peaks at, MB": heap / 1e6,
    }


def _listing(browser, product, run):
    with closing(sqlite3.connect(product.home.private / "history.db")) as database, database:
        database.executemany(
            "insert into runs (id, created, project, team, status, dismissed, epoch, card, view, state) select :copy, "
            "created, project, team, status, 0, 0, card, replace(view, id, :copy), state from runs where id = :run",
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
