"""Tickets and triggers."""

import hmac
import json

from bench.scale.home import TRIGGERS
from tests.support.product import Run

IMPORTED = 30


def _settle(home):
    """Ends the runs that a call started, so that the next call is timed alone."""
    for run in home.product.get("/api/runs", limit=10):
        if run["team"] == "Short" and run["status"] not in {"finished", "cancelled"}:
            Run(home.product, run["id"]).steer("cancel")


def _drafts(home, word):
    return [{"title": f"{word} {number}"} for number in range(IMPORTED * home.times)]


def _tickets(watch, home):
    file, caller = home.product.folder / "tickets.json", {"env": home.product.env}
    file.write_text(json.dumps(_drafts(home, "From a file")))
    for name in ("tickets", "tickets list"):
        watch.command(name, linear=True)
    watch.command("tickets import", file, linear=True)
    for name, *arguments in (["add", "New"], ["edit", 1, "--title", "Edited"], ["show", 1], ["delete", 1]):
        watch.command(f"tickets {name}", *arguments)
    watch.route("GET /api/tickets", linear=True)
    watch.route("GET /api/tickets/page")
    watch.route("POST /api/tickets/import", body=_drafts(home, "From a request"), linear=True)
    watch.route("POST /api/tickets", body={"title": "New"})
    for method, body in (("GET", None), ("PATCH", {"title": "Edited"}), ("DELETE", None)):
        watch.route(f"{method} /api/tickets/{{ticket}}", 2, body=body)
    watch.tool("backlog_list")
    watch.tool("backlog_create", {"title": "New"})
    watch.command("tickets move", 6, "--before", 5, linear=True)
    watch.route("POST /api/tickets/move", body={"tickets": [5], "before": 6}, linear=True)
    watch.route("PATCH /api/tickets", body={"tickets": [7, 8], "change": {"worktree": True}})
    watch.route("POST /api/tickets/delete", body={"tickets": [7, 8]}, linear=True)
    watch.route("GET /api/tickets/{ticket}/runs", 3)
    watch.tool("backlog_edit", {"ticket": "6", "title": "Edited"})
    watch.tool("backlog_move", {"tickets": [9], "after": 10})
    watch.tool("backlog_get", {"ticket": "3"})
    for start in (
        lambda: watch.command("tickets start", 3, "--detach"),
        lambda: watch.route("POST /api/tickets/{ticket}/start", 4, body=caller),
        lambda: watch.route("POST /api/tickets/next", body=caller),
        lambda: watch.tool("backlog_start_next"),
    ):
        start()
        _settle(home)
    watch.command("tickets run", "--detach", linear=True)
    watch.command("tickets stop", linear=True)
    _settle(home)
    for method, body in (("POST", caller), ("GET", None), ("DELETE", None)):
        watch.route(f"{method} /api/tickets/batch", body=body, linear=True)
    _settle(home)


def _triggers(watch, home):
    draft = {"team": "short", "webhook": "github", "worktree": True}
    for number in range(TRIGGERS * home.times):
        added = watch.route("POST /api/triggers", body=draft | {"name": f"hook{number}"})
    body = {"action": "opened"}
    signature = hmac.new(added["secret"].encode(), b'{"action":"opened"}', "sha256").hexdigest()
    headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Event": "issues", "X-GitHub-Delivery": "1"}
    watch.route("POST /api/hooks/{trigger}", added["id"], body=body, headers=headers)
    _settle(home)
    watch.route("GET /api/triggers", linear=True)
    watch.route("GET /api/triggers/{trigger}", "hook0")
    watch.route("PUT /api/triggers/{trigger}", "hook0", body=draft | {"name": "hook0", "task": "Edited"})
    watch.route("PATCH /api/triggers/{trigger}", "hook0", body={"task": "Edited again"})
    watch.route("GET /api/schedule", query={"cron": "@daily", "timezone": "UTC"})
    for name in ("triggers", "triggers list"):
        watch.command(name, linear=True)
    watch.command("triggers add", "new", "--team", "short", "--webhook", "github")
    watch.command("triggers edit", "new", "--task", "Edited")
    watch.command("triggers show", "new")
    for name in ("pause", "resume", "rotate", "fire"):
        watch.route(f"POST /api/triggers/{{trigger}}/{name}", "hook0")
        _settle(home)
        watch.command(f"triggers {name}", "new")
        _settle(home)
    watch.route("DELETE /api/triggers/{trigger}", "hook0")
    watch.command("triggers delete", "new")


def tour(watch, home):
    _tickets(watch, home)
    _triggers(watch, home)
