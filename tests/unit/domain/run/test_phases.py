"""Phased teams on the one machine: order, approvals, failures as results, and what later phases are told."""

import json

import pytest

from teamrun.domain import briefs, results, templating
from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.launch import Plan
from teamrun.domain.phases import only_phase
from teamrun.domain.report import Report
from teamrun.domain.roo import PhasedTeam, convert
from teamrun.domain.run import commands as c
from teamrun.domain.run.agents.consoles import MAX_CRASHES
from teamrun.domain.validation import Severity, check_team
from tests.simulator.teams import CHECK, LOOP, REVIEWS, team
from tests.simulator.world import World, refused

TOGETHER = {"concurrent": True}
ABORTING = TOGETHER | {"abortOnChildFailure": True}


def phase(name, roles, **switches):
    return {
        "name": name,
        "agents": [{"mode": "code", "role": r, "instruction": "Go on from {{context}}."} for r in roles],
        **switches,
    }


def phased(*phases):
    native = convert(PhasedTeam.model_validate({"slug": "crew", "name": "Crew", "phases": phases}))[0]
    assert [each for each in check_team(native, {}, None) if each.severity is Severity.ERROR] == []
    return native


def told(world, step):
    return {each.step: each.status for each in world.assignment(step).earlier}


def test_concurrent_phases_come_first_last_and_back_to_back():
    world = World(phased(*(phase(name, "ab", **TOGETHER) for name in "xyz")))
    for name in "xyz":
        assert world.at == [f"{name}-a", f"{name}-b"]
        world.complete(f"{name}-b")
        world.complete(f"{name}-a")
    assert world.at == ["end"]
    assert set(told(world, "z-a")) == {"x-a", "x-b", "y-a", "y-b"}


def test_agents_of_a_phase_run_in_order_and_share_no_conversation_even_in_one_role():
    world = World(phased(phase("x", "aa"), phase("y", "a")))
    for step in ("x-a", "x-a-2", "y-a"):
        assert world.at == [step]
        world.complete(step)
    assert len(world.state.agents) == 3


@pytest.mark.parametrize("mode", ["relay", "team"])
def test_a_step_with_its_own_agent_leaves_the_others_their_conversation(mode):
    same = {"role": "dev"}
    world = World(team("start>a>b>c>end", mode=mode, a=same, b=same | {"own_agent": True}, c=same))
    world.complete("a")
    world.complete("b")
    assert world.agent("a") == world.agent("c") != world.agent("b")


def test_an_approval_takes_only_yes_or_no_and_no_ends_the_run():
    world = World(phased(phase("x", "ab", requireApproval=True, **TOGETHER), phase("y", "a", requireApproval=True)))
    assert (world.view.question.text, world.state.agents) == ('Start the phase "x"? Answer yes or no.', {})
    assert refused(world.answer("no problem"), "yes", "no")
    assert world.answer("Yes.").accepted
    world.complete("x-a")
    world.complete("x-b")
    assert "ends here" in world.answer("NO").message
    assert (world.at, world.view.status, world.stall) == (["end"], "awaiting-finalization", None)
    assert "y-a" not in world.state.path


@pytest.mark.parametrize("switches", [{}, {"abortOnChildFailure": True}, TOGETHER])
def test_a_failure_is_a_result_and_the_others_go_on(switches):
    world = World(phased(phase("x", "ab", **switches), phase("y", "a")))
    assert "goes on" in world.complete("x-a", failed=True).message
    assert (world.at, world.stall) == (["x-b"], None)
    world.complete("x-b")
    assert told(world, "y-a") == {"x-a": "failed", "x-b": "completed"}
    world.complete("y-a")
    assert (world.view.outcome, world.view.outcome_reason) == ("failed", "Step a (x-a) failed.")


def test_a_failed_step_that_a_person_hands_off_is_still_reported_as_failed():
    world = World(team("start>dev>qa>end", qa={"instructions": "Test {{context}}."}))
    world.complete("dev", failed=True)
    world.control("handoff")
    assert told(world, "qa") == {"dev": "failed"}


def test_a_failure_cancels_the_siblings_that_still_work():
    world = World(phased(phase("x", "abc", **ABORTING), phase("y", "a")))
    world.complete("x-c")
    world.complete("x-a", failed=True)
    assert [order.agent for order in world.asked(c.Interrupt)] == ["x-b"]
    assert told(world, "y-a") == {"x-a": "failed", "x-b": "cancelled", "x-c": "completed"}
    assert refused(world.complete("x-b"), "already over")


