"""No CLI waits for a person who is not there, and none starts its work without the team tools."""

import os
import re
import shutil
import signal
import time
from contextlib import ExitStack

from tests.real_clis.conformance.stage import Move, complete, said, staged, write
from tests.support import other_clis
from tests.support.product import chain, until
from tests.support.scripted_model import Call, Tool

SLOW_SECONDS = 12
"""Longer than any of the CLIs waits for an MCP server by itself."""


def held_at_its_launch(stage, program, go):
    """Puts a launcher ahead on PATH that says when it is run, and starts the CLI once `go` exists."""
    real, launcher = shutil.which(program, path=stage.env["PATH"]), stage.project.parent / "bin" / program
    launcher.parent.mkdir()
    hold = f'[ "$TEAMRUN_AGENT_TOKEN" ] && touch launched && until [ -e {go} ]; do sleep 0.1; done'
    launcher.write_text(f'#!/bin/sh\n{hold}\nexec {real} "$@"\n')
    launcher.chmod(0o755)
    stage.env["PATH"] = f"{launcher.parent}:{stage.env['PATH']}"
    return stage.project / "launched"


def test_the_first_brief_waits_for_slow_team_tools(theatre, tmp_path):
    with ExitStack() as stack:
        stages, go = {}, tmp_path / "go"
        for cli in set(other_clis.chosen(os.environ.get("CLIS", ""))) - {"aider"}:
            stages[cli] = stage = stack.enter_context(staged(theatre, tmp_path / cli, [cli]))
            launched = held_at_its_launch(stage, "vibe-acp" if cli == "vibe" else cli, go)
            stage.start(chain({"id": "dev", "provider": cli}), {"dev": [complete("dev")]})
            until(launched.exists)
        time.sleep(1)  # for the last brief to reach the host
        service = theatre.pid("service")
        os.kill(service, signal.SIGSTOP)
        try:
            go.touch()
            time.sleep(SLOW_SECONDS)
            early = [cli for cli, stage in stages.items() if stage.seen]
        finally:
            os.kill(service, signal.SIGCONT)

        assert early == []
        for cli, stage in stages.items():
            assert stage.run.wait()["status"] == "awaiting-finalization", stage.run.story()
            assert not stage.run.timeline("nudged"), cli


OPTIONS = [{"label": colour, "description": colour} for colour in ("teal", "red")]
QUESTION = {"questions": [{"question": "Which colour?", "header": "Colour", "options": OPTIONS}]}
LEFT_ON_OFFER = {
    "grok": {"enter_plan_mode": {}, "exit_plan_mode": {}},
    "kimi": {"EnterPlanMode": {}, "ExitPlanMode": {}, "AskUserQuestion": QUESTION},
}
"""The tools for planning and asking that no setting takes away. Codex's questions have a test of their own."""


def test_a_question_or_a_plan_of_the_clis_own_kind_waits_for_nobody(cli, theatre, tmp_path):
    left = LEFT_ON_OFFER.get(cli, {})
    moves = [Move(tool, lambda *_, tool=tool: Call(Tool(tool), left[tool])) for tool in left]
    with staged(theatre, tmp_path, [cli]) as stage:
        if cli == "grok":
            moves.append(write("after the plan", stage.project / "planned.txt"))
        run = stage.start(chain({"id": "dev", "provider": cli}), {"dev": moves + [complete("dev")] * (cli != "kimi")})
        rested = run.wait()

        assert not rested["stalled"], run.story()
        request = next(iter(stage.seen.values()))
        # Claude Code names its deferred tools in a text, one a line.
        names = [tool.name for tool in request.tools] + re.findall(r"(?<=\\n)\w+(?=\\n)", said(request))
        assert {name for name in names if re.search(r"(?i)ask_?user|plan_?mode|^question$", name)} == set(left)
        assert (stage.project / "planned.txt").exists() == (cli == "grok")
        if cli == "kimi":
            assert "Which colour?\n- teal\n- red" in rested["question"]["text"]
            until(lambda: "gone to the user's inbox" in said(stage.model.requests[-1]))
