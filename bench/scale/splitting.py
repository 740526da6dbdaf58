"""A run that splits its work, while its list waits, while it is at work and at its end."""

import json
import time

from bench._readings import cpu_seconds, look_up
from bench.scale.page import screens
from bench.scale.prose import words
from bench.scale.stopwatch import REPEATS
from tests.page.browser import button, field
from tests.support.product import chain, new_project, step, until
from tests.support.terminal import Terminal

ITEMS, PARALLEL, FOLLOWED = 20, 4, 4
HELD = [f"held-{number}" for number in range(3)]
"""These never end, so that the run stays at work."""
_WORK = 'case $TEAMRUN_ITEM in held-*) sleep 3600;; *) echo "$TEAMRUN_ITEM_TASK" > $TEAMRUN_ITEM.txt;; esac'
_KEPT = "select count(*) from entries where run = ? and json_extract(body, '$.kind') = 'item-kept'"


def _items(names):
    return [{"id": name, "task": words(name, 80)} for name in names]


def _await_kept(run, count):
    while look_up(run, _KEPT) < count:
        assert look_up(run, "select json_extract(view, '$.moving') from runs where id = ?"), run.story()
        time.sleep(0.25)


def _start(watch, home, count):
    items = _items([*HELD, *(f"part-{number}" for number in range(count - FOLLOWED))])
    for number in range(len(HELD) + 10, len(items), 5):
        items[number]["after"] = [items[number - 10]["id"]]
    each = chain(step("dev", {"run": _WORK, "report": {"details": words("details", 200)}}))
    split = {"id": "build", "kind": "team", "team": each, "each": items, "parallel": PARALLEL + len(HELD)}
    project, file = new_project(home.product.folder / "split"), home.product.folder / "items.json"
    run = home.product.start(chain(split | {"review": True}), project, workspace="worktree", check="true")
    run.wait()
    file.write_text(json.dumps(items))
    watch.command("items", run.id, "--set", file, note="--set", linear=True)
    watch.route("POST /api/runs/{run}/set-items", run.id, body={"step": "build", "items": items}, linear=True)
    watch.tool("team_add_items", {"run": run.id, "items": items, "replace": True}, note="replacing", linear=True)
    cpu, began = cpu_seconds(home.product), time.monotonic()
    run.steer("resume")
    _await_kept(run, count - FOLLOWED)
    ms, cpu_ms = (
        1000 * spent / (count - FOLLOWED) for spent in (time.monotonic() - began, cpu_seconds(home.product) - cpu)
    )
    home.figures[f"An item from start to landing, of {count}"] = f"{ms:.0f} ms, CPU {cpu_ms:.0f} ms"
    return run


def _look(watch, home, run):
    how = {"note": "of a split", "linear": True}
    for name in ("show", "items", "log", "report", "diff"):
        watch.command(name, run.id, **how)
    for part in ("", "/items", "/timeline", "/report", "/step-changes", "/activity"):
        watch.route(f"GET /api/runs/{{run}}{part}", run.id, **how)
    watch.route("GET /api/runs/{run}/diff", run.id, query={"step": "build/part-1"}, note="of an item")
    for name in ("team_get_run", "team_list_items"):
        watch.tool(name, {"run": run.id}, repeats=REPEATS, **how)

    def follow():
        with Terminal(home.product, "log", run.id, "--follow") as terminal:
            until(lambda: b"At work for" in terminal.output, "the panel")

    watch.time("teamrun log", follow, "--follow, to a split's panel", linear=True)


def _on_the_page(watch, home, run, count):
    def add_the_last():
        run.steer("add-items", step="build", items=_items(f"late-{number}" for number in range(FOLLOWED)))

    with screens(watch, home) as screen:
        path = f"/runs/{run.id}"
        screen.shows("a split's timeline", f"{path}?tab=timeline", ".timeline li", linear=True)
        screen.shows("a split's report", f"{path}?tab=report", ".report p", linear=True)
        screen.shows("a split's items", path, ".item", linear=True)
        screen.does(f"follows {FOLLOWED} more items of a split", add_the_last, f"role=button[name='Kept {count}']")
        screen.searches("a split's items", "Search the items", "late-1", ".item:has-text('late-1')")
        field(screen.page, "Search the items").fill(HELD[0])
        screen.page.locator(".item > summary", has_text=HELD[0]).click()
        button(screen.page, "Retry…").click()
        screen.submits("retries an item", "Retry")


def _steer(watch, run):
    first, second, third = HELD
    watch.command("tell", run.id, "Keep the names.", "--to", f"build/{second}", note="an item")
    watch.command("items", run.id, "--add", "One more.", note="--add")
    watch.route("POST /api/runs/{run}/add-items", run.id, body={"step": "build", "items": _items(["another"])})
    watch.tool("team_add_items", {"run": run.id, "items": _items(["the-last"])})
    until(lambda: sum(item["status"] != "kept" for item in run.get()["items"]) == len(HELD))
    watch.command("items", run.id, "--drop", first, note="--drop")
    watch.route("POST /api/runs/{run}/{action}", run.id, "drop-item", body={"step": f"build/{second}"}, note="drop")
    watch.tool("team_steer_item", {"run": run.id, "item": third, "action": "drop"})
    run.wait()
    watch.command("merge", run.id, note="of a split", linear=True)


def tour(watch, home):
    run = _start(watch, home, ITEMS * home.times)
    _look(watch, home, run)
    _on_the_page(watch, home, run, ITEMS * home.times)
    _steer(watch, run)
