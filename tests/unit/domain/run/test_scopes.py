"""Branches of several steps, and going back to a checkpoint."""

import pytest

from teamrun.domain.run.commands import Rewind, RunCheck
from tests.simulator.teams import CHECK, LINE, LOOP, team
from tests.simulator.world import ROOT, World, refused

TWO_BRANCHES = (
    "start>a1>a2",
    "a2>a1 if !ok",
    "a2>join",
    "start>b1>b2>join",
    "join>end if ok",
    "join>fix if !ok",
    "fix>end",
)
KEPT = {"worktree": "auto"}


def branches(**options):
    return World(team(*TWO_BRANCHES, mode="team", **options))


def cwd(world, step):
    return world.console(step).spec.profile.cwd


def work(world, step, **flags):
    world.edit(step)
    return world.complete(step, **flags)


def test_a_branch_stays_in_the_checkout_of_its_first_step():
    world = branches(a1=KEPT, b1={"own_worktree": True})
    for step in ("a1", "b1"):
        work(world, step)
    assert [cwd(world, step) for step in ("a2", "b2")] == ["/worktrees/a1", "/worktrees/b1"]
    assert world.assignment("a2").before.tree != world.assignment("b2").before.tree
    world.complete("a2", ok=True)
    world.complete("b2", ok=False)
    assert cwd(world, "fix") == world.view.workspace == ROOT


def test_a_move_to_another_worktree_holds_for_its_branch_and_for_the_run_once_they_meet():
    world = branches()
    world.complete("a1", workspace="/elsewhere")
    world.complete("b1")
    assert [cwd(world, "a2"), cwd(world, "b2"), world.view.workspace] == ["/elsewhere", ROOT, ROOT]
    world.complete("a2", ok=True)
    world.complete("b2", ok=False)
    assert cwd(world, "fix") == "/elsewhere"


def test_a_branch_counts_its_own_cycles_and_blocks_alone():
    world = branches(max_cycles=2)
    for _ in range(2):
        work(world, "a1")
        world.complete("a2", ok=False)
    assert (world.stall, world.view.moving) == ("max-cycles", True)
    assert [dict(world.state.cycles(world.visit(step).scope)) for step in ("a1", "b1")] == [
        {"a1": 2, "a2": 2},
        {"b1": 1},
    ]


def test_one_step_runs_in_two_branches_at_once():
    paths = ("start>a>join", "start>b>join", "a>lint if dirty", "b>lint if dirty", "lint>join>end")
    world = World(team(*paths))
    world.complete("a", dirty=True)
    world.complete("b", dirty=True)
    first, second = world.state.visits.values()
    assert (world.at, first.cycle, second.cycle) == (["lint", "lint"], 1, 1)
    for visit in (first, second):
        assert world.complete(f"@{visit.agent}").accepted
    assert [source.visit for source in world.visit("end").incoming.sources] == [first.id, second.id]


def test_a_branch_with_its_own_workspace_is_rewound_while_its_sibling_goes_on():
    world = branches(a1=KEPT)
    work(world, "a1")
    before = world.trees["/worktrees/a1"]
    world.edit("a2")
    work(world, "b1")
    sibling, files = world.visit("b2"), world.trees[ROOT]
    assert world.rewind("a2").accepted
    assert (world.trees["/worktrees/a1"], world.trees[ROOT]) == (before, files)
    assert world.visit("b2") is sibling
    assert (world.heard("b2"), world.visit("a2").cycle) == (["brief"], 1)
    world.complete("a2", ok=True)
    world.complete("b2", ok=True)
    assert world.at == ["end"]


@pytest.mark.parametrize(("done", "again"), [([], ["a2", "b1"]), (["b1"], ["a2", "b2"]), (["b1", "b2"], ["a2"])])
@pytest.mark.parametrize("options", [{}, {"a1": KEPT, "b1": KEPT}])
def test_a_rewind_into_a_branch_brings_each_sibling_back_as_it_was(done, again, options):
    world = branches(**options)
    for step in [*done, "a1"]:
        work(world, step, ok=True)
    files = dict(world.trees)
    while world.at != ["end"]:
        work(world, world.at[0], ok=True)
    world.rewind("a2")
    assert (world.at, dict(world.trees)) == (again, files)
    while world.at != ["end"]:
        world.complete(world.at[0], ok=True)
    assert [source.step for source in world.visit("end").incoming.sources] == ["a2", "b2"]
    assert set(world.state.root.cycles.values()) == {1}


def test_a_rewind_to_a_parallel_step_follows_an_edit_of_the_fan_out():
    world = World(team("start>a>end", "start>b>end"))
    world.complete("a")
    world.complete("b")
    world.apply_edit(team("start>a>end", "start>b>end", "start>c>end"))
    world.rewind("a")
    assert world.at == ["a", "b", "c"]


@pytest.mark.parametrize("state", ["working", "checking", "blocked"])
def test_a_failure_cancels_its_sibling_branch_whole(state):
    world = branches(max_cycles=1, a1=CHECK, b1={"on_failure": "cancel-siblings"})
    if state == "checking":
        world.held.add(RunCheck)
    if state != "working":
        world.complete("a1")
    if state == "blocked":
        world.complete("a2", ok=False)
    world.complete("b1", failed=True)
    world.release()
    assert world.at == ["b2"]
    assert len(world.heard("a2")) == (state == "blocked")
    world.complete("b2", ok=True)
    assert world.at == ["fix"]
    assert "cancelled" in [source.status for source in world.assignment("fix").incoming.sources]


