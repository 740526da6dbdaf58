"""Different real CLIs in one run, and the browser."""

import threading

import pytest

from tests.real_clis.conformance.stage import complete, said, staged, summary_of, together, write
from tests.support.other_clis import USUAL_CLIS
from tests.support.product import PATIENCE, chain, team
from tests.support.repositories import git

DIAMOND = [("start", "plan"), ("plan", "left"), ("plan", "right"), ("left", "check"), ("right", "check")]


def test_one_run_goes_through_four_clis(theatre, tmp_path):
    with staged(theatre, tmp_path, USUAL_CLIS) as stage:
        barrier = threading.Barrier(2, timeout=PATIENCE)
        steps = [
            {"id": "plan", "provider": "claude"},
            {"id": "left", "provider": "codex"},
            {"id": "right", "provider": "grok"},
            {"id": "check", "provider": "opencode", "readOnly": True},
        ]
        moves = {
            side: [together(barrier, write(side, stage.project / f"{side}.txt")), complete(side)]
            for side in ("left", "right")
        }
        moves |= {"plan": [complete("plan")], "check": [complete("check")]}
        ended = stage.play(team(steps, [*DIAMOND, ("check", "end")], mode="team"), moves)

        assert ended["status"] == "awaiting-finalization", stage.run.story()
        assert not barrier.broken
        assert all(summary_of("plan") in said(stage.seen[side]) for side in ("left", "right"))
        assert all(summary_of(side) in said(stage.seen["check completes"]) for side in ("left", "right"))
    assert git(stage.project, "status", "--porcelain", "--ignored").split()[1::2] == ["left.txt", "right.txt"]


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
