"""The real Claude Code with `teamrun mcp`, as an agent of a run itself."""

import json
import re

from tests.support.playbook import Playbook, complete, real_product, use
from tests.support.product import TEAMRUN, chain, new_project, step
from tests.support.repositories import write
from tests.support.scripted_model import Call, Tool

SETTINGS = {"sandbox": {"mcpServers": {"teamrun": {"command": str(TEAMRUN), "args": ["mcp"]}}}}


def test_an_agent_builds_starts_and_finalizes_a_team_and_cannot_edit_a_live_one(tmp_path):
    project = new_project(tmp_path / "project")
    write(project, {".teamrun/teams/own.json": json.dumps(chain({"id": "lead", "provider": "claude"}, name="Own"))})

    def manage(tool, *, on_the_run=False, **arguments):
        def move(_):
            if on_the_run:
                arguments["run"] = re.search(r'"id\W+(\w{10})\W', playbook.result("lead", 1, 4))[1]
            return Call(Tool(f"mcp__teamrun__{tool}"), arguments)

        return move

    needed = ("teams_save", "team_start_run", "team_get_run", "team_finalize_run")
    moves = [
        use("ToolSearch", query=f"select:{','.join(f'mcp__teamrun__{tool}' for tool in needed)}", max_results=4),
        manage("teams_save", team="own", settings={"maxCycles": 99}),
        manage("teams_save", **chain(step("dev"), name="Helpers")),
        manage("teams_save", team="helpers", nodePatches=[{"id": "dev", "role": "Builder"}]),
        manage("team_start_run", team="helpers", task="Build it"),
        manage("teams_save", team="helpers", nodePatches=[{"id": "dev", "role": "Intruder"}]),
        manage("team_get_run", on_the_run=True, waitSeconds=20),
        manage("team_finalize_run", on_the_run=True),
        complete(),
    ]
    playbook = Playbook(lambda *_: moves)
    with real_product(tmp_path / "user", playbook, [project], SETTINGS) as product:
        run = product.start("own", project)
        assert run.wait()["status"] == "awaiting-finalization", run.story()
        assert f"live run, {run.id}" in playbook.result("lead", 1, 1)
        [started] = product.get("/api/runs", team="Helpers")
        assert f"live run, {started['id']}" in playbook.result("lead", 1, 5)
        assert (started["status"], started["agents"][0]["role"]) == ("finished", "Builder")
        assert started["triggeredBy"].items() >= {"kind": "agent", "run": run.id, "agent": "lead"}.items()
        assert "Intruder" not in (project / ".teamrun/teams/helpers.yaml").read_text()
