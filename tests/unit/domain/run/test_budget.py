"""Budgets, loops that get nowhere, and the pull request at the end."""

from datetime import timedelta

import pytest

from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.team_parts import Budget
from teamrun.domain.usage import Usage
from tests.simulator.teams import CHECK, LINE, LOOP, REVIEWS, calling, team
from tests.simulator.world import World, refused


def spend(world, **usage):
    world.feed(e.Spent(usage=Usage(**usage)))
    world.settle()


def raise_budget(world, **totals):
    return world.request(e.RaiseBudget, budget=Budget(**totals))


@pytest.mark.parametrize("part", ["tokens", "cost_usd"])
def test_a_spent_budget_stops_the_agents_until_it_is_raised(part):
    world = World(team(*LINE, budget={part: 100}))
    spend(world, **{part: 120})
    world.restart()
    assert (world.view.status, world.view.moving, world.stall, world.host.consoles) == ("blocked", False, "budget", {})
    assert refused(world.control("resume"), "teamrun budget")
    assert refused(raise_budget(world, **{part: 110}), "higher total")
    assert raise_budget(world, **{part: 200}).accepted
    assert (world.heard("dev"), world.view.status, world.state.path) == (["brief", "carry-on"], "running", ["dev"])


def test_one_budget_holds_all_items_and_fails_none():
    split = calling(team("start>dev>end"), each=["a", "b", "c"], parallel=2, onFailure="continue")
    world = World(team("start>team>end", team=split, budget={"tokens": 100}))
    spend(world, tokens=120)
    assert (world.stall, world.view.moving, world.host.consoles) == ("budget", False, {})
    assert world.statuses["c"] == "queued"
    assert raise_budget(world, tokens=500).accepted
    assert world.heard("team/a/dev") == world.heard("team/b/dev") == ["brief", "carry-on"]
    for item in "abc":
        world.complete(f"team/{item}/dev")
    assert world.statuses == dict.fromkeys("abc", "kept")


def test_time_counts_only_at_work_and_blocks_by_itself():
    world = World(team("start>dev>wait>qa>end", budget={"time": "1h"}))
    world.wait(minutes=40)
    world.complete("dev")
    world.wait(days=3)
    world.answer()
    world.wait(minutes=19)
    assert world.stall is None
    world.wait(minutes=30)
    assert world.stall == "budget"
    minutes = {step: round(usage.seconds / 60) for step, usage in world.view.usage_by_step.items()}
    assert minutes == {"dev": 40, "qa": 20}
    assert world.control("finish").accepted


@pytest.mark.parametrize("alarm_first", [True, False])
def test_time_asleep_spends_no_budget_whichever_the_run_hears_of_first(alarm_first):
    world = World(team(*LINE, budget={"time": "1h"}))
    world.wait(minutes=10)
    slept = e.Slept(since=world.now, seconds=8 * 3600)
    world.now += timedelta(hours=8)
    for event in [e.Tick()] * alarm_first + [slept, slept]:
        world.feed(event)
        world.settle()
    assert (world.stall, world.view.agents[0].console) == (None, "working")
    assert round(world.view.usage.seconds / 60) == round(world.view.usage_by_step["dev"].seconds / 60) == 10
    world.wait(hours=1)
    assert world.stall == "budget"


def test_a_spent_budget_lets_the_check_run_and_the_run_end():
    world = World(team("start>dev>end", dev=CHECK, budget={"tokens": 1}), held=[c.RunCheck])
    world.complete("dev")
    spend(world, tokens=5)
    world.release()
    assert (world.view.status, world.stall) == ("awaiting-finalization", None)


def go_round(world, *, edits=False, flags=None, **writing):
    if edits:
        world.edit()
    world.complete("dev", writing=writing.get("dev", ""))
    world.complete("qa", writing=writing.get("qa", ""), **(flags or {"ok": False}))


def test_a_loop_that_returns_unchanged_blocks_however_it_is_worded_until_a_person_lets_it_go():
    world = World(team(*LOOP, max_cycles=9))
    go_round(world, edits=True, qa="one objection")
    go_round(world, qa="the same in other words")
    assert (world.view.status, world.stall, world.state.root.cycles) == ("blocked", "no-progress", {"dev": 2, "qa": 2})
    assert world.control("resume").accepted
    go_round(world)
    assert (world.stall, world.state.root.cycles["dev"]) == ("no-progress", 3)


@pytest.mark.parametrize(
    "change", [lambda _: {"edits": True}, lambda n: {"dev": f"spec {n}"}, lambda n: {"flags": {"ok": False, "left": n}}]
)
def test_files_words_and_flags_are_each_progress(change):
    world = World(team(*LOOP, max_cycles=9))
    for number in range(4):
        go_round(world, **change(number))
    assert world.stall is None


def test_a_persons_answer_is_progress_and_a_team_may_poll():
    asking = World(team("start>dev>wait", "wait>end if ok", "wait>dev if !ok", max_cycles=9))
    polling = World(team(*LOOP, max_cycles=9, block_unchanged_loops=False))
    for _ in range(4):
        asking.complete("dev")
        asking.answer("Again.", flags={"ok": False})
        go_round(polling)
    assert (asking.stall, polling.stall) == (None, None)


def test_loops_through_a_check_or_a_join_block_too():
    checked = World(team("start>dev", "dev>end if checkPassed", "dev>dev if !checkPassed", dev=CHECK, max_cycles=9))
    joined = World(team(*REVIEWS, max_cycles=9))
    checked.checks = ["fail"] * 9
    for _ in range(2):
        checked.complete("dev")
        joined.complete("dev")
        joined.complete("a", ok=True)
        joined.complete("b", ok=False)
    assert (checked.stall, joined.stall) == ("no-progress", "no-progress")


def test_a_pull_request_is_opened_once_at_the_end_and_again_after_a_failure():
    world = World(team("start>dev>end", on_end="pr"), held=[c.Publish])
    world.complete("dev")
    assert world.view.moving
    assert refused(world.control("finish"), "pull request")
    world.failures[c.Publish] = "gh is logged out."
    world.release()
    assert (world.stall, world.view.stalled.detail) == ("machine-fault", "gh is logged out.")
    world.control("resume")
    assert (world.stall, world.view.moving, len(world.asked(c.Publish))) == (None, False, 2)
