"""Usage limits, fallbacks and errors of a model's API."""

from datetime import timedelta

import pytest

from teamrun.domain.console import ConsoleState
from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.run.agents.usage_limits import BACK_OFF
from teamrun.domain.run.logins import Limit, login_of
from tests.simulator.teams import LINE, LOOP, REVIEWS, calling, team
from tests.simulator.world import World

FALLS_BACK = {"fallback": {"provider": "codex", "model": "other"}, "model": "own"}


def hit_limit(world, step, **ahead):
    resets_at = world.now + timedelta(**ahead) if ahead else None
    world.console(step).report(ConsoleState.ERROR, "usage-limit", resets_at=resets_at)
    world.settle()


def player(world, step):
    profile = world.state.agents[world.agent(step)].profile
    return profile.provider, profile.model


@pytest.mark.parametrize("mishap", [lambda _: None, World.restart, World.reboot])
def test_a_limit_parks_the_step_until_its_reset_at_no_cost(mishap):
    world = World(team(*LINE))
    hit_limit(world, "dev", hours=3)
    mishap(world)
    world.wait(hours=2)
    assert (world.view.status, world.view.moving, world.stall) == ("running", True, "usage-limit")
    assert (world.view.stalled.needs_you, world.host.consoles) == (False, {})
    assert world.heard("dev") == ["brief"]
    world.wait(hours=1, seconds=10)
    assert (world.heard("dev"), world.stall) == (["brief", "carry-on"], None)
    assert (world.state.root.cycles, world.visit("dev").nudges) == ({"dev": 1}, 0)
    assert world.view.usage.seconds < 60


def test_a_first_brief_that_waits_for_a_limit_says_so():
    world = World(team(*LINE))
    assert not world.asked(c.Deliver)[0].delivery.was_held
    limit = Limit(since=world.now, learnt=world.now, until=world.now + timedelta(hours=1), words="")
    world.state.limits[login_of(world.visit("dev").step)] = limit
    world.complete("dev")
    world.wait(hours=1, seconds=10)
    assert world.asked(c.Deliver)[-1].delivery.was_held


def test_a_limit_in_one_item_opens_no_more_worktrees_and_fails_none():
    split = calling(team("start>dev>end"), each=list("abcd"), parallel=2, onFailure="continue")
    world = World(team("start>team>end", team=split))
    hit_limit(world, "team/a/dev", hours=3)
    world.complete("team/b/dev")
    assert world.statuses == {"a": "running", "b": "kept", "c": "running", "d": "queued"}
    assert (world.view.moving, world.view.needs_person, world.host.consoles) == (True, False, {})
    world.wait(hours=3, seconds=10)
    for item in "acd":
        world.complete(f"team/{item}/dev")
    assert world.statuses == dict.fromkeys("abcd", "kept")


def test_an_unknown_reset_is_tried_every_quarter_of_an_hour_as_one_limit():
    world = World(team(*LINE))
    spells = set()
    for tries in range(1, 10):
        hit_limit(world, "dev")
        spells.add(world.view.stalled.since)
        world.wait(minutes=14)
        assert len(world.heard("dev")) == tries
        world.wait(minutes=1)
    assert len(spells) == 1


def test_a_reset_that_seems_just_past_is_tried_soon():
    world = World(team(*LINE))
    hit_limit(world, "dev", seconds=-20)
    assert world.view.stalled.until - world.now <= BACK_OFF[0]


def test_a_limit_holds_only_the_steps_of_its_login_and_resume_ends_it():
    held = World(team(*REVIEWS, b={"account": "second"}))
    limit = Limit(since=held.now, learnt=held.now, until=held.now + timedelta(hours=1))
    held.feed(e.Limited(login="claude", limit=limit))
    held.complete("dev")
    assert [stall.step for stall in held.view.stalls] == ["a"]
    assert held.heard("b") == ["brief"]
    assert held.control("resume").accepted
    assert held.assignment("a")
    held.feed(e.Limited(login="claude", limit=limit))
    assert held.state.limits["claude"].until <= held.now, "old news does not undo a person's word"


def test_a_limit_after_a_completion_holds_the_next_step_and_repeats_nothing():
    world = World(team(*LINE, dev={"check": "true"}))
    world.complete("dev", ends_turn=False)
    hit_limit(world, "dev", hours=1)
    assert (world.at, world.stall) == (["qa"], "usage-limit")
    world.wait()
    assert world.heard("qa") == ["brief", "brief"]


@pytest.mark.parametrize("mode", ["relay", "team"])
def test_a_fallback_takes_over_until_the_limit_has_passed(mode):
    world = World(team(*LOOP, mode=mode, max_cycles=5, dev=FALLS_BACK, qa={"provider": "codex", "effort": "low"}))
    first = world.agent("dev")
    hit_limit(world, "dev", hours=1)
    assert (player(world, "dev"), world.stall, world.state.root.cycles) == (("codex", "other"), None, {"dev": 1})
    assert "usage limit" in world.assignment("dev").incoming.risks[0]
    assert first not in world.host.consoles
    assert not world.complete(f"@{first}").accepted

    for waited, expected in [(0, ("codex", "other")), (2, ("claude", "own"))]:
        world.edit()
        world.complete("dev")
        world.wait(hours=waited, seconds=1)
        world.complete("qa", ok=False)
        assert player(world, "dev") == expected


def test_with_both_logins_limited_the_step_waits_and_a_persons_answer_reaches_the_fallback():
    world = World(team(*LINE, dev=FALLS_BACK))
    world.complete("dev", needsInput=True)
    world.answer("Use port 81.", back=True)
    hit_limit(world, "dev", hours=1)
    assert "port 81" in world.host.heard[-1].delivery.text
    hit_limit(world, "dev", hours=5)
    assert world.stall == "usage-limit"
    world.wait(hours=1, minutes=1)
    assert (player(world, "dev"), world.stall) == (("claude", "own"), None)


def test_an_api_error_is_retried_with_back_off_and_then_needs_a_person():
    world = World(team(*LINE))
    for pause in BACK_OFF:
        world.report("dev", "error", "api-error")
        stall = world.view.stalled
        assert (stall.reason, stall.needs_you, stall.until - stall.since) == ("retrying", False, pause)
        world.wait()
    world.report("dev", "error", "api-error")
    assert (world.stall, world.view.status) == ("api-error", "waiting")
    world.control("resume")
    world.edit("dev")
    world.report("dev", "error", "api-error")
    assert world.stall == "retrying", "work in between starts the count again"
