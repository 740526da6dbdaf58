"""Different real CLIs in one run, and the browser."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from tests.real_clis.conformance.stage import Move, call, complete, said, staged, summary_of, together, write
from tests.support.loopback import LoopbackServer
from tests.support.other_clis import USUAL_CLIS
from tests.support.product import PATIENCE, chain, team
from tests.support.repositories import git
from tests.support.scripted_model import Call, Tool

PAGE = "<title>Shop</title><h1></h1><script>document.querySelector('h1').textContent = 6 * 7 + ' widgets'</script>"
DIAMOND = [("start", "plan"), ("plan", "left"), ("plan", "right"), ("left", "check"), ("right", "check")]


@pytest.fixture
def page(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text(PAGE)
    with LoopbackServer(partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        yield f"{server.url}/"


def look_at(page):
    return [
        call("open", "browser_navigate", server="browser", url=page),
        call("look", "browser_snapshot", server="browser"),
    ]


def test_one_run_goes_through_four_clis_and_the_last_opens_a_page(theatre, tmp_path, page):
    with staged(theatre, tmp_path, USUAL_CLIS) as stage:
        barrier = threading.Barrier(2, timeout=PATIENCE)
        steps = [
            {"id": "plan", "provider": "claude"},
            {"id": "left", "provider": "codex"},
            {"id": "right", "provider": "grok"},
            {"id": "check", "provider": "opencode", "readOnly": True, "verifyInBrowser": True},
        ]
        moves = {
            side: [together(barrier, write(side, stage.project / f"{side}.txt")), complete(side)]
            for side in ("left", "right")
        }
        moves |= {"plan": [complete("plan")], "check": [*look_at(page), complete("check")]}
        ended = stage.play(team(steps, [*DIAMOND, ("check", "end")], mode="team"), moves)

        assert ended["status"] == "awaiting-finalization", stage.run.story()
        assert not barrier.broken
        assert not stage.prompts
        assert all(summary_of("plan") in said(stage.seen[side]) for side in ("left", "right"))
        assert all(summary_of(side) in said(stage.seen["open"]) for side in ("left", "right"))
        assert "42 widgets" in said(stage.seen["check completes"])
    assert git(stage.project, "status", "--porcelain", "--ignored").split()[1::2] == ["left.txt", "right.txt"]


def test_claude_code_opens_a_page(theatre, tmp_path, page):
    with staged(theatre, tmp_path, ["claude"]) as stage:
        step = {"id": "check", "provider": "claude", "verifyInBrowser": True}
        search = {"query": "select:mcp__browser__browser_navigate,mcp__browser__browser_snapshot", "max_results": 2}
        load = Move("load", lambda *_: Call(Tool("ToolSearch"), search))  # it waits for a server that is connecting
        ended = stage.play(chain(step), {"check": [load, *look_at(page), complete("check")]})

        assert ended["status"] == "awaiting-finalization", stage.run.story()
        assert "42 widgets" in said(stage.seen["check completes"])


@pytest.mark.parametrize(
    ("provider", "env", "words"),
    [
        ("scripted", {"TEAMRUN_BROWSER": "/nowhere/chrome"}, "/nowhere/chrome is no program"),
        ("amp", {}, "Amp takes no MCP server"),
    ],
)
def test_what_the_browser_lacks_is_said_before_the_run(theatre, project, tmp_path, provider, env, words):
    (tmp_path / "amp").symlink_to("/bin/false")
    step = {"id": "check", "provider": provider, "verifyInBrowser": True}
    with pytest.raises(AssertionError, match=words):
        theatre.start(chain(step), project, env={"PATH": f"{tmp_path}:/usr/bin:/bin", **env})
    assert not theatre.get("/api/runs")
