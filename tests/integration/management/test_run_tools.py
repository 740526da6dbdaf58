"""Running teams and phases through `teamrun mcp`, and what a live run protects."""

import re
from pathlib import Path

from teamrun.agents.provider import TOKEN_VARIABLE
from teamrun.store.keys import Keys
from tests.integration.management.conftest import answer_of, tools_in
from tests.integration.management.samples import CONVENTIONS, context_in, write_roo
from tests.support.product import Run, chain, step, team, until
from tests.support.repositories import write

SKILL = ".teamrun/skills/tidy/SKILL.md"


def test_a_live_team_is_out_of_an_agents_reach_until_its_run_is_finalized(tools, product):
    write(tools.project, {SKILL: "Tidy up.\n"})
    crew = chain({"id": "ask", "kind": "wait"}, step("dev", skills=["tidy"], instructions="As first."), name="Crew")
    path = Path(tools("teams_save", team="night", scope="global", **crew)["path"])
    started = tools("team_start_run", team="night", task="Go")
    assert (started["triggeredBy"]["kind"], started["triggeredBy"]["agent"]) == ("agent", "outsider")
    run = Run(product, started["id"])
    assert tools("team_get_run", run=run.id, waitSeconds=60)["question"]

    for tool, arguments in [
        ("teams_save", {"team": "night", "settings": {"maxCycles": 9}}),
        ("teams_save", crew),
        ("teams_save", crew | {"team": "night", "name": "Other", "scope": "project"}),
        ("teams_delete", {"teamIds": ["night"]}),
    ]:
        assert f"live run, {run.id}" in tools.refusal(tool, **arguments)
    assert "team_cancel_run" in tools.refusal("team_finalize_run", run=run.id)

    path.write_text(path.read_text().replace("As first.", "Rewritten."))
    write(tools.project, {SKILL: "Rewritten.\n"})
    run.steer("answer", text="go")
    assert tools("team_get_run", run=run.id, waitSeconds=60)["status"] == "awaiting-finalization"
    [brief] = run.briefs("dev")
    assert "As first." in brief
    assert Path(re.search(r"tidy: read (.*)", brief)[1]).read_text() == "Tidy up.\n"
    assert tools("team_finalize_run", run=run.id)["status"] == "finished"
    assert tools("teams_delete", teamIds=["night"])["deleted"] == ["night"]


def test_a_run_is_told_more_and_then_followed_up(tools, product):
    run = product.start(chain(step("dev")), tools.project)
    run.wait()
    comment = {"path": "app.txt", "line": 1, "text": "Spell it out."}
    assert "goes back to dev" in tools("team_tell_run", run=run.id, text="Mend it.", comments=[comment])["message"]
    run.wait()
    assert run.heard("Spell it out.")
    tools("team_finalize_run", run=run.id)
    assert "team_follow_up_run" in tools.refusal("team_tell_run", run=run.id, text="More")
    assert tools("team_follow_up_run", run=run.id, text="More")["triggeredBy"]["run"] == run.id


def test_a_run_with_no_route_can_be_cancelled_and_not_finalized(tools):
    tools("teams_save", **team([step("qa", {"flags": {"ok": False}})], [("start", "qa"), ("qa", "end", {"ok": True})]))
    run = tools("team_start_run", team="Test team")["id"]
    assert tools("team_get_run", run=run, waitSeconds=60)["status"] == "awaiting-finalization"
    assert re.search("no-route.*team_cancel_run", tools.refusal("team_finalize_run", run=run))
    assert tools("team_cancel_run", run=run)["status"] == "cancelled"


def test_an_orchestrator_runs_a_roo_team_phase_by_phase(tools, product):
    call = {"team_slug": "shop", "task": "a cart", "provider": "scripted"}
    write_roo(tools.project, conventions=False)
    assert CONVENTIONS in tools.refusal("run_team_phase", phase_name="plan", **call)
    write_roo(tools.project)
    assert "plan, build, review" in tools.refusal("run_team_phase", phase_name="ship", **call)

    context = None
    for phase in ("plan", "build", "review"):
        answer = tools("run_team_phase", phase_name=phase, context=context, **call)
        assert (answer["done"], answer["run"]["status"]) == (True, "finished")
        given, context = context, answer["context"]
    assert [[result["status"] for result in results] for results in context.values()] == [["completed"] * 2] * 3
    review = Run(product, answer["run"]["id"])
    assert context_in(review.briefs("review-security-review")[0]) == given
    assert "work/shop-api" in review.briefs("review-debugger")[0]


def test_a_repeated_call_joins_the_phase_even_after_one_gave_up(tools, tmp_path):
    gate, progress = tmp_path / "gate", []
    tools("teams_save", **chain(step("dev", {"run": f"until [ -e {gate} ]; do sleep 0.1; done"}, phase="build")))
    call = {"team_slug": "test-team", "phase_name": "build", "task": "once"}

    async def note(_progress, _total, message):
        progress.append(message)

    def attached():
        progress.clear()
        waiting = tools.begin("run_team_phase", note, **call)
        until(lambda: any("dev starts" in message for message in progress))
        return waiting

    attached().cancel()
    early = tools("run_team_phase", wait_seconds=0, **call)
    assert not early["done"]
    calls = [attached(), attached()]
    gate.touch()
    first, second = map(answer_of, calls)
    assert first["context"] == second["context"]
    assert first["run"]["id"] == second["run"]["id"] == early["run"]["id"]
    assert tools("run_team_phase", wait_seconds=0, **call)["run"]["id"] != first["run"]["id"]


def test_runs_that_agents_start_nest_only_so_deep(product, project):
    waiting, origin = chain({"id": "ask", "kind": "wait"}), {"kind": "api"}
    for _ in range(3):
        run = product.start(waiting, project, workspace="share", triggeredBy=origin)
        origin = {"kind": "agent", "run": run.id, "agent": "dev"}
    with tools_in(project, product.env | {TOKEN_VARIABLE: Keys(product.home).agent_token(run.id, "dev")}) as tools:
        assert "nest 3 deep" in tools.refusal("team_start_run", team=run.team_file)
