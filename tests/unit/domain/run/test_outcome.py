"""Red checks, failed steps, the check of the final files, and what may land."""

import pytest

from teamrun.domain.run.commands import CheckBaseline, Conclude, Publish, RunCheck
from teamrun.domain.snapshot import Worktree
from teamrun.domain.team_parts import Check
from tests.simulator.teams import CHECK, CHECKED, LINE, READ_ONLY, team
from tests.simulator.world import ROOT, World, refused

PROJECTS = {"project_check": Check(command="make all")}
ADVISORY = {"check": {"command": "make lint", "advisory": True}}
GOES_ON = {"on_failure": "continue"}


def work(world, step, *checks, **flags):
    world.checks += checks
    world.edit(step)
    return world.complete(step, **flags)


def checks_run(world):
    return [command.check.command for command in world.asked(RunCheck)]


def test_a_red_check_that_nothing_tests_sends_the_work_back_for_a_cycle():
    world = World(team(*LINE, max_cycles=2, dev=CHECK))
    work(world, "dev", "fail")
    assert (world.at, world.visit("dev").cycle) == (["dev"], 2)
    assert world.assignment("dev").incoming.sources[0].check.is_red
    work(world, "dev", "fail")
    assert world.stall == "max-cycles"
    world.control("finish")
    assert (world.view.outcome, world.asked(Conclude)[0].may_land) == ("failed", False)


def test_a_red_check_sends_a_parallel_step_back_within_its_branch():
    world = World(team("start>a>end", "start>b>end", a=CHECK))
    world.complete("b")
    work(world, "a", "fail")
    work(world, "a")
    assert (world.view.path, world.view.outcome) == (["a", "b", "a"], "passed")


def test_a_red_check_of_a_read_only_step_stalls():
    world = World(team(*LINE, qa=CHECK | READ_ONLY))
    work(world, "dev")
    world.checks = ["fail"]
    world.complete("qa")
    assert (world.stall, world.view.outcome) == ("check-failed", None)
    world.control("recheck")
    assert world.view.outcome == "passed"


@pytest.mark.parametrize("result", ["pass", "fail", "cut"])
def test_an_advisory_check_is_only_recorded(result):
    world = World(team("start>dev>end", dev=ADVISORY))
    work(world, "dev", result)
    assert (world.view.outcome, world.asked(CheckBaseline)) == ("unchecked", [])


def test_an_advisory_check_of_the_project_fails_no_run():
    world = World(team("start>dev>end"), project_check=Check(command="false", advisory=True))
    work(world, "dev", "fail")
    assert world.view.outcome == "unchecked"


def test_a_check_that_the_graph_went_on_without_does_not_run_again_at_the_end():
    world = World(team("start>dev>end if checkTimedOut", dev=CHECK))
    work(world, "dev", "cut")
    assert (world.view.outcome, len(checks_run(world))) == ("unchecked", 1)


@pytest.mark.parametrize("baseline", ["pass", "fail", "broken"])
def test_only_the_first_red_is_tried_on_the_baseline(baseline):
    world = World(team(*LINE, dev=CHECK))
    world.baseline_check = baseline
    world.failures = {CheckBaseline: "No room."} if baseline == "broken" else {}
    work(world, "dev", "fail")
    told = [
        any("red already" in text for text in texts)
        for texts in (world.assignment("dev").incoming.risks, (each.text for each in world.logged("alert")))
    ]
    assert told == [baseline == "fail"] * 2
    work(world, "dev", "fail")
    assert (len(world.asked(CheckBaseline)), world.visit("dev").cycle) == (1, 3)


def test_a_check_that_passed_on_the_final_files_does_not_run_again():
    world = World(team(*LINE, dev=CHECK))
    work(world, "dev")
    world.complete("qa")
    assert (world.view.outcome, checks_run(world)) == ("passed", ["make test"])


@pytest.mark.parametrize(("result", "outcome"), [("pass", "passed"), ("fail", "failed")])
@pytest.mark.parametrize(("state", "command"), [({}, "make test"), (PROJECTS, "make all")])
def test_files_that_changed_since_are_checked_at_the_end(result, outcome, state, command):
    world = World(team(*LINE, dev=CHECK), **state)
    work(world, "dev")
    work(world, "qa", result)
    assert (world.view.outcome, checks_run(world)) == (outcome, ["make test", command])


@pytest.mark.parametrize(("action", "outcome"), [("recheck", "passed"), ("handoff", "unchecked")])
def test_a_final_check_that_is_cut_off_waits_for_a_person(action, outcome):
    world = World(team("start>dev>end"), **PROJECTS)
    work(world, "dev", "cut")
    assert (world.stall, world.view.outcome) == ("final-check-cut-off", None)
    world.control(action)
    assert world.view.outcome == outcome


@pytest.mark.parametrize(
    ("writes", "outcome", "runs"), [(["report"] * 2, "passed", 2), (["a", "b", "c"], "unchecked", 3)]
)
def test_a_pass_counts_only_if_no_file_changed_meanwhile_but_those_that_the_check_always_writes(writes, outcome, runs):
    world = World(team("start>dev>end", dev=CHECK))
    world.check_writes = list(writes)
    work(world, "dev")
    assert (world.view.outcome, len(checks_run(world))) == (outcome, runs)