def test_a_way_back_from_after_the_meeting_does_not_move_the_meeting():
    world = World(team("start>a1>a2>a3>a4>join", "start>b>join", "join>a1 if !ok", "join>end"))
    world.complete("b", ok=True)
    assert world.at == ["a1"]
    for step in ("a1", "a2", "a3", "a4", "a1", "a2", "a3"):
        world.complete(step, ok=False, writing=str(len(world.state.path)))
    world.complete("a4", ok=True)
    assert (world.at, world.state.path.count("b")) == (["end"], 1)


def test_the_last_step_of_a_branch_must_name_what_the_meeting_tests():
    paths = ("start>a>qa", "qa>a if !ok", "qa>wait1 if ok", "wait1>join", "start>b>wait2", "wait2>join if go")
    world = World(team(*paths, "join>end if approved", "join>fix>end"))
    assert world.assignment("b").flags == {}
    world.complete("a")
    assert world.assignment("qa").flags.keys() == {"ok", "approved"}
    assert refused(world.complete("qa", ok=True, ends_turn=False), "Set approved")
    assert world.complete("qa", ok=False).accepted


def test_an_approval_that_is_declined_in_a_branch_ends_the_run_failed():
    world = World(team("start>a>wait>b>ship>end", "start>c>ship", wait={"approval": True}))
    world.complete("a")
    assert "once its parallel steps are over" in world.answer("no").message
    world.complete("c")
    assert (world.at, world.view.outcome, world.state.path) == (["end"], "failed", ["a", "c", "wait"])


@pytest.mark.parametrize("done", [["a1"], ["a1", "a2"]])
def test_a_loop_back_into_a_branch_leaves_its_sibling_at_work(done):
    world = branches()
    for step in done:
        world.complete(step, ok=True)
    sibling = world.visit("b1")
    world.control("loop-back", step="a1")
    assert (world.at, world.visit("b1"), world.visit("a1").cycle) == (["a1", "b1"], sibling, 2)
    for step in ("b1", "b2", "a1", "a2"):
        assert world.complete(step, ok=True).accepted
    assert world.at == ["end"]


def test_branches_that_have_met_leave_only_their_outcomes():
    world = branches()
    for step in ("a1", "a2", "b1", "b2"):
        world.complete(step, ok=step != "b2")
    assert [scope.model_dump(exclude_defaults=True).keys() for scope in world.state.scopes.values()][1:] == [
        {"id", "group", "outcome"}
    ] * 2


@pytest.fixture
def looped():
    """In the third cycle of a loop."""
    world = World(team(*LOOP, dev={"instructions": "Mind {{context}}."}))
    for number in (1, 2):
        work(world, "dev", report=f"dev {number}")
        world.complete("qa", ok=False, report=f"qa {number}")
    return world


def test_undone_cycles_are_never_counted_again(looped):
    looped.rewind("dev", cycle=1)
    for _ in range(3):
        assert (looped.visit("dev").cycle, looped.stall) == (1, None)
        work(looped, "dev")
        assert looped.visit("qa").cycle == 1
        looped.rewind("dev")
    assert looped.view.max_cycles == 3


def test_a_rewind_into_a_loop_brings_back_the_results_of_then(looped):
    looped.rewind("dev", cycle=2)
    assert [result.report for result in looped.assignment("dev").earlier] == ["dev 1", "qa 1"]


def test_a_rewind_marks_what_it_undoes_and_going_forward_again_unmarks_it(looped):
    def standing():
        visits = looped.record.visits.values()
        return [f"{visit.step.id} {visit.cycle}" for visit in visits if not looped.state.is_undone(visit)]

    looped.rewind("qa", cycle=1)
    assert standing() == ["dev 1", "qa 1"]
    looped.rewind("qa", cycle=2)
    assert standing() == ["dev 1", "qa 1", "dev 2", "qa 2"]


@pytest.mark.parametrize("action", ["rewind", "loop-back"])
def test_an_attempt_that_is_cut_short_keeps_its_own_changes(action):
    world = World(team(*LINE))
    first = world.visit("dev").id
    world.edit("dev")
    world.rewind("dev") if action == "rewind" else world.control("loop-back", step="dev")
    work(world, "dev")
    assert [visit.after.tree for visit in world.record.visits.values() if visit.step.id == "dev"] == ["tree1", "tree2"]
    assert world.state.is_undone(world.record.visits[first]) == (action == "rewind")


def test_the_view_offers_only_the_controls_that_apply():
    world = World(team(*LINE))
    world.control("pause")
    assert {"finish", "pause", "recheck"}.isdisjoint(world.view.controls)
    assert refused(world.control("finish"))
    world.control("resume")
    world.complete("dev")
    world.complete("qa")
    world.control("pause")
    assert {"finish", "resume"} <= set(world.view.controls)
    world.held.add(Rewind)
    world.rewind("dev")
    assert "rewind" not in world.view.controls
