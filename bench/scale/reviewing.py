"""A change of many files: read, commented on, sent back, merged and followed up. And a check's log."""

import json
from pathlib import Path

from bench.scale.page import screens
from bench.scale.prose import source, words
from tests.page.browser import button, dialog, field, navigate
from tests.support.product import Run, chain, new_project, step
from tests.support.repositories import commit
from tests.support.runs import ended

FILES, COMMENTS, LOG_LINES = 100, 20, 10_000
CHANGED_LINE = '[data-line][data-line-type="change-addition"]'
# Each visit edits every file. The first also moves a folder.
_WORK = r"""test ! -e src/part1 || git mv src/part1 src/moved
find src -name '*.ts' -exec sed -i -E 's/\* (1|17)( \+ 1)*;/* 2 &/; s/\* 2 \*/+ 1 */' {} +"""


def _path(number):
    return f"src/part{number // 20}/rule{number}.ts"


def _read(watch, run):
    how = {"note": "of many files", "linear": True}
    diff = watch.route("GET /api/runs/{run}/diff", run.id, query={"renames": True}, repeats=1, **how)
    watch.command("diff", run.id, **how)
    watch.route("GET /api/runs/{run}/patch", run.id, linear=True)
    watch.route("GET /api/runs/{run}/file", run.id, query={"tree": diff["trees"][1], "path": _path(0)})
    return diff["version"]


def _send_back(watch, home, run, version):
    comments = [
        {"path": _path(2 * n + 40), "line": 8, "code": "  return amount + 1 * 1;\n", "text": words(n, 30)}
        for n in range(COMMENTS * home.times)
    ]
    said = {"text": "Round to the cent."}
    for send in (
        lambda: watch.command("tell", run.id, said["text"], linear=True),
        lambda: watch.route("POST /api/runs/{run}/tell", run.id, body=said, linear=True),
        lambda: watch.route("POST /api/runs/{run}/review", run.id, body={"comments": comments}, linear=True),
        lambda: watch.tool("team_tell_run", said | {"run": run.id, "comments": comments}, linear=True),
    ):
        send()
        ended(run)
    watch.route("GET /api/runs/{run}/reviews", run.id, linear=True)
    watch.route("GET /api/runs/{run}/diff", run.id, query={"since": version}, note="since a look", linear=True)


def _on_the_page(watch, home, run):
    """Returns the follow-up that it starts."""
    with screens(watch, home) as screen:
        page = screen.page
        screen.shows("a diff with comments", f"/runs/{run.id}/review", CHANGED_LINE, linear=True)
        screen.does("marks a file as viewed", lambda: page.keyboard.press("v"), "text=/1 of .* viewed/")
        screen.does("opens a comment", lambda: page.keyboard.press("c"), "textarea:focus")
        screen.does("types a comment", lambda: page.keyboard.type("Name it well."), "text=Send 1 comment…")
        button(page, "Send 1 comment…").click()
        screen.submits("sends a review", "Send 1 comment", linear=True)
        ended(run)
        navigate(page, f"/runs/{run.id}")
        button(page, "Tell the team…").click()
        field(page, "What to change or keep in mind").fill("Keep the names.")
        screen.submits("tells a run", "Send", linear=True)
        ended(run)
        button(page, "Finish and merge…").click()
        screen.submits("merges a run", "Merge", linear=True)
        button(page, "Follow up…").first.click()
        field(dialog(page), "What to do next").fill("Once more.")
        screen.submits("follows a run up", "Start the follow-up", "h1:has-text('Once more.')", linear=True)
        return page.url.rpartition("/")[2]


def _land(watch, home, run):
    def at_its_end(started):
        return ended(Run(home.product, started))["id"]

    caller, said, how = {"env": home.product.env}, {"text": "And again."}, {"linear": True}
    watch.command("merge", at_its_end(run), **how)
    run = json.loads(watch.command("follow-up", run, said["text"], "--detach", "--json", **how))["id"]
    watch.route("POST /api/runs/{run}/merge", at_its_end(run), body=caller, **how)
    run = watch.route("POST /api/runs/{run}/follow-up", run, body=caller | said, **how)["id"]
    Run(home.product, at_its_end(run)).steer("finish")
    Run(home.product, watch.tool("team_follow_up_run", said | {"run": run}, **how)["id"]).steer("cancel")


def _read_a_log(watch, home):
    passed = rf"seq -f 'tests/test_rule.py::test_%g \033[32mPASSED\033[0m' {LOG_LINES * home.times}"
    check = f"echo 'FAILED test_totals'; printf '%b\\n' \"$({passed})\"; false"
    run = home.start("short", check=check)
    run.wait()
    log = max(Path(home.product.home.check_logs(run.id)).glob("*.log"), key=lambda file: file.stat().st_size).name
    watch.route("GET /api/runs/{run}/checks/{name}", run.id, log, linear=True)
    with screens(watch, home) as screen:
        screen.shows("a failed check's log", f"/runs/{run.id}?check={log}", ".log > [data-failure]", linear=True)
    run.steer("dismiss")


def tour(watch, home):
    project = new_project(home.product.folder / "reviewed")
    commit(project, {_path(number): source(number) for number in range(FILES * home.times)}, "Rules")
    run = home.product.start(chain(step("dev", {"run": _WORK})), project, workspace="worktree", check="true")
    ended(run)
    _send_back(watch, home, run, _read(watch, run))
    _land(watch, home, _on_the_page(watch, home, run))
    _read_a_log(watch, home)