def test_an_edit_after_the_end_takes_the_pass_away():
    world = World(team("start>dev>end", dev=CHECK))
    work(world, "dev")
    world.report("dev", "working", attended=True)
    world.checks = ["fail"]
    world.edit("dev")
    world.end_turn("dev")
    assert world.view.outcome == "failed"


@pytest.mark.parametrize(("result", "finished"), [("pass", True), ("fail", False), ("cut", False)])
def test_finish_checks_a_worktree_again_if_its_files_have_changed(result, finished):
    world = World(team("start>dev>end", dev=CHECK), worktree=Worktree(path=ROOT, branch="teamrun/r1"))
    work(world, "dev")
    world.edit()
    world.checks = [result]
    assert world.control("finish", merge=True).accepted == world.view.status.closed == finished


@pytest.fixture(params=["check", "step", "approval", "end"])
def failed(request):
    """A run that was to finish itself and open a pull request."""
    paths, options = {
        "check": (CHECKED, {"dev": CHECK}),
        "step": (["start>dev>fix>end"], {"dev": GOES_ON}),
        "approval": (["start>dev>fix>wait>end"], {"wait": {"approval": True}}),
        "end": (["start>dev>fix>end"], {"end": {"failed": True}}),
    }[request.param]
    world = World(team(*paths, on_end="pr", **options))
    world.control("finish", once_ended=True, merge=True, anyway=True)
    work(world, "dev", "fail", failed=request.param == "step")
    world.complete("fix")
    world.answer("no")
    return world


def test_a_failed_run_neither_finishes_nor_publishes_by_itself(failed):
    assert (failed.view.outcome, failed.view.ready_to_finish, failed.asked(Conclude | Publish)) == ("failed", True, [])
    assert refused(failed.control("finish", only_at_end=True), "only a person")
    assert refused(failed.control("finish", merge=True), "--anyway")


@pytest.mark.parametrize("anyway", [False, True])
def test_a_person_may_finish_a_failed_run_and_it_stays_failed(failed, anyway):
    assert failed.control("finish", merge=anyway, anyway=anyway).accepted
    assert (failed.view.outcome, failed.asked(Conclude)[0].may_land) == ("failed", anyway)


def test_a_failure_that_was_rewound_does_not_count():
    world = World(team(*LINE, dev=GOES_ON), **PROJECTS)
    world.complete("dev", failed=True)
    world.rewind("dev")
    world.complete("dev")
    world.complete("qa")
    assert world.view.outcome == "passed"


@pytest.mark.parametrize(
    ("routes", "goes_to"),
    [
        (["qa>end if !bugs", "qa>dev if bugs"], ["dev"]),
        (["qa>end if approved", "qa>dev if !approved"], ["dev"]),
        (["qa>end", "qa>dev if bugs"], ["dev"]),
        (["qa>end if verdict=good", "qa>dev"], ["dev"]),
        (["qa>docs if !bugs", "qa>fix if bugs", "fix>docs>end"], ["fix"]),
        (["qa>end if !bugs", "qa>end2 if bugs"], ["end2"]),
        (["qa>end if !bugs"], ["qa"]),
        (["qa>left if !big", "qa>right if big", "left>end", "right>end"], ["qa"]),
    ],
)
def test_a_failed_step_never_takes_the_route_of_a_pass(routes, goes_to):
    failed_end = {"end2": {"failed": True}} if "qa>end2 if bugs" in routes else {}
    world = World(team("start>dev>qa", *routes, qa=GOES_ON, **failed_end), handoff="manual")
    world.complete("dev")
    world.control("handoff")
    world.complete("qa", failed=True, bugs=False, approved=True)
    world.control("handoff")
    assert world.at == goes_to


@pytest.mark.parametrize("through", ["join", "join>join2"])
@pytest.mark.parametrize(("flag", "good", "bad"), [("bugs", False, True), ("approved", True, False), ("v", "ok", "no")])
@pytest.mark.parametrize("fails", [False, True])
def test_one_reviewer_that_objects_or_fails_sends_the_work_back(through, flag, good, bad, fails):
    decides = through.rpartition(">")[2]
    routes = [f"{decides}>end if {flag}={good}", f"{decides}>dev if {flag}={bad}"]
    world = World(team(f"start>dev>a>{through}", "dev>b>join", *routes, b=GOES_ON))
    world.complete("dev")
    world.complete("a", **{flag: good})
    world.complete("b", failed=fails, **{flag: good if fails else bad})
    assert world.at == ["dev"]
    assert fails or f'disagree on the flag "{flag}"' in world.assignment("dev").incoming.risks[0]


def test_a_read_only_step_cannot_hide_an_edit_by_moving_the_run():
    world = World(team("start>qa>end", qa=READ_ONLY))
    world.edit()
    world.complete("qa", workspace="/elsewhere")
    assert (world.stall, world.view.workspace) == ("read-only-broken", ROOT)


def test_a_run_that_passed_can_be_finished_though_its_pull_request_failed():
    world = World(team("start>dev>end", on_end="pr"), worktree=Worktree(path=ROOT, branch="ours"), **PROJECTS)
    world.failures[Publish] = "gh is logged out."
    work(world, "dev")
    assert (world.stall, world.control("finish").accepted) == ("machine-fault", True)
    assert (world.view.status, world.view.outcome, len(world.asked(Publish))) == ("finished", "passed", 1)
