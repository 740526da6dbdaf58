"""Telling a run something: who hears it and when, and that the run never passes without it."""

import pytest

from teamrun.domain.run import commands as c
from teamrun.domain.run.agents.agent import Purpose
from tests.simulator.teams import CHECK, LOOP, READ_ONLY, calling, team
from tests.simulator.world import World, refused


def crew(*paths, **options):
    return team(*(paths or LOOP), **{"mode": "team", "dev": CHECK, "qa": READ_ONLY} | options)


def tell(world, to=None, **fields):
    return world.control("tell", text="Add a flag too", to=to, **fields)


def times_heard(world, step):
    """How many of the texts that the step's agent confirmed held the last demand."""
    number, texts = world.state.last_said, [each for each in world.host.heard if each.step == step]
    spans = [
        (each.assignment.known.heard if each.assignment.known else 0, each.delivery.said[1])
        if each.assignment
        else each.delivery.said
        for each in texts
        if each.delivery.said
    ]
    return sum(after < number <= until for after, until in spans)


def to_the_end(world):
    world.complete("dev")
    world.complete("qa", ok=True)
    assert world.at == ["end"]
    return world


@pytest.mark.parametrize("upset", [lambda _: None, World.restart, World.reboot])
def test_an_agent_in_mid_step_hears_it_once_and_completes_only_then(upset):
    world = World(crew())
    assert "dev will hear it" in tell(world).message
    upset(world)
    held = world.complete("dev")
    assert (held.ends_turn, world.at, world.heard("dev")[-1]) == (True, ["dev"], Purpose.TELL)
    world.complete("dev")
    world.complete("qa", ok=False)
    assert to_the_end(world).view.outcome == "passed"
    assert (times_heard(world, "dev"), times_heard(world, "qa")) == (1, 1)


def test_at_the_end_it_reopens_the_work_even_with_no_cycle_left():
    world = to_the_end(World(crew(max_cycles=1)))
    assert "goes back to dev" in tell(world).message
    assert (world.at, world.view.outcome) == (["dev"], None)
    assert to_the_end(world).view.outcome == "passed"
    assert (world.view.path, times_heard(world, "qa")) == (["dev", "qa"] * 2, 1)


def test_a_demand_of_teamruns_own_stays_within_the_cycles():
    world = to_the_end(World(crew(max_cycles=1)))
    tell(world, by_person=False)
    assert (world.at, world.stall) == (["dev"], "max-cycles")


@pytest.mark.parametrize(("to", "ahead"), [(None, "dev"), ("dev", "dev"), ("qa", "end")])
def test_a_reviewers_pass_meets_only_what_was_asked_of_the_reviewer(to, ahead):
    world = World(crew())
    world.complete("dev")
    tell(world, to)
    world.end_turn("qa") if to != "dev" else None
    world.complete("qa", ok=True)
    assert world.at == [ahead]


def test_a_writer_after_the_review_does_not_meet_it_alone():
    world = World(crew("start>dev>qa", "qa>docs if ok", "qa>dev if !ok", "docs>end"))
    world.complete("dev")
    world.complete("qa", ok=True)
    tell(world)
    world.end_turn("docs")
    world.complete("docs")
    assert world.at == ["dev"]


def test_during_its_check_a_step_is_taken_back_at_no_cost():
    world = World(crew(), held=[c.RunCheck])
    world.complete("dev")
    tell(world)
    world.release()
    assert (world.at, world.heard("dev")) == (["dev"], [Purpose.BRIEF, Purpose.TELL])
    assert to_the_end(world).view.path == ["dev", "qa"]


def test_it_overtakes_the_final_check_and_a_self_finish():
    world = World(team("start>dev>docs>end", dev=CHECK), finishes_at_end=True)
    world.complete("dev")
    world.edit("docs")
    world.held = {c.RunCheck}
    world.complete("docs")
    tell(world)
    world.release()
    assert world.at == ["dev"]
    world.complete("dev")
    world.complete("docs")
    assert (world.view.status, world.view.outcome) == ("finished", "passed")


def test_a_run_that_is_closing_refuses_it_and_offers_a_follow_up():
    world = to_the_end(World(crew(), held=[c.Conclude]))
    world.control("finish")
    assert refused(tell(world), "teamrun follow-up r1")


def test_a_paused_run_keeps_it_and_is_not_green_meanwhile():
    world = to_the_end(World(crew()))
    world.control("pause")
    tell(world)
    assert (world.view.outcome, times_heard(world, "dev")) == (None, 0)
    world.control("resume")
    assert times_heard(world, "dev") == 1


def test_a_rewind_to_work_from_before_it_leaves_it_owed():
    world = to_the_end(World(crew()))
    tell(world)
    to_the_end(world).rewind("qa", 1)
    world.complete("qa", ok=True)
    assert world.at == ["dev"]


def test_work_that_is_handed_on_unheard_goes_back_once_and_then_fails():
    world = to_the_end(World(crew("start>dev>qa>end", on_end="pr")))
    world.held = {c.Deliver}
    tell(world)
    world.control("handoff")
    world.release()
    world.complete("qa")
    assert world.view.outcome_reason == "Step dev has not done what was asked of the run."
    assert (world.view.outcome, len(world.asked(c.Publish))) == ("failed", 1), "it is not pushed again"


def test_finished_work_that_waits_for_approval_goes_back_but_a_plan_stays():
    world = World(team("start>plan>wait1>dev>wait2>end", plan=READ_ONLY))
    world.complete("plan")
    tell(world)
    assert world.at == ["wait1"]
    world.answer()
    world.complete("dev")
    tell(world)
    assert world.at == ["dev"]


