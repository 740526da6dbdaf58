"""Looking at runs, working in one, and steering one."""

import json

from bench.scale import sockets
from bench.scale.page import screens
from bench.scale.stopwatch import REPEATS
from teamrun.agents.provider import MCP_URL_VARIABLE, TOKEN_VARIABLE
from teamrun.store.keys import Keys
from tests.support.product import Run, until

SUMMARY = "The work of this step is done, and its tests pass."


def _look(watch, home):
    run = home.long_run.id
    for name, *arguments in (["--help"], ["show", run]):
        watch.command(name, *arguments, repeats=REPEATS)
    watch.command("wait", run, code=3)
    watch.command("notes", run)
    for name in ("log", "diff", "messages", "report"):
        watch.command(name, run, linear=True)
    watch.route("GET /api/openapi.json", note="the first time", repeats=1)
    for part in ("", "/changes", "/timeline", "/notes"):
        watch.route(f"GET /api/runs/{{run}}{part}", run)
    for part in ("steps", "results", "team", "diff", "messages", "report"):
        watch.route(f"GET /api/runs/{{run}}/{part}", run, linear=True)
    watch.route("GET /api/runs/{run}/diff", run, query={"step": "s1"}, note="of one step")
    watch.tool("team_get_run", {"run": run})
    watch.command("completion", "zsh")
    watch.command("show", "last", note="last")


def _on_the_page(watch, home):
    with screens(watch, home) as screen:
        last_step = f".react-flow__node[data-id={home.steps[-1]}]"
        screen.shows("the long run", f"/runs/{home.long_run.id}", last_step, linear=True)


def _use_agent_tools(watch, home):
    started = watch.tool("team_start_run", {"team": "talking", "workspace": "worktree"}, linear=True)
    run = Run(home.product, started["id"])
    until(lambda: len(run.get()["agents"]) > 1 and run.heard())
    home.write_talk(run)
    home.write_diff(run.get()["workspace"])
    watch.route("GET /api/runs/{run}/activity", run.id)
    sockets.tour(watch, home, run, "s1")
    token = Keys(home.product.home).agent_token(run.id, "s0")
    for name in ("team_get_context", "team_read_timeline", "team_read_inbox", "team_read_notes"):
        watch.agent_tool(token, name, repeats=REPEATS)
    watch.agent_tool(token, "team_roster", linear=True)
    watch.agent_tool(token, "team_read_diff", linear=True)
    watch.agent_tool(token, "team_read_diff", {"offset": 20_000}, note="a later page", repeats=REPEATS)
    watch.agent_tool(token, "team_post_note", {"text": "A note."})
    env = {MCP_URL_VARIABLE: f"{home.product.http.base_url}/mcp", TOKEN_VARIABLE: token}
    watch.command("tool", "team_read_notes", env=env)
    run.steer("pause")  # so that nobody starts on what is sent
    watch.agent_tool(token, "team_send", {"to": "s1", "text": "News."})
    watch.agent_tool(token, "team_ask", {"to": "s1", "text": "A question?"})
    watch.agent_tool(token, "team_complete_step", {"featureSummary": SUMMARY})
    watch.tool("team_cancel_run", {"run": run.id}, linear=True)


def _through_stalls(run, steer):
    """Steers a run from its question back to it.

    `steer` takes an action, its command's words and its route's fields.
    """
    for action, words, fields in (
        ("pause", [], {}),
        ("resume", [], {}),
        ("add-cycles", [1], {"count": 1}),
        ("budget", ["--time", "9h"], {"time": "9h"}),
        ("apply-edit", [], {}),
        ("answer", ["go", "--flag", "to=reader"], {"text": "go", "flags": {"to": "reader"}}),
        ("restore", [], {}),
        ("loop-back", ["slow", "--yes"], {"step": "slow", "confirmed": True}),
        ("recheck", [], {}),
        ("rewind", ["slow"], {"step": "slow"}),
        ("handoff", ["--to", "ask"], {"to": "ask"}),
        ("close-consoles", [], {}),
    ):
        steer(action, words, fields, linear=action in {"apply-edit", "rewind", "restore"})
        run.wait()


def _steer(watch, home):
    run, caller = home.long_run, {"env": home.product.env | home.gh}

    def by_command(action, words, _, **how):
        watch.command(action, run.id, *words, **how)

    def by_route(action, _, fields, run=run.id, **how):
        if action in {"answer", "add-cycles", "budget"}:
            watch.route(f"POST /api/runs/{{run}}/{action}", run, body=fields, **how)
        else:
            watch.route("POST /api/runs/{run}/{action}", run, action, body=fields, note=action, **how)

    _through_stalls(run, by_command)
    _through_stalls(run, by_route)
    watch.route("GET /api/runs/{run}/discards", run.id, query={"action": "rewind", "step": "gate"}, linear=True)
    for undo in (
        lambda: watch.command("undo", run.id, linear=True),
        lambda: watch.route("POST /api/runs/{run}/undo", run.id, linear=True),
    ):
        run.steer("rewind", step="slow")
        run.wait()
        undo()
        run.wait()
    watch.command("pr", run.id, env=home.gh, linear=True)
    watch.route("POST /api/runs/{run}/pr", run.id, body=caller, linear=True)
    run.steer("watch")
    watch.command("unwatch", run.id)

    def begun(*command, **how):
        return json.loads(watch.command(*command, "--detach", "--json", **how))["id"]

    def at_rest(started):
        return Run(home.product, started).wait()["id"]

    watch.command("cancel", at_rest(begun("fork", run.id, "gate", linear=True)), linear=True)
    fork = watch.route("POST /api/runs/{run}/fork", run.id, body=caller | {"step": "gate"}, linear=True)
    by_route("cancel", [], {}, at_rest(fork["id"]), linear=True)
    short = at_rest(begun("run", "Short", "a task"))
    watch.command("finish", short)
    watch.command("dismiss", at_rest(begun("again", short)))
    again = at_rest(watch.route("POST /api/runs/{run}/again", short, body=caller)["id"])
    by_route("finish", [], {}, again)
    watch.route("POST /api/runs/{run}/dismiss", again)
    started = watch.route("POST /api/runs", body=caller | {"team": "short", "folder": str(home.project)})
    watch.tool("team_finalize_run", {"run": at_rest(started["id"])})


def tour(watch, home):
    for part in (_look, _on_the_page, _use_agent_tools, _steer):
        part(watch, home)