def test_a_sibling_is_cancelled_before_it_has_started():
    aborting = {"on_failure": "cancel-siblings"}
    world = World(team(*REVIEWS, a=aborting, b={"worktree": "auto"}, dev={"own_agent": True}))
    world.held.add(c.Prepare)
    world.complete("dev")
    world.complete("a", failed=True)
    world.release()
    assert (world.at, world.state.results["b"].status, "b" in world.state.agents) == (["dev"], "cancelled", False)


def test_a_cli_that_keeps_dying_fails_its_step_but_one_that_never_starts_calls_a_person():
    world = World(phased(phase("x", "ab", **ABORTING)))
    for _ in range(MAX_CRASHES):
        assert world.at == ["x-a", "x-b"]
        world.console("x-a").end(exit_code=1)
        world.settle()
    assert world.view.outcome_reason == "Step a failed, step b was cancelled."
    assert World(phased(phase("x", "a")), stillborn=True).stall == "not-started"


def test_a_failed_step_never_counts_as_a_pass_and_its_check_does_not_run():
    world = World(team(*REVIEWS, a={"on_failure": "continue"} | CHECK))
    world.complete("dev")
    world.complete("a", failed=True, ok=True)
    world.complete("b", ok=True)
    assert (world.at, world.asked(c.RunCheck)) == (["dev"], [])


def test_a_rewind_forgets_the_results_that_it_undoes():
    world = World(phased(phase("x", "a"), phase("y", "ab", **TOGETHER), phase("z", "a")))
    for step in ("x-a", "y-a", "y-b"):
        world.complete(step)
    world.rewind("y-b")
    assert set(told(world, "y-a")) == {"x-a"}


def test_a_kept_worktree_is_not_the_runs_workspace_and_is_named_at_the_close():
    world = World(team("start>dev>qa>end", dev={"worktree": "auto"}))
    world.complete("dev")
    assert world.visit("qa").root == "/project"
    assert world.assignment("qa").earlier[0].worktree.path == "/worktrees/dev"
    assert "kept in /worktrees/dev" in world.control("cancel").message


def test_a_brief_holds_the_task_and_each_result_once():
    native = team("start>dev>qa>end", dev={"phase": "build"}, qa={"instructions": "On {{task}}: {{context}}"})
    world = World(native)
    world.complete("dev", report="r")
    reports = {"r": Report(feature_summary="The feature is built, and it is tested as well.", details="THE SPEC")}
    assignment = world.assignment("qa")
    context = results.as_json(results.by_phase(native, assignment.earlier, reports))
    material = briefs.Material(task="THE TASK", reports=reports, values={"task": "THE TASK", "context": context})
    brief = briefs.brief(Plan(team=native, conventions="THE RULES"), assignment, material, newcomer=False)
    assert (brief.count("THE TASK"), brief.count("THE SPEC")) == (1, 1)
    assert brief.index("THE RULES") < brief.index("On THE TASK")
    assert json.loads(context)["build"][0]["details"] == "THE SPEC"
    assert "The work of dev" not in assignment.earlier[0].model_dump_json()


def test_templates_are_filled_in_one_pass():
    values = {"task": r"{{team}} \1", "team": "crew", "phase": "", "context": "null"}
    assert templating.fill("{{task}} {{ team }} {{other}}", values) == r"{{team}} \1 crew {{other}}"
    assert templating.fill_branch("f/{{task}}/{{phase}}", values | {"task": "-Fix: a..b ~"}) == "f/Fix-a-b/phase"


def test_one_phase_runs_alone_without_its_approval():
    whole = phased(phase("x", "a"), phase("y", "ab", requireApproval=True, **TOGETHER), phase("z", "ab"))
    world = World(only_phase(whole, "y"))
    world.complete("y-a")
    world.complete("y-b")
    assert (world.at, world.state.path) == (["end"], ["y-a", "y-b"])
    assert World(only_phase(whole, "z")).at == ["z-a"]
    with pytest.raises(NotFoundError, match="x, y, z"):
        only_phase(whole, "w")
    with pytest.raises(BadInputError, match="cannot run alone"):
        only_phase(team("start>a>b>c>end", a={"phase": "p"}, c={"phase": "p"}), "p")


def test_finishing_only_at_an_end_refuses_a_run_with_no_route_or_no_cycles():
    world = World(team(*LOOP, max_cycles=1))
    world.complete("dev")
    world.complete("qa", ok="maybe")
    assert refused(world.control("finish", only_at_end=True), "not reached an end")
    world.complete("qa", ok=False)
    assert refused(world.control("finish", only_at_end=True), "not reached an end")
    assert world.control("finish").accepted