def test_the_reason_of_a_loop_back_is_a_demand_on_its_step():
    world = to_the_end(World(crew()))
    world.control("loop-back", step="qa", text="Try Safari too")
    assert (list(world.state.demands), times_heard(world, "qa")) == (["qa"], 1)


@pytest.mark.parametrize("to", ["nobody", "end", "dev/x"])
def test_it_must_be_for_an_agent(to):
    assert refused(tell(World(crew()), to), "These can be told: dev, qa")


def split(**options):
    items = [{"id": name, "task": name} for name in "abc"]
    return team("start>team>end", team=calling(crew(dev={}), each=items, parallel=2, **options))


def build(world, item):
    world.edit(f"team/{item}/dev", path=item, text=str(world.state.counter))
    world.complete(f"team/{item}/dev")
    world.complete(f"team/{item}/qa", ok=True)


def test_every_open_item_and_every_later_one_hears_it():
    world = World(split())
    world.complete("team/b/dev")
    tell(world)
    for step in ("team/a/dev", "team/b/qa"):
        world.end_turn(step)
    world.complete("team/b/qa", ok=True)
    assert world.at == ["team", "team/a/dev", "team/b/dev"]
    for item in "abc":
        build(world, item)
    assert (world.view.outcome, [times_heard(world, f"team/{item}/dev") for item in "abc"]) == ("passed", [1, 1, 1])


def test_one_item_can_be_told_alone_while_it_is_open():
    world = World(split())
    tell(world, "team/a/dev")
    build(world, "b")
    world.end_turn("team/a/dev")
    for item in "ac":
        build(world, item)
    assert (world.view.outcome, len(world.statuses)) == ("passed", 3)
    assert refused(tell(world, "team/a/dev"), "has closed")
    assert refused(tell(world, "team/z"), 'no item "z"')


def test_an_item_in_the_merge_queue_is_called_back():
    world = World(split(), held=[c.Verify])
    build(world, "a")
    tell(world, "team/a")
    world.release()
    assert "team/a/dev" in world.at


@pytest.mark.parametrize("merged_first", ["a", "abc"])
def test_what_merged_items_never_heard_becomes_an_item_of_its_own(merged_first):
    world = World(split())
    for item in merged_first:
        build(world, item)
    tell(world)
    for item in "abc".removeprefix(merged_first):
        world.end_turn(f"team/{item}/dev")
        build(world, item)
    build(world, list(world.statuses)[3])
    assert (world.at, world.view.outcome) == (["end"], "passed")


def test_a_team_that_is_called_in_place_is_entered_again():
    world = World(team("start>team>end", team=calling(crew())))
    world.complete("team/dev")
    tell(world, "team/dev")
    world.complete("team/qa", ok=True)
    world.complete("team/dev")
    world.complete("team/qa", ok=True)
    assert (world.at, world.view.outcome) == (["end"], "passed")


def test_an_item_that_a_person_takes_as_it_is_has_met_only_what_it_heard():
    world = World(split(check="make test"), held=[c.Verify])
    world.edit("team/a/dev")
    world.take("team/a")
    tell(world, "team/a")
    world.release()
    for item in "bc":
        build(world, item)
    assert (world.view.outcome, list(world.statuses)[3].startswith("asked")) == (None, True)


def race():
    attempt, each = team("start>dev>end", dev=CHECK), [{"id": name, "task": name} for name in "ab"]
    return World(team("start>team>end", team=calling(attempt, each=each, keep="best", judge={"provider": "claude"})))


def attempt(world, *items):
    for item in items:
        world.edit(f"team/{item}/dev", text=str(world.state.counter))
        world.complete(f"team/{item}/dev")
    return world


def test_attempts_that_are_being_judged_go_back_and_a_loser_that_heard_it_can_be_taken():
    world = attempt(race(), "a", "b")
    assert tell(world).message.startswith("The work of team/a, team/b goes back.")
    attempt(world, "a", "b").complete("team/judge", winner="a")
    world.take("team/b")
    assert (world.view.outcome, world.statuses["b"]) == ("passed", "kept")


def test_an_attempt_that_never_heard_it_does_not_pass_by_being_taken():
    world = race()
    world.edit("team/b/dev")
    world.control("drop-item", step="team/b")
    tell(world)
    world.end_turn("team/a/dev")
    assert attempt(world, "a").view.outcome == "passed"
    world.take("team/b")
    assert (world.view.outcome, world.at) == (None, ["team", "team/a/dev", "team/b/dev"])


def test_a_judge_can_be_told_alone_until_it_has_decided():
    world = attempt(race(), "a", "b")
    tell(world, "team/judge")
    world.complete("team/judge", winner="a")
    world.complete("team/judge", winner="b")
    assert (world.view.outcome, world.statuses["b"], times_heard(world, "team/judge")) == ("passed", "kept", 1)
    assert refused(tell(world, "team/judge"), "decided for b")


def test_a_plan_that_waits_for_approval_goes_back_to_a_planner_who_is_told():
    world = World(team("start>plan>wait>dev>end", plan=READ_ONLY))
    world.complete("plan")
    assert "goes back to plan" in tell(world, "plan").message


@pytest.mark.parametrize("hold", [lambda w: w.control("pause"), lambda w: w.failures.update({c.Publish: "Down."})])
def test_work_that_has_yet_to_go_back_is_not_merged(hold):
    world = to_the_end(World(crew(on_end="pr"), held=[c.Publish]))
    tell(world)
    hold(world)
    world.release()
    assert refused(world.control("finish", merge=True), "has not done what was asked")
    world.control("resume")
    assert world.at == ["dev"]
