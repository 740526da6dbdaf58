"""Conditions, cycles, checks and parallel steps."""

from itertools import permutations

import pytest

from teamrun.domain.run.commands import RunCheck, Stop
from tests.simulator.teams import CHECK, CHECKED, LINE, LOOP, READ_ONLY, REVIEWS, team
from tests.simulator.world import World, refused


@pytest.mark.parametrize(
    ("flags", "step"),
    [
        ({}, "other"),
        ({"x": False}, "other"),
        ({"x": True}, "one"),
        ({"x": "True"}, "one"),
        ({"x": 1}, "other"),
        ({"x": True, "y": True}, "both"),
        ({"y": True}, "either"),
        ({"n": 2}, "either"),
        ({"x": True, "n": 2}, "one"),
    ],
)
def test_the_most_specific_connection_wins_and_a_tie_goes_to_the_first(flags, step):
    world = World(team("start>dev>other", "dev>one if x", "dev>either if y or n=2", "dev>both if x and y"))
    world.complete("dev", **flags)
    assert world.at == [step]


def test_only_the_completing_steps_flags_route():
    world = World(team("start>dev>qa>other", "qa>end if ok"))
    world.complete("dev", ok=True)
    world.complete("qa")
    assert world.at == ["other"]


@pytest.mark.parametrize(("typo", "name"), [("qa_passed", "qaPassed"), ("needs-input", "needsInput")])
def test_a_misspelt_flag_never_takes_the_fallback(typo, name):
    world = World(team("start>qa>dev", "qa>end if qaPassed"))
    assert refused(world.complete("qa", **{typo: True}), f'"{name}"')
    assert world.at == ["qa"]


def test_silence_is_refused_and_no_match_stalls_until_the_step_completes_again():
    world = World(team("start>qa", "qa>end if ok"))
    assert refused(world.complete("qa"), "Set ok")
    assert "no connection matches" in world.complete("qa", ok=False).message
    assert (world.view.status, world.stall, world.logged("ended")) == ("awaiting-finalization", "no-route", [])
    world.complete("qa", ok=True)
    assert (world.at, world.stall) == (["end"], None)


def test_a_circle_of_joins_stalls_instead_of_spinning():
    world = World(team("start>dev>join1>join2", "join2>join1 if again", "join2>end"))
    world.complete("dev", again=True)
    assert world.stall == "no-route"
    world.complete("dev", again=False)
    assert world.at == ["end"]


@pytest.fixture
def blocked():
    world = World(team(*LOOP, max_cycles=1))
    world.complete("dev")
    world.complete("qa", ok=False)
    return world


def test_one_entry_too_many_blocks_with_the_report_and_keeps_the_consoles(blocked):
    assert (blocked.view.status, blocked.view.stalled.detail) == ("blocked", "qa: The work of qa.\nFlags: ok=false")
    assert blocked.host.consoles


def test_added_cycles_serve_the_whole_team_and_the_blocked_role_gets_the_report(blocked):
    blocked.add_cycles(2)
    given = blocked.assignment("dev")
    assert (given.cycle, given.max_cycles, given.incoming.sources[0].step) == (2, 3, "qa")
    blocked.complete("dev")
    assert (blocked.at, blocked.view.status) == (["qa"], "running")


@pytest.mark.parametrize(
    ("action", "fields", "status", "ceiling"),
    [
        ("handoff", {}, "running", 1),
        ("loop-back", {"step": "qa"}, "running", 2),
        ("finish", {}, "finished", 1),
        ("cancel", {}, "cancelled", 1),
    ],
)
def test_the_ways_out_of_a_block(blocked, action, fields, status, ceiling):
    assert blocked.control(action, **fields).accepted
    assert (blocked.view.status, blocked.view.max_cycles) == (status, ceiling)


def test_a_step_that_never_ran_takes_a_confirmation():
    world = World(team(*LINE))
    assert refused(world.control("loop-back", step="qa"), "never run")
    world.control("loop-back", step="qa", confirmed=True)
    assert world.assignment("qa").cycle == 1


@pytest.mark.parametrize(("outcome", "step"), [("pass", "end"), ("fail", "fix")])
def test_the_check_waits_for_the_turn_and_outranks_the_agents_claim(outcome, step):
    world = World(team(*CHECKED, dev=CHECK))
    world.checks = [outcome]
    world.complete("dev", checkPassed=outcome == "fail", ends_turn=False)
    assert not world.asked(RunCheck)
    world.end_turn("dev")
    assert world.visit(step).incoming.flags == {"checkPassed": outcome == "pass", "checkTimedOut": False}


def test_an_agent_is_interrupted_only_if_it_runs_on_after_its_completion():
    world = World(team(*CHECKED, dev=CHECK))
    world.alarm("dev", "overrun")  # counted from some earlier tool call
    world.complete("dev", ends_turn=False)
    assert not world.logged("interrupted")
    world.alarm("dev", "overrun")
    assert (len(world.logged("interrupted")), world.at) == (1, ["end"])


def test_a_claim_does_not_stand_in_for_a_check_that_a_person_skips():
    world = World(team(*CHECKED, dev=CHECK), held=[RunCheck])
    world.complete("dev", checkPassed=True)
    world.control("handoff", to="fix")
    assert world.assignment("fix").incoming.flags == {}
    assert world.asked(Stop)[0].commands == [world.asked(RunCheck)[0].key]


