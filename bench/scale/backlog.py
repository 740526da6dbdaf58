"""Tickets and triggers."""

import csv
import hmac

from bench.scale.home import TRIGGERS
from bench.scale.page import screens
from bench.scale.prose import words
from tests.page.browser import button, field, navigate
from tests.support.product import Run, new_project

IMPORTED = 500


def _settle(home):
    """Ends the runs that a call started, so that the next call is timed alone."""
    for run in home.product.get("/api/runs", limit=10):
        if run["team"] == "Short" and run["status"] not in {"finished", "cancelled"}:
            Run(home.product, run["id"]).steer("cancel")


def _export(home):
    """A file as Jira writes one. Every tenth ticket waits for the one before."""
    file = home.product.folder / "jira.csv"
    with file.open("w", encoding="utf-8-sig", newline="") as opened:
        rows = csv.writer(opened)
        rows.writerow(["Summary", "Issue key", "Status", "Priority", "Description", "Inward issue link (Blocks)"])
        for n in range(1, 1 + IMPORTED * home.times):
            text = f"h2. Why\n{words(n, 120)}\n* {words(-n, 20)}\n{{code}}total({n}){{code}}"
            status = ("Backlog", "To Do", "In Review")[n % 3]
            rows.writerow([words(f"title {n}", 12), f"SHOP-{n}", status, "High", text, f"SHOP-{n - 1}" * (n % 10 == 0)])
    return file


def _import(watch, home):
    """Each into a project of its own, which the large file fills to its limit."""
    by_command, by_route, by_page = (new_project(home.product.folder / name) for name in ("cli", "api", "page"))
    file = _export(home)
    watch.command("tickets import", file, cwd=by_command, linear=True)
    watch.command("tickets import", file, cwd=by_command, note="again", linear=True)
    watch.route("POST /api/tickets/import", body=file.read_bytes(), query={"project": by_route}, linear=True)
    with screens(watch, home, by_page) as screen:
        navigate(screen.page, "/board")
        button(screen.page, "Import tickets").click()
        field(screen.page, "CSV or JSON file").set_input_files(file)
        screen.submits("imports tickets", "Import", "[role=dialog] button:has-text('Done')", linear=True)


def _on_the_page(watch, home):
    with screens(watch, home) as screen:
        page, first = screen.page, ".ticket a"
        screen.shows("a ticket", "/board/20", "h1:has-text('Ticket 19')")
        screen.shows("the board", "/board", first, linear=True)
        page.get_by_role("region", name="To do", exact=True).locator(first).first.focus()

        def move():
            with page.expect_request_finished(lambda request: "/api/tickets?" in request.url):
                page.keyboard.press("Shift+ArrowDown")

        screen.does("moves a ticket, and reads the board again", move, first, linear=True)
        screen.searches("the board", "Search tickets", "Ticket 399", "text='Ticket 399'", linear=True)


def _tickets(watch, home):
    caller = {"env": home.product.env}
    for name in ("tickets", "tickets list"):
        watch.command(name, linear=True)
    for name, *arguments in (["add", "New"], ["edit", 1, "--title", "Edited"], ["show", 1], ["delete", 1]):
        watch.command(f"tickets {name}", *arguments)
    watch.route("GET /api/tickets", linear=True)
    watch.route("GET /api/tickets/page")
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
    _on_the_page(watch, home)
    _import(watch, home)
    _triggers(watch, home)