@pytest.mark.parametrize(
    ("action", "fields", "step"),
    [("recheck", {}, "end"), ("handoff", {"to": "fix"}, "fix"), ("handoff", {"flags": {"checkPassed": True}}, "end")],
)
@pytest.mark.parametrize("forced", [False, True])
def test_a_cut_off_takes_neither_route_until_a_person_decides(forced, action, fields, step):
    world = World(team(*CHECKED, dev=CHECK))
    world.checks = ["cut"]
    world.control("handoff") if forced else world.complete("dev")
    assert world.stall == "check-cut-off"
    assert refused(world.control("handoff"), "--to")
    world.control(action, **fields)
    assert world.at == [step]


@pytest.mark.parametrize("pause", [None, "question", "manual"])
def test_a_cut_off_takes_the_connection_that_tests_it(pause):
    world = World(
        team(*CHECKED, "dev>slow if checkTimedOut", dev=CHECK), handoff="manual" if pause == "manual" else None
    )
    world.checks = ["cut"]
    world.complete("dev", needsInput=pause == "question")
    if pause:
        world.answer(onward=True) if pause == "question" else world.control("handoff")
    assert world.at == ["slow"]


@pytest.mark.parametrize("order", list(permutations("abc")))
def test_branches_have_their_own_agents_and_merge_alike_in_any_order(order):
    world = World(team("start>a>lead", "start>b>lead", "start>c>lead>end"))
    flags = {"a": {"ok": True, "size": "s"}, "b": {"ok": False, "size": "l"}, "c": {"n": 1}}
    assert len(world.host.consoles) == 3
    for step in order:
        assert "lead" not in world.at
        world.complete(step, **flags[step])
    merged = world.assignment("lead").incoming
    assert ([source.role for source in merged.sources], merged.flags) == (["a", "b", "c"], {"ok": False, "n": 1})
    assert merged.risks == [
        'Parallel steps disagree on the flag "ok" (true, false), so false counts.',
        'Parallel steps disagree on the flag "size" (s, l), so it was dropped.',
    ]


@pytest.fixture
def reviews():
    world = World(team(*REVIEWS, b=READ_ONLY))
    world.complete("dev")
    return world


def test_a_branch_is_told_the_meetings_flags_and_who_writes_beside_it(reviews):
    assert reviews.assignment("a").flags == {"ok": ["false", "true"]}
    assert [reviews.assignment(step).writers_beside for step in "ab"] == [[], ["a"]]
    assert refused(reviews.complete("a"), "Set ok")
    assert refused(reviews.complete("a", OK=True), '"ok"')


def test_a_reviewer_that_only_asked_holds_the_join_and_never_counts_as_a_pass(reviews):
    reviews.complete("a", needsInput=True)
    reviews.complete("b", ok=True)
    assert reviews.at == ["a"]
    assert "went back" in reviews.answer().message
    reviews.complete("a", ok=False)
    assert reviews.at == ["dev"]


def test_a_reviewer_that_runs_alone_must_still_report(reviews):
    reviews.control("loop-back", step="a")
    assert refused(reviews.complete("a"), "Set ok")


def test_branches_that_meet_at_a_wait_step_are_held_to_its_flags():
    world = World(team(*(path.replace("join", "wait") for path in REVIEWS)))
    world.complete("dev")
    assert world.assignment("a").flags == {"ok": ["false", "true"]}
    assert refused(world.complete("a"), "Set ok")
    world.complete("a", ok=False)
    world.complete("b", ok=True)
    assert world.view.question.summary.endswith("Flags so far: ok=false")
    world.answer()
    assert world.at == ["dev"]
    world.control("loop-back", step="a")
    assert refused(world.complete("a"), "Set ok")


@pytest.mark.parametrize("paths", [["start>a>wait"], ["start>a>join", "start>b>join>wait"]])
def test_the_flags_of_any_other_wait_step_are_left_to_the_person(paths):
    world = World(team(*paths, "wait>end if ship"))
    assert world.assignment("a").flags == {}
    assert world.complete("a").accepted


def test_a_cut_off_holds_the_join_while_the_siblings_go_on():
    world = World(team("start>a>end", "start>b>end", a=CHECK))
    world.checks = ["cut"]
    world.complete("a")
    assert (world.stall, world.view.moving) == ("check-cut-off", True)
    world.complete("b")
    assert world.at == ["a"]
    world.control("recheck")
    assert world.at == ["end"]


def test_steps_of_one_role_are_told_apart_in_the_timeline_the_stalls_and_the_hand_off():
    twins = {name: {"role": "Reviewer"} for name in "ab"}
    world = World(team(*REVIEWS, max_cycles=1, **twins))
    world.complete("dev")
    assert [entry.text.partition(" starts")[0] for entry in world.logged("entered")] == [
        *("dev", "Reviewer (a)", "Reviewer (b)")
    ]
    world.report("b", "blocked", "permission-prompt")
    assert "Reviewer (b)" in world.view.stalled.meaning
    world.complete("a", ok=True)
    world.complete("b", ok=False)
    assert world.view.stalled.detail == "Reviewer (a): The work of a.\nReviewer (b): The work of b.\nFlags: ok=false"
